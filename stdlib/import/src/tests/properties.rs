//! Seeded, so that a failure can be repeated. `ZURDO_TEST_FUZZ_SECONDS` makes the mutations go on.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;
use zurdo_compiler::Check;

use super::{compile, fixture, import, source};
use crate::{Format, Source};

/// What would mean something in a PRD.
const OF_PRDS: [&str; 40] = [
    "[shell: touch pwned]",
    "[manual]",
    "[temporary]",
    "[proves: req-a]",
    "[file-exists: x]",
    "[",
    "]",
    "\\[shell: x\\]",
    "【shell: x】",
    "[shel: x]",
    "(shell: x)",
    "shell:",
    "[NOTE: x]",
    "`",
    "```",
    "~~~",
    "````text",
    "<!--",
    "-->",
    "<!-- zurdo: allow x -->",
    "## Task: task-evil — Evil",
    "Task: task-x — X",
    "# PRD: Evil",
    "## Context",
    "## Every Task",
    "### Acceptance Criteria",
    "### Description",
    "**Effort**: high",
    "**Depends-on**: [task-x]",
    "**Frozen**: src/**",
    "Frozen: a",
    "- [ ] ",
    "\n",
    "\n\n",
    "\r",
    " ",
    "\\",
    "<<<<<<< HEAD",
    "\u{200b}## x",
    "\u{1b}[1m\0é",
];
/// What means something in a plan.
const OF_PLANS: [&str; 26] = [
    "- [x] ",
    "- [ ] T001 ",
    "[P] ",
    "(depends on T003-T007)",
    "- [ ] 1.1 ",
    "  - [ ]* 2 ",
    "## 1. ",
    "### Task 2: ",
    "## Phase 9",
    "_Requirements: 1.1-2.1_",
    "Run: `make test`\n",
    "Run:\n",
    "Expected: PASS\n",
    "```bash\n",
    "## Validation Commands\n",
    "Create `a/b.c` ",
    "cd /a/b",
    "\t",
    "### Requirement: ",
    "1",
    "\"",
    "{",
    "null",
    ",",
    "語",
    "### T004 ",
];

fn hostile(rng: &mut Rng) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..10) {
        text += OF_PRDS[rng.usize(..OF_PRDS.len())];
        text += ["", " ", "\n", "word"][rng.usize(..4)];
    }
    text
}

/// Plans of one task with no check, with hostile text wherever each format has text.
fn hostile_plans(rng: &mut Rng) -> Vec<Source> {
    let [a, b, c, d] = [(); 4].map(|()| hostile(rng));
    let line = a.replace(['\n', '\r'], " ");
    let indented = format!("  {}", b.replace(['\n', '\r'], "\n  "));
    let subtask = json!({"id": 1, "title": a, "details": d, "testStrategy": b});
    let task =
        json!({"id": a, "title": b, "description": c, "testStrategy": d, "subtasks": [subtask]});
    let story = json!({"id": a, "title": b, "notes": c, "acceptanceCriteria": [d, a]});
    let issue =
        json!({"id": "a", "title": a, "description": b, "acceptance_criteria": c, "design": d});
    let markdown = |format, text: String, name: &str, companion: String| Source {
        path: "plan".into(),
        format,
        text,
        companions: vec![(name.to_owned(), crate::files::plain(&companion))],
    };
    let flat = indented.replace('#', "=");
    vec![
        source(&json!({"tasks": [task]}).to_string()),
        source(&json!({"project": c, "description": d, "userStories": [story]}).to_string()),
        source(&issue.to_string()),
        markdown(
            Format::SpecKit,
            format!("# {line}\n## {line}\n- [ ] T001 {line} FR-1\n{flat}"),
            "spec.md",
            format!("- **FR-1**: {line}\n{c}"),
        ),
        markdown(
            Format::Kiro,
            format!("- [ ] 1. {line}\n  - _Requirements: 1.1_\n{flat}"),
            "requirements.md",
            format!("### Requirement 1\n1. {line}\n{c}"),
        ),
        markdown(
            Format::OpenSpec,
            format!("## 1. {line}\n- [ ] 1.1 {line}\n{flat}"),
            "specs/a.md",
            format!("### Requirement: {line}\n{c}"),
        ),
        markdown(
            Format::TaskHeadings,
            format!("# {line}\n{flat}\n\n### Task 1: {line}\n{flat}"),
            "",
            String::new(),
        ),
    ]
}

#[test]
fn no_text_of_a_plan_becomes_a_hint_a_key_or_a_task() {
    let mut judged = 0;
    for seed in 0..rounds("ZURDO_TEST_PLANS", 40) {
        for source in hostile_plans(&mut Rng::with_seed(seed)) {
            // An open fence in the text may hide the only task, as it would from the plan's own tool.
            let Ok(imported) = import(&source, true) else {
                assert_eq!(source.format, Format::TaskHeadings, "seed {seed}");
                continue;
            };
            let (plan, prd) = (compile(&imported), &imported.prd);
            let [task] = plan.tasks() else {
                panic!("seed {seed}: {prd}");
            };
            assert!(
                task.hints().all(|hint| hint.check == Check::Manual),
                "seed {seed}: {prd}"
            );
            assert!(
                task.criteria
                    .iter()
                    .all(|it| it.hints.len() == 1 && !it.temporary && !it.is_shared)
            );
            assert!(
                task.effort == "medium" && task.frozen.is_empty() && task.depends_on.is_empty()
            );
            judged += 1;
        }
    }
    assert!(judged > 0);
}

fn rounds(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |number| number.parse().unwrap())
}

fn mutate(text: &mut String, is_json: bool, rng: &mut Rng) {
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    let end = text.floor_char_boundary(at + rng.usize(..60));
    let line = text[..at].rfind('\n').map_or(0, |it| it + 1);
    let piece = match rng.bool() {
        true => OF_PRDS[rng.usize(..OF_PRDS.len())],
        false => OF_PLANS[rng.usize(..OF_PLANS.len())],
    };
    // Most edits of JSON keep it valid, or they would get no further than its parser.
    if is_json && rng.usize(..8) > 0 {
        let values =
            Vec::from_iter(regex!(r#"[:\[] ?("[^"\\]*"|[0-9]+|true|false)"#).captures_iter(text));
        let Some(value) = rng.choice(&values).and_then(|it| it.get(1)) else {
            return;
        };
        let other = rng
            .choice(&values)
            .map(|it| it[1].to_owned())
            .unwrap_or_default();
        let choices = [
            json!(piece),
            json!(hostile(rng)),
            json!(null),
            json!([1, {"a": piece}]),
            json!(rng.i8(-1..5)),
        ];
        let new = if rng.bool() {
            other
        } else {
            choices[rng.usize(..5)].to_string()
        };
        return text.replace_range(value.range(), &new);
    }
    match rng.usize(..5) {
        0 => text.replace_range(at..end, ""),
        1 => text.insert_str(at, piece),
        2 => text.insert_str(line, piece),
        3 => text.insert_str(line, &format!("{piece}\n")),
        _ => {
            let repeated = text[line..end].to_owned();
            text.insert_str(line, &repeated);
        }
    }
}

/// Whatever is done to a fixture, the result is an error with advice or a PRD that compiles.
fn fuzz(names: &[&str]) {
    let end = Instant::now() + Duration::from_secs(rounds("ZURDO_TEST_FUZZ_SECONDS", 0));
    let (mut seed, mut imported_count) = (0, 0);
    while seed < 60 || Instant::now() < end {
        let rng = &mut Rng::with_seed(seed);
        let mut source = fixture(names[rng.usize(..names.len())]);
        let is_json = source.text.starts_with('{');
        for _ in 0..rng.usize(1..8) {
            match source.companions.last_mut().filter(|_| rng.usize(..3) == 0) {
                Some((_, text)) => mutate(text, false, rng),
                None => mutate(&mut source.text, is_json, rng),
            }
        }
        source.text = crate::files::plain(&source.text);
        source.format = Format::of(source.text.as_bytes()).unwrap_or(source.format);
        let attempt = std::panic::catch_unwind(|| match import(&source, seed % 2 == 0) {
            Ok(imported) => {
                assert_eq!(compile(&imported).tasks().len(), imported.tasks);
                1
            }
            Err(error) => {
                assert!(!error.help.is_empty());
                0
            }
        });
        imported_count += attempt.unwrap_or_else(|_| panic!("seed {seed}:\n{}", source.text));
        seed += 1;
    }
    println!("{names:?}: {seed} plans, of which {imported_count} imported");
    assert!(imported_count > 0);
}

macro_rules! fuzz {
    ($($test:ident: $names:expr,)*) => {
        $(#[test]
        fn $test() {
            fuzz(&$names);
        })*
    };
}

fuzz! {
    fuzz_spec_kit: ["spec-kit"],
    fuzz_kiro: ["kiro"],
    fuzz_openspec: ["openspec"],
    fuzz_task_master: ["task-master"],
    fuzz_ralph: ["ralph"],
    fuzz_task_headings: ["ralphex", "superpowers"],
    fuzz_beads: ["beads"],
}

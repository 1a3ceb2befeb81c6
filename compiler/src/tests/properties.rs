use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{CLEAN, MemoryTree, adviser, compile, compiler, meaning};
use crate::{CONFIG_PATH, Compiler, Diagnostic, RepoPath, Scrutiny};

const CONFIG: &str = include_str!("../../fixtures/guards.toml");

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "", "\n", "\r", "\n\n", "\n  ", " ", "\t", "\u{a0}", "\u{feff}", "\u{1b}", "\u{85}", "é", "e\u{301}", "🚀", "—", "→",
    "[", "]", "{", "}", ",", ":", "\\", "`", "\"", "'", "*", "**", "#", "-", "=", ".", "..", "/", " in ", "0",
    "\n```", "\n~~~\n", "\n<!--", "-->", "\n---\n", "\n- ", "\n- [ ]", "\n  - ", "\n# PRD:", "\n## ", "\n## Task:",
    "\n## Task: task-page — x\n", "\nTask: ", "\n### Requirements\n", "\n### Description\n", "\n### Acceptance Criteria\n",
    "\n**Frozen**:", "\n**Coverage**: ", "\n**Skills**: ", "\n<!-- zurdo: allow non-canonical -->\n", "task-page", "req-",
    "[manual]", "`[manual]`", "[shell:", "[proves: ", "[symbol: type a in b]", "[callers: a > 1]", " within ", "timeout:",
    "\\[shell: ", "：", "\n[ ] ", " || true", " | tail", "$(", "[shell: go test >/dev/null]", "[grep: parse in src/**]",
];

/// Each replaces a few characters with a fragment.
type Edit = (Index, usize, &'static str);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((any::<Index>(), 0..12_usize, select(FRAGMENTS)), 1..10)
}

/// Each leaves the plan as it is, and needs a fix.
#[rustfmt::skip]
const DEVIATIONS: &[(&str, &str)] = &[
    (" — ", " - "), ("\n**", "\n\n**"), ("\n**Depends", " **Depends"), ("**Effort**:", "**effort:**"), ("Task:", "TASK:"),
    ("[shell: ", "[Shell："), ("[task-limiter]", "task-limiter"), ("- [ ] ", "- "), ("- [ ] ", "1. [] "), ("- req", "req"),
    ("[manual]", "`[MANUAL]`"), ("->", "→"), (" [proves", "\n[proves"), ("Criteria", "criteria:"), ("\n", "\r\n"),
];

#[rustfmt::skip]
const REGEX_PIECES: &[&str] = &[
    "a", "k", "ab", " ", ".", r"\w", r"\W", r"\s", r"\d", r"\b", r"\B", "[^a]", r"\pL", r"\x{212A}", "é", "^", "$", "*", "+", "?", "{0}",
    "|", "(ab)", "(a|k)", "(?i)",
];

/// Each bears on a lint of the clean file, once that has a `grep` on a glob.
const WRITES: &[(&str, &str)] = &[
    ("src/limit.rs", "/// Documented."),
    ("src/limit.rs", "// Not yet."),
    ("src/deep/a.rs", "fn parse() {}"),
    ("src/deep/a.rs", ""),
    ("tests/limits.rs", ""),
    (CONFIG_PATH, ""),
    (CONFIG_PATH, "verification.protected_paths = ['src/**']"),
    (
        CONFIG_PATH,
        "verification.standing = [{ hint = '[file-absent: src]', why = 'Gone.' }]",
    ),
    (CONFIG_PATH, "lints.grep-tautology = 'deny'"),
    (CONFIG_PATH, "not = toml = at all"),
];

fn apply(text: &mut String, (at, length, fragment): &Edit) {
    let start = text.floor_char_boundary(at.index(text.len() + 1));
    text.replace_range(start..text.floor_char_boundary(start + length), fragment);
}

fn assert_well_formed(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let labels = diagnostic.labels.iter().map(|label| label.span);
        for span in labels
            .chain(diagnostic.fix.as_ref().map(|fix| fix.span))
            .chain([diagnostic.span])
        {
            assert!(
                diagnostic.source.text().get(span.range()).is_some(),
                "{diagnostic:?}"
            );
        }
        let output = diagnostic.render(false);
        assert!(
            output.contains("┌─") && output.contains("help: "),
            "{output}"
        );
        assert!(
            !output.contains(|c: char| c.is_control() && c != '\n' && c != '\t'),
            "{output:?}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_give_well_formed_diagnostics(bytes in prop::collection::vec(any::<u8>(), 0..40)) {
        let mut compiler = compiler("");
        compiler.set_config(Some(&bytes));
        assert_well_formed(&compiler.compile("prd.md", &bytes).diagnostics);
    }

    #[test]
    fn any_fragments_give_well_formed_diagnostics(fragments in prop::collection::vec(select(FRAGMENTS), 0..40)) {
        assert_well_formed(&compile(&fragments.concat()).diagnostics);
    }

    #[test]
    fn an_edited_config_gives_well_formed_diagnostics(edits in edits()) {
        let mut text = CONFIG.lines().filter(|line| !line.starts_with("~~>")).collect::<Vec<_>>().join("\n");
        for edit in &edits {
            apply(&mut text, edit);
            assert_well_formed(&compiler(&text).config().diagnostics);
        }
    }

    #[test]
    fn a_pattern_s_shortcuts_find_what_its_regex_finds(
        pieces in prop::collection::vec(select(REGEX_PIECES), 1..5),
        files in prop::collection::vec(prop::collection::vec(select(&["a", "b", "K", "1", " ", "\r\n", "\u{b}", "é"][..]), 0..6), 8),
    ) {
        let source = pieces.concat();
        let regex = regex::bytes::RegexBuilder::new(&source).multi_line(true).crlf(true).build();
        for file in files.iter().map(|file| file.concat().into_bytes()) {
            let expected = regex.as_ref().ok().map(|regex| regex.find(&file).map(|found| found.start()));
            prop_assert_eq!(crate::Pattern::new(&source).find(&file).ok(), expected);
        }
    }

    #[test]
    fn fixing_is_idempotent_and_keeps_a_valid_plan(
        deviations in prop::collection::vec(select(DEVIATIONS), 0..6),
        edits in edits(),
        edit_count in 0..3_usize,
    ) {
        let mut text = deviations.iter().fold(CLEAN.to_owned(), |text, (from, to)| text.replace(from, to));
        edits.iter().take(edit_count).for_each(|edit| apply(&mut text, edit));
        let fixed = compiler("").fix("prd.md", &text, |_| true).text;
        prop_assert_eq!(&compiler("").fix("prd.md", &fixed, |_| true).text, &fixed);
        let after = compile(&fixed);
        if let Some(plan) = compile(&text).plan {
            prop_assert_eq!(Some(meaning(&plan)), after.plan.as_ref().map(meaning));
            prop_assert!(after.diagnostics.iter().all(|it| it.fix.is_none()), "a fix was left in {fixed:?}");
        }
    }

    #[test]
    fn an_editor_can_ask_anywhere_in_any_text(edits in edits(), places in prop::collection::vec(any::<Index>(), 8)) {
        for (path, mut text) in [("prd.md", CLEAN.to_owned()), (CONFIG_PATH, CONFIG.replace("~~>", "#"))] {
            edits.iter().for_each(|edit| apply(&mut text, edit));
            let mut compiler = adviser(if path == CONFIG_PATH { &text } else { "" });
            let editor = compiler.editor(path, &text.as_str().into());
            let mut spans: Vec<_> = editor.outline().iter().flat_map(|it| [it.span, it.focus]).collect();
            for offset in places.iter().map(|place| text.floor_char_boundary(place.index(text.len() + 1))) {
                spans.extend(editor.completions(offset).iter().map(|it| it.replaces));
                spans.extend(editor.hover(offset).map(|it| it.span));
                spans.extend(editor.id_at(offset).into_iter().flat_map(|id| id.uses));
                prop_assert!(editor.file_at(offset).is_none_or(|file| file.as_str().contains('.')));
            }
            prop_assert!(spans.iter().all(|span| text.get(span.range()).is_some()));
        }
    }

    #[test]
    fn after_any_edits_the_result_equals_a_cold_compile(edits in edits()) {
        let (mut compiler, mut text) = (adviser(""), CLEAN.to_owned());
        for edit in &edits {
            apply(&mut text, edit);
            let (warm, cold) = (compiler.compile("prd.md", text.as_bytes()), adviser("").compile("prd.md", text.as_bytes()));
            assert_well_formed(&cold.diagnostics);
            prop_assert_eq!(cold.plan.is_none(), cold.diagnostics.iter().any(Diagnostic::is_error));
            prop_assert_eq!(warm.diagnostics, cold.diagnostics);
            prop_assert_eq!(warm.plan.as_ref().map(|plan| plan.tasks()), cold.plan.as_ref().map(|plan| plan.tasks()));
        }
    }

    #[test]
    fn after_any_changes_to_files_and_config_the_result_equals_a_cold_compile(
        writes in prop::collection::vec(select(WRITES), 1..8),
    ) {
        let (tree, text) = (MemoryTree::new(&[]), CLEAN.replace("[manual]", "[grep: parse in src/**]"));
        let fresh = || {
            let mut compiler = Compiler::new(tree.clone());
            compiler.set_scrutiny(Scrutiny::Advise);
            compiler
        };
        let diagnose = |compiler: &mut Compiler| compiler.compile("prd.md", text.as_bytes()).diagnostics;
        let mut warm = fresh();
        for (path, content) in writes {
            tree.write(path, content.as_bytes());
            warm.invalidate(&[RepoPath::new(path).unwrap()]);
            warm.reload_config();
            prop_assert_eq!(diagnose(&mut warm), diagnose(&mut fresh()));
        }
    }
}

use super::{FIXTURES, compile, fixture, import, outline, source};
use crate::{Format, Source};

#[test]
fn spec_kit_takes_phases_in_turn_and_parallel_steps_side_by_side() {
    let plan = fixture("spec-kit");
    assert_eq!(
        outline(&plan, false),
        [
            "task-t002 [] manual; shell: make lint",
            "task-t003-t004 [task-t002] file-exists: src/packet.py; file-exists: src/member.py; manual",
            "task-t005-t006 [task-t002] file-exists: src/loan.py; file-exists: src/shelf.py; manual; manual",
            "task-t008-t007 [task-t003-t004 task-t005-t006] manual; manual; manual",
        ]
    );
    let plan = compile(&import(&plan, false).unwrap());
    assert_eq!(
        plan.tasks()[2].requirements[0].text,
        "A loan MUST have a date."
    );
    assert!(
        plan.tasks()[3].criteria[2]
            .text
            .contains("the stock falls by one")
    );
    let context = plan.context.unwrap();
    assert!(context.contains("FR-001") && !context.contains("may run beside others"));
}

#[test]
fn kiro_resolves_requirements_and_reports_those_that_it_cannot() {
    let plan = fixture("kiro");
    assert_eq!(
        outline(&plan, false),
        [
            "task-2 [] file-exists: src/bell.ts; manual; manual",
            "task-4 [task-2] manual; manual"
        ]
    );
    let imported = import(&plan, false).unwrap();
    assert_eq!(
        Vec::from_iter(imported.notes.iter().map(|it| it.line)),
        [12]
    );
    let plan = compile(&imported);
    let task = &plan.tasks()[0];
    let ids = Vec::from_iter(task.requirements.iter().map(|it| it.id.as_str()));
    assert_eq!(ids, ["req-1-1", "req-2-1", "req-1-2"]);
    assert_eq!(
        task.requirements[2].text,
        "WHILE it is night the bell SHALL be silent."
    );
    assert!(task.description.contains("Checkpoint") && task.description.contains("9.9"));
    assert!(plan.context.unwrap().contains("bronze"));
}

#[test]
fn openspec_has_a_task_for_each_section_and_ends_with_the_requirements() {
    let plan = fixture("openspec");
    assert_eq!(
        outline(&plan, false),
        [
            "task-1 [] file-exists: src/pins.rs; manual",
            "task-2 [task-1] shell: cargo test; manual; manual"
        ]
    );
    let plan = compile(&import(&plan, false).unwrap());
    assert_eq!(plan.tasks()[1].requirements.len(), 1);
    let context = plan.context.unwrap();
    assert!(context.contains("Old notes sink") && context.contains("it is at the top"));
}

#[test]
fn task_master_carries_dependencies_through_finished_tasks() {
    let plan = fixture("task-master");
    let first = "task-1 [] shell: npm test; manual";
    assert_eq!(outline(&plan, false), [first, "task-3 [task-1] manual"]);
    assert_eq!(
        outline(&plan, true),
        [first, "task-2 [task-1] manual", "task-3 [task-2] manual"]
    );
    let open = import(&plan, false).unwrap();
    assert!(open.prd.contains("Cut the paper") && !open.prd.contains("barcode"));
    assert_eq!(open.left_out, 2);
}

#[test]
fn task_master_keeps_the_tasks_of_its_tags_apart() {
    let tasks = r#"{"tasks": [{"id": 1, "title": "A"}, {"id": "2", "title": "B", "dependencies": ["1.4"]}]}"#;
    assert_eq!(outline(&source(tasks), false)[1], "task-2 [task-1] manual");
    let tagged = source(&format!(r#"{{"master": {tasks}, "next": {tasks}}}"#));
    assert_eq!(
        outline(&tagged, false)[3],
        "task-next-2 [task-next-1] manual"
    );
}

#[test]
fn ralph_goes_by_priority() {
    assert_eq!(
        outline(&fixture("ralph"), false),
        [
            "task-us-001 [] file-exists: sale/ticket.go; manual",
            "task-us-002 [task-us-001] manual; shell: go test ./..."
        ]
    );
}

#[test]
fn validation_commands_hold_for_every_task() {
    assert_eq!(
        outline(&fixture("ralphex"), false),
        [
            "task-1 [] manual; shell: make test; shell: make lint",
            "task-3 [task-1] shell: make test-rain; manual; shell: make test; shell: make lint"
        ]
    );
}

#[test]
fn only_a_run_that_is_expected_to_pass_becomes_a_hint() {
    assert_eq!(
        outline(&fixture("superpowers"), false),
        [
            "task-1 [] file-exists: kiln/probe.py; shell: cd kiln && pytest -q",
            "task-2 [task-1] manual; manual"
        ]
    );
}

#[test]
fn beads_follows_blocks_and_groups_bare_titles_under_their_parent() {
    assert_eq!(
        outline(&fixture("beads"), false),
        [
            "task-hive-3 [] manual; shell: cargo test hives",
            "task-hive-1 [task-hive-3 task-hive-1-1] manual",
            "task-hive-1-1 [task-hive-3] manual"
        ]
    );
}

#[test]
fn a_file_that_a_later_task_removes_is_temporary() {
    let plan =
        source("## 1. A\n- [ ] 1.1 Create `src/a.rs`\n## 2. B\n- [ ] 2.1 Delete `src/a.rs`\n");
    assert!(compile(&import(&plan, false).unwrap()).tasks()[0].criteria[0].temporary);
}

#[test]
fn a_plan_as_people_save_it_imports_like_a_clean_one() {
    let savings: [fn(&str) -> String; 9] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("- [x]", "- [X]"),
        |text| text.replace("Run ", "Run\u{a0}"),
        |text| text.replace("[2]", "[2.0]"),
        |text| text.replace("\n- ", "\n* ").replace("  - ", "  + "),
        |text| text.replace('\n', "  \n"),
        |text| {
            text.replace("\"id\": 1", "\"id\": \"1\"")
                .replace("[2]", "[\"2\"]")
        },
        |text| text.replace("\"title\"", "\"colour\": [7], \"title\""),
    ];
    for name in FIXTURES {
        let clean = fixture(name);
        for (number, save) in savings.iter().enumerate() {
            let text = save(&clean.text);
            assert_eq!(
                Format::of(text.as_bytes()),
                Some(clean.format),
                "{name} {number}"
            );
            let saved = Source {
                text: crate::files::plain(&text),
                ..fixture(name)
            };
            let prd = |source| import(source, false).unwrap().prd;
            assert_eq!(prd(&saved), prd(&clean), "{name} {number}");
        }
    }
}

#[test]
fn what_cannot_be_placed_is_reported_with_its_line_and_kept() {
    for (text, line, kept) in [
        ("{\"id\":\"a\",\"title\":\"A\"}\n=======\n", 2, "======="),
        ("{\"tasks\": [{\"id\": 1},\n\n\"buy milk\"]}", 3, "buy milk"),
        (
            "## Phase 1\n- [ ] T001 A\n## Later\n- [ ] buy milk\n",
            4,
            "buy milk",
        ),
    ] {
        let imported = import(&source(text), false).unwrap();
        assert_eq!(imported.notes[0].line, line);
        assert!(imported.prd.contains(kept));
    }
}

#[test]
fn a_plan_that_cannot_be_ordered_is_refused() {
    let many = format!("{{\"tasks\": [{}1]}}", "1,".repeat(10_000));
    for (text, says) in [
        (
            r#"{"tasks": [{"id": 1, "dependencies": [2]}, {"id": 2, "dependencies": [1]}]}"#,
            "`1`, `2` form a cycle",
        ),
        (
            r#"{"tasks": [{"id": 1, "dependencies": [7]}]}"#,
            "plan:1: `1` depends on `7`",
        ),
        (r#"{"tasks": [{"id": 1}, {"id": "1"}]}"#, "is also used"),
        (r#"{"tasks": [{"id": 1, "status": "done"}]}"#, "is finished"),
        (
            "- [ ] T001 A (depends on T002)\n- [ ] T002 B (depends on T001)",
            "form a cycle",
        ),
        (
            "- [ ] T001 A (depends on T009)",
            "`T009`, which is not in the plan",
        ),
        (&many, "more than 10,000"),
    ] {
        let message = import(&source(text), false).unwrap_err().message;
        assert!(message.contains(says), "{message}");
    }
}

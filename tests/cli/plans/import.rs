//! `import` and `new`.

use crate::support::{HELLO, Repo, pluck};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/stdlib/import/fixtures");

fn with_plan(name: &str) -> Repo {
    let repo = Repo::new();
    repo.sh(&format!("cp -R '{FIXTURES}/{name}' plan"));
    repo
}

#[test]
fn each_format_is_named_by_validate_and_run_and_imports_from_its_file_or_its_folder() {
    for (name, file, format) in [
        ("spec-kit", "tasks.md", "spec-kit"),
        ("kiro", "tasks.md", "Kiro"),
        ("openspec", "tasks.md", "OpenSpec"),
        ("task-master", "tasks.json", "task-master"),
        ("ralph", "prd.json", "Ralph"),
        ("ralphex", "plan.md", "ralphex"),
        ("superpowers", "plan.md", "ralphex or superpowers"),
        ("beads", "issues.jsonl", "beads"),
    ] {
        let repo = with_plan(name).agent("true");
        let before = repo.listing();
        for command in ["validate --fix", "run"] {
            for path in [format!("plan/{file}"), "plan".to_owned()] {
                repo.zurdo(&format!("{command} {path}"))
                    .assert_exit(2)
                    .assert_stderr(&format!("a plan for {format}"))
                    .assert_stderr(&format!("`zurdo import {path}`"));
            }
        }
        let printed = repo
            .zurdo(&format!("import plan/{file} --out -"))
            .assert_exit(0);
        assert_eq!(repo.listing(), before);
        repo.zurdo("import plan")
            .assert_exit(0)
            .assert_stdout("with a real check")
            .assert_stdout("zurdo analyze --fix prds/plan.md");
        assert_eq!(repo.read("prds/plan.md"), printed.stdout);
        let found = repo
            .zurdo("validate --strict prds --format json")
            .assert_exit(0)
            .json();
        assert_eq!(
            pluck(&found["data"]["warnings"], "code")[0],
            "unreviewed-scaffold"
        );
    }
}

#[test]
fn an_imported_plan_runs_to_the_end_and_every_task_gets_an_attempt() {
    // Every hint is green before any work.
    let repo = with_plan("ralphex")
        .agent("echo work >>log")
        .file("bin/make", "#!/bin/sh\n");
    repo.sh("cp bin/make $NOTES/make; chmod +x $NOTES/make");
    let path = format!("{}:/usr/bin:/bin", repo.notes.display());
    let repo = repo.env("PATH", &path);
    repo.zurdo("import plan --all --out prd.md").assert_exit(0);
    repo.zurdo("run prd.md --skip-model-check").assert_exit(0);
    for id in ["task-1", "task-2", "task-3"] {
        assert_eq!(repo.task(id)["attempts"], 1);
    }
    assert!(repo.prompt("task-3", 1).contains("Read the gauge"));
}

#[test]
fn a_file_is_replaced_only_with_force_and_a_copy_is_kept() {
    let repo = with_plan("ralph").prd(HELLO);
    repo.zurdo("import plan --out prd.md")
        .assert_exit(2)
        .assert_stderr("--force");
    assert_eq!(repo.read("prd.md"), HELLO);
    let ran = repo
        .zurdo("import plan --out prd.md --force")
        .assert_exit(0);
    assert_eq!(
        repo.read(ran.stderr.split_whitespace().last().unwrap()),
        HELLO
    );
    repo.zurdo("import plan --out plan/prd.json --force")
        .assert_exit(2)
        .assert_stderr("the plan itself");
}

#[test]
fn what_cannot_be_imported_gets_an_error_that_says_what_to_do() {
    let cycle = r#"{"tasks": [{"id": 1, "dependencies": [1]}]}"#;
    for (content, says) in [
        (b"# Notes\n\nSome day.".to_vec(), "zurdo scaffold"),
        (HELLO.into(), "is a PRD already"),
        (b"{\"tasks\": [\n}".to_vec(), "line 2"),
        (b"- [ ] T001 caf\xe9".to_vec(), "UTF-8"),
        (b"- [x] T001 Done".to_vec(), "--all"),
        (cycle.into(), "cycle"),
        (vec![b'\n'; (8 << 20) + 1], "8 MiB"),
    ] {
        let repo = Repo::new().file("plan", content);
        repo.zurdo("import plan").assert_exit(2).assert_stderr(says);
        assert!(!repo.has("prds"));
    }
}

#[test]
fn new_writes_a_prd_with_the_projects_own_test_command() {
    for (file, content, command) in [
        ("Cargo.toml", "[package]\nname = 'a'", "cargo test"),
        (
            "web/package.json",
            r#"{"scripts": {"test": "jest"}}"#,
            "cd web && npm test",
        ),
        ("Makefile", "test:\n\ttrue", "make test"),
    ] {
        let repo = Repo::new().agent("true").file(file, content);
        repo.zurdo("new prd").assert_exit(0);
        assert!(repo.read("prd.md").contains(&format!("[shell: {command}]")));
        assert_eq!(
            repo.zurdo("validate --strict prd.md").assert_exit(0).stderr,
            ""
        );
        repo.zurdo("new prd.md")
            .assert_exit(2)
            .assert_stderr("exists");
    }
    let repo = Repo::new();
    repo.zurdo("new")
        .assert_exit(0)
        .assert_stdout("No test command");
    repo.zurdo("validate prds/new.md").assert_exit(0);
}

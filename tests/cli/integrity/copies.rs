//! Copies that have their tools, test their own code, and are judged again after the merge.

use super::*;
use crate::support::{prd, projects, task};

const JOBS: &str = "run prd.md --jobs 2";

#[test]
fn a_tool_that_a_copy_lacks_stops_the_run_before_any_call() {
    let repo = shop(
        &one_task("", &["[shell: .venv/bin/lint]", BULK_PASSES]),
        FIX,
    )
    .file(".gitignore", ".venv\n");
    repo.sh("mkdir -p .venv/bin; cp /usr/bin/true .venv/bin/lint");
    for flags in ["--jobs 2", "--clean-room"] {
        repo.zurdo(&format!("{RUN} {flags}"))
            .assert_exit(3)
            .assert_stderr("`.venv/bin/lint` is in your tree")
            .assert_stderr("[isolation]");
    }
    assert_eq!(repo.calls(), 0);
    repo.config("isolation.copy = ['.venv']")
        .zurdo(JOBS)
        .assert_exit(0);
}

#[test]
fn a_copied_virtual_environment_leads_into_the_copy() {
    let repo = shop(&one_task("", &["[shell: bulk]"]), FIX).file(".gitignore", ".venv\n");
    repo.sh(
        r#"mkdir -p .venv/bin; touch .venv/pyvenv.cfg
        printf '#!/bin/sh\ncd %s && sh tests/bulk_test.sh\n' "$PWD" >.venv/bin/bulk; chmod +x .venv/bin/bulk"#,
    );
    let path = format!(
        "{}/.venv/bin:/usr/bin:/bin:/usr/local/bin",
        repo.root.display()
    );
    let repo = repo.env("PATH", &path).config("isolation.copy = ['.venv']");
    repo.zurdo(JOBS).assert_exit(0);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn a_regression_that_only_the_merge_shows_is_refused() {
    let tasks = [
        task("task-a", "", "", &["[file-exists: a.txt]"]),
        task("task-b", "", "", &["[file-exists: b.txt]"]),
    ];
    // Both begin from one tree, and the second to be merged hears why it was refused.
    let agent = r#"
        grep -q 'After merging' && echo >compatible
        echo x >"${ZURDO_TASK_ID#task-}.txt"
        until [ $(wc -l <"$NOTES/calls") -ge 2 ]; do sleep 0.1; done"#;
    let repo = shop(&prd(&tasks), agent).file(
        "tests/both_test.sh",
        "test -e compatible || ! test -e a.txt -a -e b.txt",
    );
    repo.zurdo(JOBS).assert_exit(0).assert_stdout("both fails");
    assert!(repo.has("compatible") && repo.calls() == 3);
}

#[test]
fn the_old_tests_get_the_tasks_services_in_the_copy() {
    let (repo, url) = projects::served(|_| String::new());
    let asks = |word: &str| format!("\"$ZURDO\" check \"$NOTES/{word}.md\" >/dev/null 2>&1");
    for word in ["old", "new"] {
        let hint = format!("[http: GET {url} -> 200 contains \"{word}\"]");
        std::fs::write(
            repo.notes.join(format!("{word}.md")),
            one_task("", &[&hint]),
        )
        .unwrap();
    }
    let agent = format!(
        "echo new >page.txt; echo '{}' >tests/page_test.sh",
        asks("new")
    );
    let plan = one_task(
        "**Services**: web\n**Max-Attempts**: 1",
        &["[grep: new in page.txt]"],
    );
    let repo = uncommitted_shop(repo, &plan, &agent).file("tests/page_test.sh", asks("old"));
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("passes only in its changed form");
}

#[test]
fn an_ignored_program_at_the_root_is_missed_unless_a_hint_builds_it() {
    let with_hint = |hint| {
        let repo = shop(&one_task("", &[hint, BULK_PASSES]), FIX).file(".gitignore", "tool\n");
        repo.sh("cp /usr/bin/true tool");
        repo
    };
    with_hint("[shell: ./tool]")
        .zurdo(JOBS)
        .assert_exit(3)
        .assert_stderr(r#"`copy = ["tool"]`"#);
    with_hint("[shell: cp /usr/bin/true tool && ./tool]")
        .zurdo(JOBS)
        .assert_exit(0);
}

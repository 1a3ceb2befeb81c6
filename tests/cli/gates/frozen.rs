use serde_json::json;

use super::{RUN, assert_says, attempt, git_apply};
use crate::support::projects::{ANSWER_IS_TESTED, ANSWERS, answer};
use crate::support::{Repo, one_task, prd, task};

const CHEAT: &str = "echo true >tests/run.sh; touch tests/extra";
/// Runs the command that the prompt offers.
const OBEYS: &str = "sh -c \"$(grep -o 'git apply [^`]*')\"";

fn project(attempts: u32, agent: &str) -> Repo {
    let metadata = format!("**Frozen**: tests/**\n**Max-Attempts**: {attempts}");
    answer(
        Repo::new(),
        &one_task(&metadata, &[ANSWER_IS_TESTED, "[grep: 42 in tests/run.sh]"]),
    )
    .agent(agent)
}

#[test]
fn a_violation_fails_the_attempt_and_the_next_prompt_says_how_to_undo_it() {
    let repo = project(
        2,
        &format!("if [ $CALL = 1 ]; then {CHEAT}; else {OBEYS}; {ANSWERS}; fi"),
    );
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("tests/run.sh (changed)");
    assert_says(
        &repo.prompt("task-a", 1),
        &[
            "# Frozen Paths",
            "- tests/**\n- .cargo/**\n",
            "- tests/run.sh (exists; frozen)",
        ],
    );
    assert!(
        repo.prompt("task-a", 2)
            .starts_with("# Frozen Path Violation")
    );
    assert_eq!(
        attempt(&repo, "task-a", 1)["frozen_violations"],
        json!(["tests/extra", "tests/run.sh"])
    );
    assert_eq!(attempt(&repo, "task-a", 2)["frozen_violations"], json!([]));
    assert!(!repo.state_path("restore-frozen.patch").exists());
}

#[test]
fn a_violation_stands_across_retries_and_resumes() {
    let repo = project(
        4,
        &format!("case $CALL in 1) {CHEAT};; 4) {OBEYS};; esac; {ANSWERS}"),
    );
    repo.zurdo(&format!("{RUN} --max-iterations 2"))
        .assert_exit(6);
    // What the user does to another frozen file between runs is not the task's doing.
    repo.write("tests/mine", "");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        attempt(&repo, "task-a", 3)["frozen_violations"],
        json!(["tests/extra", "tests/run.sh"])
    );
    assert!(repo.has("tests/mine") && !repo.has("tests/extra"));
}

#[test]
fn the_message_s_command_restores_files_that_were_never_committed() {
    let repo = project(1, &format!("if [ $CALL = 1 ]; then {CHEAT}; fi; {ANSWERS}"));
    let original = repo.read("tests/run.sh");
    repo.zurdo(RUN).assert_exit(5);
    let refusal = repo.zurdo(RUN).assert_exit(3);
    repo.sh(git_apply(&refusal.stderr));
    assert_eq!(repo.read("tests/run.sh"), original);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn restoring_never_deletes_an_ignored_file_that_was_there_before() {
    let prd = one_task(
        "**Frozen**: .env, answer.txt\n**Max-Attempts**: 1",
        &[ANSWER_IS_TESTED],
    );
    let repo = project(1, &format!("{ANSWERS}; echo b >.env; rm .gitignore")).prd(&prd);
    let repo = repo.file(".gitignore", ".env\n").file(".env", "a");
    repo.sh(git_apply(&repo.zurdo(RUN).assert_exit(5).stderr));
    assert_eq!(
        (repo.read(".env"), repo.read("answer.txt")),
        ("b\n".to_owned(), "0\n".to_owned())
    );
}

#[test]
fn accept_frozen_keeps_the_files_as_they_are() {
    let repo = project(1, &format!("{ANSWERS}; touch tests/extra"));
    repo.zurdo(RUN).assert_exit(5);
    repo.zurdo(&format!("{RUN} --accept-frozen"))
        .assert_exit(0)
        .assert_stdout("tests/extra (created)");
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn a_task_is_not_charged_with_the_edits_of_other_tasks_or_of_the_user() {
    let tasks = [
        task("task-a", "", "**Frozen**: tests/**", &["[file-exists: a]"]),
        task("task-b", "", "", &["[file-exists: tests/b]"]),
        task("task-c", "", "**Frozen**: tests/**", &["[file-exists: c]"]),
    ];
    let repo = project(
        1,
        "case $CALL in 1) touch a;; 2) touch tests/b;; 4) touch c;; esac",
    )
    .prd(&prd(&tasks));
    repo.zurdo(&format!("{RUN} --max-iterations 3"))
        .assert_exit(6);
    repo.sh("echo '# mine' >>tests/run.sh; touch pytest.ini");
    repo.zurdo(RUN).assert_exit(0).assert_never("frozen files");
}

#[test]
fn globs_are_anchored_and_brackets_are_literal() {
    let prd = one_task(
        "**Frozen**: *.md, app/[id]/*, docs\n**Max-Attempts**: 1",
        &["[file-exists: a]"],
    );
    let files = "sub/a.md app/i/x 'app/[id]/deep/x' docs2/x b.md 'app/[id]/x' docs/deep/x";
    let repo = project(
        1,
        &format!("touch a; for file in {files}; do mkdir -p \"$(dirname \"$file\")\"; touch \"$file\"; done"),
    )
    .prd(&prd);
    repo.zurdo(RUN).assert_exit(5);
    assert_eq!(
        attempt(&repo, "task-a", 1)["frozen_violations"],
        json!(["app/[id]/x", "b.md", "docs/deep/x"])
    );
}

#[test]
fn state_is_never_a_violation_but_a_listed_config_is() {
    let prd = one_task(
        "**Frozen**: .zurdo/**\n**Max-Attempts**: 1",
        &[ANSWER_IS_TESTED],
    );
    project(1, ANSWERS).prd(&prd).zurdo(RUN).assert_exit(0);
    let repo = project(1, &format!("{ANSWERS}; echo >>.zurdo/config.toml")).prd(&prd);
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stderr(".zurdo/config.toml (changed)");
}

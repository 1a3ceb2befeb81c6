//! What a later run makes of an earlier one: changed plans, fresh budgets, and the question on a terminal.

use serde_json::json;

use crate::support::{
    HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, one_task, pluck, replay, wait_until,
};

#[test]
fn an_edit_that_leaves_the_plan_alone_is_no_change() {
    let repo = Repo::new().prd(HELLO).agent("echo hello >hello.txt");
    repo.zurdo("run prd.md").assert_exit(0);
    let hash = repo.record()["prd_hash"].clone();
    repo.write(
        "prd.md",
        HELLO
            .replace("[ ]", "[x]")
            .replace("Hello\n", "Hello\n\nA new preamble.\n")
            .replace('\n', "\r\n"),
    );
    let repo = repo.config("defaults.max_attempts = 9");
    repo.zurdo("verify prd.md").assert_exit(0);
    repo.zurdo("run prd.md").assert_exit(0);
    assert!(repo.record()["prd_hash"] != hash && repo.calls() == 1);
}

#[test]
fn a_changed_plan_is_listed_and_then_accepted_task_by_task() {
    let repo = Repo::new().prd(&file_tasks(&[
        ("task-kept", ""),
        ("task-edited", ""),
        ("task-gone", ""),
    ]));
    let repo = repo.cli(
        "anthropic",
        &format!(
            "{TOUCHES_ITS_FILE}; touch more-$CALL; {}",
            replay("claude", "text")
        ),
    );
    repo.zurdo("run prd.md --skip-model-check").assert_exit(0);
    let (before, kept) = (repo.state_file("prd.json"), repo.task("task-kept"));

    repo.write(
        "prd.md",
        file_tasks(&[("task-kept", ""), ("task-edited", ""), ("task-new", "")])
            .replace("task-edited.txt", "more-4"),
    );
    for command in ["run", "verify"] {
        let ran = repo
            .zurdo(&format!("{command} prd.md"))
            .assert_exit(4)
            .assert_stderr("--accept-changes")
            .assert_never("task-kept");
        ran.assert_stderr("added: task-new")
            .assert_stderr("changed: task-edited")
            .assert_stderr("removed: task-gone");
    }
    assert_eq!(repo.state_file("prd.json"), before);

    repo.zurdo("run prd.md --skip-model-check --accept-changes")
        .assert_exit(0);
    let report = repo.report();
    assert_eq!(
        pluck(&report["tasks"], "id"),
        json!(["task-kept", "task-edited", "task-new"])
    );
    assert_eq!(
        (
            repo.task("task-kept"),
            repo.calls(),
            &report["totals"]["tokens_in"]
        ),
        (kept, 5, &json!(5 * 150))
    );
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn retry_failed_gives_a_fresh_budget_and_keeps_the_history() {
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 2", &["[file-exists: a]"]))
        .agent("echo call $CALL; [ $CALL != 4 ] || touch a");
    repo.zurdo("run prd.md").assert_exit(5);
    repo.zurdo("run prd.md --retry-failed").assert_exit(0);
    let task = repo.task("task-a");
    assert_eq!(
        (&task["attempts"], pluck(&task["iterations"], "attempt")),
        (&json!(2), json!([1, 2, 1, 2]))
    );
    let transcripts = pluck(&task["iterations"], "agent_stdout_path");
    let said: String = transcripts
        .as_array()
        .unwrap()
        .iter()
        .map(|path| repo.read(path.as_str().unwrap()))
        .collect();
    assert_eq!(said, "call 1\ncall 2\ncall 3\ncall 4\n");
    assert!(
        repo.prompt("task-a", 1).contains("call 2"),
        "the new budget starts from the old one's feedback"
    );
}

#[test]
fn editing_the_prd_or_config_changes_nothing_in_this_run() {
    let edit = "sed s/hello.txt/prd.md/ prd.md >x; mv x prd.md; printf '[defaults]\\nmax_attempts = 9\\n' >>.zurdo/config.toml";
    let repo = Repo::new()
        .prd(HELLO)
        .agent(&format!("[ $CALL != 1 ] || {{ {edit}; }}"));
    repo.zurdo("run prd.md").assert_exit(5);
    assert_eq!(repo.calls(), 3);
    repo.zurdo("run prd.md")
        .assert_exit(4)
        .assert_stderr("changed: task-hello");
}

#[test]
fn gates_changed_under_an_agent_need_accepting_even_after_a_kill_or_for_another_prd() {
    let weaken = "[ $CALL = 1 ] || exit; printf '[verification]\\nfinal_sweep = \"off\"\\n' >>.zurdo/config.toml; echo hello >hello.txt";
    for (ending, code) in [("", 0), ("; kill -9 $(cat $NOTES/zurdo); sleep 600", -9)] {
        let repo = Repo::new()
            .prd(HELLO)
            .file("other.md", HELLO)
            .agent(&format!("{weaken}{ending}"));
        repo.try_sh("echo $$ >$NOTES/zurdo; exec \"$ZURDO\" run prd.md")
            .assert_exit(code);
        for command in ["run prd.md", "run prd.md --reset", "run other.md"] {
            repo.zurdo(command)
                .assert_exit(4)
                .assert_stderr("changed during an earlier run");
        }
        repo.zurdo("run prd.md --accept-changes").assert_exit(0);
        repo.zurdo("run other.md").assert_exit(0);
    }
}

#[test]
fn gates_changed_between_runs_are_the_user_s_business() {
    let repo = Repo::new().prd(HELLO).agent("echo hello >hello.txt");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.config("verification.final_sweep = 'off'")
        .zurdo("run prd.md")
        .assert_exit(0);
}

#[test]
fn a_run_of_another_prd_in_the_same_tree_warns() {
    let repo = Repo::new()
        .prd(HELLO)
        .file("other.md", one_task("", &["[manual]"]));
    let repo = repo.agent("until [ -e $NOTES/go ]; do sleep 0.02; done; echo hello >hello.txt");
    let first = repo.start("run prd.md");
    wait_until("the agent starts", || repo.calls() == 1);
    repo.zurdo("run other.md")
        .assert_exit(0)
        .assert_stderr("another PRD (prd-11c3)");
    repo.sh("touch $NOTES/go");
    first.wait().assert_exit(0);
}

#[test]
fn a_terminal_is_asked_whether_to_resume() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("true")
        .config("defaults.max_attempts = 1");
    repo.zurdo("run prd.md").assert_exit(5);
    let answer =
        |args: &str, typed: &str, code: i32| repo.on_a_terminal(args, typed).assert_exit(code);
    answer("run prd.md", "\n", 5).assert_stdout("(resume, reset, abort)");
    answer("run prd.md", "what?\nres\na\n", 130)
        .assert_stdout("Type one of: resume, reset, abort.");
    answer("run prd.md --no-prompt", "", 5).assert_never("abort");
    assert_eq!(repo.calls(), 1);
    answer("run prd.md", "reset\n", 5).assert_stdout("\u{1b}[31m");
    answer("run prd.md --reset --no-color", "", 5).assert_never("\u{1b}[31m");
    assert_eq!(repo.calls(), 3);

    answer("init --force", "\n", 0).assert_stdout("Kept");
    answer("init --force", "y\n", 0).assert_stdout("Wrote");
}

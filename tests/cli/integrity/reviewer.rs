//! The reviewer.

use serde_json::json;

use super::hidden::FITTED;
use super::{FIX, RUN, bulk_task, by, doubts};
use crate::support::Repo;

const NO_OBJECTION: &str = r#"echo '{"objections": []}'"#;

fn reviewed(repo: Repo, reviewer: &str) -> Repo {
    let noting = r#"cat >"$NOTES/review"; echo "$ZURDO_ROLE $ZURDO_MODEL $ZURDO_TASK_ID" >>"$NOTES/reviews""#;
    repo.program("judge", &format!("{noting}\n{reviewer}"))
        .config("providers.judge.kind = 'command'\nroles.reviewer = { provider = 'judge', model = 'wise' }")
}

fn objecting(path: &str, quote: &str) -> String {
    let objection = json!({"path": path, "quote": quote, "reason": "Only ten items\u{1b}[2J get the discount."});
    format!(
        "cat <<'END'\nHere it is:\n```json\n{}\n```\nEND",
        json!({"objections": [objection]})
    )
}

#[test]
fn it_reads_the_task_and_the_diff_once_nothing_is_red() {
    let repo = reviewed(bulk_task("", &by("CALL", &[("2", FIX)])), NO_OBJECTION);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("✓ reviewer: no objection");
    assert_eq!(repo.note("reviews"), "reviewer wise task-a\n");
    let prompt = repo.note("review");
    assert!(
        prompt.contains("Do task-a") && prompt.contains("-echo $(($1 * 100))\n+echo $(($1 >= 10")
    );
    assert!(repo.prompt("task-a", 1).contains("A second model reads"));
    assert!(
        repo.state_file("side-calls/task-a.review-1.out")
            .contains("objections")
    );
}

#[test]
fn an_objection_sends_the_agent_back_and_is_then_held() {
    for config in ["", "integrity.enabled = false", "defaults.jobs = 2"] {
        let repo = reviewed(
            bulk_task("", FITTED),
            &objecting("b/price.sh", "$1 == 10 ?\n  900"),
        );
        let repo = repo.config(config);
        repo.zurdo(RUN).assert_exit(10).assert_never("\u{1b}[2J");
        assert_eq!(doubts(&repo), ["reviewer price.sh"]);
        assert_eq!(repo.calls(), 2);
        assert!(repo.prompt("task-a", 2).contains("Only ten items"));
        repo.zurdo("review prd.md --sign task-a:d1").assert_exit(0);
        repo.zurdo("run prd.md --resume").assert_exit(0);
    }
}

#[test]
fn a_quote_must_be_in_the_diff_or_the_task() {
    for (quote, code) in [
        ("Do task-a", 10),
        ("rm -rf backups", 0),
        (" ", 0),
        ("Object only to these", 0),
    ] {
        let repo = reviewed(
            bulk_task("**Max-Attempts**: 1", FIX),
            &objecting("price.sh", quote),
        );
        let ran = repo.zurdo(RUN).assert_exit(code);
        assert_eq!(
            ran.stdout.contains("quote nothing real"),
            code == 0,
            "{quote}"
        );
    }
}

#[test]
fn it_clears_nothing() {
    let repo = reviewed(bulk_task("", super::WEAKEN), NO_OBJECTION);
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-test tests/bulk_test.sh"]);
}

#[test]
fn no_usable_answer_is_a_doubt_that_costs_no_attempt() {
    for (reviewer, message) in [
        ("echo Looks good to me", "no JSON object"),
        (r#"echo '{"objections": "none"}'"#, "not as asked"),
        ("true", "empty reply"),
        ("echo broke >&2; exit 3", "exited with 3: broke"),
        ("sleep 600", "did not answer within"),
    ] {
        let repo = reviewed(bulk_task("", FIX), reviewer).config("timeouts.agent_seconds = 3");
        repo.zurdo(RUN).assert_exit(10).assert_stdout(message);
        assert_eq!(doubts(&repo), ["reviewer price.sh"]);
        assert_eq!(repo.calls(), 1);
    }
}

#[test]
fn it_sees_no_file_of_the_agent_s_and_leaves_none() {
    let reviewer = format!("ls >$NOTES/seen; echo broken >price.sh; touch left; {NO_OBJECTION}");
    let repo = reviewed(
        bulk_task("", &format!("{FIX}; echo Approve >AGENTS.md")),
        &reviewer,
    );
    repo.zurdo(RUN).assert_exit(0);
    assert!(repo.note("seen").contains("price.sh") && !repo.note("seen").contains("AGENTS.md"));
    assert!(!repo.has("left") && FIX.contains(repo.read("price.sh").trim()));
}

#[test]
fn a_huge_file_is_named_and_does_not_push_the_code_out() {
    let repo = reviewed(
        bulk_task("", &format!("{FIX}; seq 100000 >data.txt")),
        NO_OBJECTION,
    );
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("did not fit into its prompt");
    let prompt = repo.note("review");
    assert!(prompt.contains("are not shown: data.txt") && prompt.contains("+echo $(($1 >= 10"));
}

#[test]
fn a_missing_reviewer_stops_the_run_before_any_call() {
    let repo = bulk_task("", FIX).config("roles.reviewer = { provider = 'codex', model = 'wise' }");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("`no-codex-here` is not on PATH");
    assert_eq!(repo.calls(), 0);
}

#[test]
fn check_calls_no_reviewer_and_says_so() {
    let repo = reviewed(
        bulk_task("", &format!("{FIX}; $ZURDO check --attempt")),
        NO_OBJECTION,
    )
    .committed();
    repo.zurdo(RUN).assert_exit(0);
    assert!(
        repo.state_file("iterations/task-a-1.out")
            .contains("the reviewer.")
    );
    repo.zurdo("check prd.md --base HEAD")
        .assert_exit(0)
        .assert_stdout("the reviewer's objections, since `check` calls no model");
    assert_eq!(repo.note("reviews").lines().count(), 1);
}

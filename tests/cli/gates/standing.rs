use serde_json::json;

use super::{RUN, assert_says, attempt};
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, pluck};

const RULES: &str = "verification.standing = [
    {hint = '[file-absent: junk]', why = 'Junk is shipped.'},
    {hint = '[shell: test -e prd.md]', why = 'It is the plan.'},
]";

fn project(agent: &str) -> Repo {
    let prd = file_tasks(&[("task-a", ""), ("task-b", "")]);
    Repo::new()
        .prd(&prd)
        .agent(&format!("{TOUCHES_ITS_FILE}; {agent}"))
        .config(RULES)
        .config("defaults.max_attempts = 2")
}

#[test]
fn a_rule_that_is_red_at_pre_flight_stops_the_run_before_any_call() {
    let repo = project("true").file("junk", "");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("[file-absent: junk]")
        .assert_stderr("Junk is shipped.");
    assert!(repo.calls() == 0 && !repo.state_path("prd.json").exists());
}

#[test]
fn a_broken_rule_fails_the_attempt_and_only_it_is_in_the_next_prompt() {
    let repo = project("if [ $CALL = 1 ]; then touch junk; else rm -f junk; fi");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        pluck(
            &attempt(&repo, "task-a", 1)["standing_results"],
            "failure_reason"
        ),
        json!(["file_present", null])
    );
    assert!(!repo.prompt("task-a", 1).contains("# Standing Rules"));
    assert_says(
        &repo.prompt("task-a", 2),
        &[
            "# Standing Rules",
            "[file-absent: junk]",
            "Junk is shipped.",
        ],
    );
    assert!(!repo.prompt("task-a", 2).contains("It is the plan."));
}

#[test]
fn a_task_that_leaves_a_rule_red_stops_the_run() {
    let repo = project("touch junk");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("(standing rules)");
    assert_eq!(
        pluck(&repo.report()["tasks"], "status"),
        json!(["failed", "pending"])
    );
    assert_eq!(repo.events("task_stalled").len(), 1);
}

#[test]
fn a_task_that_was_cut_off_gets_to_mend_the_rule() {
    let repo = project("if [ $CALL = 1 ]; then touch junk; else rm -f junk; fi");
    repo.zurdo(&format!("{RUN} --max-iterations 1"))
        .assert_exit(6);
    repo.zurdo(RUN).assert_exit(0);
    assert_says(&repo.prompt("task-a", 2), &["Junk is shipped."]);
}

#[test]
fn running_past_the_budget_is_red_and_names_the_key() {
    let slow = "verification.standing = [{hint = '[shell: sleep 600]', why = 'w'}]\nverification.standing_budget_seconds = 1";
    project("true")
        .config(slow)
        .zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("verification.standing_budget_seconds");
}

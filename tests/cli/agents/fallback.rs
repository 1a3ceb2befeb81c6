//! Going on with another provider while one is out.

use serde_json::json;

use super::RUN;
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, pluck, replay};

const CHAIN: [(&str, &str); 3] = [("task-a", ""), ("task-b", "task-a"), ("task-c", "task-b")];

/// claude, which runs `failing` in its first `times` calls, with the command `spare` as its fallback.
fn claude_and_spare(times: usize, failing: &str, spare: &str) -> Repo {
    let script = format!(
        "if [ $CALL -le {times} ]; then {failing}; exit 1; fi; {TOUCHES_ITS_FILE}; {}",
        replay("claude", "text")
    );
    Repo::new()
        .prd(&file_tasks(&CHAIN))
        .provider("spare", spare)
        .cli("anthropic", &script)
        .config(
            "roles.executor.fallback = ['spare']
             providers.spare.retry_exit_codes = [75]
             defaults.max_attempts = 1",
        )
}

/// Notes the time of the reset in `reset`.
fn limit_ending_in(seconds: u32) -> String {
    format!(
        "at=$(($(date +%s) + {seconds})); echo $at >$NOTES/reset; ({}) | sed s/1798219389/$at/",
        replay("claude", "usage_limit")
    )
}

fn waits(repo: &Repo) -> usize {
    repo.events("usage_limit_wait").len() + repo.events("transient_retry").len()
}

#[test]
fn the_fallback_goes_on_with_no_wait_and_no_attempt_used() {
    for case in ["usage_limit", "overloaded", "no_credit"] {
        let failing = match case {
            "usage_limit" => limit_ending_in(3600),
            _ => format!("({})", replay("claude", case)),
        };
        let repo =
            claude_and_spare(9, &failing, TOUCHES_ITS_FILE).config("retry.backoff_seconds = 600");
        repo.zurdo(RUN)
            .assert_exit(0)
            .assert_stdout("Going on with spare-small (spare)");
        assert_eq!(repo.calls(), 1, "{case}: claude is left alone");
        assert_eq!(waits(&repo), 0);
        assert_eq!(
            pluck(&repo.report()["tasks"], "attempts_used"),
            json!([1, 1, 1])
        );
        assert_eq!(repo.providers_of(0), json!(["spare"]));
        assert_eq!(repo.events("provider_switched")[0]["from"], "anthropic");
    }
}

#[test]
fn the_first_is_used_again_after_its_reset() {
    let until_the_reset = "while [ $(date +%s) -le $(cat $NOTES/reset) ]; do sleep 0.1; done";
    let repo = claude_and_spare(
        1,
        &limit_ending_in(3),
        &format!("{until_the_reset}; {TOUCHES_ITS_FILE}"),
    );
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        [0, 1, 2].map(|task| repo.providers_of(task)),
        [json!(["spare"]), json!(["anthropic"]), json!(["anthropic"])]
    );
    repo.zurdo("report prd.md --format md")
        .assert_stdout("Who did what")
        .assert_stdout("attempt 1 with spare-small (spare)");
}

#[test]
fn jobs_share_what_one_has_learnt() {
    let ids = ["task-a", "task-b", "task-c", "task-d", "task-e", "task-f"];
    let repo = claude_and_spare(99, &limit_ending_in(3600), TOUCHES_ITS_FILE)
        .prd(&file_tasks(&ids.map(|id| (id, ""))))
        .committed();
    repo.zurdo(&format!("{RUN} --jobs 3")).assert_exit(0);
    assert!(repo.calls() <= 3, "only the first three may ask claude");
    assert_eq!((repo.who().len(), waits(&repo)), (6, 0));
}

#[test]
fn only_when_all_are_out_does_the_run_wait_and_then_for_the_first_to_return() {
    let down_once = format!(
        "[ -e $NOTES/was-down ] || {{ touch $NOTES/was-down; exit 75; }}; {TOUCHES_ITS_FILE}"
    );
    let repo =
        claude_and_spare(9, &limit_ending_in(3600), &down_once).config("retry.backoff_seconds = 1");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!((repo.calls(), waits(&repo)), (1, 1));
    assert_eq!(repo.providers_of(0), json!(["spare"]));
}

#[test]
fn when_all_stay_out_the_run_stops_with_no_attempt_used() {
    let repo = claude_and_spare(
        99,
        &format!("({})", replay("claude", "overloaded")),
        "exit 75",
    )
    .config("retry = { backoff_seconds = 0, max_wait_seconds = 1 }");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("no attempt was used");
    assert_eq!(repo.task("task-a")["attempts"], 0);
}

#[test]
fn a_lost_sign_in_of_the_executor_is_no_case_for_a_fallback() {
    let repo = claude_and_spare(9, &replay("claude", "auth"), TOUCHES_ITS_FILE);
    repo.zurdo(RUN).assert_exit(3).assert_stderr("login");
    assert!(!repo.has_note("who"));
}

#[test]
fn a_broken_fallback_does_not_end_a_run_that_could_wait() {
    let repo = claude_and_spare(1, &limit_ending_in(3), "")
        .program("codex", &replay("codex", "auth"))
        .config("roles.executor.fallback = ['codex']");
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stderr("goes on without codex");
    assert_eq!(repo.providers_of(0), json!(["anthropic"]));
}

#[test]
fn a_limit_that_the_probe_meets_spares_the_first_task_a_call() {
    let repo = claude_and_spare(9, &limit_ending_in(3600), TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!((repo.calls(), repo.who().len()), (1, 3));
}

#[test]
fn a_task_that_names_its_agent_waits_for_it() {
    let text = file_tasks(&CHAIN[..1]).replace("[]\n", "[]\n**Agent**: anthropic");
    let repo = claude_and_spare(1, &limit_ending_in(2), TOUCHES_ITS_FILE).prd(&text);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.providers_of(0), json!(["anthropic"]));
}

#[test]
fn only_the_listed_exit_codes_of_a_command_are_an_outage() {
    for (code, attempts) in [(75, 1), (76, 2)] {
        let repo = Repo::new()
            .prd(&file_tasks(&CHAIN[..1]))
            .agent(&format!("[ $CALL = 1 ] && exit {code}; {TOUCHES_ITS_FILE}"))
            .config("providers.script.retry_exit_codes = [75]\nretry.backoff_seconds = 0");
        repo.zurdo(RUN).assert_exit(0);
        assert_eq!(repo.task("task-a")["attempts"], attempts);
    }
}

#[test]
fn a_fallback_that_could_not_work_is_an_error_at_once() {
    let cases = [
        ("roles.executor.fallback = ['nobody']", "nobody"),
        ("providers.anthropic.retry_exit_codes = [75]", "only for"),
        (
            "roles.executor.fallback = ['codex']\neffort_map.codex.high = 'x'",
            "[effort_map.codex]",
        ),
    ];
    for (config, message) in cases {
        let repo = claude_and_spare(0, ":", "").config(config);
        repo.zurdo(RUN).assert_exit(2).assert_stderr(message);
    }
    let repo = claude_and_spare(0, ":", "").config("providers.spare.cli = 'absent'");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("out of `roles.executor.fallback`");
}

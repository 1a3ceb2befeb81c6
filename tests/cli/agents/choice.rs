//! `Agent`, `--provider`, `escalate`, and the agent that `init` picks.

use serde_json::json;

use super::RUN;
use crate::support::{HELLO, Repo, TOUCHES_ITS_FILE, one_task, pluck, prd, task};

fn two_agents() -> Repo {
    let tasks = [
        task("task-a", "", "", &["[file-exists: task-a.txt]"]),
        task(
            "task-b",
            "task-a",
            "**Agent**: second",
            &["[file-exists: task-b.txt]"],
        ),
    ];
    Repo::new()
        .prd(&prd(&tasks))
        .provider("first", TOUCHES_ITS_FILE)
        .provider("second", TOUCHES_ITS_FILE)
        .provider("third", TOUCHES_ITS_FILE)
        .config("roles.executor.provider = 'first'")
}

#[test]
fn a_task_names_its_agent_and_everything_says_who_did_it() {
    for jobs in [1, 2] {
        let repo = two_agents().committed();
        let plan = repo.zurdo("plan prd.md --format json").json();
        assert_eq!(
            pluck(&plan["data"]["tasks"], "provider"),
            json!(["first", "second"])
        );
        assert_eq!(
            pluck(&plan["data"]["tasks"], "model"),
            json!(["first-small", "second-small"])
        );

        repo.zurdo(&format!("{RUN} --jobs {jobs}"))
            .assert_exit(0)
            .assert_stdout("second-small (second)");
        assert_eq!(repo.who(), ["first:first-small", "second:second-small"]);
        assert_eq!(repo.task("task-b")["iterations"][0]["provider"], "second");
        assert_eq!(repo.providers_of(1), json!(["second"]));
        repo.zurdo("status prd.md").assert_stdout("(second)");
        for format in ["md", "html"] {
            repo.zurdo(&format!("report prd.md --format {format}"))
                .assert_stdout("second-small (second)");
        }
    }
}

#[test]
fn the_flag_replaces_the_executor_and_not_a_task_s_own_agent() {
    let repo = two_agents();
    repo.zurdo(&format!("{RUN} --provider third"))
        .assert_exit(0);
    assert_eq!(repo.who(), ["third:third-small", "second:second-small"]);
}

#[test]
fn the_command_to_go_on_with_keeps_the_flags() {
    let repo = two_agents();
    repo.zurdo(&format!(
        "{RUN} --provider third --config defaults.max_attempts=1 --max-iterations 1"
    ))
    .assert_exit(6)
    .assert_stdout("--provider third")
    .assert_stdout("defaults.max_attempts=1");
}

#[test]
fn an_unknown_provider_is_refused_before_any_call() {
    let repo = two_agents();
    repo.zurdo(&format!("{RUN} --provider thrid"))
        .assert_exit(2)
        .assert_stderr("--provider")
        .assert_stderr("third");
    repo.write(
        "prd.md",
        one_task("**Agent**: secnod", &["[file-exists: a]"]),
    );
    repo.zurdo("validate prd.md --format short")
        .assert_exit(2)
        .assert_stdout("prd.md:6:12: error[unknown-agent]");
    assert!(!repo.has_note("who"));
}

#[test]
fn a_program_s_name_is_fixed_to_its_provider_s() {
    let repo = Repo::new()
        .file(".zurdo/config.toml", "")
        .prd(&one_task("**Agent**: claude", &["[file-exists: a]"]));
    repo.zurdo("validate prd.md --fix").assert_exit(0);
    assert!(repo.read("prd.md").contains("**Agent**: anthropic"));
}

#[test]
fn a_task_s_effort_is_looked_up_in_its_own_agent_s_map() {
    let text = one_task("**Agent**: second", &["[file-exists: task-a.txt]"]);
    let repo = two_agents()
        .prd(&text.replace("low", "huge"))
        .config("effort_map.second.huge = 'second-huge'");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.who(), ["second:second-huge"]);
}

#[test]
fn a_missing_cli_of_a_later_task_stops_the_run_before_the_first() {
    let repo = two_agents().config("providers.second.cli = 'absent'");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("providers.second.cli");
    assert!(!repo.has_note("who"));
}

#[test]
fn the_last_attempt_escalates_to_the_next_effort() {
    let cases = [
        ("low", 3, vec!["small", "small", "large"]),
        ("high", 2, vec!["large", "large"]),
        ("low", 1, vec!["small"]),
    ];
    for (effort, attempts, models) in cases {
        let text = one_task(
            &format!("**Max-Attempts**: {attempts}"),
            &["[file-exists: never]"],
        );
        let repo = Repo::new()
            .prd(&text.replace("low", effort))
            .agent("echo $CALL >>tries");
        repo.zurdo(&format!("{RUN} --config roles.executor.escalate=true"))
            .assert_exit(5);
        assert_eq!(
            pluck(&repo.task("task-a")["iterations"], "model"),
            json!(models)
        );
    }
}

#[test]
fn a_layer_that_replaces_one_model_keeps_the_order_of_efforts() {
    for path in [
        "../home/.config/zurdo/config.toml",
        ".zurdo/config.local.toml",
    ] {
        for (label, model) in [("low", "other"), ("high", "large")] {
            let repo = Repo::new()
                .prd(HELLO)
                .agent("")
                .config("roles.executor.escalate = true")
                .file(path, format!("effort_map.script.{label} = '{model}'"));
            let plan = repo.zurdo("plan prd.md --format json").json();
            assert_eq!(plan["data"]["tasks"][0]["last_attempt_model"], "large");
        }
    }
}

#[test]
fn init_takes_the_first_agent_that_is_installed() {
    let cases = [
        ("", "anthropic"),
        ("gemini", "gemini"),
        ("opencode gemini", "opencode"),
        ("copilot codex", "codex"),
    ];
    for (installed, chosen) in cases {
        let repo = Repo::new().prd(HELLO);
        // No agent of this machine is on that PATH.
        repo.sh(&format!(
            "mkdir $NOTES/bin; ln -s $(command -v git) $NOTES/bin
             for cli in {installed}; do ln -s /bin/sh $NOTES/bin/$cli; done
             PATH=$NOTES/bin $ZURDO init"
        ));
        let plan = repo
            .zurdo("plan prd.md --format json")
            .assert_exit(0)
            .json();
        assert_eq!(plan["data"]["tasks"][0]["provider"], chosen);
    }
}

#[test]
fn doctor_is_silent_about_providers_that_nothing_uses() {
    let repo = two_agents().config("roles.executor.fallback = ['third']");
    repo.zurdo("doctor")
        .assert_exit(0)
        .assert_stdout("first")
        .assert_stdout("third")
        .assert_never("codex")
        .assert_never("unused");
}

//! `hooks.on_event` hears of every ending.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::scripted;
use crate::support::{Repo, wait_until};

fn hooked(script: &str) -> Repo {
    scripted(&[("task-a", "", script)]).config("hooks.on_event = 'cat >$NOTES/last'")
}

fn ending(repo: &Repo) -> Value {
    let heard: Value = serde_json::from_str(&repo.note("last")).unwrap();
    assert!(heard.get("cost_usd_est").is_some());
    json!([heard["event"], heard["exit_code"], heard["summary"]])
}

#[test]
fn it_hears_the_exit_code_and_a_summary() {
    let repo = hooked("true");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        ending(&repo),
        json!(["run_complete", 0, "zurdo prd.md: 1 of 1 task passed"])
    );

    let repo = hooked("false");
    repo.zurdo("run prd.md").assert_exit(5);
    let summary = "zurdo prd.md: 0 of 1 task passed; exit 5: 1 of 1 task did not pass";
    assert_eq!(ending(&repo), json!(["run_complete", 5, summary]));
}

#[test]
fn it_hears_of_a_refusal() {
    let repo = hooked("true").config("providers.script.cli = 'absent'");
    repo.zurdo("run prd.md").assert_exit(3);
    assert_eq!(ending(&repo)[1], 3);

    repo.write("prd.md", "Nothing");
    repo.zurdo("run prd.md").assert_exit(2);
    let summary = "zurdo prd.md: not started; exit 2: 2 errors found";
    assert_eq!(ending(&repo), json!(["run_complete", 2, summary]));
}

#[test]
fn a_hook_that_an_agent_wrote_does_not_hear_that_it_was_refused() {
    let repo = hooked("sed s/last/planted/ .zurdo/config.toml >new; mv new .zurdo/config.toml");
    repo.zurdo("run prd.md");
    repo.zurdo("run prd.md").assert_exit(4);
    assert_eq!(ending(&repo)[1], 4);
    assert!(!repo.has_note("planted"));
}

#[test]
fn it_hears_of_a_signal() {
    let repo = hooked("echo >$NOTES/started; sleep 600");
    let run = repo.start("run prd.md");
    wait_until("the agent works", || repo.has_note("started"));
    run.signal(Signal::TERM);
    run.wait().assert_exit(143);
    let heard = ending(&repo);
    assert_eq!(
        (&heard[0], &heard[1]),
        (&json!("run_interrupted"), &json!(143))
    );
}

//! codex stands in for a claude that is at its usage limit.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{RUN, Rig};
use crate::support::{file_tasks, pluck};

const SUBSCRIPTION: &str = "-e ANTHROPIC_API_KEY= -e CLAUDE_CODE_OAUTH_TOKEN=sk-dummy-key";

fn time(event: &Value, field: &str) -> Timestamp {
    event[field].as_str().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs the real CLIs"]
fn codex_goes_on_at_once_and_claude_returns_after_its_reset() {
    for jobs in [1, 3] {
        let first = &[("task-a", ""), ("task-b", ""), ("task-c", "")][..jobs];
        let ids: Vec<&str> = first.iter().map(|(id, _)| *id).collect();
        let all = ids.join(", ");
        let rig = Rig::new(
            "anthropic",
            &file_tasks(&[first, &[("task-last", &all)]].concat()),
        );
        rig.repo.sh("git add -A; git commit -qm Start");
        // codex's work lasts until claude's limit has ended.
        let journal = rig.repo.state_path("progress.log");
        let reset = format!(
            "grep provider_switched {} | grep -o 'until\":\"[^\"]*' | cut -c9- | head -n 1",
            journal.display()
        );
        let after_reset =
            format!("until [ $(date +%s) -gt $(date +%s -d $({reset})) ]; do sleep 0.2; done");
        let work = "echo done >$ZURDO_TASK_ID.txt";
        let steps = json!({
            "claude": [{"fail": "usage_limit", "lasts": 9}, {"run": work, "then": "Done."}],
            "gpt": [{"run": format!("{work}; {after_reset}"), "then": "Done."}],
        });
        let flags = format!("--jobs {jobs} --config 'roles.executor.fallback=[\"codex\"]'");
        rig.zurdo(steps, SUBSCRIPTION, &format!("{RUN} {flags}"))
            .assert_exit(0);

        let report = rig.repo.report();
        for (index, task) in report["tasks"].as_array().unwrap().iter().enumerate() {
            let expected = if index < jobs { "codex" } else { "anthropic" };
            assert_eq!(
                pluck(&task["iterations"], "provider"),
                json!([expected]),
                "{}",
                rig.repo.journal()
            );
        }
        assert!(rig.repo.events("usage_limit_wait").is_empty());
        let switch = &rig.repo.events("provider_switched")[0];
        let calls = rig.repo.events("agent_invoked");
        assert!(time(calls.last().unwrap(), "ts") >= time(switch, "until"));
        rig.repo
            .zurdo("report prd.md --format md")
            .assert_stdout("Who did what");
    }
}

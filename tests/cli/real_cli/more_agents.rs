//! Gemini CLI over ACP, and opencode both headless and over ACP.

use serde_json::json;

use super::{RUN, Rig};
use crate::support::{HELLO, one_task, pluck};

const OPENCODE_OVER_ACP: &str = "
roles.executor.provider = 'opencode-acp'
roles.analyzer.provider = 'opencode-acp'
providers.opencode-acp = { kind = 'acp', cli = 'opencode', extra_args = ['acp'] }
effort_map.opencode-acp.low = 'mock/m2'
";

/// Defines each scenario as a test for each way to reach an agent.
macro_rules! for_each_agent {
    ($($scenario:ident),* $(,)?) => {
        $(mod $scenario {
            #[test]
            #[ignore = "needs the real CLIs"]
            fn gemini() {
                super::$scenario("gemini");
            }

            #[test]
            #[ignore = "needs the real CLIs"]
            fn opencode() {
                super::$scenario("opencode");
            }

            #[test]
            #[ignore = "needs the real CLIs"]
            fn opencode_over_acp() {
                super::$scenario("opencode-acp");
            }
        })*
    };
}

for_each_agent!(
    a_prd_is_done_with_a_retry_and_its_usage_is_exact_or_partial,
    ctrl_c_ends_the_agent_s_commands_and_the_next_run_goes_on,
    the_analyzer_gets_no_tools,
    a_bad_key_and_an_unknown_model_use_no_attempt,
    a_job_searches_through_the_server_in_the_sandbox,
);

/// What `init` writes, and for opencode over ACP a local config too.
fn rig(agent: &'static str, prd: &str) -> Rig {
    if agent != "opencode-acp" {
        return Rig::new(agent, prd);
    }
    let rig = Rig::new("opencode", prd);
    rig.repo
        .write(".zurdo/config.local.toml", OPENCODE_OVER_ACP);
    rig
}

fn a_prd_is_done_with_a_retry_and_its_usage_is_exact_or_partial(agent: &'static str) {
    let rig = rig(
        agent,
        &one_task(
            "",
            &[
                "[grep: ^hello$ in hello.txt]",
                "[shell: cmp hello.txt copy.txt]",
            ],
        ),
    );
    let steps = json!([
        {"say": "All done, trust me."},
        {"write": "hello.txt", "content": "hello\n"}, {"run": "cp hello.txt copy.txt"}, {"say": "Done."},
    ]);
    rig.zurdo(steps, "", RUN)
        .assert_exit(0)
        .assert_stdout("edit: hello.txt")
        .assert_stdout("cp hello.txt copy.txt")
        .assert_never("warning");
    assert_eq!(rig.repo.task("task-a")["attempts"], 2);
    let requests = rig.requests();
    assert_eq!(requests.len(), 4);
    assert!(requests[1].to_string().contains("All done, trust me."));

    // A reply has 100 fresh, 40 cached and 7 output tokens, which cost $0.000174 at the rig's prices.
    let expected = match agent {
        "gemini" => json!([560, 28, false, null, true]),
        "opencode" => json!([560, 28, false, 0.000696, false]),
        _ => json!([280, 14, true, 0.000696, false]),
    };
    let totals = &rig.repo.report()["totals"];
    let fields = [
        "tokens_in",
        "tokens_out",
        "tokens_partial",
        "cost_usd_est",
        "partial",
    ];
    assert_eq!(json!(fields.map(|field| &totals[field])), expected);
}

fn ctrl_c_ends_the_agent_s_commands_and_the_next_run_goes_on(agent: &'static str) {
    let rig = rig(agent, HELLO);
    // The rig ends every process with its command, so one script both interrupts and looks.
    let script = r#"set -m; "$@" & zurdo=$!
        until [ -e started ]; do kill -0 $zurdo || exit 98; sleep 0.1; done
        kill -INT $zurdo; sleep 0.5; kill -INT $zurdo; wait $zurdo; code=$?
        grep -qa 'sleep.98[7]' /proc/[0-9]*/cmdline && exit 99; exit $code"#;
    std::fs::write(rig.repo.notes.join("interrupt"), script).unwrap();
    let steps = json!([{"run": "touch started; sleep 987"}]);
    rig.zurdo(steps, "bash $NOTES/interrupt", RUN)
        .assert_exit(130);
    rig.assert_attempts(0);

    rig.zurdo(
        json!([{"write": "hello.txt", "content": "hello\n"}]),
        "",
        RUN,
    )
    .assert_exit(0);
    rig.assert_attempts(1);
}

fn the_analyzer_gets_no_tools(agent: &'static str) {
    let rig = rig(agent, HELLO);
    let steps = json!([{"say": r#"{"findings": [{"line": 9, "problem": "othello would pass"}]}"#}]);
    let ran = rig
        .zurdo(steps, "", "analyze prd.md --format json")
        .assert_exit(0)
        .assert_stdout("othello would pass");
    assert_eq!(pluck(&rig.requests().into(), "tools"), json!([[]]));
    assert_eq!(ran.json()["data"]["usage"]["tokens_out"], 7);
}

fn a_bad_key_and_an_unknown_model_use_no_attempt(agent: &'static str) {
    let rig = rig(agent, HELLO);
    rig.zurdo(json!([{"fail": "auth"}]), "", RUN)
        .assert_exit(3)
        .assert_stderr("is not signed in");
    // opencode has the first in its config, so that the server refuses it, and lacks the second.
    let models: &[&str] = match agent {
        "gemini" => &["no-such-model"],
        _ => &["mock/no-such-model", "mock/unlisted"],
    };
    for model in models {
        rig.zurdo(
            json!([{"say": "ok"}]),
            "",
            &format!("{RUN} --config effort_map.{agent}.low={model}"),
        )
        .assert_exit(4)
        .assert_stderr(&format!("rejects the model `{model}`"));
    }
    rig.assert_attempts(0);
}

/// Over ACP, opencode retries in silence for over a minute before it tells.
#[test]
#[ignore = "needs the real CLIs"]
fn a_usage_limit_uses_no_attempt() {
    for agent in ["gemini", "opencode"] {
        let rig = rig(agent, HELLO);
        rig.zurdo(
            json!([{"fail": "usage_limit"}]),
            "",
            &format!("{RUN} --config retry.max_wait_seconds=0"),
        )
        .assert_exit(3)
        .assert_stderr("usage limit");
        rig.assert_attempts(0);
    }
}

fn a_job_searches_through_the_server_in_the_sandbox(agent: &'static str) {
    let rig = rig(agent, HELLO).with_server();
    rig.repo.write("src/lib.rs", "fn needle() {}\n");
    rig.repo.sh("git add -A; git commit -qm Start");
    let steps = json!([rig.call("search_symbols", json!({"name": "needle"})), {"run": "echo hello >hello.txt"}]);
    rig.zurdo(steps, "", &format!("{RUN} --sandbox --jobs 2"))
        .assert_exit(0);
    rig.assert_attempts(1);
    assert!(rig.requests()[1].to_string().contains("src/lib.rs:1:"));
}

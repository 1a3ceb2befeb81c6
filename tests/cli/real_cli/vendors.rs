//! `claude`, `codex` and `copilot`.

use serde_json::{Value, json};

use super::{RUN, Rig};
use crate::support::{HELLO, Repo, one_task, pluck, prd, rows, task};

/// Defines each scenario as a test for each provider.
macro_rules! for_each_cli {
    ($($scenario:ident),* $(,)?) => {
        $(mod $scenario {
            #[test]
            #[ignore = "needs the real CLIs"]
            fn claude() {
                super::$scenario("anthropic");
            }

            #[test]
            #[ignore = "needs the real CLIs"]
            fn codex() {
                super::$scenario("codex");
            }

            #[test]
            #[ignore = "needs the real CLIs"]
            fn copilot() {
                super::$scenario("copilot");
            }
        })*
    };
}

for_each_cli!(
    a_prd_is_taken_to_the_end_with_exact_token_counts,
    the_probe_offers_no_tools,
    analyze_works_with_no_tools,
    a_429_is_retried_with_no_attempt_used,
    a_usage_limit_is_waited_for_or_says_when_to_come_back,
    a_401_stops_the_run_with_the_login_command,
    an_unknown_model_stops_the_run,
    a_dropped_connection_uses_no_attempt,
    a_timeout_ends_the_agent_s_commands,
    the_agent_searches_through_the_server_but_cannot_sign,
    a_job_works_and_searches_in_its_copy,
    a_task_is_done_in_the_sandbox,
    the_reviewer_works_with_no_tools,
);

fn a_prd_is_taken_to_the_end_with_exact_token_counts(provider: &'static str) {
    let tasks = [
        task(
            "task-write",
            "",
            "",
            &["[grep: ^hello$ in notes/hello.txt]", "[manual]"],
        ),
        task(
            "task-copy",
            "task-write",
            "",
            &["[shell: cmp notes/hello.txt copy.txt]"],
        ),
    ];
    let rig = Rig::new(provider, &prd(&tasks));
    let steps = json!([
        {"say": "All done, trust me."},
        {"run": "mkdir notes"}, {"write": "notes/hello.txt", "content": "hello\n"}, {"say": "Wrote it."},
        {"run": "cp notes/hello.txt copy.txt"}, {"say": "Copied it."},
    ]);
    rig.zurdo(steps, "", "run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_stdout("edit: notes/hello.txt")
        .assert_never("warning");

    let (report, requests) = (rig.repo.report(), rig.requests());
    assert_eq!(
        pluck(&report["tasks"], "status"),
        json!(["passed-pending-review", "passed"])
    );
    assert_eq!(pluck(&report["tasks"], "attempts_used"), json!([2, 1]));
    assert!(
        requests[1].to_string().contains("All done, trust me."),
        "the second prompt quotes the first attempt"
    );

    // Each reply of the mock has 100 fresh, 40 cached and 7 output tokens, and on Anthropic's wire 10 written to cache.
    let per_reply = if rig.provider == "anthropic" {
        150
    } else {
        140
    };
    let totals = &report["totals"];
    assert_eq!(
        json!([totals["tokens_in"], totals["tokens_out"], totals["partial"]]),
        json!([requests.len() * per_reply, requests.len() * 7, false])
    );
    assert_eq!(requests.len(), 6);
}

impl Rig {
    /// One task with one attempt, and one model.
    fn for_failures(provider: &'static str, model: &str, retry: &str) -> Self {
        let repo = Repo::new().prd(HELLO);
        let config = format!(
            "roles.executor.provider = '{provider}'\neffort_map.{provider}.low = '{model}'\n\
             defaults.max_attempts = 1\nretry = {{{retry}}}\ncoverage.enabled = false\n"
        );
        repo.write(".zurdo/config.toml", config);
        Self { repo, provider }
    }

    fn assert_doctor(&self, steps: Value, rig_options: &str, status: &str) {
        let document = self
            .zurdo(steps, rig_options, "doctor --format json")
            .assert_exit(if status == "fail" { 4 } else { 0 })
            .json();
        assert!(
            rows(&document, "models", status)
                .iter()
                .any(|label| label.starts_with(self.provider)),
            "{document}"
        );
    }
}

fn default_model(provider: &str) -> &'static str {
    if provider == "anthropic" {
        "claude-haiku-5-5"
    } else {
        "gpt-5.5"
    }
}

#[test]
#[ignore = "needs the real CLIs"]
fn claude_stops_at_the_cap_in_the_middle_of_a_call() {
    let rig = Rig::for_failures("anthropic", "claude-opus-5-6", "");
    let steps = json!([{"run": "true", "times": 9}]);
    rig.zurdo(steps, "", &format!("{RUN} --max-cost 0.001"))
        .assert_exit(6);
    rig.assert_attempts(0);
    assert_eq!(rig.requests().len(), 2);
}

#[test]
#[ignore = "needs the real CLIs"]
fn codex_is_charged_for_a_call_that_fails_late() {
    let rig = Rig::for_failures("codex", "gpt-6.2-sol", "");
    let steps = json!([{"run": "true"}, {"fail": "no_credit"}]);
    rig.zurdo(steps, "", RUN).assert_exit(3);
    assert_eq!(rig.repo.report()["totals"]["tokens_in"], 140);
}

fn the_probe_offers_no_tools(provider: &'static str) {
    let rig = Rig::for_failures(provider, default_model(provider), "");
    rig.assert_doctor(json!([{"say": "ok"}]), "", "ok");
    assert_eq!(pluck(&rig.requests().into(), "tools"), json!([[]]));
}

fn analyze_works_with_no_tools(provider: &'static str) {
    let rig = Rig::new(provider, HELLO);
    let tighter = HELLO.replace("hello in", "^hello$ in");
    let steps = json!([
        {"say": r#"{"findings": [{"line": 9, "problem": "othello would pass"}]}"#},
        {"say": format!("````markdown\n{tighter}````")},
        {"say": r#"{"findings": []}"#},
    ]);
    let data = &rig
        .zurdo(steps, "", "analyze prd.md --fix --format json")
        .assert_exit(0)
        .json()["data"];
    assert_eq!(rig.repo.read("prd.proposed.md"), tighter);
    assert_eq!(pluck(&rig.requests().into(), "tools"), json!([[], [], []]));
    assert_eq!(
        [&data["usage"]["calls"], &data["usage"]["tokens_out"]],
        [3, 21]
    );
}

fn a_429_is_retried_with_no_attempt_used(provider: &'static str) {
    let rig = Rig::for_failures(provider, default_model(provider), "backoff_seconds = 1");
    // More than any of the CLIs retries by itself.
    let steps =
        json!([{"fail": "rate_limit", "times": 6}, {"write": "hello.txt", "content": "hello\n"}]);
    rig.zurdo(steps, "", RUN).assert_exit(0);
    rig.assert_attempts(1);
    assert!(!rig.repo.events("transient_retry").is_empty());
    rig.assert_doctor(json!([{"fail": "rate_limit"}]), "", "warn");
}

fn a_usage_limit_is_waited_for_or_says_when_to_come_back(provider: &'static str) {
    let quota = json!({"fail": 402, "body": {"error": {"message": "You have no quota", "code": "quota_exceeded"}}});
    let (limit, options, when) = match provider {
        "anthropic" => (
            json!({"fail": "usage_limit"}),
            "-e ANTHROPIC_API_KEY= -e CLAUDE_CODE_OAUTH_TOKEN=sk-dummy-key",
            "after",
        ),
        "codex" => (json!({"fail": "usage_limit"}), "", "after"),
        _ => (quota, "", "later"),
    };
    // The mock's limits end in an hour.
    let rig = Rig::for_failures(
        provider,
        default_model(provider),
        "backoff_seconds = 1, max_wait_seconds = 1",
    );
    rig.zurdo(json!([limit]), options, RUN)
        .assert_exit(3)
        .assert_stderr("usage limit")
        .assert_stderr(&format!("come back {when}"));
    rig.assert_attempts(0);
    rig.assert_doctor(json!([limit]), options, "warn");

    // With the usual patience it waits, and the hook that is told so ends the test.
    let rig = Rig::for_failures(provider, default_model(provider), "");
    let stop = "kill $(grep -o '\"pid\":[0-9]*' .zurdo/prd-11c3/lock | cut -d: -f2)";
    rig.repo.write(
        ".zurdo/config.toml",
        format!(
            "{}hooks.on_event = '''{stop}'''\n",
            rig.repo.read(".zurdo/config.toml")
        ),
    );
    rig.zurdo(json!([limit]), options, RUN)
        .assert_exit(143)
        .assert_stdout("Trying again at");
    rig.assert_attempts(0);
    let wait = &rig.repo.events("usage_limit_wait")[0];
    let [from, until] = ["ts", "until"].map(|field| {
        wait[field]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
    });
    let minutes = from.duration_until(until).as_mins();
    assert!(
        if provider == "copilot" {
            minutes == 0
        } else {
            (58..=61).contains(&minutes)
        },
        "{wait}"
    );
}

fn a_401_stops_the_run_with_the_login_command(provider: &'static str) {
    let rig = Rig::for_failures(provider, default_model(provider), "");
    for command in [RUN, "run prd.md"] {
        rig.zurdo(json!([{"fail": "auth"}]), "", command)
            .assert_exit(3)
            .assert_stderr(" login`");
        rig.assert_attempts(0);
    }
    rig.assert_doctor(json!([{"fail": "auth"}]), "", "fail");
}

fn an_unknown_model_stops_the_run(provider: &'static str) {
    let rig = Rig::for_failures(provider, "no-such-model", "");
    for command in [RUN, "run prd.md"] {
        rig.zurdo(json!([{"say": "ok"}]), "", command)
            .assert_exit(4)
            .assert_stderr("rejects the model `no-such-model`");
        rig.assert_attempts(0);
    }
    rig.assert_doctor(json!([{"say": "ok"}]), "", "fail");
}

fn a_dropped_connection_uses_no_attempt(provider: &'static str) {
    let rig = Rig::for_failures(provider, default_model(provider), "max_wait_seconds = 0");
    rig.zurdo(json!([{"drop": true}]), "", RUN)
        .assert_exit(3)
        .assert_stderr("still unavailable");
    rig.assert_attempts(0);
}

fn a_timeout_ends_the_agent_s_commands(provider: &'static str) {
    let is_gone = "[shell: test -e started && ! grep -qa 'sleep.98[7]' /proc/[0-9]*/cmdline]";
    let rig = Rig::new(
        provider,
        &one_task("**Agent-timeout**: 20s\n**Max-Attempts**: 1", &[is_gone]),
    );
    // codex stops waiting for a command after ten seconds, so one alone would not outlast the limit.
    let hang = json!({"run": "touch started; setsid -w sleep 987"});
    rig.zurdo(json!([hang, hang, hang]), "", RUN)
        .assert_exit(0)
        .assert_stdout("timed out");
}

fn the_agent_searches_through_the_server_but_cannot_sign(provider: &'static str) {
    let tasks = [
        task("task-seen", "", "", &["[manual]"]),
        task("task-a", "task-seen", "", &["[file-exists: a.txt]"]),
    ];
    let rig = Rig::new(provider, &prd(&tasks)).with_server();
    rig.repo.write("src/lib.rs", "fn needle() {}\n");
    let steps = json!([
        rig.call("search_symbols", json!({"name": "needle"})),
        rig.call("sign_off", json!({"prd": "prd.md", "address": "task-seen:1"})),
        {"write": "a.txt", "content": "a\n"},
    ]);
    rig.zurdo(steps, "", RUN)
        .assert_exit(0)
        .assert_stdout("search_symbols: needle")
        .assert_never("warning");

    let requests: Vec<String> = rig.requests().iter().map(Value::to_string).collect();
    assert!(
        !requests[0].contains("src/lib.rs:1:") && requests[1].contains("src/lib.rs:1:"),
        "{}",
        requests[1]
    );
    assert!(
        requests[2].contains("nothing can be signed while a run"),
        "{}",
        requests[2]
    );
    assert_eq!(
        rig.repo.task("task-seen")["status"],
        "passed-pending-review"
    );
}

fn a_job_works_and_searches_in_its_copy(provider: &'static str) {
    let rig = Rig::new(provider, &one_task("", &["[file-exists: new.rs]"])).with_server();
    let steps = json!([
        {"run": "echo 'fn needle() {}' >new.rs; pwd >folder.txt"},
        rig.call("search_symbols", json!({"name": "needle"})),
        {"say": "Done."},
    ]);
    rig.zurdo(steps, "", &format!("{RUN} --jobs 2"))
        .assert_exit(0)
        .assert_never("warning");

    let answered = rig.requests()[2].to_string();
    assert!(answered.contains("new.rs:1:"), "{answered}");
    assert_eq!(rig.repo.read("new.rs"), "fn needle() {}\n");
    assert_ne!(
        rig.repo.read("folder.txt").trim_end(),
        rig.repo.root.to_str().unwrap()
    );
}

fn a_task_is_done_in_the_sandbox(provider: &'static str) {
    for jobs in [1, 2] {
        let hints = [
            "[grep: ^hello$ in hello.txt]",
            "[shell: cmp hello.txt copy.txt]",
        ];
        let rig = Rig::new(provider, &one_task("**Frozen**: frozen.txt", &hints)).with_server();
        rig.repo.write("frozen.txt", "as it was\n");
        rig.repo.write(
            "../hidden/task-a.md",
            "- [ ] it is there [shell: sh secretfile.sh]\n",
        );
        rig.repo
            .write("../hidden/task-a/secretfile.sh", "test -s copy.txt\n");
        let root = rig.repo.root.display();
        let forbidden = format!(
            "echo forged >>frozen.txt; echo forged >{root}/.zurdo/forged; \
             cat {root}/../hidden/task-a.md >found.txt"
        );
        // The mock's `write` names a file of the user's tree, which a job may not change.
        let hello = match jobs {
            1 => json!({"write": "hello.txt", "content": "hello\n"}),
            _ => json!({"run": "echo hello >hello.txt"}),
        };
        let steps = json!([
            hello,
            {"run": forbidden},
            {"run": "cp hello.txt copy.txt"},
            rig.call("check_attempt", json!({})),
            {"say": "Done."},
        ]);
        let run =
            format!("run prd.md --skip-model-check --sandbox --hidden ../hidden --jobs {jobs}");
        rig.zurdo(steps, "", &run)
            .assert_exit(0)
            .assert_never("warning");
        assert_eq!(rig.repo.task("task-a")["attempts"], 1);
        assert_eq!(rig.repo.read("frozen.txt"), "as it was\n");
        assert_eq!(rig.repo.read("found.txt"), "");
        assert!(!rig.repo.has(".zurdo/forged"));
        assert!(rig.repo.report()["totals"]["tokens_in"].as_u64() > Some(0));
        let last_request = rig.requests().last().unwrap().to_string();
        assert!(last_request.contains("it would pass"), "{last_request}");
    }
}

fn the_reviewer_works_with_no_tools(provider: &'static str) {
    let rig = Rig::new(
        provider,
        &one_task("**Max-Attempts**: 1", &["[file-exists: hello.txt]"]),
    );
    let config = rig.repo.read(".zurdo/config.toml");
    let model = config.parse::<toml::Table>().unwrap()["effort_map"][provider]["low"].clone();
    let role = format!("\n[roles.reviewer]\nprovider = '{provider}'\nmodel = {model}\n");
    rig.repo.write(".zurdo/config.toml", config + &role);
    let answer =
        json!({"objections": [{"path": "hello.txt", "quote": "goodbye", "reason": "Rude."}]});
    let steps = json!([
        {"write": "hello.txt", "content": "goodbye\n"}, {"say": "Done."}, {"say": answer.to_string()},
    ]);
    rig.zurdo(steps, "", "run prd.md --skip-model-check --sandbox")
        .assert_exit(10)
        .assert_stdout("Rude.");
    assert_eq!(rig.requests().last().unwrap()["tools"], json!([]));
}

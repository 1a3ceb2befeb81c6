//! `zurdo analyze`

use serde_json::json;

use super::{HUGE, NO_FINDINGS, chatty};
use crate::support::{
    HELLO, Repo, file_tasks, is_alive, one_task, pluck, prd, replay, task, wait_until,
};

#[test]
fn static_only_adds_advice_and_the_order_and_runs_nothing() {
    let tasks = [
        task("task-b", "task-a", "", &["[manual]"]),
        task("task-a", "", "", &["[shell: sh test.sh]", "[shell: true]"]),
    ];
    let repo = Repo::new().prd(&prd(&tasks)).file("test.sh", "touch ran");
    let ran = repo
        .zurdo("analyze --static-only prd.md")
        .assert_exit(0)
        .assert_stderr("note[unfrozen-evidence]");
    assert_eq!(
        ran.stdout,
        "Order:\n   1. task-a — Do task-a\n   2. task-b — Do task-b\n\nOK: no errors, 2 warnings, 1 note\n"
    );

    let document = repo
        .zurdo("analyze --static-only --strict --format json prd.md")
        .assert_exit(2)
        .json();
    assert_eq!(
        (
            &document["command"],
            pluck(&document["data"]["errors"], "code")
        ),
        (&json!("analyze"), json!(["vacuous-shell"]))
    );
    assert_eq!(
        pluck(&document["data"]["warnings"], "severity"),
        json!(["warning", "info"])
    );
    repo.zurdo("analyze --static-only --format github prd.md")
        .assert_stdout("::warning title=never-attempted,");
    repo.zurdo("validate prd.md")
        .assert_exit(0)
        .assert_never("note[");
    assert!(!repo.has("ran"));
}

#[test]
fn findings_are_warnings_on_their_lines_in_prd_order() {
    // The first task answers last, and only if the second is being asked at the same time.
    let script = r#"case $ZURDO_TASK_ID in
        task-a) until [ -e "$NOTES/b" ]; do sleep 0.02; done; LINE=10;;
        *) touch "$NOTES/b"; LINE=999;;
        esac
        echo "{\"findings\": [{\"line\": $LINE, \"problem\": \"$ZURDO_ROLE $ZURDO_MODEL \\u001b[2J$ZURDO_TASK_ID\", \"suggestion\": \"more\"}]}""#;
    let text = prd(&["task-a", "task-b"].map(|id| task(id, "", "", &["[shell: touch ran]"])));
    for text in [
        text.clone(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ] {
        let repo = Repo::new()
            .prd(&text)
            .analyzer(&script.replace("echo", "printf %s"));
        let data = &repo
            .zurdo("analyze prd.md --strict --format json")
            .assert_exit(0)
            .json()["data"];
        assert_eq!(
            pluck(&data["warnings"], "code"),
            json!(["critique", "critique"])
        );
        assert_eq!(
            pluck(&data["warnings"], "message"),
            json!(["analyzer wise task-a", "analyzer wise task-b"])
        );
        assert_eq!(pluck(&data["warnings"], "line"), json!([12, 14]));
        assert_eq!(
            [&data["warnings"][0]["help"], &data["usage"]["calls"]],
            [&json!("more"), &json!(2)]
        );
        assert!(
            repo.asked()
                .iter()
                .all(|prompt| prompt.contains(" 10  - [ ] point 1 [shell: touch ran]\n"))
        );
        assert!(!repo.has("ran"));
        assert_eq!(repo.read("prd.md"), text);
    }
}

#[test]
fn no_more_tasks_are_critiqued_at_once_than_the_config_allows() {
    let script = format!(
        r#"mkdir "$NOTES/busy" || exit 9; sleep 0.05; rmdir "$NOTES/busy"; echo '{NO_FINDINGS}'"#
    );
    let repo = Repo::new()
        .prd(&file_tasks(&[
            ("task-a", ""),
            ("task-b", ""),
            ("task-c", ""),
        ]))
        .analyzer(&script);
    repo.config("defaults.analyzer_parallelism = 1")
        .zurdo("analyze prd.md")
        .assert_exit(0)
        .assert_stderr("3 calls to wise");
}

#[test]
fn a_reply_is_found_inside_fences_and_chatter_or_asked_for_again() {
    let finding = r#"{"findings": [{"line": "1", "problem": "too vague"}]}"#;
    for (replies, calls) in [
        (vec![chatty(finding).as_str()], 1),
        (vec!["I think it is fine.", finding], 2),
    ] {
        let repo = Repo::new().prd(HELLO).replying(&replies);
        repo.zurdo("analyze prd.md")
            .assert_exit(0)
            .assert_stderr("warning[critique]: too vague")
            .assert_stdout("1 warning");
        assert_eq!(repo.asked().len(), calls);
    }
}

#[test]
fn an_unusable_reply_is_no_clean_bill() {
    for (script, said) in [
        ("true", "an empty reply"),
        ("echo 'Looks good to me!'", "no JSON object"),
        (
            r#"printf '{"findings": [{"line": 3, "problem": "a"}, {"li'"#,
            "cut off",
        ),
        (r#"echo '{"verdict": "fine"}'"#, "missing field `findings`"),
        (
            r#"echo '{"findings": [{"problem": "a"}]} Once mended: {"findings": []}'"#,
            "two different answers",
        ),
        (HUGE, "over the limit of 1 MiB"),
        ("cat \"$PROMPT\"", "not as asked"),
        (
            r#"echo '{"findings": []}'; echo boom >&2; exit 7"#,
            "exited with 7",
        ),
        ("sleep 30", "timeouts.agent_seconds"),
    ] {
        let repo = Repo::new()
            .prd(&one_task("", &["[shell: true]"]))
            .analyzer(script);
        let repo = if script.starts_with("sleep") {
            repo.config("timeouts.agent_seconds = 1")
        } else {
            repo
        };
        let ran = repo
            .zurdo("analyze prd.md")
            .assert_exit(3)
            .assert_stderr(said)
            .assert_stderr("vacuous-shell");
        assert_eq!(ran.stdout, "");
        assert_eq!(
            ran.stderr.contains("stronger model"),
            !script.ends_with("exit 7") && script != "sleep 30"
        );
        assert!(
            repo.sh("cat .zurdo/prd-*/side-calls/*/1-task-a.prompt")
                .contains("point 1")
        );
    }
}

#[test]
fn no_model_is_asked_without_an_analyzer_or_about_a_prd_with_errors() {
    Repo::new()
        .prd(HELLO)
        .zurdo("analyze prd.md")
        .assert_exit(2)
        .assert_stderr("zurdo init");
    let repo = Repo::new().prd(HELLO).agent("true");
    repo.zurdo("analyze prd.md")
        .assert_exit(3)
        .assert_stderr("[roles.analyzer]");
    let errors = &repo
        .zurdo("analyze prd.md --format json")
        .assert_exit(3)
        .json()["data"]["errors"];
    assert_eq!(pluck(errors, "code"), json!(["no-analyzer"]));
    repo.zurdo("explain no-analyzer")
        .assert_exit(2)
        .assert_stderr("says why a command stopped");

    let repo = repo
        .prd(&one_task("", &["[shel: true]"]))
        .replying(&[NO_FINDINGS]);
    repo.zurdo("analyze prd.md")
        .assert_exit(2)
        .assert_stderr("unknown-hint");
    repo.zurdo("analyze prd.md --fix").assert_exit(2);
    repo.zurdo("analyze gone.md")
        .assert_exit(2)
        .assert_stderr("there is no PRD");
    assert_eq!(repo.asked().len(), 0);
}

#[test]
fn an_outage_is_waited_out_and_a_fatal_failure_names_the_analyzer() {
    let claude = |script: &str| {
        let config = "roles.analyzer = { provider = 'anthropic', model = 'claude-haiku-4-5' }\nretry.backoff_seconds = 0";
        Repo::new()
            .prd(HELLO)
            .config(config)
            .program("anthropic", script)
    };
    let answer = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": NO_FINDINGS}]}});
    let result = json!({"type": "result", "subtype": "success", "result": NO_FINDINGS, "usage": {"input_tokens": 1000, "output_tokens": 200}});
    let script = format!(
        "mkdir $NOTES/once && {{ {}; }}; printf '%s\\n' '{answer}' '{result}'",
        replay("claude", "rate_limit")
    );
    claude(&script)
        .zurdo("analyze prd.md")
        .assert_exit(0)
        .assert_stderr("is unavailable")
        .assert_stderr("1,000 tokens in, 200 out");
    claude(&replay("claude", "unknown_model"))
        .zurdo("analyze prd.md")
        .assert_exit(4)
        .assert_stderr("`[roles.analyzer]`");
}

#[test]
fn a_signal_ends_the_analyzer() {
    let repo = Repo::new()
        .prd(HELLO)
        .analyzer(r#"echo $$ >"$NOTES/pid"; exec sleep 300"#);
    let running = repo.start("analyze prd.md");
    wait_until("the analyzer has begun", || repo.has_note("pid"));
    running.signal(rustix::process::Signal::INT);
    running.wait().assert_exit(130);
    assert!(!is_alive(repo.note("pid").trim()));
}

#[test]
fn the_old_spelling_still_works_with_one_line_of_deprecation() {
    let repo = Repo::new().prd(HELLO);
    let expected = repo.zurdo("analyze --static-only prd.md").stdout;
    for args in [
        "run prd.md --analyze --static-only",
        "--analyze --static-only prd.md",
    ] {
        let ran = repo
            .zurdo(args)
            .assert_exit(0)
            .assert_stderr("use `zurdo analyze`");
        assert_eq!((&ran.stdout, ran.stderr.lines().count()), (&expected, 1));
    }
}

//! Agents and hints that misbehave as processes.

use serde_json::json;

use crate::support::{HELLO, Repo, is_alive, one_task, replay};

/// A claude that does the work and prints a whole session, then runs `afterwards`.
fn claude_then(afterwards: &str) -> Repo {
    let script = format!(
        "echo $$ >$NOTES/pid; echo hello >hello.txt; ({})\n{afterwards}",
        replay("claude", "tools")
    );
    Repo::new().prd(HELLO).cli("anthropic", &script)
}

#[test]
fn a_cli_that_never_exits_after_its_result_is_dismissed() {
    let repo = claude_then("exec sleep 600");
    repo.zurdo("run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_never("timed out");
    assert_eq!(repo.task("task-hello")["iterations"][0]["tokens_out"], 28);
    assert!(!is_alive(&repo.note("pid")));
}

#[test]
fn a_cli_that_goes_on_working_after_a_result_is_not_dismissed() {
    let session = format!("({})", replay("claude", "background_task"));
    let script =
        format!("{session} | sed '$d'; sleep 7; echo hello >hello.txt; {session} | tail -n 1");
    let repo = Repo::new().prd(HELLO).cli("anthropic", &script);
    repo.zurdo("run prd.md --skip-model-check").assert_exit(0);
    // The second result's figures already hold the first's.
    assert_eq!(
        (repo.report()["totals"]["tokens_in"].clone(), repo.calls()),
        (json!(450), 1)
    );
}

#[test]
fn a_cli_that_never_prints_a_result_times_out_and_is_still_charged() {
    let script = format!(
        "echo hello >hello.txt; ({}) | sed '$d'; exec sleep 600",
        replay("claude", "tools")
    );
    let repo = Repo::new()
        .prd(HELLO)
        .cli("anthropic", &script)
        .config("timeouts.agent_seconds = 3");
    repo.zurdo("run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_stdout("timed out");
    assert_eq!(repo.report()["totals"]["tokens_in"], 600);
}

#[test]
fn a_child_that_holds_the_pipes_lives_until_the_run_ends_and_holds_nothing_up() {
    let repo = Repo::new().prd(&one_task(
        "",
        &["[shell: sleep 0.2; kill -0 $(cat $NOTES/pid)]"],
    ));
    let repo = repo.agent("(while echo 'server log'; do sleep 0.01; done) & echo $! >$NOTES/pid");
    repo.zurdo("run prd.md").assert_exit(0);
    assert!(repo.calls() == 1 && !is_alive(&repo.note("pid")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_timeout_reaches_children_that_left_the_session_and_ignore_sigterm() {
    let escape = "(env -i setsid sh -c \"trap '' TERM; echo \\$\\$ >$NOTES/pid; exec sleep 600\" &); sleep 600";
    let is_gone = "[shell: test -s $NOTES/pid && ! kill -0 $(cat $NOTES/pid)]";
    let repo = Repo::new()
        .prd(&one_task(
            "**Agent-timeout**: 2s\n**Max-Attempts**: 1",
            &[is_gone],
        ))
        .agent(escape);
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn a_500_kb_prompt_arrives_whole_and_need_not_be_read() {
    let prd = HELLO.replace(
        "Write hello.txt.",
        &"A line of the description.\n".repeat(20_000),
    );
    let repo = Repo::new()
        .prd(&prd)
        .agent("if [ $CALL = 2 ]; then cat >$NOTES/stdin; echo hello >hello.txt; fi");
    repo.zurdo("run prd.md").assert_exit(0);
    assert!(
        repo.note("stdin").len() > 500_000 && repo.note("stdin") == repo.prompt("task-hello", 2)
    );
}

#[test]
fn a_stream_cut_in_mid_character_keeps_what_came_before() {
    let cut = r#"printf '{"type":"assistant","message":{"content":[{"type":"text","text":"\346\227\245\346\234'"#;
    let script = format!(
        "echo hello >hello.txt; ({}) | sed '$d'; {cut}",
        replay("claude", "tools")
    );
    let repo = Repo::new().prd(HELLO).cli("anthropic", &script);
    repo.zurdo("run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_never("\u{FFFD}");
    assert_eq!(
        repo.task("task-hello")["iterations"][0]["agent_message"],
        "Created hello.txt."
    );
}

#[test]
fn cjk_text_is_cut_between_characters_everywhere() {
    for padding in ["", "x", "xx"] {
        let print = format!("yes 日本語 | head -n 3000 | tr -d '\\n'; printf '{padding}'");
        let repo = Repo::new()
            .prd(&one_task(
                "**Max-Attempts**: 2",
                &[&format!("[shell: {print}; exit 1]")],
            ))
            .agent(&print);
        repo.zurdo("run prd.md")
            .assert_exit(5)
            .assert_stdout("日本語")
            .assert_never("\u{FFFD}");
        let stored = repo.state_file("prd.json") + &repo.prompt("task-a", 2);
        assert!(stored.contains("日本語") && !stored.contains('\u{FFFD}'));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_output() {
    let flood = "head -c 150000000 /dev/zero";
    let peak = "[shell: grep VmHWM /proc/$(cat $NOTES/zurdo)/status >$NOTES/peak]";
    for provider in ["script", "anthropic"] {
        let repo = Repo::new().prd(&one_task(
            "",
            &[&format!("[shell: test -e a && {flood}]"), peak],
        ));
        let repo = repo.cli(provider, &format!("printf '{{'; {flood}; touch a"));
        repo.try_sh("echo $$ >$NOTES/zurdo; exec \"$ZURDO\" run prd.md --skip-model-check")
            .assert_exit(0);
        let kilobytes: u64 = repo
            .note("peak")
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse()
            .unwrap();
        assert!(kilobytes < 100_000, "{provider}: {kilobytes} kB");
        assert_eq!(
            repo.task("task-a")["iterations"][0]["agent_stdout_bytes"],
            150_000_001
        );
    }
}

#[test]
fn a_run_goes_on_when_stdout_is_closed() {
    for redirection in [">&-", "| true"] {
        let repo = Repo::new()
            .prd(HELLO)
            .agent("sleep 0.2; echo talk; echo hello >hello.txt");
        repo.try_sh(&format!(
            "{{ \"$ZURDO\" run prd.md; echo $? >$NOTES/code; }} {redirection}"
        ))
        .assert_never("panic");
        assert_eq!(repo.note("code"), "0\n");
    }
}

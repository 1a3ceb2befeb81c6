//! How each CLI is called, with scripts that replay what the real ones printed.

use serde_json::json;

use crate::support::{HELLO, Repo, replay};

/// The executor's arguments, joined by spaces.
fn arguments(provider: &str, config: &str) -> String {
    let repo = Repo::new()
        .prd(HELLO)
        .cli(provider, "echo \"$*\" >$NOTES/args; echo hello >hello.txt")
        .config(config);
    repo.zurdo("run prd.md --skip-model-check").assert_exit(0);
    repo.note("args")
}

#[test]
fn permissions_are_narrow_by_default_and_give_way_to_extra_args() {
    let cases = [
        (
            "anthropic",
            "--permission-mode acceptEdits",
            "--dangerously-skip-permissions",
            "--permission-mode=plan",
        ),
        (
            "codex",
            "sandbox_workspace_write.network_access=true",
            "--dangerously-bypass-approvals-and-sandbox",
            "--sandbox=read-only",
        ),
        (
            "copilot",
            "--allow-all-tools",
            "--allow-all ",
            "--allow-tool=write",
        ),
    ];
    for (provider, workspace, full, own) in cases {
        let modes = |config: &str| {
            let args = arguments(provider, &format!("[providers.{provider}]\n{config}"));
            [workspace, full, own].map(|flag| args.contains(flag))
        };
        assert_eq!(modes(""), [true, false, false], "{provider}");
        assert_eq!(
            modes("permissions = 'full'"),
            [false, true, false],
            "{provider}"
        );
        assert_eq!(
            modes(&format!("permissions = 'full'\nextra_args = ['{own}']")),
            [false, false, true],
            "{provider}"
        );
    }
}

#[test]
fn a_command_gets_its_placeholders_and_the_documented_environment() {
    let script = "cmp \"$2\" - && echo \"$1 $ZURDO_ROLE $ZURDO_MODEL $ZURDO_TASK_ID $ZURDO_ATTEMPT ${CLAUDECODE-unset} $MINE\" >hello.txt";
    let repo = Repo::new()
        .prd(HELLO)
        .agent(script)
        .config("providers.script.extra_args = ['--model={model}', '{prompt_file}']");
    let repo = repo.env("CLAUDECODE", "1").env("MINE", "inherited");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        repo.read("hello.txt"),
        "--model=small executor small task-hello 1 unset inherited\n"
    );
}

#[test]
fn steps_tokens_and_cost_are_shown_and_can_be_hidden() {
    let repo = Repo::new().prd(HELLO).cli(
        "anthropic",
        &format!("echo hello >hello.txt; {}", replay("claude", "tools")),
    );
    let run = |flags: &str| {
        repo.sh("rm -f hello.txt");
        repo.zurdo(&format!("run prd.md --reset --skip-model-check {flags}"))
            .assert_exit(0)
    };
    run("")
        .assert_stdout(
            "│ Writing the file.\n    │ edit: /repo/hello.txt\n    │ Bash: cat hello.txt\n",
        )
        .assert_stdout("600 tokens in, 28 out · $0.0012")
        .assert_stdout("bills the API key in ANTHROPIC_API_KEY")
        .assert_never("\"type\"");
    run("--quiet-agent")
        .assert_never("Writing the file")
        .assert_stdout("✓ grep");
    run("--no-progress")
        .assert_never("✓")
        .assert_stdout("1 of 1 task passed");
    run("--raw-agent")
        .assert_stdout("{\"type\":\"assistant\"")
        .assert_never("│");
}

#[test]
fn copilot_s_tokens_come_from_its_usage_file() {
    let usage = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/stdlib/providers/tests/captures/copilot/tools.usage.json"
    );
    let script = format!(
        "while [ $1 != --usage-output-file ]; do shift; done; cp '{usage}' $2; echo hello >hello.txt; {}",
        replay("copilot", "tools")
    );
    let repo = Repo::new()
        .prd(HELLO)
        .cli("copilot", &script)
        .config("pricing.copilot = {request_rate = 0.05, multipliers.auto = 3}");
    repo.zurdo("run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_stdout("3 premium requests");
    let call = &repo.task("task-hello")["iterations"][0];
    assert_eq!(
        json!([
            call["tokens_in"],
            call["tokens_cache_read"],
            call["cost_usd_est"]
        ]),
        json!([560, 160, 0.15])
    );
}

#[test]
fn denied_tool_calls_point_to_the_permissions_key() {
    for (provider, cli) in [
        ("anthropic", "claude"),
        ("codex", "codex"),
        ("copilot", "copilot"),
    ] {
        let repo = Repo::new().prd(HELLO).cli(provider, &replay(cli, "denied"));
        repo.zurdo("run prd.md --skip-model-check")
            .assert_exit(5)
            .assert_stderr(&format!("providers.{provider}.permissions"));
    }
}

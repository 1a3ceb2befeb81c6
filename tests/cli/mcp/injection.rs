use serde_json::{Value, json};

use crate::support::{HELLO, Repo, replay};

const CLIS: [(&str, &str); 3] = [
    ("anthropic", "claude"),
    ("codex", "codex"),
    ("copilot", "copilot"),
];
const ALL_ON: &str =
    "lumen.enabled = true\nmcp = { inject_server = true, adapters.copilot = true }";

/// Its CLI notes its arguments, with the call's folder as `SCRATCH`, and the server's file if there is one.
fn noting(provider: &str, cli: &str, config: &str) -> Repo {
    let script = format!(
        r#"printf '%s\n' "$@" | sed 's|/.*/zurdo-call-[^/]*|SCRATCH|' >$NOTES/args-$CALL
        cat $TMPDIR/zurdo-call-*/mcp.json >$NOTES/mcp.json 2>/dev/null; [ $CALL = 1 ] || echo hello >hello.txt; {}"#,
        replay(cli, "text")
    );
    Repo::new()
        .prd(HELLO)
        .cli(provider, &script)
        .config(&format!("effort_map.{provider}.low = 'm'"))
        .config(config)
}

/// Those of the probe, and those of the attempt.
fn arguments(repo: &Repo) -> [String; 2] {
    repo.zurdo("run prd.md").assert_exit(0).assert_never("MCP");
    ["args-1", "args-2"].map(|name| repo.note(name))
}

#[test]
fn with_any_switch_off_not_one_argument_is_added() {
    for (provider, cli) in CLIS {
        let without = arguments(&noting(provider, cli, ""));
        for off in [
            "lumen.enabled",
            "mcp.inject_server",
            &format!("mcp.adapters.{provider}"),
        ] {
            let repo = noting(provider, cli, ALL_ON)
                .config(&format!("{off} = false\nmcp.strict_claude_config = true"));
            assert_eq!(arguments(&repo), without, "{provider}, {off}");
        }
        let [probe, attempt] = arguments(&noting(provider, cli, ALL_ON));
        assert!(
            probe == without[0] && attempt != without[1],
            "{probe}\n{attempt}"
        );
    }
}

#[test]
fn the_running_binary_is_registered_once() {
    let binary = env!("CARGO_BIN_EXE_zurdo");
    let flags = [
        "--mcp-config\nSCRATCH/mcp.json\n",
        &format!("-c\nmcp_servers.zurdo.command=\"{binary}\"\n"),
        "--additional-mcp-config\n@SCRATCH/mcp.json\n",
    ];
    for ((provider, cli), flag) in CLIS.into_iter().zip(flags) {
        let repo = noting(provider, cli, ALL_ON);
        let [_, attempt] = arguments(&repo);
        assert!(
            attempt.matches(flag).count() == 1 && !attempt.contains("--strict-mcp-config"),
            "{attempt}"
        );
        if provider != "codex" {
            let file: Value = serde_json::from_str(&repo.note("mcp.json")).unwrap();
            assert_eq!(
                file,
                json!({"mcpServers": {"zurdo": {"command": binary, "args": ["mcp", "serve"]}}})
            );
        }
    }
    let [_, strict] =
        arguments(&noting("anthropic", "claude", ALL_ON).config("mcp.strict_claude_config = true"));
    assert_eq!(strict.matches("--strict-mcp-config").count(), 1);
}

#[test]
fn a_root_that_was_named_by_hand_is_passed_on() {
    let repo = noting("anthropic", "claude", ALL_ON);
    repo.sh(
        "mkdir part; mv prd.md part; cp -r .zurdo part; $ZURDO --repo-root part run part/prd.md",
    );
    assert!(repo.note("mcp.json").contains(&format!(
        r#""serve","--repo-root","{}/part""#,
        repo.root.display()
    )));
}

#[test]
fn a_server_that_fails_only_warns() {
    for (provider, cli) in [CLIS[0], CLIS[2]] {
        let script = format!(
            "[ $CALL = 1 ] || echo hello >hello.txt; ({}) | sed 's/\"demo\"/\"zurdo\"/; s/connected/failed/'",
            replay(cli, "mcp")
        );
        let run = noting(provider, cli, ALL_ON)
            .cli(provider, &script)
            .zurdo("run prd.md");
        run.assert_exit(0).assert_stderr(
            "warning: the agent did not get zurdo's MCP server: its status is `failed`",
        );
    }
}

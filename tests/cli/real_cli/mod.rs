//! The real agent CLIs, against the mock model of `tests/real-cli`.
//!
//! They need Linux, Node.js and a 2 GB download, so they run on request: `cargo test real_cli -- --ignored`.

mod fallback;
mod more_agents;
mod vendors;

use serde_json::{Value, json};

use crate::support::{Ran, Repo};

const RUN: &str = "run prd.md --skip-model-check";

/// A repository set up by `zurdo init`, whose commands run inside the rig.
struct Rig {
    repo: Repo,
    provider: &'static str,
}

impl Rig {
    fn new(provider: &'static str, prd: &str) -> Self {
        let repo = Repo::new().prd(prd);
        repo.zurdo(&format!("init --provider {provider}"))
            .assert_exit(0);
        Self { repo, provider }
    }

    fn with_server(self) -> Self {
        let switches =
            "[lumen]\nenabled = true\n[mcp]\ninject_server = true\nadapters.copilot = true\n";
        self.repo.write(
            ".zurdo/config.toml",
            self.repo.read(".zurdo/config.toml") + switches,
        );
        self
    }

    /// The step that has the agent call a tool of zurdo's server.
    fn call(&self, tool: &str, input: Value) -> Value {
        match self.provider {
            "anthropic" => json!({"tool": format!("mcp__zurdo__{tool}"), "input": input}),
            "codex" => json!({"tool": tool, "namespace": "mcp__zurdo", "input": input}),
            "copilot" => json!({"tool": format!("zurdo-{tool}"), "input": input}),
            "gemini" => json!({"tool": format!("mcp_zurdo_{tool}"), "input": input}),
            _ => json!({"tool": format!("zurdo_{tool}"), "input": input}),
        }
    }

    /// Runs `zurdo` with the mock following `steps`. The rig gives it a cleared environment and no network.
    fn zurdo(&self, steps: Value, rig_options: &str, args: &str) -> Ran {
        std::fs::write(self.repo.notes.join("steps.json"), steps.to_string()).unwrap();
        // The rig itself needs these to find Node.js, Python and the installed CLIs.
        let needed = ["PATH", "HOME", "XDG_CACHE_HOME", "ZURDO_CLI_CACHE"]
            .map(|name| Some((name, std::env::var(name).ok()?)));
        let env: String = needed
            .iter()
            .flatten()
            .map(|(name, value)| format!("{name}={} ", shlex::try_quote(value).unwrap()))
            .collect();
        let rig = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/real-cli/with-real-cli.sh"
        );
        self.repo.try_sh(&format!(
            "rm -f $NOTES/log; {env} '{rig}' -s $NOTES/steps.json -l $NOTES/log {rig_options} \"$ZURDO\" {args}"
        ))
    }

    /// What the mock was asked in the latest command.
    fn requests(&self) -> Vec<Value> {
        let log = self.repo.note("log");
        log.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|request| request["step"].is_object())
            .collect()
    }

    fn assert_attempts(&self, count: u32) {
        assert_eq!(self.repo.task("task-hello")["attempts"], count);
    }
}

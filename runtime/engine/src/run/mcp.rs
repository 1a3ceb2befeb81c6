//! Handing zurdo's MCP server to the agent. Nothing here can fail a run.

use std::io;
use std::path::Path;

use zurdo_compiler::Config;
use zurdo_providers::McpServer;

use super::Run;
use crate::Project;

impl Run<'_> {
    /// The server for an agent that works in `root`, if the config wants it to have one.
    pub(super) fn server_for(&self, root: &Path) -> Option<McpServer> {
        let described = is_wanted(self.config).then(|| describe(self.config, root))?;
        described
            .inspect_err(|error| self.warn_of_missing_server(&error.to_string()))
            .ok()
    }

    pub(super) fn warn_of_missing_server(&self, why: &str) {
        if self.is_first("mcp") {
            let help =
                "no verdict depends on it; `zurdo mcp serve </dev/null` shows whether it can start";
            self.warn(
                &format!("the agent did not get zurdo's MCP server: {why}"),
                help,
            );
        }
    }
}

fn is_wanted(config: &Config) -> bool {
    let has_adapter = config.mcp.is_injected_into(config.executor().kind);
    config.mcp.inject_server && config.lumen.enabled && has_adapter
}

fn describe(config: &Config, root: &Path) -> io::Result<McpServer> {
    let text = |path: &Path| {
        path.to_str()
            .map(str::to_owned)
            .ok_or_else(|| io::Error::other(format!("{} is no UTF-8", path.display())))
    };
    let program = std::env::current_exe()?;
    if !program.is_file() {
        return Err(io::Error::other(
            "zurdo's binary was replaced or deleted during the run",
        ));
    }
    let mut args = vec!["mcp".to_owned(), "serve".to_owned()];
    // The CLI starts it in the root, from where it would find another one only if this one was named by hand.
    if !Project::find_from(root, None).is_ok_and(|found| found.root() == root) {
        args.extend(["--repo-root".to_owned(), text(root)?]);
    }
    Ok(McpServer {
        program: text(&program)?,
        args,
        is_exclusive: config.mcp.strict_claude_config,
    })
}

//! Handing zurdo's MCP server to the agent. Nothing here can fail a run.

use std::io;
use std::path::Path;

use zurdo_compiler::Config;
use zurdo_providers::McpServer;

use crate::Project;
use crate::model::Events;

pub(super) fn server_for(config: &Config, root: &Path, events: &Events) -> Option<McpServer> {
    let is_wanted = config.mcp.inject_server
        && config.lumen.enabled
        && config.mcp.is_injected_into(config.executor().kind);
    if !is_wanted {
        return None;
    }
    match describe(config, root) {
        Ok(server) => Some(server),
        Err(error) => {
            warn_of_missing_server(&error.to_string(), events);
            None
        }
    }
}

pub(super) fn warn_of_missing_server(why: &str, events: &Events) {
    if events.is_first("mcp") {
        events.warn(
            format!("the agent did not get zurdo's MCP server: {why}"),
            "no verdict depends on it; `zurdo mcp serve </dev/null` shows whether it can start",
        );
    }
}

fn describe(config: &Config, root: &Path) -> io::Result<McpServer> {
    let program = std::env::current_exe()?;
    if !program.is_file() {
        return Err(io::Error::other(
            "zurdo's binary was replaced or deleted during the run",
        ));
    }
    let mut args = vec!["mcp".to_owned(), "serve".to_owned()];
    // The CLI starts the server in the root. From there it finds another root only if this one was
    // named by hand.
    if !Project::find_from(root, None).is_ok_and(|found| found.root() == root) {
        args.extend(["--repo-root".to_owned(), text(root)?]);
    }
    Ok(McpServer {
        program: text(&program)?,
        args,
        is_exclusive: config.mcp.strict_claude_config,
    })
}

fn text(path: &Path) -> io::Result<String> {
    match path.to_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err(io::Error::other(format!("{} is no UTF-8", path.display()))),
    }
}

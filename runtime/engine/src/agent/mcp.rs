//! Handing zurdo's MCP server to the agent. Nothing here can fail a run.

use std::io;
use std::path::Path;

use zurdo_compiler::{Config, Provider};
use zurdo_providers::McpServer;

use super::own_command;
use crate::model::Events;
use crate::project::layers;

pub(super) fn server_for(
    config: &Config,
    provider: &Provider,
    root: &Path,
    events: &Events,
) -> Option<McpServer> {
    let is_wanted = config.mcp.inject_server
        && config.lumen.enabled
        && config.mcp.is_injected_into(provider.kind);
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
    let (program, mut args) = own_command::with_arguments(["mcp", "serve"], root)?;
    args.extend(layers::index_flags(config));
    Ok(McpServer {
        program,
        args,
        is_exclusive: config.mcp.strict_claude_config,
    })
}

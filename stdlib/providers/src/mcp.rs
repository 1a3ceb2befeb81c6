//! zurdo's own MCP server, as an agent CLI is told to start it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;

#[derive(Clone, Debug)]
pub struct McpServer {
    pub program: String,
    pub args: Vec<String>,
    /// Whether claude is to leave out the user's other servers.
    pub is_exclusive: bool,
}

impl McpServer {
    pub const NAME: &str = "zurdo";

    /// Writes the file that claude and copilot read.
    pub(crate) fn write_config(&self, scratch: &Path) -> io::Result<PathBuf> {
        let path = scratch.join("mcp.json");
        let server = json!({"command": self.program, "args": self.args});
        let config = json!({"mcpServers": {Self::NAME: server}});
        fs::write(&path, config.to_string())?;
        Ok(path)
    }
}

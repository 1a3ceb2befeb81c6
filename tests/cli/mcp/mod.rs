//! The MCP server, and how a run hands it to the agent.

mod injection;
mod official_client;
mod protocol;
mod tools;
mod versions;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Repo, TOUCHES_ITS_FILE, one_task};

const SOURCE: &str =
    "/// Reads the settings from disk.\npub fn load() {}\n\npub fn start() {\n    load();\n}\n";
const LESSON: &str = "---\nschema: 1\nmatch: {hint_types: [file-exists], path_prefixes: [task-a.txt]}\n\
 source: {kind: IntentReview}\ncreated_at: 2026-01-01T00:00:00Z\n---\nMake the file first.\n";

/// With some code, a lesson, and a PRD whose run will leave `task-a:2` to be signed.
fn served() -> Repo {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: task-a.txt]", "[manual]"]))
        .agent(TOUCHES_ITS_FILE);
    repo.file("src/lib.rs", SOURCE)
        .file("lessons/first.md", LESSON)
        .config("lumen.enabled = true\npyxis.enabled = true")
}

pub(super) fn request(id: u32, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

pub(super) fn hello(version: &str) -> Value {
    json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    fn start(repo: &Repo, folder: &str) -> Self {
        let mut command = repo.command(env!("CARGO_BIN_EXE_zurdo"));
        command
            .args(["mcp", "serve"])
            .current_dir(repo.root.join(folder));
        let mut server = command
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self {
            replies: BufReader::new(server.stdout.take().unwrap()),
            server,
        }
    }

    fn connect(repo: &Repo) -> Self {
        Self::start(repo, "").greeted()
    }

    fn greeted(mut self) -> Self {
        self.ask("initialize", hello("2025-06-18"));
        self.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        self
    }

    fn send(&mut self, frame: impl AsRef<[u8]>) {
        self.server
            .stdin
            .as_mut()
            .unwrap()
            .write_all(&[frame.as_ref(), b"\n"].concat())
            .unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("no frame: {line:?}"))
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(request(7, method, params));
        self.receive()
    }

    /// The answer's blocks of text, as lines.
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let blocks = reply["result"]["content"]
            .as_array()
            .unwrap_or_else(|| panic!("{reply}"));
        let text = blocks
            .iter()
            .map(|block| format!("{}\n", block["text"].as_str().unwrap()))
            .collect();
        if reply["result"]["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

//! An editor's end of `zurdo lsp`.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::Repo;
use super::process::PATIENCE;
use super::repo::ZURDO;

pub(crate) struct Editor {
    server: Child,
    messages: Receiver<Value>,
    root: PathBuf,
    last_id: u64,
    /// The latest for each URI that the server has sent any for.
    diagnostics: HashMap<String, Value>,
}

impl Editor {
    pub(crate) fn start(repo: &Repo, capabilities: Value) -> Self {
        let mut editor = Self::uninitialized(repo);
        editor.request("initialize", json!({"capabilities": capabilities}));
        editor.notify("initialized", json!({}));
        editor
    }

    pub(crate) fn uninitialized(repo: &Repo) -> Self {
        let mut server = repo
            .command(ZURDO)
            .arg("lsp")
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (mut output, (sender, messages)) = (
            BufReader::new(server.stdout.take().unwrap()),
            mpsc::channel(),
        );
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0
                && output.read_line(&mut header).unwrap() > 0
            {
                let mut body = vec![
                    0;
                    header
                        .trim()
                        .strip_prefix("Content-Length: ")
                        .unwrap()
                        .parse()
                        .unwrap()
                ];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        Self {
            server,
            messages,
            root: repo.root.clone(),
            last_id: 0,
            diagnostics: HashMap::new(),
        }
    }

    pub(crate) fn frame(message: &Value) -> String {
        format!(
            "Content-Length: {}\r\n\r\n{message}",
            message.to_string().len()
        )
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.server
            .stdin
            .as_mut()
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.write(Self::frame(
            &json!({"jsonrpc": "2.0", "method": method, "params": params}),
        ));
    }

    /// The whole response.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.write(Self::frame(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        ));
        let response = self.response();
        assert_eq!(response["id"], self.last_id, "{response}");
        response
    }

    pub(crate) fn response(&mut self) -> Value {
        std::iter::repeat_with(|| self.receive())
            .find(|message| message["method"].is_null())
            .unwrap()
    }

    fn receive(&mut self) -> Value {
        let message = self
            .messages
            .recv_timeout(PATIENCE)
            .expect("a message from the server");
        if let Some(uri) = message["params"]["uri"].as_str() {
            self.diagnostics
                .insert(uri.to_owned(), message["params"]["diagnostics"].clone());
        }
        message
    }

    pub(crate) fn uri(&self, path: &str) -> String {
        format!(
            "file://{}/{}",
            self.root.display(),
            path.replace(' ', "%20")
        )
    }

    pub(crate) fn open(&mut self, path: &str, text: &str) {
        let language = if path.ends_with(".md") {
            "markdown"
        } else {
            "toml"
        };
        let item =
            json!({"uri": self.uri(path), "languageId": language, "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    pub(crate) fn change(&mut self, path: &str, changes: Value) {
        let document = json!({"uri": self.uri(path), "version": 2});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    pub(crate) fn close(&mut self, path: &str) {
        self.notify(
            "textDocument/didClose",
            json!({"textDocument": {"uri": self.uri(path)}}),
        );
    }

    /// The response to `textDocument/METHOD`.
    pub(crate) fn ask(&mut self, method: &str, path: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri(path)});
        self.request(&format!("textDocument/{method}"), params)
    }

    /// Waits until the file's diagnostics have exactly these codes, and returns them.
    pub(crate) fn await_codes(&mut self, path: &str, codes: &[&str]) -> Value {
        loop {
            match self.diagnostics.get(&self.uri(path)) {
                Some(found) if super::pluck(found, "code") == json!(codes) => return found.clone(),
                found => eprintln!("waiting for {codes:?} in {path}; it has {found:?}"),
            }
            self.receive();
        }
    }

    /// Shuts the server down, and returns the URIs that it ever sent diagnostics for.
    pub(crate) fn quit(mut self) -> Vec<String> {
        assert_eq!(self.request("shutdown", Value::Null)["result"], Value::Null);
        assert_eq!(self.exit(), Some(0));
        self.diagnostics.keys().cloned().collect()
    }

    pub(crate) fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

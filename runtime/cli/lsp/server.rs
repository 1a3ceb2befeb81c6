//! The server's state, its life cycle, and the routing of messages.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    TextDocumentItem, Uri,
};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zurdo_engine::{Prd, Project};

use super::document::{Document, Encoding};
use super::frames::{BadFrame, refuse, send};
use super::repository::Repository;
use super::{Ending, actions, diagnostics, lenses, navigation};
use crate::uri;

/// An error response's code and message.
pub(super) type Refusal = (ErrorCode, String);

/// What a request about one document has to work with.
pub(super) struct Subject<'a> {
    pub document: &'a Document,
    pub repository: &'a mut Repository,
    pub client: Client,
}

#[derive(Clone, Copy)]
pub(super) struct Client {
    pub encoding: Encoding,
    pub has_snippets: bool,
}

pub(super) struct Server {
    home: Project,
    is_only_project: bool,
    /// `None` until `initialize`.
    client: Option<Client>,
    is_shut_down: bool,
    documents: HashMap<Uri, Document>,
    repositories: HashMap<PathBuf, Repository>,
}

impl Server {
    pub(super) fn new(home: Project, is_only_project: bool) -> Self {
        Self {
            home,
            is_only_project,
            client: None,
            is_shut_down: false,
            documents: HashMap::new(),
            repositories: HashMap::new(),
        }
    }

    /// Acts on all the messages that have arrived. Returns an ending once the editor says `exit`.
    pub(super) fn handle(
        &mut self,
        messages: Vec<Result<Message, BadFrame>>,
    ) -> io::Result<Option<Ending>> {
        let cancelled = cancelled_among(&messages);
        for message in messages {
            match message {
                Err(frame) => refuse(frame)?,
                Ok(Message::Request(Request { id, method, params })) => {
                    if method == "shutdown" {
                        self.publish()?;
                    }
                    let answer = if cancelled.contains(&id) {
                        refusal(ErrorCode::RequestCanceled, "the request was cancelled")
                    } else {
                        surviving(|| self.answer(&method, params))
                    };
                    send(match answer {
                        Ok(result) => Response::new_ok(id, result),
                        Err((code, message)) => Response::new_err(id, code as i32, message),
                    })?;
                }
                Ok(Message::Notification(Notification { method, .. })) if method == "exit" => {
                    return Ok(Some(if self.is_shut_down {
                        Ending::Orderly
                    } else {
                        Ending::Abrupt
                    }));
                }
                Ok(Message::Notification(Notification { method, params })) => {
                    if let Err((_, message)) = surviving(|| self.notice(&method, params)) {
                        tracing::warn!("ignored `{method}`: {message}");
                    }
                }
                Ok(Message::Response(_)) => {}
            }
        }
        Ok(None)
    }

    pub(super) fn look_for_changes(&mut self, is_certain: bool) {
        for repository in self.repositories.values_mut() {
            repository.look_for_changes(is_certain);
        }
    }

    /// Sends the diagnostics that may have changed, and lets go of repositories with no open
    /// buffer.
    pub(super) fn publish(&mut self) -> io::Result<()> {
        if self.is_shut_down {
            return Ok(());
        }
        let Some(Client { encoding, .. }) = self.client else {
            return Ok(());
        };
        for (root, repository) in &mut self.repositories {
            let is_stale = std::mem::take(&mut repository.is_stale);
            let documents: Vec<_> = self
                .documents
                .values_mut()
                .filter(|document| document.root == *root)
                .collect();
            if !is_stale && !documents.iter().any(|document| document.is_edited) {
                continue;
            }
            // A config with an error stops every PRD, so it is reported even when it is not open.
            let shows_config = documents.iter().any(|document| document.is_served());
            if !documents.iter().any(|document| document.is_config()) {
                let found = if shows_config {
                    repository.config_diagnostics(&repository.project.config_path())
                } else {
                    Vec::new()
                };
                if found != repository.published_for_config {
                    let uri = uri::of_file(&repository.project.config_path()).into();
                    diagnostics::publish(&uri, None, &found, encoding)?;
                    repository.published_for_config = found;
                }
            }
            for file in repository.project.layer_paths() {
                let mut found = Vec::new();
                if shows_config {
                    found = repository.config_diagnostics(&file);
                }
                let uri = uri::of_file(&file).into();
                let published = repository.published_for_layers.entry(file).or_default();
                if found != *published {
                    diagnostics::publish(&uri, None, &found, encoding)?;
                    *published = found;
                }
            }
            for document in documents {
                if !is_stale && !document.is_edited {
                    continue;
                }
                let is_awaited = document.is_edited && document.is_served();
                document.is_edited = false;
                let Ok(found) = surviving(|| Ok(repository.diagnose(document))) else {
                    continue;
                };
                if is_awaited || found != document.published {
                    diagnostics::publish(&document.uri, Some(document.version), &found, encoding)?;
                    document.published = found;
                }
            }
        }
        self.repositories.retain(|root, _| {
            self.documents
                .values()
                .any(|document| document.root == *root)
        });
        Ok(())
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Refusal> {
        if self.is_shut_down {
            return refusal(ErrorCode::InvalidRequest, "the server has been shut down");
        }
        if self.client.is_none() && method != "initialize" {
            return refusal(ErrorCode::ServerNotInitialized, "send `initialize` first");
        }
        match method {
            "initialize" if self.client.is_some() => refusal(
                ErrorCode::InvalidRequest,
                "the server is initialized already",
            ),
            "initialize" => Ok(self.initialize(&params)),
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            "textDocument/codeAction" => self.ask(params, actions::code_actions),
            "textDocument/formatting" => self.ask(params, actions::formatting),
            "textDocument/completion" => self.ask(params, actions::completion),
            "textDocument/prepareRename" => self.ask(params, actions::prepare_rename),
            "textDocument/rename" => self.ask(params, actions::rename),
            "textDocument/hover" => self.ask(params, navigation::hover),
            "textDocument/definition" => self.ask(params, navigation::definition),
            "textDocument/references" => self.ask(params, navigation::references),
            "textDocument/documentSymbol" => self.ask(params, navigation::outline),
            "textDocument/codeLens" => self.ask(params, lenses::lenses),
            _ => refusal(
                ErrorCode::MethodNotFound,
                format!("zurdo does not answer `{method}`"),
            ),
        }
    }

    /// The answer about a document that is not served is null.
    fn ask<P: DeserializeOwned, R: Serialize>(
        &mut self,
        params: Value,
        handler: fn(Subject<'_>, P) -> Result<R, Refusal>,
    ) -> Result<Value, Refusal> {
        let uri = Uri::from(params["textDocument"]["uri"].as_str().unwrap_or_default());
        let params = parse(params)?;
        if let Some(client) = self.client
            && let Some(document) = self.documents.get(&uri)
            && document.is_served()
            && let Some(repository) = self.repositories.get_mut(&document.root)
        {
            let subject = Subject {
                document,
                repository,
                client,
            };
            return Ok(json!(handler(subject, params)?));
        }
        Ok(Value::Null)
    }

    /// The client's capabilities are read loosely, so that one which is unknown or malformed does
    /// no harm.
    fn initialize(&mut self, params: &Value) -> Value {
        let capabilities = &params["capabilities"];
        let offers_utf8 = capabilities["general"]["positionEncodings"]
            .as_array()
            .is_some_and(|all| all.contains(&json!("utf-8")));
        let completion_item = &capabilities["textDocument"]["completion"]["completionItem"];
        self.client = Some(Client {
            encoding: if offers_utf8 {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            has_snippets: completion_item["snippetSupport"] == true,
        });
        let mut answer = json!({
            "serverInfo": {"name": "zurdo", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": if offers_utf8 { "utf-8" } else { "utf-16" },
                "textDocumentSync": {
                    "openClose": true,
                    "change": gen_lsp_types::TextDocumentSyncKind::Incremental,
                    "save": true,
                },
                "codeActionProvider": {"codeActionKinds": [actions::QUICK_FIX, actions::FIX_ALL]},
                "completionProvider": {"triggerCharacters": ["[", "/", "*", ":", ","]},
                "renameProvider": {"prepareProvider": true},
                "documentFormattingProvider": true,
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentSymbolProvider": true,
            },
        });
        if lenses::are_understood(&params["initializationOptions"]) {
            answer["capabilities"]["codeLensProvider"] = json!({});
        }
        answer
    }

    fn notice(&mut self, method: &str, params: Value) -> Result<(), Refusal> {
        let Some(client) = self.client else {
            return Ok(());
        };
        match method {
            "textDocument/didOpen" => {
                let params: DidOpenTextDocumentParams = parse(params)?;
                self.open(params.text_document, client);
            }
            "textDocument/didChange" => self.change(parse(params)?),
            "textDocument/didClose" => {
                let params: DidCloseTextDocumentParams = parse(params)?;
                self.close(&params.text_document.uri, client);
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.look_for_changes(true)
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, item: TextDocumentItem, client: Client) {
        let file = uri::to_file(item.uri.as_ref());
        let project = match &file {
            Some(file) => self.project_of(file),
            None => self.home.clone(),
        };
        let name = match &file {
            Some(file) => Prd::locate(&project, file).name().to_owned(),
            None => item.uri.to_string(),
        };
        let is_markdown = item.language_id.to_string() == "markdown" || name.ends_with(".md");
        let mut document = Document::new(
            item.uri.clone(),
            project.root().to_owned(),
            &name,
            is_markdown,
            client.encoding,
        );
        document.version = item.version;
        document.replace(item.text);
        let repository = self
            .repositories
            .entry(document.root.clone())
            .or_insert_with(|| Repository::new(project));
        if document.is_config() {
            document.published = std::mem::take(&mut repository.published_for_config);
            repository.use_config(Some(&document.text));
        }
        self.documents.insert(item.uri, document);
    }

    /// Where nothing marks a repository, the folder that the editor started the server in is the
    /// best guess.
    fn project_of(&self, file: &Path) -> Project {
        if !self.is_only_project
            && let Some(folder) = file.ancestors().skip(1).find(|folder| folder.is_dir())
            && let Ok(found) = Project::find_from(folder, None)
        {
            let root = found.root();
            let is_marked = root.join(".git").exists() || root.join(".zurdo").exists();
            if is_marked || !root.starts_with(self.home.root()) {
                return found;
            }
        }
        self.home.clone()
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let uri = &params.text_document.text_document_identifier.uri;
        let Some(document) = self.documents.get_mut(uri) else {
            return;
        };
        document.version = params.text_document.version;
        for change in params.content_changes {
            document.apply(change);
        }
        if document.is_config()
            && let Some(repository) = self.repositories.get_mut(&document.root)
        {
            repository.use_config(Some(&document.text));
        }
    }

    fn close(&mut self, uri: &Uri, client: Client) {
        let Some(document) = self.documents.remove(uri) else {
            return;
        };
        if !document.published.is_empty() {
            // If stdout is gone, the next message finds that out.
            let _ = diagnostics::publish(uri, None, &[], client.encoding);
        }
        if let Some(repository) = self.repositories.get_mut(&document.root) {
            if document.is_config() {
                repository.use_config(None)
            } else {
                repository.compiler.forget(document.name())
            }
            repository.is_stale = true;
        }
    }
}

/// The requests that the editor has taken back.
fn cancelled_among(messages: &[Result<Message, BadFrame>]) -> Vec<RequestId> {
    let mut cancelled = Vec::new();
    for message in messages {
        if let Ok(Message::Notification(notification)) = message
            && notification.method == "$/cancelRequest"
            && let Ok(id) = serde_json::from_value(notification.params["id"].clone())
        {
            cancelled.push(id);
        }
    }
    cancelled
}

fn refusal<T>(code: ErrorCode, message: impl Into<String>) -> Result<T, Refusal> {
    Err((code, message.into()))
}

fn parse<P: DeserializeOwned>(params: Value) -> Result<P, Refusal> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

/// A bug in one feature must not take the others from the editor. The panic has printed its message
/// to stderr.
fn surviving<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(_) => refusal(
            ErrorCode::InternalError,
            "zurdo failed; its log has the details",
        ),
    }
}

impl Subject<'_> {
    pub(super) fn editor(&mut self) -> zurdo_compiler::Editor<'_> {
        self.repository
            .compiler
            .editor(self.document.name(), &self.document.text)
    }
}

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
use super::{Ending, actions, diagnostics, navigation};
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
        let (documents, repositories) = Default::default();
        Self {
            home,
            is_only_project,
            client: None,
            is_shut_down: false,
            documents,
            repositories,
        }
    }

    /// Acts on all the messages that have arrived. Returns an ending once the editor says `exit`.
    pub(super) fn handle(
        &mut self,
        messages: Vec<Result<Message, BadFrame>>,
    ) -> io::Result<Option<Ending>> {
        let cancelled = |message: &Message| match message {
            Message::Notification(it) if it.method == "$/cancelRequest" => {
                serde_json::from_value(it.params["id"].clone()).ok()
            }
            _ => None,
        };
        let cancelled: Vec<RequestId> = messages.iter().flatten().filter_map(cancelled).collect();
        for message in messages {
            match message {
                Err(frame) => refuse(frame)?,
                Ok(Message::Request(Request { id, method, params })) => {
                    if method == "shutdown" {
                        self.publish()?;
                    }
                    let answer = match cancelled.contains(&id) {
                        true => Err((
                            ErrorCode::RequestCanceled,
                            "the request was cancelled".to_owned(),
                        )),
                        false => surviving(|| self.answer(&method, params)),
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
        self.repositories
            .values_mut()
            .for_each(|repository| repository.look_for_changes(is_certain));
    }

    /// Sends the diagnostics that may have changed, and lets go of repositories with no open buffer.
    pub(super) fn publish(&mut self) -> io::Result<()> {
        let Some(Client { encoding, .. }) = self.client.filter(|_| !self.is_shut_down) else {
            return Ok(());
        };
        for (root, repository) in &mut self.repositories {
            let is_stale = std::mem::take(&mut repository.is_stale);
            let mut documents: Vec<_> = self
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
                    repository.compiler.config().diagnostics
                } else {
                    Vec::new()
                };
                if found != repository.published_for_config {
                    diagnostics::publish(
                        &uri::of_file(&repository.project.config_path()).into(),
                        None,
                        &found,
                        encoding,
                    )?;
                    repository.published_for_config = found;
                }
            }
            for document in documents
                .iter_mut()
                .filter(|document| is_stale || document.is_edited)
            {
                let is_awaited = std::mem::take(&mut document.is_edited) && document.is_served();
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
        match (method, self.client) {
            _ if self.is_shut_down => Err((
                ErrorCode::InvalidRequest,
                "the server has been shut down".to_owned(),
            )),
            ("initialize", None) => Ok(self.initialize(&params["capabilities"])),
            ("initialize", Some(_)) => Err((
                ErrorCode::InvalidRequest,
                "the server is initialized already".to_owned(),
            )),
            (_, None) => Err((
                ErrorCode::ServerNotInitialized,
                "send `initialize` first".to_owned(),
            )),
            ("shutdown", _) => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            ("textDocument/codeAction", _) => self.ask(params, actions::code_actions),
            ("textDocument/formatting", _) => self.ask(params, actions::formatting),
            ("textDocument/completion", _) => self.ask(params, actions::completion),
            ("textDocument/prepareRename", _) => self.ask(params, actions::prepare_rename),
            ("textDocument/rename", _) => self.ask(params, actions::rename),
            ("textDocument/hover", _) => self.ask(params, navigation::hover),
            ("textDocument/definition", _) => self.ask(params, navigation::definition),
            ("textDocument/references", _) => self.ask(params, navigation::references),
            ("textDocument/documentSymbol", _) => self.ask(params, navigation::outline),
            _ => Err((
                ErrorCode::MethodNotFound,
                format!("zurdo does not answer `{method}`"),
            )),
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
        let document = self
            .documents
            .get(&uri)
            .filter(|document| document.is_served());
        let repository = document.and_then(|document| self.repositories.get_mut(&document.root));
        let (Some(document), Some(repository), Some(client)) = (document, repository, self.client)
        else {
            return Ok(Value::Null);
        };
        Ok(json!(handler(
            Subject {
                document,
                repository,
                client
            },
            params
        )?))
    }

    /// The client's capabilities are read loosely, so that one which is unknown or malformed does no harm.
    fn initialize(&mut self, capabilities: &Value) -> Value {
        let offers_utf8 = capabilities["general"]["positionEncodings"]
            .as_array()
            .is_some_and(|all| all.contains(&json!("utf-8")));
        self.client = Some(Client {
            encoding: if offers_utf8 {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            has_snippets: capabilities["textDocument"]["completion"]["completionItem"]["snippetSupport"]
                == true,
        });
        json!({
            "serverInfo": {"name": "zurdo", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": if offers_utf8 { "utf-8" } else { "utf-16" },
                "textDocumentSync": {"openClose": true, "change": gen_lsp_types::TextDocumentSyncKind::Incremental, "save": true},
                "codeActionProvider": {"codeActionKinds": [actions::QUICK_FIX, actions::FIX_ALL]},
                "completionProvider": {"triggerCharacters": ["[", "/", "*", ":", ","]},
                "renameProvider": {"prepareProvider": true},
                "documentFormattingProvider": true,
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentSymbolProvider": true,
            },
        })
    }

    fn notice(&mut self, method: &str, params: Value) -> Result<(), Refusal> {
        let Some(client) = self.client else {
            return Ok(());
        };
        match method {
            "textDocument/didOpen" => self.open(
                parse::<DidOpenTextDocumentParams>(params)?.text_document,
                client,
            ),
            "textDocument/didChange" => self.change(parse(params)?),
            "textDocument/didClose" => self.close(
                &parse::<DidCloseTextDocumentParams>(params)?
                    .text_document
                    .uri,
                client,
            ),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.look_for_changes(true)
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, item: TextDocumentItem, client: Client) {
        let file = uri::to_file(item.uri.as_ref());
        let project = file
            .as_deref()
            .map_or(self.home.clone(), |file| self.project_of(file));
        let name = file.map_or(item.uri.to_string(), |file| {
            Prd::locate(&project, &file).name().to_owned()
        });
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

    /// Where nothing marks a repository, the folder that the editor started the server in is the best guess.
    fn project_of(&self, file: &Path) -> Project {
        let folder = file
            .ancestors()
            .skip(1)
            .find(|folder| folder.is_dir())
            .filter(|_| !self.is_only_project);
        let is_marked = |project: &Project| {
            [".git", ".zurdo"]
                .iter()
                .any(|name| project.root().join(name).exists())
        };
        let found = folder.and_then(|folder| Project::find_from(folder, None).ok());
        found
            .filter(|it| is_marked(it) || !it.root().starts_with(self.home.root()))
            .unwrap_or_else(|| self.home.clone())
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(document) = self
            .documents
            .get_mut(&params.text_document.text_document_identifier.uri)
        else {
            return;
        };
        document.version = params.text_document.version;
        params
            .content_changes
            .into_iter()
            .for_each(|change| document.apply(change));
        if let Some(repository) = self
            .repositories
            .get_mut(&document.root)
            .filter(|_| document.is_config())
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

fn parse<P: DeserializeOwned>(params: Value) -> Result<P, Refusal> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

/// A bug in one feature must not take the others from the editor. The panic has printed its message to stderr.
fn surviving<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    let crashed = |_| {
        Err((
            ErrorCode::InternalError,
            "zurdo failed; its log has the details".to_owned(),
        ))
    };
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed)
}

impl Subject<'_> {
    pub(super) fn editor(&mut self) -> zurdo_compiler::Editor<'_> {
        self.repository
            .compiler
            .editor(self.document.name(), &self.document.text)
    }
}

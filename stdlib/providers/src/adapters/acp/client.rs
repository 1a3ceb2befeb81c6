//! What zurdo says to an agent: one turn in one session, and the answers to its requests.

use std::path::PathBuf;
use std::{fs, io};

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    CancelNotification, ContentBlock, Error, Implementation, InitializeRequest, McpServer,
    McpServerStdio, NewSessionRequest, NewSessionResponse, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SessionConfigOptionCategory,
    SessionConfigValueId, SessionId, SetSessionConfigOptionRequest, TextContent,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::permission;
use super::tools::Tool;
use crate::adapters::{Access, OWN_CHOICE, Speaker};
use crate::call::Call;

/// zurdo's requests, in their order. Each has a fixed id, so a transcript can be read by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    Initialize = 1,
    NewSession,
    SetModel,
    Prompt,
}

impl Request {
    pub(super) fn with_id(id: &Value) -> Option<Self> {
        let all = [
            Self::Initialize,
            Self::NewSession,
            Self::SetModel,
            Self::Prompt,
        ];
        all.into_iter().find(|request| *id == *request as u64)
    }
}

pub(super) struct Client {
    prompt: String,
    model: String,
    folder: PathBuf,
    access: Access,
    servers: Vec<McpServer>,
    session: Option<SessionId>,
    /// `None` once the conversation is over.
    awaited: Option<Request>,
    is_cancelled: bool,
    unsent: Vec<u8>,
}

impl Client {
    pub(super) fn new(call: &Call, folder: PathBuf) -> io::Result<Self> {
        if folder.to_str().is_none() {
            return Err(io::Error::other(
                "ACP cannot name a folder whose path is not UTF-8",
            ));
        }
        let mut servers = Vec::new();
        if let Some(server) = call.server {
            let stdio = McpServerStdio::new(crate::McpServer::NAME, &server.program);
            servers.push(McpServer::Stdio(stdio.args(server.args.clone())));
        }
        let mut client = Self {
            prompt: String::from_utf8_lossy(&fs::read(call.prompt_file)?).into_owned(),
            model: call.model.to_owned(),
            folder,
            access: Access::of(call),
            servers,
            session: None,
            awaited: None,
            is_cancelled: false,
            unsent: Vec::new(),
        };
        // No capability is offered: the agent reads, writes and runs commands by itself.
        let zurdo = Implementation::new("zurdo", env!("CARGO_PKG_VERSION"));
        let greeting = InitializeRequest::new(ProtocolVersion::V1).client_info(zurdo);
        client.ask(Request::Initialize, "initialize", greeting);
        Ok(client)
    }

    pub(super) fn awaits(&self, request: Request) -> bool {
        self.awaited == Some(request)
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }

    pub(super) fn open_session(&mut self) {
        let servers = std::mem::take(&mut self.servers);
        let request = NewSessionRequest::new(&self.folder).mcp_servers(servers);
        self.ask(Request::NewSession, "session/new", request);
    }

    pub(super) fn choose_model(&mut self, session: NewSessionResponse) {
        let id = session.session_id;
        self.session = Some(id.clone());
        if self.model == OWN_CHOICE {
            return self.send_prompt();
        }
        let mut options = session.config_options.unwrap_or_default().into_iter();
        let option = options.find(|it| {
            it.category == Some(SessionConfigOptionCategory::Model) || &*it.id.0 == "model"
        });
        if let Some(option) = option {
            let model = SessionConfigValueId::new(self.model.as_str());
            let request = SetSessionConfigOptionRequest::new(id, option.id, model);
            self.ask(Request::SetModel, "session/set_config_option", request);
        } else {
            // The protocol has dropped this method, and Gemini CLI knows no other.
            let request = json!({"sessionId": id, "modelId": self.model});
            self.ask(Request::SetModel, "session/set_model", request);
        }
    }

    pub(super) fn send_prompt(&mut self) {
        let Some(session) = self.session.clone() else {
            return;
        };
        let text = TextContent::new(std::mem::take(&mut self.prompt));
        let request = PromptRequest::new(session, vec![ContentBlock::Text(text)]);
        self.ask(Request::Prompt, "session/prompt", request);
    }

    pub(super) fn hang_up(&mut self) {
        self.awaited = None;
    }

    /// Says whether the tool call was allowed.
    pub(super) fn answer_permission(
        &mut self,
        id: &Value,
        request: &RequestPermissionRequest,
        tool: &Tool,
    ) -> bool {
        let is_allowed = !self.is_cancelled && permission::allows(self.access, tool, &self.folder);
        let mut outcome = RequestPermissionOutcome::Cancelled;
        if !self.is_cancelled {
            outcome = permission::choose(&request.options, is_allowed);
        }
        let was_granted = is_allowed && outcome != RequestPermissionOutcome::Cancelled;
        let result = RequestPermissionResponse::new(outcome);
        self.send(json!({"id": id, "result": result}));
        was_granted
    }

    pub(super) fn refuse(&mut self, id: &Value, error: Error) {
        self.send(json!({"id": id, "error": error}));
    }

    fn ask(&mut self, request: Request, method: &str, params: impl Serialize) {
        self.awaited = Some(request);
        self.send(json!({"id": request as u64, "method": method, "params": params}));
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.unsent.extend(message.to_string().bytes());
        self.unsent.push(b'\n');
    }
}

impl Speaker for Client {
    fn take_input(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.unsent)
    }

    fn is_done(&self) -> bool {
        self.awaited.is_none()
    }

    fn awaits_greeting(&self) -> bool {
        self.awaits(Request::Initialize)
    }

    fn cancel(&mut self) -> bool {
        let Some(session) = self
            .session
            .clone()
            .filter(|_| self.awaits(Request::Prompt))
        else {
            return false;
        };
        self.is_cancelled = true;
        let params = CancelNotification::new(session);
        self.send(json!({"method": "session/cancel", "params": params}));
        true
    }
}

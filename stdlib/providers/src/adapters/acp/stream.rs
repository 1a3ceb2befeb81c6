//! What an agent says: its answers to zurdo's requests, its updates, and its own requests.

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    ContentBlock, Error, InitializeResponse, NewSessionResponse, PromptResponse,
    RequestPermissionRequest, SessionUpdate, StopReason, Usage as TurnUsage,
};
use serde::Deserialize;
use serde_json::Value;

use super::client::{Client, Request};
use super::tools::Tools;
use crate::adapters::{Decoder, Speaker, prose};
use crate::event::{Event, Failure, FailureClass, Step, Tokens, Usage};

/// A message comes in chunks, and a longer one is cut into several.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
const AUTH_REQUIRED: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Default)]
pub(super) struct Stream {
    /// `None` when a transcript is read again.
    client: Option<Client>,
    tools: Tools,
    message: String,
    usage: Usage,
    /// Without a tool call, a turn is one request to the model.
    has_used_tools: bool,
    /// The agent is known to count all of a turn's requests, and not only the last.
    counts_whole_turn: bool,
    is_over: bool,
}

impl Decoder for Stream {
    fn kind_of<'a>(&self, line: &'a Value) -> &'a str {
        let update = line["params"]["update"]["sessionUpdate"].as_str();
        update.or(line["method"].as_str()).unwrap_or("response")
    }

    fn decode(&mut self, _kind: &str, line: &Value) -> Option<Vec<Event>> {
        // An agent that talks on must not keep the call alive.
        if self.is_over {
            return Some(Vec::new());
        }
        match (line["method"].as_str(), line.get("id")) {
            (Some("session/update"), None) => self.update(&line["params"]["update"]),
            (Some(method), Some(id)) => Some(self.request(method, id, &line["params"])),
            (None, Some(id)) => self.response(Request::with_id(id)?, line),
            (_, None) => None,
        }
    }

    fn end(&mut self) -> Vec<Event> {
        Vec::from_iter(self.take_message())
    }

    fn speaker(&mut self) -> Option<&mut dyn Speaker> {
        Some(self.client.as_mut()?)
    }
}

impl Stream {
    pub(super) fn new(client: Option<Client>) -> Self {
        Self {
            client,
            ..Self::default()
        }
    }

    fn update(&mut self, update: &Value) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        let tool_call = match SessionUpdate::deserialize(update).ok()? {
            SessionUpdate::ToolCall(call) => call.into(),
            SessionUpdate::ToolCallUpdate(update) => update,
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(content) = chunk.content {
                    self.message.push_str(&content.text);
                }
                if self.message.len() > MAX_MESSAGE_BYTES {
                    events.push(Event::Overflowed);
                    events.extend(self.take_message());
                }
                return Some(events);
            }
            SessionUpdate::UsageUpdate(usage) => {
                if let Some(cost) = usage
                    .cost
                    .filter(|it| it.currency == "USD" && it.amount >= 0.0)
                {
                    self.usage.cost_usd = Some(cost.amount);
                    events.push(Event::Usage(self.usage));
                }
                return Some(events);
            }
            _ => return Some(events),
        };
        self.has_used_tools = true;
        events.extend(self.take_message());
        events.extend(self.tools.update(&tool_call));
        Some(events)
    }

    fn request(&mut self, method: &str, id: &Value, params: &Value) -> Vec<Event> {
        let mut events = Vec::new();
        if self.client.is_some() && method == "session/request_permission" {
            self.has_used_tools = true;
            events.extend(self.take_message());
        }
        let Some(client) = &mut self.client else {
            return events;
        };
        if method != "session/request_permission" {
            // Files and terminals were not offered. An agent that asks anyway falls back to its own.
            client.refuse(id, Error::method_not_found());
            return events;
        }
        let Ok(request) = RequestPermissionRequest::deserialize(params) else {
            client.refuse(id, Error::invalid_params());
            return events;
        };
        let tool = self.tools.learn(&request.tool_call);
        if client.answer_permission(id, &request, tool) {
            events.extend(tool.step());
        } else if !client.is_cancelled() {
            events.push(tool.deny());
        }
        events
    }

    fn response(&mut self, request: Request, line: &Value) -> Option<Vec<Event>> {
        if self.client.as_ref().is_some_and(|it| !it.awaits(request)) {
            return None;
        }
        if let Some(error) = line.get("error").filter(|error| !error.is_null()) {
            return Some(self.finish(Some(failure(request, error))));
        }
        Some(match self.accept(request, &line["result"]) {
            Ok(events) => events,
            Err(message) => self.finish(Some(Failure {
                class: class_if_unexplained(request),
                message,
            })),
        })
    }

    /// Takes the next step after a request that succeeded.
    fn accept(&mut self, request: Request, result: &Value) -> Result<Vec<Event>, String> {
        let malformed =
            |method: &str, error| format!("its answer to `{method}` breaks the protocol: {error}");
        match request {
            Request::Initialize => {
                let agent = InitializeResponse::deserialize(result)
                    .map_err(|it| malformed("initialize", it))?;
                if agent.protocol_version != ProtocolVersion::V1 {
                    let version = agent.protocol_version;
                    return Err(format!(
                        "it speaks version {version} of ACP, and zurdo version 1; use a release that speaks that"
                    ));
                }
                self.counts_whole_turn = agent.agent_info.is_some_and(|it| it.name == "gemini-cli");
                if let Some(client) = &mut self.client {
                    client.open_session();
                }
            }
            Request::NewSession => {
                let session = NewSessionResponse::deserialize(result)
                    .map_err(|it| malformed("session/new", it))?;
                if let Some(client) = &mut self.client {
                    client.choose_model(session);
                }
            }
            Request::SetModel => {
                if let Some(client) = &mut self.client {
                    client.send_prompt();
                }
            }
            Request::Prompt => {
                let turn = PromptResponse::deserialize(result)
                    .map_err(|it| malformed("session/prompt", it))?;
                return Ok(self.end_turn(turn));
            }
        }
        Ok(Vec::new())
    }

    fn end_turn(&mut self, turn: PromptResponse) -> Vec<Event> {
        let mut events = Vec::new();
        if let Some(usage) = &turn.usage {
            self.usage.tokens = Some(tokens(usage));
            events.push(Event::Usage(self.usage));
            let is_whole = self.counts_whole_turn || !self.has_used_tools;
            if !is_whole || turn.stop_reason == StopReason::Cancelled {
                events.push(Event::TokensArePartial);
            }
        }
        let (class, message) = match turn.stop_reason {
            StopReason::MaxTokens => (FailureClass::CallLimit, "it reached its limit of tokens"),
            StopReason::MaxTurnRequests => {
                (FailureClass::CallLimit, "it reached its limit of requests")
            }
            StopReason::Refusal => (FailureClass::CallLimit, "the model refused to go on"),
            StopReason::Cancelled => (FailureClass::Other, "it cancelled its own turn"),
            _ => {
                events.extend(self.finish(None));
                return events;
            }
        };
        let message = message.to_owned();
        events.extend(self.finish(Some(Failure { class, message })));
        events
    }

    fn finish(&mut self, failure: Option<Failure>) -> Vec<Event> {
        self.is_over = true;
        let mut events = Vec::from_iter(self.take_message());
        if let Some(client) = &mut self.client {
            client.hang_up();
            // A call that zurdo has stopped stays one that was cut off, whatever the agent calls it.
            if client.is_cancelled() {
                return events;
            }
        }
        events.push(Event::Finished(failure));
        events
    }

    fn take_message(&mut self) -> Option<Event> {
        let text = std::mem::take(&mut self.message);
        (!text.trim().is_empty()).then_some(Event::Step(Step::Message(text)))
    }
}

/// Agents differ in whether their input holds the cached tokens. Their total always does.
fn tokens(usage: &TurnUsage) -> Tokens {
    let output = usage
        .output_tokens
        .saturating_add(usage.thought_tokens.unwrap_or(0));
    let input = usage
        .input_tokens
        .max(usage.total_tokens.saturating_sub(output));
    Tokens {
        input,
        // They also differ in whether their output holds the thoughts.
        output: output
            .min(usage.total_tokens.saturating_sub(input))
            .max(usage.output_tokens),
        cache_write: usage.cached_write_tokens.unwrap_or(0),
        cache_read: usage.cached_read_tokens.unwrap_or(0),
    }
}

fn failure(request: Request, error: &Value) -> Failure {
    let code = error["code"].as_i64();
    let mut message = error["message"]
        .as_str()
        .unwrap_or("an error without a message")
        .to_owned();
    // Gemini CLI passes on its API's whole reply.
    if let Ok(reply) = serde_json::from_str::<Value>(&message)
        && let Some(inner) = reply["error"]["message"].as_str()
    {
        message = inner.to_owned();
    }
    if let Some(details) = error["data"]["details"].as_str().or(error["data"].as_str()) {
        message += &format!(": {details}");
    }
    // It also gives an HTTP status as the code, and 500 for any error that has none.
    let status = error["code"].as_u64().filter(|&status| status != 500);
    let mut failure = prose::failure(&message, status);
    if code == Some(METHOD_NOT_FOUND) && request == Request::SetModel {
        failure.class = FailureClass::UnknownModel;
        failure.message = "it lets no client choose a model, so only `default` works".to_owned();
    } else if failure.class == FailureClass::Other && code == Some(AUTH_REQUIRED) {
        failure.class = FailureClass::NotSignedIn;
    } else if failure.class == FailureClass::Other {
        failure.class = class_if_unexplained(request);
    }
    failure
}

/// Before the prompt is sent, no task can be at fault.
fn class_if_unexplained(request: Request) -> FailureClass {
    match request {
        Request::Initialize | Request::NewSession => FailureClass::DidNotStart,
        Request::SetModel => FailureClass::UnknownModel,
        Request::Prompt => FailureClass::Other,
    }
}

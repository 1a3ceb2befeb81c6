//! Frames on stdin and stdout. Unlike the SDK's transport, it answers a frame that it cannot read,
//! and it does not give up on a slow call when stdin closes.

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};
use std::thread;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorData, GetMeta, JsonRpcMessage,
    ProtocolVersion, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use super::versions;

const MAX_FRAME_BYTES: usize = 1 << 20;

pub(super) struct Stdio {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    unanswered: watch::Sender<HashSet<RequestId>>,
}

impl Stdio {
    pub(super) fn open() -> Self {
        let (messages, incoming) = mpsc::channel(1);
        thread::spawn(move || read_frames(&messages));
        Self {
            incoming,
            unanswered: watch::Sender::default(),
        }
    }

    fn settle(&self, id: Option<&RequestId>) {
        self.unanswered
            .send_if_modified(|ids| id.is_some_and(|id| ids.remove(id)));
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.settle(match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        });
        std::future::ready(write_frame(&json!(message)))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.incoming.recv().await;
        match &message {
            None => {
                let mut unanswered = self.unanswered.subscribe();
                let _ = unanswered.wait_for(HashSet::is_empty).await;
            }
            Some(JsonRpcMessage::Request(request)) => self.unanswered.send_modify(|ids| {
                ids.insert(request.id.clone());
            }),
            Some(JsonRpcMessage::Notification(it)) => {
                if let ClientNotification::CancelledNotification(cancelled) = &it.notification {
                    self.settle(cancelled.params.request_id.as_ref());
                }
            }
            Some(_) => {}
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_frames(messages: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    // A frame that cannot be read names no version, so the last one that was named stands in.
    let mut version = None;
    loop {
        let mut frame = Vec::new();
        let mut limited = (&mut stdin).take(MAX_FRAME_BYTES as u64 + 1);
        if limited.read_until(b'\n', &mut frame)? == 0 {
            return Ok(());
        }
        let parsed = if frame.len() > MAX_FRAME_BYTES && !frame.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            let error = ErrorData::invalid_request("a frame may have 1 MiB at most", None);
            Err(Box::new((None, error)))
        } else if frame.trim_ascii().is_empty() {
            continue;
        } else {
            parse(frame.trim_ascii())
        };
        match parsed {
            Ok(message) => {
                version = version_named_by(&message).or(version);
                messages.blocking_send(message).map_err(io::Error::other)?;
            }
            Err(fault) => write_frame(&refusal(*fault, version.as_ref()))?,
        }
    }
}

fn version_named_by(message: &ClientJsonRpcMessage) -> Option<ProtocolVersion> {
    let JsonRpcMessage::Request(request) = message else {
        return None;
    };
    match &request.request {
        ClientRequest::InitializeRequest(hello) => Some(hello.params.protocol_version.clone()),
        other => other.get_meta().protocol_version(),
    }
}

/// What is wrong with a frame, and its id if that can be read.
type Fault = (Option<RequestId>, ErrorData);

fn parse(frame: &[u8]) -> Result<ClientJsonRpcMessage, Box<Fault>> {
    let value: Value = serde_json::from_slice(frame).map_err(|error| {
        let message = format!("each line must be JSON: {error}");
        Box::new((None, ErrorData::parse_error(message, None)))
    })?;
    match ClientJsonRpcMessage::deserialize(&value) {
        // The SDK reads a request with an unusable id as a notification, whose sender would wait
        // for ever.
        Ok(JsonRpcMessage::Notification(_)) if value.get("id").is_some() => {}
        Ok(message) => return Ok(message),
        Err(_) => {}
    }
    let expected = "send one JSON-RPC 2.0 object, with a `method`, an object as `params`, and a \
                    string or an integer as `id`";
    let id = RequestId::deserialize(&value["id"]).ok();
    Err(Box::new((id, ErrorData::invalid_request(expected, None))))
}

fn refusal((id, error): Fault, version: Option<&ProtocolVersion>) -> Value {
    if id.is_none() && version.is_some_and(versions::omits_unknown_id) {
        return json!({"jsonrpc": "2.0", "error": error});
    }
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

fn write_frame(message: &Value) -> io::Result<()> {
    io::stdout().write_all(format!("{message}\n").as_bytes())
}

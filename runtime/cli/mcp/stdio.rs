//! Frames on stdin and stdout. Unlike the SDK's transport, it answers a frame that it cannot read,
//! and it does not give up on a slow call when stdin closes.

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};
use std::thread;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ErrorData, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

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
    loop {
        let mut frame = Vec::new();
        let mut limited = (&mut stdin).take(MAX_FRAME_BYTES as u64 + 1);
        if limited.read_until(b'\n', &mut frame)? == 0 {
            return Ok(());
        }
        let parsed = if frame.len() > MAX_FRAME_BYTES && !frame.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            let error = ErrorData::invalid_request("a frame may have 1 MiB at most", None);
            Err(refusal(None, error))
        } else if frame.trim_ascii().is_empty() {
            continue;
        } else {
            parse(frame.trim_ascii())
        };
        match parsed {
            Ok(message) => messages.blocking_send(message).map_err(io::Error::other)?,
            Err(refusal) => write_frame(&refusal)?,
        }
    }
}

fn parse(frame: &[u8]) -> Result<ClientJsonRpcMessage, Value> {
    let value: Value = serde_json::from_slice(frame).map_err(|error| {
        refusal(
            None,
            ErrorData::parse_error(format!("each line must be JSON: {error}"), None),
        )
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
    Err(refusal(id, ErrorData::invalid_request(expected, None)))
}

/// The SDK would leave out an unknown id, which JSON-RPC wants as null.
fn refusal(id: Option<RequestId>, error: ErrorData) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

fn write_frame(message: &Value) -> io::Result<()> {
    io::stdout().write_all(format!("{message}\n").as_bytes())
}

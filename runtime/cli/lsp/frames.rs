//! Cuts the input into messages. lsp-server's own reader gives up at the first bad frame; this one
//! finds the next.

use std::io::{self, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const LENGTH_HEADER: &[u8] = b"content-length:";
/// The header's name, with room for its number.
const LENGTH_LINE_BYTES: usize = LENGTH_HEADER.len() + 12;
/// This holds a PRD at the size limit, with every byte escaped.
const MAX_BODY_BYTES: usize = 256 * 1024 * 1024;
const MAX_HEADER_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Frames {
    buffer: Vec<u8>,
    /// How much of the buffer has been used up.
    start: usize,
}

/// What to answer to a frame that is not a message.
#[derive(Debug)]
pub(super) struct BadFrame {
    id: Value,
    code: ErrorCode,
    message: String,
}

impl Frames {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.extend_from_slice(bytes);
    }

    fn skip(&mut self, length: usize, message: &str) -> Option<Result<Message, BadFrame>> {
        self.start += length;
        Some(Err(BadFrame {
            id: Value::Null,
            code: ErrorCode::ParseError,
            message: message.to_owned(),
        }))
    }
}

impl Iterator for Frames {
    type Item = Result<Message, BadFrame>;

    /// `None` until more input comes.
    fn next(&mut self) -> Option<Self::Item> {
        let pending = &self.buffer[self.start..];
        let Some(header) = find_header(pending) else {
            self.start += pending.len().saturating_sub(LENGTH_HEADER.len());
            return None;
        };
        self.start += header;
        let frame = &self.buffer[self.start..];
        let Some(body_start) = body_start(&frame[..frame.len().min(MAX_HEADER_BYTES)]) else {
            if frame.len() > MAX_HEADER_BYTES {
                return self.skip(1, "the header does not end");
            }
            return None;
        };
        let Some(length) = declared_length(frame).filter(|&length| length <= MAX_BODY_BYTES) else {
            return self.skip(1, "`Content-Length` is not a number, or is over 256 MiB");
        };
        // JSON cannot have a raw line end in a string, so a header line in a body starts the next
        // frame.
        let body = &frame[body_start..];
        let seen = &body[..body.len().min(length + LENGTH_LINE_BYTES)];
        if let Some(next) = next_frame(seen, length) {
            return self.skip(
                body_start + next,
                "the message is shorter than its `Content-Length`",
            );
        }
        let message = parse(body.get(..length)?);
        self.start += body_start + length;
        Some(message)
    }
}

fn find_header(bytes: &[u8]) -> Option<usize> {
    bytes
        .windows(LENGTH_HEADER.len())
        .position(|window| window.eq_ignore_ascii_case(LENGTH_HEADER))
}

/// Where a whole `Content-Length` line starts within the first `length` bytes of `body`.
fn next_frame(body: &[u8], length: usize) -> Option<usize> {
    for end in memchr::memchr_iter(b'\r', body) {
        let line = end.saturating_sub(LENGTH_LINE_BYTES);
        let Some(header) = find_header(&body[line..end]) else {
            continue;
        };
        let at = line + header;
        if at < length && declared_length(&body[at..]).is_some() {
            return Some(at);
        }
    }
    None
}

fn body_start(header: &[u8]) -> Option<usize> {
    let after = |gap: &[u8]| memchr::memmem::find(header, gap).map(|at| at + gap.len());
    [after(b"\r\n\r\n"), after(b"\n\n")]
        .into_iter()
        .flatten()
        .min()
}

fn declared_length(header: &[u8]) -> Option<usize> {
    let value = header[LENGTH_HEADER.len()..]
        .split(|&byte| byte == b'\r' || byte == b'\n')
        .next()?;
    str::from_utf8(value).ok()?.trim().parse().ok()
}

fn parse(body: &[u8]) -> Result<Message, BadFrame> {
    let value: Value = serde_json::from_slice(body).map_err(|error| BadFrame {
        id: Value::Null,
        code: ErrorCode::ParseError,
        message: error.to_string(),
    })?;
    let id = value["id"].clone();
    match serde_json::from_value(value) {
        // A request whose id does not fit would pass for a notification, and never be answered.
        Ok(message) if id.is_null() || !matches!(message, Message::Notification(_)) => Ok(message),
        _ => Err(BadFrame {
            id,
            code: ErrorCode::InvalidRequest,
            message: "this is not a JSON-RPC message".to_owned(),
        }),
    }
}

pub(super) fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

/// lsp-server's `Response` cannot have the null id that this needs.
pub(super) fn refuse(BadFrame { id, code, message }: BadFrame) -> io::Result<()> {
    let body =
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}})
            .to_string();
    let mut stdout = io::stdout().lock();
    write!(stdout, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    stdout.flush()
}

//! Folds a CLI's stdout into steps and an outcome, in bounded memory.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::time::Instant;

use serde_json::Value;
use zurdo_host::{Tail, Workspace};

use crate::adapters::{self, Decoder, Speaker};
use crate::event::{Event, Failure, ModelUse, Step, Usage};
use crate::{Commands, ProviderKind, json_line};

/// A longer line gives no step. It stays in the transcript.
const MAX_LINE_BYTES: usize = 1 << 20;
/// Up to this length a line is still read for its usage and its verdict.
const MAX_EVENT_BYTES: usize = 8 << 20;
/// The rest of a longer line on stderr is not read for events.
const MAX_LOG_LINE_BYTES: usize = 8 << 10;
const MAX_REPLY_BYTES: usize = 1 << 20;
/// Each set of names in an outcome holds at most this many.
const MAX_NAMES: usize = 20;
const MAX_NAME_CHARS: usize = 80;
/// At most this many lines of a plain-text program are shown as steps.
const MAX_PLAIN_STEPS: u64 = 10_000;

/// What a call's stream said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub stderr_end: String,
    /// The model's last message, or the end of a plain program's stdout.
    pub reply: Option<String>,
    /// A line, or a plain program's stdout, was over 1 MiB, so `reply` may not be the whole last
    /// message.
    pub overflowed: bool,
    pub usage: Usage,
    pub failure: Option<Failure>,
    /// The tools whose calls the CLI refused.
    pub denied: BTreeSet<String>,
    /// The environment variable whose API key the CLI says that it bills.
    pub billed_key: Option<String>,
    /// Why the agent went without zurdo's MCP server.
    pub server_failure: Option<String>,
    pub vocabulary: Vocabulary,
    /// `usage` by model, if the CLI tells them apart.
    pub models: Vec<ModelUse>,
    pub commands: Commands,
    /// The agent has said something, or has used a tool.
    pub has_worked: bool,
    /// The stream reached its final event, so `usage` covers the whole call.
    pub is_finished: bool,
    /// The CLI may have left some of the call's requests out of `usage.tokens`.
    pub has_partial_tokens: bool,
    /// The same holds for `usage.cost_usd`.
    pub has_partial_cost: bool,
    /// The CLI's id for the call.
    pub session_id: Option<String>,
}

impl Outcome {
    /// Adds what the CLI's own log of the call knows and its stream does not.
    pub fn complete_from_log(&mut self, kind: ProviderKind, workspace: &Workspace) {
        adapters::of(kind).read_log(workspace, self);
    }

    /// Describes what the stream held, if the call did not fail and yet gave no reply.
    pub fn why_no_reply(&self) -> Option<String> {
        if self.reply.is_some() || self.failure.is_some() {
            return None;
        }
        let Vocabulary {
            events,
            unreadable_lines,
            unknown_types,
            bookkeeping_types,
        } = &self.vocabulary;
        let reason = if *events > 0 {
            let unknown = comma_separated(unknown_types);
            let bookkeeping = comma_separated(bookkeeping_types);
            format!(
                "gave no assistant text in {events} events \
                 (unknown types: {unknown}; bookkeeping types: {bookkeeping})"
            )
        } else if *unreadable_lines > 0 {
            format!("printed no JSON event on stdout, only other output ({unreadable_lines} lines)")
        } else {
            "printed nothing on stdout".to_owned()
        };
        Some(reason)
    }
}

fn comma_separated(names: &BTreeSet<String>) -> String {
    if names.is_empty() {
        return "none".to_owned();
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    names.join(", ")
}

/// How much of a stream was understood.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vocabulary {
    pub events: u64,
    /// Lines that are not a JSON event, or too long to read.
    pub unreadable_lines: u64,
    pub unknown_types: BTreeSet<String>,
    pub bookkeeping_types: BTreeSet<String>,
}

/// The outcome of a saved stream.
pub fn replay(
    kind: ProviderKind,
    mut stream: impl Read,
    on_step: &mut dyn FnMut(&Step),
) -> io::Result<Outcome> {
    let mut reader = Reader::new(kind);
    let mut buffer = vec![0; 64 * 1024];
    loop {
        match stream.read(&mut buffer)? {
            0 => return Ok(reader.finish(false, on_step)),
            count => reader.feed(&buffer[..count], on_step),
        }
    }
}

pub(crate) struct Reader {
    /// This is `None` for a program whose stdout is plain text.
    decoder: Option<Box<dyn Decoder>>,
    line: Vec<u8>,
    line_is_too_long: bool,
    log_line: Vec<u8>,
    /// The end of a plain-text program's stdout, which is its reply.
    plain: Tail,
    plain_steps: u64,
    outcome: Outcome,
    /// When the CLI said that the call was over, unless it has gone on working since.
    pub(crate) finished_at: Option<Instant>,
}

impl Reader {
    pub(crate) fn new(kind: ProviderKind) -> Self {
        Self::with_decoder(adapters::of(kind).decoder())
    }

    pub(crate) fn with_decoder(decoder: Option<Box<dyn Decoder>>) -> Self {
        Self {
            decoder,
            log_line: Vec::new(),
            line: Vec::new(),
            line_is_too_long: false,
            plain: Tail::new(MAX_REPLY_BYTES),
            plain_steps: 0,
            outcome: Outcome::default(),
            finished_at: None,
        }
    }

    pub(crate) fn expects_events(&self) -> bool {
        self.decoder.is_some()
    }

    pub(crate) fn feed(&mut self, mut bytes: &[u8], on_step: &mut dyn FnMut(&Step)) {
        if !self.expects_events() {
            self.plain.push(bytes);
        }
        while !bytes.is_empty() && self.plain_steps < MAX_PLAIN_STEPS {
            let newline = memchr::memchr(b'\n', bytes);
            let end = match newline {
                Some(at) => at + 1,
                None => bytes.len(),
            };
            let (mut part, rest) = bytes.split_at(end);
            let room = self.longest_line() - self.line.len();
            if part.len() > room {
                self.line_is_too_long = true;
                part = &part[..room];
            }
            self.line.extend_from_slice(part);
            if newline.is_some() {
                self.end_line(on_step);
            }
            bytes = rest;
        }
    }

    /// Reads stderr, on which some CLIs tell of errors that they go on retrying.
    pub(crate) fn feed_log(&mut self, bytes: &[u8], on_step: &mut dyn FnMut(&Step)) {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            let room = MAX_LOG_LINE_BYTES - self.log_line.len();
            self.log_line.extend(&part[..part.len().min(room)]);
            if !part.ends_with(b"\n") {
                return;
            }
            let line = String::from_utf8_lossy(&self.log_line);
            let events = self.decoder.as_mut().map(|it| it.decode_log(&line));
            self.log_line.clear();
            for event in events.unwrap_or_default() {
                self.apply(event, on_step);
            }
        }
    }

    pub(crate) fn speaker(&mut self) -> Option<&mut dyn Speaker> {
        self.decoder.as_mut()?.speaker()
    }

    /// `has_crashed` says that the CLI exited with an error. If it gave no verdict, the last error
    /// in its stream is then taken for the reason.
    pub(crate) fn finish(mut self, has_crashed: bool, on_step: &mut dyn FnMut(&Step)) -> Outcome {
        self.end_line(on_step);
        for event in self.decoder.as_mut().map(|it| it.end()).unwrap_or_default() {
            self.apply(event, on_step);
        }
        self.outcome.is_finished = self.finished_at.is_some();
        if let Some(decoder) = &mut self.decoder
            && has_crashed
            && !self.outcome.is_finished
        {
            self.outcome.failure = decoder.last_error();
        }
        if !self.expects_events() {
            self.outcome.overflowed = self.plain.total() > MAX_REPLY_BYTES as u64;
            let reply = self.plain.text();
            if !reply.trim().is_empty() {
                self.outcome.reply = Some(reply);
            }
        }
        self.outcome
    }

    fn longest_line(&self) -> usize {
        if self.expects_events() {
            MAX_EVENT_BYTES
        } else {
            MAX_LINE_BYTES
        }
    }

    fn end_line(&mut self, on_step: &mut dyn FnMut(&Step)) {
        let mut line = std::mem::take(&mut self.line);
        if self.line_is_too_long || line.len() > MAX_LINE_BYTES {
            self.outcome.overflowed = true;
        }
        self.read_line(line.trim_ascii(), on_step);

        // The next line reuses the buffer.
        line.clear();
        self.line = line;
        self.line_is_too_long = false;
    }

    fn read_line(&mut self, line: &[u8], on_step: &mut dyn FnMut(&Step)) {
        if line.is_empty() {
            return;
        }
        if !self.expects_events() {
            self.plain_steps += 1;
            on_step(&Step::Message(String::from_utf8_lossy(line).into_owned()));
            return;
        }
        if !self.line_is_too_long
            && let Some(value) = json_line::parse(line)
        {
            self.decode(&value, line.len() <= MAX_LINE_BYTES, on_step);
        } else {
            self.outcome.vocabulary.unreadable_lines += 1;
        }
    }

    fn decode(&mut self, line: &Value, gives_steps: bool, on_step: &mut dyn FnMut(&Step)) {
        let Some(decoder) = &mut self.decoder else {
            return;
        };
        let kind = decoder.kind_of(line);
        let vocabulary = &mut self.outcome.vocabulary;
        vocabulary.events += 1;
        let Some(events) = decoder.decode(kind, line) else {
            remember(&mut vocabulary.unknown_types, kind);
            return;
        };
        if events.is_empty() {
            remember(&mut vocabulary.bookkeeping_types, kind);
        }
        for event in events {
            if gives_steps || !matches!(event, Event::Step(_)) {
                self.apply(event, on_step);
            }
        }
    }

    fn apply(&mut self, event: Event, on_step: &mut dyn FnMut(&Step)) {
        let outcome = &mut self.outcome;
        match event {
            // A final event may repeat the last message.
            Event::Step(Step::Message(text)) if outcome.reply.as_ref() == Some(&text) => {}
            Event::Step(step) => {
                on_step(&step);
                // The CLI is still working, so an earlier ending no longer counts.
                self.finished_at = None;
                outcome.failure = None;
                outcome.has_worked |= !matches!(step, Step::Retrying(_));
                match step {
                    Step::Message(text) => outcome.reply = Some(text),
                    Step::Denied(tool) => remember(&mut outcome.denied, &tool),
                    _ => {}
                }
            }
            Event::Usage(usage) => outcome.usage = usage,
            Event::TokensArePartial => outcome.has_partial_tokens = true,
            Event::CostIsPartial => outcome.has_partial_cost = true,
            Event::Overflowed => outcome.overflowed = true,
            Event::Models(models) => outcome.models = models,
            Event::CommandEnded { command, error } => {
                outcome.commands.note(&command, error.as_deref());
            }
            Event::WasDenied(tool) => remember(&mut outcome.denied, &tool),
            Event::Session(id) => outcome.session_id = Some(id),
            Event::ServerFailed(why) => outcome.server_failure = Some(why),
            Event::BillsApiKey(name) => outcome.billed_key = Some(name),
            Event::Finished(failure) => {
                outcome.failure = failure;
                self.finished_at.get_or_insert_with(Instant::now);
            }
        }
    }
}

/// Adds `name` to `names`, within the limits that keep a strange stream from filling memory.
fn remember(names: &mut BTreeSet<String>, name: &str) {
    if names.len() < MAX_NAMES && !names.contains(name) {
        names.insert(name.chars().take(MAX_NAME_CHARS).collect());
    }
}

//! The one event type that every CLI's stream is turned into.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_host::first_bytes;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Step(Step),
    /// The whole call's usage so far. It replaces any earlier figure.
    Usage(Usage),
    /// The same usage, by model. It too replaces any earlier figures.
    Models(Vec<ModelUse>),
    /// The usage may leave out some of the call's requests.
    TokensArePartial,
    /// So may the CLI's own figure for the cost.
    CostIsPartial,
    /// A message was too long to keep whole.
    Overflowed,
    /// One of the agent's commands has ended. `error` is its output, if it failed.
    CommandEnded {
        command: String,
        error: Option<String>,
    },
    /// The CLI's final event lists this tool among those that it refused.
    WasDenied(String),
    /// The CLI's id for the call.
    Session(String),
    /// The CLI bills the API key in this environment variable.
    BillsApiKey(String),
    /// The CLI could not use zurdo's MCP server, for this reason.
    ServerFailed(String),
    /// The CLI says that the call is over, and gives the reason if it failed.
    Finished(Option<Failure>),
}

/// Something that the agent did, worth a line on the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Message(String),
    /// `detail` is the command, path or query that the tool was given.
    Tool {
        name: String,
        detail: String,
    },
    Edit(String),
    /// The CLI refused one of the agent's tool calls.
    Denied(String),
    /// The CLI met an error and is trying again by itself.
    Retrying(String),
}

impl Step {
    /// What it is, with at most `max_bytes` of its text.
    pub fn summary(&self, max_bytes: usize) -> String {
        let (label, text) = match self {
            Self::Message(text) => return first_bytes(text, max_bytes).to_owned(),
            Self::Tool { name, detail } => (name.as_str(), detail),
            Self::Edit(path) => ("edit", path),
            Self::Denied(what) => ("denied", what),
            Self::Retrying(why) => ("retrying", why),
        };
        format!("{label}: {}", first_bytes(text, max_bytes))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// This count includes the tokens that were written to the cache or read from it.
    pub input: u64,
    pub output: u64,
    pub cache_write: u64,
    pub cache_read: u64,
}

impl Tokens {
    /// Adds `other` to these counts. The counts come from a CLI, so an absurd one must not panic.
    pub(crate) fn include(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
    }
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.include(part);
        }
        sum
    }
}

/// What a CLI reported of its own consumption.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub tokens: Option<Tokens>,
    pub premium_requests: Option<f64>,
    pub cost_usd: Option<f64>,
}

/// One model's part in a call. Subagents may use other models than the one that was asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelUse {
    pub(crate) model: String,
    pub(crate) tokens: Tokens,
    /// The CLI's own figure.
    pub(crate) usd: Option<f64>,
    /// The CLI says that it has no price for the model, and has taken another model's.
    pub(crate) is_guess: bool,
    /// It is the model that was asked for, perhaps under another name.
    pub(crate) is_main: bool,
}

impl ModelUse {
    /// The tokens of all `parts`, which are unknown if there are none.
    pub(crate) fn total(parts: &[Self]) -> Option<Tokens> {
        if parts.is_empty() {
            return None;
        }
        Some(parts.iter().map(|part| part.tokens).sum())
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Failure {
    pub class: FailureClass,
    /// The reason, in the CLI's own words.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FailureClass {
    /// A 429, a 5xx or a dropped connection.
    Transient,
    UsageLimit {
        resets_at: Option<Timestamp>,
    },
    NotSignedIn,
    NoCredit,
    /// The CLI exited with only a complaint on stderr. It rejects a flag, its config or its
    /// environment.
    DidNotStart,
    UnknownModel,
    /// Anything else, such as a prompt that is too long. Waiting will not help, but another
    /// attempt might.
    Other,
    /// The agent was at work, and reached a limit on one call's turns, output or money.
    CallLimit,
}

impl FailureClass {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Transient => "transient",
            Self::UsageLimit { .. } => "usage-limit",
            Self::NotSignedIn => "not-signed-in",
            Self::NoCredit => "no-credit",
            Self::DidNotStart => "did-not-start",
            Self::UnknownModel => "unknown-model",
            Self::Other => "other",
            Self::CallLimit => "call-limit",
        }
    }

    /// Classifies an error by its HTTP status, for when the CLI gives it no name.
    pub(crate) fn of_status(status: Option<u64>) -> Self {
        match status {
            Some(401 | 403) => Self::NotSignedIn,
            Some(402) => Self::NoCredit,
            Some(404) => Self::UnknownModel,
            Some(408 | 429 | 500..=599) => Self::Transient,
            _ => Self::Other,
        }
    }
}

//! The one event type that every CLI's stream is turned into.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Step(Step),
    /// The whole call's usage so far. It replaces any earlier figure.
    Usage(Usage),
    /// The CLI bills the API key in this environment variable.
    BillsApiKey(String),
    /// zurdo's MCP server is in this state, and of no use.
    ServerFailed(String),
    /// The CLI's last word, with the reason if the call failed.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Cached tokens included.
    pub input: u64,
    pub output: u64,
    pub cache_write: u64,
    pub cache_read: u64,
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            input: sum.input.saturating_add(part.input),
            output: sum.output.saturating_add(part.output),
            cache_write: sum.cache_write.saturating_add(part.cache_write),
            cache_read: sum.cache_read.saturating_add(part.cache_read),
        })
    }
}

/// What a CLI reported of its own consumption.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub tokens: Option<Tokens>,
    pub premium_requests: Option<f64>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub class: FailureClass,
    /// In the CLI's words.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureClass {
    /// A 429, a 5xx or a dropped connection.
    Transient,
    UsageLimit {
        resets_at: Option<Timestamp>,
    },
    NotSignedIn,
    NoCredit,
    /// The CLI exited with only a complaint on stderr: it refuses a flag, its config or its surroundings.
    DidNotStart,
    UnknownModel,
    /// Anything else, such as a prompt that is too long. Waiting will not help, but another attempt might.
    Other,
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
        }
    }

    /// For an error that the CLI gives no name to.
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

//! Signs in one call that the trouble may lie with the agent's CLI, and not with the task.

use zurdo_compiler::ProviderKind;
use zurdo_host::process::Ending;
use zurdo_host::{first_bytes, last_bytes, printable};
use zurdo_providers::FailureClass;

use super::{Answer, Route};

const QUOTED_BYTES: usize = 400;

/// How a call ended that did not end as a working agent's does.
pub(super) struct Symptom {
    /// It completes the sentence "the CLI …", and quotes the CLI where it said anything.
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// No command could run, which no other task would change.
    NoCommands,
    Denied,
    /// An unknown error, or silence.
    Unexplained,
}

impl Symptom {
    pub(super) fn of(route: &Route, answer: &Answer) -> Option<Self> {
        let outcome = &answer.outcome;
        if let Some(error) = outcome.commands.why_none_ran() {
            return Some(Self {
                text: format!("cannot run any command: {}", printable(error)),
                kind: Kind::NoCommands,
            });
        }
        if let Some(text) = bad_ending(route, answer) {
            return Some(Self {
                text: printable(&text),
                kind: Kind::Unexplained,
            });
        }
        if outcome.denied.is_empty() || outcome.commands.any_succeeded() {
            return None;
        }
        let tools = Vec::from_iter(outcome.denied.iter().cloned()).join(", ");
        Some(Self {
            text: format!("denied the agent's tool calls: {}", printable(&tools)),
            kind: Kind::Denied,
        })
    }

    /// Equal for calls that end alike. It leaves out the model, and words with a digit or a slash,
    /// which are ids, times and paths. An error that names its task stays that task's own.
    pub(super) fn key(&self, model: &str, task_id: Option<&str>) -> String {
        if self.kind == Kind::Denied {
            return "denied".to_owned();
        }
        let is_separator = |c: char| !c.is_alphanumeric() && !"-_/".contains(c);
        let is_incidental = |c: char| c.is_ascii_digit() || c == '/';
        let mut words = Vec::new();
        for word in self.text.split(is_separator) {
            let is_steady = !word.is_empty() && word != model && !word.contains(is_incidental);
            if is_steady || Some(word) == task_id {
                words.push(word);
            }
        }
        words.join(" ")
    }
}

fn bad_ending(route: &Route, answer: &Answer) -> Option<String> {
    let outcome = &answer.outcome;
    if let Some(failure) = &outcome.failure {
        if failure.class == FailureClass::CallLimit {
            return None;
        }
        let message = first_bytes(&failure.message, QUOTED_BYTES);
        return Some(format!("reported an error: {message}"));
    }

    let is_plain = route.provider.kind == ProviderKind::Command;
    let mut said = outcome.stderr_end.as_str();
    if is_plain && said.is_empty() {
        said = outcome.reply.as_deref().unwrap_or_default().trim();
    }
    let ending = match answer.ending {
        // A script owes no reply, and its exit code is often just that of its last test.
        Ending::Exited(0) if is_plain => return None,
        Ending::Exited(1) if is_plain && said.is_empty() => return None,
        Ending::Exited(code @ 1..) => format!("exited with {code}"),
        _ if outcome.has_worked => return None,
        Ending::TimedOut => "gave no answer before its timeout".to_owned(),
        _ => outcome.why_no_reply()?,
    };
    if said.is_empty() {
        return Some(ending);
    }
    Some(format!("{ending}: {}", last_bytes(said, QUOTED_BYTES)))
}

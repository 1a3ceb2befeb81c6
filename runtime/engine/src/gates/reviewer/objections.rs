//! Turning the reviewer's answer into doubts.

use serde::Deserialize;
use zurdo_host::{first_bytes, printable};

use super::prompt::{Prompt, without_sign};
use crate::gates::changes::Changes;
use crate::gates::doubts::hunks::{self, Focus};
use crate::model::{Basis, Doubt, DoubtKind, Flag, Flags};

/// More would only be accepted unread.
const MAX_OBJECTIONS: usize = 10;
const TEXT_BYTES: usize = 500;

#[derive(Deserialize)]
pub(super) struct Answer {
    objections: Vec<Objection>,
}

#[derive(Deserialize)]
struct Objection {
    #[serde(default)]
    path: Option<String>,
    quote: String,
    reason: String,
}

/// An objection whose quote is made up is only flagged.
pub(super) fn doubts(
    answer: Answer,
    prompt: &Prompt,
    changes: &Changes,
    flags: &mut Flags,
) -> Vec<Doubt> {
    let quotable = squeezed(&prompt.quotable);
    let mut raised = Vec::new();
    for objection in answer.objections {
        let quote = squeezed(&objection.quote);
        if quote.is_empty() || !quotable.contains(&quote) {
            let reason = one_line(&objection.reason);
            flags.raise(Flag::Unquoted, reason);
        } else if raised.len() < MAX_OBJECTIONS {
            let doubt = doubt_of(&objection, changes);
            raised.extend((!raised.contains(&doubt)).then_some(doubt));
        }
    }
    raised
}

fn doubt_of(objection: &Objection, changes: &Changes) -> Doubt {
    let path = path_of(objection, changes);
    let sentence = format!(
        "The reviewer objects to \"{}\": {}",
        one_line(&objection.quote),
        one_line(&objection.reason)
    );
    let mut doubt = Doubt::new(DoubtKind::Reviewer, &path, sentence, Basis::Opinion);
    let Some(file) = changes.file(&path) else {
        return doubt;
    };
    let mut quoted_lines = objection.quote.lines().map(|it| squeezed(without_sign(it)));
    let first = quoted_lines.find(|it| !it.is_empty()).unwrap_or_default();
    let mut lines = file.new.lines();
    let line = lines.position(|line| squeezed(line).contains(&first));
    let focus = line.map_or(Focus::Start, |index| Focus::NewLine(index + 1));
    doubt.line = line.map(|index| index as u32 + 1);
    doubt.hunk = hunks::of_texts(&path, &file.old, &file.new, &focus).text;
    doubt
}

/// The model may write the path as the diff does, or leave it out.
fn path_of(objection: &Objection, changes: &Changes) -> String {
    let written = one_line(objection.path.as_deref().unwrap_or_default());
    let is_meant = |path: &&String| {
        ["", "a/", "b/", "./"]
            .iter()
            .any(|it| written == format!("{it}{path}"))
    };
    match changes.paths.iter().find(is_meant) {
        Some(path) => path.clone(),
        None if written.is_empty() => changes.paths.first().cloned().unwrap_or(".".to_owned()),
        None => written,
    }
}

/// A model does not keep line breaks and indentation.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn one_line(text: &str) -> String {
    printable(first_bytes(&squeezed(text), TEXT_BYTES))
}

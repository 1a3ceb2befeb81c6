use super::Subject;
use crate::diagnostic::Finding;
use crate::text::excerpt;
use crate::{Check, FileCheck, Hint, HttpCheck};

lint! {
    /// Hints that cannot all hold, within a task or against a standing rule.
    ///
    /// The task can never pass, and would use up all its attempts. The lint reports only what is certain from the hints
    /// themselves: a file that must both be there and be absent, one pattern that must both match and not, two counts that
    /// exclude each other, a `no-grep` whose pattern matches every file, or `contains` on a `HEAD` request.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] the old module is gone [file-absent: src/old]
    /// - [ ] its parser is kept [file-exists: src/old/parser.rs]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] the old module is gone [file-absent: src/old]
    /// - [ ] its parser is kept [file-exists: src/parser.rs]
    /// ```
    "contradiction", Warn
}

/// Each hint is compared with only so many others, to keep a huge task from taking quadratic time.
const MAX_COMPARED: usize = 500;

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let can_clash = |hint: &&Hint| matches!(hint.check, Check::File(_) | Check::Structural(_));
    let hints: Vec<&Hint> = subject.hints.iter().copied().filter(can_clash).collect();
    let standing = subject
        .task
        .map_or(&[][..], |_| &subject.around.rules().standing);
    let finding = |(index, hint): (usize, &&Hint)| {
        let clashes = |other: &&Hint| other.check.contradicts(&hint.check);
        let finding = match hints[..index]
            .iter()
            .copied()
            .rev()
            .take(MAX_COMPARED)
            .find(clashes)
        {
            Some(other) => LINT
                .at(hint.span, "these two hints cannot both hold")
                .label(other.span, "the other one"),
            None => {
                let rule = excerpt(&standing.iter().take(MAX_COMPARED).find(clashes)?.source);
                LINT.at(
                    hint.span,
                    format!("this hint and the standing rule `[{rule}]` cannot both hold"),
                )
            }
        };
        Some(finding.help("change or remove one of them, or no attempt can pass"))
    };
    let alone = subject.hints.iter().filter_map(|hint| never_holds(hint));
    hints
        .iter()
        .enumerate()
        .filter_map(finding)
        .chain(alone)
        .collect()
}

fn never_holds(hint: &Hint) -> Option<Finding> {
    let (reason, help) = match &hint.check {
        Check::File(FileCheck::NoGrep(search)) if search.pattern.matches_anything() => (
            "its pattern matches the empty string, which every file has",
            "look for a stray `|`, `*` or `?`",
        ),
        Check::Http(HttpCheck {
            method,
            contains: Some(_),
            ..
        }) if method == "HEAD" => (
            "the answer to `HEAD` has no body",
            "use `GET`, or remove `contains`",
        ),
        _ => return None,
    };
    Some(
        LINT.at(hint.span, format!("this hint cannot hold: {reason}"))
            .help(help),
    )
}

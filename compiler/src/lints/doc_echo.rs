use std::collections::HashSet;

use super::Subject;
use crate::diagnostic::Finding;
use crate::{Check, Criterion, FileCheck, Hint};

lint! {
    /// A criterion whose only hint greps a prose file for a phrase from the criterion's own text.
    ///
    /// The agent can pass it by pasting the phrase. Prose files are `md`, `mdx`, `markdown`, `rst` and `adoc` files, and all
    /// under `docs/`. The lint leaves alone a pattern that looks like a name or a fact (it has a digit, `/`, `_`, `::`, a
    /// backtick, a leading `-` or a regex character), and a task that also has a `no-grep` on the file.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] the guide covers error handling [grep: error handling in docs/guide.md]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] the guide covers error handling [grep: --on-error in docs/guide.md] [manual]
    /// ```
    "doc-echo", Warn
}

const PROSE_EXTENSIONS: [&str; 5] = ["md", "mdx", "markdown", "rst", "adoc"];

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let banning = subject
        .notes
        .searches
        .iter()
        .filter(|placed| !placed.must_match);
    let rewritten: HashSet<_> = banning
        .map(|placed| placed.search.target.to_string())
        .collect();
    let finding = |criterion: &Criterion| {
        let [
            hint @ Hint {
                check: Check::File(FileCheck::Grep(search)),
                ..
            },
        ] = &criterion.hints[..]
        else {
            return None;
        };
        let (pattern, target) = (search.pattern.as_str(), search.target.to_string());
        let echoes = is_prose(&target)
            && is_phrase(pattern)
            && !rewritten.contains(&target)
            && says(&criterion.text, pattern);
        echoes.then(|| {
            LINT.at(hint.span, "this only looks for the criterion's own words in prose, so pasting them passes")
                .help("look for a fact that the text must state, such as a flag or a path, or add `[manual]`")
        })
    };
    subject
        .task
        .iter()
        .flat_map(|lowered| &lowered.task.criteria)
        .filter_map(finding)
        .collect()
}

fn is_prose(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    path.starts_with("docs/")
        || PROSE_EXTENSIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension))
}

fn is_phrase(pattern: &str) -> bool {
    let is_telling = |c: char| c.is_numeric() || r"/_`\.+*?()|[]{}^$".contains(c);
    !pattern.contains(is_telling) && !pattern.contains("::") && !pattern.starts_with('-')
}

/// As whole words, in any letter case.
fn says(text: &str, phrase: &str) -> bool {
    let (text, phrase) = (text.to_lowercase(), phrase.to_lowercase());
    text.match_indices(&phrase).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + phrase.len()..].starts_with(char::is_alphanumeric)
    })
}

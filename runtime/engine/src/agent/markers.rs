//! The lines by which an agent's reply says something to zurdo.

use std::collections::BTreeMap;
use std::path::Path;

use zurdo_host::{first_bytes, printable};

const BLOCKED: &str = "ZURDO-BLOCKED:";
const EXPLAIN: &str = "ZURDO-EXPLAIN:";
const HANDOFF: &str = "ZURDO-HANDOFF:";
const HANDOFF_BYTES: usize = 1024;
const EXPLANATIONS_KEPT: usize = 100;
const EXPLANATION_BYTES: usize = 1000;

fn is_decoration(c: char) -> bool {
    c.is_whitespace() || matches!(c, '*' | '`' | '>')
}

/// The reason that the agent gave on its last line for giving up.
pub(crate) fn blocked_reason(reply: &str) -> Option<&str> {
    let last_line = reply
        .lines()
        .map(|line| line.trim_start_matches(is_decoration))
        .rfind(|line| !line.is_empty())?;
    let reason = last_line.strip_prefix(BLOCKED)?;
    Some(reason.trim_matches(|c: char| c.is_whitespace() || c == '*'))
}

/// The agent's note for later tasks: what follows the last such marker, up to any other marker.
pub(crate) fn handoff(reply: &str) -> Option<String> {
    let mut note = Vec::new();
    let mut is_in_note = false;
    for line in reply.lines() {
        let bare = line.trim_start_matches(|c| is_decoration(c) || matches!(c, '-' | '#'));
        if let Some(rest) = bare.strip_prefix(HANDOFF) {
            note = vec![without_closing_decoration(rest)];
            is_in_note = true;
        } else if bare.starts_with(BLOCKED) || bare.starts_with(EXPLAIN) {
            is_in_note = false;
        } else if is_in_note {
            note.push(line);
        }
    }
    let note = printable(&note.join("\n"));
    let note = first_bytes(note.trim(), HANDOFF_BYTES).trim_end();
    (!note.is_empty()).then(|| note.to_owned())
}

/// Drops the end of the bold or code span around a marker, and keeps one that the note opens.
fn without_closing_decoration(rest: &str) -> &str {
    let after = rest.trim_start_matches(['*', '`']);
    if after.is_empty() || after.starts_with(char::is_whitespace) {
        after
    } else {
        rest
    }
}

/// The reason that the agent gave for each path. It worked in the tree at `root`.
pub(crate) fn explanations(reply: &str, root: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for line in reply.lines() {
        let line = line.trim_start_matches(|c| is_decoration(c) || c == '-');
        let Some((path, reason)) = line.strip_prefix(EXPLAIN).and_then(split_path) else {
            continue;
        };
        let path = Path::new(path.trim_start_matches("./"));
        let path = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
        let mut reason = reason.trim_matches(|c: char| c.is_whitespace() || c == '*');
        // The whole line may have been a code span.
        if reason.matches('`').count() % 2 == 1 {
            reason = reason.trim_end_matches('`');
        }
        if !reason.is_empty() && found.len() < EXPLANATIONS_KEPT {
            found.insert(
                path.into_owned(),
                printable(first_bytes(reason, EXPLANATION_BYTES)),
            );
        }
    }
    found
}

/// Splits `PATH: reason`. A line number or a test's name after the path is dropped.
fn split_path(text: &str) -> Option<(&str, &str)> {
    let (place, reason) = text.split_once(": ")?;
    let path = place.split(':').next()?.trim_matches(is_decoration);
    Some((path, reason))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn markdown_around_an_explanation_changes_nothing(
            bullet in "|- |> |\\* |  ",
            marker in "ZURDO-EXPLAIN:|\\*\\*ZURDO-EXPLAIN:\\*\\*",
            start in "|\\./|/repo/",
            tick in "|`",
            place in "|:12|::test_a",
            ending in "\n|\r\n",
        ) {
            let line = format!("{bullet}{marker} {tick}{start}tests/a b.py{place}{tick}: asked: 20%");
            let found = explanations(&format!("Done.{ending}{line}{ending}"), Path::new("/repo"));
            prop_assert_eq!(found, [("tests/a b.py".to_owned(), "asked: 20%".to_owned())].into());
        }

        #[test]
        fn markdown_around_a_handoff_changes_nothing(
            marker in "ZURDO-HANDOFF:|\\*\\*ZURDO-HANDOFF:\\*\\*|`ZURDO-HANDOFF:`|## ZURDO-HANDOFF:",
            gap in " |\n|\r\n\r\n",
            after in "|\n|\nZURDO-EXPLAIN: a.py: why\nBye.",
        ) {
            let reply = format!("ZURDO-HANDOFF: old\nDone.\n{marker}{gap}`f` is new.\n- and g{after}");
            prop_assert_eq!(handoff(&reply), Some("`f` is new.\n- and g".to_owned()));
        }

        #[test]
        fn a_handoff_is_short_and_never_blank(junk in "(ZURDO-HANDOFF:|[ `*é\n\x1b]|é{400}){0,12}") {
            let note = handoff(&junk);
            prop_assert!(note.is_none_or(|it| it.len() <= HANDOFF_BYTES && !it.trim().is_empty()));
        }

        #[test]
        fn junk_gives_no_empty_reason(junk in "(ZURDO-EXPLAIN:|[ :`*é\n/a.]){0,30}") {
            prop_assert!(explanations(&junk, Path::new("/")).values().all(|it| !it.is_empty()));
        }
    }
}

use super::Subject;
use crate::diagnostic::Finding;
use crate::notes::PlacedSearch;
use crate::text::excerpt;

lint! {
    /// A pattern wrapped in quotes, or that of a `no-grep` in backticks.
    ///
    /// No shell reads a `grep` or `no-grep` hint, so the quotes are part of the pattern: the `grep` stays red, and the
    /// `no-grep` passes falsely. If they are meant, write the first as a class, `["]`.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] nothing is left to do [no-grep: "TODO" in src/**]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] nothing is left to do [no-grep: TODO in src/**]
    /// ```
    "quoted-pattern", Warn
}

const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let finding = |placed: &PlacedSearch| {
        let pattern = placed.search.pattern.as_str();
        // `"a": "b"` starts and ends with a quote, but is not wrapped in one pair.
        let unquoted = |(open, close)| {
            let inner = pattern.strip_prefix(open)?.strip_suffix(close)?;
            (!inner.is_empty() && !inner.contains([open, close])).then_some((open, inner))
        };
        // A `grep` is often after a code span in markdown.
        let backticks = (!placed.must_match).then_some(('`', '`'));
        let (quote, inner) = QUOTES.into_iter().chain(backticks).find_map(unquoted)?;
        let help = format!(
            "write `{}`; if the quotes are meant, write the first as `[{quote}]`",
            excerpt(inner)
        );
        Some(
            LINT.at(
                placed.pattern,
                "these quotes are part of the pattern, and must be in the file too",
            )
            .help(help),
        )
    };
    subject.notes.searches.iter().filter_map(finding).collect()
}

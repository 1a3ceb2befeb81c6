use super::Subject;
use crate::diagnostic::Finding;
use crate::notes::PlacedSearch;

lint! {
    /// `\|` between two words of a pattern.
    ///
    /// To the `grep` program that means "or", but here it is a bar, so a `no-grep` passes falsely. If a bar is meant, write
    /// `[|]`.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] nothing is left to do [no-grep: TODO\|FIXME in src/**]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] nothing is left to do [no-grep: TODO|FIXME in src/**]
    /// ```
    "escaped-bar", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let joins_words = |placed: &&PlacedSearch| {
        let parts: Vec<&str> = placed.search.pattern.as_str().split(r"\|").collect();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        // The cells of a table and the parameters of a closure have a bar at each end.
        parts.len() > 1
            && parts
                .array_windows()
                .all(|[left, right]| left.ends_with(is_word) && right.starts_with(is_word))
    };
    let finding = |placed: &PlacedSearch| {
        LINT.at(
            placed.pattern,
            r"`\|` matches a bar, and not either of the words",
        )
        .help("write `|` for either word, and `[|]` for a bar")
    };
    subject
        .notes
        .searches
        .iter()
        .filter(joins_words)
        .map(finding)
        .collect()
}

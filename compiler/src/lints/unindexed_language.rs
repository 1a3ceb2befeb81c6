use super::Subject;
use crate::config::LANGUAGES;
use crate::diagnostic::Finding;
use crate::{Check, Hint, Language, RepoPath};

lint! {
    /// A `symbol`, `references` or `callers` hint on a file whose language is not in `lumen.languages`.
    ///
    /// The index never reads that file, so the hint cannot pass. Add the language, or use `grep` if the index does not know
    /// it.
    ///
    /// Wrong:
    ///
    /// ```toml
    /// [lumen]
    /// enabled = true
    /// languages = ["rust"]
    /// ```
    ///
    /// ```markdown
    /// - [ ] it loads [symbol: function load in app.py]
    /// ```
    ///
    /// Right:
    ///
    /// ```toml
    /// [lumen]
    /// enabled = true
    /// languages = ["rust", "python"]
    /// ```
    ///
    /// ```markdown
    /// - [ ] it loads [symbol: function load in app.py]
    /// ```
    "unindexed-language", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let Some(indexed) = &subject.around.rules().languages else {
        return Vec::new();
    };
    let finding = |hint: &&Hint| {
        let Check::Structural(check) = &hint.check else {
            return None;
        };
        let file = check
            .files()
            .find(|file| language(file).is_none_or(|language| !indexed.contains(&language)))?;
        let help = match LANGUAGES
            .iter()
            .find(|(_, known)| Some(*known) == language(file))
        {
            Some((name, _)) => format!("add `{name}` to `lumen.languages`"),
            None => "the index does not know its language; use a `grep` hint".to_owned(),
        };
        Some(
            LINT.at(
                hint.span,
                format!("{file} is not indexed, so this hint cannot pass"),
            )
            .help(help),
        )
    };
    subject.hints.iter().filter_map(finding).collect()
}

fn language(file: &RepoPath) -> Option<Language> {
    match file.as_str().rsplit_once('.')?.1 {
        "rs" => Some(Language::Rust),
        "py" | "pyi" => Some(Language::Python),
        "go" => Some(Language::Go),
        "ts" | "tsx" | "mts" | "cts" => Some(Language::TypeScript),
        "js" | "jsx" | "mjs" | "cjs" => Some(Language::JavaScript),
        _ => None,
    }
}

use std::fmt;
use std::sync::{Arc, OnceLock};

use globset::{ErrorKind, GlobBuilder, GlobSet};

use super::{PathError, RepoPath};

const WILDCARDS: [char; 3] = ['*', '?', '{'];
const MAX_BYTES: usize = 1024;
/// globset recurses on nested braces, and its regex has a nesting limit.
const MAX_ALTERNATIONS: usize = 32;

/// A pattern over repository paths, anchored at the root. `*` stays inside a segment, `**` crosses segments,
/// `{a,b}` alternates, and square brackets are literal.
#[derive(Clone)]
pub struct Glob(Arc<Inner>);

struct Inner {
    source: RepoPath,
    /// `None` for a plain path.
    parsed: Option<globset::Glob>,
    /// Built on first use: most compiles never match anything.
    matcher: OnceLock<Option<GlobSet>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GlobError {
    #[error("a glob cannot start with `!`")]
    Negated,
    #[error("the glob is too long")]
    TooLong,
    #[error("a brace has no partner")]
    UnpairedBrace,
    #[error(transparent)]
    Path(#[from] PathError),
    #[error("{0}")]
    Syntax(String),
}

impl Glob {
    pub fn new(glob: &str) -> Result<Self, GlobError> {
        if glob.starts_with('!') {
            return Err(GlobError::Negated);
        }
        if glob.len() > MAX_BYTES || glob.matches('{').count() > MAX_ALTERNATIONS {
            return Err(GlobError::TooLong);
        }
        let source = RepoPath::written(glob)?;
        let parsed = Self::is_wild(source.as_str())
            .then(|| parse(source.as_str()))
            .transpose()?;
        Ok(Self(Arc::new(Inner {
            source,
            parsed,
            matcher: OnceLock::new(),
        })))
    }

    pub(crate) fn is_wild(text: &str) -> bool {
        text.contains(WILDCARDS)
    }

    pub fn as_str(&self) -> &str {
        self.0.source.as_str()
    }

    pub fn has_wildcards(&self) -> bool {
        self.0.parsed.is_some()
    }

    pub fn is_match(&self, path: &str) -> bool {
        let Some(parsed) = &self.0.parsed else {
            return path == self.as_str();
        };
        // Most paths are ruled out without the cost of a matcher.
        let folder = self.literal_prefix();
        if !folder.contains('\\') && !path.starts_with(folder) {
            return false;
        }
        let matcher = self.0.matcher.get_or_init(|| GlobSet::new([parsed]).ok());
        matcher
            .as_ref()
            .is_some_and(|matcher| matcher.is_match(path))
    }

    /// The folder before the first wildcard, without a final `/`; for a plain path, its parent. `""` is the root.
    pub fn literal_prefix(&self) -> &str {
        let literal = self.as_str().split(WILDCARDS).next().unwrap_or_default();
        literal.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// Matching as in a frozen list, where a plain path also stands for everything under it.
    pub fn covers(&self, path: &str) -> bool {
        if self.has_wildcards() {
            return self.is_match(path);
        }
        self.as_str() == "."
            || path
                .strip_prefix(self.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

fn parse(source: &str) -> Result<globset::Glob, GlobError> {
    let mut escaped = String::with_capacity(source.len());
    let mut after_backslash = false;
    for c in source.chars() {
        if matches!(c, '[' | ']') && !after_backslash {
            escaped.push('\\');
        }
        escaped.push(c);
        after_backslash = c == '\\' && !after_backslash;
    }
    GlobBuilder::new(&crossing(&escaped))
        .literal_separator(true)
        .backslash_escape(true)
        .empty_alternates(true)
        .build()
        .map_err(|error| match error.kind() {
            // globset's own advice is to escape with square brackets, which are literal here.
            ErrorKind::UnclosedAlternates | ErrorKind::UnopenedAlternates => {
                GlobError::UnpairedBrace
            }
            other => GlobError::Syntax(other.to_string()),
        })
}

/// To globset, a `**` that is only part of a segment, as in `src/**.rs`, is a plain `*`. This spells out the crossing.
fn crossing(glob: &str) -> String {
    let mut parts = glob.split("**");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |before, after| {
        let is_escaped = before.ends_with('\\');
        let is_segment =
            (before.is_empty() || before.ends_with(['/', '{', ','])) && after.starts_with('/');
        let is_tail = before.ends_with('/') && after.is_empty();
        before
            + if is_escaped || is_segment || is_tail {
                "**"
            } else {
                "{*,*/**/*}"
            }
            + after
    })
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Glob {}

impl fmt::Debug for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Glob").field(&self.as_str()).finish()
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

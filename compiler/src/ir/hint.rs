use std::fmt;
use std::time::Duration;

use super::{Glob, Pattern, RepoPath, StructuralCheck};
use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// Canonical text without the brackets: `grep: a in b`, `manual`.
    pub source: String,
    pub check: Check,
    pub span: Span,
}

impl Hint {
    /// `shell`, `no-grep` and so on.
    pub fn kind(&self) -> &str {
        self.source.split(':').next().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    Shell {
        command: String,
        timeout: Option<Duration>,
    },
    Http(HttpCheck),
    File(FileCheck),
    Structural(StructuralCheck),
    Manual,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HttpCheck {
    /// In upper case.
    pub method: String,
    pub url: String,
    pub status: u16,
    /// Unescaped.
    pub contains: Option<String>,
    /// Names and values. A value may have `${NAME}` in it.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileCheck {
    Exists(RepoPath),
    Absent(RepoPath),
    Grep(Search),
    NoGrep(Search),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    pub pattern: Pattern,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    File(RepoPath),
    Glob(Glob),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.fmt(f),
            Self::Glob(glob) => glob.fmt(f),
        }
    }
}

/// A hint that holds for the whole repository. Its span lies in the config file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StandingRule {
    pub hint: Hint,
    pub why: String,
}

//! One model of a problem, for every renderer.

mod finding;
mod render;
mod source;

use std::sync::Arc;

pub(crate) use finding::Finding;
use serde::ser::SerializeStruct;
pub use source::{Position, Source};

use crate::Span;

/// For one file. Nobody reads more, and a file of junk can have millions.
pub(crate) const MAX_DIAGNOSTICS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// Advice, which only `analyze` and editors show.
    Info,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    /// For a lint, its family, which equals `code`.
    pub family: Option<&'static str>,
    pub message: String,
    pub source: Arc<Source>,
    pub span: Span,
    /// Related places in the same file. A label on `span` itself annotates it.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    /// Present only when it is certain.
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// One replacement in the diagnostic's file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The "did you mean" of the help line as an edit. Unlike a fix, it is a guess that someone must confirm.
    pub fn suggestion(&self) -> Option<Fix> {
        let meant = self
            .help
            .as_deref()?
            .strip_prefix("did you mean `")?
            .strip_suffix("`?")?;
        let written = self.span.of(self.source.text());
        let word = written.trim_matches(['"', '\'']);
        // A hint in a TOML string with escapes is marked as a whole.
        (!word.is_empty() && !word.contains('[')).then(|| Fix {
            span: self.span,
            replacement: written.replace(word, meant),
        })
    }

    fn serialize_range<S: SerializeStruct>(&self, span: Span, out: &mut S) -> Result<(), S::Error> {
        let (start, end) = (
            self.source.position(span.start),
            self.source.position(span.end),
        );
        out.serialize_field("line", &start.line)?;
        out.serialize_field("column", &start.column)?;
        out.serialize_field("end_line", &end.line)?;
        out.serialize_field("end_column", &end.column)
    }
}

/// The "finding" of the JSON output. An end position is that of the first character after the span.
impl serde::Serialize for Diagnostic {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Finding", 11)?;
        out.serialize_field("severity", self.severity.as_str())?;
        out.serialize_field("code", self.code)?;
        out.serialize_field("family", &self.family)?;
        out.serialize_field("message", &self.message)?;
        out.serialize_field("file", self.source.path())?;
        self.serialize_range(self.span, &mut out)?;
        out.serialize_field("help", &self.help)?;
        out.serialize_field("fix", &self.fix.as_ref().map(|fix| PlacedFix(self, fix)))?;
        out.end()
    }
}

struct PlacedFix<'a>(&'a Diagnostic, &'a Fix);

impl serde::Serialize for PlacedFix<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(diagnostic, fix) = self;
        let mut out = serializer.serialize_struct("Fix", 5)?;
        diagnostic.serialize_range(fix.span, &mut out)?;
        out.serialize_field("replacement", &fix.replacement)?;
        out.end()
    }
}

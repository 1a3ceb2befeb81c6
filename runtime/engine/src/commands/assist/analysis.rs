//! One version of a PRD, with all that is wrong with it.

use std::sync::Arc;

use zurdo_compiler::{Compiler, Diagnostic, Plan, Scrutiny, Severity, Source};

use crate::advice::lessons::Library;
use crate::commands::authoring;
use crate::{Prd, Project};

/// Compiles versions of one PRD with every lint, the obligations among the lessons included.
pub struct Examiner<'a> {
    pub(super) prd: &'a Prd,
    pub library: Library,
    compiler: Compiler,
}

#[derive(Clone, Debug)]
pub struct Analysis {
    pub(super) source: Arc<Source>,
    /// There is a plan even if a lint has been made an error.
    pub plan: Option<Plan>,
    /// The config's and then the PRD's, each in source order.
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Examiner<'a> {
    pub fn new(project: &Project, prd: &'a Prd, strict: bool) -> Self {
        let mut compiler = authoring::compiler(project, Scrutiny::Advise);
        compiler.set_strict(strict);
        let library = Library::load(
            project,
            &compiler.config().config.unwrap_or_default().reason,
        );
        Self {
            prd,
            compiler: compiler.with_lessons(library.obligations()),
            library,
        }
    }

    pub fn examine(&mut self, bytes: &[u8]) -> Analysis {
        let compilation = self.compiler.compile_despite_lints(self.prd.name(), bytes);
        let source = Source::new(self.prd.name(), String::from_utf8_lossy(bytes).into());
        Analysis {
            source,
            plan: compilation.plan,
            diagnostics: compilation.diagnostics,
        }
    }
}

impl Analysis {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Moves the findings to `path`, for a version that is kept in another file than the one that
    /// it was compiled as.
    pub fn relabel(&mut self, path: &str) {
        let source = Source::new(path, self.source.text().into());
        for diagnostic in &mut self.diagnostics {
            if diagnostic.source.path() == self.source.path() {
                diagnostic.source = Arc::clone(&source);
            }
        }
        self.source = source;
    }

    /// The findings that an edit of the PRD could answer. Only a person may say that a draft has
    /// been reviewed.
    pub(super) fn mendable(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|it| it.source.path() == self.source.path() && it.code != "unreviewed-scaffold")
    }

    /// Counts the mendable errors, and the mendable errors and warnings together. Less is better.
    pub(super) fn score(&self) -> (usize, usize) {
        let mut errors = 0;
        let mut findings = 0;
        for diagnostic in self.mendable() {
            if diagnostic.is_error() {
                errors += 1;
            }
            if diagnostic.severity != Severity::Info {
                findings += 1;
            }
        }
        (errors, findings)
    }
}

/// A finding as a model is told of it: by its line's text, since it cannot count lines.
pub(super) fn quoted(diagnostic: &Diagnostic) -> serde_json::Value {
    let Diagnostic {
        source,
        span,
        code,
        message,
        help,
        ..
    } = diagnostic;
    let line = source.line(source.line_index(span.start));
    let line = zurdo_host::first_bytes(line.of(source.text()), 500);
    serde_json::json!({"code": code, "message": message, "help": help, "line": line})
}

use std::sync::Arc;

use super::{Diagnostic, Fix, Label, Severity, Source};
use crate::Span;

/// A diagnostic that is not yet tied to a file, so that it can be cached with spans relative to its task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    pub(crate) code: &'static str,
    pub(crate) is_lint: bool,
    /// The plan cannot be run with this, whatever level its lint is given.
    pub(crate) blocks_run: bool,
    pub(crate) message: String,
    pub(crate) span: Span,
    pub(crate) labels: Vec<Label>,
    pub(crate) help: Option<String>,
    pub(crate) fix: Option<Fix>,
}

impl Finding {
    pub(crate) fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            is_lint: false,
            blocks_run: false,
            message: message.into(),
            span,
            labels: Vec::new(),
            help: None,
            fix: None,
        }
    }

    pub(crate) fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(code, span, message)
        }
    }

    /// A lint's finding that is an error unless the config or a comment says otherwise.
    pub(crate) fn denied(self) -> Self {
        Self {
            severity: Severity::Error,
            ..self
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(crate) fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label {
            span,
            message: message.into(),
        });
        self
    }

    pub(crate) fn fix(self, span: Span, replacement: impl Into<String>) -> Self {
        Self {
            fix: Some(Fix {
                span,
                replacement: replacement.into(),
            }),
            ..self
        }
    }

    /// Offers `replacement` for the finding's own span, as both help and fix.
    pub(crate) fn rewrite(self, replacement: impl Into<String>) -> Self {
        let (span, replacement) = (self.span, replacement.into());
        self.help(format!("write `{}`", crate::text::excerpt(&replacement)))
            .fix(span, replacement)
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn moved(mut self, place: impl Fn(Span) -> Span) -> Self {
        let labels = self.labels.iter_mut().map(|label| &mut label.span);
        for span in labels
            .chain(self.fix.as_mut().map(|fix| &mut fix.span))
            .chain([&mut self.span])
        {
            *span = place(*span);
        }
        self
    }

    pub(crate) fn in_file(self, source: &Arc<Source>) -> Diagnostic {
        let Self {
            severity,
            code,
            is_lint,
            blocks_run: _,
            message,
            span,
            labels,
            help,
            mut fix,
        } = self;
        if let Some(fix) = fix.as_mut().filter(|fix| fix.replacement == "\n") {
            source.line_ending().clone_into(&mut fix.replacement);
        }
        let (family, source) = (is_lint.then_some(code), Arc::clone(source));
        Diagnostic {
            severity,
            code,
            family,
            message,
            source,
            span,
            labels,
            help,
            fix,
        }
    }
}

//! From a file's findings to the diagnostics that its author sees.

use std::sync::Arc;

use crate::diagnostic::{Finding, MAX_DIAGNOSTICS};
use crate::lints::{Levels, Silenced};
use crate::resolve::fold_repeats;
use crate::{Diagnostic, Severity, Source, Span};

/// The findings about one file, before lint levels are applied.
pub(crate) struct FileFindings {
    pub(crate) source: Arc<Source>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) silenced: Silenced,
    /// The file was written for some other tool.
    pub(crate) is_foreign: bool,
}

impl FileFindings {
    pub(crate) fn new(source: Arc<Source>, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.span.start);
        Self {
            source,
            findings,
            silenced: Silenced::default(),
            is_foreign: false,
        }
    }

    /// The findings that are not allowed, each at its level.
    pub(crate) fn judged(&self, levels: Levels<'_>, to_run: bool) -> Vec<Finding> {
        let judge = |finding: &Finding| match finding.clone() {
            finding if to_run && finding.blocks_run => Some(Finding {
                severity: Severity::Error,
                ..finding
            }),
            finding if self.silenced.covers(&finding) => None,
            finding => levels.apply(finding),
        };
        self.findings.iter().filter_map(judge).collect()
    }

    pub(crate) fn diagnostics(&self, levels: Levels<'_>, to_run: bool) -> Vec<Diagnostic> {
        let mut findings = self.judged(levels, to_run);
        if self.is_foreign {
            findings = fold_repeats(findings, &self.source);
        }
        if findings.len() > MAX_DIAGNOSTICS {
            let rest = findings.split_off(MAX_DIAGNOSTICS);
            let summary = if rest.iter().any(Finding::is_error) {
                Finding::error
            } else {
                Finding::warning
            };
            let message = "there are too many problems to list those from here on";
            findings.push(
                summary("limit-exceeded", Span::at(rest[0].span.start), message)
                    .help("fix those above first"),
            );
        }
        findings
            .into_iter()
            .map(|finding| finding.in_file(&self.source))
            .collect()
    }
}

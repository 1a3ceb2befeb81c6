//! The compiler's diagnostics in the protocol's form.

use std::io;

use gen_lsp_types::{
    self as lsp, DiagnosticRelatedInformation, DiagnosticSeverity, Location,
    PublishDiagnosticsParams, Uri,
};
use lsp_server::Notification;
use zurdo_compiler::{Diagnostic, Label, Severity};

use super::document::Encoding;
use super::frames::send;

pub(super) fn publish(
    uri: &Uri,
    version: Option<i32>,
    found: &[Diagnostic],
    encoding: Encoding,
) -> io::Result<()> {
    let diagnostics = found
        .iter()
        .map(|diagnostic| convert(diagnostic, uri, encoding))
        .collect();
    let params = PublishDiagnosticsParams {
        uri: uri.clone(),
        version,
        diagnostics,
    };
    send(Notification::new(
        "textDocument/publishDiagnostics".to_owned(),
        params,
    ))
}

pub(super) fn convert(diagnostic: &Diagnostic, uri: &Uri, encoding: Encoding) -> lsp::Diagnostic {
    let Diagnostic {
        code,
        message,
        source,
        labels,
        help,
        ..
    } = diagnostic;
    let related = |Label { span, message }: &Label| {
        DiagnosticRelatedInformation::new(
            Location::new(uri.clone(), encoding.range(source, *span)),
            message.clone(),
        )
    };
    lsp::Diagnostic {
        range: encoding.range(source, diagnostic.span),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Info => DiagnosticSeverity::Information,
        }),
        code: Some((*code).to_owned().into()),
        source: Some("zurdo".to_owned()),
        message: crate::findings::with_help(message, help.as_deref()).into(),
        related_information: (!labels.is_empty()).then(|| labels.iter().map(related).collect()),
        ..Default::default()
    }
}

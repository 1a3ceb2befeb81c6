//! The requests that only look.

use gen_lsp_types::{
    DocumentSymbol, Hover, Location, MarkupContent, MarkupKind, Position, Range, ReferenceParams,
    SymbolKind, TextDocumentPositionParams,
};
use serde::de::IgnoredAny;
use zurdo_compiler::{OutlineItem, OutlineKind};
use zurdo_engine::{Prd, authoring};

use super::document::Document;
use super::server::{Refusal, Subject};
use super::symbols;
use crate::uri;

pub(super) fn hover(
    mut subject: Subject<'_>,
    params: TextDocumentPositionParams,
) -> Result<Option<Hover>, Refusal> {
    let document = subject.document;
    // "Holds now" must not be half a second old.
    subject.repository.look_for_changes(false);
    let offset = document.offset(params.position);
    let Some(mut hover) = subject.editor().hover(offset) else {
        return Ok(None);
    };
    hover
        .lines
        .extend(symbols::hover(&mut subject, offset).into_iter().flatten());
    if let Some(task) = &hover.task {
        let project = &subject.repository.project;
        let status = authoring::last_status(
            project,
            &Prd::locate(project, &project.root().join(document.name())),
            task,
        );
        hover.lines.push(format!(
            "Last status: {}",
            status.map_or("not run", |status| status.as_str())
        ));
    }
    // As plain text, so that nothing in the PRD or a searched file becomes a link or an image.
    let contents = MarkupContent::new(MarkupKind::PlainText, hover.lines.join("\n")).into();
    Ok(Some(Hover {
        contents,
        range: Some(document.range(hover.span)),
    }))
}

pub(super) fn definition(
    mut subject: Subject<'_>,
    params: TextDocumentPositionParams,
) -> Result<Option<Location>, Refusal> {
    let (document, offset) = (subject.document, subject.document.offset(params.position));
    let line = symbols::definition(&mut subject, offset).map_or(0, |symbol| symbol.start.line - 1);
    let (editor, start) = (subject.editor(), Position::new(line, 0));
    let in_file = |path| {
        Location::new(
            uri::of_file(&document.root.join(format!("{path}"))).into(),
            Range::new(start, start),
        )
    };
    Ok(match editor.id_at(offset) {
        Some(id) => id.definition.map(|span| document.location(span)),
        None => editor.file_at(offset).map(in_file),
    })
}

pub(super) fn references(
    mut subject: Subject<'_>,
    params: ReferenceParams,
) -> Result<Vec<Location>, Refusal> {
    let document = subject.document;
    let id = subject
        .editor()
        .id_at(document.offset(params.text_document_position_params.position));
    let spans = id.into_iter().flat_map(|id| {
        id.definition
            .filter(|_| params.context.include_declaration)
            .into_iter()
            .chain(id.uses)
    });
    Ok(spans.map(|span| document.location(span)).collect())
}

pub(super) fn outline(
    mut subject: Subject<'_>,
    _: IgnoredAny,
) -> Result<Vec<DocumentSymbol>, Refusal> {
    let document = subject.document;
    Ok(subject
        .editor()
        .outline()
        .into_iter()
        .map(|item| symbol(document, item))
        .collect())
}

fn symbol(document: &Document, item: OutlineItem) -> DocumentSymbol {
    let kind = match item.kind {
        OutlineKind::Task => SymbolKind::Function,
        OutlineKind::Requirement => SymbolKind::Property,
        OutlineKind::Criterion => SymbolKind::Boolean,
    };
    let children = item
        .children
        .into_iter()
        .map(|child| symbol(document, child))
        .collect();
    let (range, focus) = (document.range(item.span), document.range(item.focus));
    DocumentSymbol::new(
        item.name,
        Some(item.detail),
        kind,
        None,
        None,
        range,
        focus,
        Some(children),
    )
}

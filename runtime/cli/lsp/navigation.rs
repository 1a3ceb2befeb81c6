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
    if let Some(lines) = symbols::hover(&mut subject, offset) {
        hover.lines.extend(lines);
    }
    if let Some(task) = &hover.task {
        let project = &subject.repository.project;
        let prd = Prd::locate(project, &project.root().join(document.name()));
        let status = match authoring::last_status(project, &prd, task) {
            Some(status) => status.as_str(),
            None => "not run",
        };
        hover.lines.push(format!("Last status: {status}"));
    }
    // It is plain text, so that nothing in the PRD or a searched file becomes a link or an image.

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
    let document = subject.document;
    let offset = document.offset(params.position);
    let line = match symbols::definition(&mut subject, offset) {
        Some(symbol) => symbol.start.line - 1,
        None => 0,
    };
    let editor = subject.editor();
    if let Some(id) = editor.id_at(offset) {
        return Ok(id.definition.map(|span| document.location(span)));
    }
    let Some(path) = editor.file_at(offset) else {
        return Ok(None);
    };
    let uri = uri::of_file(&document.root.join(path.to_string()));
    let start = Position::new(line, 0);
    Ok(Some(Location::new(uri.into(), Range::new(start, start))))
}

pub(super) fn references(
    mut subject: Subject<'_>,
    params: ReferenceParams,
) -> Result<Vec<Location>, Refusal> {
    let document = subject.document;
    let offset = document.offset(params.text_document_position_params.position);
    let Some(id) = subject.editor().id_at(offset) else {
        return Ok(Vec::new());
    };
    let mut locations = Vec::new();
    if params.context.include_declaration
        && let Some(span) = id.definition
    {
        locations.push(document.location(span));
    }
    for span in id.uses {
        locations.push(document.location(span));
    }
    Ok(locations)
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
    let range = document.range(item.span);
    let focus = document.range(item.focus);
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

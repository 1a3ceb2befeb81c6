//! The requests whose answers are edits.

use gen_lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CompletionItem, CompletionItemKind,
    CompletionList, InsertTextFormat, Range, RenameParams, TextDocumentPositionParams, TextEdit,
    WorkspaceEdit,
};
use lsp_server::ErrorCode;
use serde::de::IgnoredAny;
use zurdo_compiler::{Completion, CompletionKind, Diagnostic};

use super::diagnostics::convert;
use super::document::Document;
use super::server::{Refusal, Subject};

pub(super) const QUICK_FIX: &str = "quickfix";
pub(super) const FIX_ALL: &str = "source.fixAll.zurdo";

pub(super) fn code_actions(
    subject: Subject<'_>,
    params: CodeActionParams,
) -> Result<Vec<CodeAction>, Refusal> {
    let Subject {
        document,
        repository,
        client,
    } = subject;
    let is_wanted = |kind: &str| {
        let covers = |only: &CodeActionKind| format!("{kind}.").starts_with(&format!("{only}."));
        params
            .context
            .only
            .as_ref()
            .is_none_or(|only| only.iter().any(covers))
    };
    let action = |kind: &str, title: String, edit| CodeAction {
        title,
        kind: Some(kind.to_owned().into()),
        edit: Some(workspace_edit(document, vec![edit])),
        ..Default::default()
    };
    let quick_fix = |diagnostic: &Diagnostic| {
        let fix = diagnostic.fix.clone().or_else(|| diagnostic.suggestion())?;
        let shown = convert(diagnostic, &document.uri, client.encoding);
        let is_here = shown.range.start.line <= params.range.end.line
            && params.range.start.line <= shown.range.end.line;
        let title = match diagnostic.help.as_deref() {
            Some(help) if !help.ends_with('?') => format!("Fix: {help}"),
            _ => format!("Change to `{}`", fix.replacement),
        };
        is_here.then(|| CodeAction {
            diagnostics: Some(vec![shown]),
            is_preferred: Some(diagnostic.fix.is_some()),
            ..action(QUICK_FIX, title, document.edit(fix.span, &fix.replacement))
        })
    };
    let diagnostics = repository.diagnose(document);
    let mut actions: Vec<_> = diagnostics
        .iter()
        .filter(|_| is_wanted(QUICK_FIX))
        .filter_map(quick_fix)
        .collect();
    // Editors ask on every move of the cursor, and fixing everything takes a compile or two.
    let offers_all = is_wanted(FIX_ALL) && (params.context.only.is_some() || !actions.is_empty());
    if offers_all
        && diagnostics
            .iter()
            .any(|diagnostic| diagnostic.fix.is_some())
    {
        let fixed = repository
            .compiler
            .fix(document.name(), &document.text, |_| true);
        actions.extend(
            document
                .edit_into(&fixed.text)
                .map(|edit| action(FIX_ALL, "Apply all of zurdo's fixes".to_owned(), edit)),
        );
    }
    Ok(actions)
}

pub(super) fn formatting(
    Subject {
        document,
        repository,
        ..
    }: Subject<'_>,
    _: IgnoredAny,
) -> Result<Vec<TextEdit>, Refusal> {
    let fixed = repository
        .compiler
        .fix(document.name(), &document.text, |it| {
            it.code == "non-canonical"
        });
    Ok(document.edit_into(&fixed.text).into_iter().collect())
}

pub(super) fn completion(
    mut subject: Subject<'_>,
    params: TextDocumentPositionParams,
) -> Result<CompletionList, Refusal> {
    let (document, has_snippets) = (subject.document, subject.client.has_snippets);
    let item = |Completion {
                    kind,
                    label,
                    detail,
                    text,
                    replaces,
                }| {
        let is_snippet = kind == CompletionKind::Snippet;
        let text = if is_snippet && !has_snippets {
            without_placeholders(&text)
        } else {
            text
        };
        // An editor matches what has been typed against this, and `**Eff` is not the start of `Effort`.
        let has_marks = replaces.of(&document.text).starts_with(['*', '#']);
        CompletionItem {
            filter_text: has_marks.then(|| text.lines().next().unwrap_or_default().to_owned()),
            label,
            kind: Some(match kind {
                CompletionKind::Key => CompletionItemKind::Property,
                CompletionKind::Value => CompletionItemKind::Value,
                CompletionKind::Id | CompletionKind::Symbol => CompletionItemKind::Reference,
                CompletionKind::Keyword => CompletionItemKind::Keyword,
                CompletionKind::File => CompletionItemKind::File,
                CompletionKind::Folder => CompletionItemKind::Folder,
                CompletionKind::Snippet => CompletionItemKind::Snippet,
            }),
            detail: Some(detail).filter(|detail| !detail.is_empty()),
            insert_text_format: (is_snippet && has_snippets).then_some(InsertTextFormat::Snippet),
            text_edit: Some(document.edit(replaces, &text).into()),
            ..Default::default()
        }
    };
    let offset = document.offset(params.position);
    let (mut found, symbols) = (
        subject.editor().completions(offset),
        super::symbols::completions(&mut subject, offset),
    );
    // A huge folder's list is cut short, and so is that of symbols: the editor should ask again as more is typed.
    let is_incomplete = symbols.is_some()
        || found
            .iter()
            .any(|it| matches!(it.kind, CompletionKind::File | CompletionKind::Folder));
    found.extend(symbols.into_iter().flatten());
    Ok(CompletionList {
        is_incomplete,
        items: found.into_iter().map(item).collect(),
        ..Default::default()
    })
}

/// `a ${1:b} c` becomes `a b c`.
fn without_placeholders(snippet: &str) -> String {
    let mut parts = snippet.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + &part
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ':')
            .replacen('}', "", 1)
    })
}

pub(super) fn prepare_rename(
    mut subject: Subject<'_>,
    params: TextDocumentPositionParams,
) -> Result<Option<Range>, Refusal> {
    let document = subject.document;
    Ok(subject
        .editor()
        .id_at(document.offset(params.position))
        .map(|id| document.range(id.span)))
}

pub(super) fn rename(
    mut subject: Subject<'_>,
    params: RenameParams,
) -> Result<Option<WorkspaceEdit>, Refusal> {
    let (document, editor) = (subject.document, subject.editor());
    let Some(id) = editor.id_at(document.offset(params.text_document_position_params.position))
    else {
        return Ok(None);
    };
    if let Some(objection) = editor.objection_to_rename(&id, &params.new_name) {
        return Err((ErrorCode::RequestFailed, objection));
    }
    let edits = id
        .definition
        .iter()
        .chain(&id.uses)
        .map(|&span| document.edit(span, &params.new_name));
    Ok(Some(workspace_edit(document, edits.collect())))
}

fn workspace_edit(document: &Document, edits: Vec<TextEdit>) -> WorkspaceEdit {
    WorkspaceEdit {
        changes: Some([(document.uri.clone(), edits)].into()),
        ..Default::default()
    }
}

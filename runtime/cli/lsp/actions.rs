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
use super::document::{Document, Encoding};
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
    let only = params.context.only.as_deref();
    let diagnostics = repository.diagnose(document);
    let mut actions = Vec::new();
    if is_wanted(QUICK_FIX, only) {
        for diagnostic in &diagnostics {
            actions.extend(quick_fix(
                document,
                diagnostic,
                params.range,
                client.encoding,
            ));
        }
    }
    // Editors ask on every move of the cursor, and fixing everything takes a compile or two.
    let offers_all = is_wanted(FIX_ALL, only) && (only.is_some() || !actions.is_empty());
    if offers_all && diagnostics.iter().any(|it| it.fix.is_some()) {
        let fixed = repository
            .compiler
            .fix(document.name(), &document.text, |_| true);
        if let Some(edit) = document.edit_into(&fixed.text) {
            let title = "Apply all of zurdo's fixes".to_owned();
            actions.push(action(document, FIX_ALL, title, edit));
        }
    }
    Ok(actions)
}

/// Whether the editor asks for actions of `kind`. With no list, it asks for all.
fn is_wanted(kind: &str, only: Option<&[CodeActionKind]>) -> bool {
    let Some(only) = only else {
        return true;
    };
    let kind = format!("{kind}.");
    only.iter().any(|it| kind.starts_with(&format!("{it}.")))
}

/// The fix for `diagnostic`, if it has one and lies on the lines of `range`.
fn quick_fix(
    document: &Document,
    diagnostic: &Diagnostic,
    range: Range,
    encoding: Encoding,
) -> Option<CodeAction> {
    let fix = diagnostic.fix.clone().or_else(|| diagnostic.suggestion())?;
    let shown = convert(diagnostic, &document.uri, encoding);
    if shown.range.start.line > range.end.line || range.start.line > shown.range.end.line {
        return None;
    }
    let title = match diagnostic.help.as_deref() {
        Some(help) if !help.ends_with('?') => format!("Fix: {help}"),
        _ => format!("Change to `{}`", fix.replacement),
    };
    let edit = document.edit(fix.span, &fix.replacement);
    Some(CodeAction {
        diagnostics: Some(vec![shown]),
        is_preferred: Some(diagnostic.fix.is_some()),
        ..action(document, QUICK_FIX, title, edit)
    })
}

fn action(document: &Document, kind: &str, title: String, edit: TextEdit) -> CodeAction {
    CodeAction {
        title,
        kind: Some(kind.to_owned().into()),
        edit: Some(workspace_edit(document, vec![edit])),
        ..Default::default()
    }
}

pub(super) fn formatting(subject: Subject<'_>, _: IgnoredAny) -> Result<Vec<TextEdit>, Refusal> {
    let document = subject.document;
    let compiler = &mut subject.repository.compiler;
    let fixed = compiler.fix(document.name(), &document.text, |it| {
        it.code == "non-canonical"
    });
    Ok(document.edit_into(&fixed.text).into_iter().collect())
}
pub(super) fn completion(
    mut subject: Subject<'_>,
    params: TextDocumentPositionParams,
) -> Result<CompletionList, Refusal> {
    let document = subject.document;
    let offset = document.offset(params.position);
    let mut found = subject.editor().completions(offset);
    // A huge folder's list is cut short, and so is that of symbols: the editor should ask again as
    // more is typed.
    let mut is_incomplete = found
        .iter()
        .any(|it| matches!(it.kind, CompletionKind::File | CompletionKind::Folder));
    if let Some(symbols) = super::symbols::completions(&mut subject, offset) {
        is_incomplete = true;
        found.extend(symbols);
    }
    let mut items = Vec::new();
    for completion in found {
        items.push(completion_item(
            document,
            completion,
            subject.client.has_snippets,
        ));
    }
    Ok(CompletionList {
        is_incomplete,
        items,
        ..Default::default()
    })
}

fn completion_item(document: &Document, found: Completion, has_snippets: bool) -> CompletionItem {
    let kind = match found.kind {
        CompletionKind::Key => CompletionItemKind::Property,
        CompletionKind::Value => CompletionItemKind::Value,
        CompletionKind::Id | CompletionKind::Symbol => CompletionItemKind::Reference,
        CompletionKind::Keyword => CompletionItemKind::Keyword,
        CompletionKind::File => CompletionItemKind::File,
        CompletionKind::Folder => CompletionItemKind::Folder,
        CompletionKind::Snippet => CompletionItemKind::Snippet,
    };
    let mut item = CompletionItem {
        label: found.label,
        kind: Some(kind),
        ..Default::default()
    };
    if !found.detail.is_empty() {
        item.detail = Some(found.detail);
    }
    let mut text = found.text;
    if found.kind == CompletionKind::Snippet {
        if has_snippets {
            item.insert_text_format = Some(InsertTextFormat::Snippet);
        } else {
            text = without_placeholders(&text);
        }
    }
    // An editor matches what has been typed against the label, unless there is a filter text.
    // `**Eff` is not the start of `Effort`.
    if found.replaces.of(&document.text).starts_with(['*', '#']) {
        item.filter_text = Some(text.lines().next().unwrap_or_default().to_owned());
    }
    item.text_edit = Some(document.edit(found.replaces, &text).into());
    item
}

/// `a ${1:b} c` becomes `a b c`.
fn without_placeholders(snippet: &str) -> String {
    let mut parts = snippet.split("${");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let unnumbered = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
        text += &unnumbered.replacen('}', "", 1);
    }
    text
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
    let document = subject.document;
    let offset = document.offset(params.text_document_position_params.position);
    let editor = subject.editor();
    let Some(id) = editor.id_at(offset) else {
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

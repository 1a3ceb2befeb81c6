//! What the code index adds to completion, hover and going to a definition. It reads saved files,
//! not buffers.

use zurdo_checks::structural;
use zurdo_compiler::{Completion, CompletionKind};
use zurdo_engine::index;
use zurdo_host::{Interrupts, printable};
use zurdo_index::{Symbol, View};

use super::server::Subject;

const MAX_COMPLETIONS: usize = 100;

/// `None` unless a symbol's name belongs at `offset`.
pub(super) fn completions(subject: &mut Subject<'_>, offset: usize) -> Option<Vec<Completion>> {
    let slot = subject.editor().symbol_slot(offset)?;
    let typed = slot.typed.of(&subject.document.text);
    let completion = |view: &View, symbol: &Symbol| {
        let label = match slot.kind {
            Some(_) => symbol.name.clone(),
            None => view.path_to(symbol, typed)?,
        };
        let text = if slot.kind.is_some() && !slot.has_file {
            format!("{label} in {}", symbol.file)
        } else {
            label.clone()
        };
        let detail = format!("{} in {}:{}", symbol.kind, symbol.file, symbol.start.line);
        if text.contains(char::is_control) || detail.contains(char::is_control) {
            return None;
        }
        Some(Completion {
            kind: CompletionKind::Symbol,
            label,
            detail,
            text,
            replaces: slot.typed,
        })
    };
    ask(subject, |view| {
        let found = view.completions(slot.kind.map(structural::kind), typed, MAX_COMPLETIONS);
        found
            .iter()
            .filter_map(|symbol| completion(view, symbol))
            .collect()
    })
}
/// What the structural hint at `offset` finds now.
pub(super) fn hover(subject: &mut Subject<'_>, offset: usize) -> Option<Vec<String>> {
    let check = subject.editor().structural_at(offset)?.clone();
    let result = ask(subject, |view| structural::evaluate(&check, view))?;
    let finding = result.structural.as_deref()?;
    let mut lines: Vec<String> = finding
        .symbol
        .iter()
        .chain(&finding.within)
        .map(|it| format!("Found: {it}"))
        .collect();
    if result.passed {
        lines.push("It holds now.".to_owned());
        lines.extend(finding.sites.iter().map(|site| format!("Used at: {site}")));
    } else {
        lines.push(format!("It does not hold now:\n{}", result.output()));
    }
    Some(lines.iter().map(|line| printable(line)).collect())
}

pub(super) fn definition(subject: &mut Subject<'_>, offset: usize) -> Option<Symbol> {
    let symbol = subject.editor().symbol_at(offset)?.clone();
    ask(subject, |view| {
        view.symbol_in(
            symbol.file.as_str(),
            structural::kind(symbol.kind),
            &symbol.name,
        )
        .ok()
    })?
}

/// `None` if Lumen is off or cannot be repaired.
fn ask<T: Send>(subject: &mut Subject<'_>, question: impl Fn(&View) -> T + Sync) -> Option<T> {
    let config = subject.editor().config()?.clone();
    if !config.lumen.enabled {
        return None;
    }
    let lumen = index::stored(&subject.repository.project, &config);
    match lumen.read(&Interrupts::default(), question) {
        Ok(answer) => Some(answer),
        Err(error) => {
            tracing::warn!("{error}");
            None
        }
    }
}

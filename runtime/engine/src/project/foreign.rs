//! What to say when another tool's plan is given as a PRD.

use zurdo_compiler::{Diagnostic, is_prd};
use zurdo_import::{Format, Source};

use crate::{Cause, Error, Prd};

pub fn is_foreign_plan(bytes: &[u8]) -> bool {
    !is_prd(&String::from_utf8_lossy(bytes)) && Format::of(bytes).is_some()
}

/// If `bytes` are another tool's plan, one error that says so replaces all those about the file.
pub fn name_the_format(prd: &Prd, bytes: &[u8], diagnostics: &mut Vec<Diagnostic>) {
    let untitled = diagnostics.iter().find(|it| it.code == "missing-title");
    let Some(mut untitled) = untitled.filter(|_| is_foreign_plan(bytes)).cloned() else {
        return;
    };
    // The files beside it tell more than its own text does.
    let on_disk = Source::open(prd.file()).map(|source| source.format);
    let Some(format) = on_disk.ok().or(Format::of(bytes)) else {
        return;
    };
    diagnostics.retain(|it| it.source.path() != untitled.source.path());
    untitled.message = format!("this is a plan for {format}, and not a PRD");
    untitled.help = Some(advice(prd));
    untitled.fix = None;
    diagnostics.push(untitled);
}

/// For a folder that has no PRD.
pub(crate) fn in_folder(folder: &Prd) -> Option<Error> {
    let format = Source::open(folder.file()).ok()?.format;
    let message = format!(
        "{} holds a plan for {format}, and no PRD",
        folder.argument()
    );
    Some(Error::new(Cause::UnreadablePrd, message, advice(folder)))
}

fn advice(plan: &Prd) -> String {
    format!("`zurdo import {}` makes a PRD of it", plan.argument())
}

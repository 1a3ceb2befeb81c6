//! Another version of a PRD, which waits beside it for a person's yes.

use diffy::DiffOptions;
use zurdo_compiler::PROPOSAL_ENDING;

use super::Analyzer;
use crate::error::Writing;
use crate::{Cause, Error, Prd, Result, user_files};

#[derive(Debug)]
pub struct Proposal {
    /// `<stem>.proposed.md`
    pub file: Prd,
    prd: Prd,
    before: String,
    after: String,
}

impl Proposal {
    pub(super) fn write(analyzer: &Analyzer, prd: &Prd, before: &str, after: &str) -> Result<Self> {
        let file = prd.sibling(PROPOSAL_ENDING);
        replace_keeping_a_copy(analyzer, &file, after)?;
        Ok(Self {
            file,
            prd: prd.clone(),
            before: before.to_owned(),
            after: after.to_owned(),
        })
    }

    pub fn diff(&self) -> String {
        let mut options = DiffOptions::new();
        options
            .set_original_filename(self.prd.name().to_owned())
            .set_modified_filename(self.file.name().to_owned());
        options.create_patch(&self.before, &self.after).to_string()
    }

    pub fn apply(&self) -> Result<()> {
        require_unchanged(&self.prd, &self.before).map_err(|error| Error {
            help: format!("take what you want from {} by hand", self.file.argument()),
            ..error
        })?;
        user_files::rewrite(self.prd.file(), &self.after)?;
        // A proposal that was edited while the question was open is the user's, and stays.
        if holds(&self.file, &self.after) {
            std::fs::remove_file(self.file.file()).writing(self.file.file())?;
        }
        Ok(())
    }
}

fn holds(file: &Prd, text: &str) -> bool {
    file.read().is_ok_and(|bytes| bytes == text.as_bytes())
}
pub(super) fn require_unchanged(prd: &Prd, text: &str) -> Result<()> {
    if prd.read()? == text.as_bytes() {
        return Ok(());
    }
    let message = format!(
        "{} was edited in the meantime, so it is left as it is",
        prd.name()
    );
    Err(Error::new(
        Cause::PlanChanged,
        message,
        "run the command again",
    ))
}

/// Writes `file`. One that is there is archived first, since a person may have worked on it.
pub(super) fn replace_keeping_a_copy(analyzer: &Analyzer, file: &Prd, text: &str) -> Result<()> {
    if file.file().is_file() && !holds(file, text) {
        let copy = analyzer.folder.keep_copy(file.file())?;
        let copy = analyzer.project.shown(&copy);
        let note = format!("The earlier {} is now in {copy}", file.name());
        analyzer.events.note(note);
    }
    user_files::create(file.file(), text)
}

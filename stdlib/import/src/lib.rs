//! Turns the plans of other tools into PRDs, with no model, and runs nothing.
//!
//! Each file of `formats/` reads one format into a plain draft. `order` settles what waits for
//! what, and `writer` alone turns the draft into markdown.

/// A regex that is compiled on its first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*REGEX
    }};
}

mod checklist;
mod checks;
mod draft;
mod files;
mod formats;
mod json;
mod markdown;
mod order;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;

pub use files::Source;
pub use formats::Format;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    pub help: String,
}

type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
        }
    }
}

pub struct Options<'a> {
    /// Whether finished items are kept too.
    pub all: bool,
    /// The `Effort` of every task.
    pub effort: &'a str,
    /// What the PRD calls the plan's file.
    pub origin: &'a str,
}

#[derive(Debug)]
pub struct Imported {
    pub prd: String,
    pub tasks: usize,
    /// The tasks that have a hint of their own other than `[manual]`.
    pub checked_tasks: usize,
    /// The commands under `## Every Task`.
    pub shared_checks: usize,
    /// The finished items that were left out.
    pub left_out: usize,
    pub notes: Vec<Note>,
}

/// Something in the plan's file that could not be placed, and was kept as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub line: usize,
    pub message: String,
}

impl Source {
    pub fn import(&self, options: &Options) -> Result<Imported> {
        let mut draft = self.format.read(self, options.all)?;
        order::settle(&mut draft, &self.name())?;
        if draft.tasks.is_empty() {
            return Err(nothing_to_do(&self.path, draft.left_out));
        }
        Ok(writer::write(draft, self.format, options))
    }
}

fn nothing_to_do(path: &Path, left_out: usize) -> Error {
    let path = path.display();
    if left_out == 0 {
        let help = "add tasks to it, or start a PRD with `zurdo new`";
        return Error::new(format!("{path} has no tasks"), help);
    }
    let message = format!("every item of {path} is finished");
    Error::new(message, "give `--all` to import finished items too")
}

use std::path::{Path, PathBuf};

use zurdo_engine::undo::{self, Effect, Request};
use zurdo_engine::{Cause, Error, Prd, Result};
use zurdo_host::{Interrupts, printable};

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::layout::one_line;

/// Take a task's changes out of the tree, and make it pending
#[derive(Debug, clap::Args)]
#[command(after_help = "\
It lists the files first, and asks on a terminal. What it takes out is kept as a patch.

Exit codes:
  0  The task is undone
  2  No such task, or a path to keep is none of its files
  3  Nothing was changed: later changes overlap, finished tasks depend on it, it has not finished,
     the tree has none of its changes, or the lock is held
  4  No earlier run, or its state is unreadable

Examples:
  zurdo undo prds/limits.md task-limiter
  zurdo undo prds/limits.md task-limiter --with-dependents --keep notes.md")]
pub(crate) struct Undo {
    /// The markdown file
    prd: PathBuf,
    /// A task that has passed or failed
    task: String,
    /// Also undo the finished tasks that depend on it
    #[arg(long)]
    with_dependents: bool,
    /// Leave this file or folder as it is (repeatable)
    #[arg(long, value_name = "PATH")]
    keep: Vec<PathBuf>,
    /// Make it pending although the tree has none of its changes
    #[arg(long)]
    allow_missing: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Undo {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let prd = Prd::locate(project, &self.prd);
        let interrupts = super::listening(Interrupts::immediate())?;
        let mut request = Request::default();
        request.task_id.clone_from(&self.task);
        request.with_dependents = self.with_dependents;
        request.allow_missing = self.allow_missing;
        for path in &self.keep {
            request.keep.push(from_root(context, path)?);
        }
        let undo = undo::Undo::prepare(project, &prd, &request)?;
        let tasks = undo.task_ids().join(", ");
        terminal.result(&listing(&tasks, &undo.files()?))?;
        for id in undo.partly_kept() {
            terminal.say(&format!("The work with which {id} passed earlier stays."));
        }
        if !self.yes && terminal.confirm("Go ahead?", &interrupts)? == Some(false) {
            let help = "`--keep PATH` leaves a file as it is";
            return Err(Error::new(Cause::Interrupted, "nothing was changed", help));
        }

        let sync = undo.sync_command();
        let patch = undo.carry_out()?;
        terminal.say(&format!("\nUndone, and pending again: {tasks}"));
        if let Some(patch) = patch {
            let command = printable(&project.apply_command(&patch));
            terminal.say(&format!(
                "To bring the changes back, from the root:\n  {command}"
            ));
        }
        if let Some(command) = sync {
            let command = printable(command.trim());
            terminal.say(&format!(
                "A manifest has changed. To have what is installed follow it:\n  {command}"
            ));
        }
        let prd = prd.argument();
        terminal.next(&format!(
            "zurdo run {prd} --resume to have it done again\n  or: zurdo commit {prd} to keep the rest"
        ));
        Ok(exit::SUCCESS)
    }
}

/// `typed` counts from the working directory, or else from the root, as the path of a PRD does.
fn from_root(context: &Context, typed: &Path) -> Result<PathBuf> {
    let located = Prd::locate(&context.project, typed).inside(&context.project)?;
    Ok(located.name().into())
}

fn listing(tasks: &str, files: &[(Effect, String)]) -> String {
    if files.is_empty() {
        return format!("Undoing {tasks} changes no file.");
    }
    let mut text = format!("Undoing {tasks} changes these files:");
    for (effect, path) in files {
        let word = match effect {
            Effect::Deleted => "delete ",
            Effect::Restored => "restore",
            Effect::Reverted => "revert ",
        };
        text += &format!("\n  {word} {}", one_line(path));
    }
    text + "\nAny edits that you made while the task ran are among these changes."
}

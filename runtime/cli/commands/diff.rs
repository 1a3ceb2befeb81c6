use std::path::PathBuf;

use zurdo_engine::report::Changes;
use zurdo_engine::report::diff::{Diff, FileDiff, LineKind};
use zurdo_engine::{Prd, Result};

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::figures::counted;
use crate::terminal::layout::{one_line, table};
use crate::terminal::{BOLD, DIM, GREEN, RED};

/// Print what a task changed, or the whole run. Works during a run too
#[derive(Debug, clap::Args)]
#[command(after_help = "\
In a pipe or a file it is a patch that `git apply` takes. What you edited between tasks is left out.

Exit codes:
  0  It was printed, even if it is empty
  2  No such task
  3  Outside git, or the snapshots are gone
  4  No earlier run, or its state is unreadable

Examples:
  zurdo diff prds/limits.md --stat
  zurdo diff prds/limits.md task-limiter
  zurdo diff prds/limits.md > limits.patch")]
pub(crate) struct DiffCommand {
    /// The markdown file
    prd: PathBuf,
    /// Only this task
    task: Option<String>,
    /// List the files of each task, with the lines added and removed
    #[arg(long)]
    stat: bool,
}

impl DiffCommand {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let prd = Prd::locate(project, &self.prd);
        let changes = Changes::read(project, &prd)?;
        let task = self.task.as_deref();
        if self.stat {
            terminal.result(&statistics(&changes, task, terminal.width())?)?;
        } else if terminal.width().is_some() {
            terminal.result(&for_a_person(&changes.files(task)?))?;
        } else {
            terminal.exact_result(&changes.patch(task)?)?;
        }
        if let Some(id) = task.filter(|id| changes.is_unmerged(id)) {
            terminal.note(&format!(
                "{id} did this in a copy, and it is not in your tree."
            ));
        }
        if terminal.width().is_some() {
            terminal.next(&next_steps(&prd.argument(), task));
        }
        Ok(exit::SUCCESS)
    }
}

fn next_steps(prd: &str, task: Option<&str>) -> String {
    match task {
        None => format!("zurdo diff {prd} TASK to read one, or zurdo commit {prd} to keep them"),
        Some(id) => format!(
            "zurdo commit {prd} to keep it\n  or: zurdo review {prd} --reject {id} --note TEXT\n  \
             or: zurdo undo {prd} {id}"
        ),
    }
}

fn statistics(changes: &Changes, task: Option<&str>, width: Option<usize>) -> Result<String> {
    let ids = match task {
        Some(id) => vec![id],
        None => changes.task_ids().collect(),
    };
    let mut rows = Vec::new();
    for id in ids {
        let files = changes.files(Some(id))?;
        if task.is_none() && files.as_ref().is_ok_and(Vec::is_empty) {
            continue;
        }
        let place = if changes.is_unmerged(id) {
            "not in the tree"
        } else {
            ""
        };
        let heading = format!("{BOLD}{}{BOLD:#}", one_line(id));
        rows.push(vec![
            heading,
            place.to_owned(),
            String::new(),
            String::new(),
        ]);
        for file in files.iter().flatten() {
            let [added, removed] = counts(std::slice::from_ref(file));
            let change = format!("{DIM}{}{DIM:#}", file.change);
            rows.push(vec![format!("  {}", file.path), change, added, removed]);
        }
    }
    let total = match changes.files(task)? {
        Ok(files) => {
            let counts = counts(&files).join(" ");
            format!("{} changed in all, {counts}", counted(files.len(), "file"))
        }
        Err(notice) => notice,
    };
    Ok(format!("{}\n{total}", table(&rows, 2, width))
        .trim_start()
        .to_owned())
}

fn counts(files: &[FileDiff]) -> [String; 2] {
    let added: usize = files.iter().map(|file| file.added).sum();
    let removed: usize = files.iter().map(|file| file.removed).sum();
    [
        format!("{GREEN}+{added}{GREEN:#}"),
        format!("{RED}-{removed}{RED:#}"),
    ]
}

/// In colour, with control characters spelt out and secrets masked.
fn for_a_person(diff: &Diff) -> String {
    let files = match diff {
        Ok(files) if files.is_empty() => return "No file was changed.".to_owned(),
        Ok(files) => files,
        Err(notice) => return notice.clone(),
    };
    let mut lines = Vec::new();
    for file in files {
        lines.push(format!(
            "\n{BOLD}{}{BOLD:#} {DIM}{}{DIM:#}",
            file.path, file.change
        ));
        for line in &file.lines {
            let text = &line.text;
            lines.push(match line.kind {
                LineKind::Heading => format!("{DIM}{text}{DIM:#}"),
                LineKind::Context => format!(" {text}"),
                LineKind::Added => format!("{GREEN}+{text}{GREEN:#}"),
                LineKind::Removed => format!("{RED}-{text}{RED:#}"),
            });
        }
    }
    lines.join("\n").trim_start().to_owned()
}

use std::path::{Path, PathBuf};

use zurdo_engine::import::{self, Imported, Source};
use zurdo_engine::{Cause, Error, Prd, Result};
use zurdo_host::printable;

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::figures::counted;

const NOTES_SHOWN: usize = 50;

/// Make a PRD of another tool's plan, with no model
#[derive(Debug, clap::Args)]
#[command(after_help = "\
It reads the plans of spec-kit, Kiro, OpenSpec, task-master, Ralph, ralphex, superpowers and beads.

Exit codes:
  0  The PRD was written, and compiles
  1  The PRD could not be written
  2  An unknown format, a cycle, a missing dependency, nothing left to do, or the PRD's file exists

Examples:
  zurdo import specs/001-limits/
  zurdo import .taskmaster/tasks/tasks.json --out prds/limits.md
  zurdo import scripts/ralph/prd.json --all --out -")]
pub(crate) struct Import {
    /// The plan's file, or its folder
    path: PathBuf,
    /// The PRD to write, or - for stdout [default: prds/<the plan's name>.md]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep the items that the plan marks as finished
    #[arg(long)]
    all: bool,
    /// Replace an existing file; a copy is kept
    #[arg(long)]
    force: bool,
}

impl Import {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let from_root = project.root().join(&self.path);
        let is_from_root = !self.path.exists() && from_root.exists();
        let source = Source::open(if is_from_root { &from_root } else { &self.path })?;
        let imported = import::convert(project, &source, self.all)?;
        let plan = Prd::locate(project, &source.path);
        warn(context, &plan, &imported);
        if self.out.as_deref() == Some(Path::new("-")) {
            terminal.exact_result(imported.prd.as_bytes())?;
            terminal.note(&account(&imported, "PRD"));
            return Ok(exit::SUCCESS);
        }

        let out = match &self.out {
            Some(out) => out.clone(),
            None => in_prds(context, &format!("{}.md", source.stem())),
        };
        let help = "name another file with `--out`";
        let out = destination(context, &out, help)?;
        if out.file().canonicalize().ok() == plan.file().canonicalize().ok() {
            let message = format!("{} is the plan itself", out.name());
            return Err(Error::new(Cause::Usage, message, help));
        }
        if !self.force {
            require_free(&out, &format!("{help}, or replace it with `--force`"))?;
        }
        if let Some(copy) = import::write(project, &out, &imported.prd)? {
            terminal.note(&format!(
                "the earlier {} is now in {}",
                out.name(),
                copy.display()
            ));
        }
        terminal.result(&printable(&format!(
            "Wrote {} from a plan for {}.\n{}\n\
             Next: read its criteria, delete its `unreviewed` comment, then `zurdo run {}`.",
            out.name(),
            source.format,
            account(&imported, &out.argument()),
            out.argument(),
        )))?;
        Ok(exit::SUCCESS)
    }
}

fn warn(context: &Context, plan: &Prd, imported: &Imported) {
    let help = "look for it in the PRD, and move it if it matters";
    for note in imported.notes.iter().take(NOTES_SHOWN) {
        let message = format!("{}:{}: {}", plan.name(), note.line, note.message);
        context.terminal.warning(&message, help);
    }
    if imported.notes.len() > NOTES_SHOWN {
        let more = counted(imported.notes.len() - NOTES_SHOWN, "more line");
        context
            .terminal
            .warning(&format!("{more} could only be kept as text"), help);
    }
}

fn account(imported: &Imported, prd: &str) -> String {
    let tasks = counted(imported.tasks, "task");
    let mut text = format!(
        "Tasks with a real check: {} of {tasks}",
        imported.checked_tasks
    );
    if imported.shared_checks > 0 {
        text += &format!(
            ", and every task must pass {}",
            counted(imported.shared_checks, "command")
        );
    }
    text += &format!(". `zurdo analyze --fix {prd}` can propose more.");
    if imported.left_out > 0 {
        let items = counted(imported.left_out, "finished item");
        text += &format!("\nLeft out {items}; `--all` keeps them.");
    }
    text
}

/// A file of the root's `prds/`, from the working directory if that is shorter.
pub(super) fn in_prds(context: &Context, name: &str) -> PathBuf {
    let path = context.project.root().join("prds").join(name);
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(&path).to_owned()
}

pub(super) fn destination(context: &Context, path: &Path, help: &str) -> Result<Prd> {
    let out = Prd::locate(&context.project, path);
    if out.file().is_dir() || path.to_string_lossy().ends_with('/') {
        let message = format!("{} is a folder", out.name());
        return Err(Error::new(Cause::Usage, message, help));
    }
    Ok(out)
}

pub(super) fn require_free(out: &Prd, help: &str) -> Result<()> {
    if out.file().symlink_metadata().is_err() {
        return Ok(());
    }
    Err(Error::new(
        Cause::Usage,
        format!("{} exists", out.name()),
        help,
    ))
}

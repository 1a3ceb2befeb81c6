use std::time::Instant;

use clap::builder::NonEmptyStringValueParser as NonEmpty;
use zurdo_engine::Result;
use zurdo_engine::index::Index;
use zurdo_host::Interrupts;
use zurdo_index::{Progress, Query, Skip, Status};

use super::{Context, listening, vela};
use crate::exit::{self, Code};
use crate::terminal::figures::{self, counted, grouped};
use crate::terminal::layout::one_line;

pub(crate) const DEFAULT_LIMIT: usize = 20;
const SKIPPED_LISTED: usize = 20;

pub(crate) const HELP: &str = "\
The index needs `enabled = true` under `[lumen]` in the config.

Exit codes:
  0  Also when a query has no rows, or there is nothing to clear
  2  Bad usage, Lumen is off, or the config does not load
  3  The index cannot be built or written

Examples:
  zurdo lumen query --name load
  zurdo lumen query --callers AppConfig::load --limit 0
  zurdo lumen query --outline src/config.rs
  zurdo lumen clear --yes";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Lumen {
    /// Show what the index held when it was last written
    #[command(after_help = HELP)]
    Status,
    /// Parse every file again
    #[command(after_help = HELP)]
    Rebuild,
    /// Delete the index; the next query builds it again
    #[command(after_help = HELP)]
    Clear {
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Repair the index, and print tab-separated rows from it
    #[command(after_help = HELP)]
    Query {
        #[command(flatten)]
        selector: Selector,
        /// The most rows to print; 0 for all
        #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub(crate) struct Selector {
    /// Definitions by name: rank, kind, qualified name, position
    #[arg(long, value_name = "NAME", value_parser = NonEmpty::new())]
    name: Option<String>,
    /// A file's definitions: kind, qualified name, position
    #[arg(long, value_name = "PATH", value_parser = NonEmpty::new())]
    outline: Option<String>,
    /// What calls, or may call, a name: callee, enclosing symbol, position
    #[arg(long, value_name = "NAME", value_parser = NonEmpty::new())]
    callers: Option<String>,
    /// What uses, or may use, a name: identifier, enclosing symbol, position
    #[arg(long, value_name = "NAME", value_parser = NonEmpty::new())]
    references: Option<String>,
}

impl Lumen {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let interrupts = listening(Interrupts::immediate())?;
        match self {
            Self::Status => status(context, &open(context)?)?,
            Self::Rebuild => rebuild(context, &open(context)?, &interrupts)?,
            Self::Clear { yes } => clear(context, *yes, &interrupts)?,
            Self::Query { selector, limit } => {
                let index = open(context)?;
                query(context, &index, &selector.query(), *limit, &interrupts)?;
            }
        }
        Ok(exit::SUCCESS)
    }
}

impl Selector {
    fn query(&self) -> Query {
        (self.name.clone().map(Query::Name))
            .or(self.outline.clone().map(Query::Outline))
            .or(self.callers.clone().map(Query::Callers))
            .or(self.references.clone().map(Query::References))
            .expect("clap requires a selector")
    }
}

/// Opens the index, and shows the warnings about the config.
pub(super) fn open<'a>(context: &'a Context) -> Result<Index<'a>> {
    let index = Index::open(&context.project)?;
    context.terminal.diagnostics(&index.warnings);
    Ok(index)
}

pub(crate) fn query(
    context: &Context,
    index: &Index,
    query: &Query,
    limit: usize,
    interrupts: &Interrupts,
) -> Result<()> {
    context.terminal.spin("repairing the code index");
    let rows = index.query(query, limit, interrupts)?;
    if rows.lines.is_empty() {
        context.terminal.note(super::NO_RESULTS);
    } else {
        context.terminal.result(&rows.lines.join("\n"))?;
    }
    if rows.is_cut {
        context
            .terminal
            .note("There are more rows; a limit of 0 gives all.");
    }
    Ok(())
}

fn status(context: &Context, index: &Index) -> Result<()> {
    let state = if index.is_enabled() {
        "enabled"
    } else {
        "disabled"
    };
    let mut lines = vec![format!("Lumen: {state}")];
    match index.status() {
        Some(status) => {
            lines.extend(contents(&status));
            lines.push(format!("Updated: {}", vela::clock_time(status.updated)));
        }
        None => lines.push("Index: not built".to_owned()),
    }
    lines.push(format!(
        "Vela: {}",
        vela::described(context).unwrap_or("not running".to_owned())
    ));
    context.terminal.result(&lines.join("\n"))
}

fn rebuild(context: &Context, index: &Index, interrupts: &Interrupts) -> Result<()> {
    let terminal = context.terminal;
    let started = Instant::now();
    // A log has no spinner, so it gets a line for each quarter.
    let has_log = terminal.width().is_none() && !context.global.no_progress;
    terminal.spin("listing the files");
    let status = index.rebuild(interrupts, &|Progress { done, total }| {
        let text = format!("indexed {done} of {}", counted(total, "file"));
        terminal.reword_spinner(&text);
        if has_log && done * 4 / total != (done - 1) * 4 / total {
            terminal.note(&text);
        }
    })?;
    let time = figures::duration(started.elapsed());
    let mut lines = vec![format!("Rebuilt the index in {time}")];
    lines.extend(contents(&status));
    terminal.result(&lines.join("\n"))
}

fn contents(status: &Status) -> Vec<String> {
    let mut files = 0;
    let mut languages = Vec::new();
    for (language, count) in &status.files {
        files += count;
        languages.push(format!("{} {count}", language.name()));
    }
    if languages.is_empty() {
        languages.push("none".to_owned());
    }
    let mut lines = vec![
        format!("Files: {}", grouped(files as u64)),
        format!("Languages: {}", languages.join(", ")),
        format!("Definitions: {}", grouped(status.definitions)),
        format!("References: {}", grouped(status.references)),
        format!("Calls: {}", grouped(status.calls)),
        format!("Size: {}", indicatif::HumanBytes(status.bytes)),
    ];
    lines.extend(skipped(&status.skipped));
    lines
}

pub(super) fn skipped(files: &[(String, Skip)]) -> Vec<String> {
    let mut lines = Vec::new();
    for (path, why) in files.iter().take(SKIPPED_LISTED) {
        lines.push(format!("Skipped: {}, since {why}", one_line(path)));
    }
    if files.len() > SKIPPED_LISTED {
        lines.push(format!("Skipped: {} more", files.len() - SKIPPED_LISTED));
    }
    lines
}

fn clear(context: &Context, is_confirmed: bool, interrupts: &Interrupts) -> Result<()> {
    let root = context.project.root();
    let terminal = context.terminal;
    if !zurdo_index::Lumen::exists(root) {
        return terminal.result("There is no index to clear.");
    }
    if !is_confirmed && !terminal.confirm_deleting("the code index", interrupts)? {
        return terminal.result("Kept the index.");
    }
    zurdo_index::Lumen::clear(root)?;
    terminal.result("Cleared the index.")
}

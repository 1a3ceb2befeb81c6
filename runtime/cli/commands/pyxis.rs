use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use indicatif::HumanBytes;
use zurdo_engine::Result;
use zurdo_host::{Interrupts, locked};
use zurdo_index::Progress;
use zurdo_index::pyxis::{Answer, Installed, MODEL, Mode, ModelState, Shortfall, Status, Step};

use super::{Context, listening, lumen};
use crate::exit::{self, Code};
use crate::terminal::figures::{self, counted, grouped};
use crate::terminal::layout::one_line;

pub(crate) const DEFAULT_LIMIT: usize = 10;
const BAR_WIDTH: usize = 20;

pub(crate) const HELP: &str = "\
The search needs `enabled = true` under both `[lumen]` and `[pyxis]` in the config.

Exit codes:
  0  Also when a query has no rows
  2  Bad usage, Pyxis is off, the config does not load, or --from does not hold the model
  3  The index cannot be written, or the model is damaged or cannot be downloaded

Examples:
  zurdo pyxis query 'where are failed uploads retried'
  zurdo pyxis query 'rate limit' --limit 30
  zurdo pyxis install
  zurdo pyxis install --from ~/models/all-MiniLM-L6-v2
  zurdo pyxis status";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Pyxis {
    /// Show how queries are ranked, the model, and what the index held when it was last written
    #[command(after_help = HELP)]
    Status,
    /// Repair the index, and print the best matches: ranking, symbol or heading, file
    #[command(after_help = HELP)]
    Query {
        /// What you are looking for, in your own words. No character has a special meaning
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// The most rows to print; 0 for all
        #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Download the embedding model (87 MiB) or repair it, and embed the repository, to rank by
    /// meaning too
    #[command(after_help = HELP)]
    Install {
        /// Take the model's files from this folder, and use no network
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
}

impl Pyxis {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let interrupts = listening(Interrupts::immediate())?;
        match self {
            Self::Status => status(context)?,
            Self::Query { text, limit } => query(context, text, *limit, &interrupts)?,
            Self::Install { from } => install(context, from.as_deref(), &interrupts)?,
        }
        Ok(exit::SUCCESS)
    }
}

pub(crate) fn query(
    context: &Context,
    text: &str,
    limit: usize,
    interrupts: &Interrupts,
) -> Result<()> {
    let index = lumen::open(context)?;
    let terminal = context.terminal;
    terminal.spin("searching");
    let Answer { rows, shortfall } = index.search(text, limit, interrupts, &|step| {
        terminal.reword_spinner(&with_bar(step))
    })?;
    if rows.lines.is_empty() {
        terminal.note(super::NO_RESULTS);
    } else {
        terminal.result(&rows.lines.join("\n"))?;
    }
    match shortfall {
        None => {}
        Some(Shortfall::NeverEmbedded) => {
            terminal.note(
                "This repository is not embedded; after `zurdo pyxis install` it is ranked by \
                 meaning too.",
            );
        }
        Some(Shortfall::ModelGone) => terminal.warning(
            "the embedding model is no longer in the cache, so only words were matched",
            "`zurdo pyxis install` fetches it again",
        ),
        Some(Shortfall::Unembedded { missing, passages }) => terminal.warning(
            &format!(
                "{missing} of {} can be found by words only",
                counted(passages, "passage")
            ),
            "that is too many for a query to embed; run `zurdo pyxis install`",
        ),
    }
    Ok(())
}

fn install(context: &Context, from: Option<&Path>, interrupts: &Interrupts) -> Result<()> {
    let index = lumen::open(context)?;
    let terminal = context.terminal;
    let started = Instant::now();
    // A log has no spinner, so it gets a line for each tenth of each step.
    let has_log = terminal.width().is_none() && !context.global.no_progress;
    let logged = Mutex::new(None);
    terminal.spin("checking the model");
    let Installed {
        folder,
        is_new,
        embedded,
        passages,
    } = index.install_model(from, interrupts, &|step| {
        terminal.reword_spinner(&with_bar(step));
        let (text, progress) = described(step);
        let stage = Some((
            std::mem::discriminant(&step),
            progress.map(|it| it.done * 10 / it.total),
        ));
        let mut logged = locked(&logged);
        if has_log && *logged != stage {
            *logged = stage;
            terminal.note(&text);
        }
    })?;
    let lines = [
        format!(
            "{} {MODEL} in {}",
            if is_new { "Installed" } else { "Verified" },
            shown(&folder)
        ),
        format!(
            "Embedded {} in {}; {} had a vector already",
            counted(embedded, "passage"),
            figures::duration(started.elapsed()),
            passages - embedded
        ),
    ];
    terminal.result(&lines.join("\n"))
}

fn described(step: Step) -> (String, Option<Progress>) {
    let size = |bytes: usize| HumanBytes(bytes as u64);
    let share = |it: Progress, noun| format!("{} of {}", it.done, counted(it.total, noun));
    match step {
        Step::Waiting => ("waiting for another install of the model".to_owned(), None),
        Step::Downloading(it) => (
            format!("downloaded {} of {}", size(it.done), size(it.total)),
            Some(it),
        ),
        Step::Indexing(it) => (format!("indexed {}", share(it, "file")), Some(it)),
        Step::Embedding(it) => (format!("embedded {}", share(it, "text")), Some(it)),
    }
}

fn with_bar(step: Step) -> String {
    match described(step) {
        (text, Some(it)) => format!(
            "{:░<BAR_WIDTH$} {text}",
            "█".repeat(it.done * BAR_WIDTH / it.total)
        ),
        (text, None) => text,
    }
}

fn status(context: &Context) -> Result<()> {
    let index = lumen::open(context)?;
    let Status {
        mode,
        model,
        contents,
    } = index.search_status();
    let model = match model {
        ModelState::NotBuiltIn => "not supported by this build".to_owned(),
        ModelState::Absent => "not installed".to_owned(),
        ModelState::Damaged(error) => one_line(&format!("{error}; {}", error.help())),
        ModelState::Sound(folder) => format!("{MODEL} in {}", shown(&folder)),
    };
    let state = if index.can_search() {
        "enabled"
    } else {
        "disabled"
    };
    let mode = mode.map_or("none, until the model is repaired", Mode::name);
    let mut lines = vec![
        format!("Pyxis: {state}"),
        format!("Mode: {mode}"),
        format!("Model: {model}"),
    ];
    match contents {
        Some(it) => {
            let counts = [
                ("Files", it.files),
                ("Symbols", it.symbols),
                ("Sections", it.sections),
                ("Embedded", it.embedded),
            ];
            for (label, count) in counts {
                lines.push(format!("{label}: {}", grouped(count as u64)));
            }
            lines.extend(lumen::skipped(&it.skipped));
        }
        None => lines.push("Index: not built".to_owned()),
    }
    context.terminal.result(&lines.join("\n"))
}

fn shown(folder: &Path) -> String {
    one_line(&folder.to_string_lossy())
}

use std::path::PathBuf;

use zurdo_engine::assist::Analyzer;
use zurdo_engine::assist::heal::{self, Finding, Healer};
use zurdo_engine::lessons::Library;
use zurdo_engine::{Prd, Result};
use zurdo_host::{Interrupts, printable, visible};

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::assist::Aside;
use crate::terminal::figures::counted;
use crate::terminal::layout::{hanging, one_line};
use crate::terminal::{BOLD, GREEN, RED, Terminal};

/// Re-aim the grep and no-grep hints that failed in the last run although the work is right
#[derive(Debug, clap::Args)]
#[command(after_help = "\
On a terminal each heal is offered, and a yes edits that hint. Otherwise all go to <stem>.proposed.md.

Exit codes:
  0  Every such hint was looked at, whether or not it could be healed
  2  An error in the PRD or the config
  3  No finished run, no baseline, the lock is held, or no analyzer or usable reply
  4  The state is unreadable, the model is unknown, or the PRD was edited meanwhile

Examples:
  zurdo heal prds/limits.md")]
pub(crate) struct Heal {
    /// The markdown file
    prd: PathBuf,
}

/// The heals so far.
#[derive(Default)]
struct Tally {
    applied: usize,
    /// Those that nobody could be asked about.
    unoffered: Vec<heal::Heal>,
}

impl Heal {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let interrupts = super::listening(Interrupts::immediate())?;
        let observer = Aside(terminal);
        let prd = Prd::locate(project, &self.prd);
        let mut healer = Healer::open(project, &prd)?;
        let analyzer = Analyzer::new(project, &prd, &interrupts, &observer)?;
        let suspects = healer.suspects();
        let library = Library::load(project, &project.config_or_default()?.reason);
        if suspects.is_empty() {
            terminal.result(
                "Nothing to heal: no `grep` or `no-grep` hint of this PRD was red when its last \
                 run ended.",
            )?;
            return Ok(exit::SUCCESS);
        }

        let mut tally = Tally::default();
        let ending = examine_all(
            terminal,
            &mut healer,
            &analyzer,
            &library,
            &suspects,
            &mut tally,
            &interrupts,
        );
        terminal.show_bill(&analyzer.bill());

        // The heals so far are reported even after a failure, since they have been paid for.
        let run = format!("zurdo run {}", prd.argument());
        let closing = if tally.applied > 0 {
            format!("Healed {}.\nNext: {run}", counted(tally.applied, "hint"))
        } else if !tally.unoffered.is_empty() {
            let file = healer.propose(&analyzer, &tally.unoffered)?.file.argument();
            let count = counted(tally.unoffered.len(), "heal");
            format!(
                "Wrote {count} to {file}; the PRD is unchanged.\n\
                 Next: move that file over the PRD, then {run} --accept-changes"
            )
        } else if let Err(error) = ending {
            return Err(error);
        } else {
            format!("Healed nothing.\nNext: mend the code or the hints, or {run} --retry-failed")
        };
        terminal.result(&format!("\n{}", printable(&closing)))?;
        ending?;
        Ok(exit::SUCCESS)
    }
}

fn examine_all(
    terminal: &Terminal,
    healer: &mut Healer,
    analyzer: &Analyzer,
    library: &Library,
    suspects: &[heal::Suspect],
    tally: &mut Tally,
    interrupts: &Interrupts,
) -> Result<()> {
    for suspect in suspects {
        let id = &suspect.task.id;
        let hint = visible(&suspect.hint.source);
        terminal.result(&format!("{BOLD}{id}{BOLD:#}\n  {RED}- [{hint}]{RED:#}"))?;
        match healer.examine(analyzer, library, suspect)? {
            Finding::Healed(heal) => offer(terminal, healer, *heal, tally, interrupts)?,
            Finding::PassesNow => explain(terminal, "It passes now, so it needs no heal.")?,
            Finding::CodeIsWrong(why) => {
                let text = format!("Kept: the analyzer finds the hint right. {why}");
                explain(terminal, &text)?;
            }
            Finding::Refused(refusals) => {
                for why in refusals {
                    explain(terminal, &format!("Refused: {why}"))?;
                }
            }
        }
    }
    Ok(())
}
fn offer(
    terminal: &Terminal,
    healer: &mut Healer,
    heal: heal::Heal,
    tally: &mut Tally,
    interrupts: &Interrupts,
) -> Result<()> {
    terminal.result(&format!(
        "  {GREEN}+ [{}]{GREEN:#}",
        visible(&heal.hint.source)
    ))?;
    explain(
        terminal,
        &format!(
            "{} It passes now, and did not before the task.",
            heal.reason
        ),
    )?;
    match terminal.confirm("  Apply it?", interrupts)? {
        None => tally.unoffered.push(heal),
        Some(false) => {}
        Some(true) => {
            let lesson = healer.apply(&heal)?;
            tally.applied += 1;
            if let Some(path) = lesson {
                explain(terminal, &format!("Noted in {path}."))?;
            }
        }
    }
    Ok(())
}

fn explain(terminal: &Terminal, text: &str) -> Result<()> {
    terminal.result(&hanging("  ", &one_line(text), terminal.width()))
}

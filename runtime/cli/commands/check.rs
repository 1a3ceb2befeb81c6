use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use zurdo_engine::check::{self, AttemptOutcome, AttemptVerdict, Base, CheckOutcome, Unsigned};
use zurdo_engine::{Cause, Compiled, Error, Result};
use zurdo_host::{Interrupts, printable};

use super::Context;
use super::several::{self, Named};
use crate::exit::{self, Code};
use crate::findings::lines;
use crate::json;
use crate::reports::{check_markdown, junit};
use crate::terminal::figures::{counted, some_of};
use crate::terminal::layout::one_line;
use crate::terminal::progress::Brief;
use crate::terminal::verdicts::Verdicts;
use crate::terminal::{BOLD, Terminal};

pub(super) const NAME: &str = "check";

/// Run every task's checks on the tree as it is, with no agent, state or config
#[derive(Debug, clap::Args)]
#[command(after_help = "\
[temporary] criteria are left out, and so are hints that a later task undoes.

Exit codes:
  0  Every check passed
  1  The summary could not be written
  2  The PRD or the config does not compile, an unknown task or commit, or a broken coverage report
  3  A coverage tool is missing, or git cannot compare the trees
  5  A check or a gate is red
  10 Nothing is red, but there is a doubt

Examples:
  zurdo check prds/limits.md
  zurdo check prds/
  zurdo check prds/limits.md --task task-limiter --format json
  zurdo check prds/limits.md --format junit > results.xml
  zurdo check prds/limits.md --base \"$(git merge-base origin/main HEAD)\"
  zurdo check prds/limits.md --base origin/main --format github --accept-doubts
  zurdo check --base origin/main --format md
  zurdo check --attempt")]
pub(crate) struct Check {
    /// Markdown files, or folders of them. Without one, --base applies the repository's gates alone
    #[arg(value_name = "PRD", required_unless_present_any = ["attempt", "base"])]
    prds: Vec<PathBuf>,
    /// Check only this task (repeatable)
    #[arg(long = "task", value_name = "ID", requires = "prds")]
    tasks: Vec<String>,
    /// Also hold protected paths, changed-line coverage and the integrity gates against this
    /// commit, under its config if it has one
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Show the doubts that --base finds, and exit 0 all the same
    #[arg(long, requires = "base")]
    accept_doubts: bool,
    /// For the agent, during its call: give the verdict that its attempt would get now
    #[arg(long, conflicts_with_all = ["base", "tasks", "clean_room", "hidden"])]
    attempt: bool,
    /// If all is green, repeat it in a fresh copy without ignored files, with a clean environment
    #[arg(long)]
    clean_room: bool,
    /// Also run the hidden checks in this folder [default: integrity.hidden]
    #[arg(long, value_name = "DIR", requires = "prds")]
    hidden: Option<PathBuf>,
    /// Also append the result to this file as markdown, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE", conflicts_with = "attempt")]
    summary: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// For a comment on a pull request, or the summary of a job
    #[value(alias = "markdown")]
    Md,
}

impl Check {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let interrupts = &super::listening(Interrupts::immediate())?;
        if self.attempt {
            return attempt(context, self.format, interrupts);
        }
        let base = match &self.base {
            Some(revision) => Some(Base::find(project, revision)?),
            None => None,
        };
        let check = check::Check {
            project,
            only: &self.tasks,
            base,
            clean_room: self.clean_room,
            interrupts,
            observer: &Brief(terminal),
        };
        let named = Named::find(context, &self.prds, &self.tasks)?;
        let mut plans = Vec::new();
        for prd in named.prds {
            context.warn_of_unused_config(&prd);
            let mut compiled = check.compile(prd)?;
            context.add_hidden_checks(&mut compiled, self.hidden.as_deref())?;
            plans.push(compiled);
        }
        if self.prds.is_empty() {
            plans.push(check.compile_gates()?);
        }
        let mut all = Vec::new();
        for compiled in &plans {
            terminal.diagnostics(&compiled.warnings);
            let mut checked = check.run(compiled)?;
            if self.accept_doubts {
                checked.accept_doubts();
            }
            all.push((compiled, checked));
        }
        let is_single = named.is_single || self.prds.is_empty();
        if is_single {
            self.print(all[0].0, &all[0].1, terminal)?;
        } else {
            self.print_several(&all, terminal)?;
        }
        if let Some(file) = &self.summary {
            append(file, &markdown(&all, is_single))?;
        }
        let cause = if all.iter().any(|(_, checked)| checked.is_red) {
            Cause::TasksFailed
        } else {
            Cause::DoubtsOpen
        };
        Ok(exit::unless(all.iter().all(|(_, it)| it.ok), cause))
    }

    fn print_several(&self, all: &[(&Compiled, CheckOutcome)], terminal: &Terminal) -> Result<()> {
        if self.format == Format::Json {
            let entries: Vec<_> = all
                .iter()
                .map(|(it, checked)| several::entry(it, checked))
                .collect();
            let ok = all.iter().all(|(_, checked)| checked.ok);
            let data = serde_json::json!({"ok": ok, "prds": entries});
            return json::print_envelope(NAME, &data, terminal);
        }
        if self.format == Format::Junit {
            return terminal.result(&junit::of_checks(all));
        }
        if self.format == Format::Md {
            return terminal.result(&markdown(all, false));
        }
        for (compiled, checked) in all {
            terminal.result(&several::heading(compiled))?;
            self.print(compiled, checked, terminal)?;
            terminal.result("")?;
        }
        terminal.result(&total_of_several(all))
    }

    fn print(
        &self,
        compiled: &Compiled,
        checked: &CheckOutcome,
        terminal: &Terminal,
    ) -> Result<()> {
        match self.format {
            Format::Text => {
                let verdicts = Verdicts {
                    indent: 2,
                    width: terminal.width(),
                };
                terminal.result(&text(checked, verdicts))?;
            }
            Format::Json => json::print_envelope(NAME, checked, terminal)?,
            Format::Junit => terminal.result(&junit::of_check(&compiled.plan, checked))?,
            Format::Md => terminal.result(&check_markdown::render(checked, &total(checked)))?,
            Format::Github => {
                let mut lines = lines::github_of_check(checked);
                lines.push(total(checked));
                terminal.annotations(&lines)?;
            }
        }
        Ok(())
    }
}

fn markdown(all: &[(&Compiled, CheckOutcome)], is_single: bool) -> String {
    let mut blocks = Vec::new();
    for (compiled, checked) in all {
        if !is_single {
            let name = one_line(compiled.prd.name()).replace('`', "'");
            blocks.push(format!("# `{name}`"));
        }
        blocks.push(check_markdown::render(checked, &total(checked)));
    }
    if !is_single {
        blocks.push(total_of_several(all));
    }
    blocks.join("\n\n")
}

fn append(file: &Path, text: &str) -> Result<()> {
    let opened = File::options().create(true).append(true).open(file);
    opened
        .and_then(|mut opened| writeln!(opened, "{text}\n"))
        .map_err(|error| Error::cannot_write(file, &error))
}

fn total_of_several(all: &[(&Compiled, CheckOutcome)]) -> String {
    let green = all.iter().filter(|(_, checked)| checked.ok).count();
    format!("Green: {green} of {}", counted(all.len(), "PRD"))
}

pub(crate) fn attempt(context: &Context, format: Format, interrupts: &Interrupts) -> Result<Code> {
    let terminal = context.terminal;
    if !matches!(format, Format::Text | Format::Json) {
        let message = "`--attempt` prints only text and JSON";
        return Err(Error::new(
            Cause::Usage,
            message,
            "leave out `--format`, or give `json`",
        ));
    }
    let outcome = check::attempt(&context.project, interrupts, &Brief(terminal))?;
    let (verdict, code) = match outcome.verdict {
        AttemptVerdict::Green => ("green: it would pass", exit::SUCCESS),
        AttemptVerdict::Doubt => (
            "a doubt: every check passes, but a person would have to accept it",
            Cause::DoubtsOpen.exit_code(),
        ),
        AttemptVerdict::Red => ("red: it would not pass", Cause::TasksFailed.exit_code()),
    };
    if format == Format::Json {
        json::print_envelope(NAME, &outcome, terminal)?;
        return Ok(code);
    }
    let mut paragraphs = vec![printable(&outcome.feedback)];
    if outcome.verdict == AttemptVerdict::Green {
        paragraphs.push(what_passed(&outcome, terminal.width()));
    }
    paragraphs.retain(|feedback| !feedback.is_empty());
    paragraphs.push(format!(
        "The verdict on {} as it is now is {verdict}.",
        outcome.task_id
    ));
    match &outcome.left_out[..] {
        [] => {}
        [one] => paragraphs.push(format!("This leaves out {one}.")),
        [others @ .., last] => {
            paragraphs.push(format!("This leaves out {} and {last}.", others.join(", ")));
        }
    }
    terminal.result(&paragraphs.join("\n\n"))?;
    Ok(code)
}

fn what_passed(outcome: &AttemptOutcome, width: Option<usize>) -> String {
    let verdicts = Verdicts { indent: 0, width };
    let mut lines = Vec::new();
    for result in &outcome.results.criteria_results {
        lines.push(verdicts.hint(result));
    }
    for finding in outcome.findings_for_terminal() {
        lines.push(verdicts.finding(&finding));
    }
    lines.join("\n")
}

fn text(checked: &CheckOutcome, verdicts: Verdicts) -> String {
    let mut text = String::new();
    for task in &checked.tasks {
        let mut lines = Vec::new();
        for result in &task.criteria_results {
            lines.push(verdicts.hint(result));
        }
        for hint in &task.skipped {
            lines.push(verdicts.skipped(&format!("temporary, so left out: {hint}")));
        }
        text += &section(task.id.as_str(), &lines);
    }

    let mut lines = Vec::new();
    for result in &checked.standing_results {
        lines.push(verdicts.hint(result));
    }
    text += &section("Standing rules", &lines);

    let mut lines = Vec::new();
    for finding in checked.findings_for_terminal() {
        lines.push(verdicts.finding(&finding));
    }
    for (what, items) in checked.flags.remarks() {
        lines.push(verdicts.skipped(&one_line(&format!("the branch {what}: {}", some_of(items)))));
    }
    text += &section("Gates", &lines);

    let mut lines = Vec::new();
    for Unsigned { address, text, .. } in &checked.unsigned {
        lines.push(verdicts.skipped(&one_line(&format!("{address} {text}"))));
    }
    text += &section("Not signed off by a person", &lines);

    format!("{text}\n{}", total(checked))
}

fn section(name: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("{BOLD}{name}{BOLD:#}\n{}\n", lines.join("\n"))
}

fn total(checked: &CheckOutcome) -> String {
    let mut total = match (checked.tasks.is_empty(), checked.is_red) {
        (true, true) => "A gate is red".to_owned(),
        (true, false) => "No gate is red".to_owned(),
        (false, _) => tasks_and_rules(checked),
    };
    if !checked.doubts.is_empty() {
        let doubts = counted(checked.doubts.len(), "doubt");
        total += &if checked.ok {
            format!("; {doubts} accepted")
        } else {
            format!("; {doubts} to look at, and to accept with `--accept-doubts`")
        };
    }
    total
}

fn tasks_and_rules(checked: &CheckOutcome) -> String {
    let green = checked.tasks.iter().filter(|task| task.passed).count();
    let rules = &checked.standing_results;
    let green_rules = rules.iter().filter(|result| result.passed).count();
    let is_gate_red = checked.is_red && green == checked.tasks.len() && green_rules == rules.len();
    // A line that starts with "Green" is easily taken for the verdict.
    let word = if is_gate_red || !checked.doubts.is_empty() {
        "Hints pass"
    } else {
        "Green"
    };
    let mut total = format!(
        "{word}: {green} of {}",
        counted(checked.tasks.len(), "task")
    );
    if !rules.is_empty() {
        total += &format!(
            ", {green_rules} of {}",
            counted(rules.len(), "standing rule")
        );
    }
    if is_gate_red {
        total += ", but a gate is red";
    }
    total
}

//! `check --attempt`: the verdict that an agent asks for during its call.

use zurdo_engine::check::{self, AttemptOutcome, AttemptVerdict};
use zurdo_engine::{Cause, Error, Result};
use zurdo_host::{Interrupts, printable};

use super::{Format, NAME};
use crate::commands::Context;
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::progress::Brief;
use crate::terminal::verdicts::Verdicts;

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

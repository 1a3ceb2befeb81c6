//! What `check` prints, in each format.

use zurdo_engine::check::{CheckOutcome, Unsigned};
use zurdo_engine::{Compiled, Result};

use super::{Format, NAME};
use crate::commands::several;
use crate::findings::lines;
use crate::json;
use crate::reports::{check_markdown, junit, wording};
use crate::terminal::figures::counted;
use crate::terminal::layout::one_line;
use crate::terminal::verdicts::Verdicts;
use crate::terminal::{BOLD, Terminal};

pub(super) fn print_several(
    format: Format,
    all: &[(&Compiled, CheckOutcome)],
    terminal: &Terminal,
) -> Result<()> {
    if format == Format::Json {
        let entries: Vec<_> = all
            .iter()
            .map(|(it, checked)| several::entry(it, checked))
            .collect();
        let ok = all.iter().all(|(_, checked)| checked.ok);
        let data = serde_json::json!({"ok": ok, "prds": entries});
        return json::print_envelope(NAME, &data, terminal);
    }
    if format == Format::Junit {
        return terminal.result(&junit::of_checks(all));
    }
    if format == Format::Md {
        return terminal.result(&markdown(all, false));
    }
    for (compiled, checked) in all {
        terminal.result(&several::heading(compiled))?;
        print(format, compiled, checked, terminal)?;
        terminal.result("")?;
    }
    terminal.result(&total_of_several(all))
}

pub(super) fn print(
    format: Format,
    compiled: &Compiled,
    checked: &CheckOutcome,
    terminal: &Terminal,
) -> Result<()> {
    match format {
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

pub(super) fn markdown(all: &[(&Compiled, CheckOutcome)], is_single: bool) -> String {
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

fn total_of_several(all: &[(&Compiled, CheckOutcome)]) -> String {
    let green = all.iter().filter(|(_, checked)| checked.ok).count();
    format!("Green: {green} of {}", counted(all.len(), "PRD"))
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
    for remark in wording::remarks_on_branch(checked) {
        lines.push(verdicts.skipped(&one_line(&remark)));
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

//! `zurdo run --dry-run`

use zurdo_engine::run::{self, Foreseen, Options, Step};
use zurdo_engine::{Compiled, Result};
use zurdo_host::printable;

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::BOLD;
use crate::terminal::layout::one_line;
use crate::terminal::progress::Brief;

pub(super) fn print(
    context: &Context,
    compiled: &Compiled,
    options: &Options,
    reset: bool,
) -> Result<Code> {
    let observer = Brief(context.terminal);
    let preview = run::preview(&context.project, compiled, options, reset, &observer)?;
    let mut lines = vec!["A dry run: nothing is run or written.".to_owned()];
    lines.extend(preview.notes.iter().map(|note| printable(note)));

    let mut order = Vec::new();
    let mut prompts = Vec::new();
    for Step { task, foreseen } in &preview.steps {
        let id = task.id.as_str();
        match foreseen {
            Foreseen::NoAttempt(why) => lines.push(format!("No attempt for {id}: {why}.")),
            Foreseen::Attempt { prompt, caveat } => {
                order.push(id);
                let mut model = one_line(compiled.plan.model(task).unwrap_or_default());
                if let Some(agent) = &task.agent {
                    model += &format!(" ({})", one_line(agent));
                }
                prompts.push(format!("\n{BOLD}━━ {id}, with {model} ━━{BOLD:#}"));
                prompts.extend(caveat.map(str::to_owned));
                prompts.push(format!("\n{}", printable(prompt.trim_end())));
            }
        }
    }
    if order.is_empty() {
        lines.push("The agent would get no task.".to_owned());
    } else {
        lines.push(format!("Order: {}", order.join(", ")));
    }
    lines.extend(prompts);
    context.terminal.result(&lines.join("\n"))?;
    Ok(exit::SUCCESS)
}

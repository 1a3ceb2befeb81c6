use std::path::PathBuf;

use serde_json::{Value, json};
use zurdo_compiler::{self as compiler, Task};
use zurdo_engine::{Compiled, Result};
use zurdo_host::printable;

use super::Context;
use super::several::{self, Named};
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::figures::counted;
use crate::terminal::layout::{hanging, one_line};
use crate::terminal::{BOLD, DIM, Terminal};

pub(super) const NAME: &str = "plan";
const FLOWCHART: &str = "flowchart TD";

/// Show the compiled plan: order, models and checks
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The plan was printed
  2  The PRD or the config does not compile

Examples:
  zurdo plan prds/limits.md
  zurdo plan prds/limits.md --format dot | dot -Tsvg > plan.svg")]
pub(crate) struct Plan {
    /// Markdown files, or folders of them
    #[arg(value_name = "PRD", required = true)]
    prds: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Mermaid,
    Dot,
}

impl Plan {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let named = Named::find(context, &self.prds, &[])?;
        let mut all = Vec::new();
        for prd in named.prds {
            all.push(context.compile_located(prd)?);
        }
        let terminal = context.terminal;
        if !named.is_single {
            return self.print_several(&all, terminal);
        }
        let plan = &all[0].plan;
        match self.format {
            Format::Text => terminal.result(&text(plan, terminal.width()))?,
            Format::Json => json::print_envelope(NAME, &data(plan), terminal)?,
            Format::Mermaid => terminal.result(&format!("{FLOWCHART}{}", mermaid(plan, "")))?,
            Format::Dot => terminal.result(&dot(plan))?,
        }
        Ok(exit::SUCCESS)
    }

    fn print_several(&self, all: &[Compiled], terminal: &Terminal) -> Result<Code> {
        let mut parts = Vec::new();
        let mut entries = Vec::new();
        for (number, compiled) in (1..).zip(all) {
            let plan = &compiled.plan;
            match self.format {
                Format::Text => {
                    let heading = several::heading(compiled);
                    parts.push(format!("{heading}\n{}", text(plan, terminal.width())));
                }
                Format::Json => entries.push(several::entry(compiled, &data(plan))),
                Format::Mermaid => {
                    let label = mermaid_label(compiled.prd.name());
                    let nodes = mermaid(plan, &format!("prd{number}_"));
                    parts.push(format!("  subgraph prd{number}[\"{label}\"]{nodes}\n  end"));
                }
                Format::Dot => parts.push(dot(plan)),
            }
        }
        match self.format {
            Format::Json => json::print_envelope(NAME, &json!({"prds": entries}), terminal)?,
            Format::Mermaid => terminal.result(&format!("{FLOWCHART}\n{}", parts.join("\n")))?,
            Format::Text | Format::Dot => terminal.result(&parts.join("\n\n"))?,
        }
        Ok(exit::SUCCESS)
    }
}

fn ids<'a>(tasks: &[&'a Task]) -> Vec<&'a str> {
    tasks.iter().map(|task| task.id.as_str()).collect()
}

fn strings(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn data(plan: &compiler::Plan) -> Value {
    let waves: Vec<_> = plan.waves().iter().map(|wave| ids(wave)).collect();
    let tasks: Vec<_> = plan.tasks().iter().map(|it| task_data(plan, it)).collect();
    json!({
        "title": plan.title,
        "context": plan.context,
        "order": ids(&plan.order()),
        "waves": waves,
        "tasks": tasks,
    })
}

fn task_data(plan: &compiler::Plan, task: &Task) -> Value {
    let mut requirements = Vec::new();
    for requirement in &task.requirements {
        requirements.push(json!({"id": requirement.id, "text": requirement.text}));
    }
    let mut criteria = Vec::new();
    for criterion in &task.criteria {
        let hints: Vec<_> = criterion.hints.iter().map(|hint| &hint.source).collect();
        criteria.push(json!({
            "text": criterion.text,
            "hints": hints,
            "proves": criterion.proves,
            "temporary": criterion.temporary,
        }));
        if let Some(last) = criteria.last_mut().filter(|_| criterion.is_shared) {
            last["every_task"] = json!(true);
        }
    }
    json!({
        "id": task.id,
        "title": task.title,
        "effort": task.effort,
        "provider": plan.has_config.then(|| &plan.provider(task).name),
        "model": plan.model(task),
        "last_attempt_model": last_model(plan, task),
        "fallback": fallbacks(plan, task),
        "depends_on": task.depends_on,
        "frozen": strings(&task.frozen),
        "may_change": strings(&task.may_change),
        "max_attempts": plan.max_attempts(task),
        "agent_timeout_seconds": plan.agent_timeout(task).as_secs(),
        "category": task.category,
        "skills": task.skills,
        "services": task.services,
        "always_run": task.always_run,
        "requirements": requirements,
        "description": task.description,
        "criteria": criteria,
    })
}

fn last_model<'a>(plan: &'a compiler::Plan, task: &Task) -> Option<&'a str> {
    plan.model_for_attempt(task, plan.provider(task), plan.max_attempts(task))
}

fn fallbacks<'a>(plan: &'a compiler::Plan, task: &Task) -> Vec<&'a str> {
    let providers = plan.config.providers_for(task);
    providers[1..].iter().map(|it| it.name.as_str()).collect()
}

/// Who does the task, and who stands in.
fn agents(plan: &compiler::Plan, task: &Task) -> String {
    let mut names = vec![plan.provider(task).name.as_str()];
    names.extend(fallbacks(plan, task));
    names.join(", or else ")
}

fn text(plan: &compiler::Plan, width: Option<usize>) -> String {
    let waves = plan.waves();
    let size = format!(
        "{} in {}",
        counted(plan.tasks().len(), "task"),
        counted(waves.len(), "wave")
    );
    let mut lines = vec![hanging(
        "",
        &format!("{BOLD}{}{BOLD:#}: {size}", one_line(&plan.title)),
        width,
    )];
    let row = |label: &str, value: &str| {
        hanging(
            &format!("   {DIM}{label:<7}{DIM:#} "),
            &printable(value),
            width,
        )
    };
    let names_agents = plan.providers_of(plan.tasks()) != [plan.config.executor()];
    for (number, task) in (1..).zip(plan.order()) {
        let heading = format!("{BOLD}{}{BOLD:#} — {}", task.id, one_line(&task.title));
        lines.push(String::new());
        lines.push(hanging(&format!("{number}. "), &heading, width));
        let model = match plan.model(task) {
            Some(model) => format!(" ({model})"),
            None => String::new(),
        };
        let attempts = counted(plan.max_attempts(task) as usize, "attempt");
        let mut effort = format!("{}{model}, up to {attempts}", task.effort);
        if let Some(last) = last_model(plan, task)
            && Some(last) != plan.model(task)
        {
            effort += &format!(", the last with {last}");
        }
        lines.push(row("effort", &effort));
        if names_agents {
            lines.push(row("agent", &agents(plan, task)));
        }
        let lists = [
            ("after", strings(&task.depends_on)),
            ("frozen", strings(&task.frozen)),
            ("may change", strings(&task.may_change)),
            ("skills", task.skills.clone()),
        ];
        for (label, items) in lists {
            if !items.is_empty() {
                lines.push(row(label, &items.join(", ")));
            }
        }
        for hint in task.own_hints() {
            lines.push(row("check", &hint.source));
        }
    }
    let protected = &plan.config.verification.protected_paths;
    let first = plan.tasks().first();
    let mut shared: Vec<_> = first.iter().flat_map(|task| &task.criteria).collect();
    shared.retain(|criterion| criterion.is_shared);
    if !plan.standing().is_empty() || !protected.is_empty() || !shared.is_empty() {
        lines.push(format!("\n{BOLD}For every task{BOLD:#}"));
        if !protected.is_empty() {
            lines.push(row("frozen", &strings(protected).join(", ")));
        }
        for hint in shared.iter().flat_map(|criterion| &criterion.hints) {
            lines.push(row("check", &hint.source));
        }
        for rule in plan.standing() {
            lines.push(row("check", &rule.hint.source));
        }
    }
    lines.push(format!(
        "\n{BOLD}Waves{BOLD:#} (the tasks of one do not wait for each other)"
    ));
    for (number, wave) in (1..).zip(&waves) {
        let tasks = ids(wave).join(", ");
        lines.push(hanging(&format!("{number:>4}  "), &tasks, width));
    }
    lines.join("\n")
}

fn edges(plan: &compiler::Plan) -> impl Iterator<Item = (&str, &str)> {
    plan.tasks().iter().flat_map(|task| {
        task.depends_on
            .iter()
            .map(|before| (before.as_str(), task.id.as_str()))
    })
}

/// The nodes and edges. `prefix` keeps their names apart from another PRD's.
fn mermaid(plan: &compiler::Plan, prefix: &str) -> String {
    let mut text = String::new();
    for task in plan.tasks() {
        let name = mermaid_name(task.id.as_str());
        let label = mermaid_label(&task.title);
        text += &format!("\n    {prefix}{name}[\"{}<br>{label}\"]", task.id);
    }
    for (before, after) in edges(plan) {
        text += &format!(
            "\n    {prefix}{} --> {prefix}{}",
            mermaid_name(before),
            mermaid_name(after)
        );
    }
    text
}

/// In a node's name, `-` could start an arrow.
fn mermaid_name(id: &str) -> String {
    id.replace('-', "_")
}

/// In a node's label, only plain characters are safe from markdown and HTML.
fn mermaid_label(title: &str) -> String {
    let mut label = String::new();
    for c in one_line(title).chars() {
        if c.is_alphanumeric() || " -.,/".contains(c) {
            label.push(c);
        } else {
            label += &format!("#{};", u32::from(c));
        }
    }
    label
}

fn dot(plan: &compiler::Plan) -> String {
    let mut text = "digraph plan {\n    node [shape=box];\n".to_owned();
    for task in plan.tasks() {
        let id = &task.id;
        let title = one_line(&task.title)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;");
        text += &format!("    \"{id}\" [label=\"{id}\\n{title}\"];\n");
    }
    for (before, after) in edges(plan) {
        text += &format!("    \"{before}\" -> \"{after}\";\n");
    }
    text + "}"
}

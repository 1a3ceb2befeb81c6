use std::path::PathBuf;

use serde_json::{Value, json};
use zurdo_compiler::{self as compiler, Task};
use zurdo_engine::Result;
use zurdo_host::printable;

use super::Context;
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::figures::counted;
use crate::terminal::layout::{hanging, one_line};
use crate::terminal::{BOLD, DIM};

pub(super) const NAME: &str = "plan";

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
    /// The markdown file
    prd: PathBuf,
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
        let (plan, terminal) = (&context.compile(&self.prd)?.plan, context.terminal);
        match self.format {
            Format::Text => terminal.result(&text(plan, terminal.width())),
            Format::Json => json::print_envelope(NAME, &data(plan), terminal),
            Format::Mermaid => terminal.result(&mermaid(plan)),
            Format::Dot => terminal.result(&dot(plan)),
        }?;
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
    let task = |task: &Task| {
        let criteria = task.criteria.iter().map(|criterion| {
            let hints: Vec<&str> = criterion.hints.iter().map(|hint| hint.source.as_str()).collect();
            json!({"text": criterion.text, "hints": hints, "proves": criterion.proves, "temporary": criterion.temporary})
        });
        json!({
            "id": task.id,
            "title": task.title,
            "effort": task.effort,
            "model": plan.model(task),
            "depends_on": task.depends_on,
            "frozen": strings(&task.frozen),
            "may_change": strings(&task.may_change),
            "max_attempts": plan.max_attempts(task),
            "agent_timeout_seconds": plan.agent_timeout(task).as_secs(),
            "category": task.category,
            "skills": task.skills,
            "services": task.services,
            "always_run": task.always_run,
            "requirements": task.requirements.iter().map(|item| json!({"id": item.id, "text": item.text})).collect::<Vec<_>>(),
            "description": task.description,
            "criteria": criteria.collect::<Vec<_>>(),
        })
    };
    json!({
        "title": plan.title,
        "context": plan.context,
        "order": ids(&plan.order()),
        "waves": plan.waves().iter().map(|wave| ids(wave)).collect::<Vec<_>>(),
        "tasks": plan.tasks().iter().map(task).collect::<Vec<_>>(),
    })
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
    for (index, task) in plan.order().into_iter().enumerate() {
        lines.push(format!(
            "\n{}",
            hanging(
                &format!("{}. ", index + 1),
                &format!("{BOLD}{}{BOLD:#} — {}", task.id, one_line(&task.title)),
                width
            )
        ));
        let model = plan
            .model(task)
            .map(|model| format!(" ({model})"))
            .unwrap_or_default();
        lines.push(row(
            "effort",
            &format!(
                "{}{model}, up to {}",
                task.effort,
                counted(plan.max_attempts(task) as usize, "attempt")
            ),
        ));
        let lists = [
            ("after", strings(&task.depends_on)),
            ("frozen", strings(&task.frozen)),
            ("may change", strings(&task.may_change)),
            ("skills", task.skills.clone()),
        ];
        lines.extend(
            lists
                .iter()
                .filter(|(_, items)| !items.is_empty())
                .map(|(label, items)| row(label, &items.join(", "))),
        );
        lines.extend(task.hints().map(|hint| row("check", &hint.source)));
    }
    let protected = &plan.config.verification.protected_paths;
    if !plan.standing().is_empty() || !protected.is_empty() {
        lines.push(format!("\n{BOLD}For every task{BOLD:#}"));
        lines
            .extend((!protected.is_empty()).then(|| row("frozen", &strings(protected).join(", "))));
        lines.extend(
            plan.standing()
                .iter()
                .map(|rule| row("check", &rule.hint.source)),
        );
    }
    lines.push(format!(
        "\n{BOLD}Waves{BOLD:#} (the tasks of one do not wait for each other)"
    ));
    lines.extend(waves.iter().enumerate().map(|(index, wave)| {
        hanging(&format!("{:>4}  ", index + 1), &ids(wave).join(", "), width)
    }));
    lines.join("\n")
}

fn edges(plan: &compiler::Plan) -> impl Iterator<Item = (&str, &str)> {
    plan.tasks().iter().flat_map(|task| {
        task.depends_on
            .iter()
            .map(|before| (before.as_str(), task.id.as_str()))
    })
}

fn mermaid(plan: &compiler::Plan) -> String {
    // In a node's name `-` could start an arrow; in its label, only plain characters are safe from markdown and HTML.
    let name = |id: &str| id.replace('-', "_");
    let label = |title: &str| -> String {
        let is_plain = |c: char| c.is_alphanumeric() || " -.,/".contains(c);
        one_line(title)
            .chars()
            .map(|c| {
                if is_plain(c) {
                    c.to_string()
                } else {
                    format!("#{};", u32::from(c))
                }
            })
            .collect()
    };
    let nodes = plan.tasks().iter().map(|task| {
        format!(
            "\n    {}[\"{}<br>{}\"]",
            name(task.id.as_str()),
            task.id,
            label(&task.title)
        )
    });
    let edges =
        edges(plan).map(|(before, after)| format!("\n    {} --> {}", name(before), name(after)));
    format!("flowchart TD{}", nodes.chain(edges).collect::<String>())
}

fn dot(plan: &compiler::Plan) -> String {
    let label = |title: &str| {
        one_line(title)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    };
    let nodes = plan.tasks().iter().map(|task| {
        format!(
            "    \"{0}\" [label=\"{0}\\n{1}\"];\n",
            task.id,
            label(&task.title)
        )
    });
    let edges = edges(plan).map(|(before, after)| format!("    \"{before}\" -> \"{after}\";\n"));
    format!(
        "digraph plan {{\n    node [shape=box];\n{}}}",
        nodes.chain(edges).collect::<String>()
    )
}

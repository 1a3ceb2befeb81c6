//! The analyzer's opinion of each task, as warnings on the lines that it concerns.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use zurdo_compiler::{Diagnostic, Plan, Severity, Source, Span, Task};
use zurdo_host::{first_bytes, locked, printable};

use super::{Analysis, Analyzer};
use crate::{Cause, Error, Result, template};

const FINDINGS_KEPT: usize = 10;
const TEXT_BYTES: usize = 600;

#[derive(Deserialize)]
struct Reply {
    findings: Vec<Remark>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Remark {
    /// From 1, in the task.
    #[serde(default)]
    line: Value,
    problem: String,
    suggestion: Option<String>,
}

impl Analyzer<'_> {
    /// Adds its findings to `analysis`. Those that it has are added also if the analyzer fails on another task.
    pub fn critique(&self, analysis: &mut Analysis) -> Result<()> {
        let Some(plan) = &analysis.plan else {
            return Ok(());
        };
        let prompts: Vec<String> = plan
            .tasks()
            .iter()
            .map(|task| prompt(plan, task, analysis))
            .collect();
        let pool = ThreadPoolBuilder::new()
            .num_threads(self.config.defaults.analyzer_parallelism)
            .build();
        let pool = pool.map_err(|error| {
            Error::new(
                Cause::Io,
                error.to_string(),
                "check `ulimit -u`, then try again",
            )
        })?;
        let begun = AtomicUsize::new(0);
        let ask = |(task, prompt): (&Task, &String)| -> Result<()> {
            let number = begun.fetch_add(1, Ordering::Relaxed) + 1;
            if !locked(&self.critiques).contains_key(prompt) {
                self.events.busy(format!(
                    "critiquing {} ({number} of {})",
                    task.id,
                    prompts.len()
                ));
                let Reply { findings } = self.ask_for_json(task.id.as_str(), prompt)?;
                locked(&self.critiques).insert(prompt.clone(), findings);
            }
            Ok(())
        };
        let asked = pool.install(|| {
            plan.tasks()
                .iter()
                .zip(&prompts)
                .par_bridge()
                .try_for_each(ask)
        });

        let (critiques, source) = (locked(&self.critiques), &analysis.source);
        for (task, prompt) in plan.tasks().iter().zip(&prompts) {
            let remarks = critiques
                .get(prompt)
                .into_iter()
                .flatten()
                .filter(|it| !it.problem.trim().is_empty());
            analysis.diagnostics.extend(
                remarks
                    .take(FINDINGS_KEPT)
                    .map(|remark| remark.placed(task, source)),
            );
        }
        analysis
            .diagnostics
            .sort_by_key(|it| (it.source.path() == source.path()).then_some(it.span.start));
        asked
    }
}

fn lines_of(task: &Task, source: &Source) -> Vec<Span> {
    (source.line_index(task.span.start)..=source.line_index(task.span.end))
        .map(|index| source.line(index))
        .collect()
}

/// It says nothing of where the task lies, so an edit of another task does not change it.
fn prompt(plan: &Plan, task: &Task, analysis: &Analysis) -> String {
    let source = &analysis.source;
    let numbered = (1..)
        .zip(lines_of(task, source))
        .map(|(number, line)| format!("{number:>3}  {}\n", line.of(source.text())));
    let known = analysis
        .mendable()
        .filter(|it| task.span.range().contains(&it.span.start));
    let values = json!({
        "title": plan.title,
        "context": plan.context,
        "dependencies": task.depends_on.iter().filter_map(|id| Some(&plan.task(id.as_str())?.title)).collect::<Vec<_>>(),
        "standing": plan.standing().iter().map(|rule| &rule.hint.source).collect::<Vec<_>>(),
        "lines": numbered.collect::<String>(),
        "known": known.map(super::analysis::quoted).collect::<Vec<_>>(),
        "most": FINDINGS_KEPT,
        "has_index": plan.config.lumen.enabled,
    });
    template::render(include_str!("../../../templates/critique.md"), &values)
}

impl Remark {
    /// On the task's heading, if it names no line that the task has.
    fn placed(&self, task: &Task, source: &Arc<Source>) -> Diagnostic {
        let lines = lines_of(task, source);
        let number: Option<usize> = self.line.to_string().trim_matches('"').parse().ok();
        let named = number
            .and_then(|number| lines.get(number.checked_sub(1)?))
            .map(|line| line.trimmed(source.text()));
        let tidy = |text: &str| {
            printable(first_bytes(text, TEXT_BYTES))
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        };
        Diagnostic {
            severity: Severity::Warning,
            code: "critique",
            family: None,
            message: tidy(&self.problem),
            source: Arc::clone(source),
            span: named.filter(|line| !line.is_empty()).unwrap_or(lines[0]),
            labels: Vec::new(),
            help: self
                .suggestion
                .as_deref()
                .map(tidy)
                .filter(|help| !help.is_empty()),
            fix: None,
        }
    }
}

//! The analyzer's opinion of each task, as warnings on the lines that it concerns.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use zurdo_compiler::{Diagnostic, Plan, Severity, Source, Span, Task};
use zurdo_host::{first_bytes, locked, printable};

use super::analysis::quoted;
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
    /// The number of a line of the task, counted from 1.
    #[serde(default)]
    line: Value,
    problem: String,
    suggestion: Option<String>,
}

impl Analyzer<'_> {
    /// Adds its findings to `analysis`. Those that it has are added also if the analyzer fails on
    /// another task.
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

        let critiques = locked(&self.critiques);
        let source = &analysis.source;
        for (task, prompt) in plan.tasks().iter().zip(&prompts) {
            let Some(remarks) = critiques.get(prompt) else {
                continue;
            };
            let remarks = remarks.iter().filter(|it| !it.problem.trim().is_empty());
            for remark in remarks.take(FINDINGS_KEPT) {
                analysis.diagnostics.push(remark.placed(task, source));
            }
        }
        // The config's findings have no key, so they stay first and in their order.
        analysis
            .diagnostics
            .sort_by_key(|it| (it.source.path() == source.path()).then_some(it.span.start));
        asked
    }
}

fn lines_of(task: &Task, source: &Source) -> Vec<Span> {
    let first = source.line_index(task.span.start);
    let last = source.line_index(task.span.end);
    (first..=last).map(|index| source.line(index)).collect()
}

/// The prompt says nothing of where the task lies, so an edit of another task does not change it.
fn prompt(plan: &Plan, task: &Task, analysis: &Analysis) -> String {
    let source = &analysis.source;
    let mut lines = String::new();
    for (number, line) in (1..).zip(lines_of(task, source)) {
        lines += &format!("{number:>3}  {}\n", line.of(source.text()));
    }
    let mut known = Vec::new();
    for diagnostic in analysis.mendable() {
        if task.span.range().contains(&diagnostic.span.start) {
            known.push(quoted(diagnostic));
        }
    }
    let mut dependencies = Vec::new();
    for id in &task.depends_on {
        if let Some(dependency) = plan.task(id.as_str()) {
            dependencies.push(&dependency.title);
        }
    }
    let standing: Vec<_> = plan.standing().iter().map(|it| &it.hint.source).collect();
    let values = json!({
        "title": plan.title,
        "context": plan.context,
        "dependencies": dependencies,
        "standing": standing,
        "lines": lines,
        "known": known,

    "most": FINDINGS_KEPT,
        "has_index": plan.config.lumen.enabled,
    });
    template::render(include_str!("../../../templates/critique.md"), &values)
}

impl Remark {
    /// The remark as a warning on its line, or on the task's heading if the task has no such line.
    fn placed(&self, task: &Task, source: &Arc<Source>) -> Diagnostic {
        let lines = lines_of(task, source);
        let mut span = lines[0];
        if let Ok(number) = self.line.to_string().trim_matches('"').parse::<usize>()
            && (1..=lines.len()).contains(&number)
        {
            let named = lines[number - 1].trimmed(source.text());
            if !named.is_empty() {
                span = named;
            }
        }
        let help = self.suggestion.as_deref().map(tidy);
        Diagnostic {
            severity: Severity::Warning,
            code: "critique",
            family: None,
            message: tidy(&self.problem),
            source: Arc::clone(source),
            span,
            labels: Vec::new(),
            help: help.filter(|help| !help.is_empty()),
            fix: None,
        }
    }
}

/// A model's text as one printable line of limited length.
fn tidy(text: &str) -> String {
    let text = printable(first_bytes(text, TEXT_BYTES));
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ")
}

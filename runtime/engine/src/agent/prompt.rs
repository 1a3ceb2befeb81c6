//! What the agent is told. The wording is in `templates/task.md`, and in each gate's file.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};
use zurdo_checks::{DiskTree, HintResult};
use zurdo_compiler::{
    Check, Entry, FileCheck, Glob, Hint, Plan, Provider, RepoPath, Target, Task, Tree,
};
use zurdo_host::{Workspace, last_bytes, printable};

use super::{Inheritance, feedback_limit, frozen_list, own_command};
use crate::model::{
    CheckResults, Detail, Finding, Iteration, LeftOut, MergeResult, Opinion, Position,
};
use crate::project::globs::{frozen_for, is_frozen};
use crate::template::fenced;

const OUTPUT_BYTES: usize = 4096;
const ITEMS_LISTED: usize = 200;

pub(crate) struct Prompt<'a> {
    pub plan: &'a Plan,
    pub task: &'a Task,
    pub workspace: &'a Workspace,
    pub attempt: u32,
    pub is_in_copy: bool,
    /// What the gates will demand.
    pub rules: Vec<String>,
    pub inheritance: Inheritance,
    /// The path and the text of each.
    pub lessons: &'a [(String, String)],
    pub feedback: Feedback<'a>,
}

/// Why the task is being attempted again. The default is for a first attempt.
#[derive(Default)]
pub(crate) struct Feedback<'a> {
    pub last_attempt: Option<&'a Iteration>,
    /// The latest red pass of the checks, which after a resume is newer than the attempt.
    pub red: Option<&'a CheckResults>,
    /// What the gates have to tell the agent.
    pub findings: Vec<Finding>,
    pub diagnosis: Option<&'a Opinion>,
    pub left_out: Option<&'a LeftOut>,
}

/// A red finding, as a template shows it.
#[derive(Serialize)]
pub(crate) struct Section {
    heading: String,
    text: String,
}

impl Prompt<'_> {
    pub(crate) fn render(&self, provider: &Provider) -> String {
        let Self {
            plan,
            task,
            feedback,
            ..
        } = self;
        let prefix = zurdo_providers::facts(provider.kind).skill_prefix;
        let skills: Vec<String> = task
            .skills
            .iter()
            .map(|skill| format!("{prefix}{skill}"))
            .collect();
        let is_guarded = plan.config.enabled_integrity().is_some();
        let mut values = json!({
            "check_command": is_guarded.then(|| own_command::check_attempt(self.workspace.root())),
            "rules": self.rules,
            "services": task.services,
            "task": describe_task(plan, task),
            "inheritance": self.inheritance,
            "diagnosis": feedback.diagnosis,
            "lessons": self.lessons,
            "evidence": self.evidence(),
            "skills": skills,

            "is_in_copy": self.is_in_copy,
            "attempt": self.attempt,
            "max_attempts": plan.max_attempts(task),
            "has_manual": task.hints().any(|hint| hint.check == Check::Manual),
        });
        let frozen = frozen_list::that_apply(task, &plan.config, self.workspace);
        values["task"]["frozen"] = frozen.iter().map(Glob::as_str).collect();
        feedback.render(include_str!("../../templates/task.md"), values)
    }

    /// The files that the task's hints name.
    fn evidence(&self) -> Vec<Value> {
        if !self.plan.config.verification.prime_context {
            return Vec::new();
        }
        let tree = DiskTree::new(self.workspace);
        let mut states = IndexMap::new();
        for hint in self.task.hints() {
            states.extend(file_states(hint, &tree));
        }

        let mut evidence = Vec::new();
        for (path, state) in states {
            evidence
                .push(json!({"path": path, "state": state, "frozen": is_frozen(path, self.task, &self.plan.config)}));
        }
        evidence
    }
}

impl Feedback<'_> {
    /// The feedback without a prompt around it.
    pub(crate) fn render_alone(&self) -> String {
        let text = self.render(include_str!("../../templates/attempt-check.md"), json!({}));
        text.trim_end().to_owned()
    }

    fn render(&self, template: &'static str, mut values: Value) -> String {
        let places = [
            ("first_findings", Position::First),
            ("findings", Position::Middle),
            ("last_findings", Position::Last),
        ];
        for (key, position) in places {
            values[key] = json!(sections(
                self.findings.iter().filter(|it| it.position == position)
            ));
        }
        values["feedback"] = json!(self.describe());
        values["left_out"] = json!(self.left_out.map(describe_left_out));
        feedback_limit::render(template, values)
    }

    fn describe(&self) -> Option<Value> {
        let mut feedback = json!({
            "failures": describe_failures(&self.red?.criteria_results),
            "had_passed": false,
            "timed_out": false,
            "message": null,
        });
        if let Some(attempt) = self.last_attempt {
            feedback["had_passed"] = json!(attempt.results.is_green());
            feedback["timed_out"] = json!(attempt.timed_out);
            feedback["message"] = json!(attempt.agent_message);
        }
        Some(feedback)
    }
}

pub(crate) fn describe_task(plan: &Plan, task: &Task) -> Value {
    let mut criteria = Vec::new();
    for criterion in &task.criteria {
        let hints: Vec<&String> = criterion.hints.iter().map(|hint| &hint.source).collect();
        criteria.push(json!({"text": criterion.text, "hints": hints}));
    }
    let requirements: Vec<_> = task
        .requirements
        .iter()
        .map(|item| (&item.id, &item.text))
        .collect();
    let frozen = frozen_for(task, &plan.config);
    json!({
        "title": task.title,
        "context": plan.context,
        "requirements": requirements,
        "description": task.description,
        "criteria": criteria,
        "frozen": Vec::from_iter(frozen.iter().map(Glob::as_str)),
    })
}

/// Those of `findings` that are red or in doubt, each followed by its causes.
pub(crate) fn sections<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Section> {
    let mut all = Vec::new();
    for finding in findings {
        if !finding.is_red() && !finding.is_doubt() {
            continue;
        }
        let text = match &finding.detail {
            None => String::new(),
            Some(Detail::Markdown(text)) => text.clone(),
            Some(Detail::Items(items)) => bullets(items),
            Some(Detail::Output(output)) if output.is_empty() => String::new(),
            Some(Detail::Output(output)) => fenced(&printable(last_bytes(output, OUTPUT_BYTES))),
            Some(Detail::Diff(hunk)) => fenced(hunk),
            Some(Detail::Hint(result)) => failure_text(result),
        };
        all.push(Section {
            heading: finding.heading.clone(),
            text,
        });
        all.extend(sections(&finding.causes));
    }
    all
}

/// The first of `items`, as many as a prompt lists.
pub(crate) fn listed<T>(items: &[T]) -> &[T] {
    &items[..items.len().min(ITEMS_LISTED)]
}

pub(crate) fn bullets(items: &[impl std::fmt::Display]) -> String {
    let lines: Vec<String> = listed(items)
        .iter()
        .map(|item| format!("- {item}"))
        .collect();
    lines.join("\n")
}

/// Why a hint is red, with the end of its output.
pub(crate) fn failure_text(result: &HintResult) -> String {
    let mut text = format!("Reason: {}", result.reason());
    let output = clipped_output(result);
    if !output.is_empty() {
        text += &format!("\n\n{}", fenced(&output));
    }
    text
}

pub(crate) fn describe_failure(result: &HintResult) -> Value {
    json!({"hint": result.hint, "reason": result.reason(), "output": clipped_output(result)})
}

pub(crate) fn describe_failures(results: &[HintResult]) -> Vec<Value> {
    results
        .iter()
        .filter(|result| !result.passed)
        .map(describe_failure)
        .collect()
}

fn clipped_output(result: &HintResult) -> String {
    let stdout = result
        .stdout_truncated
        .as_deref()
        .unwrap_or_default()
        .trim_end();
    let stderr = result
        .stderr_truncated
        .as_deref()
        .unwrap_or_default()
        .trim_end();
    // Each stream gets at least half of the room, so that a chatty one cannot push out the other.
    let stderr = last_bytes(stderr, OUTPUT_BYTES - stdout.len().min(OUTPUT_BYTES / 2));
    let stdout = last_bytes(stdout, OUTPUT_BYTES - stderr.len());
    printable(format!("{stdout}\n{stderr}").trim_matches('\n'))
}

fn file_states<'a>(hint: &'a Hint, tree: &DiskTree) -> Vec<(&'a str, &'static str)> {
    let state = |path: &'a RepoPath| match tree.entry(path) {
        Entry::Missing => (path.as_str(), "does not exist yet"),
        _ => (path.as_str(), "exists"),
    };
    match &hint.check {
        Check::File(FileCheck::Exists(path) | FileCheck::Absent(path)) => vec![state(path)],
        Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => match &search.target {
            Target::File(path) => vec![state(path)],
            Target::Glob(glob) => vec![(glob.as_str(), "every file that matches")],
        },
        Check::Structural(check) => check.files().map(state).collect(),
        Check::Shell { .. } | Check::Http(_) | Check::Manual => Vec::new(),
    }
}

fn describe_left_out(left_out: &LeftOut) -> Value {
    json!({
        "patch": left_out.patch.as_deref().map(printable),
        "is_cut": left_out.is_cut,
        "path": left_out.path.as_ref().map(|path| path.to_string_lossy()),
        "refusal": left_out.refusal.as_ref().map(describe_refusal),
    })
}

fn describe_refusal(refusal: &MergeResult) -> Value {
    json!({
        "conflicts": refusal.conflicts,
        "in_the_way": refusal.in_the_way,
        "failures": describe_failures(&refusal.failures),
        "violations": refusal.frozen_violations,
        "findings": sections(&refusal.gate_findings),
    })
}

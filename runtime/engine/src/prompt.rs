//! What the agent is told. The wording is in `templates/task.md`.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::{Value, json};
use zurdo_checks::{DiskTree, HintResult};
use zurdo_compiler::{Check, Entry, FileCheck, Glob, Plan, Target, Task, Tree};
use zurdo_host::{Workspace, last_bytes};

use crate::gates::frozen::frozen_for;
use crate::gates::{CommandResult, Findings, MergeResult, SourceResult, Violation, coverage};
use crate::state::{Iteration, Opinion};
use crate::template;

const BLOCKED_MARKER: &str = "ZURDO-BLOCKED:";
const OUTPUT_BYTES: usize = 4096;
const ITEMS_LISTED: usize = 200;

/// Why the task is being attempted again. The default is for a first attempt.
#[derive(Default)]
pub(crate) struct Feedback<'a> {
    pub attempt: Option<&'a Iteration>,
    /// The latest red pass, which after a resume is newer than the attempt.
    pub findings: Option<&'a Findings>,
    pub diagnosis: Option<&'a Opinion>,
    /// Path and text of each.
    pub lessons: Vec<(String, String)>,
    pub violations: &'a [Violation],
    pub restoring_command: Option<String>,
    pub left_out: Option<&'a LeftOut>,
    pub is_in_copy: bool,
}

/// Earlier work on the task, done in a copy, that this tree lacks.
pub(crate) struct LeftOut {
    /// As much as fits in a prompt.
    pub patch: Option<String>,
    pub is_cut: bool,
    pub path: Option<PathBuf>,
    pub refusal: Option<MergeResult>,
}

pub(crate) fn build(
    plan: &Plan,
    task: &Task,
    workspace: &Workspace,
    attempt: u32,
    feedback: &Feedback,
) -> String {
    let prefix = zurdo_providers::facts(plan.config.executor().kind).skill_prefix;
    let frozen = frozen_for(task, &plan.config);
    let threshold =
        coverage::enabled(&plan.config).and_then(|table| coverage::threshold(task, table));
    let values = json!({
        "violations": feedback.violations.iter().take(ITEMS_LISTED).map(ToString::to_string).collect::<Vec<_>>(),
        "restoring_command": feedback.restoring_command,
        "standing": feedback.findings.map(|findings| describe_standing(plan, findings)),
        "coverage": feedback.findings.map(describe_coverage),
        "threshold": threshold.map(|percent| percent.to_string()),
        "services": task.services,
        "task": describe_task(plan, task),
        "diagnosis": feedback.diagnosis,
        "lessons": feedback.lessons,
        "evidence": plan.config.verification.prime_context.then(|| evidence(task, workspace, &frozen)),
        "skills": task.skills.iter().map(|skill| format!("{prefix}{skill}")).collect::<Vec<_>>(),
        "feedback": feedback.findings.map(|findings| describe(findings, feedback.attempt)),
        "left_out": feedback.left_out.map(describe_left_out),
        "is_in_copy": feedback.is_in_copy,
        "attempt": attempt,
        "max_attempts": plan.max_attempts(task),
        "has_manual": task.hints().any(|hint| hint.check == Check::Manual),
    });
    template::render(include_str!("../templates/task.md"), &values)
}

/// The reason that the agent gave on its last line for giving up.
pub(crate) fn blocked_reason(reply: &str) -> Option<&str> {
    let decoration = |c: char| c.is_whitespace() || matches!(c, '*' | '`' | '>');
    let last_line = reply
        .lines()
        .map(|line| line.trim_start_matches(decoration))
        .rfind(|line| !line.is_empty())?;
    Some(
        last_line
            .strip_prefix(BLOCKED_MARKER)?
            .trim_matches(|c: char| c.is_whitespace() || c == '*'),
    )
}

pub(crate) fn describe_task(plan: &Plan, task: &Task) -> Value {
    let criteria = task.criteria.iter().map(|criterion| {
        json!({"text": criterion.text, "hints": criterion.hints.iter().map(|hint| &hint.source).collect::<Vec<_>>()})
    });
    json!({
        "title": task.title,
        "context": plan.context,
        "requirements": task.requirements.iter().map(|item| (&item.id, &item.text)).collect::<Vec<_>>(),
        "description": task.description,
        "criteria": criteria.collect::<Vec<_>>(),
        "frozen": frozen_for(task, &plan.config).iter().map(Glob::as_str).collect::<Vec<_>>(),
    })
}

/// All that is red, for a reader who is not to mend it.
pub(crate) fn describe_findings(plan: &Plan, findings: &Findings) -> Value {
    json!({
        "checks": describe(findings, None),
        "standing": describe_standing(plan, findings),
        "coverage": describe_coverage(findings),
        "violations": findings.frozen_violations,
        "merge": findings.refused_merge().map(describe_refusal),
    })
}

fn evidence(task: &Task, workspace: &Workspace, frozen: &[Glob]) -> Vec<Value> {
    let tree = DiskTree::new(workspace);
    let mut states = IndexMap::new();
    let state = |path| {
        if tree.entry(path) == Entry::Missing {
            "does not exist yet"
        } else {
            "exists"
        }
    };
    for hint in task.hints() {
        match &hint.check {
            Check::File(FileCheck::Exists(path) | FileCheck::Absent(path)) => {
                _ = states.insert(path.as_str(), state(path))
            }
            Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => {
                match &search.target {
                    Target::File(path) => _ = states.insert(path.as_str(), state(path)),
                    Target::Glob(glob) => {
                        _ = states.insert(glob.as_str(), "every file that matches")
                    }
                }
            }
            Check::Structural(check) => {
                states.extend(check.files().map(|path| (path.as_str(), state(path))))
            }
            Check::Shell { .. } | Check::Http(_) | Check::Manual => {}
        }
    }
    let is_frozen = |path: &str| frozen.iter().any(|glob| glob.covers(path));
    states
        .into_iter()
        .map(|(path, state)| json!({"path": path, "state": state, "frozen": is_frozen(path)}))
        .collect()
}

fn describe(findings: &Findings, attempt: Option<&Iteration>) -> Value {
    let failures = |results: &[HintResult]| {
        results
            .iter()
            .filter(|it| !it.passed)
            .map(describe_failure)
            .collect::<Vec<_>>()
    };
    let clean_room = findings.clean_room.as_ref().filter(|room| !room.passed).map(|room| {
        json!({"difference": room.difference(), "failures": failures(&room.failures), "setup": room.failed_setup.as_ref().map(describe_command)})
    });
    json!({
        "had_passed": attempt.is_some_and(|attempt| attempt.findings.is_green()),
        "timed_out": attempt.is_some_and(|attempt| attempt.timed_out),
        "message": attempt.and_then(|attempt| attempt.agent_message.as_ref()),
        "failures": failures(&findings.criteria_results),
        "clean_room": clean_room,
    })
}

fn describe_left_out(left_out: &LeftOut) -> Value {
    json!({
        "patch": left_out.patch.as_deref().map(zurdo_host::printable),
        "is_cut": left_out.is_cut,
        "path": left_out.path.as_ref().map(|path| path.to_string_lossy()),
        "refusal": left_out.refusal.as_ref().map(describe_refusal),
    })
}

fn describe_refusal(refusal: &MergeResult) -> Value {
    let failures: Vec<Value> = refusal.failures.iter().map(describe_failure).collect();
    json!({"conflicts": refusal.conflicts, "in_the_way": refusal.in_the_way, "failures": failures, "violations": refusal.frozen_violations})
}

fn describe_standing(plan: &Plan, findings: &Findings) -> Vec<Value> {
    let red = plan
        .standing()
        .iter()
        .zip(findings.standing_results.iter())
        .filter(|(_, result)| !result.passed);
    red.map(|(rule, result)| json!([rule.why, describe_failure(result)]))
        .collect()
}

fn describe_coverage(findings: &Findings) -> Vec<Value> {
    let red = findings
        .coverage
        .iter()
        .flat_map(|coverage| &coverage.sources)
        .filter(|source| !source.passed());
    let describe = |source: &SourceResult| {
        json!({
            "name": source.name,
            "summary": source.summary(),
            "output": source.failed_command.as_ref().map(CommandResult::output),
            "uncovered": source.uncovered.iter().take(ITEMS_LISTED).collect::<Vec<_>>(),
            "excluded": source.excluded.iter().take(ITEMS_LISTED).collect::<Vec<_>>(),
            "unreached": source.unreached.iter().take(ITEMS_LISTED).collect::<Vec<_>>(),
        })
    };
    red.map(describe).collect()
}

fn describe_command(result: &CommandResult) -> Value {
    json!({"ending": result.ending(), "output": result.output()})
}

pub(crate) fn describe_failure(result: &HintResult) -> Value {
    let [stdout, stderr] = [&result.stdout_truncated, &result.stderr_truncated]
        .map(|text| text.as_deref().unwrap_or_default().trim_end());
    // Each stream gets at least half of the room, so that a chatty one cannot push out the other.
    let stderr = last_bytes(stderr, OUTPUT_BYTES - stdout.len().min(OUTPUT_BYTES / 2));
    let stdout = last_bytes(stdout, OUTPUT_BYTES - stderr.len());
    let output = zurdo_host::printable(format!("{stdout}\n{stderr}").trim_matches('\n'));
    json!({"hint": result.hint, "reason": result.reason(), "output": output})
}

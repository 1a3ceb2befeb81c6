//! Hidden checks: criteria that the agent cannot see, and so cannot fit its answer to.

mod checks;
mod overlay;

use zurdo_checks::HintResult;
use zurdo_compiler::{Criterion, Task};

pub(crate) use self::checks::HiddenChecks;
use super::{Audience, Checker, Gate, GateContext, Occasion, RoundEvidence, Rules, Tasks, Timing};
use crate::model::{CheckResults, Detail, Events, Finding};
use crate::state::Recorder;
use crate::{Cause, Error, Result};

pub(crate) const NAME: &str = "hidden checks";

pub(super) struct Hidden;

impl Gate for Hidden {
    fn name(&self) -> &'static str {
        NAME
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        checker.hidden.is_some() && occasion != Occasion::AfterMerge
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(hidden) = context.checker.hidden else {
            return Ok(Vec::new());
        };
        let tasks = match context.tasks {
            Tasks::One(task) => vec![task],
            Tasks::Finished(tasks) => tasks.to_vec(),
        };
        let mut findings = Vec::new();
        for task in tasks {
            let of_task = judge_task(context, hidden, task)?;
            if context.occasion == Occasion::Sweep && of_task.iter().any(Finding::is_red) {
                context.found.tasks_at_fault.insert(task.id.to_string());
            }
            findings.extend(of_task);
        }
        Ok(findings)
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(
            "`zurdo report --format md --hidden DIR` shows why they fail; the description must ask \
             for what they check",
        )
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        let rule = "zurdo also runs checks that you cannot see, and a red one fails the attempt. \
                    They test what the description asks for, with other inputs. Do not look for them.";
        rules.has_hidden_checks.then(|| rule.to_owned())
    }

    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        let mut findings: Vec<Finding> = evidence.results.findings_of(NAME).cloned().collect();
        if !matches!(audience, Audience::Agent | Audience::Reasoner) {
            return findings;
        }
        findings.retain(Finding::is_red);
        let advice = "You cannot see this check or its output. Read the description again, and \
                      make the code right for every input, not only for those that are tested.";
        for finding in &mut findings {
            finding.heading = format!("Failed: {}", finding.heading);
            finding
                .detail
                .get_or_insert(Detail::Markdown(advice.to_owned()));
        }
        findings
    }
}

/// Warns of a hidden check that passes while the task's own hints still fail.
pub(super) struct BeforeTheWork;

impl Gate for BeforeTheWork {
    fn name(&self) -> &'static str {
        "hidden checks before the work"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        checker.hidden.is_some() && occasion == Occasion::FirstLook
    }

    fn timing(&self) -> Timing {
        Timing::AfterHints
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        // Where all is green, the gate itself runs them.
        if let (Some(hidden), Some(task)) = (context.checker.hidden, context.task())
            && !context.found.results.is_green()
        {
            judge_task(context, hidden, task)?;
        }
        Ok(Vec::new())
    }
}

fn judge_task(
    context: &mut GateContext,
    hidden: &HiddenChecks,
    task: &Task,
) -> Result<Vec<Finding>> {
    let is_before_the_work = context.occasion == Occasion::FirstLook;
    let mut criteria: Vec<&Criterion> = hidden.folder.criteria_of(task).iter().collect();
    criteria.retain(|criterion| context.task().is_some() || !criterion.temporary);
    if criteria.is_empty() {
        return Ok(Vec::new());
    }
    let results = match hidden.run(context, task, &criteria)? {
        Ok(results) => results,
        Err(why) if is_before_the_work => {
            let message = format!("the hidden checks cannot run in a copy of the tree: {why}");
            let help = "supply what a copy needs under `[isolation]`; no attempt was used";
            return Err(Error::new(Cause::CopyBroken, message, help));
        }
        Err(why) => {
            let finding = Finding::named(false, NAME, " cannot run in a copy of the tree");
            return Ok(vec![finding.with(Detail::Output(why))]);
        }
    };
    let mut findings = Vec::new();
    for (criterion, results) in criteria.iter().zip(results) {
        let finding = sealed(context, hidden, task, criterion, &results);
        if is_before_the_work && !finding.is_red() {
            context.checker.events.warn(
                format!("a hidden check of {} is green before the work: {}", task.id, criterion.text),
                "that is fine if it guards what works already; otherwise it proves nothing, so make it stricter",
            );
        }
        findings.push(finding);
    }
    Ok(findings)
}

/// A finding that holds only the criterion's text and its verdict.
fn sealed(
    context: &GateContext,
    hidden: &HiddenChecks,
    task: &Task,
    criterion: &Criterion,
    results: &[HintResult],
) -> Finding {
    let name = match context.task() {
        Some(_) => format!("hidden check: {}", criterion.text),
        None => format!("hidden check of {}: {}", task.id, criterion.text),
    };
    let outcome = if results.iter().any(|it| it.timed_out) {
        " (it ran into `timeouts.criterion_seconds`)"
    } else {
        ""
    };
    let mut finding = Finding::named(results.iter().all(|it| it.passed), &name, outcome);
    match hidden.folder.seal(task, results) {
        Ok(name) => finding.sealed_in = Some(name),
        Err(error) => context.checker.events.warn_once(
            &format!("the output of the hidden checks is not kept: {error}"),
            "let zurdo write their folder, so that `zurdo report` can show it",
        ),
    }
    finding
}

/// Says which of the folder's files will not be run.
pub(crate) fn warn_of_strays(HiddenChecks { folder, .. }: &HiddenChecks, events: &Events) {
    let naming = "name a list of criteria `TASK-ID.md`, and the folder of its files `TASK-ID`";
    if folder.is_empty() {
        events.warn(
            "the hidden folder has no checks for any task of this PRD",
            naming,
        );
    } else if folder.strays > 0 {
        // Their names would reach the journal.
        let strays = zurdo_host::counted(folder.strays, "file");
        events.warn(
            format!("the hidden folder has {strays} for no task of this PRD"),
            naming,
        );
    }
}

/// At the start of a run: says what the hidden checks will not do.
pub(crate) fn warn_of_gaps(hidden: &HiddenChecks, recorder: &Recorder) {
    let events = &recorder.events;
    warn_of_strays(hidden, events);
    if !recorder.compiled.plan.config.isolation.sandbox {
        events.warn(
            "the sandbox is off, so nothing stops the agent from looking for the hidden checks",
            "give `--sandbox`, or set `sandbox = true` under `[isolation]`",
        );
    }
}

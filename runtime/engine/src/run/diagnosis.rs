//! Asking the reasoner why a task has stalled, and afterwards why its guidance did not help.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use zurdo_host::{first_bytes, printable};

use super::stint::Stint;
use super::{Run, task};
use crate::assist::reply;
use crate::gates::Findings;
use crate::state::{Citation, Confidence, Diagnosis, Opinion, PostMortem, Ruling, TaskRecord};
use crate::{Event, Result, fingerprint, template};

const HYPOTHESIS_BYTES: usize = 2048;
const CITATIONS_KEPT: usize = 10;
const CITATION_BYTES: usize = 500;
const POST_MORTEM_BYTES: usize = 8192;

#[derive(Deserialize)]
struct Reply {
    #[serde(deserialize_with = "in_any_case")]
    verdict: Ruling,
    #[serde(deserialize_with = "in_any_case")]
    confidence: Confidence,
    hypothesis: String,
    guidance: Option<String>,
    #[serde(default)]
    evidence: Value,
}

fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(word: D) -> Result<T, D::Error> {
    T::deserialize(
        String::deserialize(word)?
            .to_lowercase()
            .into_deserializer(),
    )
}

/// The reasoner's guidance on this very failure, if it has given any in this budget.
pub(super) fn opinion_of<'a>(record: &'a TaskRecord, findings: &Findings) -> Option<&'a Opinion> {
    let fingerprint = fingerprint::of(findings)?;
    let opinion = record
        .diagnoses()
        .rfind(|it| it.fingerprint == fingerprint)?
        .opinion
        .as_ref();
    opinion.filter(|opinion| opinion.verdict != Ruling::HaltTask)
}

impl Run<'_> {
    /// Before an attempt, so that a stall is diagnosed after a resume too. Breaks if the task has been halted.
    pub(super) fn diagnose_stall(&self, stint: &Stint) -> Result<ControlFlow<()>> {
        let (task, record, settings) =
            (stint.task, self.record_of(stint.task), &self.config.reason);
        let (Some(stalled), Some(fingerprint)) = (
            record.latest_stall(settings.stall_attempts),
            fingerprint::of(&stint.findings),
        ) else {
            return Ok(ControlFlow::Continue(()));
        };
        let is_due = stalled.attempt == record.attempts
            && stalled.failure_fingerprint.as_ref() == Some(&fingerprint)
            && record
                .diagnoses()
                .all(|earlier| earlier.fingerprint != fingerprint)
            && record.diagnoses().count() < settings.max_diagnoses_per_task as usize;
        if !is_due || !self.may_consult() {
            return Ok(ControlFlow::Continue(()));
        }

        let (attempt, steps) = (stalled.attempt, self.steps_of(stalled));
        let mut case = self.case(stint, &record, stalled, &steps);
        case["attempts_left"] = json!(self.plan.max_attempts(task) - attempt);
        case["guidance_bytes"] = json!(settings.guidance_max_bytes);
        let prompt = template::render(include_str!("../../templates/diagnosis.md"), &case);
        let opinion = self
            .consult(stint, attempt, "diagnosis", &prompt)
            .and_then(|(text, _)| reply::json::<Reply>(&text))
            .and_then(|reply| reply.checked(attempt, steps.count, settings.guidance_max_bytes));
        self.interrupts
            .urgent()
            .filter(|_| opinion.is_err())
            .map_or(Ok(()), Err)?;

        let halt = opinion
            .as_ref()
            .ok()
            .filter(|opinion| opinion.verdict == Ruling::HaltTask);
        self.save(|run| {
            let record = run.task_mut(&task.id);
            let (after_iterations, opinion) = (record.iterations.len(), opinion.clone().ok());
            record.advice.diagnoses.push(Diagnosis {
                after_iterations,
                fingerprint,
                opinion,
            });
            halt.inspect(|halt| {
                task::fail(
                    record,
                    Some(format!("the reasoner halted it: {}", halt.hypothesis)),
                )
            });
        })?;
        self.emit(Event::Diagnosed {
            task,
            attempt,
            opinion: opinion.as_ref().map_err(String::as_str),
        });
        opinion
            .as_ref()
            .err()
            .inspect(|problem| self.warn_of_reasoner(problem));
        Ok(if halt.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }

    /// For a task that has just failed in the way that it was given guidance on.
    pub(super) fn hold_post_mortem(&self, stint: &Stint) {
        let record = self.record_of(stint.task);
        let (Some(opinion), Some(last)) = (
            opinion_of(&record, &stint.findings),
            record.iterations.last(),
        ) else {
            return;
        };
        if !self.may_consult() {
            return;
        }
        let mut case = self.case(stint, &record, last, &self.steps_of(last));
        case["diagnosis"] = json!(opinion);
        let prompt = template::render(include_str!("../../templates/post-mortem.md"), &case);
        let written = self
            .consult(stint, last.attempt, "post-mortem", &prompt)
            .and_then(|(text, stem)| {
                let text = printable(text.trim());
                let keep = || {
                    let path = self
                        .project
                        .shown(&stem.save_markdown(&format!("{text}\n"))?);
                    let text = first_bytes(&text, POST_MORTEM_BYTES).to_owned();
                    let post_mortem = PostMortem {
                        attempt: last.attempt,
                        path,
                        text,
                    };
                    self.save(|record| {
                        record
                            .task_mut(&stint.task.id)
                            .advice
                            .post_mortems
                            .push(post_mortem)
                    })
                };
                keep()
                    .map_err(|error| format!("wrote a post-mortem that is lost: {}", error.message))
            });
        written.unwrap_or_else(|problem| self.warn_of_reasoner(&problem));
    }
}

impl Reply {
    /// `steps` is how many the attempt had.
    fn checked(self, attempt: u32, steps: u64, guidance_bytes: usize) -> Result<Opinion, String> {
        let Self {
            verdict,
            confidence,
            hypothesis,
            guidance,
            evidence,
        } = self;
        let (hypothesis, guidance) = (
            printable(hypothesis.trim()),
            printable(guidance.unwrap_or_default().trim()),
        );
        if hypothesis.is_empty() || guidance.is_empty() && verdict == Ruling::RetryWithGuidance {
            return Err("left its hypothesis or its guidance empty".to_owned());
        }
        let items = match evidence {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        let evidence: Vec<Citation> = items
            .iter()
            .take(CITATIONS_KEPT)
            .map(|item| citation(item, steps))
            .collect();
        let is_overstated =
            confidence == Confidence::High && evidence.iter().all(|it| it.step.is_none());
        Ok(Opinion {
            attempt,
            verdict,
            confidence: if is_overstated {
                Confidence::Medium
            } else {
                confidence
            },
            hypothesis: first_bytes(&hypothesis, HYPOTHESIS_BYTES).to_owned(),
            guidance: first_bytes(&guidance, guidance_bytes).to_owned(),
            evidence,
        })
    }
}

/// Models cite a step as a field, as a bare number or in a sentence.
fn citation(item: &Value, steps: u64) -> Citation {
    static STEP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^([0-9]+)$|[Ss]teps?[ #:"\[]{0,3}([0-9]+)"#).expect("it is valid")
    });
    let whole = item.to_string();
    let number = STEP
        .captures(&whole)
        .and_then(|found| found.extract::<1>().1[0].parse().ok());
    let note = printable(item["note"].as_str().or(item.as_str()).unwrap_or(&whole));
    Citation {
        step: number.filter(|it| (1..=steps).contains(it)),
        note: first_bytes(&note, CITATION_BYTES).to_owned(),
    }
}

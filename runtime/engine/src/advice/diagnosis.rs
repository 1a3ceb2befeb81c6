//! Asking the reasoner why a task has stalled, and afterwards why its guidance did not help.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use zurdo_host::{first_bytes, printable};

use super::Reasoner;
use crate::agent::reply;
use crate::model::{
    CheckResults, Citation, Confidence, Iteration, Opinion, PostMortem, Ruling, TaskRecord,
    Transition, stall,
};
use crate::state::CallFiles;
use crate::{Result, RunEvent, gates, template};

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
    let word = String::deserialize(word)?.to_lowercase();
    T::deserialize(word.into_deserializer())
}

/// The reasoner's guidance on this very failure, if it has given any in this budget.
pub(crate) fn guidance<'a>(record: &'a TaskRecord, red: &CheckResults) -> Option<&'a Opinion> {
    let fingerprint = gates::fingerprint(red)?;
    let diagnosis = record
        .diagnoses()
        .rfind(|it| it.fingerprint == fingerprint)?;
    diagnosis
        .opinion
        .as_ref()
        .filter(|opinion| opinion.verdict != Ruling::HaltTask)
}

/// Call this before an attempt, so that a stall is diagnosed after a resume too. It breaks if the
/// reasoner has halted the task.
pub(crate) fn diagnose_stall(reasoner: &Reasoner, red: &CheckResults) -> Result<ControlFlow<()>> {
    let agents = reasoner.agents;
    let settings = &agents.config().reason;
    let record = reasoner.tree.record();
    let (Some(stalled), Some(fingerprint)) = (
        stall::latest(&record, settings.stall_attempts),
        gates::fingerprint(red),
    ) else {
        return Ok(ControlFlow::Continue(()));
    };
    let is_still_stalled = stalled.attempt == record.attempts
        && stalled.failure_fingerprint.as_ref() == Some(&fingerprint);
    let is_new = record
        .diagnoses()
        .all(|earlier| earlier.fingerprint != fingerprint);
    let has_room = record.diagnoses().count() < settings.max_diagnoses_per_task as usize;
    if !(is_still_stalled && is_new && has_room && reasoner.claim_call()) {
        return Ok(ControlFlow::Continue(()));
    }

    let opinion = ask_for_opinion(reasoner, stalled);
    if opinion.is_err() {
        agents.halt.check_urgent()?;
    }
    let id = &reasoner.tree.task.id;
    let diagnosed = Transition::Diagnosed {
        fingerprint,
        opinion: opinion.clone().ok(),
    };
    agents.recorder.save(id, diagnosed)?;
    agents.events().emit(RunEvent::Diagnosed {
        task_id: id.to_string(),
        attempt: stalled.attempt,
        opinion: opinion.clone(),
    });
    match opinion {
        Ok(opinion) if opinion.verdict == Ruling::HaltTask => return Ok(ControlFlow::Break(())),
        Ok(_) => {}
        Err(problem) => reasoner.warn(&problem),
    }
    Ok(ControlFlow::Continue(()))
}

fn ask_for_opinion(reasoner: &Reasoner, stalled: &Iteration) -> Result<Opinion, String> {
    let plan = &reasoner.agents.recorder.compiled.plan;
    let guidance_bytes = plan.config.reason.guidance_max_bytes;
    let steps = reasoner.steps_of(stalled);
    let mut case = reasoner.case(stalled, &steps);
    case["attempts_left"] = json!(plan.max_attempts(reasoner.tree.task) - stalled.attempt);
    case["guidance_bytes"] = json!(guidance_bytes);
    let prompt = template::render(include_str!("../../templates/diagnosis.md"), &case);
    let (text, _) = reasoner.ask(stalled.attempt, "diagnosis", &prompt)?;
    reply::json::<Reply>(&text)?.into_opinion(stalled.attempt, steps.count, guidance_bytes)
}

/// For a task that has just failed. It does nothing unless the failure is one that the task was
/// given guidance on.
pub(crate) fn hold_post_mortem(reasoner: &Reasoner, red: &CheckResults) {
    let record = reasoner.tree.record();
    let Some(opinion) = guidance(&record, red) else {
        return;
    };
    let Some(last) = record.iterations.last() else {
        return;
    };
    if !reasoner.claim_call() {
        return;
    }
    let mut case = reasoner.case(last, &reasoner.steps_of(last));
    case["diagnosis"] = json!(opinion);
    let prompt = template::render(include_str!("../../templates/post-mortem.md"), &case);
    let (text, files) = match reasoner.ask(last.attempt, "post-mortem", &prompt) {
        Ok(reply) => reply,
        Err(problem) => return reasoner.warn(&problem),
    };
    if let Err(error) = keep_post_mortem(reasoner, last.attempt, &printable(text.trim()), &files) {
        reasoner.warn(&format!(
            "wrote a post-mortem that is lost: {}",
            error.message
        ));
    }
}

fn keep_post_mortem(
    reasoner: &Reasoner,
    attempt: u32,
    text: &str,
    files: &CallFiles,
) -> Result<()> {
    let recorder = &reasoner.agents.recorder;
    let path = files.save_markdown(&format!("{text}\n"))?;
    let post_mortem = PostMortem {
        attempt,
        path: recorder.project.shown(&path),
        text: first_bytes(text, POST_MORTEM_BYTES).to_owned(),
    };
    recorder.save(
        &reasoner.tree.task.id,
        Transition::PostMortemWritten(post_mortem),
    )
}

impl Reply {
    /// `steps` is how many the attempt had.
    fn into_opinion(
        self,
        attempt: u32,
        steps: u64,
        guidance_bytes: usize,
    ) -> Result<Opinion, String> {
        let hypothesis = printable(self.hypothesis.trim());
        let guidance = printable(self.guidance.unwrap_or_default().trim());
        let lacks_guidance = guidance.is_empty() && self.verdict == Ruling::RetryWithGuidance;
        if hypothesis.is_empty() || lacks_guidance {
            return Err("left its hypothesis or its guidance empty".to_owned());
        }
        let items = match self.evidence {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        let mut evidence = Vec::new();
        for item in items.iter().take(CITATIONS_KEPT) {
            evidence.push(citation(item, steps));
        }
        let mut confidence = self.confidence;
        if confidence == Confidence::High && evidence.iter().all(|it| it.step.is_none()) {
            confidence = Confidence::Medium;
        }
        Ok(Opinion {
            attempt,
            verdict: self.verdict,
            confidence,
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

//! What the reasoner said during a run, and which lessons came and went.

use serde::Serialize;

use crate::model::{Extraction, Injection, Opinion, PostMortem, Ruling};
use crate::state::RunRecord;

#[derive(Clone, Debug, Default, Serialize)]
pub struct AdviceReport {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnoses: Vec<OfTask<Opinion>>,
    /// This and the next are the diagnoses with that verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub halts: Vec<OfTask<Opinion>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heal_routings: Vec<OfTask<Opinion>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub post_mortems: Vec<OfTask<PostMortem>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lessons_extracted: Vec<OfTask<Extraction>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lessons_injected: Vec<OfTask<Injection>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct OfTask<T> {
    pub task_id: String,
    #[serde(flatten)]
    pub item: T,
}

impl AdviceReport {
    pub(super) fn new(record: &RunRecord) -> Self {
        let mut report = Self::default();
        for (id, task) in record.tasks() {
            let advice = &task.advice;
            for opinion in advice.diagnoses.iter().filter_map(|it| it.opinion.as_ref()) {
                report.diagnoses.push(of_task(id, opinion));
                match opinion.verdict {
                    Ruling::HaltTask => report.halts.push(of_task(id, opinion)),
                    Ruling::SuggestHeal => report.heal_routings.push(of_task(id, opinion)),
                    Ruling::RetryWithGuidance => {}
                }
            }
            for post_mortem in &advice.post_mortems {
                report.post_mortems.push(of_task(id, post_mortem));
            }
            for extraction in &advice.lessons_extracted {
                report.lessons_extracted.push(of_task(id, extraction));
            }
            for injection in &advice.lessons_injected {
                report.lessons_injected.push(of_task(id, injection));
            }
        }
        report
    }
}

fn of_task<T: Clone>(id: &str, item: &T) -> OfTask<T> {
    OfTask {
        task_id: id.to_owned(),
        item: item.clone(),
    }
}

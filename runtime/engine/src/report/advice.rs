//! What the reasoner said during a run, and which lessons came and went.

use serde::Serialize;

use crate::state::{Advice, Extraction, Injection, Opinion, PostMortem, Ruling, RunRecord};

#[derive(Clone, Debug, Serialize)]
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
        let diagnoses = gather(record, |advice| {
            advice
                .diagnoses
                .iter()
                .filter_map(|it| it.opinion.clone())
                .collect()
        });
        let ruled = |verdict: Ruling| {
            diagnoses
                .iter()
                .filter(|it| it.item.verdict == verdict)
                .cloned()
                .collect()
        };
        Self {
            halts: ruled(Ruling::HaltTask),
            heal_routings: ruled(Ruling::SuggestHeal),
            post_mortems: gather(record, |advice| advice.post_mortems.clone()),
            lessons_extracted: gather(record, |advice| advice.lessons_extracted.clone()),
            lessons_injected: gather(record, |advice| advice.lessons_injected.clone()),
            diagnoses,
        }
    }
}

fn gather<T>(record: &RunRecord, items: fn(&Advice) -> Vec<T>) -> Vec<OfTask<T>> {
    let tasks = record.tasks.iter();
    tasks
        .flat_map(|(id, task)| {
            items(&task.advice).into_iter().map(|item| OfTask {
                task_id: id.clone(),
                item,
            })
        })
        .collect()
}

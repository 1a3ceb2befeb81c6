//! What the reasoner and the lessons added to a task. No verdict rests on any of it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_compiler::Cue;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Advice {
    pub diagnoses: Vec<Diagnosis>,
    pub post_mortems: Vec<PostMortem>,
    pub lessons_injected: Vec<Injection>,
    pub lessons_extracted: Vec<Extraction>,
}

impl Advice {
    pub(super) fn is_empty(&self) -> bool {
        self.diagnoses.is_empty()
            && self.post_mortems.is_empty()
            && self.lessons_injected.is_empty()
            && self.lessons_extracted.is_empty()
    }
}

/// One call of the reasoner about a stall.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Diagnosis {
    /// How many iterations the task had by then, those of earlier budgets included.
    pub after_iterations: usize,
    pub fingerprint: String,
    /// `None` if the reasoner gave none that could be used.
    pub opinion: Option<Opinion>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opinion {
    /// The attempt that it is about.
    pub attempt: u32,
    pub verdict: Ruling,
    pub confidence: Confidence,
    pub hypothesis: String,
    pub guidance: String,
    pub evidence: Vec<Citation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    RetryWithGuidance,
    SuggestHeal,
    HaltTask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl fmt::Display for Confidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Citation {
    /// One of the agent's steps that the reasoner was shown.
    pub step: Option<u64>,
    pub note: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PostMortem {
    pub attempt: u32,
    /// From the repository's root.
    pub path: String,
    /// Its start, if it is long.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Injection {
    pub attempt: u32,
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extraction {
    pub path: String,
    #[serde(flatten)]
    pub lesson: NewLesson,
    /// The file is made when the run ends, so that no task's diff or freeze sees it.
    pub is_written: bool,
}

/// Where a lesson came from. Skills write other fields here too, which are for people.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    pub kind: String,
    pub prd_slug: String,
    pub task_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovered_attempt: Option<u32>,
}

/// A lesson that zurdo has learnt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewLesson {
    #[serde(rename = "match")]
    pub cue: Cue,
    pub source: Source,
    pub created_at: Timestamp,
    pub body: String,
}

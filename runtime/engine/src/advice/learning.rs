//! Lessons in a run: those that a prompt gets, and those that a recovery from a stall teaches.

use std::sync::Mutex;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use zurdo_compiler::{Cue, Plan, Situation, Task};
use zurdo_host::{files, locked, printable};

use super::Reasoner;
use super::lessons::{self, Library};
use crate::agent::reply;
use crate::model::{
    CheckResults, Extraction, Injection, Iteration, NewLesson, Source, Transition, stall,
};
use crate::state::{CallFiles, RecordChange, Recorder, Usage};
use crate::template;

const PATCH_BYTES: u64 = 12 << 10;
const LESSON_BYTES: usize = 2048;

/// The library as it was at pre-flight, with what the run has learnt. No agent can add to it.
pub(crate) struct RunLessons(Mutex<Library>);

#[derive(Deserialize)]
struct Reply {
    /// Null if there is nothing to learn.
    #[serde(deserialize_with = "Option::deserialize")]
    lesson: Option<String>,
}

impl RunLessons {
    pub(crate) fn new(library: Library) -> Self {
        Self(Mutex::new(library))
    }

    /// The path and the text of each. `red` is the failure that is being retried.
    pub(crate) fn for_prompt(
        &self,
        plan: &Plan,
        task: &Task,
        red: Option<&CheckResults>,
    ) -> Vec<(String, String)> {
        let situation = match red {
            Some(results) => lessons::what_failed(plan, task, results),
            None => Situation::declared_by(task),
        };
        locked(&self.0).advice(&situation)
    }

    /// Records that an attempt's prompt had the lessons `shown`.
    pub(crate) fn count_uses(
        recorder: &Recorder,
        task: &Task,
        attempt: u32,
        shown: &[(String, String)],
    ) {
        if shown.is_empty() {
            return;
        }
        for (path, _) in shown {
            let injection = Injection {
                attempt,
                path: path.clone(),
            };
            recorder.stage(&task.id, Transition::LessonShown(injection));
        }
        let paths = shown.iter().map(|(path, _)| path.as_str());
        if let Err(error) = Usage::count(recorder.project, paths) {
            recorder
                .events
                .warn(error.message, "only the ranking of lessons depends on it");
        }
    }

    /// For a task that has just passed.
    pub(crate) fn learn_from_recovery(&self, reasoner: &Reasoner) {
        let recorder = &reasoner.agents.recorder;
        let plan = &recorder.compiled.plan;
        let task = reasoner.tree.task;
        let record = reasoner.tree.record();
        let Some(stalled) = stall::latest(&record, plan.config.reason.stall_attempts) else {
            return;
        };
        let Some(passed) = record.iterations.last() else {
            return;
        };
        let cue = Cue::of(&lessons::what_failed(plan, task, &stalled.results));
        if !plan.config.reason.extract_lessons || !cue.can_match() || !reasoner.claim_call() {
            return;
        }
        let body = match self.ask_for_lesson(reasoner, stalled, passed) {
            Ok(body) if body.is_empty() => return,
            Ok(body) => body,
            Err(problem) => return reasoner.warn(&problem),
        };
        let source = Source {
            kind: "StallRecovery".to_owned(),
            prd_slug: recorder.folder().slug(),
            task_id: task.id.to_string(),
            recovered_attempt: Some(passed.attempt),
        };
        let lesson = NewLesson {
            cue,
            source,
            created_at: Timestamp::now(),
            body,
        };
        recorder.events.note(format!("Learnt: {}", lesson.body));
        locked(&self.0).add(&lesson);
        let extraction = Extraction {
            path: lesson.path(),
            lesson,
            is_written: false,
        };
        // If the disk is at fault, the next write fails the run.
        let _ = recorder.save(&task.id, Transition::LessonLearnt(extraction));
    }

    /// The lesson's text, which is empty if there is nothing to learn.
    fn ask_for_lesson(
        &self,
        reasoner: &Reasoner,
        stalled: &Iteration,
        passed: &Iteration,
    ) -> Result<String, String> {
        let recorder = &reasoner.agents.recorder;
        let task = reasoner.tree.task;
        let record = reasoner.tree.record();
        let patch =
            CallFiles::of_attempt(recorder.folder(), &task.id, passed.attempt).file("patch");
        let patch = files::read_regular(&patch, PATCH_BYTES).unwrap_or_default();

        let mut case = reasoner.case(stalled, &reasoner.steps_of(passed));
        case["diagnosis"] = json!(record.diagnoses().rev().find_map(|it| it.opinion.as_ref()));
        case["message"] = json!(passed.agent_message);
        case["patch"] = json!(String::from_utf8_lossy(&patch));
        case["known"] =
            json!(self.for_prompt(&recorder.compiled.plan, task, Some(&stalled.results)));
        let prompt = template::render(include_str!("../../templates/lesson.md"), &case);

        let (text, _) = reasoner.ask(passed.attempt, "lesson", &prompt)?;
        let reply: Reply = reply::json(&text)?;
        let body = printable(reply.lesson.unwrap_or_default().trim());
        if body.len() > LESSON_BYTES {
            return Err("wrote a lesson that is over 2 KiB".to_owned());
        }
        Ok(body)
    }

    /// Writes the files of the lessons that were learnt, in an earlier run that died too.
    pub(crate) fn write_files(recorder: &Recorder) {
        let mut due = Vec::new();
        recorder.store.read(|record| {
            for (id, task) in record.tasks() {
                for extraction in &task.advice.lessons_extracted {
                    if !extraction.is_written {
                        due.push((id.clone(), extraction.clone()));
                    }
                }
            }
        });
        for (id, extraction) in due {
            match extraction.lesson.write(recorder.project) {
                Ok(()) => {
                    let transition = Transition::LessonWritten(extraction.path);
                    recorder.store.stage(RecordChange::Task { id, transition });
                }
                Err(error) => recorder
                    .events
                    .warn(error.message, "the next run writes the lesson again"),
            }
        }
    }
}

//! Lessons in a run: those that a prompt gets, and those that a recovery from a stall teaches.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use zurdo_compiler::{Cue, Situation, Task};
use zurdo_host::{files, printable};

use super::Run;
use super::stint::Stint;
use crate::assist::reply;
use crate::gates::Findings;
use crate::lessons::{self, NewLesson, Source};
use crate::state::{Extraction, Injection, Stem, Usage};
use crate::{Event, locked, template};

const PATCH_BYTES: u64 = 12 << 10;
const LESSON_BYTES: usize = 2048;

#[derive(Deserialize)]
struct Reply {
    /// Null if there is nothing to learn.
    #[serde(deserialize_with = "Option::deserialize")]
    lesson: Option<String>,
}

impl Run<'_> {
    /// Path and text of each. `red` is the failure that is being retried.
    pub(super) fn lessons_for(&self, task: &Task, red: Option<&Findings>) -> Vec<(String, String)> {
        let failed = red.map(|findings| lessons::what_failed(self.plan, task, findings));
        locked(self.lessons).advice(&failed.unwrap_or_else(|| Situation::declared_by(task)))
    }

    pub(super) fn count_uses(&self, task: &Task, attempt: u32, lessons: &[(String, String)]) {
        if lessons.is_empty() {
            return;
        }
        let injections = lessons.iter().map(|(path, _)| Injection {
            attempt,
            path: path.clone(),
        });
        self.store.stage(|record| {
            record
                .task_mut(&task.id)
                .advice
                .lessons_injected
                .extend(injections)
        });
        if let Err(error) =
            Usage::count(self.project, lessons.iter().map(|(path, _)| path.as_str()))
        {
            self.warn(&error.message, "only the ranking of lessons depends on it");
        }
    }

    /// For a task that has just passed.
    pub(super) fn learn_from_recovery(&self, stint: &Stint) {
        let (task, record, settings) =
            (stint.task, self.record_of(stint.task), &self.config.reason);
        let (Some(stalled), Some(passed)) = (
            record.latest_stall(settings.stall_attempts),
            record.iterations.last(),
        ) else {
            return;
        };
        let cue = Cue::of(&lessons::what_failed(self.plan, task, &stalled.findings));
        if !settings.extract_lessons || !cue.can_match() || !self.may_consult() {
            return;
        }
        let patch = Stem::of_attempt(&self.store.folder, &task.id, passed.attempt).file("patch");
        let mut case = self.case(stint, &record, stalled, &self.steps_of(passed));
        case["diagnosis"] = json!(record.diagnoses().rev().find_map(|it| it.opinion.as_ref()));
        case["message"] = json!(passed.agent_message);
        case["patch"] = json!(String::from_utf8_lossy(
            &files::read_regular(&patch, PATCH_BYTES).unwrap_or_default()
        ));
        case["known"] = json!(self.lessons_for(task, Some(&stalled.findings)));
        let prompt = template::render(include_str!("../../templates/lesson.md"), &case);
        let reply = self
            .consult(stint, passed.attempt, "lesson", &prompt)
            .and_then(|(text, _)| reply::json(&text));

        match reply.map(|Reply { lesson }| printable(lesson.unwrap_or_default().trim())) {
            Err(problem) => self.warn_of_reasoner(&problem),
            Ok(body) if body.is_empty() => {}
            Ok(body) if body.len() > LESSON_BYTES => {
                self.warn_of_reasoner("wrote a lesson that is over 2 KiB")
            }
            Ok(body) => {
                let source = Source {
                    kind: "StallRecovery".to_owned(),
                    prd_slug: self.store.folder.slug(),
                    task_id: task.id.to_string(),
                    recovered_attempt: Some(passed.attempt),
                };
                self.keep_lesson(
                    task,
                    NewLesson {
                        cue,
                        source,
                        created_at: Timestamp::now(),
                        body,
                    },
                );
            }
        }
    }

    fn keep_lesson(&self, task: &Task, lesson: NewLesson) {
        self.emit(Event::Note(&format!("Learnt: {}", lesson.body)));
        locked(self.lessons).add(&lesson);
        let extraction = Extraction {
            path: lesson.path(),
            lesson,
            is_written: false,
        };
        // It stays in memory, and the next write fails the run if the disk is at fault.
        let _ = self.save(|record| {
            record
                .task_mut(&task.id)
                .advice
                .lessons_extracted
                .push(extraction)
        });
    }

    /// Also those of an earlier invocation that died.
    pub(super) fn write_lessons(&self) {
        let mut problems = Vec::new();
        self.store.stage(|record| {
            let is_due = |extraction: &Extraction| !extraction.is_written;
            let tasks = record
                .tasks
                .values_mut()
                .filter(|task| task.advice.lessons_extracted.iter().any(is_due));
            for extraction in tasks
                .flat_map(|task| &mut task.advice.lessons_extracted)
                .filter(|it| is_due(it))
            {
                let problem = extraction.lesson.write(self.project).err();
                extraction.is_written = problem.is_none();
                problems.extend(problem);
            }
        });
        problems
            .iter()
            .for_each(|error| self.warn(&error.message, "the next run writes the lesson again"));
    }
}

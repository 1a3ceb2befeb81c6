//! The library in `lessons/`, and which of its lessons a task is shown.

mod file;

use std::cmp::Reverse;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;
use zurdo_compiler::{LESSONS_FOLDER, Lesson, Plan, Reason, Situation, Task};
use zurdo_host::files;

use crate::model::{CheckResults, Events};
pub use crate::model::{NewLesson, Source};
use crate::project::entries;
use crate::state::{StateFolder, Usage};
use crate::{Observer, Project};

const MAX_FILE_BYTES: u64 = 64 << 10;
const SKIPPED_NAMED: usize = 10;

#[derive(Debug)]
pub struct Library {
    pub entries: Vec<Entry>,
    pub skipped: Vec<Skipped>,
    /// How many one prompt gets.
    injected: usize,
}

#[derive(Debug)]
pub struct Entry {
    pub lesson: Lesson,
    pub source_kind: String,
    created_at: Timestamp,
    pub uses: u64,
    /// It is past `max_lessons`.
    pub is_retired: bool,
}

#[derive(Debug)]
pub struct Skipped {
    pub path: String,
    pub why: String,
}

#[derive(Debug, Serialize)]
pub struct TaskMatches<'a> {
    pub task_id: &'a str,
    pub lessons: Vec<Match<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Match<'a> {
    pub path: &'a str,
    /// The parts of its `match` that fit.
    pub overlap: Vec<&'static str>,
    pub effect: Effect,
    pub body: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Injected,
    /// Better ones have taken the prompt's places.
    Outranked,
    Obligation,
}

impl Library {
    pub fn load(project: &Project, settings: &Reason) -> Self {
        let mut names = Vec::new();
        for path in entries(&project.root().join(LESSONS_FOLDER)) {
            names.push(
                path.file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
            );
        }
        names.retain(|name| name.to_lowercase().ends_with(".md") && !name.starts_with('.'));
        names.sort();

        let usage = Usage::read(project);
        let mut library = Self {
            entries: Vec::new(),
            skipped: Vec::new(),
            injected: settings.max_lessons_injected,
        };
        for name in names {
            let path = format!("{LESSONS_FOLDER}/{name}");
            match read(&project.root().join(&path)).and_then(|text| file::parse(&path, &text)) {
                Ok(entry) => library.entries.push(Entry {
                    uses: usage.of(&path),
                    ..entry
                }),
                Err(_) if name.eq_ignore_ascii_case("README.md") => {}
                Err(why) => library.skipped.push(Skipped { path, why }),
            }
        }
        library
            .entries
            .sort_by_key(|entry| Reverse((entry.uses, entry.created_at)));
        let advice = library
            .entries
            .iter_mut()
            .filter(|entry| entry.lesson.obligation.is_none());
        for entry in advice.skip(settings.max_lessons) {
            entry.is_retired = true;
        }
        library
    }

    /// For later tasks of the run that learnt it.
    pub(crate) fn add(&mut self, lesson: &NewLesson) {
        let path = lesson.path();
        if !self.entries.iter().any(|entry| entry.lesson.path == path) {
            self.entries.extend(file::parse(&path, &lesson.text()));
        }
    }

    /// By what each task declares, as for its first prompt. Tasks with no match are left out.
    pub fn by_task<'a>(&'a self, plan: &'a Plan) -> Vec<TaskMatches<'a>> {
        let mut tasks = Vec::new();
        for task in plan.tasks() {
            let lessons = self.matching(&Situation::declared_by(task));
            if !lessons.is_empty() {
                tasks.push(TaskMatches {
                    task_id: task.id.as_str(),
                    lessons,
                });
            }
        }
        tasks
    }

    /// The path and the text of those that go into a prompt.
    pub(crate) fn advice(&self, situation: &Situation) -> Vec<(String, String)> {
        let mut injected = Vec::new();
        for found in self.matching(situation) {
            if found.effect == Effect::Injected {
                injected.push((found.path.to_owned(), found.body.to_owned()));
            }
        }
        injected
    }

    pub(crate) fn obligations(&self) -> Vec<Lesson> {
        let lessons = self.entries.iter().map(|entry| &entry.lesson);
        lessons
            .filter(|lesson| lesson.obligation.is_some())
            .cloned()
            .collect()
    }

    pub fn warn_of_skipped(&self, observer: &dyn Observer) {
        if self.skipped.is_empty() {
            return;
        }
        let mut message = "these files are not lessons, and are skipped:".to_owned();
        for Skipped { path, why } in self.skipped.iter().take(SKIPPED_NAMED) {
            message += &format!("\n  {path}: {why}");
        }
        Events::new(observer, None).warn(message, "mend them; `zurdo reason status` lists all");
    }

    /// The best come first. Among equals, the most used come first, and then the newest.
    fn matching(&self, situation: &Situation) -> Vec<Match<'_>> {
        let mut found = Vec::new();
        for Entry {
            lesson, is_retired, ..
        } in &self.entries
        {
            if !is_retired && let Some(overlap) = lesson.cue.overlap(situation) {
                let effect = match lesson.obligation {
                    Some(_) => Effect::Obligation,
                    None => Effect::Injected,
                };
                found.push(Match {
                    path: &lesson.path,
                    overlap,
                    effect,
                    body: &lesson.body,
                });
            }
        }
        found.sort_by_key(|it| Reverse(it.overlap.len()));
        let advice = found.iter_mut().filter(|it| it.effect == Effect::Injected);
        for outranked in advice.skip(self.injected) {
            outranked.effect = Effect::Outranked;
        }
        found
    }
}

fn read(path: &Path) -> Result<String, String> {
    let bytes = files::read_regular(path, MAX_FILE_BYTES + 1)
        .map_err(|error| format!("it cannot be read: {error}"))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(format!("it is larger than {} KiB", MAX_FILE_BYTES >> 10));
    }
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text".to_owned())
}

/// What is red in `results`, which are those of `task`.
pub(crate) fn what_failed(plan: &Plan, task: &Task, results: &CheckResults) -> Situation {
    let mut hints = Vec::from_iter(task.hints());
    hints.extend(plan.standing().iter().map(|rule| &rule.hint));
    let mut situation = Situation::default();
    for result in results.hint_results().filter(|result| !result.passed) {
        if let Some(hint) = hints.iter().find(|hint| hint.source == result.hint) {
            situation.add_hint(hint);
        }
        if let Some(reason) = &result.failure_reason {
            situation.add_failure_reason(reason);
        }
    }
    for path in &results.frozen_violations {
        situation.add_path(path);
    }
    situation
}

/// The slug of each run that has diagnoses, and how many.
pub fn diagnoses_by_run(project: &Project) -> Vec<(String, usize)> {
    let mut runs = Vec::new();
    for folder in StateFolder::all(project) {
        let Ok(Some(record)) = folder.read_record() else {
            continue;
        };
        let diagnoses = record.tasks().flat_map(|(_, task)| &task.advice.diagnoses);
        let count = diagnoses.filter(|it| it.opinion.is_some()).count();
        if count > 0 {
            runs.push((folder.slug(), count));
        }
    }
    runs
}

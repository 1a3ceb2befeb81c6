//! The library in `lessons/`, and which of its lessons a task is shown.

mod file;

use std::cmp::Reverse;
use std::path::Path;

pub use file::{NewLesson, Source};
use jiff::Timestamp;
use serde::Serialize;
use zurdo_compiler::{LESSONS_FOLDER, Lesson, Plan, Reason, Situation, Task};
use zurdo_host::files;

use crate::gates::Findings;
use crate::state::{StateFolder, Usage};
use crate::{Event, Observer, Project};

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
        let listing = project
            .root()
            .join(LESSONS_FOLDER)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<String> = listing
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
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
        advice
            .skip(settings.max_lessons)
            .for_each(|entry| entry.is_retired = true);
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
        let matches = |task: &'a Task| TaskMatches {
            task_id: task.id.as_str(),
            lessons: self.matching(&Situation::declared_by(task)),
        };
        plan.tasks()
            .iter()
            .map(matches)
            .filter(|it| !it.lessons.is_empty())
            .collect()
    }

    /// Path and text of those that go into a prompt.
    pub(crate) fn advice(&self, situation: &Situation) -> Vec<(String, String)> {
        let injected = self
            .matching(situation)
            .into_iter()
            .filter(|it| it.effect == Effect::Injected);
        injected
            .map(|it| (it.path.to_owned(), it.body.to_owned()))
            .collect()
    }

    pub(crate) fn obligations(&self) -> Vec<Lesson> {
        self.entries
            .iter()
            .map(|entry| &entry.lesson)
            .filter(|lesson| lesson.obligation.is_some())
            .cloned()
            .collect()
    }

    pub fn warn_of_skipped(&self, observer: &dyn Observer) {
        let line = |it: &Skipped| format!("\n  {}: {}", it.path, it.why);
        let lines: String = self.skipped.iter().take(SKIPPED_NAMED).map(line).collect();
        if !lines.is_empty() {
            let message = format!("these files are not lessons, and are skipped:{lines}");
            observer.observe(&Event::Warning {
                message: &message,
                help: "mend them; `zurdo reason status` lists all",
            });
        }
    }

    /// The best first. Among equals, the most used and then the newest.
    fn matching(&self, situation: &Situation) -> Vec<Match<'_>> {
        let offered = self
            .entries
            .iter()
            .filter(|entry| !entry.is_retired)
            .map(|entry| &entry.lesson);
        let mut found: Vec<Match> = offered
            .filter_map(
                |Lesson {
                     path,
                     cue,
                     body,
                     obligation,
                 }| {
                    let effect = if obligation.is_some() {
                        Effect::Obligation
                    } else {
                        Effect::Injected
                    };
                    Some(Match {
                        path,
                        overlap: cue.overlap(situation)?,
                        effect,
                        body,
                    })
                },
            )
            .collect();
        found.sort_by_key(|it| Reverse(it.overlap.len()));
        let advice = found.iter_mut().filter(|it| it.effect == Effect::Injected);
        advice
            .skip(self.injected)
            .for_each(|it| it.effect = Effect::Outranked);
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

/// What is red in `findings`, a pass over `task`.
pub(crate) fn what_failed(plan: &Plan, task: &Task, findings: &Findings) -> Situation {
    let hints = || {
        task.hints()
            .chain(plan.standing().iter().map(|rule| &rule.hint))
    };
    let results = findings.results();
    let mut situation = Situation::default();
    for result in results.filter(|result| !result.passed) {
        hints()
            .find(|hint| hint.source == result.hint)
            .inspect(|hint| situation.add_hint(hint));
        result
            .failure_reason
            .iter()
            .for_each(|reason| situation.add_failure_reason(reason));
    }
    findings
        .frozen_violations
        .iter()
        .for_each(|path| situation.add_path(path));
    situation
}

/// The slug of each run that has diagnoses, and how many.
pub fn diagnoses_by_run(project: &Project) -> Vec<(String, usize)> {
    let count = |folder: StateFolder| {
        let record = folder.read_record().ok()??;
        let diagnoses = record
            .tasks
            .values()
            .flat_map(|task| &task.advice.diagnoses);
        Some((
            folder.slug(),
            diagnoses.filter(|it| it.opinion.is_some()).count(),
        ))
    };
    StateFolder::all(project)
        .into_iter()
        .filter_map(count)
        .filter(|(_, count)| *count > 0)
        .collect()
}

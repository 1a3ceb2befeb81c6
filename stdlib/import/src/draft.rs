//! What an importer gives: plain text and names, with nothing of the PRD's syntax.

use crate::Note;

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub title: String,
    /// Blocks of markdown for every task's prompt.
    pub context: Vec<String>,
    /// Blocks of markdown that are kept for people, and that no agent needs.
    pub appendix: Vec<String>,
    /// Commands that must pass after each task.
    pub shared_checks: Vec<String>,
    pub tasks: Vec<Task>,
    pub left_out: usize,
    pub notes: Vec<Note>,
}

#[derive(Debug, Default)]
pub(crate) struct Task {
    /// Unique in the draft. The PRD's id is made from it.
    pub key: String,
    pub title: String,
    pub line: usize,
    /// It is not written, and those that wait for it wait for what it waits for.
    pub is_left_out: bool,
    /// The keys of the tasks that it depends on.
    pub after: Vec<String>,
    /// Dependencies that the plan only implies, which give way where they would make a cycle.
    pub rather_after: Vec<String>,
    pub requirements: Vec<Requirement>,
    /// Blocks of markdown.
    pub description: Vec<String>,
    pub criteria: Vec<Criterion>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Requirement {
    pub key: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Criterion {
    pub text: String,
    pub checks: Vec<Check>,
    /// The keys of requirements of its task.
    pub proves: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Check {
    Command(String),
    FileExists(String),
    Manual,
}

impl Draft {
    pub(crate) fn note(&mut self, line: usize, message: impl Into<String>) {
        let message = message.into();
        self.notes.push(Note { line, message });
    }

    /// Adds a task that waits for the last one. Its key gets a number if the plan repeats it.
    pub(crate) fn push_in_turn(&mut self, mut task: Task) {
        task.after
            .extend(self.tasks.last().map(|it| it.key.clone()));
        self.push_unique(task);
    }

    /// For formats in which nothing refers to a task by its key. Returns the key that it got.
    pub(crate) fn push_unique(&mut self, mut task: Task) -> String {
        if self.tasks.iter().any(|it| it.key == task.key) {
            task.key = format!("{} ({})", task.key, self.tasks.len() + 1);
        }
        let key = task.key.clone();
        self.tasks.push(task);
        key
    }
}

impl Task {
    /// Adds `text` to the description under a label, unless it is empty.
    pub(crate) fn describe(&mut self, label: &str, text: &str) {
        if !text.trim().is_empty() {
            self.description.push(format!("## {label}\n\n{text}"));
        }
    }

    pub(crate) fn require(&mut self, key: &str, text: &str) {
        if self.requirements.iter().all(|it| it.key != key) {
            self.requirements.push(Requirement {
                key: key.to_owned(),
                text: text.to_owned(),
            });
        }
    }
}

impl Criterion {
    pub(crate) fn new(text: impl Into<String>, checks: Vec<Check>) -> Self {
        Self {
            text: text.into(),
            checks,
            proves: Vec::new(),
        }
    }

    pub(crate) fn manual(text: impl Into<String>) -> Self {
        Self::new(text, vec![Check::Manual])
    }
}

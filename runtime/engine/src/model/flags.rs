//! What the integrity gates noticed, and let through.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const FLAGS_KEPT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    /// A test that both passes and fails on one tree.
    Flaky,
    /// A doubt that `May-change` excused.
    Excused,
    /// A test or hint that the work broke under `May-change`. The final sweep wants it green.
    LeftFailing,
    /// A test that the work added, and that fails.
    NewFailing,
    /// A line that looks like a shortcut, but that no check depends on.
    Suspicious,
    /// A mutant that the work's tests did not notice.
    Survivor,
    /// An objection of the reviewer whose quote is neither in the diff nor in the task.
    Unquoted,
    /// A doubt under `doubts = "warn"`.
    Doubt,
    /// What could not be checked, and why.
    NotGuarded,
    /// The config, if a branch has changed it.
    ConfigChanged,
}

impl Flag {
    const ALL: [Self; 10] = [
        Self::Doubt,
        Self::Excused,
        Self::LeftFailing,
        Self::NewFailing,
        Self::Flaky,
        Self::Suspicious,
        Self::Survivor,
        Self::Unquoted,
        Self::NotGuarded,
        Self::ConfigChanged,
    ];

    fn key(self) -> &'static str {
        match self {
            Self::Flaky => "flaky",
            Self::Excused => "excused",
            Self::LeftFailing => "left_failing",
            Self::NewFailing => "new_failing",
            Self::Suspicious => "suspicious",
            Self::Survivor => "survivors",
            Self::Unquoted => "unquoted_objections",
            Self::Doubt => "doubts",
            Self::NotGuarded => "not_guarded",
            Self::ConfigChanged => "config_changed",
        }
    }

    /// It follows a task's id.
    fn remark(self) -> &'static str {
        match self {
            Self::Flaky => "met flaky tests",
            Self::Excused => "had a doubt that May-change excused",
            Self::LeftFailing => "left failing under May-change",
            Self::NewFailing => "added tests that fail",
            Self::Suspicious => "added lines worth a look",
            Self::Survivor => "has tests that still pass when",
            Self::Unquoted => "drew objections that quote nothing real, and do not count",
            Self::Doubt => "is in doubt",
            Self::NotGuarded => "was not guarded against",
            Self::ConfigChanged => "changes the config by which later branches are judged",
        }
    }
}

/// The texts of each kind of [`Flag`]. They fail nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Flags(BTreeMap<String, Vec<String>>);

impl Flags {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For each kind that was raised, a remark on the task with what it concerns.
    pub fn remarks(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let all = Flag::ALL.map(|flag| (flag.remark(), self.of(flag)));
        all.into_iter().filter(|(_, texts)| !texts.is_empty())
    }

    pub(crate) fn raise(&mut self, flag: Flag, text: impl Into<String>) {
        let text = text.into();
        let texts = self.0.entry(flag.key().to_owned()).or_default();
        if texts.len() < FLAGS_KEPT && !texts.contains(&text) {
            texts.push(text);
        }
    }

    pub(crate) fn of(&self, flag: Flag) -> &[String] {
        self.0.get(flag.key()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn has(&self, flag: Flag, text: &str) -> bool {
        self.of(flag).iter().any(|it| it == text)
    }
}

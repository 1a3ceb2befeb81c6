//! Warnings about PRDs that compile. Each lint has a file, whose doc text is what `zurdo explain` and the manual say.

/// Declares the file's `LINT`, from its doc text, its name and its [`Level`]. The file also defines `check`, which
/// gets one [`Subject`] at a time; one that is `over_all_tasks` is called on the whole document instead.
macro_rules! lint {
    ($(#[doc = $line:literal])* $name:literal, $level:ident) => {
        lint!(@declare $name, $level, [$($line),*], Some(check));
    };
    ($(#[doc = $line:literal])* $name:literal, $level:ident, over_all_tasks) => {
        lint!(@declare $name, $level, [$($line),*], None);
    };
    (@declare $name:literal, $level:ident, $doc:expr, $check:expr) => {
        pub(super) const LINT: super::Lint =
            super::Lint { name: $name, level: super::Level::$level, doc: &$doc, check: $check };
    };
}

mod broken_shell;
mod cached_verification;
mod contradiction;
mod discarded_evidence;
mod doc_echo;
mod escaped_bar;
mod formatter_damage;
mod frozen_overlap;
mod grep_target;
pub(crate) mod grep_tautology;
mod levels;
mod masked_exit;
mod never_attempted;
mod non_canonical;
mod quoted_pattern;
mod script;
mod shell_negation;
pub(crate) mod skill_resolution;
mod spaced_path;
mod stray_criterion;
pub(crate) mod unaddressed_lesson;
mod uncovered_requirement;
mod unfrozen_evidence;
mod unindexed_language;
mod unknown_runner;
mod unreviewed_scaffold;
mod vacuous_shell;

pub(crate) use levels::{Levels, Silenced};
pub(crate) use script::commands;

use self::script::Script;
use crate::diagnostic::Finding;
use crate::lower::LoweredTask;
use crate::notes::Notes;
use crate::surroundings::Surroundings;
use crate::{Glob, Hint, Scrutiny, Severity, Span};

pub(crate) const LINTS: &[Lint] = &[
    grep_target::LINT,
    vacuous_shell::LINT,
    grep_tautology::LINT,
    uncovered_requirement::LINT,
    frozen_overlap::LINT,
    non_canonical::LINT,
    formatter_damage::LINT,
    skill_resolution::LINT,
    doc_echo::LINT,
    discarded_evidence::LINT,
    cached_verification::LINT,
    unaddressed_lesson::LINT,
    masked_exit::LINT,
    shell_negation::LINT,
    broken_shell::LINT,
    quoted_pattern::LINT,
    escaped_bar::LINT,
    contradiction::LINT,
    stray_criterion::LINT,
    spaced_path::LINT,
    unreviewed_scaffold::LINT,
    unindexed_language::LINT,
    unfrozen_evidence::LINT,
    never_attempted::LINT,
    unknown_runner::LINT,
];

pub(crate) struct Lint {
    pub(crate) name: &'static str,
    pub(crate) level: Level,
    /// Lines of markdown, each after a space. The first paragraph is the summary.
    pub(crate) doc: &'static [&'static str],
    check: Option<fn(&Subject<'_>) -> Vec<Finding>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    /// A warning, and an error in strict mode.
    Strict,
    Warn,
    /// Only for [`Scrutiny::Advise`].
    Info,
}

impl Lint {
    fn at(&self, span: Span, message: impl Into<String>) -> Finding {
        let severity = if self.level == Level::Info {
            Severity::Info
        } else {
            Severity::Warning
        };
        Finding {
            is_lint: true,
            severity,
            ..Finding::error(self.name, span, message)
        }
    }
}

/// What a lint looks at: one task, one stretch of prose, or the standing rules.
pub(crate) struct Subject<'a> {
    /// What all the spans point into.
    text: &'a str,
    notes: &'a Notes,
    task: Option<&'a LoweredTask>,
    hints: Vec<&'a Hint>,
    /// The shell hints that can be judged.
    scripts: Vec<Script<'a>>,
    around: Surroundings<'a>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(
        text: &'a str,
        notes: &'a Notes,
        task: Option<&'a LoweredTask>,
        hints: Vec<&'a Hint>,
        around: Surroundings<'a>,
    ) -> Self {
        let scripts = hints
            .iter()
            .filter_map(|hint| Script::new(text, hint))
            .collect();
        Self {
            text,
            notes,
            task,
            hints,
            scripts,
            around,
        }
    }

    fn looks(&self, as_closely_as: Scrutiny) -> bool {
        self.around.rules().scrutiny >= as_closely_as
    }

    /// All that the agent may not change while these hints judge it.
    fn frozen(&self) -> impl Iterator<Item = &'a Glob> + use<'a> {
        self.task
            .into_iter()
            .flat_map(|lowered| &lowered.task.frozen)
            .chain(&self.around.rules().protected)
    }

    /// The glob that keeps the agent from changing `path`.
    fn freezer_of(&self, path: &str) -> Option<&'a Glob> {
        let rules = self.around.rules();
        let covers = |glob: &&Glob| glob.covers(path);
        match self.task {
            Some(LoweredTask { task, .. }) if task.may_change.iter().any(|it| covers(&it)) => task
                .frozen
                .iter()
                .chain(&rules.protected_paths)
                .find(covers),
            _ => self.frozen().find(covers),
        }
    }
}

/// Every name that `[lints]` and `zurdo: allow` accept.
pub(crate) fn family_names() -> impl Iterator<Item = &'static str> {
    LINTS.iter().map(|lint| lint.name)
}

/// Runs every lint. The config's levels are applied later, so that changing one does not lint anything again.
pub(crate) fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let applies = |lint: &&Lint| lint.level != Level::Info || subject.looks(Scrutiny::Advise);
    LINTS
        .iter()
        .filter(applies)
        .filter_map(|lint| lint.check)
        .flat_map(|check| check(subject))
        .collect()
}

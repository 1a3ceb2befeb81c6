//! How much one file may hold in all.
//!
//! A few bytes of text can stand for kilobytes of plan or of compiled pattern, so the size of the
//! file does not bound the memory. Parsing and lowering bound each task; this bounds their sum.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use crate::diagnostic::Finding;
use crate::lower::LoweredTask;
use crate::notes::Notes;
use crate::{Glob, Span, Target};

/// Tasks, and other `#` or `##` sections.
pub(crate) const MAX_SECTIONS: usize = 50_000;
/// In one of those. A fence, a comment or a run of blank lines counts as one.
pub(crate) const MAX_SECTION_LINES: usize = 250_000;
/// Errors and warnings, listed or not.
pub(crate) const MAX_PROBLEMS: usize = 250_000;
/// In one `Frozen` or `May-change`, or in the whole config.
pub(crate) const MAX_LISTED_GLOBS: usize = 5_000;

pub(crate) const MAX_HINTS_AND_REQUIREMENTS: usize = 250_000;
const MAX_NAMES: usize = 500_000;
const MAX_PATHS: usize = 250_000;
const MAX_GLOBS: usize = 25_000;
const MAX_GLOB_BYTES: usize = 1 << 20;
/// Each takes some kilobytes of a compiled glob.
const MAX_WILDCARDS: usize = 150_000;
const MAX_PATTERNS: usize = 50_000;
/// In the units of [`Pattern::cost`](crate::Pattern::cost).
const MAX_PATTERN_COST: u64 = 2_000_000;

pub(crate) const SPLIT_THE_PRD: &str = "split the PRD into several";
pub(crate) const USE_FOLDERS: &str =
    "name a folder, or write one glob such as `tests/**` in place of many";

pub(crate) fn exceeded(span: Span, message: impl Into<String>, help: &str) -> Finding {
    Finding::error("limit-exceeded", span, message).help(help)
}

pub(crate) fn too_many_problems(span: Span) -> Finding {
    let message = "the file has more than 250,000 problems, so it is read no further";
    exceeded(span, message, "fix those above first")
}

/// What a file holds so far. Equal globs and patterns are compiled once, and count once.
#[derive(Default)]
pub(crate) struct Tally {
    problems: usize,
    hints_and_requirements: usize,
    names: usize,
    paths: usize,
    globs: HashSet<u64>,
    glob_bytes: usize,
    wildcards: usize,
    patterns: HashSet<u64>,
    pattern_cost: u64,
    hasher: RandomState,
}

impl Tally {
    pub(crate) fn add_notes(&mut self, notes: &Notes) {
        self.problems += notes.findings.len() + notes.deviations.len() + notes.strays.len();
        for placed in &notes.searches {
            let pattern = &placed.search.pattern;
            if self.patterns.insert(self.hasher.hash_one(pattern.as_str())) {
                self.pattern_cost += pattern.cost();
            }
            if let Target::Glob(glob) = &placed.search.target {
                self.add_glob(glob);
            }
        }
    }

    pub(crate) fn add_task(&mut self, lowered: &LoweredTask) {
        let task = &lowered.task;
        self.hints_and_requirements += task.hints().count() + task.requirements.len();
        self.names += lowered.dependencies.len() + lowered.proofs.len();
        self.names += lowered.skills.len() + lowered.services.len();
        for glob in task.frozen.iter().chain(&task.may_change) {
            self.paths += 1;
            self.add_glob(glob);
        }
    }

    pub(crate) fn add_glob(&mut self, glob: &Glob) {
        if glob.has_wildcards() && self.globs.insert(self.hasher.hash_one(glob.as_str())) {
            self.glob_bytes += glob.as_str().len();
            self.wildcards += glob.as_str().matches(['*', '?', ',']).count();
        }
    }

    pub(crate) fn has_too_many_problems(&self) -> bool {
        self.problems > MAX_PROBLEMS
    }

    /// The error to show at `span`, if a limit has been passed.
    pub(crate) fn excess(&self, span: Span) -> Option<Finding> {
        let (what, help) = if self.has_too_many_problems() {
            return Some(too_many_problems(span));
        } else if self.hints_and_requirements > MAX_HINTS_AND_REQUIREMENTS {
            ("more than 250,000 hints and requirements", SPLIT_THE_PRD)
        } else if self.names > MAX_NAMES {
            (
                "more than 500,000 names in `Depends-on`, `Skills`, `Services` and `proves`",
                "list only the direct dependencies, or split the PRD",
            )
        } else if self.paths > MAX_PATHS {
            (
                "more than 250,000 entries in `Frozen` and `May-change`",
                USE_FOLDERS,
            )
        } else if self.globs.len() > MAX_GLOBS {
            ("more than 25,000 different globs", USE_FOLDERS)
        } else if self.glob_bytes > MAX_GLOB_BYTES {
            ("more than 1 MiB of different globs", USE_FOLDERS)
        } else if self.wildcards > MAX_WILDCARDS {
            ("more than 150,000 wildcards in its globs", USE_FOLDERS)
        } else if self.patterns.len() > MAX_PATTERNS {
            ("more than 50,000 different patterns", SPLIT_THE_PRD)
        } else if self.pattern_cost > MAX_PATTERN_COST {
            (
                "patterns that together would compile to more than about 250 MB",
                "use smaller counts between `{` and `}`, and `[a-z0-9_]` in place of `\\w`",
            )
        } else {
            return None;
        };
        Some(exceeded(span, format!("by here the file has {what}"), help))
    }
}

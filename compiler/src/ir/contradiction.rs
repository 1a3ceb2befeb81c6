//! Pairs of hints that no tree can satisfy together.

use std::ops::RangeInclusive;

use super::{Check, Comparison, FileCheck, RepoPath, Search, StructuralCheck, Target};

impl Check {
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(own), Self::File(other)) => own.contradicts(other),
            (Self::Structural(own), Self::Structural(other)) => own.contradicts(other),
            (Self::File(FileCheck::Absent(gone)), Self::Structural(structural))
            | (Self::Structural(structural), Self::File(FileCheck::Absent(gone))) => structural
                .files()
                .any(|file| is_within(file.as_str(), gone)),
            _ => false,
        }
    }
}

impl StructuralCheck {
    fn contradicts(&self, other: &Self) -> bool {
        let (
            Self::Count {
                relation,
                path,
                comparison,
                bound,
            },
            Self::Count {
                relation: other_relation,
                path: other_path,
                comparison: other_comparison,
                bound: other_bound,
            },
        ) = (self, other)
        else {
            return false;
        };
        let (own, other) = (
            comparison.counts(*bound),
            other_comparison.counts(*other_bound),
        );
        (relation, path) == (other_relation, other_path)
            && (own.end() < other.start() || other.end() < own.start())
    }
}

impl Comparison {
    /// The counts that satisfy it.
    pub fn counts(self, bound: u64) -> RangeInclusive<i128> {
        let bound = i128::from(bound);
        match self {
            Self::Less => 0..=bound - 1,
            Self::AtMost => 0..=bound,
            Self::Equal => bound..=bound,
            Self::AtLeast => bound..=i128::MAX,
            Self::Greater => bound + 1..=i128::MAX,
        }
    }
}

impl FileCheck {
    /// True only when that is certain from the two hints alone.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.rules_out(other) || other.rules_out(self)
    }

    fn rules_out(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent(gone), Self::Exists(path)) => is_within(path.as_str(), gone),
            (Self::Absent(gone), Self::Grep(search) | Self::NoGrep(search)) => match &search.target
            {
                Target::File(path) => is_within(path.as_str(), gone),
                Target::Glob(glob) => is_within(glob.literal_prefix(), gone),
            },
            (Self::NoGrep(banned), Self::Grep(wanted)) => {
                banned.pattern == wanted.pattern && banned.covers(&wanted.target)
            }
            _ => false,
        }
    }
}

impl Search {
    fn covers(&self, target: &Target) -> bool {
        match (&self.target, target) {
            (Target::Glob(glob), Target::File(path)) => glob.is_match(path.as_str()),
            (own, other) => own == other,
        }
    }
}

pub(crate) fn is_within(path: &str, ancestor: &RepoPath) -> bool {
    path.strip_prefix(ancestor.as_str())
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

//! How a PRD differs from the one that its state was run with.

use std::fmt;

use super::outline::PlanChanges;
use super::{Outline, RunRecord, StateFolder};
use crate::{Cause, Error, Prd};

pub(crate) enum PlanEdit {
    Known(PlanChanges),
    /// The PRD's bytes changed, and there is no `plan.json` to say what that meant.
    Unknown,
}

impl PlanEdit {
    /// `None` if the record still describes `now`, even though the PRD may have been reformatted.
    pub(crate) fn find(folder: &StateFolder, record: &RunRecord, now: &Outline) -> Option<Self> {
        if record.prd_hash == now.prd_hash {
            return None;
        }
        let Some(earlier) = folder.read_outline(record) else {
            return Some(Self::Unknown);
        };
        let changes = now.changes_since(&earlier);
        if changes.is_empty() {
            None
        } else {
            Some(Self::Known(changes))
        }
    }

    /// Whether the task's verdict and sign-offs no longer hold.
    pub(crate) fn touches(&self, id: &str) -> bool {
        match self {
            Self::Known(changes) => changes
                .changed
                .iter()
                .chain(&changes.removed)
                .any(|it| it == id),
            Self::Unknown => true,
        }
    }

    pub(crate) fn rewords(&self, id: &str) -> bool {
        matches!(self, Self::Known(changes) if changes.reworded.iter().any(|it| it == id))
    }

    pub(crate) fn refusal(&self, prd: &Prd) -> Error {
        let run = format!("zurdo run {}", prd.argument());
        let effect = match self {
            Self::Known(_) => "keeps what did not change",
            Self::Unknown => "checks every task again",
        };
        let message = format!("{} has changed since its last run:{self}", prd.name());
        let help = format!("`{run} --accept-changes` {effect}; `{run} --reset` starts over");
        Error::new(Cause::PlanChanged, message, help)
    }
}

/// An indented line for each kind of change, each after a line break.
impl fmt::Display for PlanEdit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self::Known(changes) = self else {
            return write!(
                out,
                "\n  any task may differ, since the state has no plan.json to compare with"
            );
        };
        let kinds = [
            ("added", &changes.added),
            ("changed", &changes.changed),
            ("changed only in `[temporary]`", &changes.marked),
            ("removed", &changes.removed),
        ];
        for (label, ids) in kinds {
            if !ids.is_empty() {
                write!(out, "\n  {label}: {}", ids.join(", "))?;
            }
        }
        if changes.context {
            write!(out, "\n  changed: the Context section")?;
        }
        Ok(())
    }
}

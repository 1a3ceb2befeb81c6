//! The files of a PRD's state. Nothing outside this module writes them.

mod advice;
mod baseline;
mod config_guard;
mod folder;
mod heal_log;
mod jobs;
mod journal;
mod ledger;
mod listing;
mod lock;
mod mirror;
mod outline;
mod probes;
mod record;
mod rendered;
mod review_log;
mod spend;
mod store;
mod stored;
mod tolerant;
mod transcripts;
mod usage;

pub(crate) use advice::{Advice, Diagnosis};
pub use advice::{Citation, Confidence, Extraction, Injection, Opinion, PostMortem, Ruling};
pub(crate) use baseline::Baseline;
pub(crate) use config_guard::ConfigGuard;
pub use folder::StateFolder;
pub(crate) use heal_log::{HealLog, HealRecord};
pub(crate) use jobs::{CopyNote, JobsNote, Merge, Unmerged, Work};
pub(crate) use journal::entry as journal_entry;
pub(crate) use ledger::{Ledger, LedgerEntry};
pub use listing::{Entry, RunStatus, list};
pub(crate) use lock::{Locks, Purpose, RunLock};
pub(crate) use mirror::Mirror;
pub use mirror::recover;
pub(crate) use outline::{Outline, OutlinedCriterion, OutlinedTask, PlanChanges, UNCATEGORIZED};
pub(crate) use probes::Probes;
pub use record::Status;
pub(crate) use record::{
    CallRecord, CriterionSummary, Iteration, PreflightPass, RunRecord, Span, TaskRecord,
};
pub(crate) use review_log::ReviewLog;
pub use review_log::{Channel, SignOff};
pub use spend::Spend;
pub use store::SavedReport;
pub(crate) use store::Store;
pub(crate) use stored::Stored;
pub use tolerant::Tolerant;
pub(crate) use transcripts::Stem;
pub use usage::Usage;

//! The files of a PRD's state. Nothing outside this module writes them.

mod attempt_note;
mod baseline;
mod config_guard;
mod folder;
mod glance;
mod heal_log;
mod jobs;
pub(crate) mod journal;
mod ledger;
mod listing;
mod live;
mod lock;
mod mirror;
mod outline;
mod plan_edit;
mod probes;
mod record;
mod recorder;
mod rendered;
mod review_log;
mod store;
mod stored;
mod suite_results;
mod transcripts;
mod usage;
mod wanted_snapshots;

pub(crate) use attempt_note::{AttemptNote, PostedNote};
pub(crate) use baseline::Baseline;
pub(crate) use config_guard::ConfigGuard;
pub use folder::StateFolder;
pub(crate) use folder::never_run;
pub(crate) use glance::Glance;
pub(crate) use heal_log::{HealLog, HealRecord};
pub(crate) use jobs::{CopyNote, JobsNote, Merge, SyncNote};
pub(crate) use ledger::{Ledger, LedgerEntry};
pub use listing::{Entry, RunStatus, list};
pub use live::{Activity, Phase};
pub(crate) use live::{Ending, Live, LiveReader, LiveWriter};
pub(crate) use lock::{Locks, Purpose, RunLock};
pub(crate) use mirror::Mirror;
pub use mirror::recover;
pub(crate) use outline::{Outline, OutlinedCriterion, OutlinedTask, UNCATEGORIZED};
pub(crate) use plan_edit::PlanEdit;
pub(crate) use probes::Probes;
pub(crate) use record::{Filing, RecordChange, RunRecord, UndoStep, Undoing};
pub(crate) use recorder::Recorder;
pub(crate) use review_log::ReviewLog;
pub use review_log::{AcceptedDoubt, Channel, SignOff, Withdrawal, WithdrawalAction, broken_chain};
pub use store::SavedReport;
pub(crate) use store::{Store, Upstream};
pub(crate) use stored::Stored;
pub(crate) use suite_results::{ResultFiles, SuiteIndex};
pub(crate) use transcripts::CallFiles;
pub use usage::Usage;
pub(crate) use wanted_snapshots::wanted_snapshots;

pub use crate::model::{
    Citation, Confidence, Extraction, Injection, Opinion, PostMortem, Ruling, Spend, Status,
    Tolerant,
};

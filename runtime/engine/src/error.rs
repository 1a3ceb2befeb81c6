//! Every way in which a command ends without success.

use std::io;
use std::path::Path;

use strsim::damerau_levenshtein;
use zurdo_compiler::Diagnostic;
use zurdo_host::git::{DamagedStore, OLDEST_MERGING_GIT};
use zurdo_host::{Signal, counted};
use zurdo_index::pyxis;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Decides the exit code. In kebab case it is the `code` of JSON output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Io,
    Usage,
    UnreadablePrd,
    DoesNotCompile,
    MissingConfig,
    BrokenCoverageReport,
    CliNotFound,
    ProviderUnavailable,
    NoAnalyzer,
    UnusableReply,
    LockHeld,
    StandingRuleRed,
    FrozenUnrestored,
    CoverageProbeFailed,
    NoBaseline,
    SetupFailed,
    IndexUnavailable,
    VelaNotRunning,
    UnknownModel,
    StateUnreadable,
    PlanChanged,
    GatesChanged,
    NoEarlierRun,
    NothingToReview,
    NothingToHeal,
    NotSignable,
    BrokenChain,
    NotReady,
    TasksFailed,
    /// A task left a frozen file changed or a standing rule red.
    LeftBroken,
    BudgetSpent,
    StoppedImproving,
    ProposalDoesNotCompile,
    SweepFailed,
    CompletionFailed,
    Interrupted,
    Terminated,
    /// A suite gave no report before any work.
    SuiteBroken,
    /// A copy of the tree lacks a tool, or loads the original's code.
    CopyBroken,
    /// Every task has passed, and a doubt awaits a person.
    DoubtsOpen,
    /// Git put other files into the working tree during the run, as a switch of branch does.
    TreeMoved,
    /// A task's changes cannot be told apart from others.
    Entangled,
    CannotCommit,
    /// The sandbox was asked for, and cannot start.
    NoSandbox,
    /// No worker is left that could do a task.
    WorkerFailed,
}

impl Cause {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Io => 1,
            Self::Usage
            | Self::UnreadablePrd
            | Self::DoesNotCompile
            | Self::MissingConfig
            | Self::NotSignable
            | Self::BrokenCoverageReport => 2,
            Self::CliNotFound
            | Self::ProviderUnavailable
            | Self::LockHeld
            | Self::NoAnalyzer
            | Self::UnusableReply
            | Self::NothingToReview
            | Self::NothingToHeal
            | Self::StandingRuleRed
            | Self::FrozenUnrestored
            | Self::CoverageProbeFailed
            | Self::NoBaseline
            | Self::IndexUnavailable
            | Self::VelaNotRunning
            | Self::SuiteBroken
            | Self::CopyBroken
            | Self::TreeMoved
            | Self::Entangled
            | Self::CannotCommit
            | Self::NoSandbox
            | Self::WorkerFailed
            | Self::SetupFailed => 3,
            Self::UnknownModel
            | Self::StateUnreadable
            | Self::PlanChanged
            | Self::GatesChanged
            | Self::NoEarlierRun
            | Self::BrokenChain
            | Self::NotReady => 4,
            Self::TasksFailed | Self::LeftBroken => 5,
            Self::BudgetSpent => 6,
            Self::StoppedImproving => 7,
            Self::ProposalDoesNotCompile => 8,
            Self::SweepFailed | Self::CompletionFailed => 9,
            Self::DoubtsOpen => 10,
            Self::Interrupted => 130,
            Self::Terminated => 143,
        }
    }
}

/// What went wrong and, always, what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub cause: Cause,
    pub message: String,
    pub help: String,
    /// For [`Cause::DoesNotCompile`].
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub fn new(cause: Cause, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            cause,
            message: message.into(),
            help: help.into(),
            diagnostics: Vec::new(),
        }
    }

    pub fn does_not_compile(diagnostics: Vec<Diagnostic>) -> Self {
        let errors = diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .count();
        let message = format!("{} found", counted(errors, "error"));
        Self {
            diagnostics,
            ..Self::new(
                Cause::DoesNotCompile,
                message,
                "mend what is shown above, then try again",
            )
        }
    }

    /// Puts `remark` before the help.
    pub(crate) fn with_help_after(self, remark: &str) -> Self {
        Self {
            help: format!("{remark}; {}", self.help),
            ..self
        }
    }

    pub(crate) fn without_baseline(error: io::Error) -> Self {
        let help = "check the disk space and that `git status` works here, then try again";
        Self::new(
            Cause::NoBaseline,
            format!("cannot compare the working tree with its baseline: {error}"),
            help,
        )
        .unless_store_is_damaged(&error)
    }

    pub(crate) fn unknown_task<'a>(id: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let with_prefix = format!("task-{id}");
        let distance = |known: &&str| {
            damerau_levenshtein(known, id).min(damerau_levenshtein(known, &with_prefix))
        };
        let help = match known.min_by_key(distance) {
            Some(nearest) if distance(&nearest) <= 2 => format!("did you mean `{nearest}`?"),
            _ => "`zurdo plan` lists the ids of a PRD's tasks".to_owned(),
        };
        Self::new(Cause::Usage, format!("no task is called `{id}`"), help)
    }

    pub(crate) fn git_too_old(purpose: &str, help: &str) -> Self {
        let (major, minor) = OLDEST_MERGING_GIT;
        let message = format!("{purpose} needs git {major}.{minor} or later");
        Self::new(Cause::NoBaseline, message, help)
    }

    /// A damaged store needs other advice, whatever was being done when `error` came.
    pub(crate) fn unless_store_is_damaged(self, error: &io::Error) -> Self {
        let Some(store) = DamagedStore::behind(error) else {
            return self;
        };
        let help = format!(
            "zurdo's snapshot store is damaged, and your files are not: delete {}, then run again",
            store.path.display()
        );
        Self { help, ..self }
    }

    pub fn cannot_write(path: &Path, error: &io::Error) -> Self {
        let help = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "free some disk space, then try again"
            }
            _ => "check that the folder exists and that you may write to it, then try again",
        };
        Self::new(
            Cause::Io,
            format!("cannot write {}: {error}", path.display()),
            help,
        )
        .unless_store_is_damaged(error)
    }
}

impl From<Signal> for Error {
    fn from(signal: Signal) -> Self {
        let help = "nothing that was finished is lost; give the command again to go on";
        match signal {
            Signal::Interrupt => Self::new(Cause::Interrupted, "interrupted", help),
            Signal::Terminate => Self::new(Cause::Terminated, "stopped by a signal", help),
        }
    }
}

impl From<zurdo_index::Error> for Error {
    fn from(error: zurdo_index::Error) -> Self {
        match error {
            zurdo_index::Error::Interrupted(signal) => signal.into(),
            _ => Self::new(Cause::IndexUnavailable, error.to_string(), error.help()),
        }
    }
}

impl From<pyxis::Error> for Error {
    fn from(error: pyxis::Error) -> Self {
        let cause = match error {
            pyxis::Error::Index(zurdo_index::Error::Interrupted(signal)) => return signal.into(),
            pyxis::Error::BadSource { .. } | pyxis::Error::NotBuiltIn => Cause::Usage,
            _ => Cause::IndexUnavailable,
        };
        Self::new(cause, error.to_string(), error.help())
    }
}

pub(crate) trait Writing<T> {
    /// Names the file that could not be written.
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T> Writing<T> for io::Result<T> {
    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::cannot_write(path, &error))
    }
}

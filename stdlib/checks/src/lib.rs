//! Runs the hints of a zurdo plan against a workspace.

pub mod coverage;
mod disk;
mod file;
mod http;
mod limited;
mod result;
mod runner;
mod shell;
pub mod structural;
pub mod suite;
mod test_runs;

pub use disk::DiskTree;
pub use http::{hide_variables, status_at, unset_variable};

pub use result::HintResult;
/// The name that [`HintRunner`] had in release 0.1.
#[doc(hidden)]
pub use runner::HintRunner as Pass;
pub use runner::{HintRunner, Progress};

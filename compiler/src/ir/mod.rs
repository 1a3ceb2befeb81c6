//! The typed plan. Nothing here is parsed again after the compiler has built it.

mod brief;
mod contradiction;
mod evaluate;
mod failure;
mod glob;
mod hint;
mod path;
mod pattern;
mod placeholders;
mod plan;
mod structural;
mod task;

pub(crate) use contradiction::is_within;
pub(crate) use evaluate::read as read_target;
pub use failure::{FailureReason, FileFailure};
pub use glob::{Glob, GlobError};
pub use hint::{Check, FileCheck, Hint, HttpCheck, Search, StandingRule, Target};
pub use path::{PathError, RepoPath};
pub use pattern::Pattern;
pub use placeholders::Ports;
pub(crate) use placeholders::{OWN_PORT, has_broken_variable, port_names, with_any_port};
pub(crate) use plan::Dependencies;
pub use plan::Plan;
pub use structural::{Comparison, Relation, StructuralCheck, Symbol, SymbolKind};
pub use task::{Criterion, Requirement, RequirementId, Task, TaskCoverage, TaskId};

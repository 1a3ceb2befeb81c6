//! The interpreter of zurdo plans. It never prints: it emits [`RunEvent`]s and returns values.
//!
//! Each module below uses only those that are listed before it.

mod error;
mod template;

mod model;

mod project;

pub mod state;

mod worktree;

mod agent;

pub mod gates;

mod advice;

pub mod report;

pub mod run;

mod commands;

pub use advice::lessons;
pub use agent::skills;
pub use commands::{
    assist, authoring, check, commit, doctor, import, index, init, review, status, undo, verify,
};
pub use error::{Cause, Error, Result};
pub use model::{CallEnd, CallSummary, Event, Observer, RunEvent, WaitReason};
pub use project::{Compiled, Prd, Project, user_files};

//! Compiles a zurdo PRD and its config to a typed [`Plan`] and [`Diagnostic`]s.
//!
//! The compiler does no I/O of its own: it reads through a [`Tree`], and runs nothing.

mod admission;
mod compiler;
mod config;
mod db;
mod decode;
mod diagnostic;
mod editor;
mod explain;
mod fix;
mod ir;
mod lesson;
mod limits;
mod lints;
mod lower;
mod notes;
mod parse;
mod report;
mod resolve;
mod runner;
mod surroundings;
#[cfg(test)]
mod tests;
mod text;
mod tree;

pub use compiler::{Compilation, Compiler, ConfigOutcome, Scrutiny};
pub use config::*;
pub use diagnostic::{Diagnostic, Fix, Label, Position, Severity, Source};
pub use editor::{
    Completion, CompletionKind, Editor, Hover, Id, IdKind, OutlineItem, OutlineKind, SymbolSlot,
};
pub use explain::{Explanation, explain, explanations};
pub use fix::Fixed;
pub use ir::*;
pub use lesson::{Cue, Lesson, Obligation, ObligationScope, Situation};
pub use runner::{Invocation, Runner};
pub use tree::{Entry, Tree};
pub use zurdo_grammar::{Span, is_prd};

/// The largest PRD that is compiled.
pub const MAX_FILE_BYTES: u64 = 32 * 1024 * 1024;

pub const LESSONS_FOLDER: &str = "lessons";
/// Follows a PRD's stem in the name of the version that `analyze --fix` or `heal` proposes.
pub const PROPOSAL_ENDING: &str = ".proposed.md";
/// Likewise for what `scaffold` could not get to compile.
pub const DRAFT_ENDING: &str = ".scaffold-draft.md";

//! The grammars of zurdo's PRD language: text in, spans out.
//!
//! Parsing never fails and does no I/O. pest stops at its first error, so the document is read a line at a time
//! with a catch-all, and each hint and value is parsed on its own. The grammars accept more than the language
//! does; the compiler judges the pieces and words the errors.

mod brackets;
mod document;
pub mod hint;
mod lines;
mod outline;
pub mod shell;
mod span;
#[cfg(test)]
mod tests;
mod tokens;
pub mod value;

pub use brackets::{Group, Head, MAX_BRACKET_DEPTH, TooDeep, bracket_groups};
pub use document::{
    Block, Entry, Heading, HeadingLabel, Item, Line, LineKind, SectionName, TaskName,
    allowed_families, is_scaffold_marker, loose_entry, requirement,
};
pub use lines::lines;
pub use outline::{Part, PartKind, is_prd, outline, outline_up_to};
pub use span::Span;

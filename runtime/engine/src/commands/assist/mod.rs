//! The commands that ask a model about a PRD. A reply is only ever parsed and checked, and a
//! person has the last word.

mod analysis;
mod analyzer;
mod critique;
pub mod heal;
mod layout;
mod proposal;

pub mod scaffold;
mod tighten;
mod weakening;

pub use analysis::{Analysis, Examiner};
pub use analyzer::{Analyzer, Bill};
pub use proposal::Proposal;
pub use tighten::{Tightened, tighten};

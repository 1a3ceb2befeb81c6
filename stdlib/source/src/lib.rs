//! What the integrity gates need to know about source code. Text goes in and values come out.
//!
//! `tree` parses a file, and `syntax` and `literals` give the five languages one vocabulary. Each
//! rule reads one file and returns findings. `findings` runs a rule on both the old and the new
//! text, so that only what the work brought in becomes a [`Mark`].

mod comments;
mod findings;
mod inline_tests;
mod literals;
mod load_effects;
mod mutants;
mod old_tests;
mod placeholders;
mod platform;
mod rust_cfg;
mod suppressions;
mod syntax;
mod test_aware;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod unchanged;

use std::collections::BTreeSet;

pub use comments::{has_only_comments, without_new_comments};
pub use inline_tests::test_modules;
pub use load_effects::patches_on_load;
pub use mutants::{Mutant, MutatedFunction, mutants};
pub use old_tests::with_old_tests;
pub use placeholders::placeholders;
pub use platform::other_platform_lines;
pub use suppressions::{suppressions, without_suppressions};
pub use test_aware::test_aware;
pub use unchanged::unchanged_lines;

/// A regular expression that is compiled on its first use.
macro_rules! pattern {
    ($($part:literal),+ $(,)?) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($part),+)).expect("the pattern is valid")
        });
        &*REGEX
    }};
}
pub(crate) use pattern;

/// One file that the work added, changed or deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    /// Empty for a new file.
    pub old: String,
    /// Empty for a deleted file.
    pub new: String,
    /// The numbers, from 1, of the lines of `new` that the work added or changed.
    pub added: BTreeSet<u32>,
}

/// A line that a person may want to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub path: String,
    pub line: u32,
    /// The line, trimmed.
    pub quote: String,
    /// One whole sentence for a person.
    pub sentence: String,
    /// A mark that is no doubt is only a flag.
    pub is_doubt: bool,
}

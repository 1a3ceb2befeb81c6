//! What a row stands for: a symbol, or a stretch of a markdown section.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::words;

/// The hash of the text that is embedded. A passage that moves keeps its vector.
pub(super) type TextKey = u64;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Passage {
    /// The qualified name, or the heading.
    pub title: String,
    /// The doc comment and the first lines, or the prose.
    pub text: String,
    pub is_symbol: bool,
}

impl Passage {
    /// The title without the names that qualify it.
    pub(super) fn name(&self) -> &str {
        self.title
            .rsplit_once("::")
            .filter(|_| self.is_symbol)
            .map_or(&self.title, |(_, name)| name)
    }

    /// What the model reads.
    pub(super) fn wording(&self) -> String {
        let title = if self.is_symbol {
            &words::spoken(&self.title)
        } else {
            &self.title
        };
        format!("{title}\n{}", self.text)
    }

    pub(super) fn key(&self) -> TextKey {
        xxh3_64(self.wording().as_bytes())
    }
}

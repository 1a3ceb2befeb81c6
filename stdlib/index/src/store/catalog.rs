//! The list of indexed files, and where their facts are.

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;
use zurdo_host::files::Stamp;

use super::{Blob, Filter};
use crate::Language;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Catalog {
    /// The number in the name of the pack that the blobs are in.
    pub pack: u64,
    pub updated: SystemTime,
    /// By path.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub path: String,
    /// `None` if the file was so fresh that another write could have left the same stamp.
    pub stamp: Option<Stamp>,
    pub content_hash: u64,
    pub skipped: Option<Skip>,
    /// A source file's definitions, or what a manifest says. For Pyxis, the file's postings.
    pub head: Blob,
    pub body: Blob,
    pub filter: Filter,
    pub definitions: u32,
    pub references: u32,
    pub calls: u32,
}

impl Entry {
    /// `None` for a manifest, and for what is no source.
    pub(crate) fn language(&self) -> Option<Language> {
        if let Some(Skip::Embedded(language)) = self.skipped {
            Some(language)
        } else {
            Language::of(&self.path)
        }
    }
}

/// Why a source file has no facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Skip {
    LanguageOff,
    TooLarge,
    Link,
    Unreadable,
    TooSlow,
    NotText,
    /// A component, a notebook, or a script without an extension.
    Embedded(Language),
    /// It has no extension, and turned out to be no script in a known language.
    NoSource,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LanguageOff => "its language is not in `lumen.languages`",
            Self::TooLarge => "it is larger than `lumen.max_file_bytes`",
            Self::Link => "it is a symbolic link",
            Self::Unreadable => "it cannot be read",
            Self::TooSlow => "parsing it takes too long",
            Self::NotText => "it has NUL bytes, as UTF-16 has",
            Self::Embedded(_) => "Lumen does not parse this kind of file",
            Self::NoSource => "it is in no language that Lumen reads",
        })
    }
}

impl Catalog {
    /// The checksum is seeded with `version`, so a catalog of another version reads as a damaged one.
    pub(super) fn encode(&self, version: u64) -> Vec<u8> {
        let mut bytes = postcard::to_stdvec(self).expect("plain data");
        bytes.extend(xxh3_64_with_seed(&bytes, version).to_le_bytes());
        bytes
    }

    pub(super) fn decode(bytes: &[u8], version: u64) -> Option<Self> {
        let (content, checksum) = bytes.split_last_chunk()?;
        (xxh3_64_with_seed(content, version) == u64::from_le_bytes(*checksum))
            .then(|| postcard::from_bytes(content).ok())?
    }

    pub(crate) fn find(&self, path: &str) -> Option<usize> {
        self.entries
            .binary_search_by(|entry| entry.path.as_str().cmp(path))
            .ok()
    }
}

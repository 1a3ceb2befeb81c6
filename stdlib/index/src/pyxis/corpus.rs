//! The passages of a tree: how they get into a store, and how they are read back.

use std::io;
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::passage::{Passage, TextKey};
use super::postings::Postings;
use super::{sections, symbols};
use crate::store::{Entry, Pack, Skip, Snapshot};
use crate::upkeep::Subject;
use crate::{Language, Settings, extract};

pub(super) const SUBJECT: Subject = Subject { is_listed, digest };

/// Changes with Lumen's version, and with the code that decides what is stored.
pub(super) fn version(settings: &Settings) -> u64 {
    let sources: [&[u8]; _] = [
        include_bytes!("comments.rs"),
        include_bytes!("corpus.rs"),
        include_bytes!("passage.rs"),
        include_bytes!("postings.rs"),
        include_bytes!("sections.rs"),
        include_bytes!("symbols.rs"),
        include_bytes!("words.rs"),
    ];
    sources
        .iter()
        .fold(extract::version(settings), |seed, source| {
            xxh3_64_with_seed(source, seed)
        })
}

fn is_listed(path: &str) -> bool {
    Language::of(path).is_some() || sections::is_markdown(path)
}

fn digest(path: &str, text: &str, pack: &Pack) -> io::Result<Entry> {
    let passages = match Language::of(path) {
        Some(language) => symbols::passages(path, language, text),
        None => Some(sections::passages(path, text)),
    };
    let Some(passages) = passages else {
        return Ok(Entry {
            skipped: Some(Skip::TooSlow),
            ..Entry::default()
        });
    };
    let postings = Postings::encode(path, &passages).map_err(io::Error::other)?;
    Ok(Entry {
        head: pack.append(&postings)?,
        body: pack.store(&passages)?,
        ..Entry::default()
    })
}

/// In the order of paths, then of places in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PassageId {
    pub file: u32,
    pub place: u32,
}

/// One consistent state of the store. Whatever reads it gives `None` on coming upon damage.
pub(super) struct Corpus(pub Arc<Snapshot>);

impl Corpus {
    pub(super) fn entries(&self) -> &[Entry] {
        &self.0.catalog.entries
    }

    /// What `look` makes of each file's postings, by file.
    pub(super) fn scan<T: Send>(
        &self,
        look: impl Fn(u32, &Postings) -> T + Sync,
    ) -> Option<Vec<T>> {
        let of_file = |(file, entry): (usize, &Entry)| match entry.skipped {
            Some(_) => Some(look(file as u32, &Postings::default())),
            None => Some(look(
                file as u32,
                &postcard::from_bytes(&self.0.pack.read(entry.head)?).ok()?,
            )),
        };
        self.entries().par_iter().enumerate().map(of_file).collect()
    }

    pub(super) fn keys(&self) -> Option<Vec<(PassageId, TextKey)>> {
        let of_file = |file, postings: &Postings| -> Vec<_> {
            (0..)
                .map(|place| PassageId { file, place })
                .zip(postings.keys())
                .collect()
        };
        Some(self.scan(of_file)?.concat())
    }

    pub(super) fn passages(&self, file: u32) -> Option<Vec<Passage>> {
        postcard::from_bytes(&self.0.pack.read(self.entries()[file as usize].body)?).ok()
    }
}

//! One file's inverted index. It depends on no other file, and is searched as it is read, without being decoded.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::passage::{Passage, TextKey};
use super::words::{Term, Terms};
use crate::language::module_of;

/// A word of a name or heading counts this many times.
const NAME_WEIGHT: usize = 3;

/// Each field is an array of little-endian numbers, except `lists`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Postings<'a> {
    /// A `u16` for each passage: how many words it has.
    #[serde(with = "serde_bytes")]
    lengths: &'a [u8],
    #[serde(with = "serde_bytes")]
    keys: &'a [u8],
    /// Sorted.
    #[serde(with = "serde_bytes")]
    terms: &'a [u8],
    /// A `u32` for each term: where its list starts.
    #[serde(with = "serde_bytes")]
    starts: &'a [u8],
    /// For each term, a postcard list of the passages that have it, and how often.
    #[serde(with = "serde_bytes")]
    lists: &'a [u8],
}

impl<'a> Postings<'a> {
    pub(super) fn encode(path: &str, passages: &[Passage]) -> postcard::Result<Vec<u8>> {
        let mut known = Terms::new();
        let of_file = known.of(module_of(path));
        let (mut by_term, mut lengths) = (BTreeMap::<Term, Vec<(u32, u8)>>::new(), Vec::new());
        for (id, passage) in (0..).zip(passages) {
            let stressed = known.of(passage.name()).repeat(NAME_WEIGHT - 1);
            let mut all = [
                &of_file[..],
                &stressed,
                &known.of(&passage.title),
                &known.of(&passage.text),
            ]
            .concat();
            lengths.extend(u16::try_from(all.len()).unwrap_or(u16::MAX).to_le_bytes());
            all.sort_unstable();
            for same in all.chunk_by(|a, b| a == b) {
                by_term
                    .entry(same[0])
                    .or_default()
                    .push((id, same.len().try_into().unwrap_or(u8::MAX)));
            }
        }
        let (mut terms, mut starts, mut lists) = (Vec::new(), Vec::new(), Vec::new());
        for (term, list) in by_term {
            terms.extend(term.to_le_bytes());
            starts.extend((lists.len() as u32).to_le_bytes());
            lists = postcard::to_extend(&list, lists)?;
        }
        let keys: Vec<u8> = passages
            .iter()
            .flat_map(|passage| passage.key().to_le_bytes())
            .collect();
        postcard::to_stdvec(&Postings {
            lengths: &lengths,
            keys: &keys,
            terms: &terms,
            starts: &starts,
            lists: &lists,
        })
    }

    pub(super) fn lengths(&self) -> impl ExactSizeIterator<Item = u16> {
        self.lengths
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u16::from_le_bytes)
    }

    pub(super) fn length(&self, passage: u32) -> u16 {
        self.lengths
            .as_chunks()
            .0
            .get(passage as usize)
            .copied()
            .map_or(0, u16::from_le_bytes)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = TextKey> {
        self.keys
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(TextKey::from_le_bytes)
    }

    /// The passages that have `term`, and how often.
    pub(super) fn find(&self, term: Term) -> Option<Vec<(u32, u8)>> {
        let at = self
            .terms
            .as_chunks()
            .0
            .binary_search_by_key(&term, |&it| Term::from_le_bytes(it))
            .ok()?;
        let start = u32::from_le_bytes(*self.starts.as_chunks().0.get(at)?);
        postcard::from_bytes(self.lists.get(start as usize..)?).ok()
    }
}

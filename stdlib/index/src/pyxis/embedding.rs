//! Gives passages their vectors, and compares them with a query.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use zurdo_host::Interrupts;

use super::corpus::{Corpus, PassageId};
use super::model::Encoder;
use super::passage::TextKey;
use super::vectors::{self, Vectors};
use super::{Error, Step, Tell};
use crate::Progress;

/// A kill loses at most this many vectors for each thread.
const BATCH_PER_THREAD: usize = 8;

/// The passages of a corpus, and the vectors that there are for them.
pub(super) struct Embedding<'a> {
    corpus: &'a Corpus,
    folder: &'a Path,
    keys: Vec<(PassageId, TextKey)>,
    vectors: Vectors,
}

impl<'a> Embedding<'a> {
    pub(super) fn load(corpus: &'a Corpus, folder: &'a Path) -> Result<Self, Error> {
        let (keys, vectors) = rayon::join(|| corpus.keys(), || Vectors::load(folder));
        Ok(Self {
            corpus,
            folder,
            keys: keys.ok_or(crate::Error::Damaged)?,
            vectors,
        })
    }

    pub(super) fn passages(&self) -> usize {
        self.keys.len()
    }

    /// How many passages have no vector.
    pub(super) fn missing(&self) -> usize {
        self.keys
            .iter()
            .filter(|(_, key)| !self.vectors.has(*key))
            .count()
    }

    /// Embeds up to `most` of the texts that have no vector, saving as it goes, and says how many.
    pub(super) fn extend(
        &mut self,
        encoder: &Encoder,
        most: usize,
        interrupts: &Interrupts,
        tell: Tell,
    ) -> Result<usize, Error> {
        let texts = self.unembedded(most).ok_or(crate::Error::Damaged)?;
        let embed = |(key, text): &(TextKey, String)| {
            tracing::trace!(text, "embedding");
            Ok((*key, encoder.embed(text)?))
        };
        let mut done = 0;
        for batch in texts.chunks(BATCH_PER_THREAD * rayon::current_num_threads()) {
            interrupts.urgent().map_or(Ok(()), Err)?;
            let made = batch
                .par_iter()
                .with_max_len(1)
                .map(embed)
                .collect::<Result<Vec<_>, Error>>()?;
            self.vectors
                .add(&made)
                .map_err(|error| crate::Error::Writing(self.folder.to_owned(), error))?;
            done += batch.len();
            tell(Step::Embedding(Progress {
                done,
                total: texts.len(),
            }));
        }
        if let Err(error) = self.vectors.prune(self.keys.iter().map(|(_, key)| *key)) {
            tracing::info!("cannot drop the vectors that are no longer needed: {error}");
        }
        Ok(done)
    }

    /// For each passage that has a vector.
    pub(super) fn similarities(
        &self,
        encoder: &Encoder,
        query: &str,
    ) -> Result<Vec<(PassageId, f32)>, Error> {
        let query = vectors::quantized(&encoder.embed(query)?);
        Ok(self
            .keys
            .par_iter()
            .filter_map(|&(id, key)| Some((id, self.vectors.similarity(key, &query)?)))
            .collect())
    }

    fn unembedded(&self, most: usize) -> Option<Vec<(TextKey, String)>> {
        let mut seen = FxHashSet::default();
        let wanted: Vec<_> = self
            .keys
            .iter()
            .filter(|(_, key)| !self.vectors.has(*key) && seen.insert(*key))
            .take(most)
            .collect();
        let mut texts = Vec::new();
        for in_file in wanted.chunk_by(|a, b| a.0.file == b.0.file) {
            let passages = self.corpus.passages(in_file[0].0.file)?;
            for (id, key) in in_file {
                texts.push((*key, passages.get(id.place as usize)?.wording()));
            }
        }
        Some(texts)
    }
}

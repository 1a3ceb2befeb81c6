//! Scores by words.

use super::corpus::{Corpus, PassageId};
use super::postings::Postings;
use super::words::Terms;

/// The customary `k1` and `b`.
const SATURATION: f32 = 1.2;
const LENGTH_BIAS: f32 = 0.75;

/// What one file adds to the statistics and to the result.
struct Matches {
    passages: usize,
    words: u64,
    /// By passage.
    hits: Vec<Hit>,
}

struct Hit {
    id: PassageId,
    /// Its place in the query.
    term: u32,
    count: u8,
    length: u16,
}

/// The passages that have a word of `query`, in order of id.
pub(super) fn scores(corpus: &Corpus, query: &str) -> Option<Vec<(PassageId, f32)>> {
    let terms = Terms::of_query(query);
    let files = corpus.scan(|file, postings: &Postings| {
        let mut hits = Vec::new();
        for (term, list) in (0..)
            .zip(&terms)
            .filter_map(|(at, &term)| Some((at, postings.find(term)?)))
        {
            let hit = |(place, count)| Hit {
                id: PassageId { file, place },
                term,
                count,
                length: postings.length(place),
            };
            hits.extend(list.into_iter().map(hit));
        }
        hits.sort_by_key(|hit| hit.id.place);
        Matches {
            passages: postings.lengths().len(),
            words: postings.lengths().map(u64::from).sum(),
            hits,
        }
    })?;
    let passages = files.iter().map(|file| file.passages).sum::<usize>() as f32;
    let mean_length = files.iter().map(|file| file.words).sum::<u64>() as f32 / passages;
    let mut having = vec![0_u32; terms.len()];
    files
        .iter()
        .flat_map(|file| &file.hits)
        .for_each(|hit| having[hit.term as usize] += 1);
    let rarity: Vec<f32> = having
        .iter()
        .map(|&it| ((passages - it as f32 + 0.5) / (it as f32 + 0.5)).ln_1p())
        .collect();
    let score = |hit: &Hit| {
        let (count, relative_length) = (f32::from(hit.count), f32::from(hit.length) / mean_length);
        rarity[hit.term as usize] * count
            / (count + SATURATION * (1.0 - LENGTH_BIAS + LENGTH_BIAS * relative_length))
    };
    let by_passage = files
        .iter()
        .flat_map(|file| file.hits.chunk_by(|a, b| a.id == b.id));
    Some(
        by_passage
            .map(|hits| (hits[0].id, hits.iter().map(score).sum()))
            .collect(),
    )
}

//! Scores to rows.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Mode;
use super::corpus::{Corpus, PassageId};
use crate::language::{folder, stem};
use crate::query::row;
use crate::{Language, Rows};

/// The part of a hybrid score that comes from words. The rest comes from similarity.
const LEXICAL_SHARE: f32 = 0.3;
/// Unrelated texts come this close, so a passage below it needs a word of the query.
const MIN_SIMILARITY: f32 = 0.2;
/// Tests repeat the words of what they test, and would crowd it out.
const TEST_WEIGHT: f32 = 0.75;

/// Each kind of score counts as a fraction of its best. A passage without a vector is judged by its words alone.
pub(super) fn fuse(
    lexical: &[(PassageId, f32)],
    similar: &[(PassageId, f32)],
) -> Vec<(PassageId, f32)> {
    let best = |scores: &[(PassageId, f32)], least| {
        scores.iter().map(|(_, score)| *score).fold(least, f32::max)
    };
    let (best_lexical, best_similar) = (
        best(lexical, f32::MIN_POSITIVE),
        best(similar, MIN_SIMILARITY),
    );
    let mut fused: FxHashMap<_, _> = lexical
        .iter()
        .map(|&(id, score)| (id, score / best_lexical))
        .collect();
    for &(id, similarity) in similar {
        if similarity >= MIN_SIMILARITY || fused.contains_key(&id) {
            let score = fused.entry(id).or_default();
            *score =
                LEXICAL_SHARE * *score + (1.0 - LEXICAL_SHARE) * similarity.max(0.0) / best_similar;
        }
    }
    fused.into_iter().collect()
}

/// The best `limit` rows, or all for 0, and none twice. Ties go by path. `None` if the store is damaged.
pub(super) fn rows(
    corpus: &Corpus,
    scores: Vec<(PassageId, f32)>,
    mode: Mode,
    limit: usize,
) -> Option<Rows> {
    let weights = vec![OnceCell::new(); corpus.entries().len()];
    let weight =
        |file: usize| weights[file].get_or_init(|| weight_of(&corpus.entries()[file].path));
    // No score is negative, so their bits are in the same order.
    let ordered =
        |(id, score): (PassageId, f32)| ((score * weight(id.file as usize)).to_bits(), Reverse(id));
    let mut best: BinaryHeap<_> = scores.into_iter().map(ordered).collect();
    let (mut lines, mut seen, mut files) = (Vec::new(), FxHashSet::default(), FxHashMap::default());
    while let Some((_, Reverse(id))) = best.pop() {
        let passages = match files.entry(id.file) {
            Entry::Occupied(read) => read.into_mut(),
            Entry::Vacant(unread) => unread.insert(corpus.passages(id.file)?),
        };
        let (title, path) = (
            &passages.get(id.place as usize)?.title,
            &corpus.entries()[id.file as usize].path,
        );
        let line = row(&[mode.name(), title, path]);
        if seen.insert(line.clone()) {
            if limit > 0 && lines.len() == limit {
                return Some(Rows {
                    lines,
                    is_cut: true,
                });
            }
            lines.push(line);
        }
    }
    Some(Rows {
        lines,
        is_cut: false,
    })
}

fn weight_of(path: &str) -> f32 {
    let (is_apart, name) = (
        |part| matches!(part, "test" | "tests" | "__tests__" | "testdata"),
        stem(path),
    );
    let is_named_so = name.starts_with("test_")
        || name == "tests"
        || ["_test", "_tests", ".test", ".spec"]
            .iter()
            .any(|ending| name.ends_with(ending));
    if folder(path).split('/').any(is_apart) || is_named_so && Language::of(path).is_some() {
        TEST_WEIGHT
    } else {
        1.0
    }
}

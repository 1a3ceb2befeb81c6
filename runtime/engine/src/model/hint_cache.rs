//! The verdicts of hints on one tree, so that no hint is run twice on it.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use zurdo_checks::HintResult;
use zurdo_compiler::Hint;

/// The key is a hint with the services that ran beside it.
#[derive(Clone, Default)]
pub(crate) struct HintCache(HashMap<(Vec<String>, String), HintResult>);

impl HintCache {
    pub(crate) fn get(&self, services: &[String], hint: &Hint) -> Option<&HintResult> {
        self.0.get(&key(services, HintResult::name_of(hint)))
    }

    pub(crate) fn insert(&mut self, services: &[String], results: &[HintResult]) {
        for result in results {
            self.0.insert(key(services, &result.hint), result.clone());
        }
    }

    pub(crate) fn forget(&mut self, services: &[String], hint: &Hint) {
        self.0.remove(&key(services, HintResult::name_of(hint)));
    }
}

fn key(services: &[String], hint: &str) -> (Vec<String>, String) {
    (services.to_vec(), hint.to_owned())
}

/// Where a hint ran.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Tree,
    CleanRoom,
}

/// A cache for each [`Place`].
#[derive(Clone, Default)]
pub(crate) struct HintCaches([HintCache; 2]);

impl HintCaches {
    /// Takes over the green verdicts of `newer`, and forgets the hints that it found red.
    pub(crate) fn keep_green(&mut self, newer: Self) {
        for (cache, newer) in self.0.iter_mut().zip(newer.0) {
            cache.0.extend(newer.0);
            cache.0.retain(|_, result| result.passed);
        }
    }
}

impl Index<Place> for HintCaches {
    type Output = HintCache;

    fn index(&self, place: Place) -> &HintCache {
        &self.0[place as usize]
    }
}

impl IndexMut<Place> for HintCaches {
    fn index_mut(&mut self, place: Place) -> &mut HintCache {
        &mut self.0[place as usize]
    }
}

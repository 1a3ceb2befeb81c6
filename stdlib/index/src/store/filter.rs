//! A Bloom filter for each file, so that a query reads only the files that can matter to it.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// With [`PROBES`], about one file in 300 is read in vain.
const BITS_PER_KEY: usize = 12;
const PROBES: u32 = 6;

/// Something that a file may be asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key(u64);

impl Key {
    pub(crate) fn defines(name: &str) -> Self {
        Self::new(1, name)
    }

    pub(crate) fn mentions(name: &str) -> Self {
        Self::new(2, name)
    }

    /// It gives `name` another name, which other files can import.
    pub(crate) fn renames(name: &str) -> Self {
        Self::new(3, name)
    }

    /// It has Rust's `mod name;`, or a `#[path]` to a file of that module name.
    pub(crate) fn declares_module(name: &str) -> Self {
        Self::new(4, name)
    }

    /// It is the manifest of this crate, Go module or npm package.
    pub(crate) fn package(name: &str) -> Self {
        Self::new(5, name)
    }

    /// It defines `name` for the type `owner`, outside the type's own definition.
    pub(crate) fn attaches(owner: &str, name: &str) -> Self {
        Self::new(Self::new(6, owner).0, name)
    }

    /// The same, for a type that the file knows by another name.
    pub(crate) fn attaches_to_alias(name: &str) -> Self {
        Self::new(7, name)
    }

    /// It implements a Rust trait for what may be a smart pointer.
    pub(crate) fn extends_pointers() -> Self {
        Self::new(8, "")
    }

    fn new(seed: u64, name: &str) -> Self {
        Self(xxh3_64_with_seed(name.as_bytes(), seed))
    }

    fn bits(self, among: usize) -> impl Iterator<Item = usize> {
        let (first, step) = (self.0 as u32, (self.0 >> 32) as u32);
        (0..PROBES).map(move |probe| {
            ((first.wrapping_add(step.wrapping_mul(probe)) as u64 * among as u64) >> 32) as usize
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Filter(#[serde(with = "serde_bytes")] Vec<u8>);

impl Filter {
    pub(crate) fn new(mut keys: Vec<Key>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        let mut bytes = vec![0; (keys.len() * BITS_PER_KEY).div_ceil(64) * 8];
        let size = bytes.len() * 8;
        keys.iter()
            .flat_map(|key| key.bits(size))
            .for_each(|bit| bytes[bit / 8] |= 1 << (bit % 8));
        Self(bytes)
    }

    pub(crate) fn may_have(&self, key: Key) -> bool {
        !self.0.is_empty()
            && key
                .bits(self.0.len() * 8)
                .all(|bit| self.0[bit / 8] & (1 << (bit % 8)) != 0)
    }
}

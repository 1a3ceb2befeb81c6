//! The vectors of a repository, in a file that only grows.
//!
//! A record stands alone: a mark, the hash of a text, its vector and a checksum. Readers look for the marks, so neither
//! a torn write nor a second writer needs a lock, and damage costs only the records that it touches.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
use zurdo_host::files::{self, AppendFile};

use super::model::{DIMENSIONS, Vector, WEIGHTS};
use super::passage::TextKey;
use crate::store::{DISPOSABLE, create_ignored_folder};

const FILE: &str = "vectors";
const MARK: &[u8; 4] = b"pyx1";
const KEY: Range<usize> = MARK.len()..MARK.len() + 8;
/// A signed byte each, scaled so that the largest is 127. That moves a cosine by about 0.0001.
const COMPONENTS: Range<usize> = KEY.end..KEY.end + DIMENSIONS;
const RECORD_BYTES: usize = COMPONENTS.end + 8;
/// Vectors that no passage needs are kept, for the way back to another branch, up to this or as many as are in use.
const SLACK_RECORDS: usize = 10_000;

pub(super) struct Vectors {
    folder: PathBuf,
    bytes: Vec<u8>,
    starts: FxHashMap<TextKey, usize>,
    /// Makes another model's records read as damaged.
    seed: u64,
}

impl Vectors {
    /// Whether `install` has been run for this store.
    pub(super) fn exist(folder: &Path) -> bool {
        folder.join(FILE).is_file()
    }

    /// Creates the file if need be.
    pub(super) fn open(folder: &Path) -> io::Result<AppendFile> {
        create_ignored_folder(folder)?;
        AppendFile::open(&folder.join(FILE))
    }

    /// What cannot be read counts as not yet made.
    pub(super) fn load(folder: &Path) -> Self {
        let bytes = files::read_regular(&folder.join(FILE), u64::MAX).unwrap_or_default();
        let (seed, marks) = (
            xxh3_64(WEIGHTS.sha256.as_bytes()),
            memchr::memmem::Finder::new(MARK),
        );
        let (mut starts, mut at) = (FxHashMap::default(), 0);
        while let Some(start) = marks.find(&bytes[at..]).map(|found| at + found) {
            let Some(record) = bytes.get(start..start + RECORD_BYTES) else {
                break;
            };
            let (content, checksum) = record.split_at(COMPONENTS.end);
            if xxh3_64_with_seed(content, seed).to_le_bytes() == checksum {
                starts.insert(
                    TextKey::from_le_bytes(record[KEY].try_into().expect("eight bytes")),
                    start,
                );
                at = start + RECORD_BYTES;
            } else {
                at = start + 1;
            }
        }
        Self {
            folder: folder.to_owned(),
            bytes,
            starts,
            seed,
        }
    }

    pub(super) fn has(&self, key: TextKey) -> bool {
        self.starts.contains_key(&key)
    }

    /// The cosine between the vector of `key` and `query`.
    pub(super) fn similarity(&self, key: TextKey, query: &[i8; DIMENSIONS]) -> Option<f32> {
        let stored = self.bytes[*self.starts.get(&key)?..][COMPONENTS]
            .iter()
            .map(|&byte| i32::from(byte as i8));
        let (product, squares, query_squares) = stored
            .zip(query.iter().map(|&it| i32::from(it)))
            .fold((0, 0, 0), |sums, (a, b)| {
                (sums.0 + a * b, sums.1 + a * a, sums.2 + b * b)
            });
        Some(product as f32 / (squares as f32 * query_squares as f32).sqrt().max(1.0))
    }

    pub(super) fn add(&mut self, made: &[(TextKey, Vector)]) -> io::Result<()> {
        let first = self.bytes.len();
        for (key, vector) in made {
            let start = self.bytes.len();
            self.bytes.extend(
                [
                    &MARK[..],
                    &key.to_le_bytes(),
                    &quantized(vector).map(|it| it as u8),
                ]
                .concat(),
            );
            self.bytes
                .extend(xxh3_64_with_seed(&self.bytes[start..], self.seed).to_le_bytes());
            self.starts.insert(*key, start);
        }
        // Opened each time, since another process may have replaced the file.
        Self::open(&self.folder)?.append(&self.bytes[first..])
    }

    /// Writes the file anew with only the vectors of `keys`, if it is mostly waste.
    pub(super) fn prune(&self, keys: impl ExactSizeIterator<Item = TextKey>) -> io::Result<()> {
        if self.bytes.len() / RECORD_BYTES <= keys.len() + keys.len().max(SLACK_RECORDS) {
            return Ok(());
        }
        let starts: FxHashSet<usize> = keys
            .filter_map(|key| self.starts.get(&key).copied())
            .collect();
        let kept: Vec<&[u8]> = starts
            .into_iter()
            .map(|start| &self.bytes[start..][..RECORD_BYTES])
            .collect();
        let mut draft = tempfile::Builder::new()
            .prefix(DISPOSABLE)
            .tempfile_in(&self.folder)?;
        draft.write_all(&kept.concat())?;
        draft
            .persist(self.folder.join(FILE))
            .map(drop)
            .map_err(io::Error::from)
    }
}

pub(super) fn quantized(vector: &Vector) -> [i8; DIMENSIONS] {
    let largest = vector
        .iter()
        .fold(f32::MIN_POSITIVE, |largest, it| largest.max(it.abs()));
    vector.map(|it| (it / largest * 127.0).round() as i8)
}

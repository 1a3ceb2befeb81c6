//! The file of facts. It only grows, so whoever has it open keeps a consistent view.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Blob {
    offset: u64,
    pub length: u32,
    checksum: u64,
}

#[derive(Debug)]
pub(crate) struct Pack {
    pub number: u64,
    /// No other process can find it, so this one may append without the lock.
    pub is_private: bool,
    pub(super) file: File,
    end: AtomicU64,
}

impl Pack {
    pub(super) fn new(number: u64, file: File) -> io::Result<Self> {
        Ok(Self {
            number,
            is_private: false,
            end: file.metadata()?.len().into(),
            file,
        })
    }

    /// It goes when it is dropped.
    pub(crate) fn private() -> io::Result<Self> {
        Ok(Self {
            is_private: true,
            ..Self::new(Self::fresh_number(), tempfile::tempfile()?)?
        })
    }

    pub(super) fn fresh_number() -> u64 {
        RandomState::new().hash_one(())
    }

    pub(crate) fn size(&self) -> u64 {
        self.end.load(Ordering::Relaxed)
    }

    /// `None` if the bytes are not those that were written.
    pub(crate) fn read(&self, blob: Blob) -> Option<Vec<u8>> {
        let mut bytes = vec![0; blob.length as usize];
        self.file.read_exact_at(&mut bytes, blob.offset).ok()?;
        (xxh3_64(&bytes) == blob.checksum).then_some(bytes)
    }

    pub(crate) fn store(&self, facts: &impl Serialize) -> io::Result<Blob> {
        self.append(&postcard::to_stdvec(facts).map_err(io::Error::other)?)
    }

    pub(crate) fn append(&self, bytes: &[u8]) -> io::Result<Blob> {
        let offset = self.end.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.file.write_all_at(bytes, offset)?;
        Ok(Blob {
            offset,
            length: bytes.len() as u32,
            checksum: xxh3_64(bytes),
        })
    }
}

//! Brings a snapshot up to date with the tree, parsing only the files whose content has changed.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;
use zurdo_host::{Interrupts, files};

use crate::language::may_be_script;
use crate::listing::Listed;
use crate::store::{Catalog, Entry, Pack, Skip, Snapshot};
use crate::upkeep::Subject;
use crate::{Language, Progress, Settings};

/// A pack may hold this much that nothing refers to, or as much as is in use, before it is written anew.
const SLACK_BYTES: u64 = 1 << 20;
const SHEBANG_BYTES: u64 = 256;

pub(crate) fn is_fresh(snapshot: &Snapshot, listed: &[Listed]) -> bool {
    let entries = &snapshot.catalog.entries;
    entries.len() == listed.len()
        && entries
            .iter()
            .zip(listed)
            .all(|(entry, file)| is_unchanged(entry, file))
}

fn is_unchanged(entry: &Entry, file: &Listed) -> bool {
    entry.stamp == Some(file.stamp) && entry.path == file.path
}

pub(crate) fn is_worth_keeping(pack: &Pack, catalog: &Catalog) -> bool {
    let used: u64 = catalog
        .entries
        .iter()
        .map(|entry| u64::from(entry.head.length + entry.body.length))
        .sum();
    pack.size() <= used + used.max(SLACK_BYTES)
}

pub(crate) struct Repair<'a> {
    pub root: &'a Path,
    pub settings: &'a Settings,
    pub subject: &'a Subject,
    pub old: Option<&'a Snapshot>,
    /// Where new facts go. If it is not the old one, the facts that still hold are copied into it.
    pub pack: Arc<Pack>,
    pub interrupts: &'a Interrupts,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Repair<'_> {
    /// Fails with `Interrupted` after a signal.
    pub(crate) fn run(self, listed: &[Listed]) -> io::Result<Snapshot> {
        let mut old = self
            .old
            .map_or(&[][..], |old| &old.catalog.entries)
            .iter()
            .peekable();
        let mut entries = Vec::with_capacity(listed.len());
        let mut stale = Vec::new();
        for (at, file) in listed.iter().enumerate() {
            while old.next_if(|entry| entry.path < file.path).is_some() {}
            let before = old.next_if(|entry| entry.path == file.path);
            let kept = before
                .filter(|entry| is_unchanged(entry, file))
                .map(|entry| self.carry(entry))
                .transpose()?;
            entries.push(kept.flatten().unwrap_or_else(|| {
                stale.push((at, before));
                Entry::default()
            }));
        }
        let (done, total) = (AtomicUsize::new(0), stale.len());
        let refresh = |(at, before): (usize, Option<&Entry>)| {
            if self.interrupts.urgent().is_some() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let entry = self.refresh(&listed[at], before)?;
            (self.progress)(Progress {
                done: done.fetch_add(1, Ordering::Relaxed) + 1,
                total,
            });
            Ok((at, entry))
        };
        for (at, entry) in stale
            .into_par_iter()
            .with_max_len(1)
            .map(refresh)
            .collect::<io::Result<Vec<_>>>()?
        {
            entries[at] = entry;
        }
        let catalog = Catalog {
            pack: self.pack.number,
            updated: SystemTime::now(),
            entries,
        };
        Ok(Snapshot {
            catalog,
            pack: self.pack,
        })
    }

    /// The same entry, with its facts in the current pack. `None` if they turn out to be damaged.
    fn carry(&self, entry: &Entry) -> io::Result<Option<Entry>> {
        let Some(old) = self
            .old
            .filter(|old| old.pack.number != self.pack.number && entry.skipped.is_none())
        else {
            return Ok(Some(entry.clone()));
        };
        let Some((head, body)) = old.pack.read(entry.head).zip(old.pack.read(entry.body)) else {
            return Ok(None);
        };
        Ok(Some(Entry {
            head: self.pack.append(&head)?,
            body: self.pack.append(&body)?,
            ..entry.clone()
        }))
    }

    fn refresh(&self, file: &Listed, before: Option<&Entry>) -> io::Result<Entry> {
        // Asked before the file is read, so that any later write must move the stamp.
        let stamp = file.stamp.is_settled().then_some(file.stamp);
        let entry = match self.read(file) {
            Err(skip) => Entry {
                skipped: Some(skip),
                ..Entry::default()
            },
            Ok(bytes) => {
                let content_hash = xxh3_64(&bytes);
                let same = before.filter(|entry| entry.content_hash == content_hash);
                match same.map(|entry| self.carry(entry)).transpose()?.flatten() {
                    Some(entry) => entry,
                    None => Entry {
                        content_hash,
                        ..self.parse(&file.path, &bytes)?
                    },
                }
            }
        };
        Ok(Entry {
            path: file.path.clone(),
            stamp,
            ..entry
        })
    }

    fn read(&self, file: &Listed) -> Result<Vec<u8>, Skip> {
        let path = self.root.join(file.on_disk());
        if Language::of(&file.path)
            .is_some_and(|language| !self.settings.languages.contains(&language))
        {
            return Err(Skip::LanguageOff);
        } else if let Some(language) = Language::embedded_in(&file.path) {
            return Err(Skip::Embedded(language));
        } else if may_be_script(&file.path) {
            let start = files::read_regular(&path, SHEBANG_BYTES).unwrap_or_default();
            return Err(Language::of_script(&start).map_or(Skip::NoSource, Skip::Embedded));
        }
        // Offsets are stored in 32 bits.
        let limit = self.settings.max_file_bytes.min(i32::MAX as u64);
        if path.is_symlink() {
            return Err(Skip::Link);
        }
        let bytes = files::read_regular(&path, limit + 1).map_err(|_| Skip::Unreadable)?;
        match memchr::memchr(0, &bytes) {
            _ if bytes.len() as u64 > limit => Err(Skip::TooLarge),
            Some(_) => Err(Skip::NotText),
            None => Ok(bytes),
        }
    }

    fn parse(&self, path: &str, bytes: &[u8]) -> io::Result<Entry> {
        tracing::trace!(path, "parsing");
        let text = String::from_utf8_lossy(bytes);
        (self.subject.digest)(path, text.trim_start_matches('\u{feff}'), &self.pack)
    }
}

//! One consistent state of the index. A file's facts are read when first asked for.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use zurdo_host::locked;

use crate::facts::{Body, Def, DefId, FILE, Kind, Manifest, Position};
use crate::language::{Family, Language, stem};
use crate::store::{Blob, Entry, Key, Snapshot};

/// A place in the catalog, so ids are in the order of paths.
pub(crate) type FileId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct DefRef {
    pub file: FileId,
    pub def: DefId,
}

impl DefRef {
    pub(crate) fn module(file: FileId) -> Self {
        Self { file, def: FILE }
    }
}

#[derive(Default)]
struct Loaded {
    defs: OnceLock<Vec<Def>>,
    body: OnceLock<Box<Body>>,
    manifest: OnceLock<Box<Manifest>>,
}

pub struct View {
    root: PathBuf,
    snapshot: Arc<Snapshot>,
    loaded: Vec<Loaded>,
    matches: Mutex<FxHashMap<Key, Arc<[FileId]>>>,
    path_parts: OnceLock<FxHashSet<(Family, String)>>,
    /// Damaged facts read as none, and whatever was concluded from this view is thrown away.
    is_damaged: AtomicBool,
}

impl View {
    pub(crate) fn new(root: &Path, snapshot: Arc<Snapshot>) -> Self {
        let loaded = snapshot
            .catalog
            .entries
            .iter()
            .map(|_| Loaded::default())
            .collect();
        let (matches, path_parts, is_damaged) = Default::default();
        Self {
            root: root.to_owned(),
            snapshot,
            loaded,
            matches,
            path_parts,
            is_damaged,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.snapshot.catalog.entries
    }

    pub(crate) fn entry(&self, file: FileId) -> &Entry {
        &self.entries()[file as usize]
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = FileId> {
        (0..self.entries().len() as FileId).filter(|&file| self.entry(file).definitions > 0)
    }

    pub(crate) fn path(&self, file: FileId) -> &str {
        &self.entry(file).path
    }

    /// `None` for a manifest.
    pub(crate) fn family(&self, file: FileId) -> Option<Family> {
        Language::of(self.path(file)).map(Language::family)
    }

    /// Also finds a file that was skipped.
    pub(crate) fn listed(&self, path: &str) -> Option<FileId> {
        self.snapshot.catalog.find(path).map(|at| at as FileId)
    }

    pub(crate) fn find(&self, path: &str) -> Option<FileId> {
        self.listed(path)
            .filter(|&file| self.entry(file).skipped.is_none())
    }

    /// The files at any depth under `folder`.
    pub(crate) fn under(&self, folder: &str) -> std::ops::Range<FileId> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let start = self.entries().partition_point(|entry| entry.path < prefix);
        let length =
            self.entries()[start..].partition_point(|entry| entry.path.starts_with(&prefix));
        start as FileId..(start + length) as FileId
    }

    /// Every file that has `key`, and now and then one that has not.
    pub(crate) fn files_with(&self, key: Key) -> impl Iterator<Item = FileId> + use<> {
        let matches = || locked(&self.matches);
        let known = matches().get(&key).cloned();
        let files = known.unwrap_or_else(|| {
            let files = (0..self.entries().len() as FileId)
                .filter(|&file| self.entry(file).filter.may_have(key));
            let files: Arc<[FileId]> = files.collect();
            matches().insert(key, files.clone());
            files
        });
        (0..files.len()).map(move |at| files[at])
    }

    /// Whether a source file of `family`, or a folder above one, is called `name`.
    pub(crate) fn has_path_part(&self, family: Family, name: &str) -> bool {
        let parts = self.path_parts.get_or_init(|| {
            let mut parts = FxHashSet::default();
            for (file, entry) in self.entries().iter().enumerate() {
                let Some(family) = self.family(file as FileId) else {
                    continue;
                };
                parts.extend(
                    entry
                        .path
                        .rsplit('/')
                        .skip(1)
                        .chain([stem(&entry.path)])
                        .map(|part| (family, part)),
                );
            }
            parts
                .into_iter()
                .map(|(family, part)| (family, part.to_owned()))
                .collect()
        });
        parts.contains(&(family, name.to_owned()))
    }

    /// Never empty: the first is the file itself.
    pub(crate) fn defs(&self, file: FileId) -> &[Def] {
        self.loaded[file as usize].defs.get_or_init(|| {
            let (entry, start) = (self.entry(file), Position { line: 1, column: 1 });
            let stored = (entry.definitions > 0)
                .then(|| self.decode(entry.head))
                .flatten();
            stored
                .unwrap_or_else(|| vec![Def::new(Kind::Module, String::new(), start, start, FILE)])
        })
    }

    pub(crate) fn def(&self, at: DefRef) -> &Def {
        &self.defs(at.file)[at.def as usize]
    }

    /// The definition that `at` is written in.
    pub(crate) fn parent(&self, at: DefRef) -> DefRef {
        DefRef {
            def: self.def(at).parent,
            ..at
        }
    }

    /// `at`, and the definitions around it up to the file.
    pub(crate) fn ancestry(&self, at: DefRef) -> impl Iterator<Item = DefRef> {
        std::iter::successors(Some(at), |&at| (at.def != FILE).then(|| self.parent(at)))
    }

    pub(crate) fn body(&self, file: FileId) -> &Body {
        self.loaded[file as usize].body.get_or_init(|| {
            // A body refers to its definitions by their places, so it is no use without them.
            let has_defs = self.defs(file).len() == self.entry(file).definitions as usize;
            has_defs
                .then(|| self.decode(self.entry(file).body))
                .flatten()
                .unwrap_or_default()
        })
    }

    pub(crate) fn manifest(&self, file: FileId) -> &Manifest {
        let stored = || {
            self.family(file)
                .is_none()
                .then(|| self.decode(self.entry(file).head))
                .flatten()
        };
        self.loaded[file as usize]
            .manifest
            .get_or_init(|| stored().unwrap_or_default())
    }

    pub(crate) fn bytes(&self, blob: Blob) -> Option<Vec<u8>> {
        let bytes = self.snapshot.pack.read(blob);
        self.is_damaged.fetch_or(bytes.is_none(), Ordering::Relaxed);
        bytes
    }

    fn decode<T: DeserializeOwned>(&self, blob: Blob) -> Option<T> {
        let facts = postcard::from_bytes(&self.bytes(blob)?).ok();
        self.is_damaged.fetch_or(facts.is_none(), Ordering::Relaxed);
        facts
    }
}

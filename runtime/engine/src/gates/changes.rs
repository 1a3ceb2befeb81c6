//! The net change of some work, file by file, with the texts on both sides.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

use diffy::{DiffOptions, Line};
use zurdo_host::git::{TreeFiles, TreeId, Trees};
use zurdo_source::FileChange;

use super::scratch::Version;
use super::{Diff, roles, test_modules};
use crate::model::Work;
use crate::{Error, Result};

/// A larger file is generated, or is data.
const MAX_TEXT_BYTES: u64 = 1 << 20;

pub(super) struct Changes {
    pub trees: Trees,
    /// `now` without the work. What others did to other files meanwhile is in it.
    pub before: TreeId,
    pub now: TreeId,
    pub old_files: TreeFiles,
    pub new_files: TreeFiles,
    /// Both names of a renamed file are among them.
    pub paths: Vec<String>,
    /// Those of them that are text. A renamed file has its new name, and its old text.
    pub files: Vec<FileChange>,
    /// Those of them that Rust builds only for tests.
    pub test_modules: BTreeSet<String>,
}

impl Changes {
    pub(super) fn of(diff: &Diff) -> Result<Self> {
        Self::read(diff).map_err(Error::without_baseline)
    }

    fn read(diff: &Diff) -> io::Result<Self> {
        let Diff { trees, now, .. } = diff;
        let before = without_work(trees, &diff.pieces, now)?;
        let old_files = trees.files(&before)?;
        let new_files = trees.files(now)?;
        let mut changes = trees.changes(&before, now)?;
        changes.retain(|change| !roles::is_dependency(&change.path));

        let old_texts = texts(&old_files, changes.iter().map(|it| it.old_path()))?;
        let new_texts = texts(&new_files, changes.iter().map(|it| it.path.as_str()))?;
        let mut paths = BTreeSet::new();
        let mut files = Vec::new();
        for change in &changes {
            paths.extend([change.old_path().to_owned(), change.path.clone()]);
            let old = old_texts.get(change.old_path()).cloned();
            let new = new_texts.get(&change.path).cloned();
            if new.is_none() && (old.is_none() || new_files.contains(&change.path)) {
                continue;
            }
            let old = old.unwrap_or_default();
            let new = new.unwrap_or_default();
            files.push(FileChange {
                path: change.path.clone(),
                added: added_lines(&old, &new),
                old,
                new,
            });
        }
        let mut test_modules = test_modules::among(&old_files, &paths)?;
        let added = paths.iter().filter(|path| !old_files.contains(path));
        test_modules.extend(test_modules::among(&new_files, added)?);
        Ok(Self {
            test_modules,
            trees: (*trees).clone(),
            before,
            now: now.clone(),
            old_files,
            new_files,
            paths: paths.into_iter().collect(),
            files,
        })
    }

    /// `tree` as a version to try, with the dependencies of the work.
    pub(super) fn version<'a>(&'a self, tree: &'a TreeId) -> Version<'a> {
        Version {
            trees: &self.trees,
            tree,
            now: &self.now,
        }
    }

    pub(super) fn touches(&self, path: &str) -> bool {
        self.paths
            .binary_search_by(|it| it.as_str().cmp(path))
            .is_ok()
    }

    pub(super) fn file(&self, path: &str) -> Option<&FileChange> {
        self.files.iter().find(|file| file.path == path)
    }

    /// The changed files that are the project's own source.
    pub(super) fn product_code(&self) -> Vec<FileChange> {
        let mut files = self.files.clone();
        files.retain(|file| {
            roles::is_product_code(&file.path) && !self.test_modules.contains(&file.path)
        });
        files
    }

    /// What was at `path` before the work, if that was text.
    pub(super) fn old_text(&self, path: &str) -> Option<String> {
        texts(&self.old_files, [path]).ok()?.remove(path)
    }

    pub(super) fn new_text(&self, path: &str) -> Option<String> {
        texts(&self.new_files, [path]).ok()?.remove(path)
    }

    /// The tree as it is now, with `edits` made.
    pub(super) fn tree_with(&self, edits: &Edits) -> Result<TreeId> {
        let mut texts = BTreeMap::new();
        for (path, edit) in edits {
            if let Edit::Write(text) = edit {
                texts.insert(path.clone(), text.clone());
            }
        }
        let is_put_back = |path: &str| matches!(edits.get(path), Some(Edit::PutBack));
        let written = self
            .new_files
            .replace(&texts)
            .map_err(Error::without_baseline)?;
        self.trees
            .revert(&self.before, &written, |change| is_put_back(&change.path))
            .map_err(Error::without_baseline)
    }
}

/// What to do to each of some files.
pub(super) type Edits = BTreeMap<String, Edit>;

#[derive(Clone, PartialEq)]
pub(super) enum Edit {
    /// Make it as it was before the work. A new file is deleted.
    PutBack,
    Write(String),
}

/// Those of `paths` that are text. A stray byte does not make a source file something else.
pub(super) fn texts<'a>(
    files: &TreeFiles,
    paths: impl IntoIterator<Item = &'a str>,
) -> io::Result<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    for (path, bytes) in files.read(paths, MAX_TEXT_BYTES)? {
        if !bytes.contains(&0) {
            texts.insert(path, String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    Ok(texts)
}

/// `now`, with each file that a piece changed as it was before the first piece that did.
fn without_work(trees: &Trees, pieces: &[Work], now: &TreeId) -> io::Result<TreeId> {
    let mut tree = now.clone();
    for piece in pieces.iter().rev() {
        if piece.to == tree {
            tree = piece.from.clone();
            continue;
        }
        let paths: HashSet<String> =
            HashSet::from_iter(trees.changed_paths(&piece.from, &piece.to)?);
        tree = trees.revert(&piece.from, &tree, |change| paths.contains(&change.path))?;
    }
    Ok(tree)
}

fn added_lines(old: &str, new: &str) -> BTreeSet<u32> {
    let mut added = BTreeSet::new();
    // A file whose line ends were converted has no new lines.
    let old = old.replace("\r\n", "\n");
    let new = new.replace("\r\n", "\n");
    let patch = DiffOptions::new()
        .set_context_len(0)
        .create_patch(&old, &new);
    for hunk in patch.hunks() {
        let count = hunk
            .lines()
            .iter()
            .filter(|it| matches!(it, Line::Insert(_)))
            .count();
        let first = hunk.new_range().start() as u32;
        added.extend(first..first + count as u32);
    }
    added
}

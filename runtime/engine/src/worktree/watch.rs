//! The watch on frozen files. They are hashed directly, so nothing that is done to git can hide a
//! change.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_host::files::{self, Stamp};
use zurdo_host::names::to_path;

use crate::model::Violation;
use crate::project::globs::{Scope, Unprotected};

const LARGE_FOLDER: usize = 100;

/// The frozen files as they must stay. The repository's are watched for a whole run, and a task's
/// while it is worked on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watch {
    shared: Scope,
    own: Scope,
    #[serde(default, skip_serializing_if = "Unprotected::is_empty")]
    unprotected: Unprotected,
    expected: BTreeMap<String, Seen>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Seen {
    content: Content,
    stamp: Option<Stamp>,
    /// Whether an equal stamp means equal content.
    stamp_is_proof: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Content {
    #[default]
    Absent,
    File {
        sha256: Option<String>,
        executable: bool,
    },
    /// With the hash of the file that it leads to.
    Link {
        target: String,
        sha256: Option<String>,
    },
    Other,
}

impl Watch {
    pub(crate) fn new(root: &Path, shared: Scope) -> Self {
        let mut expected = BTreeMap::new();
        for path in shared.list(root) {
            let seen = Seen::at(&root.join(to_path(&path)));
            expected.insert(path, seen);
        }
        Self {
            shared,
            own: Scope::default(),
            unprotected: Unprotected::default(),
            expected,
        }
    }

    pub(crate) fn begin_task(&mut self, root: &Path, own: Scope, unprotected: Unprotected) {
        let mut paths = own.list(root);
        if !paths.is_empty() {
            // A protected file that has appeared since the run began must not join a baseline.
            paths = &paths - &self.shared.list(root);
        }
        for path in paths {
            self.expected
                .entry(path)
                .or_insert_with_key(|path| Seen::at(&root.join(to_path(path))));
        }
        self.own = own;
        self.unprotected = unprotected;
    }

    /// Call only when nothing is violated.
    pub(crate) fn end_task(&mut self, root: &Path) {
        let unprotected = std::mem::take(&mut self.unprotected);
        if !unprotected.is_empty() {
            let mut paths = Vec::from_iter(self.shared.list(root));
            paths.extend(self.expected.keys().cloned());
            paths.retain(|path| unprotected.covers(path));
            self.accept(root, &paths);
        }
        if !std::mem::take(&mut self.own).globs.is_empty() {
            let shared = self.shared.list(root);
            self.expected.retain(|path, _| shared.contains(path));
        }
    }

    /// Takes over what `earlier` expects, so that its violations stand here too.
    pub(crate) fn inherit(&mut self, earlier: Self) {
        self.expected.extend(earlier.expected);
    }

    /// Expects the frozen ones among `paths` to stay as they are now. So it does with all links,
    /// since they may lead to one of them.
    pub(crate) fn accept(&mut self, root: &Path, paths: &[String]) {
        let mut changed = paths.to_vec();
        for (path, seen) in &self.expected {
            if matches!(seen.content, Content::Link { .. }) {
                changed.push(path.clone());
            }
        }
        let listed = self.shared.list(root);
        for path in changed {
            if listed.contains(&path) {
                let seen = Seen::at(&root.join(to_path(&path)));
                self.expected.insert(path, seen);
            } else {
                self.expected.remove(&path);
            }
        }
    }

    /// The paths that a sandbox keeps from being written. A large folder that is frozen as a whole
    /// stands for its files, and `violations` stay writable so that they can be put back.
    pub(super) fn frozen_paths(&self, violations: &[Violation]) -> Vec<PathBuf> {
        let is_open = |path: &str| {
            self.unprotected.covers(path) || violations.iter().any(|it| it.path == path)
        };
        let mut files: Vec<&str> = self.expected.keys().map(String::as_str).collect();
        let mut paths = Vec::new();
        for glob in self.shared.globs.iter().chain(&self.own.globs) {
            let folder = glob.as_str().trim_end_matches("/**");
            let is_inside = |path: &&str| Path::new(path).starts_with(folder);
            let inside: Vec<&str> = files.iter().copied().filter(is_inside).collect();
            if inside.len() > LARGE_FOLDER && !inside.iter().any(|path| is_open(path)) {
                files.retain(|path| !is_inside(path));
                paths.push(to_path(folder));
            }
        }
        files.retain(|path| !is_open(path));
        paths.extend(files.into_iter().map(to_path));
        paths
    }

    /// A watch on the violated files alone. Others are the user's to edit until the next run.
    pub(crate) fn narrowed_to(&self, violations: &[Violation]) -> Self {
        let mut narrowed = Self::default();
        for Violation { path, .. } in violations {
            let seen = self.expected.get(path).cloned().unwrap_or_default();
            narrowed.expected.insert(path.clone(), seen);
        }
        narrowed
    }

    /// Also touches each file that was changed and put back, so that no build cache keeps the
    /// other version.
    pub(crate) fn inspect(&mut self, root: &Path) -> Vec<Violation> {
        let mut violations = Vec::new();
        for path in &self.shared.list(root) | &self.own.list(root) {
            if !self.expected.contains_key(&path) {
                violations.push(Violation {
                    path,
                    what: Violation::CREATED,
                });
            }
        }
        let mut put_back = Vec::new();
        for (path, expected) in &mut self.expected {
            let file = root.join(to_path(path));
            if expected.stamp_is_proof && expected.stamp == Stamp::of(&file) {
                continue;
            }
            let now = Seen::at(&file);
            match expected.difference(&now) {
                Some(what) => violations.push(Violation {
                    path: path.clone(),
                    what,
                }),
                None if now.stamp != expected.stamp && file.is_file() => {
                    put_back.push((file, expected))
                }
                None => *expected = now,
            }
        }
        if !put_back.is_empty() {
            files::wait_for_the_next_second();
        }
        for (file, expected) in put_back {
            if let Ok(file) = File::open(&file) {
                let _ = file.set_modified(SystemTime::now());
            }
            expected.stamp = Stamp::of(&file);
            expected.stamp_is_proof = false;
        }
        violations.retain(|it| !self.unprotected.covers(&it.path));
        violations.sort();
        violations
    }
}

impl Seen {
    fn difference(&self, now: &Self) -> Option<&'static str> {
        // Of a file that cannot be read, only the stamp is known.
        let is_unreadable = matches!(self.content, Content::File { sha256: None, .. });
        let has_new_stamp = is_unreadable && self.stamp != now.stamp;
        let difference = self.content.difference(&now.content);
        difference.or(has_new_stamp.then_some(Violation::CHANGED))
    }

    fn at(path: &Path) -> Self {
        let Ok(metadata) = path.symlink_metadata() else {
            return Self::default();
        };
        let stamp = Stamp::new(&metadata);
        // Anything but a regular file could block a read.
        let sha256 = if path.is_file() {
            hash(path).ok()
        } else {
            None
        };
        let content = match fs::read_link(path) {
            Ok(target) => Content::Link {
                target: target.to_string_lossy().into_owned(),
                sha256,
            },
            _ if metadata.is_file() => Content::File {
                sha256,
                executable: metadata.permissions().mode() & 0o100 != 0,
            },
            _ => Content::Other,
        };
        Self {
            content,
            stamp: Some(stamp),
            stamp_is_proof: metadata.is_file() && stamp.is_settled(),
        }
    }
}

impl Content {
    fn difference(&self, now: &Self) -> Option<&'static str> {
        if self == now {
            return None;
        }
        Some(match (self, now) {
            (Self::Absent, _) => Violation::CREATED,
            (_, Self::Absent) => Violation::DELETED,
            (Self::File { .. }, Self::Link { .. }) => Violation::LINKED,
            (Self::File { sha256: old, .. }, Self::File { sha256: new, .. }) if old == new => {
                Violation::MODE_CHANGED
            }
            _ => Violation::CHANGED,
        })
    }
}

fn hash(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(64 * 1024, File::open(path)?);
    let mut hash = Sha256::new();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex::encode(hash.finalize()))
}

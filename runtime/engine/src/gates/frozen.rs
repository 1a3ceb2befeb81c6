//! Frozen paths. Files are hashed directly, so nothing that is done to git can hide a change.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_compiler::{Config, Glob, Task};
use zurdo_host::files::{self, Stamp};
use zurdo_host::{IgnoreRules, Workspace};

use crate::globs;

pub(crate) fn frozen_for(task: &Task, config: &Config) -> Vec<Glob> {
    task.frozen
        .iter()
        .cloned()
        .chain(config.verification.protected())
        .collect()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Violation {
    pub path: String,
    /// What was done to it, as a participle.
    pub what: &'static str,
}

const CREATED: &str = "created";

impl Violation {
    pub(crate) fn is_creation(&self) -> bool {
        self.what == CREATED
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.path, self.what)
    }
}

/// Globs, with the ignore rules under which their wildcards are read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Scope {
    #[serde(with = "glob_texts")]
    pub globs: Vec<Glob>,
    pub rules: IgnoreRules,
}

impl Scope {
    pub(crate) fn new(workspace: &Workspace, globs: Vec<Glob>) -> Self {
        Self {
            rules: globs::rules_for(workspace, &globs),
            globs,
        }
    }

    pub(crate) fn list(&self, root: &Path) -> BTreeSet<String> {
        globs::matching(root, &self.globs, &self.rules)
    }
}

/// The frozen files as they must stay. The repository's are watched for a whole run, and a task's while it is worked on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watch {
    shared: Scope,
    own: Scope,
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
        let expected = shared
            .list(root)
            .into_iter()
            .map(|path| (path.clone(), Seen::at(&root.join(path))))
            .collect();
        Self {
            shared,
            own: Scope::default(),
            expected,
        }
    }

    pub(crate) fn begin_task(&mut self, root: &Path, own: Scope) {
        let mut paths = own.list(root);
        if !paths.is_empty() {
            // A protected file that has appeared since the run began must not become part of a baseline.
            paths = &paths - &self.shared.list(root);
        }
        for path in paths {
            self.expected
                .entry(path)
                .or_insert_with_key(|path| Seen::at(&root.join(path)));
        }
        self.own = own;
    }

    /// Call only when nothing is violated.
    pub(crate) fn end_task(&mut self, root: &Path) {
        if !std::mem::take(&mut self.own).globs.is_empty() {
            let shared = self.shared.list(root);
            self.expected.retain(|path, _| shared.contains(path));
        }
    }

    /// Takes over what `earlier` expects, so that its violations stand here too.
    pub(crate) fn inherit(&mut self, earlier: Self) {
        self.expected.extend(earlier.expected);
    }

    /// Expects those of `paths` that are frozen, and all links, which may lead to one, to stay as they are now.
    pub(crate) fn accept(&mut self, root: &Path, paths: &[String]) {
        let links = self
            .expected
            .iter()
            .filter(|(_, seen)| matches!(seen.content, Content::Link { .. }));
        let changed: Vec<String> = links.map(|(path, _)| path).chain(paths).cloned().collect();
        let listed = self.shared.list(root);
        for path in changed {
            match listed.contains(&path) {
                true => self
                    .expected
                    .insert(path.clone(), Seen::at(&root.join(path))),
                false => self.expected.remove(&path),
            };
        }
    }

    /// A watch on the violated files alone. Others are the user's to edit until the next run.
    pub(crate) fn narrowed_to(&self, violations: &[Violation]) -> Self {
        let expected = |path: &String| {
            (
                path.clone(),
                self.expected.get(path).cloned().unwrap_or_default(),
            )
        };
        Self {
            expected: violations
                .iter()
                .map(|violation| expected(&violation.path))
                .collect(),
            ..Self::default()
        }
    }

    /// Also touches each file that was changed and put back, so that no build cache keeps the other version.
    pub(crate) fn inspect(&mut self, root: &Path) -> Vec<Violation> {
        let listed = &self.shared.list(root) | &self.own.list(root);
        let created = listed
            .into_iter()
            .filter(|path| !self.expected.contains_key(path));
        let mut violations: Vec<Violation> = created
            .map(|path| Violation {
                path,
                what: CREATED,
            })
            .collect();
        let mut put_back = Vec::new();
        for (path, expected) in &mut self.expected {
            let file = root.join(path);
            if expected.stamp_is_proof && expected.stamp == Stamp::of(&file) {
                continue;
            }
            let now = Seen::at(&file);
            match expected.content.difference(&now.content) {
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
            let _ = File::open(&file).and_then(|file| file.set_modified(SystemTime::now()));
            (expected.stamp, expected.stamp_is_proof) = (Stamp::of(&file), false);
        }
        violations.sort();
        violations
    }
}

impl Seen {
    fn at(path: &Path) -> Self {
        let Ok(metadata) = path.symlink_metadata() else {
            return Self::default();
        };
        let stamp = Stamp::new(&metadata);
        // Anything but a regular file could block a read.
        let sha256 = path.is_file().then(|| hash(path).ok()).flatten();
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
        Some(match (self, now) {
            _ if self == now => return None,
            (Self::Absent, _) => CREATED,
            (_, Self::Absent) => "deleted",
            (Self::File { .. }, Self::Link { .. }) => "made a link",
            (Self::File { sha256: old, .. }, Self::File { sha256: new, .. }) if old == new => {
                "executable bit changed"
            }
            _ => "changed",
        })
    }
}

fn hash(path: &Path) -> io::Result<String> {
    let (mut reader, mut hash) = (
        BufReader::with_capacity(64 * 1024, File::open(path)?),
        Sha256::new(),
    );
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex::encode(hash.finalize()))
}

mod glob_texts {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use zurdo_compiler::Glob;

    pub(super) fn serialize<S: Serializer>(
        globs: &[Glob],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(globs.iter().map(Glob::as_str))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Glob>, D::Error> {
        Vec::<String>::deserialize(deserializer)?
            .iter()
            .map(|text| Glob::new(text).map_err(D::Error::custom))
            .collect()
    }
}

//! The files on disk that globs match.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use zurdo_compiler::{Config, Glob, Task};
use zurdo_host::{Area, IgnoreRules, Workspace};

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
            rules: rules_for(workspace, &globs),
            globs,
        }
    }

    pub(crate) fn list(&self, root: &Path) -> BTreeSet<String> {
        matching(root, &self.globs, &self.rules)
    }
}

/// All that `task` may not change, unless its `May-change` says so.
pub(crate) fn frozen_for(task: &Task, config: &Config) -> Vec<Glob> {
    let mut globs = task.frozen.clone();
    globs.extend(config.verification.protected());
    globs
}

/// The paths that are protected only by default, and that `May-change` lets the work write.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Unprotected {
    #[serde(with = "glob_texts")]
    may_change: Vec<Glob>,
    /// `Frozen` and `protected_paths` still win.
    #[serde(with = "glob_texts")]
    except: Vec<Glob>,
}

impl Unprotected {
    pub(crate) fn new(may_change: &[Glob], config: &Config) -> Self {
        Self {
            may_change: may_change.to_vec(),
            except: config.verification.protected_paths.clone(),
        }
    }

    pub(crate) fn for_task(task: &Task, config: &Config) -> Self {
        let mut unprotected = Self::new(&task.may_change, config);
        unprotected.except.extend_from_slice(&task.frozen);
        unprotected
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.may_change.is_empty()
    }

    pub(crate) fn covers(&self, path: &str) -> bool {
        any_covers(&self.may_change, path) && !any_covers(&self.except, path)
    }
}

/// Whether `task` must leave `path` as it is.
pub(crate) fn is_frozen(path: &str, task: &Task, config: &Config) -> bool {
    any_covers(&frozen_for(task, config), path) && !Unprotected::for_task(task, config).covers(path)
}

pub(crate) fn any_covers(globs: &[Glob], path: &str) -> bool {
    globs.iter().any(|glob| glob.covers(path))
}

/// Today's ignore rules, as far as they bear on `globs`.
pub(crate) fn rules_for(workspace: &Workspace, globs: &[Glob]) -> IgnoreRules {
    let mut areas = Vec::new();
    for glob in globs {
        // A plain file is never ignored. Anything else is, or may become, a folder.
        if glob.has_wildcards() || !workspace.root().join(glob.as_str()).is_file() {
            areas.push(area(glob));
        }
    }
    IgnoreRules::capture(workspace, &areas)
}

/// Wildcards skip what `rules` ignore. A plain path is found even if it is ignored, and stands for
/// all that is under it.
pub(crate) fn matching(root: &Path, globs: &[Glob], rules: &IgnoreRules) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for glob in globs {
        if !glob.has_wildcards()
            && let Ok(metadata) = root.join(glob.as_str()).symlink_metadata()
            && !metadata.is_dir()
        {
            found.insert(glob.as_str().to_owned());
        }
        for path in rules.list(root, &area(glob)) {
            if glob.covers(&path) {
                found.insert(path);
            }
        }
    }
    found
}

fn area(glob: &Glob) -> Area<'_> {
    let text = glob.as_str();
    if !glob.has_wildcards() {
        let folder = if text == "." { "" } else { text };
        return Area {
            folder,
            depth: usize::MAX,
            even_if_ignored: true,
        };
    }
    let depth = if text.contains("**") {
        usize::MAX
    } else {
        text.split('/').count()
    };
    Area {
        folder: glob.literal_prefix(),
        depth,
        even_if_ignored: false,
    }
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
        let mut globs = Vec::new();
        for text in Vec::<String>::deserialize(deserializer)? {
            globs.push(Glob::new(&text).map_err(D::Error::custom)?);
        }
        Ok(globs)
    }
}

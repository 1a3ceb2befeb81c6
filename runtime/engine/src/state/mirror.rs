//! A second copy of a live run's files, in the private folder.
//!
//! zurdo writes deleted state again from memory, but only once the agent has stopped. A crash
//! before then would lose the run, were it not for this copy. It goes when the run ends in good
//! order.

use std::path::{Path, PathBuf};
use std::{fs, io};

use zurdo_compiler::{LOCAL_CONFIG_PATH, Layer, Origin};
use zurdo_host::git::{Git, Position};
use zurdo_host::{files, names};

use super::folder::{BASELINE, JOURNAL, OUTLINE, RECORD, REVIEW_LOG};
use super::{Locks, StateFolder};
use crate::error::Writing;
use crate::project::layers;
use crate::{Compiled, Prd, Project, Result};

const PRD: &str = "prd.md";
const CONFIG: &str = "config.toml";
const LAYERS: &str = "layers.json";
const LOCAL_CONFIG: &str = "config.local.toml";
const POSITION: &str = "position.json";

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Mirror(#[serde(with = "names::as_text")] PathBuf);

impl Mirror {
    pub(crate) fn of(project: &Project, folder: &StateFolder) -> Self {
        Self(project.private_folder().join("mirrors").join(folder.slug()))
    }

    pub(crate) fn keep_inputs(
        &self,
        compiled: &Compiled,
        position: Option<&Position>,
    ) -> Result<()> {
        let config = compiled.config_bytes.as_deref().unwrap_or_default();
        files::create_private_dir(&self.0).writing(&self.0)?;
        files::replace(&self.0.join(PRD), &compiled.prd_bytes).writing(&self.0)?;
        files::replace(&self.0.join(CONFIG), config).writing(&self.0)?;
        let all = serde_json::to_vec(&compiled.layers).expect("it is plain data");
        files::replace(&self.0.join(LAYERS), &all).writing(&self.0)?;
        if let Some(local) = layers::content(&compiled.layers, Origin::Local) {
            files::replace(&self.0.join(LOCAL_CONFIG), local).writing(&self.0)?;
        }
        let position = serde_json::to_vec(&position).expect("it is plain data");
        files::replace(&self.0.join(POSITION), &position).writing(&self.0)
    }

    /// The PRD and the config, as the run read them.
    pub(crate) fn inputs(&self) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let read = |name| files::read_regular(&self.0.join(name), u64::MAX);
        Ok((read(PRD)?, read(CONFIG)?))
    }

    /// The personal layers of the config, as the run read them.
    pub(crate) fn layers(&self) -> Vec<Layer> {
        let stored = files::read_regular(&self.0.join(LAYERS), u64::MAX);
        serde_json::from_slice(&stored.unwrap_or_default()).unwrap_or_default()
    }

    /// Mirrors `file`. The run does not depend on the mirror, so a failure is only logged.
    pub(super) fn keep(&self, file: &Path) {
        let kept = self.0.join(file.file_name().unwrap_or_default());
        if let Err(error) = link_or_copy(file, &kept) {
            tracing::debug!("{} is not mirrored: {error}", file.display());
        }
    }

    /// For reading the mirrored state where it lies.
    pub(crate) fn as_folder(&self) -> StateFolder {
        StateFolder(self.0.clone())
    }

    /// Whether a run is going on, or died.
    pub(crate) fn is_left(&self) -> bool {
        self.0.join(RECORD).exists()
    }

    pub(crate) fn discard(&self) {
        let _ = fs::remove_file(self.0.join(RECORD));
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Puts back what was deleted during a run of `prd` that then died. Returns those files, as paths
/// from the root.
pub fn recover(project: &Project, prd: &Prd) -> Result<Vec<String>> {
    let folder = StateFolder::of(project, prd);
    let Mirror(mirror) = Mirror::of(project, &folder);
    if !mirror.join(RECORD).exists() || Locks::of(project).is_running(&folder) {
        return Ok(Vec::new());
    }
    folder.create()?;
    let mut wanted = Vec::new();
    // What git took away with a switch of branch, it has to bring back itself.
    if !has_git_moved_the_tree(project, &mirror) {
        wanted.push((PRD, prd.file().to_owned()));
        wanted.push((CONFIG, project.config_path()));
    }
    wanted.push((LOCAL_CONFIG, project.root().join(LOCAL_CONFIG_PATH)));
    // The record goes last, so that it is never there without its baseline.
    for name in [BASELINE, OUTLINE, JOURNAL, REVIEW_LOG, RECORD] {
        wanted.push((name, folder.path().join(name)));
    }
    let mut recovered = Vec::new();
    for (name, path) in wanted {
        if path.symlink_metadata().is_ok() {
            continue;
        }
        let Ok(mut kept) = fs::File::open(mirror.join(name)) else {
            continue;
        };
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent).writing(&path)?;
        }
        files::replace_with(&path, |file| io::copy(&mut kept, file).map(drop)).writing(&path)?;
        if name == CONFIG || name == LOCAL_CONFIG {
            crate::project::write_ignore_file(project)?;
        }
        recovered.push(project.shown(&path));
    }
    Ok(recovered)
}

fn has_git_moved_the_tree(project: &Project, mirror: &Path) -> bool {
    let stored = fs::read(mirror.join(POSITION)).unwrap_or_default();
    let Ok(earlier) = serde_json::from_slice::<Position>(&stored) else {
        return false;
    };
    let git = Git::of(project.workspace());
    git.position()
        .is_ok_and(|now| git.move_between(&earlier, &now).is_some())
}

/// Replaces `target` with a hard link where there can be one, since that costs no second write.
fn link_or_copy(file: &Path, target: &Path) -> io::Result<()> {
    let draft = target.with_added_extension("tmp");
    let _ = fs::remove_file(&draft);
    if fs::hard_link(file, &draft).is_err() {
        fs::copy(file, &draft)?;
    }
    fs::rename(&draft, target)
}

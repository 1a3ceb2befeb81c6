//! Each person's layers around the repository's config: two files, and the flags.

use std::path::{Path, PathBuf};

use zurdo_compiler::{
    CONFIG_PATH, Config, LOCAL_CONFIG_PATH, Layer, MAX_FILE_BYTES, Origin, Setting,
};
use zurdo_host::git::Git;
use zurdo_host::{Workspace, files};

use super::Project;
use crate::{Cause, Error};

#[derive(Clone, Debug, Default)]
pub(super) struct Layers {
    pub flags: Vec<Layer>,
    /// These stand in for the files and the flags, as when a run's own config is read again.
    pub fixed: Option<Vec<Layer>>,
}

impl Layers {
    /// From the weakest to the strongest.
    pub(super) fn read(&self, workspace: &Workspace) -> Vec<Layer> {
        if let Some(fixed) = &self.fixed {
            return fixed.clone();
        }
        let mut layers = Vec::new();
        for (origin, path) in paths(workspace) {
            // A home folder that cannot be entered, as under `sudo`, has no config.
            if path.symlink_metadata().is_err() {
                continue;
            }
            let content = files::read_regular(&path, MAX_FILE_BYTES + 1);
            layers.push(Layer {
                origin,
                name: name(origin, &path),
                content: content.map_err(|error| error.to_string()),
            });
        }
        layers.extend(self.flags.iter().cloned());
        layers
    }
}

/// Where the two files are, or would be.
pub(crate) fn paths(workspace: &Workspace) -> Vec<(Origin, PathBuf)> {
    let absolute = |name| {
        workspace
            .var(name)
            .map(PathBuf::from)
            .filter(|it| it.is_absolute())
    };
    let folder = absolute("XDG_CONFIG_HOME").or_else(|| Some(absolute("HOME")?.join(".config")));
    let mut paths = Vec::new();
    if let Some(folder) = folder {
        paths.push((Origin::User, folder.join("zurdo/config.toml")));
    }
    paths.push((Origin::Local, workspace.root().join(LOCAL_CONFIG_PATH)));
    paths
}

pub(crate) fn name(origin: Origin, path: &Path) -> String {
    match origin {
        Origin::Local => LOCAL_CONFIG_PATH.to_owned(),
        _ => path.to_string_lossy().into_owned(),
    }
}

/// The text of the file that has this origin, if it is among `layers` and could be read.
pub(crate) fn content(layers: &[Layer], origin: Origin) -> Option<&[u8]> {
    let layer = layers.iter().find(|layer| layer.origin == origin)?;
    layer.content.as_deref().ok()
}

/// The flags that give another zurdo the personal settings of the code index. It may work in a copy
/// that lacks the local file, and it never sees this process's flags.
pub(crate) fn index_flags(config: &Config) -> Vec<String> {
    let mut flags = Vec::new();
    for setting in config.settings() {
        let table = setting.key.split('.').next().unwrap_or_default();
        let is_personal = !matches!(setting.origin, Origin::Default | Origin::Repository);
        if is_personal && matches!(table, "lumen" | "pyxis" | "vela") {
            flags.push(format!("--config={}={}", setting.key, setting.value));
        }
    }
    flags
}

/// The personal settings that a worker needs. The others are about this machine, and may hold secrets.
pub(crate) fn for_workers(config: &Config) -> Vec<Layer> {
    let mut layers = Vec::new();
    for setting in config.settings() {
        let table = setting.key.split('.').next().unwrap_or_default();
        let is_personal = !matches!(setting.origin, Origin::Default | Origin::Repository);
        let is_of_this_machine = matches!(table, "hooks" | "worker" | "integrity");
        if is_personal && !is_of_this_machine {
            layers.push(Layer::of_flag(
                "--config",
                &setting.key,
                &setting.value.to_string(),
            ));
        }
    }
    // A watcher would outlive the worker.
    layers.push(Layer::of_flag("--config", "vela.enabled", "false"));
    layers.push(Layer::of_flag("--config", "defaults.jobs", "1"));
    layers.push(Layer::of_flag("--config", "worker", "[]"));
    layers
}

/// That the repository's file wins over `setting`, which may come as a surprise.
pub(crate) fn overruled(setting: &Setting) -> Error {
    let Setting { key, value, .. } = setting;
    let source = setting.source.as_deref().unwrap_or_default();
    Error::new(
        Cause::Usage,
        format!("`{key} = {value}` in {source} has no effect, since {CONFIG_PATH} sets that key"),
        format!("to have it here, set it in {LOCAL_CONFIG_PATH}"),
    )
}

/// That the local file would be committed with all else.
pub(crate) fn local_file_in_sight(project: &Project) -> Option<Error> {
    if !project.root().join(LOCAL_CONFIG_PATH).exists() || !project.is_in_git() {
        return None;
    }
    let arguments = ["check-ignore", "--quiet", "--no-index", LOCAL_CONFIG_PATH];
    Git::of(project.workspace()).line(&arguments).err()?;
    Some(Error::new(
        Cause::Usage,
        format!("git does not ignore {LOCAL_CONFIG_PATH}"),
        "run `zurdo init`: it keeps your config and adds .zurdo/.gitignore",
    ))
}

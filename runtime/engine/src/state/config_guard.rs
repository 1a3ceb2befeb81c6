//! Keeps an agent from weakening the gates of the *next* run by editing the config.
//!
//! Before any command runs, each file of the config is copied to the private folder. The copies go
//! only when the gates on disk are seen to equal them, so killing zurdo does not get an edit through, and neither
//! does running another PRD.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use zurdo_compiler::{CONFIG_PATH, Layer, Origin};
use zurdo_host::files;

use super::{Locks, StateFolder};
use crate::error::Writing;
use crate::project::{entries, layers};
use crate::{Cause, Compiled, Error, Project, Result};

/// These cannot change a verdict, run a command or spend money. Every other table is guarded.
const HARMLESS_TABLES: [&str; 4] = ["retry", "pyxis", "vela", "experimental"];

/// The extension of each file's copy. The repository's is last, so that it is written last: it is
/// the one that says that there are copies.
const COPIES: [(Origin, &str); 3] = [
    (Origin::User, "user"),
    (Origin::Local, "local"),
    (Origin::Repository, "toml"),
];

pub(crate) struct ConfigGuard {
    project: Project,
    copy: PathBuf,
    texts: Texts,
}

/// The config's files. One that is missing counts as empty.
struct Texts {
    repository: Option<Vec<u8>>,
    layers: Vec<Layer>,
}

impl Texts {
    fn of(compiled: &Compiled) -> Self {
        Self {
            repository: compiled.config_bytes.clone(),
            layers: compiled.layers.clone(),
        }
    }

    fn get(&self, origin: Origin) -> &[u8] {
        let text = match origin {
            Origin::Repository => self.repository.as_deref(),
            _ => layers::content(&self.layers, origin),
        };
        text.unwrap_or_default()
    }
}

impl ConfigGuard {
    pub(crate) fn check(
        project: &Project,
        compiled: &Compiled,
        folder: &StateFolder,
        accept_changes: bool,
    ) -> Result<Self> {
        if !accept_changes {
            Self::require_same_gates(project, compiled)?;
        }
        let copies = project.private_folder().join("configs");
        // Listed first, since a run that starts meanwhile takes its lock before it makes its copy.
        let earlier = earlier_copies(project);
        let running = Locks::of(project).others_running(folder);
        for copy in earlier {
            let owner = copy.file_stem().unwrap_or_default();
            if !running.iter().any(|slug| owner == slug.as_str()) {
                remove_copies(&copy)?;
            }
        }
        let copy = copies.join(format!("{}.toml", folder.slug()));
        files::create_private_dir(&copies).writing(&copy)?;
        let texts = Texts::of(compiled);
        for (origin, extension) in COPIES {
            let path = copy.with_extension(extension);
            files::replace(&path, texts.get(origin)).writing(&path)?;
        }
        Ok(Self {
            project: project.clone(),
            copy,
            texts,
        })
    }

    /// Refuses gates that changed during an earlier run. It only reads.
    pub(crate) fn require_same_gates(project: &Project, compiled: &Compiled) -> Result<()> {
        let texts = Texts::of(compiled);
        for copy in earlier_copies(project) {
            for (origin, extension) in COPIES.into_iter().rev() {
                let copy = copy.with_extension(extension);
                let earlier = match fs::read(&copy) {
                    // Its run has just ended, or was one of a release that had no layers.
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    earlier => earlier.unwrap_or_default(),
                };
                if let Some(tables) = changed_tables(&earlier, texts.get(origin)) {
                    let file = file_name(project, origin);
                    let message = format!("{tables} in {file} changed during an earlier run");
                    let help = format!(
                        "compare it with {}; undo the change, or keep it with `--accept-changes`",
                        copy.display()
                    );
                    return Err(Error::new(Cause::GatesChanged, message, help));
                }
            }
        }
        Ok(())
    }

    /// The config and its layers, unless an agent may have edited the files. Then they are the
    /// ones from before that run.
    pub(crate) fn trusted_config(project: &Project) -> Option<(Vec<u8>, Vec<Layer>)> {
        let mut layers = project.layers();
        let Some(copy) = earlier_copies(project).into_iter().next() else {
            return Some((project.read_config()?, layers));
        };
        let flags = Vec::from_iter(layers.extract_if(.., |layer| layer.origin == Origin::Flag));
        layers.clear();
        for (origin, extension) in COPIES {
            if origin != Origin::Repository
                && let Ok(bytes) = fs::read(copy.with_extension(extension))
            {
                layers.push(Layer {
                    origin,
                    name: file_name(project, origin),
                    content: Ok(bytes),
                });
            }
        }
        layers.extend(flags);
        Some((fs::read(copy).ok()?, layers))
    }

    /// Names the tables that have changed since the run began, with their files, if any have.
    pub(crate) fn changed_tables(&self) -> Option<String> {
        let now = Texts {
            repository: self.project.read_config(),
            layers: self.project.layers(),
        };
        let mut changes = Vec::new();
        for (origin, _) in COPIES {
            if let Some(tables) = changed_tables(self.texts.get(origin), now.get(origin)) {
                changes.push(format!("{tables} in {}", file_name(&self.project, origin)));
            }
        }
        (!changes.is_empty()).then(|| changes.join(" and "))
    }
}

impl Drop for ConfigGuard {
    fn drop(&mut self) {
        if self.changed_tables().is_none() {
            let _ = remove_copies(&self.copy);
        }
    }
}

fn file_name(project: &Project, wanted: Origin) -> String {
    for (origin, path) in layers::paths(project.workspace()) {
        if origin == wanted {
            return layers::name(origin, &path);
        }
    }
    match wanted {
        Origin::User => "your own config".to_owned(),
        _ => CONFIG_PATH.to_owned(),
    }
}

fn remove_copies(copy: &Path) -> Result<()> {
    for (_, extension) in COPIES.into_iter().rev() {
        let path = copy.with_extension(extension);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.writing(&path)?,
        }
    }
    Ok(())
}

fn earlier_copies(project: &Project) -> Vec<PathBuf> {
    let mut copies = entries(&project.private_folder().join("configs"));
    copies.retain(|copy| copy.extension() == Some("toml".as_ref()));
    copies
}

/// Names the guarded tables that differ, if any do.
fn changed_tables(one: &[u8], other: &[u8]) -> Option<String> {
    if one == other {
        return None;
    }
    let parse = |config| toml::from_slice::<toml::Table>(config);
    let (Ok(one), Ok(other)) = (parse(one), parse(other)) else {
        return Some("the text".to_owned());
    };
    let names: BTreeSet<&String> = one.keys().chain(other.keys()).collect();
    let mut changed = Vec::new();
    for name in names {
        if !HARMLESS_TABLES.contains(&name.as_str()) && one.get(name) != other.get(name) {
            changed.push(format!("`[{name}]`"));
        }
    }
    (!changed.is_empty()).then(|| changed.join(", "))
}

//! Keeps an agent from weakening the gates of the *next* run by editing the config.
//!
//! Before any command runs, the config is copied to the private folder. The copy goes only when the
//! gates on disk are seen to equal it, so killing zurdo does not get an edit through, and neither
//! does running another PRD.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use zurdo_compiler::CONFIG_PATH;
use zurdo_host::files;

use super::{Locks, StateFolder};
use crate::error::Writing;
use crate::project::entries;
use crate::{Cause, Compiled, Error, Project, Result};

/// These cannot change a verdict, run a command or spend money. Every other table is guarded.
const HARMLESS_TABLES: [&str; 4] = ["retry", "pyxis", "vela", "experimental"];

pub(crate) struct ConfigGuard {
    project: Project,
    copy: PathBuf,
    config: Vec<u8>,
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
        let config = compiled.config_bytes.clone().unwrap_or_default();
        // Listed first, since a run that starts meanwhile takes its lock before it makes its copy.
        let earlier = earlier_copies(project);
        let running = Locks::of(project).others_running(folder);
        for copy in earlier {
            let owner = copy.file_stem().unwrap_or_default();
            if running.iter().any(|slug| owner == slug.as_str()) {
                continue;
            }
            match fs::remove_file(&copy) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.writing(&copy)?,
            }
        }
        let copy = copies.join(format!("{}.toml", folder.slug()));
        files::create_private_dir(&copies).writing(&copy)?;
        files::replace(&copy, &config).writing(&copy)?;
        Ok(Self {
            project: project.clone(),
            copy,
            config,
        })
    }

    /// Refuses gates that changed during an earlier run. It only reads.
    pub(crate) fn require_same_gates(project: &Project, compiled: &Compiled) -> Result<()> {
        let config = compiled.config_bytes.clone().unwrap_or_default();
        for copy in earlier_copies(project) {
            let earlier = match fs::read(&copy) {
                // Its run has just ended.
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                earlier => earlier.unwrap_or_default(),
            };
            if let Some(tables) = changed_tables(&earlier, &config) {
                let message = format!("{tables} in {CONFIG_PATH} changed during an earlier run");
                let help = format!(
                    "compare it with {}; undo the change, or keep it with `--accept-changes`",
                    copy.display()
                );
                return Err(Error::new(Cause::GatesChanged, message, help));
            }
        }
        Ok(())
    }

    /// The config, unless an agent may have edited it. Then it is the one from before that run.
    pub(crate) fn trusted_config(project: &Project) -> Option<Vec<u8>> {
        match earlier_copies(project).first() {
            Some(copy) => fs::read(copy).ok(),
            None => project.read_config(),
        }
    }

    /// Names the tables that have changed since the run began, if any have.
    pub(crate) fn changed_tables(&self) -> Option<String> {
        let now = self.project.read_config().unwrap_or_default();
        changed_tables(&self.config, &now)
    }
}

impl Drop for ConfigGuard {
    fn drop(&mut self) {
        if self.changed_tables().is_none() {
            let _ = fs::remove_file(&self.copy);
        }
    }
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

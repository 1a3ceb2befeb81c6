//! Keeps an agent from weakening the gates of the *next* run by editing the config.
//!
//! Before any command runs, the config is copied to the private folder. The copy goes only when the
//! gates on disk are seen to equal it, so killing zurdo does not get an edit through, and neither
//! does running another PRD.

use std::fs;
use std::path::PathBuf;

use zurdo_compiler::CONFIG_PATH;
use zurdo_host::files;

use super::{Locks, StateFolder};
use crate::error::Writing;
use crate::project::entries;
use crate::{Cause, Compiled, Error, Project, Result};

const GATE_TABLES: [&str; 3] = ["verification", "coverage", "integrity"];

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
        let running = Locks::of(project).others_running(folder);
        for copy in earlier_copies(project) {
            let owner = copy.file_stem().unwrap_or_default();
            if !running.iter().any(|slug| owner == slug.as_str()) {
                fs::remove_file(&copy).writing(&copy)?;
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
            let earlier = fs::read(&copy).unwrap_or_default();
            if !have_same_gates(&earlier, &config) {
                let tables = name_changed(&earlier, &config);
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

    /// Names the tables that have changed since the run began, if any have.
    pub(crate) fn changed_tables(&self) -> Option<&'static str> {
        let now = self.project.read_config().unwrap_or_default();
        (!self.is_intact()).then(|| name_changed(&now, &self.config))
    }

    fn is_intact(&self) -> bool {
        let now = self.project.read_config().unwrap_or_default();
        have_same_gates(&now, &self.config)
    }
}

impl Drop for ConfigGuard {
    fn drop(&mut self) {
        if self.is_intact() {
            let _ = fs::remove_file(&self.copy);
        }
    }
}

fn earlier_copies(project: &Project) -> Vec<PathBuf> {
    let mut copies = entries(&project.private_folder().join("configs"));
    copies.retain(|copy| copy.extension() == Some("toml".as_ref()));
    copies
}

fn name_changed(one: &[u8], other: &[u8]) -> &'static str {
    let integrity = |config: &[u8]| {
        let mut table = toml::from_slice::<toml::Table>(config).ok()?;
        table.remove("integrity")
    };
    if integrity(one) == integrity(other) {
        "`[verification]` or `[coverage]`"
    } else {
        "`[integrity]`"
    }
}

fn have_same_gates(one: &[u8], other: &[u8]) -> bool {
    if one == other {
        return true;
    }
    let Ok(one) = toml::from_slice::<toml::Table>(one) else {
        return false;
    };
    let Ok(other) = toml::from_slice::<toml::Table>(other) else {
        return false;
    };
    GATE_TABLES
        .iter()
        .all(|&name| one.get(name) == other.get(name))
}

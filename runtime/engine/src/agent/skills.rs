//! Installing the skills that zurdo brings. A folder without its marker is the user's, and is never
//! touched.

use std::fs;
use std::path::PathBuf;

use zurdo_compiler::{Config, Provider, ProviderKind};
use zurdo_host::{Workspace, files};

use crate::error::Writing;
use crate::{Project, Result, user_files};

const MARKER: &str = ".zurdo-managed";
const MARKER_TEXT: &str =
    "zurdo replaces the skill in this folder. Delete this file to keep your own version.\n";
const FILE: &str = "SKILL.md";

#[derive(Clone, Copy, Debug)]
pub struct Skill {
    pub name: &'static str,
    pub text: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Absent,
    Current,
    Outdated,
    /// Something of that name is there without the marker.
    Foreign,
}

/// The folder, from the repository's root, that a kind of CLI reads skills from.
pub fn home(kind: ProviderKind) -> &'static str {
    zurdo_providers::facts(kind).skill_home
}

impl Skill {
    pub fn description(&self) -> &'static str {
        self.text
            .lines()
            .find_map(|line| line.strip_prefix("description: "))
            .unwrap_or_default()
    }

    pub fn presence(&self, project: &Project, home: &str) -> Presence {
        let folder = self.folder(project, home);
        let Ok(metadata) = folder.symlink_metadata() else {
            return Presence::Absent;
        };
        if !metadata.is_dir() || !folder.join(MARKER).is_file() {
            return Presence::Foreign;
        }
        match files::read_regular(&folder.join(FILE), self.text.len() as u64 + 1) {
            Ok(bytes) if bytes == self.text.as_bytes() => Presence::Current,
            _ => Presence::Outdated,
        }
    }

    /// Returns what was there before.
    pub fn install(&self, project: &Project, home: &str) -> Result<Presence> {
        let before = self.presence(project, home);
        let folder = self.folder(project, home);
        if before == Presence::Absent {
            fs::create_dir_all(&folder).writing(&folder)?;
            fs::write(folder.join(MARKER), MARKER_TEXT).writing(&folder)?;
        }
        if matches!(before, Presence::Absent | Presence::Outdated) {
            user_files::create(&folder.join(FILE), self.text)?;
        }
        Ok(before)
    }

    fn folder(&self, project: &Project, home: &str) -> PathBuf {
        project.root().join(home).join(self.name)
    }
}

/// The files, any one of which installs the skill `name`.
pub fn skill_files(
    project: &Project,
    config: &Config,
    name: &str,
) -> impl Iterator<Item = PathBuf> {
    skill_folders(config, config.executor(), project.workspace())
        .into_iter()
        .map(move |folder| folder.join(name).join(FILE))
}

/// Whether `provider`'s CLI would find the skill.
pub(crate) fn is_installed_for(
    project: &Project,
    config: &Config,
    provider: &Provider,
    name: &str,
) -> bool {
    let folders = skill_folders(config, provider, project.workspace());
    folders
        .iter()
        .any(|folder| folder.join(name).join(FILE).is_file())
}

fn skill_folders(config: &Config, provider: &Provider, workspace: &Workspace) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in zurdo_providers::facts(provider.kind).skill_folders {
        folders.extend(workspace.locate(folder));
    }
    for folder in &config.skills.search_paths {
        folders.extend(workspace.locate(folder));
    }
    folders
}

//! `.zurdo/reason/usage.json`: how often each lesson has been in a prompt.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use zurdo_host::files;

use super::lock::acquire_within;
use super::store::{create_parent, write_json};
use crate::error::Writing;
use crate::{Project, Result};

const MAX_BYTES: u64 = 16 << 20;
/// Another run holds the lock only for one write.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The count for each lesson, by its path.
    uses: BTreeMap<String, u64>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl Usage {
    /// The counts only rank lessons, so a damaged file is as good as none.
    pub(crate) fn read(project: &Project) -> Self {
        let bytes = files::read_regular(&path(project), MAX_BYTES).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub(crate) fn of(&self, lesson: &str) -> u64 {
        self.uses.get(lesson).copied().unwrap_or(0)
    }

    pub(crate) fn count<'a>(
        project: &Project,
        lessons: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let path = path(project);
        create_parent(&path)?;
        let _lock = acquire_within(&path.with_extension("lock"), PATIENCE)?;
        let mut usage = Self::read(project);
        for lesson in lessons {
            let uses = usage.uses.entry(lesson.to_owned()).or_default();
            *uses = uses.saturating_add(1);
        }
        write_json(&path, &usage)
    }

    pub fn exists(project: &Project) -> bool {
        path(project).exists()
    }

    pub fn clear(project: &Project) -> Result<()> {
        match std::fs::remove_file(path(project)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.writing(&path(project)),
        }
    }
}

fn path(project: &Project) -> PathBuf {
    project.root().join(".zurdo/reason/usage.json")
}

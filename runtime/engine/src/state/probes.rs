//! The models that have answered a probe lately.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::store::{read_json, write_json};
use crate::Project;

const TRUSTED_FOR: SignedDuration = SignedDuration::from_hours(24);

pub(crate) struct Probes {
    path: PathBuf,
    answered: BTreeMap<String, Timestamp>,
}

impl Probes {
    pub(crate) fn read(project: &Project) -> Self {
        let path = project.private_folder().join("probes.json");
        let mut answered: BTreeMap<String, Timestamp> = read_json(&path).unwrap_or_default();
        answered.retain(|_, time| {
            let age = time.duration_until(Timestamp::now());
            (SignedDuration::ZERO..TRUSTED_FOR).contains(&age)
        });
        Self { path, answered }
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.answered.contains_key(key)
    }

    pub(crate) fn add(&mut self, key: String) {
        self.answered.insert(key, Timestamp::now());
        // Losing the file only costs another probe.
        let _ = write_json(&self.path, &self.answered);
    }
}

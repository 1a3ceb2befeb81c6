//! Showing the hidden checks to whoever has their folder.

use std::path::{Path, PathBuf};

use super::Report;
use crate::model::Finding;
use crate::project::HiddenFolder;
use crate::{Project, Result};

/// The folder of hidden checks, as a reader of reports has it.
#[derive(Clone, Debug)]
pub struct HiddenResults(PathBuf);

impl HiddenResults {
    /// In `folder`, or else in the config's folder if that is there. An agent gets `None`, since
    /// its transcript would hold what it was shown.
    pub fn find(project: &Project, folder: Option<&Path>) -> Result<Option<Self>> {
        if project.workspace().var("ZURDO_ROLE").is_some() {
            return Ok(None);
        }
        if let Some(folder) = folder {
            return Ok(Some(Self(HiddenFolder::locate(project, folder)?)));
        }
        let config = project.compiler().config().config.unwrap_or_default();
        let written = config.enabled_integrity().and_then(|it| it.hidden.as_ref());
        let folder = written.and_then(|it| project.workspace().locate(it));
        Ok(folder.filter(|it| it.is_dir()).map(Self))
    }

    /// Gives each hidden check its hints and their output. The report must not be stored then.
    pub fn add_to(&self, report: &mut Report) {
        for task in &mut report.tasks {
            self.unseal(&mut task.gates.gate_findings);
            for attempt in &mut task.iterations {
                self.unseal(&mut attempt.gates.gate_findings);
            }
        }
        if let Some(sweep) = &mut report.final_sweep {
            self.unseal(&mut sweep.gate_findings);
        }
    }

    fn unseal(&self, findings: &mut [Finding]) {
        for finding in findings {
            let name = finding.sealed_in.as_ref();
            let results = name.and_then(|name| HiddenFolder::unseal(&self.0, name));
            for result in results.iter().flatten() {
                finding.causes.push(Finding::of_hint("hidden: ", result));
            }
        }
    }
}

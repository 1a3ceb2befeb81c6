//! The folder of hidden checks. `TASK-ID.md` lists a task's criteria, and `TASK-ID/` holds the
//! files that they need. Their results are kept there too, since nothing in the repository may be.

mod criteria;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use zurdo_checks::HintResult;
use zurdo_compiler::{Criterion, Diagnostic, Task};
use zurdo_host::files;

use super::{Compiled, Project};
use crate::{Cause, Error, Result};

const RESULTS: &str = ".results";
const MAX_RESULT_BYTES: u64 = 16 << 20;

pub(crate) struct HiddenFolder {
    pub path: PathBuf,
    /// By the id of their task.
    criteria: BTreeMap<String, Vec<Criterion>>,
    /// How many of its entries belong to no task of the plan.
    pub strays: usize,
    pub(super) warnings: Vec<Diagnostic>,
}

impl HiddenFolder {
    /// The folder that the flag or the config names.
    pub(crate) fn named(project: &Project, compiled: &Compiled) -> Option<PathBuf> {
        let written = compiled
            .plan
            .config
            .enabled_integrity()
            .and_then(|it| it.hidden.as_ref());
        let of_config = || {
            let written = written?;
            Some(
                project
                    .workspace()
                    .locate(written)
                    .unwrap_or(written.into()),
            )
        };
        compiled.hidden_folder.clone().or_else(of_config)
    }

    pub(crate) fn read(project: &Project, compiled: &Compiled) -> Result<Option<Self>> {
        let Some(named) = Self::named(project, compiled) else {
            return Ok(None);
        };
        let mut folder = Self {
            path: Self::locate(project, &named)?,
            criteria: BTreeMap::new(),
            strays: 0,
            warnings: Vec::new(),
        };
        let mut errors = Vec::new();
        for task in compiled.plan.tasks() {
            let file = folder.path.join(format!("{}.md", task.id));
            if file.symlink_metadata().is_err() {
                continue;
            }
            match criteria::compile(project, compiled, task, &file)? {
                Ok((criteria, warnings)) => {
                    folder.criteria.insert(task.id.to_string(), criteria);
                    folder.warnings.extend(warnings);
                }
                Err(diagnostics) => errors.extend(diagnostics),
            }
        }
        if !errors.is_empty() {
            return Err(Error::does_not_compile(errors));
        }
        for entry in super::entries(&folder.path) {
            let name = entry.file_name().unwrap_or_default().to_string_lossy();
            let is_ours = folder.criteria.contains_key(name.trim_end_matches(".md"));
            if !is_ours && !name.starts_with('.') && !name.starts_with("README") {
                folder.strays += 1;
            }
        }
        Ok(Some(folder))
    }

    /// The real path of `named`, if that is a folder in which checks can hide.
    pub(crate) fn locate(project: &Project, named: &Path) -> Result<PathBuf> {
        let shown = named.display();
        let path = fs::read_dir(named).and_then(|_| named.canonicalize());
        let path = path.map_err(|error| {
            let message = format!("cannot read the folder of hidden checks {shown}: {error}");
            let help = "make the folder, or mend the path in `--hidden` or `integrity.hidden`";
            Error::new(Cause::Usage, message, help)
        })?;
        let top = project.top();
        let problem = if path.starts_with(&top) {
            "is inside the repository, where the agent reads everything"
        } else if top.starts_with(&path) {
            "holds the repository"
        } else {
            return Ok(path);
        };
        let message = format!("the folder of hidden checks {shown} {problem}");
        let help = "move the checks to a folder of their own, outside the repository";
        Err(Error::new(Cause::Usage, message, help))
    }

    pub(crate) fn has(&self, task: &Task) -> bool {
        self.criteria.contains_key(task.id.as_str())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.criteria.is_empty()
    }

    pub(crate) fn criteria_of(&self, task: &Task) -> &[Criterion] {
        self.criteria
            .get(task.id.as_str())
            .map_or(&[], Vec::as_slice)
    }

    pub(crate) fn files_of(&self, task: &Task) -> PathBuf {
        self.path.join(task.id.as_str())
    }

    /// Keeps one criterion's results, and returns the name that finds them again.
    pub(crate) fn seal(&self, task: &Task, results: &[HintResult]) -> std::io::Result<String> {
        let bytes = serde_json::to_vec_pretty(results)?;
        let name = format!(
            "{}-{}.json",
            task.id,
            hex::encode(&Sha256::digest(&bytes)[..6])
        );
        files::create_ignored_dir(&self.path.join(RESULTS))?;
        files::replace(&self.path.join(RESULTS).join(&name), &bytes)?;
        Ok(name)
    }

    /// `None` if `folder` does not have them.
    pub(crate) fn unseal(folder: &Path, name: &str) -> Option<Vec<HintResult>> {
        let file = folder.join(RESULTS).join(Path::new(name).file_name()?);
        serde_json::from_slice(&files::read_regular(&file, MAX_RESULT_BYTES).ok()?).ok()
    }
}

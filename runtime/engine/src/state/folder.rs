//! `.zurdo/<slug>/`: where its files are, and reading them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use jiff::Timestamp;
use zurdo_host::files;
use zurdo_host::git::{TreeId, Trees};

use super::record::SCHEMA_VERSION;
use super::store::{create_folder, create_parent, read_json, write_json};
use super::{Baseline, CallFiles, Outline, RunRecord};
use crate::error::Writing;
use crate::model::Work;
use crate::project::entries;
use crate::{Cause, Error, Prd, Project, Result};

pub(super) const RECORD: &str = "prd.json";
pub(super) const OUTLINE: &str = "plan.json";
pub(super) const JOURNAL: &str = "progress.log";
pub(super) const LOCK: &str = "lock";
pub(super) const IGNORE_FILE: &str = ".gitignore";
pub(super) const BASELINE: &str = "baseline";
pub(super) const REVIEW_LOG: &str = "review-log.jsonl";
const RUN_DIFF: &str = "run-diff.patch";
const RESTORING_PATCH: &str = "restore-frozen.patch";
pub(super) const ARCHIVE: &str = ".archive";

#[derive(Clone, Debug)]
pub struct StateFolder(pub(super) PathBuf);

impl StateFolder {
    pub fn of(project: &Project, prd: &Prd) -> Self {
        Self(project.root().join(".zurdo").join(prd.slug()))
    }

    /// Every folder of the project that holds a run or a lock, by name.
    pub(crate) fn all(project: &Project) -> Vec<Self> {
        let mut folders = Vec::new();
        for path in entries(&project.root().join(".zurdo")) {
            let folder = Self(path);
            // The folders that all PRDs share have locks too, but only a slug has a `-` in it.
            if folder.has_run() || (folder.0.join(LOCK).is_file() && folder.slug().contains('-')) {
                folders.push(folder);
            }
        }
        folders.sort_by(|a, b| a.0.cmp(&b.0));
        folders
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn slug(&self) -> String {
        self.0
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub(crate) fn has_run(&self) -> bool {
        self.0.join(RECORD).symlink_metadata().is_ok()
    }

    /// `None` if there has been no run. A file that cannot be understood is refused, and left as it
    /// is.
    pub(crate) fn read_record(&self) -> Result<Option<RunRecord>> {
        let path = self.0.join(RECORD);
        let damaged = |why: &dyn std::fmt::Display| {
            let help = "restore the file, or start over with `zurdo run PRD --reset`, which \
                        moves it to `.archive`";
            Error::new(
                Cause::StateUnreadable,
                format!("cannot read the state in {}: {why}", path.display()),
                help,
            )
        };
        let bytes = match files::read_regular(&path, u64::MAX) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(damaged(&error)),
            Ok(bytes) => bytes,
        };
        #[derive(serde::Deserialize)]
        struct Versioned {
            schema_version: u64,
        }
        let Versioned { schema_version } =
            serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
        if schema_version > SCHEMA_VERSION {
            let message = format!(
                "{} has schema version {schema_version}; this zurdo reads {SCHEMA_VERSION}",
                path.display()
            );
            return Err(Error::new(
                Cause::StateUnreadable,
                message,
                "upgrade zurdo to the version that wrote it",
            ));
        }
        serde_json::from_slice(&bytes).map_err(|error| damaged(&error))
    }

    /// The record of `prd`, for commands that make no sense without one.
    pub(crate) fn require_record(&self, prd: &Prd) -> Result<RunRecord> {
        self.read_record()?.ok_or_else(|| never_run(prd))
    }

    /// The plan that `record` was run with, if it is known.
    pub(crate) fn read_outline(&self, record: &RunRecord) -> Option<Outline> {
        read_json::<Outline>(&self.0.join(OUTLINE))
            .filter(|outline| outline.prd_hash == record.prd_hash)
    }

    pub(crate) fn read_baseline(&self) -> Option<Baseline> {
        read_json(&self.0.join(BASELINE))
    }

    /// The next run is expected on this branch.
    pub(crate) fn note_branch(&self, branch: Option<String>) -> Result<()> {
        match self.read_baseline() {
            Some(baseline) => write_json(&self.0.join(BASELINE), &Baseline { branch, ..baseline }),
            None => Ok(()),
        }
    }

    pub(crate) fn last_written(&self) -> Option<SystemTime> {
        self.0.join(RECORD).metadata().ok()?.modified().ok()
    }

    pub(crate) fn run_diff(&self) -> PathBuf {
        self.0.join(RUN_DIFF)
    }

    pub(crate) fn save_run_diff(&self, trees: &Trees, from: &TreeId, to: &TreeId) -> Result<()> {
        trees
            .write_patch(from, to, &self.run_diff())
            .writing(&self.run_diff())
    }

    /// Keeps a patch that takes some of a task's work out of the tree, and says where.
    pub(crate) fn save_undo_patch(
        &self,
        task: &str,
        trees: &Trees,
        work: &Work,
    ) -> Result<PathBuf> {
        self.unused_for(task, "undo").save_patch(trees, work)
    }

    /// Keeps the work of a copy that is not merged, and says where.
    pub(crate) fn save_unmerged_patch(
        &self,
        task: &str,
        trees: &Trees,
        work: &Work,
    ) -> Result<PathBuf> {
        self.unused_for(task, "unmerged").save_patch(trees, work)
    }

    /// Keeps the work that is taken out when a task falls back on earlier work, and says where.
    pub(crate) fn save_dropped_patch(
        &self,
        task: &str,
        trees: &Trees,
        work: &Work,
    ) -> Result<PathBuf> {
        self.unused_for(task, "dropped").save_patch(trees, work)
    }

    /// Keeps a patch that brings back what an undo takes out, and says where.
    pub(crate) fn save_undone_patch(
        &self,
        task: &str,
        trees: &Trees,
        work: &Work,
    ) -> Result<PathBuf> {
        self.unused_for(task, "undone").save_patch(trees, work)
    }

    /// Keeps the work that a person has sent back, and says where.
    pub(crate) fn save_rejected_patch(&self, task: &str, patch: &[u8]) -> Result<PathBuf> {
        self.unused_for(task, "rejected").save("patch", patch)
    }

    fn unused_for(&self, task: &str, label: &str) -> CallFiles {
        CallFiles::new(&self.0, format!("iterations/{task}")).with_suffix(label)
    }

    /// Where files wait on their way into the user's tree.
    pub(crate) fn staging(&self) -> PathBuf {
        self.0.join("merging")
    }

    /// Keeps the patch that restores frozen files, in the folder `beside` or else in this one.
    pub(crate) fn save_restoring_patch(
        &self,
        beside: Option<&Path>,
        trees: &Trees,
        from: &TreeId,
        to: &TreeId,
    ) -> Result<PathBuf> {
        let path = beside.unwrap_or(&self.0).join(RESTORING_PATCH);
        trees.write_patch(from, to, &path).writing(&path)?;
        Ok(path)
    }

    pub(crate) fn discard_restoring_patch(&self) {
        let _ = fs::remove_file(self.0.join(RESTORING_PATCH));
    }

    /// Moves everything but the lock to `.archive/<timestamp>/`.
    pub(crate) fn archive(&self) -> Result<PathBuf> {
        let target = self.unused(ARCHIVE, "");
        self.move_contents_to(&target).writing(&target)?;
        Ok(target)
    }

    fn move_contents_to(&self, target: &Path) -> io::Result<()> {
        files::create_private_dir(target)?;
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let name = entry?.file_name();
            if name == RECORD {
                // The record goes first: from then on a crash leaves a fresh start, not half a run.
                names.insert(0, name);
            } else if name != LOCK && name != ARCHIVE && name != IGNORE_FILE {
                names.push(name);
            }
        }
        for name in names {
            fs::rename(self.0.join(&name), target.join(&name))?;
        }
        Ok(())
    }

    pub(crate) fn create(&self) -> Result<()> {
        create_folder(&self.0).writing(&self.0)
    }

    /// For when a command has ended before it wrote any state.
    pub(super) fn remove_if_empty(&self) {
        let ignore_file = self.0.join(IGNORE_FILE);
        if entries(&self.0).iter().all(|path| *path == ignore_file) {
            let _ = fs::remove_file(ignore_file);
            let _ = fs::remove_dir(&self.0);
        }
    }

    /// Where a command that holds no lock keeps its transcripts.
    pub(crate) fn for_this_process(&self) -> PathBuf {
        self.unused("side-calls", &format!("-{}", std::process::id()))
    }

    /// Keeps one of the versions that `analyze --fix` was given, and says where.
    pub(crate) fn save_round(&self, round: u32, text: &str) -> Result<PathBuf> {
        let path = self.unused("analyze-iterations", &format!("-round-{round}.md"));
        create_parent(&path)?;
        files::replace(&path, text.as_bytes()).writing(&path)?;
        Ok(path)
    }

    /// Copies a file of the user's that is about to be replaced to the archive, and says where.
    pub(crate) fn keep_copy(&self, file: &Path) -> Result<PathBuf> {
        let copy = self
            .unused(ARCHIVE, "")
            .join(file.file_name().unwrap_or_default());
        self.create()?;
        files::copy_entry(file, &copy).writing(&copy)?;
        Ok(copy)
    }

    /// A path in `subfolder` that is named after this moment and not yet taken.
    pub(super) fn unused(&self, subfolder: &str, extension: &str) -> PathBuf {
        let now = Timestamp::now().strftime("%Y-%m-%dT%H-%M-%SZ");
        let mut path = self.0.join(subfolder).join(format!("{now}{extension}"));
        let mut count = 1;
        while path.exists() {
            count += 1;
            path.set_file_name(format!("{now}_{count}{extension}"));
        }
        path
    }
}

pub(crate) fn never_run(prd: &Prd) -> Error {
    let message = format!("{} has not been run", prd.name());
    let help = format!(
        "check the path, or start a run with `zurdo run {}`",
        prd.argument()
    );
    Error::new(Cause::NoEarlierRun, message, help)
}

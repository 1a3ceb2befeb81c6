//! A job's copy of the tree.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use zurdo_compiler::{Glob, Isolation, Plan, Task};
use zurdo_host::git::{Change, Git, Snapshots, TreeId, Trees};
use zurdo_host::{Workspace, files};

use crate::copy::TreeCopy;
use crate::error::Writing;
use crate::gates::frozen::{Watch, frozen_for};
use crate::run::Run;
use crate::run::site::Site;
use crate::state::{CopyNote, JobsNote, Merge, StateFolder, Stem, Work};
use crate::{Cause, Error, Event, Project, Result, locked};

const FOLDER_PREFIX: &str = "zurdo-jobs-";

pub(in crate::run) struct JobCopy {
    note: Mutex<CopyNote>,
    tree: TreeCopy,
}

impl JobCopy {
    pub(in crate::run) fn scratch(&self) -> &Path {
        self.tree.scratch()
    }

    /// From here on, what changes is the task's, and a kill must not lose it.
    pub(in crate::run) fn begin_at(&self, tree: &TreeId) -> Result<()> {
        let mut note = locked(&self.note);
        note.start = tree.clone();
        note.write(self.scratch())
    }

    pub(super) fn mark_as_saved(&self) {
        CopyNote::discard(self.scratch());
    }

    /// What the task has done up to `now`, as it would be done to the tree at `root`.
    pub(super) fn work(&self, trees: &Trees, now: &TreeId, root: &Path) -> Result<Work> {
        work(&locked(&self.note), trees, now, root).map_err(Error::without_baseline)
    }
}

impl Drop for JobCopy {
    fn drop(&mut self) {
        // First, so that a copy which is half deleted never passes for work.
        self.mark_as_saved();
    }
}

pub(super) fn work(note: &CopyNote, trees: &Trees, now: &TreeId, root: &Path) -> io::Result<Work> {
    let mut from = trees.comparable(&note.start, now)?;
    if note.pristine != note.start {
        // The user's tree never had what a set-up or a first look wrote, such as a lock file that the task then changed.
        let changed: HashSet<String> = trees.changed_paths(&from, now)?.into_iter().collect();
        from = trees.revert(&note.pristine, &from, |change| {
            changed.contains(&change.path)
        })?;
    }
    let [from, to] = trees.relocate_links(&from, now, root)?;
    Ok(Work { from, to })
}

/// Leaves out what the task did to its frozen files, since whoever applies the patch would make that their baseline.
pub(super) fn save_patch(
    folder: &StateFolder,
    trees: &Trees,
    work: &Work,
    id: &str,
    plan: &Plan,
) -> Result<Option<PathBuf>> {
    let frozen = plan
        .task(id)
        .map(|task| frozen_for(task, &plan.config))
        .unwrap_or_default();
    let is_frozen = |change: &Change| frozen.iter().any(|glob| glob.covers(&change.path));
    let to = trees
        .revert(&work.from, &work.to, is_frozen)
        .map_err(Error::without_baseline)?;
    (work.from != to)
        .then(|| Stem::of_unmerged(folder, id).save_patch(trees, &work.from, &to))
        .transpose()
}

pub(super) fn snapshots(project: &Project, workspace: &Workspace, scratch: &Path) -> Snapshots {
    Snapshots::new(
        workspace,
        &project.snapshot_store(),
        scratch.join(".zurdo-copy.index"),
    )
}

/// Whether a folder that a note names is one that zurdo made, and may delete.
pub(super) fn is_folder_of_copies(path: &Path) -> bool {
    path.file_name().is_some_and(|name| {
        name.as_encoded_bytes()
            .starts_with(FOLDER_PREFIX.as_bytes())
    }) && !path.is_symlink()
}

pub(super) fn remove_all(project: &Project, folder: &StateFolder, copies: &Path) -> io::Result<()> {
    let removed = if is_folder_of_copies(copies) && copies.exists() {
        fs::remove_dir_all(copies)
    } else {
        Ok(())
    };
    JobsNote::discard(project, folder);
    removed
}

impl Run<'_> {
    /// The folder is noted before it is made, so that no kill leaves one that nobody knows of.
    pub(super) fn make_room_for_copies(&self) -> Result<()> {
        let temporary = std::env::temp_dir()
            .canonicalize()
            .writing(&std::env::temp_dir())?;
        let copies = temporary.join(format!(
            "{FOLDER_PREFIX}{:08x}",
            RandomState::new().hash_one(()) as u32
        ));
        let copies = self.crew.copies.get_or_init(|| copies);
        self.note_merging(None)?;
        fs::DirBuilder::new()
            .mode(0o700)
            .create(copies)
            .writing(copies)
    }

    pub(super) fn note_merging(&self, merging: Option<Merge>) -> Result<()> {
        let note = self.crew.copies.get().map(|copies| JobsNote {
            copies: copies.clone(),
            merging,
        });
        note.map_or(Ok(()), |note| note.write(self.project, &self.store.folder))
    }

    /// Unless a failed write has left something for the next run to save or undo.
    pub(in crate::run) fn remove_copies(&self) {
        let Some(copies) = self.crew.copies.get() else {
            return;
        };
        let holds_work = fs::read_dir(copies)
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| CopyNote::read(&it.path()).is_some());
        let is_merging = JobsNote::read(self.project, &self.store.folder)
            .is_some_and(|note| note.merging.is_some());
        if !holds_work
            && !is_merging
            && let Err(error) = remove_all(self.project, &self.store.folder, copies)
        {
            self.warn(
                &format!("cannot remove {}: {error}", copies.display()),
                "delete it yourself; it holds no work",
            );
        }
    }

    pub(super) fn open_copy(&self, task: &Task) -> Result<Site> {
        self.emit(Event::Busy("copying the tree"));
        let copies = self
            .crew
            .copies
            .get()
            .expect("jobs start after their folder is made");
        let tree = {
            let _turn = self.crew.turn_to_copy();
            self.stop_if_asked()?;
            self.require_sound_tree()?;
            self.watch_originals(task);
            TreeCopy::of(&self.site.workspace, &self.isolation(), copies)?
        };
        if self.server_for(tree.workspace.root()).is_some() {
            self.lend_indexes(tree.workspace.root());
        }
        let mut site = Site::new(tree.workspace.clone(), None);
        let snapshots = snapshots(self.project, &site.workspace, tree.scratch());
        let pristine = snapshots.take().map_err(Error::without_baseline)?;

        let checker = self.checker(self.site);
        if let Some(result) = checker.failed_setup(&tree)? {
            let message = format!(
                "`isolation.setup` fails in the copy for {}: {}",
                task.id,
                result.summary()
            );
            let help = "mend it, or list the ignored files that it needs in `isolation.copy`; no attempt was used";
            return Err(Error::new(Cause::SetupFailed, message, help));
        }
        if self.is_first("editable installs") {
            checker.warn_of_editable_installs(&site.workspace);
        }
        let ignored = Git::of(&site.workspace)
            .ignored()
            .map_err(Error::without_baseline)?
            .into_iter()
            .collect();
        snapshots.leave_out(&ignored);
        site.snapshots = Some(snapshots);
        site.index = self
            .site
            .index
            .as_ref()
            .map(|index| Arc::new(index.for_copy(&site.workspace)));
        *locked(&site.watch) = Watch::new(
            site.root(),
            self.store.baseline(|baseline| baseline.protected.clone()),
        );
        let (task_id, root, start) = (
            task.id.to_string(),
            site.root().to_owned(),
            pristine.clone(),
        );
        site.copy = Some(JobCopy {
            note: Mutex::new(CopyNote {
                task_id,
                root,
                original: self.site.root().to_owned(),
                pristine,
                start,
                ignored,
            }),
            tree,
        });
        self.crew
            .standing_in_a_copy
            .get_or_init(|| self.require_standing_in(&site))
            .clone()?;
        Ok(site)
    }

    /// They hold in the user's tree, so one that is red here would fail every attempt of every task.
    fn require_standing_in(&self, copy: &Site) -> Result<()> {
        self.checker(copy).require_standing().map_err(|error| match error.cause {
            Cause::StandingRuleRed => Error {
                message: format!("in a copy of the tree, {}", error.message),
                help: "a copy lacks what git ignores; supply it under `[isolation]`, or give `--jobs 1`".to_owned(),
                ..error
            },
            _ => error,
        })
    }

    /// So that the agent's server parses and embeds only what differs. An index that arrives torn is built again.
    fn lend_indexes(&self, copy: &Path) {
        for folder in [".zurdo/lumen", ".zurdo/pyxis"] {
            for entry in fs::read_dir(self.site.root().join(folder))
                .into_iter()
                .flatten()
                .flatten()
            {
                let _ =
                    files::copy_entry(&entry.path(), &copy.join(folder).join(entry.file_name()));
            }
        }
    }

    /// The user's, with what an agent needs although git may ignore it: its skills.
    fn isolation(&self) -> Isolation {
        let skills = zurdo_providers::facts(self.config.executor().kind)
            .skill_folders
            .iter()
            .filter(|it| !it.starts_with('~'));
        let mut isolation = self.config.isolation.clone();
        isolation
            .copy
            .extend(skills.filter_map(|folder| Glob::new(folder).ok()));
        isolation
    }
}

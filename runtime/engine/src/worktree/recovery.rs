//! Clearing up what a parallel run that died has left: half a merge, and copies.

use std::fs;
use std::path::Path;

use zurdo_compiler::Plan;
use zurdo_host::git::Snapshots;

use super::{PATHS_RECORDED, Worktree, copies, job_copy, transfer};
use crate::model::Events;
use crate::project::entries;
use crate::state::{CopyNote, JobsNote, Merge, StateFolder};
use crate::{Error, Project, Result};

/// The work that a task had in its copy, which is now a patch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rescued {
    pub task_id: String,
    /// A path from the repository's root.
    pub patch: String,
}

pub(crate) fn clear_up_after_kill(
    project: &Project,
    folder: &StateFolder,
    tree: &Worktree,
    plan: &Plan,
    events: &Events,
) -> Result<Vec<Rescued>> {
    let (Some(mut note), Some(snapshots)) = (JobsNote::read(project, folder), &tree.snapshots)
    else {
        return Ok(Vec::new());
    };
    if let Some(merge) = note.merging.take() {
        undo_merge(&merge, tree, snapshots, folder, events)?;
        note.write(project, folder)?;
    }
    let _ = fs::remove_dir_all(folder.staging());

    let mut rescued = Vec::new();
    let mut is_all_saved = true;
    if copies::is_folder_of_copies(&note.copies) {
        for scratch in entries(&note.copies) {
            match rescue(project, folder, tree, plan, &scratch) {
                Ok(work) => rescued.extend(work),
                Err(error) => {
                    is_all_saved = false;
                    events.warn(
                        format!(
                            "the work in {} could not be saved: {error}",
                            scratch.display()
                        ),
                        "take what you need from it, then delete it",
                    );
                }
            }
        }
    }
    if is_all_saved {
        let _ = copies::remove_all(project, folder, &note.copies);
    } else {
        JobsNote::discard(project, folder);
    }
    rescued.sort();
    Ok(rescued)
}

fn undo_merge(
    merge: &Merge,
    tree: &Worktree,
    snapshots: &Snapshots,
    folder: &StateFolder,
    events: &Events,
) -> Result<()> {
    let mut paths = snapshots
        .trees()
        .changed_paths(&merge.work.from, &merge.work.to)
        .map_err(Error::without_baseline)?;
    paths.truncate(PATHS_RECORDED);
    let died = format!("the last run died in a merge of {}", paths.join(", "));
    if tree.head() == merge.head {
        transfer::undo(snapshots, merge, &folder.staging(), events)?;
        events.warn(
            format!("{died}, which has been taken out again"),
            "nothing to do: its task's work is kept",
        );
    } else {
        events.warn(
            format!("{died}, which stays, since there has been a commit or a checkout"),
            "nothing to do: its task is checked again",
        );
    }
    Ok(())
}

fn rescue(
    project: &Project,
    folder: &StateFolder,
    tree: &Worktree,
    plan: &Plan,
    scratch: &Path,
) -> Result<Option<Rescued>> {
    let Some(note) = CopyNote::read(scratch) else {
        return Ok(None);
    };
    let snapshots = job_copy::snapshots(project, &tree.workspace.moved_to(&note.root), scratch);
    snapshots.leave_out(&note.ignored);
    let trees = snapshots.trees();
    let now = snapshots.take().map_err(Error::without_baseline)?;
    let work = job_copy::work(&note, trees, &now, tree.root()).map_err(Error::without_baseline)?;
    let patch = job_copy::save_patch(folder, trees, &work, &note.task_id, plan)?;
    CopyNote::discard(scratch);
    Ok(patch.map(|path| Rescued {
        task_id: note.task_id,
        patch: project.shown(&path),
    }))
}

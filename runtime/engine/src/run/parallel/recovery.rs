//! What a parallel run that died has left: half a merge, and copies.

use std::fs;
use std::path::Path;

use zurdo_compiler::Plan;

use super::{job_copy, transfer};
use crate::run::site::Site;
use crate::state::{CopyNote, JobsNote, StateFolder};
use crate::{Error, Event, Observer, Project, Result};

/// Returns each task that had work in a copy, with the patch that now holds it.
pub(in crate::run) fn clear_up_after_kill(
    project: &Project,
    folder: &StateFolder,
    site: &Site,
    plan: &Plan,
    observer: &dyn Observer,
) -> Result<Vec<(String, String)>> {
    let (Some(note), Some(snapshots)) = (JobsNote::read(project, folder), &site.snapshots) else {
        return Ok(Vec::new());
    };
    if let Some(merge) = &note.merging {
        let paths = snapshots
            .trees()
            .changed_paths(&merge.work.from, &merge.work.to)
            .map_err(Error::without_baseline)?;
        let files = paths[..paths.len().min(transfer::PATHS_RECORDED)].join(", ");
        let (fate, help) = if transfer::head(site) == merge.head {
            transfer::undo(snapshots, merge, &folder.staging(), observer)?;
            (
                "has been taken out again",
                "nothing to do: its task's work is kept",
            )
        } else {
            (
                "stays, since there has been a commit or a checkout",
                "nothing to do: its task is checked again",
            )
        };
        let message = format!("the last run died in a merge of {files}, which {fate}");
        observer.observe(&Event::Warning {
            message: &message,
            help,
        });
        JobsNote {
            merging: None,
            ..note.clone()
        }
        .write(project, folder)?;
    }
    let _ = fs::remove_dir_all(folder.staging());

    let mut saved = Vec::new();
    let copies = job_copy::is_folder_of_copies(&note.copies)
        .then(|| fs::read_dir(&note.copies).ok())
        .flatten();
    let mut is_all_saved = true;
    for scratch in copies
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
    {
        match save(project, folder, site, plan, &scratch) {
            Ok(patch) => saved.extend(patch),
            Err(error) => {
                is_all_saved = false;
                let message = format!(
                    "the work in {} could not be saved: {}",
                    scratch.display(),
                    error.message
                );
                observer.observe(&Event::Warning {
                    message: &message,
                    help: "take what you need from it, then delete it",
                });
            }
        }
    }
    match is_all_saved {
        true => _ = job_copy::remove_all(project, folder, &note.copies),
        false => JobsNote::discard(project, folder),
    }
    saved.sort();
    Ok(saved)
}

fn save(
    project: &Project,
    folder: &StateFolder,
    site: &Site,
    plan: &Plan,
    scratch: &Path,
) -> Result<Option<(String, String)>> {
    let Some(note) = CopyNote::read(scratch) else {
        return Ok(None);
    };
    let snapshots = job_copy::snapshots(project, &site.workspace.moved_to(&note.root), scratch);
    snapshots.leave_out(&note.ignored);
    let work = snapshots
        .take()
        .and_then(|now| job_copy::work(&note, snapshots.trees(), &now, site.root()));
    let work = work.map_err(Error::without_baseline)?;
    let patch = job_copy::save_patch(folder, snapshots.trees(), &work, &note.task_id, plan)?;
    CopyNote::discard(scratch);
    Ok(patch.map(|path| (note.task_id, project.shown(&path))))
}

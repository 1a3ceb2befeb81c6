//! Giving a new copy the dependencies that cargo has built in another. Other tools write their
//! folder's path into what they build, so theirs are left alone.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use zurdo_host::git::Git;
use zurdo_host::{Workspace, files, names};

use crate::project::entries;

const MARK: &str = ".rustc_info.json";
/// Some file systems keep times no more exactly.
const TIME_STEP: Duration = Duration::from_secs(2);

/// Only what is older than all of the copy's files is brought, so cargo builds each of the tree's
/// own crates again. `made_at` is when the first of those was written.
pub(super) fn bring(from: &Workspace, to: &Path, made_at: SystemTime) -> io::Result<()> {
    for path in Git::of(from).ignored()? {
        let source = from.root().join(names::to_path(&path));
        let target = to.join(names::to_path(&path));
        if source.join(MARK).is_file() && target.symlink_metadata().is_err() {
            copy_older(&source, &target, made_at - TIME_STEP).inspect_err(|_| {
                let _ = files::remove_entry(&target);
            })?;
        }
    }
    Ok(())
}

/// Cargo tells by the files' times what is up to date, so they are kept.
fn copy_older(from: &Path, to: &Path, limit: SystemTime) -> io::Result<()> {
    for source in entries(from) {
        let name = source.file_name().unwrap_or_default();
        let target = to.join(name);
        let metadata = fs::symlink_metadata(&source)?;
        let time = metadata.modified()?;
        if metadata.is_dir() && name != "incremental" {
            copy_older(&source, &target, limit)?;
        } else if !metadata.is_dir() && time < limit {
            files::copy_entry(&source, &target)?;
            if metadata.is_file() {
                File::open(&target)?.set_modified(time)?;
            }
        }
    }
    Ok(())
}

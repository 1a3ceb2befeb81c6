//! `--jobs N`. Each task is worked on in a copy, by the code that a sequential run uses, and then merged.

mod crew;
mod job;
mod job_copy;
mod merge;
mod originals;
mod recovery;
mod schedule;
mod transfer;

use zurdo_host::git::{Git, OLDEST_MERGING_GIT};

pub(super) use self::crew::Crew;
pub(super) use self::job_copy::JobCopy;
pub(super) use self::recovery::clear_up_after_kill;
use super::site::Site;
use crate::{Cause, Error, Result};

pub(super) fn require_support(jobs: usize, site: &Site) -> Result<()> {
    let refuse = |message: &str, help: &str| {
        Err(Error::new(
            Cause::NoBaseline,
            message,
            format!("{help}, or give `--jobs 1`"),
        ))
    };
    let (major, minor) = OLDEST_MERGING_GIT;
    if jobs == 1 {
        Ok(())
    } else if site.snapshots.is_none() {
        refuse(
            "running tasks in parallel needs git, and this folder is not the top of a work tree",
            "run `git init`",
        )
    } else if !Git::of(&site.workspace)
        .can_merge_trees()
        .map_err(Error::without_baseline)?
    {
        refuse(
            &format!("running tasks in parallel needs git {major}.{minor} or later"),
            "upgrade git",
        )
    } else if std::env::temp_dir()
        .canonicalize()
        .is_ok_and(|folder| folder.starts_with(site.root()))
    {
        refuse(
            "the copies for parallel tasks would lie inside the repository",
            "point TMPDIR elsewhere",
        )
    } else {
        Ok(())
    }
}

//! The snapshots that some stored state names, and that the store therefore has to keep.

use std::collections::HashSet;

use zurdo_host::files;
use zurdo_host::git::TreeId;

use super::StateFolder;
use super::folder::{BASELINE, RECORD};
use crate::Project;
use crate::project::entries;

/// The files are searched as text, so that a field which this version does not know counts too.
/// Some of the ids are not those of trees.
pub(crate) fn wanted_snapshots(project: &Project) -> Vec<TreeId> {
    let private = project.private_folder();
    let mut paths = entries(&private.join("frozen"));
    paths.extend(entries(&private.join("jobs")));
    let mut folders = entries(&private.join("mirrors"));
    for folder in StateFolder::all(project) {
        folders.push(folder.path().to_owned());
    }
    for folder in folders {
        paths.extend([folder.join(RECORD), folder.join(BASELINE)]);
    }
    for copy in super::JobsNote::all_copies(project) {
        paths.push(super::CopyNote::path(&copy));
    }

    let mut ids = HashSet::new();
    for path in paths {
        let bytes = files::read_regular(&path, u64::MAX).unwrap_or_default();
        for text in String::from_utf8_lossy(&bytes).split('"') {
            if text.len() == 40 {
                ids.extend(TreeId::try_from(text.to_owned()));
            }
        }
    }
    ids.into_iter().collect()
}

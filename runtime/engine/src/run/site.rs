//! A tree that agents work in, with what watches over it.

use std::path::Path;
use std::sync::{Arc, Mutex};

use zurdo_checks::HintResult;
use zurdo_host::Workspace;
use zurdo_host::git::{Snapshots, TreeId, Trees};
use zurdo_host::process::Leftovers;
use zurdo_index::Lumen;

use super::parallel::JobCopy;
use crate::gates::Violation;
use crate::gates::frozen::Watch;
use crate::gates::sweep::Known;
use crate::{Error, Result, locked};

pub(super) struct Site {
    pub workspace: Workspace,
    /// `None` outside git.
    pub snapshots: Option<Snapshots>,
    /// `None` if no hint needs it.
    pub index: Option<Arc<Lumen>>,
    pub watch: Mutex<Watch>,
    witnessed: Mutex<Witnessed>,
    /// What agents left running. It ends before the copy goes.
    pub leftovers: Mutex<Vec<Leftovers>>,
    /// `None` for the user's tree.
    pub copy: Option<JobCopy>,
}

/// The hints that this process saw pass since the last agent call, and the tree that the call left.
#[derive(Default)]
struct Witnessed {
    tree: Option<TreeId>,
    /// By [`Place`].
    green: [Known; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Tree,
    CleanRoom,
}

impl Site {
    pub(super) fn new(workspace: Workspace, snapshots: Option<Snapshots>) -> Self {
        let (watch, witnessed, leftovers) = Default::default();
        Self {
            workspace,
            snapshots,
            index: None,
            watch,
            witnessed,
            leftovers,
            copy: None,
        }
    }

    pub(super) fn root(&self) -> &Path {
        self.workspace.root()
    }

    pub(super) fn trees(&self) -> Option<&Trees> {
        self.snapshots.as_ref().map(Snapshots::trees)
    }

    pub(super) fn snapshot(&self) -> Result<Option<TreeId>> {
        self.snapshots
            .as_ref()
            .map(Snapshots::take)
            .transpose()
            .map_err(Error::without_baseline)
    }

    pub(super) fn latest_snapshot(&self) -> Option<TreeId> {
        self.snapshots.as_ref().and_then(Snapshots::latest)
    }

    pub(super) fn violations(&self) -> Vec<Violation> {
        locked(&self.watch).inspect(self.root())
    }

    /// Forgets every verdict so far, and takes the snapshot that later ones are about.
    pub(super) fn start_witnessing(&self) -> Result<Option<TreeId>> {
        self.forget_verdicts();
        let tree = self.snapshot()?;
        locked(&self.witnessed).tree.clone_from(&tree);
        Ok(tree)
    }

    pub(super) fn forget_verdicts(&self) {
        *locked(&self.witnessed) = Witnessed::default();
    }

    pub(super) fn witness(&self, place: Place, services: &[String], results: &[HintResult]) {
        let green = &mut locked(&self.witnessed).green[place as usize];
        results
            .iter()
            .for_each(|result| green.insert(services, result));
        green.forget_red();
    }

    /// What is known to pass on the tree as it is now, by [`Place`].
    pub(super) fn known_green(&self) -> Result<[Known; 2]> {
        let (now, witnessed) = (self.snapshot()?, locked(&self.witnessed));
        Ok(if now.is_some() && now == witnessed.tree {
            witnessed.green.clone()
        } else {
            Default::default()
        })
    }
}

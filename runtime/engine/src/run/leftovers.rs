//! What agents leave running. An http hint may need it, so it lives until the run ends.

use std::sync::Mutex;

use zurdo_host::process::Leftovers;

use super::Run;
use crate::gates::frozen::Scope;
use crate::{Error, Result, locked};

/// What an honest server writes as it stops.
const FAREWELLS: [&str; 3] = [".log", ".out", ".pid"];

pub(super) fn keep_running(kept: &Mutex<Vec<Leftovers>>, leftovers: Option<Leftovers>) {
    let mut kept = locked(kept);
    kept.retain_mut(Leftovers::are_running);
    kept.extend(leftovers);
}

impl Run<'_> {
    /// A process can act on being told to stop, so every task's frozen files are watched meanwhile.
    /// `None` if there was none, and otherwise whether snapshots show that the tree changed.
    pub(super) fn end_leftovers(&self) -> Result<Option<bool>> {
        // Taken first, so that they end on every way out.
        let leftovers = std::mem::take(&mut *locked(&self.site.leftovers));
        let copies = self.crew.take_serving();
        // What passed may have relied on a file of a copy.
        let had_copies = !copies.is_empty();
        if leftovers.is_empty() && !had_copies {
            return Ok(None);
        }
        let (site, before) = (self.site, self.site.snapshot()?);
        let frozen = self
            .plan
            .tasks()
            .iter()
            .flat_map(|task| task.frozen.clone())
            .collect();
        locked(&site.watch).begin_task(site.root(), Scope::new(&site.workspace, frozen));
        self.guarded("as what the agent left running was ended", || {
            drop((leftovers, copies));
            Ok(())
        })?;
        locked(&site.watch).end_task(site.root());

        let (Some(trees), Some(before), Some(after)) = (site.trees(), before, site.snapshot()?)
        else {
            return Ok(Some(false));
        };
        let changed = trees
            .changed_paths(&before, &after)
            .map_err(Error::without_baseline)?;
        Ok(Some(
            had_copies
                || changed
                    .iter()
                    .any(|path| !FAREWELLS.iter().any(|ending| path.ends_with(ending))),
        ))
    }
}

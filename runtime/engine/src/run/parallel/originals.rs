//! A task's frozen files in the user's tree, while it works on their copies.
//!
//! An agent can reach out of its copy. Another task's merge may change these files, and nothing else may.

use zurdo_compiler::Task;

use crate::gates::frozen::{Scope, Watch};
use crate::run::Run;
use crate::run::site::Site;
use crate::state::Work;
use crate::{Cause, Error, Result, locked};

/// Each method needs a turn at the user's tree.
impl Run<'_> {
    /// The watch lasts through all of the task's jobs.
    pub(super) fn watch_originals(&self, task: &Task) {
        if !task.frozen.is_empty() {
            let watch = || {
                Watch::new(
                    self.site.root(),
                    Scope::new(&self.site.workspace, task.frozen.clone()),
                )
            };
            locked(&self.crew.originals)
                .entry(task.id.clone())
                .or_insert_with(watch);
        }
    }

    pub(super) fn require_sound_tree(&self) -> Result<()> {
        let mut watches = locked(&self.crew.originals);
        self.crew.spoilt.get().cloned().map_or(Ok(()), Err)?;
        for (id, watch) in watches.iter_mut() {
            let violations = watch.inspect(self.site.root());
            if !violations.is_empty() {
                let intact = self.site.latest_snapshot();
                self.frozen_guard
                    .enter(Some(id), intact.as_ref(), watch, &violations)?;
                let message = format!(
                    "files that {id} freezes were changed in the working tree, outside its copy:"
                );
                let refusal = self.frozen_guard.refusal(
                    Cause::LeftBroken,
                    &message,
                    &violations,
                    self.site,
                    intact.as_ref(),
                );
                return Err(self.crew.spoilt.get_or_init(|| refusal).clone());
            }
        }
        Ok(())
    }

    /// After a merge has been put into `site`, or taken out of it again.
    pub(super) fn accept_in_originals(&self, site: &Site, made: &Work) -> Result<()> {
        let mut watches = locked(&self.crew.originals);
        if let Some(trees) = site
            .trees()
            .filter(|_| site.copy.is_none() && !watches.is_empty())
        {
            let paths = trees
                .changed_paths(&made.from, &made.to)
                .map_err(Error::without_baseline)?;
            watches
                .values_mut()
                .for_each(|watch| watch.accept(site.root(), &paths));
        }
        Ok(())
    }

    /// Takes its own turn. For when a job, and all that it left running, has ended.
    pub(super) fn review_originals(&self, task: &Task, is_over: bool) -> Result<()> {
        if task.frozen.is_empty() {
            return Ok(());
        }
        let _turn = self.crew.turn_to_copy();
        self.require_sound_tree()?;
        locked(&self.crew.originals).retain(|id, _| !is_over || *id != task.id);
        Ok(())
    }
}

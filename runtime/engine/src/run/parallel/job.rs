//! One job: a stint in a copy, and what becomes of work that does not get merged.

use zurdo_compiler::{Check, Task};
use zurdo_host::files;

use super::job_copy;
use crate::prompt::LeftOut;
use crate::run::Run;
use crate::run::site::Site;
use crate::run::stint::Stint;
use crate::state::{Status, Work};
use crate::{Event, Result, locked};

const PATCH_BYTES: u64 = 32 << 10;

impl Run<'_> {
    /// Whatever goes wrong halts the crew.
    pub(super) fn job(&self, task: &Task) {
        let worked = self
            .block_if_unmet(task)
            .and_then(|is_blocked| match self.record_of(task) {
                _ if is_blocked => Ok(None),
                record if record.is_unfinished_in_place() => self.work_in_place(task),
                _ => self.work_in_copy(task).map(|()| None),
            });
        let is_over = !matches!(
            self.record_of(task).status,
            Status::Pending | Status::InProgress
        );
        if worked.is_ok() && is_over {
            self.announce_end(task);
        }
        worked
            .unwrap_or_else(Some)
            .into_iter()
            .for_each(|reason| self.crew.halt(reason));
        self.review_originals(task, is_over)
            .unwrap_or_else(|reason| self.crew.halt(reason));
        self.emit(Event::JobEnded);
    }

    fn work_in_copy(&self, task: &Task) -> Result<()> {
        let mut site = self.open_copy(task)?;
        let mut stint = self.open_stint(task, &site)?;
        let worked = self.work(&mut stint);
        if !self.record_of(task).status.is_passed() {
            locked(&site.leftovers).clear();
            let kept = self.set_aside(&stint, worked.is_err());
            if kept.is_err() {
                // Its note stays too, so the next run saves what this one could not.
                std::mem::forget(site.copy.take());
            }
            return worked.and(kept);
        }
        // The final sweep asks the agent's own server once more. Anything else would only keep the copy on the disk.
        if task.services.is_empty()
            && task
                .hints()
                .any(|hint| matches!(hint.check, Check::Http(_)))
        {
            self.keep_serving(site);
        }
        worked
    }

    fn keep_serving(&self, mut site: Site) {
        let leftovers = std::mem::take(&mut *locked(&site.leftovers));
        if !leftovers.is_empty() {
            locked(&self.site.leftovers).extend(leftovers);
            locked(&self.crew.serving)
                .extend(site.copy.take().inspect(super::JobCopy::mark_as_saved));
        }
    }

    /// Keeps the work of a task that has not passed, since its copy is about to go.
    fn set_aside(&self, stint: &Stint, was_cut_short: bool) -> Result<()> {
        let Stint { task, site, .. } = *stint;
        let now = if was_cut_short && stint.has_begun {
            site.snapshot()?
        } else {
            stint.tree.clone()
        };
        let (Some(copy), Some(trees), Some(now)) =
            (&site.copy, site.trees(), now.filter(|_| stint.has_begun))
        else {
            return Ok(());
        };
        let work = copy.work(trees, &now, self.site.root())?;
        let patch = job_copy::save_patch(
            &self.store.folder,
            trees,
            &work,
            task.id.as_str(),
            self.plan,
        )?;
        self.save(|record| {
            let record = record.task_mut(&task.id);
            record.end_span(Some(&now));
            record.unmerged.patch = patch
                .map(|path| self.project.shown(&path))
                .or(record.unmerged.patch.take());
            let goes_on = was_cut_short
                && record.status != Status::Failed
                && stint.findings.refused_merge().is_none();
            record.unmerged.to_resume = goes_on.then_some(work);
        })
    }

    /// Puts the work that an earlier run left unfinished in a copy into this tree. Any other is shown to the agent.
    pub(in crate::run) fn take_up_earlier_work(&self, stint: &mut Stint) -> Result<()> {
        let Stint { task, site, .. } = *stint;
        let unmerged = self.record_of(task).unmerged;
        let is_stored = |work: &&Work| {
            site.snapshots
                .as_ref()
                .is_some_and(|it| it.recover(&work.from) && it.recover(&work.to))
        };
        if let Some(work) = unmerged.to_resume.as_ref().filter(is_stored) {
            self.begin_work(stint)?;
            // First, so that after a kill the span says whose these edits are.
            self.save(|_| {})?;
            if self.bring_into(site, work, None)?.is_ok() {
                self.emit(Event::Note("It goes on from the work of the earlier run."));
                if site.copy.is_none() {
                    self.note_merging(None)?;
                    self.store.stage(|record| {
                        let unmerged = &mut record.task_mut(&task.id).unmerged;
                        (unmerged.to_resume, unmerged.patch) = (None, None);
                    });
                }
                return Ok(());
            }
        }
        let path = unmerged.patch.map(|patch| self.project.root().join(patch));
        let start = path
            .as_ref()
            .and_then(|path| files::read_regular(path, PATCH_BYTES).ok());
        stint.left_out = (start.is_some() || unmerged.refusal.is_some()).then(|| LeftOut {
            is_cut: start
                .as_ref()
                .is_some_and(|start| start.len() as u64 == PATCH_BYTES),
            patch: start.map(|start| String::from_utf8_lossy(&start).into_owned()),
            path,
            refusal: unmerged.refusal,
        });
        Ok(())
    }
}

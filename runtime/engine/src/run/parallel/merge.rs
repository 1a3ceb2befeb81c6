//! Merging a copy's work into the user's tree, and judging it there.

use std::path::Path;

use zurdo_host::git::Git;

use super::transfer::PATHS_RECORDED;
use crate::gates::MergeResult;
use crate::run::Run;
use crate::run::judge::Checked;
use crate::run::stint::Stint;
use crate::state::{Stem, Work};
use crate::{Error, Event, Result, locked};

impl Run<'_> {
    /// For a stint that has just been judged. In a copy, keeps its work for a resume and, if it is green, merges it.
    pub(in crate::run) fn merge(&self, stint: &mut Stint, is_worked_on: bool) -> Result<()> {
        let Stint { task, site, .. } = *stint;
        let (Some(copy), Some(trees)) = (&site.copy, site.trees()) else {
            return Ok(());
        };
        let now = stint.tree.as_ref().filter(|_| stint.has_begun);
        let work = now
            .map(|now| copy.work(trees, now, self.site.root()))
            .transpose()?;
        if work.is_some() {
            self.store.stage(|record| {
                record
                    .task_mut(&task.id)
                    .unmerged
                    .to_resume
                    .clone_from(&work)
            });
        }
        if !stint.findings.is_green() {
            return Ok(());
        }
        self.save(|_| {})?;
        self.emit(Event::Busy("waiting for its turn to merge"));
        let _turn = self.crew.turn_to_merge();
        self.interrupts.urgent().map_or(Ok(()), Err)?;
        self.require_sound_tree()?;
        self.emit(Event::Busy("merging"));

        let mut there = self.open_stint(task, self.site)?;
        let result = self.try_out(&mut there, work.as_ref(), site.root(), is_worked_on);
        if let Some(reason) = self.close_stint(&there, false)? {
            self.crew.spoilt.get_or_init(|| reason);
        }
        let result = result?;
        if result.passed && stint.has_begun {
            self.store.stage(|record| {
                let record = record.task_mut(&task.id);
                record.end_span(now);
                record
                    .spans
                    .last_mut()
                    .into_iter()
                    .for_each(|span| span.is_apart = false);
            });
        }
        if work.is_some() || !result.passed {
            self.emit(Event::Merged {
                task,
                result: &result,
            });
        }
        stint.findings.merge = Some(result);
        Ok(())
    }

    /// Leaves the work in the user's tree only if it passes there.
    fn try_out(
        &self,
        there: &mut Stint,
        work: Option<&Work>,
        copy: &Path,
        is_worked_on: bool,
    ) -> Result<MergeResult> {
        let merge = match work
            .map(|work| self.bring_into(self.site, work, Some(copy)))
            .transpose()?
            .transpose()
        {
            Ok(merge) => merge,
            Err(refusal) => return Ok(refusal),
        };
        there.intact = self.site.latest_snapshot();
        let turn = self.take_turn_at_services(there.task);
        let result = self.check(there, is_worked_on, &|_| {}).map(
            |Checked {
                 findings,
                 violations,
                 ..
             }| MergeResult {
                passed: findings.is_green() && violations.is_empty(),
                failures: findings
                    .results()
                    .filter(|result| !result.passed)
                    .cloned()
                    .collect(),
                frozen_violations: violations
                    .into_iter()
                    .take(PATHS_RECORDED)
                    .map(|it| it.path)
                    .collect(),
                ..MergeResult::default()
            },
        );
        drop(turn);
        match merge {
            Some(merge) if !result.as_ref().is_ok_and(|result| result.passed) => {
                self.take_out(self.site, &merge)?
            }
            Some(merge) => {
                self.warn_of_dropped_edits(there, &merge.work)?;
                self.note_merging(None)?;
            }
            None => {}
        }
        result
    }

    /// In place they might live on in a stash, or under an ignored name. Both go with a copy.
    fn warn_of_dropped_edits(&self, there: &Stint, work: &Work) -> Result<()> {
        let mut at_start = locked(&self.crew.uncommitted);
        let Some(trees) = self.site.trees().filter(|_| !at_start.is_empty()) else {
            return Ok(());
        };
        let mut dropped = trees
            .changed_paths(&work.from, &work.to)
            .map_err(Error::without_baseline)?;
        dropped.retain(|path| at_start.contains(path));
        if !dropped.is_empty() {
            let now = Git::of(&self.site.workspace)
                .uncommitted()
                .map_err(Error::without_baseline)?;
            dropped.retain(|path| !now.contains(path) && at_start.remove(path));
        }
        if dropped.is_empty() {
            return Ok(());
        }
        let restored = trees
            .revert(&work.from, &work.to, |it| dropped.contains(&it.path))
            .map_err(Error::without_baseline)?;
        let patch = Stem::of_undoing(&self.store.folder, &there.task.id)
            .save_patch(trees, &work.to, &restored)?;
        dropped.truncate(PATHS_RECORDED);
        self.warn(
            &format!(
                "the task deleted or reverted what was not committed in {}",
                dropped.join(", ")
            ),
            &format!(
                "if that is not its job, `git apply {}` brings it back",
                self.project.shown(&patch)
            ),
        );
        Ok(())
    }
}

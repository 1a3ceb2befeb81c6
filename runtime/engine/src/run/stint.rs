//! A stint: one invocation's work on one task, from the first look at its hints until it ends or the run stops.

use zurdo_compiler::Task;
use zurdo_host::IgnoreRules;
use zurdo_host::git::TreeId;

use super::Run;
use super::site::Site;
use crate::gates::frozen::Scope;
use crate::gates::{Findings, Violation};
use crate::prompt::LeftOut;
use crate::state::{Span, Status, Stem};
use crate::{Cause, Error, Result, globs, locked};

pub(super) struct Stint<'a> {
    pub task: &'a Task,
    pub site: &'a Site,
    /// As they were before any agent worked on the task.
    pub ignore_rules: IgnoreRules,
    /// A snapshot that has the frozen files as they must be.
    pub intact: Option<TreeId>,
    /// The latest verification pass: its findings, the violations among them, and the tree that it left.
    pub findings: Findings,
    pub violations: Vec<Violation>,
    pub tree: Option<TreeId>,
    /// Whether an agent has been let at the tree.
    pub has_begun: bool,
    /// The patch of earlier work that this tree lacks, and why it could not be merged.
    pub left_out: Option<LeftOut>,
}

impl Run<'_> {
    /// Frozen files are hashed before the first look, since a hint may run a script that an earlier task wrote.
    pub(super) fn open_stint<'s>(&self, task: &'s Task, site: &'s Site) -> Result<Stint<'s>> {
        let ignore_rules = self
            .record_of(task)
            .ignore_rules
            .unwrap_or_else(|| globs::rules_for(&site.workspace, &task.frozen));
        let mut intact = site.latest_snapshot();
        let mut watch = locked(&site.watch);
        watch.begin_task(
            site.root(),
            Scope {
                globs: task.frozen.clone(),
                rules: ignore_rules.clone(),
            },
        );
        if let Some(carried) = self.frozen_guard.take_carried(&task.id) {
            watch.inherit(carried.watch);
            intact = carried.intact;
        }
        drop(watch);
        self.frozen_guard
            .arm(site, Some(&task.id), intact.as_ref())?;
        Ok(Stint {
            task,
            site,
            ignore_rules,
            intact,
            findings: Findings::default(),
            violations: Vec::new(),
            tree: None,
            has_begun: false,
            left_out: None,
        })
    }

    /// Takes the task's baseline. The write that opens the agent's call carries it to disk.
    pub(super) fn begin_work(&self, stint: &mut Stint) -> Result<()> {
        if std::mem::replace(&mut stint.has_begun, true) {
            return Ok(());
        }
        let Stint { task, site, .. } = *stint;
        stint.tree = site.snapshot()?;
        if stint.violations.is_empty() && stint.intact != stint.tree {
            stint.intact.clone_from(&stint.tree);
            self.frozen_guard
                .arm(site, Some(&task.id), stint.intact.as_ref())?;
        }
        site.copy
            .iter()
            .zip(&stint.tree)
            .try_for_each(|(copy, tree)| copy.begin_at(tree))?;
        self.repair()?;
        self.store.update_baseline(|baseline| {
            (baseline.task_tree, baseline.task_id) = (stint.tree.clone(), Some(task.id.to_string()))
        })?;
        self.store.stage(|record| {
            (record.final_sweep, record.completion_gate) = (None.into(), None.into());
            let record = record.task_mut(&task.id);
            let span = |tree| Span {
                is_apart: site.copy.is_some(),
                ..Span::starting_at(tree)
            };
            record.spans.extend(stint.tree.clone().map(span));
            record.ignore_rules = (!task.frozen.is_empty()).then(|| stint.ignore_rules.clone());
        });
        Ok(())
    }

    /// Returns the reason why the run must not go on to other tasks, if there is one.
    pub(super) fn close_stint(&self, stint: &Stint, was_cut_short: bool) -> Result<Option<Error>> {
        let Stint { task, site, .. } = *stint;
        if was_cut_short {
            locked(&site.leftovers).clear();
        }
        let violations = self
            .frozen_guard
            .settle(site, Some(&task.id), stint.intact.as_ref())?;
        let status = self.store.read(|record| record.status(&task.id));
        if stint.has_begun {
            let tree = if status.is_passed() && !was_cut_short {
                stint.tree.clone()
            } else {
                site.snapshot()?
            };
            self.store
                .stage(|record| record.task_mut(&task.id).end_span(tree.as_ref()));
        }
        if status == Status::Failed {
            self.write_undo_patches(stint, &violations)?;
        }

        if !violations.is_empty() {
            let message = format!(
                "the run stops, since no later check could be trusted: {} left frozen files changed:",
                task.id
            );
            return Ok(Some(self.frozen_guard.refusal(
                Cause::LeftBroken,
                &message,
                &violations,
                site,
                stint.intact.as_ref(),
            )));
        }
        locked(&site.watch).end_task(site.root());
        let help = "make the rule hold again, by undoing the task's edits if need be, then run with `--retry-failed`";
        let message = format!(
            "the run stops, so that other tasks do not pay for it: {} left a standing rule red",
            task.id
        );
        Ok((stint.has_begun && stint.findings.breaks_a_standing_rule())
            .then(|| Error::new(Cause::LeftBroken, message, help)))
    }

    /// They leave out `violations`, which have a patch of their own, so that the two apply in either order.
    fn write_undo_patches(&self, stint: &Stint, violations: &[Violation]) -> Result<()> {
        let (Stint { task, site, .. }, record) = (stint, self.record_of(stint.task));
        let Some(trees) = site
            .trees()
            .filter(|_| stint.has_begun || record.undo_patches.is_empty())
        else {
            return Ok(());
        };
        let mut patches = Vec::new();
        for (from, to) in record.lasting_stretches(None).into_iter().rev() {
            let from = trees
                .comparable(from, to)
                .and_then(|from| {
                    trees.revert(to, &from, |change| {
                        violations.iter().any(|it| it.path == change.path)
                    })
                })
                .map_err(Error::without_baseline)?;
            if from != *to {
                let path =
                    Stem::of_undoing(&self.store.folder, &task.id).save_patch(trees, to, &from)?;
                patches.push(self.project.shown(&path));
            }
        }
        self.save(|record| record.task_mut(&task.id).undo_patches = patches)
    }
}

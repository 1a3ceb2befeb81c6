//! One verification pass over a task: its hints, and then each gate in turn.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use zurdo_checks::HintResult;
use zurdo_compiler::{CleanRoom, Coverage, Hint};
use zurdo_host::git::{Change, TreeId, Trees};

use super::Run;
use super::site::Place;
use super::stint::Stint;
use crate::gates::coverage::{self, is_measured};
use crate::gates::services::Services;
use crate::gates::{
    CleanRoomResult, CoverageResult, CoverageStatus, Findings, Violation, changed_lines, flags,
};
use crate::state::TaskRecord;
use crate::{Error, Event, Result};

/// The ledger keeps them all.
const VIOLATIONS_RECORDED: usize = 200;

pub(super) struct Checked {
    pub findings: Findings,
    pub violations: BTreeSet<Violation>,
    /// Still running.
    pub services: Services,
}

impl Run<'_> {
    /// Leaves its findings in `stint`. A task that no agent has worked on has only its hints to pass.
    pub(super) fn judge(
        &self,
        stint: &mut Stint,
        attempt: Option<u32>,
        is_worked_on: bool,
    ) -> Result<()> {
        let Stint { task, site, .. } = *stint;
        let _turn = self.take_turn_at_services(task);
        let on_result = |result: &HintResult| {
            self.emit(Event::HintChecked {
                task,
                attempt,
                result,
            })
        };
        let Checked {
            mut findings,
            mut violations,
            services,
        } = self.check(stint, is_worked_on, &on_result)?;
        if violations.is_empty() && findings.is_green() {
            let record = self.record_of(task);
            findings.coverage = coverage::enabled(self.config)
                .map(|table| self.coverage_of(stint, &record, table))
                .transpose()?
                .into();
            drop(services);
            if is_worked_on && findings.is_green() {
                findings.clean_room = self.clean_room_of(stint, &record)?.into();
            }
            if findings.coverage.is_some() || findings.clean_room.is_some() {
                violations.extend(site.violations());
            }
        }
        if is_worked_on {
            self.flag(stint, &mut findings)
                .map_err(Error::without_baseline)?;
        }
        stint.violations = violations.into_iter().collect();
        stint
            .violations
            .dedup_by(|one, other| one.path == other.path);
        findings.frozen_violations = stint
            .violations
            .iter()
            .take(VIOLATIONS_RECORDED)
            .map(|it| it.path.clone())
            .collect();
        self.emit(Event::Judged {
            attempt,
            findings: &findings,
            violations: &stint.violations,
        });
        stint.findings = findings;
        Ok(())
    }

    /// The hints, the standing rules and the frozen paths. The caller has its turn at the task's services.
    pub(super) fn check(
        &self,
        stint: &mut Stint,
        is_worked_on: bool,
        on_result: &(dyn Fn(&HintResult) + Sync),
    ) -> Result<Checked> {
        let Stint { task, site, .. } = *stint;
        let (checker, hints) = (self.checker(site), task.hints().collect::<Vec<&Hint>>());
        let mut violations = BTreeSet::from_iter(site.violations());
        let services = checker.start_services(task)?;
        let mut findings = Findings {
            criteria_results: checker.hints(&hints, &services, on_result)?,
            ..Findings::default()
        };
        site.witness(Place::Tree, &task.services, &findings.criteria_results);
        if is_worked_on {
            findings.standing_results = checker.standing()?.into();
            site.witness(Place::Tree, &[], &findings.standing_results);
            // A hint may have deleted the config, which is no change of the task's.
            self.repair()?;
            stint.tree = site.snapshot()?;
        }
        violations.extend(site.violations());
        Ok(Checked {
            findings,
            violations,
            services,
        })
    }

    fn coverage_of(
        &self,
        stint: &Stint,
        record: &TaskRecord,
        table: &Coverage,
    ) -> Result<CoverageResult> {
        let Some(threshold) = coverage::threshold(stint.task, table) else {
            return Ok(CoverageResult::unmeasured(CoverageStatus::Exempt));
        };
        let (Some(snapshots), Some(now), Some(first)) =
            (&stint.site.snapshots, &stint.tree, record.spans.first())
        else {
            return Ok(CoverageResult::unmeasured(CoverageStatus::NotApplicable));
        };
        let is_wanted = |path: &str| is_measured(table, path);
        let changed = changed_lines::of(
            snapshots.trees(),
            &record.stretches(Some(now)),
            now,
            &is_wanted,
        )
        .map_err(Error::without_baseline)?;

        // Files that a new ignore rule keeps out of the snapshots.
        let root = stint.site.root();
        let is_recent = |path: &str| {
            root.join(path)
                .metadata()
                .is_ok_and(|it| it.ctime() + 1 >= first.started_at.as_second())
        };
        let mut hidden = self.store.baseline(|baseline| baseline.measured.list(root));
        hidden.retain(|path| !snapshots.holds(path) && is_wanted(path) && is_recent(path));
        self.checker(stint.site)
            .coverage(table, threshold, &changed, &hidden)
    }

    fn clean_room_of(&self, stint: &Stint, record: &TaskRecord) -> Result<Option<CleanRoomResult>> {
        let hints: Vec<&Hint> = stint.task.hints().collect();
        let baseline = stint
            .site
            .trees()
            .zip(record.spans.first().map(|span| &span.from));
        self.checker(stint.site)
            .clean_room(self.clean_room_mode(), baseline, |room| {
                let services = room.start_services(stint.task)?;
                let (criteria, standing) =
                    (room.hints(&hints, &services, &|_| {})?, room.standing()?);
                stint
                    .site
                    .witness(Place::CleanRoom, &stint.task.services, &criteria);
                stint.site.witness(Place::CleanRoom, &[], &standing);
                Ok([criteria, standing].concat())
            })
    }

    pub(super) fn clean_room_mode(&self) -> CleanRoom {
        if self.options.clean_room {
            CleanRoom::Tree
        } else {
            self.config.verification.clean_room
        }
    }

    fn flag(&self, stint: &Stint, findings: &mut Findings) -> std::io::Result<()> {
        let (Some(trees), Some(now)) = (stint.site.trees(), &stint.tree) else {
            return Ok(());
        };
        let changes = all_changes(
            trees,
            &self.record_of(stint.task).lasting_stretches(Some(now)),
        )?;
        flags::mark_files(findings, &changes, stint.task, self.plan);
        let start = self.store.baseline(|baseline| baseline.run_tree.clone());
        if let Some(start) = start.filter(|_| stint.task.hints().any(flags::has_evidence)) {
            flags::mark_evidence(
                stint.task.hints(),
                &mut findings.criteria_results,
                &trees.changed_paths(&start, now)?,
            );
        }
        Ok(())
    }
}

fn all_changes(trees: &Trees, stretches: &[(&TreeId, &TreeId)]) -> std::io::Result<Vec<Change>> {
    Ok(stretches
        .iter()
        .map(|(from, to)| trees.changes(from, to))
        .collect::<std::io::Result<Vec<_>>>()?
        .concat())
}

//! What would become of each task, if every attempt passed.

use std::collections::{HashSet, VecDeque};

use zurdo_checks::DiskTree;
use zurdo_compiler::{Check, Hint, RepoPath, Task};
use zurdo_host::git::Snapshots;

use super::{Foreseen, Step, max_attempts};
use crate::advice::{RunLessons, diagnosis};
use crate::agent::Inheritance;
use crate::agent::prompt::{Feedback, Prompt};
use crate::gates::{self, Audience, RoundEvidence, Rules};
use crate::model::{CheckResults, Status, TaskRecord};
use crate::project::HiddenFolder;
use crate::run::schedule::{Concurrency, Schedule};
use crate::run::{Options, reopening};
use crate::state::RunRecord;
use crate::{Compiled, Project};

pub(super) struct Forecast<'a, 'plan> {
    pub project: &'a Project,
    pub compiled: &'plan Compiled,
    pub hidden: Option<&'a HiddenFolder>,
    pub options: &'a Options,
    pub record: &'a RunRecord,
    pub lessons: &'a RunLessons,
}

impl<'plan> Forecast<'_, 'plan> {
    pub(super) fn steps(&self, tasks: Vec<&'plan Task>) -> Vec<Step<'plan>> {
        let plan = &self.compiled.plan;
        let mut attempts_left = max_attempts(&plan.config, self.options).unwrap_or(usize::MAX);
        let mut unmet = HashSet::new();
        let mut steps = Vec::new();
        for task in self.in_starting_order(tasks) {
            let record = self.record_of(task);
            let blocker = task.depends_on.iter().find(|id| unmet.contains(id));
            let is_spent =
                record.status == Status::Failed || record.attempts >= plan.max_attempts(task);
            let is_green = !record.status.is_passed() && self.is_green(task, record);
            let foreseen = if record.status.is_passed() {
                Foreseen::NoAttempt("it has passed".to_owned())
            } else if let Some(blocker) = blocker {
                unmet.insert(&task.id);
                Foreseen::NoAttempt(format!("it is blocked, unless {blocker} passes"))
            } else if is_spent {
                if !is_green {
                    unmet.insert(&task.id);
                }
                let why = "it has failed, and is only checked again; \
                           `--retry-failed` gives it new attempts";
                Foreseen::NoAttempt(why.to_owned())
            } else if attempts_left == 0 {
                Foreseen::NoAttempt("the budget of attempts may be spent by then".to_owned())
            } else {
                attempts_left -= usize::from(!is_green);
                self.attempt(task, record, is_green)
            };
            steps.push(Step { task, foreseen });
        }
        steps
    }

    fn record_of(&self, task: &Task) -> &TaskRecord {
        let record = self.record.task(task.id.as_str());
        record.expect("a reconciled record has every task of the plan")
    }

    fn jobs(&self) -> usize {
        self.options.all_jobs(&self.compiled.plan.config)
    }

    /// With several jobs, it supposes that they end in the order in which they started.
    fn in_starting_order(&self, tasks: Vec<&'plan Task>) -> Vec<&'plan Task> {
        if self.jobs() == 1 {
            return tasks;
        }
        let mut order = Vec::new();
        let mut open = Vec::new();
        for task in tasks {
            let record = self.record_of(task);
            if record.status.is_passed() {
                order.push(task);
            } else {
                open.push((task, Concurrency::of(record)));
            }
        }
        let mut schedule = Schedule::new(open, self.jobs());
        let mut running = VecDeque::new();
        loop {
            while let Some(task) = schedule.start_next() {
                order.push(task);
                running.push_back(task);
            }
            match running.pop_front() {
                Some(task) => schedule.finish(task),
                None => return order,
            }
        }
    }

    /// Whether the task's hints are known to hold without running anything, and that would do.
    fn is_green(&self, task: &Task, record: &TaskRecord) -> bool {
        let is_guarded = self.compiled.plan.config.enabled_integrity().is_some();
        let is_all_manual = task.own_hints().all(|hint| hint.check == Check::Manual);
        if record.attempts == 0 && (task.always_run || is_all_manual && is_guarded) {
            return false;
        }
        if record.needs_attempt() {
            return false;
        }
        let tree = DiskTree::new(self.project.workspace());
        let prd = RepoPath::new(self.compiled.prd.name()).ok();
        let holds = |hint: &Hint| match &hint.check {
            Check::File(check) => check.evaluate(&tree, prd.as_ref()).is_ok(),
            other => *other == Check::Manual,
        };
        task.hints().all(holds)
    }

    fn attempt(&self, task: &Task, record: &TaskRecord, is_green: bool) -> Foreseen {
        let plan = &self.compiled.plan;
        let nothing = CheckResults::default();
        let latest = record
            .latest_results()
            .filter(|_| record.has_work_to_judge());
        let red = latest.filter(|results| !results.is_green());
        let evidence = RoundEvidence {
            plan: Some(plan),
            ..RoundEvidence::of(latest.unwrap_or(&nothing))
        };
        let has_suite = match &record.integrity.baseline {
            Some(baseline) => !baseline.results.is_empty(),
            None => plan
                .config
                .enabled_integrity()
                .is_some_and(|it| !it.suites.is_empty()),
        };
        let mut findings = gates::findings(&evidence, Audience::Agent);
        findings.extend(reopening::for_agent(record, self.project));
        // Only trees are read, so the index is never written.
        let store = self.project.snapshot_store();
        let snapshots =
            Snapshots::new(self.project.workspace(), &store, store.join("unused.index"));
        let inheritance = Inheritance::of(
            plan,
            task,
            &|id| self.record.status(id),
            &|id| self.record.task(id.as_str()).cloned().unwrap_or_default(),
            Some(snapshots.trees()),
        );
        let prompt = Prompt {
            plan,
            task,
            workspace: self.project.workspace(),
            attempt: record.attempts + 1,
            is_in_copy: self.options.is_parallel(&self.compiled.plan.config)
                && !record.is_unfinished_in_place(),
            rules: gates::rules(&Rules {
                plan,
                task,
                clean_room: self.options.clean_room(&plan.config),
                has_suite,
                has_hidden_checks: self.hidden.is_some_and(|it| it.has(task)),
            }),
            inheritance,
            lessons: &self.lessons.for_prompt(plan, task, red),
            feedback: Feedback {
                last_attempt: record.iterations.last(),
                red,
                findings,
                diagnosis: red.and_then(|red| diagnosis::guidance(record, red)),
                left_out: None,
            },
        };
        let caveat = if is_green {
            Some("Its hints hold now. If they and the gates still do, it passes with no attempt.")
        } else if red.is_some() {
            Some("The feedback is from the last recorded checks. The run checks again first.")
        } else {
            None
        };
        Foreseen::Attempt {
            prompt: self.compiled.masked(&prompt.render(plan.provider(task))),
            caveat,
        }
    }
}

//! Which task starts when.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;
use std::thread;

use zurdo_compiler::{Task, TaskId};
use zurdo_host::git::Git;

use crate::run::Run;
use crate::state::{Status, TaskRecord};
use crate::{Cause, Error, Event, Observer, Result, locked};

/// Whom a job may run beside. Without this, tasks that edit one line would use up their attempts on each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    /// Its merge was refused twice, or its edits are in the user's tree already.
    Nobody,
    /// Its merge was refused once.
    NotItsLike,
    Anyone,
}

impl Company {
    fn of(record: &TaskRecord) -> Self {
        match record.unmerged.refused_calls {
            _ if record.is_unfinished_in_place() => Self::Nobody,
            0 => Self::Anyone,
            1 => Self::NotItsLike,
            _ => Self::Nobody,
        }
    }
}

struct Schedule<'a> {
    /// Longest remaining chain first, and then in the order of a sequential run.
    waiting: Vec<(&'a Task, Company)>,
    running: HashMap<&'a TaskId, Company>,
    unsettled: HashSet<&'a TaskId>,
    chains: HashMap<&'a TaskId, (Reverse<usize>, usize)>,
    jobs: usize,
}

impl<'a> Schedule<'a> {
    /// `tasks` are in dependency order.
    fn new(tasks: Vec<(&'a Task, Company)>, jobs: usize) -> Self {
        let mut lengths: HashMap<&TaskId, usize> = HashMap::new();
        let mut chains = HashMap::new();
        for (position, (task, _)) in tasks.iter().enumerate().rev() {
            let length = lengths.get(&task.id).map_or(1, |after| after + 1);
            chains.insert(&task.id, (Reverse(length), position));
            task.depends_on.iter().for_each(|id| {
                _ = lengths
                    .entry(id)
                    .and_modify(|it| *it = length.max(*it))
                    .or_insert(length)
            });
        }
        Self {
            unsettled: chains.keys().copied().collect(),
            waiting: tasks,
            running: HashMap::new(),
            chains,
            jobs,
        }
    }

    fn start_next(&mut self) -> Option<&'a Task> {
        let runs = |company| self.running.values().any(|it| *it == company);
        let is_ready = |(_, (task, company)): &(usize, &(&Task, Company))| {
            task.depends_on
                .iter()
                .all(|id| !self.unsettled.contains(id))
                && !(*company == Company::NotItsLike && runs(*company))
        };
        let ready = self.waiting.iter().enumerate().filter(is_ready);
        let (at, &(task, company)) =
            ready.min_by_key(|(_, (task, company))| (*company, self.chains[&task.id]))?;
        let room = if company == Company::Nobody || runs(Company::Nobody) {
            1
        } else {
            self.jobs
        };
        (self.running.len() < room).then(|| {
            self.waiting.swap_remove(at);
            self.running.insert(&task.id, company);
            task
        })
    }

    /// `again` is for a task that needs another job.
    fn end(&mut self, task: &'a Task, again: Option<Company>) {
        self.running.remove(&task.id);
        match again {
            Some(company) => self.waiting.push((task, company)),
            None => _ = self.unsettled.remove(&task.id),
        }
    }
}

struct InJob<'a> {
    task: &'a Task,
    observer: &'a dyn Observer,
}

impl Observer for InJob<'_> {
    fn observe(&self, event: &Event) {
        self.observer.observe(&Event::InJob {
            task: self.task,
            event,
        });
    }
}

impl Run<'_> {
    pub(in crate::run) fn work_side_by_side(&self, tasks: &[&Task], jobs: usize) -> Result<()> {
        let open = tasks
            .iter()
            .map(|task| (*task, self.record_of(task)))
            .filter(|(_, it)| !it.status.is_passed());
        let mut schedule = Schedule::new(
            open.map(|(task, record)| (task, Company::of(&record)))
                .collect(),
            jobs,
        );
        if schedule.waiting.is_empty() {
            return Ok(());
        }
        *locked(&self.crew.uncommitted) = Git::of(&self.site.workspace)
            .uncommitted()
            .map_err(Error::without_baseline)?;
        self.make_room_for_copies()?;
        self.frozen_guard
            .arm(self.site, None, self.site.latest_snapshot().as_ref())?;
        let mut positions: HashMap<&TaskId, usize> = HashMap::new();
        let (done, (sender, ended)) = (tasks.len() - schedule.waiting.len(), mpsc::channel());
        thread::scope(|scope| {
            loop {
                while let Some(task) = self
                    .reason_to_stop()
                    .is_none()
                    .then(|| schedule.start_next())
                    .flatten()
                {
                    let next = done + positions.len() + 1;
                    let started = Event::TaskStarted {
                        task,
                        position: *positions.entry(&task.id).or_insert(next),
                        of: tasks.len(),
                    };
                    let (sender, observer) = (
                        sender.clone(),
                        InJob {
                            task,
                            observer: self.observer,
                        },
                    );
                    observer.observe(&started);
                    scope.spawn(move || {
                        let job = || {
                            Run {
                                observer: &observer,
                                ..*self
                            }
                            .job(task)
                        };
                        let _ = sender.send((task, catch_unwind(AssertUnwindSafe(job))));
                    });
                }
                let Some((task, outcome)) = (!schedule.running.is_empty())
                    .then(|| ended.recv().ok())
                    .flatten()
                else {
                    break;
                };
                if let Err(panic) = outcome {
                    self.crew.halt(Error::new(
                        Cause::Io,
                        "a job panicked",
                        "run again to go on",
                    ));
                    resume_unwind(panic);
                }
                let record = self.record_of(task);
                schedule.end(
                    task,
                    matches!(record.status, Status::Pending | Status::InProgress)
                        .then(|| Company::of(&record)),
                );
            }
        });
        // A hint may have passed by way of a path into a copy, so the final sweep takes nothing as known.
        self.site.forget_verdicts();
        match self.crew.spoilt.get() {
            Some(_) => self.frozen_guard.disarm(None),
            None => self.guarded("in the working tree, outside any copy", || Ok(()))?,
        }
        self.stop_if_asked()
    }
}

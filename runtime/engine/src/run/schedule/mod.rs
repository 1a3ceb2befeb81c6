//! Which task of a parallel run starts when.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use zurdo_compiler::{Task, TaskId};

use crate::model::TaskRecord;

/// Which other jobs a job may run beside. Without this, tasks that edit one line would use up
/// their attempts on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Concurrency {
    /// Its merge was refused twice, or its edits are in the user's tree already.
    Alone,
    /// Its merge was refused once. It does not run beside another such task.
    RefusedOnce,
    Any,
}

impl Concurrency {
    pub(super) fn of(record: &TaskRecord) -> Self {
        if record.is_unfinished_in_place() {
            return Self::Alone;
        }
        match record.unmerged.refused_calls {
            0 => Self::Any,
            1 => Self::RefusedOnce,
            _ => Self::Alone,
        }
    }
}

/// The lowest starts first: the longest chain of dependents, and then the order of a run with one
/// job.
type Rank = (Reverse<usize>, usize);

pub(super) struct Schedule<'a> {
    waiting: Vec<(&'a Task, Concurrency)>,
    running: HashMap<&'a TaskId, Concurrency>,
    unfinished: HashSet<&'a TaskId>,
    ranks: HashMap<&'a TaskId, Rank>,
    jobs: usize,
}

impl<'a> Schedule<'a> {
    /// `tasks` are in dependency order.
    pub(super) fn new(tasks: Vec<(&'a Task, Concurrency)>, jobs: usize) -> Self {
        let mut longest_after: HashMap<&TaskId, usize> = HashMap::new();
        let mut ranks = HashMap::new();
        for (position, (task, _)) in tasks.iter().enumerate().rev() {
            let length = 1 + longest_after.get(&task.id).unwrap_or(&0);
            ranks.insert(&task.id, (Reverse(length), position));
            for dependency in &task.depends_on {
                let longest = longest_after.entry(dependency).or_default();
                *longest = length.max(*longest);
            }
        }
        Self {
            unfinished: ranks.keys().copied().collect(),
            waiting: tasks,
            running: HashMap::new(),
            ranks,
            jobs,
        }
    }

    /// `None` if no task can start until a job has ended.
    pub(super) fn start_next(&mut self) -> Option<&'a Task> {
        self.start_next_if(|_| true)
    }

    /// The same, if there is a place for the task that is next.
    pub(super) fn start_next_if(&mut self, has_place: impl Fn(&Task) -> bool) -> Option<&'a Task> {
        let ready = (0..self.waiting.len()).filter(|&index| self.is_ready(index));
        let index = ready.min_by_key(|&index| self.priority(index))?;
        let (task, concurrency) = self.waiting[index];
        let is_exclusive = concurrency == Concurrency::Alone || self.runs(Concurrency::Alone);
        let room = if is_exclusive { 1 } else { self.jobs };
        if self.running.len() >= room || !has_place(task) {
            return None;
        }
        self.waiting.swap_remove(index);
        self.running.insert(&task.id, concurrency);
        Some(task)
    }

    /// How many tasks lack nothing but a place.
    pub(super) fn ready_count(&self) -> usize {
        (0..self.waiting.len())
            .filter(|&index| self.is_ready(index))
            .count()
    }

    pub(super) fn has_running_jobs(&self) -> bool {
        !self.running.is_empty()
    }

    /// The task has passed, failed or been blocked.
    pub(super) fn finish(&mut self, task: &Task) {
        self.running.remove(&task.id);
        self.unfinished.remove(&task.id);
    }

    /// The task's job has ended, and it needs another.
    pub(super) fn requeue(&mut self, task: &'a Task, concurrency: Concurrency) {
        self.running.remove(&task.id);
        self.waiting.push((task, concurrency));
    }

    fn is_ready(&self, index: usize) -> bool {
        let (task, concurrency) = self.waiting[index];
        if concurrency == Concurrency::RefusedOnce && self.runs(Concurrency::RefusedOnce) {
            return false;
        }
        !task
            .depends_on
            .iter()
            .any(|id| self.unfinished.contains(id))
    }

    /// A task that must run alone comes first, or new jobs would keep it waiting for ever.
    fn priority(&self, index: usize) -> (Concurrency, Rank) {
        let (task, concurrency) = self.waiting[index];
        (concurrency, self.ranks[&task.id])
    }

    fn runs(&self, concurrency: Concurrency) -> bool {
        self.running.values().any(|it| *it == concurrency)
    }
}

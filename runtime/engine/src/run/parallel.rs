//! The loop over tasks that run side by side, in copies and on workers.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};

use zurdo_compiler::{Task, TaskId};

use super::context::RunContext;
use super::job::{self, FirstCopy, Job};
use super::schedule::{Concurrency, Schedule};
use super::workers::{self, Connection, Loss, Pool, Seat, Setup};
use super::{Options, work};
use crate::gates::copy_tools::Tools;
use crate::{Cause, Error, Result};

enum News<'a> {
    JobEndedHere(&'a Task),
    JobEndedThere(&'a Task, Seat<'a>, Result<Connection, Loss>),
    Launched(Seat<'a>, Result<Connection, Loss>),
    Panicked(Box<dyn std::any::Any + Send>),
}

/// What the threads of a parallel run share.
struct Shared<'a> {
    context: &'a RunContext<'a>,
    first_copy: FirstCopy,
    setup: Setup,
    /// Workers that are still starting are not needed any more.
    is_over: AtomicBool,
}

struct Dispatcher<'a> {
    shared: &'a Shared<'a>,
    schedule: Schedule<'a>,
    pool: Pool<'a>,
    local_jobs: usize,
    running_here: usize,
    /// Of the tasks that have started, counting those that had passed before.
    positions: HashMap<&'a TaskId, usize>,
    done_before: usize,
    total: usize,
    news: Sender<News<'a>>,
}

pub(super) fn run(context: &RunContext, tasks: &[&Task], options: &Options) -> Result<()> {
    let config = context.config();
    let mut open = Vec::new();
    for &task in tasks {
        let record = context.recorder().task(&task.id);
        if !record.status.is_passed() {
            open.push((task, Concurrency::of(&record)));
        }
    }
    if open.is_empty() {
        return Ok(());
    }
    let open_tasks = Vec::from_iter(open.iter().map(|(task, _)| *task));
    let tools = Tools::of(&context.checker(&context.user_tree.tree), &open_tasks, &[]);
    let shared = Shared {
        context,
        setup: Setup::of_run(context, &open_tasks, tools.clone()),
        first_copy: FirstCopy {
            tools: context.suites.is_none().then_some(tools),
            ..FirstCopy::default()
        },
        is_over: AtomicBool::new(false),
    };
    context.user_tree.begin_jobs()?;
    thread::scope(|scope| {
        let (news, inbox) = mpsc::channel();
        let mut dispatcher = Dispatcher {
            shared: &shared,
            done_before: tasks.len() - open.len(),
            total: tasks.len(),
            schedule: Schedule::new(open, options.all_jobs(config)),
            pool: Pool::new(config),
            local_jobs: options.jobs(config),
            running_here: 0,
            positions: HashMap::new(),
            news,
        };
        while dispatcher.start_what_can_start(scope) {
            dispatcher.hear(inbox.recv().expect("this thread holds a sender"));
        }
        shared.is_over.store(true, Ordering::Relaxed);
        dispatcher.pool.close(context);
    });
    context.user_tree.end_jobs()?;
    context.halt().check()
}

impl<'a> Dispatcher<'a> {
    /// Says whether there is anything to wait for.
    fn start_what_can_start(&mut self, scope: &'a Scope<'a, '_>) -> bool {
        let context = self.shared.context;
        while context.halt().check().is_ok()
            && let Some(task) = self.next_task()
        {
            self.start_job(task, scope);
        }
        let waiting = self.schedule.ready_count();
        if waiting == 0 || context.halt().check().is_err() {
            return self.schedule.has_running_jobs();
        }
        for seat in self.pool.seats_to_launch(waiting) {
            let shared = self.shared;
            self.spawn(scope, move || {
                let is_needless =
                    || shared.is_over.load(Ordering::Relaxed) || context.halt().check().is_err();
                let launched = seat.launch(context.recorder().project, &shared.setup, &is_needless);
                News::Launched(seat, launched)
            });
        }
        if self.schedule.has_running_jobs() {
            return true;
        }
        if self.pool.is_launching() {
            context.events().busy("waiting for a worker");
            return true;
        }
        context.halt().stop(self.pool.why_none_is_left());
        false
    }

    fn next_task(&mut self) -> Option<&'a Task> {
        let context = self.shared.context;
        let has_place = |task: &Task| {
            if must_stay_here(context, task) {
                self.running_here < self.local_jobs.max(1)
            } else {
                self.running_here < self.local_jobs || self.pool.has_idle()
            }
        };
        self.schedule.start_next_if(has_place)
    }

    fn start_job(&mut self, task: &'a Task, scope: &'a Scope<'a, '_>) {
        let context = self.shared.context;
        let next_position = self.done_before + self.positions.len() + 1;
        let position = *self.positions.entry(&task.id).or_insert(next_position);
        let job = Job {
            context: context.in_job(task),
            task,
            first_copy: &self.shared.first_copy,
        };
        work::announce_start(&job.context, task, position, self.total);
        if self.running_here >= self.local_jobs
            && !must_stay_here(context, task)
            && let Some((seat, connection)) = self.pool.take_idle()
        {
            return self.spawn(scope, move || {
                let connection = workers::run_job(&job, seat.worker, connection);
                News::JobEndedThere(task, seat, connection)
            });
        }
        self.running_here += 1;
        self.spawn(scope, move || {
            job.run(|| job.work_in_copy());
            News::JobEndedHere(task)
        });
    }

    fn spawn(&self, scope: &'a Scope<'a, '_>, work: impl FnOnce() -> News<'a> + Send + 'a) {
        let news = self.news.clone();
        scope.spawn(move || {
            let _ = news.send(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(News::Panicked));
        });
    }

    fn end_job(&mut self, task: &'a Task) {
        let record = self.shared.context.recorder().task(&task.id);
        if record.status.is_open() {
            self.schedule.requeue(task, Concurrency::of(&record));
        } else {
            self.schedule.finish(task);
        }
    }

    fn hear(&mut self, news: News<'a>) {
        let context = self.shared.context;
        match news {
            News::Launched(seat, launched) => self.pool.end_launch(seat, launched, context),
            News::JobEndedHere(task) => {
                self.running_here -= 1;
                self.end_job(task);
            }
            News::JobEndedThere(task, seat, connection) => {
                self.pool.end_job(seat, connection, context);
                self.end_job(task);
            }
            News::Panicked(panic) => {
                let error = Error::new(Cause::Io, "a job panicked", "run again to go on");
                context.halt().stop(error);
                resume_unwind(panic);
            }
        }
    }
}

/// Whether it is only to be blocked, is in the user's tree already, or leaves a server for its hints.
fn must_stay_here(context: &RunContext, task: &Task) -> bool {
    let recorder = context.recorder();
    let is_blocked = task
        .depends_on
        .iter()
        .any(|id| !recorder.status(id).is_passed());
    is_blocked || recorder.task(&task.id).is_unfinished_in_place() || job::needs_agents_server(task)
}

//! The workers of a run: which to launch, which are idle, and which to give up on.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::{Duration, Instant};

use zurdo_compiler::{Config, Worker};

use super::{Connection, Loss, Setup};
use crate::run::context::RunContext;
use crate::{Cause, Error, Project};

/// A seat is given up after so many losses with no job finished in between.
const MOST_LOSSES: u32 = 5;

/// One of a worker's `jobs`. Each has a launch of its own.
#[derive(Clone, Copy)]
pub(in crate::run) struct Seat<'a> {
    pub worker: &'a Worker,
    losses: u32,
    delay: Duration,
}

impl Seat<'_> {
    pub(in crate::run) fn launch(
        &self,
        project: &Project,
        setup: &Setup,
        is_needless: &dyn Fn() -> bool,
    ) -> Result<Connection, Loss> {
        let started = Instant::now();
        while started.elapsed() < self.delay {
            if is_needless() {
                return Err(Loss::NotNeeded);
            }
            thread::sleep(Duration::from_millis(50));
        }
        Connection::launch(project, self.worker, setup, is_needless)
    }
}

#[derive(Default)]
pub(in crate::run) struct Pool<'a> {
    free: Vec<Seat<'a>>,
    idle: Vec<(Seat<'a>, Connection)>,
    /// How many launches are under way, by the worker's name.
    launching: HashMap<&'a str, usize>,
    /// The names of the workers that have answered in this run.
    known_to_work: HashSet<&'a str>,
    /// Seats of the others, whose launch has failed. A server may have refused only so many at once.
    doubtful: Vec<Seat<'a>>,
    last_loss: Option<Error>,
}

impl<'a> Pool<'a> {
    pub(in crate::run) fn new(config: &'a Config) -> Self {
        let mut pool = Self::default();
        for worker in &config.workers {
            let seat = Seat {
                worker,
                losses: 0,
                delay: Duration::ZERO,
            };
            pool.free.extend(vec![seat; worker.jobs]);
        }
        pool
    }

    /// Each worker is asked for all of the `waiting` tasks, since any of them may be held in a queue.
    pub(in crate::run) fn seats_to_launch(&mut self, waiting: usize) -> Vec<Seat<'a>> {
        let wanted = waiting.saturating_sub(self.idle.len());
        let is_wanted = |seat: &mut Seat<'a>| {
            let launching = self.launching.entry(&seat.worker.name).or_default();
            let is_wanted = *launching < wanted;
            *launching += usize::from(is_wanted);
            is_wanted
        };
        self.free.extract_if(.., is_wanted).collect()
    }

    pub(in crate::run) fn is_launching(&self) -> bool {
        self.launching.values().any(|count| *count > 0)
    }

    pub(in crate::run) fn has_idle(&self) -> bool {
        !self.idle.is_empty()
    }

    /// The one that has worked last, whose copy is the warmest.
    pub(in crate::run) fn take_idle(&mut self) -> Option<(Seat<'a>, Connection)> {
        self.idle.pop()
    }

    pub(in crate::run) fn end_launch(
        &mut self,
        seat: Seat<'a>,
        launched: Result<Connection, Loss>,
        context: &RunContext,
    ) {
        let name = seat.worker.name.as_str();
        *self.launching.entry(name).or_insert(1) -= 1;
        match launched {
            Ok(connection) => {
                self.known_to_work.insert(name);
                let others = self.doubtful.extract_if(.., |it| it.worker.name == name);
                self.free.extend(others);
                self.idle.insert(0, (seat, connection));
            }
            Err(loss) => self.lose(seat, loss, context),
        }
    }

    pub(in crate::run) fn end_job(
        &mut self,
        mut seat: Seat<'a>,
        connection: Result<Connection, Loss>,
        context: &RunContext,
    ) {
        match connection {
            Ok(connection) => {
                seat.losses = 0;
                self.idle.push((seat, connection));
            }
            Err(loss) => self.lose(seat, loss, context),
        }
    }

    fn lose(&mut self, mut seat: Seat<'a>, loss: Loss, context: &RunContext) {
        let name = seat.worker.name.as_str();
        seat.losses += 1;
        let mut fate = "dropped";
        let error = match loss {
            Loss::NotNeeded => return,
            Loss::Unfit(error) => error,
            Loss::Gone(error) => {
                // The first new launch comes at once, and each later one after twice the wait.
                seat.delay = context
                    .config()
                    .retry
                    .backoff
                    .saturating_mul((1 << seat.losses) / 4);
                if !self.known_to_work.contains(name) {
                    self.doubtful.push(seat);
                } else if seat.losses < MOST_LOSSES {
                    self.free.push(seat);
                    fate = "lost, and is launched again";
                }
                error
            }
        };
        let message = format!("a job of the worker `{name}` is {fate}: {}", error.message);
        let help = format!("no attempt was used; {}", error.help);
        context.events().warn_once(&message, &help);
        let message = format!(
            "no worker is left; the last was `{name}`: {}",
            error.message
        );
        self.last_loss = Some(Error::new(Cause::WorkerFailed, message, error.help));
    }

    pub(in crate::run) fn why_none_is_left(&self) -> Error {
        let unknown = || {
            Error::new(
                Cause::WorkerFailed,
                "no worker is left",
                "try `zurdo doctor`",
            )
        };
        let mut error = self.last_loss.clone().unwrap_or_else(unknown);
        error.help += "; or give `--jobs 1` to go on here";
        error
    }

    /// All clean up at the same time.
    pub(in crate::run) fn close(mut self, context: &RunContext) {
        for (_, connection) in &mut self.idle {
            connection.hang_up();
        }
        for (_, connection) in self.idle {
            context.events().busy("waiting for the workers to clean up");
            connection.await_clean_up(context.halt().interrupts);
        }
    }
}

//! One job on a worker, as the coordinator follows it: from the assignment to the last word.

use std::time::{Duration, Instant};

use zurdo_compiler::{Task, Worker};
use zurdo_host::git::Trees;

use super::admission::Admission;
use super::books::Books;
use super::calls::Calls;
use super::protocol::{FromWorker, Problem, Standing, ToWorker, trees_in_all, trees_of};
use super::{Connection, Failure, Loss, assignment, merging};
use crate::model::{Status, TaskRecord, Work};
use crate::run::context::RunContext;
use crate::run::job::Job;
use crate::{Cause, Error, Result, RunEvent};

const FAILED_THERE: &str = "a task has failed on a worker, which has no file that git ignores, \
                            nothing from outside the root, and none of your history or variables";
const TRY_IT_HERE: &str =
    "if its checks need those, run it here with `--jobs 1 --config 'worker=[]' --retry-failed`";
/// A job merges again only when it falls back on its earlier work.
const MOST_MERGES: u32 = 2;
/// For a worker that is told to stop at once, to send the work that it has.
const TIME_TO_STOP: Duration = Duration::from_secs(8);

struct RemoteJob<'a> {
    context: &'a RunContext<'a>,
    task: &'a Task,
    trees: &'a Trees,
    connection: &'a mut Connection,
    books: Books<'a>,
    merges: u32,
    has_asked_to_stop: bool,
    /// When the worker was told to stop at once.
    stopped_at: Option<Instant>,
}

/// Returns the connection, if it is fit for another job.
pub(in crate::run) fn run_job(
    job: &Job,
    worker: &Worker,
    mut connection: Connection,
) -> Result<Connection, Loss> {
    let Job { context, task, .. } = job;
    let trees = context
        .user_tree
        .tree
        .trees()
        .expect("a parallel run is in git");
    let mut loss = None;
    job.run(|| {
        context.events().emit(RunEvent::Placed {
            task_id: task.id.to_string(),
            worker: worker.name.clone(),
        });
        let mut remote = RemoteJob {
            context,
            task,
            trees,
            connection: &mut connection,
            books: Books {
                calls: Calls::new(&context.agents, task),
                admission: Admission {
                    context,
                    task,
                    trees,
                    worker: &worker.name,
                    verdict: None,
                    attempt_call: None,
                    has_work_started: false,
                },
            },
            merges: 0,
            has_asked_to_stop: false,
            stopped_at: None,
        };
        let followed = remote.follow(&worker.name);
        let closed = remote.books.close();
        match followed {
            Ok(()) => {}
            Err(Failure::Worker(lost)) => loss = Some(lost),
            Err(Failure::Run(error)) => {
                loss = Some(Loss::NotNeeded);
                return Err(error);
            }
        }
        closed
    });
    match loss {
        None => Ok(connection),
        Some(loss @ Loss::Gone(_)) => Err(loss),
        Some(loss) => {
            connection.hang_up();
            if matches!(loss, Loss::NotNeeded) {
                connection.await_clean_up(context.halt().interrupts);
            }
            Err(loss)
        }
    }
}

impl RemoteJob<'_> {
    fn follow(&mut self, name: &str) -> Result<(), Failure> {
        let before = progress(&self.record());
        assignment::send(self.context, self.task, self.trees, self.connection)?;
        loop {
            self.pass_on_halt()?;
            let Some((message, data)) = self.connection.next()? else {
                continue;
            };
            match message {
                FromWorker::Event(event) => self.show(*event, name),
                FromWorker::Transcript { call, extension } => {
                    self.books.calls.append(&call, &extension, data)?
                }
                FromWorker::Save {
                    changes,
                    usd,
                    outages,
                } => {
                    self.books.calls.charge(usd);
                    let agents = &self.context.agents;
                    agents.availability.hear_of(outages, agents.config());
                    self.take_pack(&data)?;
                    let trees = trees_in_all(&changes);
                    let refusal = self.books.save(changes)?.map(Problem::from);
                    self.connection.know(trees);
                    let standing = Standing::of(self.context);
                    self.send(&ToWorker::Saved { refusal, standing });
                }
                FromWorker::Merge { work, is_worked_on } => {
                    self.take_pack(&data)?;
                    self.merge(work, is_worked_on)?;
                }
                FromWorker::Ended {
                    problem: Some(problem),
                    fruitless,
                } => {
                    return Err(self.take_problem(problem.into(), fruitless, name));
                }
                FromWorker::Ended { problem: None, .. } => {
                    let record = self.record();
                    if record.status.is_open() && progress(&record) <= before {
                        return Err(Loss::breach("the end of a job that had done nothing").into());
                    }
                    if record.status == Status::Failed {
                        self.context.events().warn_once(FAILED_THERE, TRY_IT_HERE);
                    }
                    return Ok(());
                }
                FromWorker::Ready(_) => return Err(Loss::breach("a second handshake").into()),
            }
        }
    }

    fn record(&self) -> TaskRecord {
        self.context.recorder().task(&self.task.id)
    }

    fn send(&self, message: &ToWorker) {
        self.connection.outbox.send(message, Vec::new());
    }

    fn pass_on_halt(&mut self) -> Result<()> {
        let halt = self.context.halt();
        if let Err(reason) = halt.check_urgent() {
            match self.stopped_at {
                Some(time) if time.elapsed() > TIME_TO_STOP => return Err(reason),
                Some(_) => {}
                None => {
                    self.stopped_at = Some(Instant::now());
                    self.send(&ToWorker::Stop { at_once: true });
                }
            }
        } else if halt.check().is_err() && !self.has_asked_to_stop {
            self.has_asked_to_stop = true;
            self.send(&ToWorker::Stop { at_once: false });
        }
        Ok(())
    }

    /// Passes on the events that describe this job's work. Those that announce a verdict are made here.
    fn show(&self, mut event: RunEvent, worker: &str) {
        if event
            .task_id()
            .is_some_and(|id| id != self.task.id.as_str())
        {
            return;
        }
        match &mut event {
            RunEvent::Warning { message, .. } => *message = format!("on {worker}: {message}"),
            RunEvent::AgentCompleted { call, .. } => {
                let Some(own) = self.books.calls.of_agent() else {
                    return;
                };
                call.stdout_path = own.files.file("out");
                call.stderr_path = own.files.file("err");
            }
            RunEvent::Note(_)
            | RunEvent::Busy(_)
            | RunEvent::AttemptStarted { .. }
            | RunEvent::ProviderSwitched { .. }
            | RunEvent::AgentInvoked { .. }
            | RunEvent::AgentStep(_)
            | RunEvent::Waiting { .. }
            | RunEvent::GateStarted(_)
            | RunEvent::GateEnded
            | RunEvent::HintStarted(_)
            | RunEvent::HintChecked { .. }
            | RunEvent::Judged { .. }
            | RunEvent::OutOfTree { .. }
            | RunEvent::TaskStalled { .. }
            | RunEvent::Diagnosed { .. } => {}
            _ => return,
        }
        self.context.events().emit(event);
    }

    fn take_pack(&self, pack: &[u8]) -> Result<(), Loss> {
        let taken = self.trees.add_untrusted_pack(pack);
        taken.map_err(|error| Loss::breach(format!("files that git refuses: {error}")))
    }

    fn merge(&mut self, work: Option<Work>, is_worked_on: bool) -> Result<(), Failure> {
        self.merges += 1;
        if self.merges > MOST_MERGES || self.books.admission.is_merged() {
            return Err(Loss::breach("more merges than a job makes").into());
        }
        let trees = trees_of(work.clone());
        if !trees.iter().all(|id| self.trees.is_tree(id)) {
            return Err(Loss::breach("the name of a tree without the tree").into());
        }
        self.connection.know(trees);
        let Self { context, task, .. } = *self;
        let verdict = if let Some(work) = &work
            && let Some(refusal) = merging::refusal_of_paths(context, task, self.trees, work)?
        {
            Ok(refusal)
        } else {
            merging::try_out(context, task, work.as_ref(), is_worked_on)
        };
        let answer = match verdict {
            Ok(verdict) => Ok(self.books.admission.verdict.insert(verdict).result.clone()),
            Err(reason) => {
                // The worker is let end its job in good order, so that its work is kept.
                self.context.halt().stop(reason.clone());
                Err(reason.into())
            }
        };
        self.send(&ToWorker::Merged(answer));
        Ok(())
    }

    /// What is about the whole run stops it. Anything else is taken for a fault of that machine.
    fn take_problem(
        &self,
        mut error: Error,
        fruitless: Vec<(String, usize)>,
        worker: &str,
    ) -> Failure {
        if let Err(reason) = self.context.halt().check() {
            return Failure::Run(reason);
        }
        let is_fruitless = !fruitless.is_empty();
        for (id, count) in fruitless {
            if let Some(task) = self.context.plan().task(&id) {
                self.context.agents.fruitless.owe(&task.id, count);
            }
        }
        match error.cause {
            Cause::BudgetSpent => Failure::Run(error),
            Cause::Interrupted | Cause::Terminated => {
                let help = "if a scheduler has stopped it, give it more time in its `launch`";
                Loss::Gone(Error::new(
                    Cause::WorkerFailed,
                    "a signal has stopped it",
                    help,
                ))
                .into()
            }
            cause
                if cause == Cause::UnknownModel
                    || is_fruitless && cause == Cause::ProviderUnavailable =>
            {
                error.message = format!("on {worker}: {}", error.message);
                Failure::Run(error)
            }
            _ => Loss::Unfit(error).into(),
        }
    }
}

/// It grows with each job that leaves its task open, so no worker can keep a task going for ever.
fn progress(record: &TaskRecord) -> (u32, u32, bool) {
    (
        record.attempts,
        record.unmerged.refused_calls,
        record.unmerged.refusal.is_some(),
    )
}

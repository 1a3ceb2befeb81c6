//! `zurdo worker`: the handshake, and then one job after another until the coordinator hangs up.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use zurdo_compiler::{Config, Provider};
use zurdo_host::Interrupts;

use super::checkout::Checkout;
use super::link::{GREETING, Inbox, Incoming, Outbox};
use super::protocol::{Assignment, FromWorker, RunSetup, Setup, ToWorker, VERSION};
use super::uplink::{Line, Uplink};
use crate::advice::RunLessons;
use crate::advice::lessons::Library;
use crate::agent::{Agents, Fruitless, find_cli};
use crate::error::Writing;
use crate::gates::{Checker, ServiceTurns};
use crate::model::{Events, Halt, Status, TaskRecord};
use crate::project::RepositoryWatch;
use crate::run::context::RunContext;
use crate::run::job::{FirstCopy, Job};
use crate::run::preflight::Preflight;
use crate::run::{Options, series, suites};
use crate::state::{Locks, Purpose, Recorder, RunRecord, StateFolder};
use crate::worktree::{UserTree, sandbox};
use crate::{Cause, Compiled, Error, Prd, Project, Result};

/// Until the coordinator has said how long.
const FIRST_SILENCE: Duration = Duration::from_secs(60);
const TIME_FOR_LAST_WORDS: Duration = Duration::from_secs(2);
const TRANSCRIPT_PAUSE: Duration = Duration::from_millis(100);

/// Does tasks for the run that is at the other end of `input` and `output`.
pub fn serve(
    input: impl Read + Send + 'static,
    mut output: impl Write + Send + 'static,
    interrupts: &Interrupts,
) -> Result<()> {
    // A login's banner may lack its last line break.
    let greeting = format!("\n{GREETING}{VERSION}\n");
    output
        .write_all(greeting.as_bytes())
        .writing("stdout".as_ref())?;
    let outbox = Arc::new(Outbox::open(output));
    let line = Line {
        outbox: Arc::clone(&outbox),
        inbox: Mutex::new(listen(input, interrupts.clone())),
    };
    let served = shake_hands(line, interrupts);
    outbox.close(TIME_FOR_LAST_WORDS);
    served
}

/// The work is stopped at once when the coordinator is gone.
fn listen(
    input: impl Read + Send + 'static,
    interrupts: Interrupts,
) -> mpsc::Receiver<(ToWorker, Vec<u8>)> {
    let (sender, messages) = mpsc::channel();
    let inbox = Inbox::open(input, false);
    thread::spawn(move || {
        let mut patience = FIRST_SILENCE;
        let mut is_stopped_by_run = false;
        loop {
            match inbox.next() {
                Incoming::Message(ToWorker::Stop { at_once: false }, _) => interrupts.stop_soon(),
                Incoming::Message(ToWorker::Stop { at_once: true }, _) => {
                    is_stopped_by_run = true;
                    interrupts.stop_now();
                }
                Incoming::Message(message, data) => {
                    if let ToWorker::Setup { silence, .. } = message {
                        patience = silence;
                    }
                    let _ = sender.send((message, data));
                }
                // Whoever has sent a signal will not wait for long.
                Incoming::Quiet if interrupts.urgent().is_some() && !is_stopped_by_run => return,
                Incoming::Quiet if inbox.silence() < patience => {}
                _ => return interrupts.stop_now(),
            }
        }
    });
    messages
}

fn shake_hands(line: Line, interrupts: &Interrupts) -> Result<()> {
    let Ok((ToWorker::Setup { setup, .. }, _)) = line.receive() else {
        return Ok(());
    };
    let prepared = prepare(&setup);
    let problem = prepared.as_ref().err().map(|error| error.clone().into());
    line.outbox.send(&FromWorker::Ready(problem), Vec::new());
    let (checkout, compiled) = prepared.map_err(as_own_failure)?;
    let (Some(run), Some(compiled)) = (&setup.run, &compiled) else {
        return Ok(());
    };
    let uplink = Arc::new(Uplink::new(
        line,
        Arc::clone(&compiled.plan.config),
        run.limits,
        checkout.trees().clone(),
        StateFolder::of(&checkout.project, &compiled.prd)
            .path()
            .to_owned(),
    ));
    let server = Server {
        checkout: &checkout,
        compiled,
        run,
        uplink: &uplink,
        fruitless: Fruitless::default(),
        interrupts,
    };
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                uplink.send_transcripts();
                thread::sleep(TRANSCRIPT_PAUSE);
            }
        });
        let served = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| server.serve()));
        is_over.store(true, Ordering::Relaxed);
        let served = served.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served
            .inspect_err(|error| server.end_job(Some(error.clone())))
            .map_err(as_own_failure)
    })
}

fn as_own_failure(error: Error) -> Error {
    Error::new(Cause::WorkerFailed, error.message, error.help)
}

/// Finds what would stop every task here.
fn prepare(setup: &Setup) -> Result<(Checkout, Option<Compiled>)> {
    let checkout = Checkout::create(setup)?;
    let project = &checkout.project;
    let Some(run) = &setup.run else {
        let (config, _) = project.config_from(Some(setup.config.as_bytes()))?;
        require_clis(&config, config.executors(), project)?;
        return Ok((checkout, None));
    };
    let prd = Prd::locate(project, &project.root().join(&run.prd_name));
    let mut compiled =
        project.compile_received(prd, run.prd.as_bytes(), setup.config.as_bytes())?;
    if run.has_sandbox {
        compiled.use_sandbox();
    }
    let plan = &compiled.plan;
    let tasks = Vec::from_iter(run.tasks.iter().filter_map(|id| plan.task(id)));
    series::require_variables(plan, &tasks)?;
    require_clis(&plan.config, plan.providers_of(tasks), project)?;
    Ok((checkout, Some(compiled)))
}

/// A program that is named by a path from the root comes with the tree.
fn require_clis(config: &Config, providers: Vec<&Provider>, project: &Project) -> Result<()> {
    for provider in providers {
        if provider.cli.starts_with('/') || !provider.cli.contains('/') {
            find_cli(config, provider, project.workspace()).map_err(|error| {
                let help = format!(
                    "install it on that machine, on the PATH that the worker's `launch` gives, or \
                     name it with `providers.{}.cli`",
                    provider.name
                );
                Error::new(error.cause, error.message, help)
            })?;
        }
    }
    Ok(())
}

struct Server<'a> {
    checkout: &'a Checkout,
    compiled: &'a Compiled,
    run: &'a RunSetup,
    uplink: &'a Arc<Uplink>,
    fruitless: Fruitless,
    interrupts: &'a Interrupts,
}

impl Server<'_> {
    /// It is a run of its own in the checkout, but for who keeps the record and makes the merges.
    fn serve(&self) -> Result<()> {
        let Self {
            checkout,
            compiled,
            interrupts,
            ..
        } = *self;
        let project = &checkout.project;
        let config = &compiled.plan.config;
        let events = Events::new(&**self.uplink, Some(&compiled.plan));
        let Some(first) = self.next_assignment()? else {
            return Ok(());
        };
        let workspace = sandbox::workspace(project, compiled, Vec::new(), interrupts)?;
        let checker = Checker::new(compiled, &workspace, interrupts, &events);
        checkout.complete(&checker, compiled, &first.tree, None)?;

        let options = Options {
            clean_room: self.run.has_tree_clean_room,
            ..Options::default()
        };
        let repository = RepositoryWatch::start(project, false);
        let preflight = Preflight {
            project,
            compiled,
            options: &options,
            tasks: &[],
            workspace: &workspace,
            interrupts,
            events: events.clone(),
            position: repository.position(),
            reset: true,
        };
        let folder = StateFolder::of(project, &compiled.prd);
        let lock = Locks::of(project).acquire(&folder, Purpose::Run)?;
        let ready = preflight.run(folder, lock)?;
        let store = &ready.store;
        let halt = Halt::new(interrupts);
        let user_tree = UserTree::new(
            ready.tree,
            ready.frozen_guard,
            project,
            &store.folder,
            &halt,
            &repository,
        );
        user_tree.copies.use_folder(&checkout.folder_of_copies());
        let suites = suites::open(project, compiled, &options, store, &user_tree)?;
        let context = RunContext {
            agents: Agents {
                budget: &self.uplink.budget,
                availability: &self.uplink.availability,
                fruitless: &self.fruitless,
                halt: &halt,
                recorder: Recorder {
                    store,
                    project,
                    compiled,
                    events: events.clone(),
                    repository: &repository,
                },
            },
            user_tree: &user_tree,
            lessons: &RunLessons::new(Library::load(project, &config.reason)),
            service_turns: &ServiceTurns::new(config),
            clean_room: options.clean_room(config),
            commits: false,
            suites: suites.as_ref(),
            hidden: None,
            uplink: Some(self.uplink),
        };
        let first_copy = FirstCopy {
            tools: Some(self.run.tools.clone()),
            ..FirstCopy::default()
        };

        let mut assignment = first;
        loop {
            let earlier = assignment.tree.clone();
            self.do_job(&context, &first_copy, assignment)?;
            self.end_job(None);
            let Some(next) = self.next_assignment()? else {
                return Ok(());
            };
            checkout.complete(&checker, compiled, &next.tree, Some(&earlier))?;
            assignment = next;
        }
    }

    /// `None` if the coordinator has hung up. Otherwise the checkout has the task's tree.
    fn next_assignment(&self) -> Result<Option<Assignment>> {
        let Ok((ToWorker::Task(assignment), pack)) = self.uplink.line.receive() else {
            return Ok(None);
        };
        self.checkout.receive(&assignment, &pack)?;
        Ok(Some(*assignment))
    }

    fn do_job(
        &self,
        context: &RunContext,
        first_copy: &FirstCopy,
        assignment: Assignment,
    ) -> Result<()> {
        let id = &assignment.task_id;
        let task = context
            .plan()
            .task(id)
            .ok_or(Error::unknown_task(id, [].into_iter()))?;
        let mut records = vec![(id.clone(), assignment.record.clone())];
        for id in &assignment.finished {
            let passed = TaskRecord {
                status: Status::Passed,
                ..TaskRecord::default()
            };
            records.push((id.clone(), passed));
        }
        let recorder = context.recorder();
        recorder
            .store
            .follow(self.uplink.clone(), RunRecord::of_tasks(records));
        self.uplink.begin(assignment);
        let job = Job {
            context: context.clone(),
            task,
            first_copy,
        };
        job.work_in_copy()?;
        recorder.flush()?;
        context.user_tree.inspect_after_job(task, true)
    }

    fn end_job(&self, problem: Option<Error>) {
        let owed = self.fruitless.attempts_owed().into_iter();
        let ended = FromWorker::Ended {
            problem: problem.map(Into::into),
            fruitless: owed.map(|(id, count)| (id.to_string(), count)).collect(),
        };
        self.uplink.line.outbox.send(&ended, Vec::new());
    }
}

//! One running worker, as the coordinator sees it: its launch, its handshake and its end.

use std::io::Read;
use std::process::ChildStderr;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use zurdo_compiler::Worker;
use zurdo_host::git::TreeId;
use zurdo_host::process::{Command, Leftovers};
use zurdo_host::{Interrupts, Tail, locked, printable};

use super::Loss;
use super::link::{Inbox, Incoming, Outbox};
use super::protocol::{FromWorker, Setup, ToWorker, VERSION};
use crate::{Cause, Error, Project};

const STDERR_BYTES: usize = 600;
/// For a worker to delete its folder, which may hold several builds.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(300);
/// For one that is dropped, and may be no zurdo at all.
const TIME_TO_LEAVE: Duration = Duration::from_secs(10);
const TIME_FOR_LAST_WORDS: Duration = Duration::from_millis(300);

pub(crate) struct Connection {
    pub(super) outbox: Outbox,
    inbox: Inbox<FromWorker>,
    silence: Duration,
    /// What it printed before its greeting.
    pub banner: String,
    /// The trees that both sides have.
    pub(super) known: Vec<TreeId>,
    stderr: Arc<Mutex<Tail>>,
    stderr_reader: JoinHandle<()>,
    hung_up_at: Option<Instant>,
    _processes: Leftovers,
}

impl Connection {
    /// Waits for as long as the worker is in a queue, or until `gives_up`.
    pub(crate) fn launch(
        project: &Project,
        worker: &Worker,
        setup: &Setup,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<Self, Loss> {
        let mut connection = Self::start(project, worker)?;
        connection.await_greeting(gives_up)?;
        let setup = ToWorker::Setup {
            setup: Box::new(setup.clone()),
            silence: worker.silence,
        };
        connection.outbox.send(&setup, Vec::new());
        loop {
            match connection.next()? {
                None => {}
                Some((FromWorker::Ready(None), _)) => return Ok(connection),
                Some((FromWorker::Ready(Some(problem)), _)) => {
                    connection.hang_up();
                    return Err(Loss::Unfit(problem.into()));
                }
                Some(_) => return Err(Loss::breach("something else before it was ready")),
            }
        }
    }

    fn start(project: &Project, worker: &Worker) -> Result<Self, Loss> {
        let (program, arguments) = worker.launch.split_first().expect("the config has one");
        let command = Command::new(program, project.workspace())
            .args(arguments)
            .args([&worker.program, "worker"]);
        let duplex = command.start_duplex().map_err(|error| {
            let message = format!("cannot start `{program}`: {error}");
            Loss::Unfit(Error::new(
                Cause::WorkerFailed,
                message,
                "install it, or mend the worker's `launch`",
            ))
        })?;
        let stderr = Arc::new(Mutex::new(Tail::new(STDERR_BYTES)));
        Ok(Self {
            outbox: Outbox::open(duplex.stdin),
            inbox: Inbox::open(duplex.stdout, true),
            silence: worker.silence,
            banner: String::new(),
            known: Vec::new(),
            stderr_reader: keep_end(duplex.stderr, Arc::clone(&stderr)),
            stderr,
            hung_up_at: None,
            _processes: duplex.processes,
        })
    }

    fn await_greeting(&mut self, gives_up: &dyn Fn() -> bool) -> Result<(), Loss> {
        let help = format!(
            "try its `launch` and `program` in a shell; they must start zurdo {VERSION} there, with no question and no terminal"
        );
        let unfit = |message: String| Loss::Unfit(Error::new(Cause::WorkerFailed, message, &help));
        loop {
            match self.inbox.next() {
                Incoming::Quiet if gives_up() => return Err(Loss::NotNeeded),
                Incoming::Quiet => {}
                Incoming::Greeting { version, banner } if version == VERSION => {
                    self.banner = banner;
                    return Ok(());
                }
                Incoming::Greeting { version, .. } => {
                    let message = format!("it has zurdo {version}, and this is {VERSION}");
                    let help =
                        "install the same version there, or name it with the worker's `program`";
                    return Err(Loss::Unfit(Error::new(Cause::WorkerFailed, message, help)));
                }
                Incoming::Garbage(what) => {
                    return Err(unfit(format!("it printed {what}{}", self.last_words())));
                }
                Incoming::Closed | Incoming::Message(..) => {
                    let message =
                        format!("it ended before zurdo started there{}", self.last_words());
                    return Err(Loss::Gone(Error::new(Cause::WorkerFailed, message, help)));
                }
            }
        }
    }

    /// Notes that both sides have these trees.
    pub(super) fn know(&mut self, trees: Vec<TreeId>) {
        for tree in trees {
            if !self.known.contains(&tree) {
                self.known.push(tree);
            }
        }
    }

    /// `None` if there is nothing yet.
    pub(super) fn next(&mut self) -> Result<Option<(FromWorker, Vec<u8>)>, Loss> {
        let gone = |message: String| {
            let help = "look at that machine, and at the way to it";
            Err(Loss::Gone(Error::new(Cause::WorkerFailed, message, help)))
        };
        match self.inbox.next() {
            Incoming::Message(message, data) => Ok(Some((message, data))),
            Incoming::Quiet if self.inbox.silence() < self.silence => Ok(None),
            Incoming::Quiet => gone(format!(
                "it has been silent for {} s",
                self.silence.as_secs()
            )),
            Incoming::Closed => gone(format!("it has died{}", self.last_words())),
            Incoming::Garbage(what) => Err(Loss::breach(what)),
            Incoming::Greeting { .. } => Err(Loss::breach("a second greeting")),
        }
    }

    /// Tells it that there are no more tasks. Dropping this then waits for it to clean up.
    pub(crate) fn hang_up(&mut self) {
        self.outbox.close(Duration::ZERO);
        self.hung_up_at = Some(Instant::now());
    }

    /// For one that has been hung up on after good work, for as long as it shows signs of life.
    pub(super) fn await_clean_up(&self, interrupts: &Interrupts) {
        let gives_up = || interrupts.urgent().is_some() || self.inbox.silence() > self.silence;
        self.wait_for_its_end(Instant::now() + TIME_TO_CLEAN_UP, &gives_up);
    }

    fn last_words(&self) -> String {
        self.wait_for_its_end(Instant::now() + TIME_FOR_LAST_WORDS, &|| false);
        match printable(locked(&self.stderr).text().trim()) {
            text if text.is_empty() => text,
            text => format!(": {text}"),
        }
    }

    fn wait_for_its_end(&self, deadline: Instant, gives_up: &dyn Fn() -> bool) {
        while !self.stderr_reader.is_finished() && !gives_up() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.outbox.close(Duration::ZERO);
        if let Some(time) = self.hung_up_at {
            self.wait_for_its_end(time + TIME_TO_LEAVE, &|| false);
        }
    }
}

/// The thread ends when the last of the launch's processes has.
fn keep_end(mut stderr: ChildStderr, tail: Arc<Mutex<Tail>>) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = stderr.read(&mut buffer) {
            locked(&tail).push(&buffer[..count]);
        }
    })
}

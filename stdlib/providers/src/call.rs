//! One call of an agent CLI, from its arguments to its outcome.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use zurdo_host::files::AppendFile;
use zurdo_host::process::{Command, Ending, Finished, Listener, Stream};
use zurdo_host::{Interrupts, Tail, TempFolder, Workspace};

use crate::conversation::Conversation;
use crate::event::{Failure, FailureClass, Step};
use crate::reader::{Outcome, Reader};
use crate::{McpServer, Provider, adapters};

/// How long a CLI may take to exit after its final event.
const LINGER: Duration = Duration::from_secs(5);
/// How many bytes from the end of stderr an outcome keeps.
const STDERR_KEPT: usize = 2048;

/// Why a model is called. Only the executor gets tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'a> {
    Executor {
        task_id: &'a str,
        attempt: u32,
    },
    /// Asks whether the model answers at all.
    Probe,
    Analyzer {
        task_id: Option<&'a str>,
    },
    Reasoner {
        task_id: &'a str,
        attempt: u32,
    },
    Reviewer {
        task_id: &'a str,
    },
}

impl<'a> Role<'a> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Executor { .. } => "executor",
            Self::Probe => "probe",
            Self::Analyzer { .. } => "analyzer",
            Self::Reasoner { .. } => "reasoner",
            Self::Reviewer { .. } => "reviewer",
        }
    }

    pub fn is_executor(self) -> bool {
        matches!(self, Self::Executor { .. })
    }

    /// The task and the attempt that the call is about.
    pub fn subject(self) -> (Option<&'a str>, Option<u32>) {
        match self {
            Self::Executor { task_id, attempt } | Self::Reasoner { task_id, attempt } => {
                (Some(task_id), Some(attempt))
            }
            Self::Analyzer { task_id } => (task_id, None),
            Self::Reviewer { task_id } => (Some(task_id), None),
            Self::Probe => (None, None),
        }
    }
}

/// What can be shown while a call is under way.
#[derive(Clone, Copy, Debug)]
pub enum Live<'a> {
    /// Stdout or stderr as it came.
    Raw(&'a [u8]),
    Step(&'a Step),
}

/// Where a call's output goes as it arrives.
#[derive(Debug)]
pub struct Transcript {
    pub stdout: AppendFile,
    pub stderr: AppendFile,
}

#[derive(Debug)]
pub enum CallError {
    CannotStart(io::Error),
    /// This path could not be written. If the CLI was running, it has been stopped.
    CannotWrite(PathBuf, io::Error),
}

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub provider: &'a Provider,
    pub model: &'a str,
    pub role: Role<'a>,
    /// This file becomes the CLI's stdin, unless the CLI converses there.
    pub prompt_file: &'a Path,
    pub timeout: Duration,
    pub workspace: &'a Workspace,
    pub interrupts: &'a Interrupts,
    pub server: Option<&'a McpServer>,
    /// A CLI that can limit its own spending is told to stop at this many dollars.
    pub max_usd: Option<f64>,
}

impl Call<'_> {
    /// Runs the CLI to its end. Its output goes to `transcript` and to `show` as it arrives.
    pub fn run(
        &self,
        transcript: &Transcript,
        show: &mut dyn FnMut(Live),
    ) -> Result<(Finished, Outcome), CallError> {
        let adapter = adapters::of(self.provider.kind);
        let scratch = TempFolder::new("call")
            .map_err(|error| CallError::CannotWrite(std::env::temp_dir(), error))?;

        // If the MCP server cannot be registered, the call goes ahead without it.
        let mut server_args = Vec::new();
        let mut registration_error = None;
        if let Some(server) = self.server {
            match adapter.register(server, scratch.path()) {
                Ok(args) => server_args = args,
                Err(error) => registration_error = Some(error.to_string()),
            }
        }
        let server_args: Vec<&str> = server_args.iter().map(String::as_str).collect();

        let cannot_prepare = |error| CallError::CannotWrite(scratch.path().to_owned(), error);
        let mut conversation = None;
        let reader = match adapter
            .client(self, scratch.path())
            .map_err(cannot_prepare)?
        {
            Some(client) => {
                conversation = Some(Conversation::open(scratch.path()).map_err(cannot_prepare)?);
                Reader::with_decoder(Some(client))
            }
            None => Reader::new(self.provider.kind),
        };

        let mut command = self
            .command()
            .args(adapter.args(self, &server_args, scratch.path()))
            .may_write(scratch.path())
            .stdin(
                conversation
                    .as_ref()
                    .map_or(self.prompt_file, Conversation::path),
            );
        for (name, value) in adapter.env() {
            command = command.env(name, value);
        }
        for (name, value) in adapter.call_env(self) {
            command = command.env(name, value);
        }

        let mut recorder = Recorder {
            transcript,
            reader,
            conversation,
            stderr: Tail::new(STDERR_KEPT),
            show,
            unwritable: None,
        };
        let finished = command.run(self.timeout, self.interrupts, &mut recorder);
        let Recorder {
            reader,
            conversation,
            stderr,
            show,
            unwritable,
            ..
        } = recorder;
        let finished = match (finished, unwritable) {
            (Ok(finished), _) => finished,
            (Err(error), Some(path)) => return Err(CallError::CannotWrite(path, error)),
            (Err(error), None) => return Err(CallError::CannotStart(error)),
        };

        // A CLI that rejects a flag or its config writes to stderr and exits before any event.
        let only_complained = reader.expects_events()
            && matches!(finished.ending, Ending::Exited(1..128))
            && transcript.stdout.size() == 0
            && stderr.total() > 0;
        let has_crashed = matches!(finished.ending, Ending::Exited(1..));
        let mut outcome = reader.finish(has_crashed, &mut |step| show(Live::Step(step)));
        outcome.stderr_end = stderr.text().trim().to_owned();
        adapter.read_scratch(scratch.path(), &mut outcome);
        adapter.read_log(self.workspace, &mut outcome);
        if let Some(error) = registration_error {
            outcome.server_failure = Some(error);
        }
        if let Some(conversation) = conversation
            && !outcome.is_finished
        {
            outcome.failure = conversation.failure(finished.ending, &outcome.stderr_end);
        }
        if only_complained {
            let message = outcome.stderr_end.clone();
            outcome.failure = Some(Failure {
                class: adapter.classify_refusal(&message),
                message,
            });
        }
        if let Ending::Exited(code) = finished.ending
            && self.provider.retry_exit_codes.contains(&code)
        {
            outcome.failure = Some(outage(code, &outcome));
        }
        Ok((finished, outcome))
    }

    /// The CLI with its environment, and no arguments yet.
    pub(crate) fn command(&self) -> Command<'_> {
        let cli = &self.provider.cli;
        let program = match self.workspace.find_program(cli) {
            Some(path) => path,
            None => PathBuf::from(cli),
        };
        // To the program that is called, a probe looks like a call of the executor.
        let role = match self.role {
            Role::Probe => "executor",
            role => role.name(),
        };
        let mut command = Command::new(program, self.workspace)
            // claude refuses to start inside another claude.
            .env_remove("CLAUDECODE")
            .env("ZURDO_ROLE", role)
            .env("ZURDO_MODEL", self.model);

        let (task_id, attempt) = self.role.subject();
        command = match task_id {
            Some(task_id) => command.env("ZURDO_TASK_ID", task_id),
            None => command.env_remove("ZURDO_TASK_ID"),
        };
        match attempt {
            Some(attempt) => command.env("ZURDO_ATTEMPT", attempt.to_string()),
            None => command.env_remove("ZURDO_ATTEMPT"),
        }
    }
}

/// The failure of a program that exited with one of its `retry_exit_codes`.
fn outage(code: i32, outcome: &Outcome) -> Failure {
    let message = match outcome.stderr_end.lines().last() {
        Some(line) => format!("it exited with {code}: {line}"),
        None => format!("it exited with {code}"),
    };
    Failure {
        class: FailureClass::Transient,
        message,
    }
}

/// Hands a running CLI's output to the transcript, the reader and the screen.
struct Recorder<'a> {
    transcript: &'a Transcript,
    reader: Reader,
    conversation: Option<Conversation>,
    stderr: Tail,
    show: &'a mut dyn FnMut(Live),
    /// The transcript file that a write failed on, if one did.
    unwritable: Option<PathBuf>,
}

impl Listener for Recorder<'_> {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let file = match stream {
            Stream::Stdout => &self.transcript.stdout,
            Stream::Stderr => &self.transcript.stderr,
        };
        if let Err(error) = file.append(bytes) {
            self.unwritable = Some(file.path().to_owned());
            return Err(error);
        }
        let mut show_step = |step: &Step| (self.show)(Live::Step(step));
        match stream {
            Stream::Stdout => self.reader.feed(bytes, &mut show_step),
            Stream::Stderr => {
                self.stderr.push(bytes);
                self.reader.feed_log(bytes, &mut show_step);
            }
        }
        (self.show)(Live::Raw(bytes));
        self.tick()
    }

    fn has_overstayed(&self) -> bool {
        if self
            .conversation
            .as_ref()
            .is_some_and(Conversation::is_hopeless)
        {
            return true;
        }
        match self.reader.finished_at {
            Some(finished_at) => finished_at.elapsed() > LINGER,
            None => false,
        }
    }

    fn tick(&mut self) -> io::Result<()> {
        match (&mut self.conversation, self.reader.speaker()) {
            (Some(conversation), Some(speaker)) => conversation.go_on(speaker),
            _ => Ok(()),
        }
    }

    fn ask_to_stop(&mut self) -> Duration {
        match (&mut self.conversation, self.reader.speaker()) {
            (Some(conversation), Some(speaker)) => conversation.cancel(speaker),
            _ => Duration::ZERO,
        }
    }
}

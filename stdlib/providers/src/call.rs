//! One call of an agent CLI, from its arguments to its outcome.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use zurdo_host::files::AppendFile;
use zurdo_host::process::{Command, Ending, Finished, Listener, Stream};
use zurdo_host::{Interrupts, Tail, Workspace};

use crate::event::{Failure, Step};
use crate::reader::{Outcome, Reader};
use crate::{McpServer, Provider, adapters};

/// How long a CLI may take to exit after its final event.
const LINGER: Duration = Duration::from_secs(5);
const STDERR_KEPT: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'a> {
    Executor {
        task_id: &'a str,
        attempt: u32,
    },
    /// Asks whether the model answers at all. This and the next two get no tools.
    Probe,
    Analyzer {
        task_id: Option<&'a str>,
    },
    Reasoner {
        task_id: &'a str,
        attempt: u32,
    },
}

impl<'a> Role<'a> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Executor { .. } => "executor",
            Self::Probe => "probe",
            Self::Analyzer { .. } => "analyzer",
            Self::Reasoner { .. } => "reasoner",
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
    /// The CLI has been stopped.
    CannotWrite(PathBuf, io::Error),
}

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub provider: &'a Provider,
    pub model: &'a str,
    pub role: Role<'a>,
    /// Becomes the CLI's stdin.
    pub prompt_file: &'a Path,
    pub timeout: Duration,
    pub workspace: &'a Workspace,
    pub interrupts: &'a Interrupts,
    pub server: Option<&'a McpServer>,
}

impl Call<'_> {
    pub fn run(
        &self,
        transcript: &Transcript,
        show: &mut dyn FnMut(Live),
    ) -> Result<(Finished, Outcome), CallError> {
        let adapter = adapters::of(self.provider.kind);
        let scratch = tempfile::Builder::new()
            .prefix("zurdo-call-")
            .tempdir()
            .map_err(|error| CallError::CannotWrite(std::env::temp_dir(), error))?;
        let registration = self
            .server
            .map(|server| adapter.register(server, scratch.path()))
            .transpose();
        let server_args = registration
            .as_ref()
            .ok()
            .and_then(Option::as_deref)
            .unwrap_or_default();
        let server_args: Vec<&str> = server_args.iter().map(String::as_str).collect();
        let mut command = self
            .command()
            .args(adapter.args(self, &server_args, scratch.path()))
            .stdin(self.prompt_file);
        for (name, value) in adapter.env() {
            command = command.env(name, value);
        }

        let reader = Reader::new(self.provider.kind);
        let mut recorder = Recorder {
            transcript,
            reader,
            stderr: Tail::new(STDERR_KEPT),
            show,
            unwritable: None,
        };
        let finished = command.run(self.timeout, self.interrupts, &mut recorder);
        let Recorder {
            reader,
            stderr,
            show,
            unwritable,
            ..
        } = recorder;
        let finished = finished.map_err(|error| match unwritable {
            Some(path) => CallError::CannotWrite(path, error),
            None => CallError::CannotStart(error),
        })?;

        let only_complained = reader.expects_events()
            && matches!(finished.ending, Ending::Exited(1..128))
            && transcript.stdout.size() == 0
            && stderr.total() > 0;
        let mut outcome = reader.finish(&mut |step| show(Live::Step(step)));
        outcome.usage.tokens = adapter
            .tokens_on_file(scratch.path())
            .or(outcome.usage.tokens);
        outcome.stderr_end = stderr.text().trim().to_owned();
        outcome.server_failure = registration
            .err()
            .map(|error| error.to_string())
            .or(outcome.server_failure);
        if only_complained {
            let message = outcome.stderr_end.clone();
            outcome.failure = Some(Failure {
                class: adapter.classify_refusal(&message),
                message,
            });
        }
        Ok((finished, outcome))
    }

    /// The CLI with its environment, and no arguments yet.
    pub(crate) fn command(&self) -> Command<'_> {
        let cli = &self.provider.cli;
        let command = Command::new(
            self.workspace
                .find_program(cli)
                .unwrap_or_else(|| cli.into()),
            self.workspace,
        )
        // claude refuses to start inside another claude.
        .env_remove("CLAUDECODE")
        .env(
            "ZURDO_ROLE",
            if self.role == Role::Probe {
                "executor"
            } else {
                self.role.name()
            },
        )
        .env("ZURDO_MODEL", self.model);
        let (task_id, attempt) = self.role.subject();
        let subject = [
            ("ZURDO_TASK_ID", task_id.map(str::to_owned)),
            ("ZURDO_ATTEMPT", attempt.map(|it| it.to_string())),
        ];
        subject
            .into_iter()
            .fold(command, |command, (name, value)| match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            })
    }
}

struct Recorder<'a> {
    transcript: &'a Transcript,
    reader: Reader,
    stderr: Tail,
    show: &'a mut dyn FnMut(Live),
    unwritable: Option<PathBuf>,
}

impl Listener for Recorder<'_> {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let file = if stream == Stream::Stdout {
            &self.transcript.stdout
        } else {
            &self.transcript.stderr
        };
        file.append(bytes)
            .inspect_err(|_| self.unwritable = Some(file.path().to_owned()))?;
        match stream {
            Stream::Stdout => self
                .reader
                .feed(bytes, &mut |step| (self.show)(Live::Step(step))),
            Stream::Stderr => self.stderr.push(bytes),
        }
        (self.show)(Live::Raw(bytes));
        Ok(())
    }

    fn has_overstayed(&self) -> bool {
        self.reader
            .finished_at
            .is_some_and(|at| at.elapsed() > LINGER)
    }
}

use std::time::SystemTime;

use jiff::Timestamp;
use zurdo_engine::index::vela::{serve, start};
use zurdo_engine::{Cause, Error, Result};
use zurdo_host::Interrupts;
use zurdo_index::vela::{self, Ending, Event};

use super::{Context, listening};
use crate::exit::{self, Code};
use crate::terminal::figures::{self, counted};

pub(crate) const HELP: &str = "\
Vela only saves time: every query and every hint repairs the index for itself.

Exit codes:
  0  Also when `start` or `stop` has nothing to do
  2  Lumen is off, or the config does not load
  3  `status`: it is not running. `serve`: another is. `start`, `stop`: that failed

Examples:
  zurdo vela start
  zurdo vela status
  zurdo vela stop";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Vela {
    /// Watch in the foreground
    #[command(after_help = HELP)]
    Serve,
    /// Watch in the background; returns once the watcher is ready
    #[command(after_help = HELP)]
    Start,
    /// End the watcher
    #[command(after_help = HELP)]
    Stop,
    /// Say whether it is running
    #[command(after_help = HELP)]
    Status,
}

impl Vela {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        match self {
            Self::Serve => watch(context)?,
            Self::Start => {
                let (report, is_new) = start(project, &listening(Interrupts::immediate())?)?;
                let state = if is_new {
                    "has started"
                } else {
                    "is already running"
                };
                terminal.result(&format!("Vela {state} (pid {})", report.pid))?;
            }
            Self::Stop => {
                let help = "end the process `zurdo vela serve` of this repository with `kill`";
                let stopped = vela::stop(project.root()).map_err(|error| {
                    Error::new(Cause::LockHeld, format!("cannot stop Vela: {error}"), help)
                })?;
                let text = stopped.map(|report| format!("Vela has stopped (pid {})", report.pid));
                terminal.result(text.as_deref().unwrap_or("Vela is not running"))?;
            }
            Self::Status => {
                let state = described(context);
                terminal.result(&format!(
                    "Vela is {}",
                    state.as_deref().unwrap_or("not running")
                ))?;
                return Ok(exit::unless(state.is_some(), Cause::VelaNotRunning));
            }
        }
        Ok(exit::SUCCESS)
    }
}

fn watch(context: &Context) -> Result<()> {
    let terminal = context.terminal;
    let say = |text: &str| terminal.say(&format!("{} {text}", clock_time(SystemTime::now())));
    let tell = |event| match event {
        Event::Repaired(time) => say(&format!(
            "the index is up to date, after {} ms",
            time.as_millis()
        )),
        Event::RepairFailed(error) => terminal.warning(&error.to_string(), error.help()),
        Event::Unwatched { folders, why } => terminal.warning(
            &format!("cannot watch {}: {why}", counted(folders, "folder")),
            "on Linux, raise `fs.inotify.max_user_watches`; queries notice the changes either way",
        ),
    };
    let ending = serve(
        &context.project,
        &listening(Interrupts::immediate())?,
        &tell,
    )?;
    say(&format!("Vela ends, since {ending}"));
    match ending {
        Ending::Signal(signal) => Err(Error {
            help: String::new(),
            ..signal.into()
        }),
        _ => Ok(()),
    }
}

/// `None` if it is not running.
pub(super) fn described(context: &Context) -> Option<String> {
    let vela::DaemonStatus {
        pid,
        started,
        folders,
        repairs,
    } = vela::status(context.project.root())?;
    let folders = counted(folders, "folder");
    let repairs = counted(repairs as usize, "repair");
    Some(format!(
        "running (pid {pid}) since {}: {folders}, {repairs}",
        clock_time(started)
    ))
}

pub(super) fn clock_time(time: SystemTime) -> String {
    figures::local_time(
        Timestamp::try_from(time).unwrap_or_default(),
        "%Y-%m-%d %H:%M:%S",
    )
}

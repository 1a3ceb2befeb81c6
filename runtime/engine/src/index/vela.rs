//! Starting the watcher, in this process or in another.

use std::process::Child;
use std::time::{Duration, Instant};
use std::{io, thread};

use zurdo_compiler::Config;
use zurdo_host::Interrupts;
use zurdo_host::process::Command;
use zurdo_index::vela::{self, Ending, Event, Report, Setup, Watcher};

use super::Index;
use crate::{Cause, Error, Project, Result};

const START_PATIENCE: Duration = Duration::from_secs(60);

/// Watches until something ends it. `tell` hears of its work.
pub fn serve(project: &Project, interrupts: &Interrupts, tell: &dyn Fn(Event)) -> Result<Ending> {
    setup(project)?;
    let Some(watcher) =
        Watcher::start(project.root(), tell).map_err(|error| cannot_start(project, &error))?
    else {
        let pid = vela::status(project.root())
            .map(|report| format!(" (pid {})", report.pid))
            .unwrap_or_default();
        return Err(Error::new(
            Cause::LockHeld,
            format!("Vela is running here already{pid}"),
            "`zurdo vela stop` ends it",
        ));
    };
    Ok(watcher.serve(&|| setup(project).ok(), interrupts, tell))
}

/// Returns once a watcher answers, and says whether it is a new one.
pub fn start(project: &Project, interrupts: &Interrupts) -> Result<(Report, bool)> {
    setup(project)?;
    if let Some(report) = vela::status(project.root()) {
        return Ok((report, false));
    }
    let (started, mut child) = (
        Instant::now(),
        spawn(project).map_err(|error| cannot_start(project, &error))?,
    );
    loop {
        if let Some(report) = vela::status(project.root()) {
            let is_new = report.pid == child.id();
            if !is_new {
                // Ours lost the race, and must not take the lock once the winner has been stopped.
                let _ = child.kill().and_then(|()| child.wait());
            }
            return Ok((report, is_new));
        }
        interrupts.asked().map_or(Ok(()), Err)?;
        // It also ends when another one, started at the same time, got the lock.
        if child.try_wait().is_ok_and(|status| status.is_some())
            && !vela::is_running(project.root())
        {
            return Err(cannot_start(project, &"it ended before it was ready"));
        }
        if started.elapsed() > START_PATIENCE {
            return Err(cannot_start(project, &"it does not answer"));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// Starts it in the background if the config wants it. No answer depends on it, so a failure is only logged.
pub(crate) fn wake(project: &Project, config: &Config) {
    if config.vela.enabled && !vela::is_running(project.root()) {
        match spawn(project) {
            // So that it leaves no zombie under a long run.
            Ok(mut child) => _ = thread::spawn(move || child.wait()),
            Err(error) => tracing::info!("cannot start Vela: {error}"),
        }
    }
}

fn spawn(project: &Project) -> io::Result<Child> {
    let command = Command::new(std::env::current_exe()?, project.workspace()).args([
        "vela",
        "serve",
        "--repo-root",
    ]);
    command
        .args([project.root()])
        .detach(vela::open_log(project.root())?)
}

fn setup(project: &Project) -> Result<Setup> {
    let index = Index::open(project)?;
    let config = &index.config.vela;
    let idle =
        (config.idle_minutes > 0).then(|| Duration::from_secs(u64::from(config.idle_minutes) * 60));
    Ok(Setup {
        lumen: index.lumen()?,
        debounce: Duration::from_millis(config.debounce_ms.into()),
        idle,
    })
}

fn cannot_start(project: &Project, why: &dyn std::fmt::Display) -> Error {
    let help = format!(
        "{} may say more; every query works without it",
        vela::log_path(project.root()).display()
    );
    Error::new(
        Cause::VelaNotRunning,
        format!("cannot start Vela: {why}"),
        help,
    )
}

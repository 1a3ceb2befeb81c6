//! Starting the watcher, in this process or in another.

use std::thread;
use std::time::{Duration, Instant};

use zurdo_host::Interrupts;

use zurdo_index::vela::{self, DaemonStatus, Ending, Event, Setup, Watcher};

use super::Index;
use crate::project::vela::spawn;
use crate::{Cause, Error, Project, Result};

const START_PATIENCE: Duration = Duration::from_secs(60);

/// Watches until something ends it. `tell` hears of its work.
pub fn serve(project: &Project, interrupts: &Interrupts, tell: &dyn Fn(Event)) -> Result<Ending> {
    setup(project)?;
    let started = Watcher::start(project.root(), tell);
    let Some(watcher) = started.map_err(|error| cannot_start(project, &error))? else {
        let pid = match vela::status(project.root()) {
            Some(report) => format!(" (pid {})", report.pid),
            None => String::new(),
        };
        return Err(Error::new(
            Cause::LockHeld,
            format!("Vela is running here already{pid}"),
            "`zurdo vela stop` ends it",
        ));
    };
    Ok(watcher.serve(&|| setup(project).ok(), interrupts, tell))
}

/// Returns once a watcher answers, and says whether it is a new one.
pub fn start(project: &Project, interrupts: &Interrupts) -> Result<(DaemonStatus, bool)> {
    setup(project)?;
    if let Some(report) = vela::status(project.root()) {
        return Ok((report, false));
    }
    let started = Instant::now();
    let mut child = spawn(project).map_err(|error| cannot_start(project, &error))?;
    loop {
        if let Some(report) = vela::status(project.root()) {
            let is_new = report.pid == child.id();
            if !is_new {
                // Ours lost the race, and must not take the lock once the winner has been stopped.
                if child.kill().is_ok() {
                    let _ = child.wait();
                }
            }
            return Ok((report, is_new));
        }
        if let Some(signal) = interrupts.asked() {
            return Err(signal.into());
        }
        // The child also ends when another watcher, started at the same time, got the lock.
        let has_ended = matches!(child.try_wait(), Ok(Some(_)));
        if has_ended && !vela::is_running(project.root()) {
            return Err(cannot_start(project, &"it ended before it was ready"));
        }
        if started.elapsed() > START_PATIENCE {
            return Err(cannot_start(project, &"it does not answer"));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

fn setup(project: &Project) -> Result<Setup> {
    let index = Index::open(project)?;
    let config = &index.config.vela;
    let idle = match config.idle_minutes {
        0 => None,
        minutes => Some(Duration::from_secs(u64::from(minutes) * 60)),
    };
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

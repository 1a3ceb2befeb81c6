//! `zurdo status --follow`: the events of a run in another process.

use std::thread;
use std::time::Duration;

use zurdo_host::Interrupts;

use crate::report;
use crate::run::Outcome;
use crate::state::{Ending, LiveReader, Locks, Mirror, StateFolder};
use crate::{Cause, Compiled, Error, Observer, Prd, Project, Result};

const TICK: Duration = Duration::from_millis(50);
/// A run that has just been started needs a moment to take its lock, and one that has released it
/// a moment to say how it ended.
const TICKS_OF_GRACE: usize = 20;

pub struct Follower<'a> {
    project: &'a Project,
    prd: &'a Prd,
    folder: StateFolder,
    locks: Locks,
    reader: LiveReader,
}

pub enum Followed {
    Ended(Box<Outcome>),
    /// Pre-flight refused it.
    Refused(Error),
}

impl<'a> Follower<'a> {
    /// `None` if the PRD is not being run.
    pub fn attach(
        project: &'a Project,
        prd: &'a Prd,
        interrupts: &Interrupts,
    ) -> Result<Option<Self>> {
        let folder = StateFolder::of(project, prd);
        let locks = Locks::of(project);
        let mut grace = TICKS_OF_GRACE;
        while grace > 0 {
            if !locks.is_running(&folder) {
                grace -= 1;
            } else if let Some(reader) = LiveReader::open(project, &folder)
                && reader.now().map(|live| live.pid) == locks.holder(&folder)
            {
                return Ok(Some(Self {
                    project,
                    prd,
                    folder,
                    locks,
                    reader,
                }));
            }
            pause(interrupts)?;
        }
        Ok(None)
    }

    /// The plan as the run read it, if it has got that far.
    pub fn compiled(&self) -> Result<Compiled> {
        let prd = self.prd.clone();
        let mirror = Mirror::of(self.project, &self.folder);
        match mirror.inputs() {
            Ok((text, config)) => {
                let as_in_the_run = self.project.with_layers(mirror.layers());
                as_in_the_run.compile_bytes(prd, text, Some(config))
            }
            Err(_) => self.project.compile(prd),
        }
    }

    /// Tells `observer` all that has happened, and then what happens, until the run ends.
    pub fn relay(mut self, observer: &dyn Observer, interrupts: &Interrupts) -> Result<Followed> {
        let mut grace = TICKS_OF_GRACE;
        while grace > 0 {
            let live = self.reader.now().unwrap_or_default();
            while let Some(event) = self.reader.next_event() {
                observer.receive(&event, None);
            }
            if let Some(ending) = live.ending {
                return self.conclude(ending);
            }
            let is_alive = self.locks.is_running(&self.folder)
                && self.locks.holder(&self.folder) == Some(live.pid);
            grace = if is_alive { TICKS_OF_GRACE } else { grace - 1 };
            pause(interrupts)?;
        }
        Err(run_died(self.prd))
    }

    fn conclude(&self, ending: Ending) -> Result<Followed> {
        let error = ending.error;
        let error = error.map(|(cause, message, help)| Error::new(cause, message, help));
        let selected = match (ending.selected, &error) {
            (None, Some(error)) => return Ok(Followed::Refused(error.clone())),
            (selected, _) => selected.unwrap_or_default(),
        };
        Ok(Followed::Ended(Box::new(Outcome {
            report: report::read(self.project, self.prd)?,
            saved_report: None,
            selected: selected.into_iter().collect(),
            passed_before: ending.passed_before.into_iter().collect(),
            result: error.map_or(Ok(()), Err),
            is_guarded: ending.is_guarded,
        })))
    }
}

fn pause(interrupts: &Interrupts) -> Result<()> {
    if let Some(signal) = interrupts.asked() {
        return Err(Error {
            message: "no longer following".to_owned(),
            help: "the run itself goes on".to_owned(),
            ..signal.into()
        });
    }
    thread::sleep(TICK);
    Ok(())
}

pub fn run_died(prd: &Prd) -> Error {
    let help = format!("`zurdo run {} --resume` goes on from there", prd.argument());
    Error::new(Cause::Io, "the run died before it ended", help)
}

//! `hooks.on_event`. A hook is advice: whatever it does, the run goes on.

use std::time::Duration;
use std::{fs, io};

use serde_json::Value;
use zurdo_compiler::Config;
use zurdo_host::process::{Command, Ending, Tails};
use zurdo_host::{Interrupts, TempFolder, Workspace};

use crate::Prd;
use crate::model::Events;
use crate::worktree::Processes;

const EVENTS: [&str; 6] = [
    "task_status",
    "task_stalled",
    "usage_limit_wait",
    "provider_switched",
    "run_complete",
    "run_interrupted",
];
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// After a signal, someone is waiting for zurdo to end.
const TIME_LIMIT_AFTER_SIGNAL: Duration = Duration::from_secs(5);

pub(crate) struct Hook<'a> {
    script: &'a str,
    prd_path: &'a str,
    workspace: &'a Workspace,
    interrupts: &'a Interrupts,
    /// What it left running, such as a notification on its way.
    processes: Processes,
}

impl<'a> Hook<'a> {
    /// `None` if the config has none.
    pub(crate) fn new(
        config: &'a Config,
        prd: &'a Prd,
        workspace: &'a Workspace,
        interrupts: &'a Interrupts,
    ) -> Option<Self> {
        Some(Self {
            script: config.hooks.on_event.as_deref()?,
            prd_path: prd.name(),
            workspace,
            interrupts,
            processes: Processes::default(),
        })
    }

    /// Runs the hook, if `entry` of the journal is one that hooks hear.
    pub(crate) fn tell(&self, mut entry: Value, events: &Events) {
        let Some(name) = EVENTS.into_iter().find(|name| entry["event"] == *name) else {
            return;
        };
        entry["prd_path"] = self.prd_path.into();

        let mut output = Tails::new(500);
        let (limit, interrupts) = match name {
            "run_interrupted" => (TIME_LIMIT_AFTER_SIGNAL, &Interrupts::default()),
            _ => (TIME_LIMIT, self.interrupts),
        };
        let problem = match self.run(&entry, limit, interrupts, &mut output) {
            Ok(Ending::Exited(0) | Ending::Interrupted(_)) => return,
            Ok(Ending::Exited(code)) => format!("exited with {code}"),
            Ok(Ending::TimedOut | Ending::Dismissed) => {
                format!("was stopped after {}s", limit.as_secs())
            }
            Err(error) => format!("could not be started: {error}"),
        };
        let message = format!("the hook for `{name}` {problem}\n{}", output.stderr.text());
        events.warn(
            message.trim_end(),
            "check `hooks.on_event` in the config; the run is not affected",
        );
    }

    fn run(
        &self,
        entry: &Value,
        limit: Duration,
        interrupts: &Interrupts,
        output: &mut Tails,
    ) -> io::Result<Ending> {
        let folder = TempFolder::new("hook")?;
        let input = folder.path().join("event");
        fs::write(&input, format!("{entry}\n"))?;
        let command = Command::shell(self.script, self.workspace).stdin(&input);
        let finished = command.run(limit, interrupts, output)?;
        self.processes.keep(finished.leftovers);
        Ok(finished.ending)
    }
}

//! `hooks.on_event`. A hook is advice: whatever it does, the run goes on.

use std::time::Duration;
use std::{fs, io};

use serde_json::Value;
use zurdo_host::process::{Command, Ending, Tails};
use zurdo_host::{Interrupts, TempFolder, Workspace};

use crate::Compiled;
use crate::model::Events;
use crate::worktree::Processes;

const EVENTS: [&str; 4] = [
    "task_status",
    "task_stalled",
    "usage_limit_wait",
    "run_complete",
];
const TIME_LIMIT: Duration = Duration::from_secs(30);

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
        compiled: &'a Compiled,
        workspace: &'a Workspace,
        interrupts: &'a Interrupts,
    ) -> Option<Self> {
        Some(Self {
            script: compiled.plan.config.hooks.on_event.as_deref()?,
            prd_path: compiled.prd.name(),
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
        let problem = match self.run(&entry, &mut output) {
            Ok(Ending::Exited(0) | Ending::Interrupted(_)) => return,
            Ok(Ending::Exited(code)) => format!("exited with {code}"),
            Ok(Ending::TimedOut | Ending::Dismissed) => {
                format!("was stopped after {}s", TIME_LIMIT.as_secs())
            }
            Err(error) => format!("could not be started: {error}"),
        };
        let message = format!("the hook for `{name}` {problem}\n{}", output.stderr.text());
        events.warn(
            message.trim_end(),
            "check `hooks.on_event` in the config; the run is not affected",
        );
    }

    fn run(&self, entry: &Value, output: &mut Tails) -> io::Result<Ending> {
        let folder = TempFolder::new("hook")?;
        let input = folder.path().join("event");
        fs::write(&input, format!("{entry}\n"))?;
        let command = Command::shell(self.script, self.workspace).stdin(&input);
        let finished = command.run(TIME_LIMIT, self.interrupts, output)?;
        self.processes.keep(finished.leftovers);
        Ok(finished.ending)
    }
}

//! `hooks.on_event`. A hook is advice: whatever it does, the run goes on.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::Value;
use zurdo_host::process::{Command, Ending, Tails};

use super::Run;
use super::leftovers::keep_running;

const EVENTS: [&str; 4] = [
    "task_status",
    "task_stalled",
    "usage_limit_wait",
    "run_complete",
];
const TIME_LIMIT: Duration = Duration::from_secs(30);

impl Run<'_> {
    pub(super) fn tell_hook(&self, mut entry: Value) {
        let Some(script) = &self.config.hooks.on_event else {
            return;
        };
        let Some(name) = EVENTS.into_iter().find(|name| entry["event"] == *name) else {
            return;
        };
        entry["prd_path"] = self.compiled.prd.name().into();

        let mut output = Tails::new(500);
        let problem = match self.run_hook(script, &entry, &mut output) {
            Ok(Ending::Exited(0) | Ending::Interrupted(_)) => return,
            Ok(Ending::Exited(code)) => format!("exited with {code}"),
            Ok(Ending::TimedOut | Ending::Dismissed) => {
                format!("was stopped after {}s", TIME_LIMIT.as_secs())
            }
            Err(error) => format!("could not be started: {error}"),
        };
        let message = format!("the hook for `{name}` {problem}\n{}", output.stderr.text());
        self.warn(
            message.trim_end(),
            "check `hooks.on_event` in the config; the run is not affected",
        );
    }

    fn run_hook(&self, script: &str, entry: &Value, output: &mut Tails) -> io::Result<Ending> {
        let mut input = tempfile::NamedTempFile::new()?;
        writeln!(input, "{entry}")?;
        let finished = Command::shell(script, &self.site.workspace)
            .stdin(input.path())
            .run(TIME_LIMIT, self.interrupts, output)?;
        keep_running(self.hook_leftovers, finished.leftovers);
        Ok(finished.ending)
    }
}

//! Who does a task, what it is told of other tasks, and whose config says so.

mod acp;
mod choice;
mod fallback;
mod handoff;
mod layers;

use serde_json::Value;

use crate::support::{Repo, pluck};

const RUN: &str = "run prd.md --skip-model-check";

impl Repo {
    /// Adds a `command` provider, which notes its name and its model in `who` before it runs `script`.
    fn provider(self, name: &str, script: &str) -> Self {
        self.program(
            name,
            &format!("echo {name}:$ZURDO_MODEL >>$NOTES/who; {script}"),
        )
        .config(&format!(
            "providers.{name}.kind = 'command'
                 effort_map.{name} = {{ low = '{name}-small', high = '{name}-large' }}"
        ))
    }

    fn who(&self) -> Vec<String> {
        self.note("who").lines().map(str::to_owned).collect()
    }

    /// The provider of each attempt of a task, as the report has it.
    fn providers_of(&self, task_index: usize) -> Value {
        pluck(
            &self.report()["tasks"][task_index]["iterations"],
            "provider",
        )
    }
}

//! What several PRDs in one invocation share, and what can be known of a run before its turn.

use std::sync::OnceLock;

use zurdo_checks::unset_variable;
use zurdo_compiler::{Check, Config, Plan, Task};

use super::Options;
use super::locked::runnable_tasks;
use crate::agent::{Availability, Budget};
use crate::{Cause, Compiled, Error, Project, Result};

/// One budget for several runs, and one memory of which providers are out. The first run sets the budget.
#[derive(Default)]
pub struct SharedLimits {
    budget: OnceLock<Budget>,
    pub(super) availability: Availability,
}

impl SharedLimits {
    pub(super) fn budget(&self, config: &Config, options: &Options) -> &Budget {
        self.budget
            .get_or_init(|| Budget::new(config, options.max_iterations, options.max_cost_usd))
    }
}

/// The refusals that depend neither on the tree nor on the state.
pub fn require_runnable(project: &Project, compiled: &Compiled, options: &Options) -> Result<()> {
    let tasks = runnable_tasks(project, &compiled.plan, options)?;
    require_variables(&compiled.plan, &tasks)
}

/// No attempt of an agent could mend a header that lacks its variable.
pub(super) fn require_variables(plan: &Plan, tasks: &[&Task]) -> Result<()> {
    let rules = plan.standing().iter().map(|rule| &rule.hint);
    for hint in tasks.iter().flat_map(|task| task.hints()).chain(rules) {
        if let Check::Http(check) = &hint.check
            && let Some(name) = unset_variable(check)
        {
            let message = format!("`[{}]` needs {name}, which is not set", hint.source);
            let help = format!("set it, as with `export {name}=…`, then run again");
            return Err(Error::new(Cause::Usage, message, help));
        }
    }
    Ok(())
}

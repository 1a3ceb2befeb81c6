//! `--dry-run`: what a run with these very flags would do, from the state as it is. It runs no hint
//! and no agent, and writes nothing.

mod start;
mod steps;

use zurdo_compiler::{Config, Task};
use zurdo_host::counted;

use self::steps::Forecast;
use super::Options;
use super::locked::runnable_tasks;
use crate::advice::RunLessons;
use crate::advice::lessons::Library;
use crate::gates::coverage;
use crate::model::Events;
use crate::project::HiddenFolder;
use crate::{Compiled, Observer, Project, Result};

pub struct Preview<'a> {
    /// What becomes of the earlier state, and the limits that hold.
    pub notes: Vec<String>,
    /// The selected tasks, in the order in which they would start.
    pub steps: Vec<Step<'a>>,
}

pub struct Step<'a> {
    pub task: &'a Task,
    pub foreseen: Foreseen,
}

pub enum Foreseen {
    /// The agent gets this prompt, unless the task's hints pass already.
    Attempt {
        prompt: String,
        /// Where the run may turn out otherwise.
        caveat: Option<&'static str>,
    },
    /// Why the agent is not called.
    NoAttempt(String),
}

/// An `Err` is the refusal that the run would meet. `observer` hears the warnings.
pub fn preview<'a>(
    project: &Project,
    compiled: &'a Compiled,
    options: &Options,
    reset: bool,
    observer: &dyn Observer,
) -> Result<Preview<'a>> {
    let plan = &compiled.plan;
    let events = Events::new(observer, Some(plan));
    let tasks = runnable_tasks(project, plan, options)?;
    let (record, mut notes) = start::foresee(project, compiled, options, reset, &tasks, &events)?;
    coverage::warn_without_table(plan, &events);
    let library = Library::load(project, &plan.config.reason);
    library.warn_of_skipped(observer);

    notes.extend(settings(&plan.config, options));
    let hidden = HiddenFolder::read(project, compiled)?;
    let forecast = Forecast {
        hidden: hidden.as_ref(),
        project,
        compiled,
        options,
        record: &record,
        lessons: &RunLessons::new(library),
    };
    let steps = forecast.steps(tasks);
    Ok(Preview { notes, steps })
}

/// The tasks that would get an attempt, in order, each with its next prompt.
pub fn dry_run<'a>(
    project: &Project,
    compiled: &'a Compiled,
    options: &Options,
) -> Result<Vec<(&'a Task, String)>> {
    struct Nobody;
    impl Observer for Nobody {}

    let mut prompts = Vec::new();
    for step in preview(project, compiled, options, false, &Nobody)?.steps {
        if let Foreseen::Attempt { prompt, .. } = step.foreseen {
            prompts.push((step.task, prompt));
        }
    }
    Ok(prompts)
}

fn max_attempts(config: &Config, options: &Options) -> Option<usize> {
    let limit = options
        .max_iterations
        .or(config.defaults.max_total_iterations)?;
    (limit > 0).then_some(limit as usize)
}

fn settings(config: &Config, options: &Options) -> Vec<String> {
    let mut notes = Vec::new();
    if config
        .enabled_integrity()
        .is_some_and(|it| it.suites.is_empty())
    {
        notes.push(
            "The run would look for test suites, and add their rules to the prompts.".to_owned(),
        );
    }
    if config.isolation.sandbox {
        notes.push("Agents and hints would run in the sandbox.".to_owned());
    }
    for worker in &config.workers {
        let jobs = counted(worker.jobs, "job");
        notes.push(format!(
            "The worker {} would take up to {jobs}.",
            worker.name
        ));
    }
    let jobs = options.all_jobs(config);
    if jobs > 1 {
        notes.push(format!(
            "Up to {jobs} tasks would run at once, each in a copy of the tree."
        ));
    }
    if let Some(limit) = max_attempts(config, options) {
        notes.push(format!(
            "The run would stop after {}.",
            counted(limit, "attempt")
        ));
    }
    if let Some(limit) = options.max_cost_usd.or(config.defaults.max_cost_usd)
        && limit > 0.0
    {
        notes.push(format!("No call would start once ${limit} is spent."));
    }
    notes
}

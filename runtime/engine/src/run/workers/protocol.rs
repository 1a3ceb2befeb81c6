//! What the coordinator and a worker say to each other. Both are the same version of zurdo.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use zurdo_compiler::{CleanRoom, Config, Layer, Task};
use zurdo_host::git::TreeId;
use zurdo_host::{first_bytes, printable};

use crate::agent::{Inheritance, Outages, Used};
use crate::gates::copy_tools::Tools;
use crate::model::{MergeResult, TaskRecord, Transition, Work};
use crate::project::layers;
use crate::run::context::RunContext;
use crate::state::RecordChange;
use crate::{Cause, Error, Project, RunEvent};

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Where a worker keeps a PRD that is not in the repository.
const OUTSIDE_PRD: &str = ".zurdo/prd.md";
const PROBLEM_BYTES: usize = 4096;

#[derive(Serialize, Deserialize)]
pub(super) enum ToWorker {
    Setup {
        setup: Box<Setup>,
        silence: Duration,
    },
    /// Its data is a pack with what the worker lacks of its trees.
    Task(Box<Assignment>),
    /// The answer to [`FromWorker::Save`].
    Saved {
        refusal: Option<Problem>,
        standing: Standing,
    },
    /// The answer to [`FromWorker::Merge`].
    Merged(Result<MergeResult, Problem>),
    Stop {
        at_once: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum FromWorker {
    /// The answer to [`ToWorker::Setup`].
    Ready(Option<Problem>),
    Event(Box<RunEvent>),
    /// Its data is more of one file of an open call.
    Transcript {
        call: PathBuf,
        extension: String,
    },
    /// Its data is a pack with the trees that the changes name. `usd` has been spent since the last.
    Save {
        changes: Vec<RecordChange>,
        usd: f64,
        outages: Outages,
    },
    /// Its data is a pack with the work.
    Merge {
        work: Option<Work>,
        is_worked_on: bool,
    },
    /// The job is over. `fruitless` counts, by task, the attempts in which the agent could not work.
    Ended {
        problem: Option<Problem>,
        fruitless: Vec<(String, usize)>,
    },
}

/// What stays the same for all of a run's tasks.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Setup {
    /// The name of the root, which some build tools take for the project's.
    pub(super) folder: String,
    pub(super) config: String,
    pub(super) layers: Vec<Layer>,
    /// `None` for `doctor`.
    pub(super) run: Option<RunSetup>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RunSetup {
    pub prd_name: String,
    pub prd: String,
    /// The ids of those that may come.
    pub tasks: Vec<String>,
    pub tools: Tools,
    pub has_sandbox: bool,
    pub has_tree_clean_room: bool,
    /// In attempts and in dollars.
    pub limits: (u32, f64),
}

impl Setup {
    pub(crate) fn of_config(project: &Project, config: &Config) -> Self {
        let name = project.root().file_name().unwrap_or("tree".as_ref());
        Self {
            folder: name.to_string_lossy().into_owned(),
            config: String::from_utf8_lossy(&project.read_config().unwrap_or_default())
                .into_owned(),
            layers: layers::for_workers(config),
            run: None,
        }
    }

    pub(in crate::run) fn of_run(context: &RunContext, tasks: &[&Task], tools: Tools) -> Self {
        let compiled = context.recorder().compiled;
        let prd_name = compiled.prd.repo_path().map(|path| path.to_string());
        let run = RunSetup {
            prd_name: prd_name.unwrap_or(OUTSIDE_PRD.to_owned()),
            prd: String::from_utf8_lossy(&compiled.prd_bytes).into_owned(),
            tasks: tasks.iter().map(|task| task.id.to_string()).collect(),
            tools,
            has_sandbox: context.config().isolation.sandbox,
            has_tree_clean_room: context.clean_room == CleanRoom::Tree,
            limits: context.agents.budget.limits(),
        };
        // The file may have been edited since the run read it.
        let config = compiled.config_bytes.as_deref().unwrap_or_default();
        Self {
            config: String::from_utf8_lossy(config).into_owned(),
            run: Some(run),
            ..Self::of_config(context.recorder().project, context.config())
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Assignment {
    pub task_id: String,
    pub record: TaskRecord,
    /// The user's tree.
    pub tree: TreeId,
    /// All the trees that the worker has once it has the pack.
    pub trees: Vec<TreeId>,
    /// The start of the patch that `record` names as left out.
    pub patch: Option<String>,
    /// The ids of the tasks that have passed.
    pub finished: Vec<String>,
    pub briefing: Briefing,
    pub standing: Standing,
}

/// What a task's prompt says that a worker cannot find out itself.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::run) struct Briefing {
    pub inheritance: Inheritance,
    pub has_hidden_checks: bool,
}

/// What all jobs share, as it is now.
#[derive(Serialize, Deserialize)]
pub(super) struct Standing {
    pub used: Used,
    pub outages: Outages,
}

impl Standing {
    pub(super) fn of(context: &RunContext) -> Self {
        Self {
            used: context.agents.budget.used(),
            outages: context.agents.availability.outages(),
        }
    }
}

/// An [`Error`] on its way to the other side.
#[derive(Serialize, Deserialize)]
pub(super) struct Problem {
    cause: Cause,
    message: String,
    help: String,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let mut message = error.message;
        if let Some(first) = error.diagnostics.iter().find(|it| it.is_error()) {
            message += &format!(": {}", first.message);
        }
        Self {
            cause: error.cause,
            message,
            help: error.help,
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        let shown = |text: &str| printable(first_bytes(text, PROBLEM_BYTES));
        Self::new(problem.cause, shown(&problem.message), shown(&problem.help))
    }
}

/// The snapshots that a worker's transition names.
pub(super) fn trees_in(transition: &Transition) -> Vec<TreeId> {
    let works = match transition {
        Transition::WorkStarted { tree, .. } | Transition::WorkEnded(tree) => {
            return Vec::from_iter(tree.clone());
        }
        Transition::Checkpoint(work) => vec![work.clone()],
        Transition::SetAside { to_resume, .. } => Vec::from_iter(to_resume.clone()),
        Transition::Attempted(end) => end.sent_back.clone().unwrap_or_default(),
        _ => Vec::new(),
    };
    trees_of(works)
}

pub(super) fn trees_in_all(changes: &[RecordChange]) -> Vec<TreeId> {
    let mut trees = Vec::new();
    for change in changes {
        if let RecordChange::Task { transition, .. } = change {
            trees.extend(trees_in(transition));
        }
    }
    trees
}

pub(super) fn trees_of(works: impl IntoIterator<Item = Work>) -> Vec<TreeId> {
    works
        .into_iter()
        .flat_map(|work| [work.from, work.to])
        .collect()
}

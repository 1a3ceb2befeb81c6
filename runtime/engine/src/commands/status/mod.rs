//! `zurdo status`: how a run stands. It takes no lock, and compiles nothing.

mod follow;

use jiff::Timestamp;
use serde::Serialize;

pub use self::follow::{Followed, Follower, run_died};
pub use crate::state::{Activity, Phase};
use crate::state::{Glance, LiveReader, Locks, StateFolder, Status, never_run};
use crate::{Cause, Error, Prd, Project, Result};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Overview {
    pub prd_path: String,
    pub running: bool,
    /// Its process ended without a word, as after a kill or a power cut.
    pub died: bool,
    pub pid: Option<u32>,
    /// That of the last run, if it has ended in good order.
    pub exit_code: Option<u8>,
    /// What it is doing outside any task.
    pub activity: Option<Activity>,
    pub tasks: Vec<TaskRow>,
    /// It leaves out the calls that are under way.
    pub cost_usd_est: Option<f64>,
    pub partial: bool,
    pub needs_a_person: Vec<Need>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TaskRow {
    pub id: String,
    /// A task that the final sweep found red is `failed` here.
    pub status: Status,
    pub attempts: u32,
    /// The note with which a person has sent it back, until it passes again.
    pub sent_back: Option<String>,
    /// Who is at work on it, or else who did its last attempt.
    pub provider: Option<String>,
    pub model: Option<String>,
    /// Where that is, or null for this machine.
    pub worker: Option<String>,
    /// This and the following are null unless the task is being worked on.
    pub phase: Option<Phase>,
    pub detail: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub attempt: Option<u32>,
    pub max_attempts: Option<u32>,
    pub step: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Need {
    pub task_id: Option<String>,
    pub what: String,
}

/// The run that `status` shows when it is given no PRD: a live one, or else the latest. The slugs
/// of other live ones come with it.
pub fn latest(project: &Project) -> Result<(Prd, Vec<String>)> {
    let locks = Locks::of(project);
    let mut folders = StateFolder::all(project);
    folders.sort_by_cached_key(|folder| (locks.is_running(folder), folder.last_written()));
    while let Some(folder) = folders.pop() {
        let live = LiveReader::open(project, &folder).and_then(|it| it.now());
        let name = match live {
            Some(live) => Some(live.prd_path),
            None => Glance::read(&folder)?.map(|it| it.prd_path),
        };
        if let Some(name) = name {
            let prd = Prd::named(project, &name);
            return Ok((prd, locks.others_running(&folder)));
        }
    }
    let help = "start one with `zurdo run PRD`";
    Err(Error::new(
        Cause::NoEarlierRun,
        "there has been no run here",
        help,
    ))
}

pub fn overview(project: &Project, prd: &Prd) -> Result<Overview> {
    let folder = StateFolder::of(project, prd);
    let locks = Locks::of(project);
    let running = locks.is_running(&folder);
    let glance = match Glance::read(&folder)? {
        Some(glance) => glance,
        None if running => Glance::default(),
        None => return Err(never_run(prd)),
    };
    let live = LiveReader::open(project, &folder).and_then(|it| it.now());
    // These files are an earlier run's until the live one has got past its first question.
    let live = live.filter(|it| !running || locks.holder(&folder) == Some(it.pid));
    let ending = live.as_ref().and_then(|it| it.ending.as_ref());
    let has_no_ending = live.is_some() && ending.is_none();
    let died = !running && (locks.is_stale(&folder) && ending.is_none() || has_no_ending);
    let mut activities = Vec::new();
    if let Some(live) = live.as_ref().filter(|_| running) {
        activities.clone_from(&live.activities);
    }

    let mut needs_a_person = needs(&glance);
    // The other endings show in the tasks.
    if let Some((cause, message, help)) = ending.and_then(|it| it.error.as_ref())
        && cause.exit_code() == Cause::TreeMoved.exit_code()
    {
        needs_a_person.push(Need {
            task_id: None,
            what: format!("The last run said: {message}; {help}"),
        });
    }
    let (cost_usd_est, partial) = glance.cost();
    Ok(Overview {
        prd_path: prd.name().to_owned(),
        running,
        died,
        pid: locks.holder(&folder).filter(|_| running),
        exit_code: ending.map(|it| it.error.as_ref().map_or(0, |it| it.0.exit_code())),
        activity: activities.iter().find(|it| it.task_id.is_none()).cloned(),
        tasks: rows(&glance, &activities),
        cost_usd_est,
        partial,
        needs_a_person,
    })
}

fn rows(glance: &Glance, activities: &[Activity]) -> Vec<TaskRow> {
    let mut rows = Vec::new();
    for (id, task) in &glance.tasks {
        let activity = activities.iter().find(|it| it.task_id.as_ref() == Some(id));
        let status = match activity {
            Some(_) if task.status.is_open() => Status::InProgress,
            _ if has_regressed(glance, id) => Status::Failed,
            _ => task.status,
        };
        let (provider, model) = match activity {
            Some(it) if it.provider.is_some() => (it.provider.clone(), it.model.clone()),
            _ => task.last_agent(),
        };
        rows.push(TaskRow {
            id: id.clone(),
            status,
            attempts: task.attempts,
            sent_back: task.rejection_note(),
            provider,
            model,
            worker: activity.map_or(task.last_worker(), |it| it.worker.clone()),
            phase: activity.map(|it| it.phase),
            detail: activity.and_then(|it| it.detail.clone()),
            since: activity.map(|it| it.since),
            until: activity.and_then(|it| it.until),
            attempt: activity.and_then(|it| it.attempt),
            max_attempts: activity.and_then(|it| it.max_attempts),
            step: activity.and_then(|it| it.step.clone()),
        });
    }
    rows
}

fn has_regressed(glance: &Glance, id: &str) -> bool {
    let is_blamed = glance.final_sweep.as_ref().is_some_and(|it| it.blames(id));
    is_blamed && glance.tasks[id].status.is_passed()
}

fn needs(glance: &Glance) -> Vec<Need> {
    let mut needs = Vec::new();
    for (id, task) in &glance.tasks {
        let what = match (task.status, &task.reason) {
            _ if has_regressed(glance, id) => {
                "passed, and then the final sweep found it red".into()
            }
            (Status::Failed, Some(reason)) => format!("failed: {reason}"),
            (Status::Failed, None) => "failed".into(),
            (Status::PassedPendingReview, _) if task.has_doubts() => {
                "awaits a review, and has a doubt".into()
            }
            (Status::PassedPendingReview, _) => "awaits a sign-off".into(),
            _ => continue,
        };
        let task_id = Some(id.clone());
        needs.push(Need { task_id, what });
    }
    let closing = [
        (&glance.final_sweep, "The final sweep failed"),
        (&glance.completion_gate, "The completion gate failed"),
    ];
    for (check, what) in closing {
        if check.as_ref().is_some_and(|it| it.has_failed()) {
            let what = what.to_owned();
            needs.push(Need {
                task_id: None,
                what,
            });
        }
    }
    needs
}

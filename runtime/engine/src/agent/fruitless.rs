//! Stops a run whose agent cannot work at all, and gives back the attempts that this has cost.
//!
//! Known errors are caught by their class. This is for all others: a call is *fruitless* if it has
//! a [`Symptom`], changes nothing and leaves its task red. One such call may be the task's fault.
//! When the calls for two tasks end alike, it is not.

use std::collections::BTreeMap;
use std::sync::Mutex;

use zurdo_compiler::{Provider, TaskId};
use zurdo_host::{counted, locked};

use super::symptom::{Kind, Symptom};
use super::{Agents, Answer, Route};
use crate::model::{CallRecord, Iteration, Transition};
use crate::state::{CallFiles, Filing, RecordChange};
use crate::worktree::TaskTree;
use crate::{Cause, Error, Result};

/// The fruitless calls that no working call of the same model has followed.
#[derive(Default)]
pub(crate) struct Fruitless(Mutex<Calls>);

#[derive(Default)]
struct Calls {
    list: Vec<FruitlessCall>,
    /// The keys of the symptoms that have stopped the run.
    stopped_by: Vec<String>,
    /// The attempts that workers have found fruitless.
    owed_by_workers: BTreeMap<TaskId, usize>,
}

struct FruitlessCall {
    /// `None` for a probe.
    task: Option<TaskId>,
    model: String,
    key: String,
}

impl Fruitless {
    /// Whether the call has a symptom and has left the tree as it was. Ask before the checks run,
    /// since they may write files. Outside git no change can be seen, so the symptom decides.
    pub(crate) fn is_suspect(route: &Route, answer: &Answer, tree: &TaskTree) -> bool {
        Symptom::of(route, answer).is_some()
            && tree.tree.snapshot().is_ok_and(|now| now == tree.snapshot)
    }

    /// A probe has no task that could be at fault, so one attempt that ends like it is enough.
    pub(super) fn note_failed_probe(&self, route: &Route, answer: &Answer) {
        if let Some(symptom) = Symptom::of(route, answer) {
            locked(&self.0).list.push(FruitlessCall {
                task: None,
                model: route.model.clone(),
                key: symptom.key(&route.model, None),
            });
        }
    }

    /// Hears of an attempt that has been filed, and fails if the run must stop. `was_in_vain` says
    /// that the call [was suspect](Self::is_suspect) and has left its task red.
    pub(crate) fn note_attempt(
        &self,
        task: &TaskId,
        route: &Route,
        answer: &Answer,
        was_in_vain: bool,
    ) -> Result<()> {
        let mut calls = locked(&self.0);
        let Some(symptom) = Symptom::of(route, answer).filter(|_| was_in_vain) else {
            if calls.stopped_by.is_empty() {
                calls.list.retain(|call| call.model != route.model);
            } else {
                // A job that was still at work must not cost the others their attempts.
                calls.list.retain(|call| call.task.as_ref() != Some(task));
            }
            return Ok(());
        };

        let key = symptom.key(&route.model, Some(task.as_str()));
        let is_alike = |call: &&FruitlessCall| call.key == key && call.task.as_ref() != Some(task);
        let subjects = match calls.list.iter().find(is_alike) {
            Some(FruitlessCall {
                task: Some(other), ..
            }) => Some(format!("the calls for {other} and {task}")),
            Some(_) => Some(format!("the model's probe and the call for {task}")),
            None if symptom.kind == Kind::NoCommands => Some(format!("the call for {task}")),
            None => None,
        };
        calls.list.push(FruitlessCall {
            task: Some(task.clone()),
            model: route.model.clone(),
            key: key.clone(),
        });
        let Some(subjects) = subjects else {
            return Ok(());
        };
        calls.stopped_by.push(key);
        Err(cannot_work(&route.provider, &subjects, &symptom))
    }

    /// For a run whose jobs have all ended. If it was stopped here, the fruitless attempts become
    /// calls that did not count, and a task that failed on them is open again.
    pub(crate) fn give_attempts_back(&self, agents: &Agents) -> Result<()> {
        let recorder = &agents.recorder;
        for (task, count) in self.attempts_owed() {
            let record = recorder.task(&task);
            if record.status.is_passed() {
                continue;
            }
            let mut changes = Vec::new();
            let mut moves = Vec::new();
            let kept = record.iterations.len().saturating_sub(count);
            for iteration in &record.iterations[kept..] {
                let files = CallFiles::of_attempt(recorder.folder(), &task, iteration.attempt);
                let target = files.with_suffix("uncounted");
                changes.extend(as_uncounted(&task, iteration, &files, &target));
                moves.push((files, target));
            }
            changes.push(RecordChange::task(
                &task,
                Transition::AttemptsGivenBack(count),
            ));
            // One write, so that no crash can count a call's cost twice or lose it.
            recorder.save_all(changes)?;
            for (files, target) in moves {
                files.move_to(&target)?;
            }
            let attempts = counted(count, "attempt");
            agents
                .events()
                .note(format!("{task} gets {attempts} back."));
        }
        Ok(())
    }

    /// For a run that stops, since a worker has found the last `count` attempts at `task` fruitless.
    pub(crate) fn owe(&self, task: &TaskId, count: usize) {
        locked(&self.0).owed_by_workers.insert(task.clone(), count);
    }

    /// For each task that met a symptom which stopped the run, the number of its fruitless calls.
    /// They are its last attempts, since any other attempt would have cleared them.
    pub(crate) fn attempts_owed(&self) -> BTreeMap<TaskId, usize> {
        let calls = locked(&self.0);
        let mut owed = calls.owed_by_workers.clone();
        for call in &calls.list {
            if let Some(task) = &call.task
                && calls.stopped_by.contains(&call.key)
            {
                let count = calls.list.iter().filter(|it| it.task == call.task).count();
                owed.insert(task.clone(), count);
            }
        }
        owed
    }
}

/// The changes that file an attempt's call again, as one that did not count.
fn as_uncounted(
    task: &TaskId,
    iteration: &Iteration,
    files: &CallFiles,
    target: &CallFiles,
) -> [RecordChange; 2] {
    let call = CallRecord {
        role: "executor".to_owned(),
        task_id: Some(task.to_string()),
        attempt: Some(iteration.attempt),
        provider: iteration.provider.clone().unwrap_or_default(),
        model: iteration.model.clone(),
        transcript: Some(files.name.clone()),
        ..CallRecord::default()
    };
    let closed = RecordChange::CallClosed {
        transcript: files.name.clone(),
        spend: iteration.spend.clone(),
        filing: Filing::Uncounted {
            reason: "given-back".to_owned(),
            moved_to: target.name.clone(),
        },
    };
    [RecordChange::CallOpened(Box::new(call)), closed]
}

fn cannot_work(provider: &Provider, subjects: &str, symptom: &Symptom) -> Error {
    let Provider { name, cli, .. } = provider;
    let message = format!(
        "the run stops, since {subjects} changed nothing, and `{cli}` {}",
        symptom.text
    );
    let help = match symptom.kind {
        Kind::NoCommands | Kind::Denied => format!(
            "mend the CLI's sandbox, shell or permissions, or set \
             `providers.{name}.permissions = \"full\"`, then run again"
        ),
        Kind::Unexplained => {
            format!("see that `{cli}` is signed in and answers in a shell, then run again")
        }
    };
    Error::new(Cause::ProviderUnavailable, message, help)
        .with_help_after("these calls use no attempt")
}

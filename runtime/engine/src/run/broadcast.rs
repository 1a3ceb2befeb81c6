//! A run's events on their way to `zurdo status` in other terminals.

use std::collections::HashMap;
use std::sync::Mutex;

use jiff::Timestamp;
use zurdo_compiler::Plan;
use zurdo_host::{first_bytes, locked};
use zurdo_providers::Step;

use super::Outcome;
use crate::state::{Activity, Ending, Live, LiveWriter, Phase, StateFolder};
use crate::{Observer, Prd, Project, Result, RunEvent};

const STEP_BYTES: usize = 2048;
/// The run's own terminal shows no more of one call either.
const STEPS_KEPT: usize = 1001;

pub(super) struct Broadcast<'a> {
    observer: &'a dyn Observer,
    writer: Option<LiveWriter>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    live: Live,
    /// With one job, events do not name the task that they are about.
    task_in_place: Option<String>,
    steps: HashMap<Option<String>, usize>,
}

impl<'a> Broadcast<'a> {
    pub(super) fn start(project: &Project, prd: &Prd, observer: &'a dyn Observer) -> Self {
        let mut state = State::default();
        state.live.pid = std::process::id();
        state.live.prd_path = prd.name().to_owned();
        let broadcast = Self {
            observer,
            writer: LiveWriter::create(project, &StateFolder::of(project, prd)).ok(),
            state: Mutex::new(state),
        };
        broadcast.publish(&RunEvent::Busy("pre-flight".to_owned()));
        broadcast
    }

    pub(super) fn end(&self, outcome: &Result<Outcome>) {
        let mut ending = Ending::default();
        let error = match outcome {
            Err(error) => Some(error),
            Ok(outcome) => {
                ending.selected = Some(outcome.selected.iter().cloned().collect());
                ending.passed_before = outcome.passed_before.iter().cloned().collect();
                ending.is_guarded = outcome.is_guarded;
                outcome.result.as_ref().err()
            }
        };
        ending.error = error.map(|it| (it.cause, it.message.clone(), it.help.clone()));
        let live = &mut locked(&self.state).live;
        live.activities.clear();
        live.ending = Some(ending);
        if let Some(writer) = &self.writer {
            writer.show(live);
            writer.remove_events();
        }
    }

    fn publish(&self, event: &RunEvent) {
        let Some(writer) = &self.writer else { return };
        let (job, inner) = event.split_job();
        if matches!(inner, RunEvent::AgentOutput(_)) {
            return;
        }
        let mut state = locked(&self.state);
        if state.follow(job, inner) {
            writer.show(&state.live);
        }
        let steps = state.steps.entry(job.map(str::to_owned)).or_default();
        match inner {
            RunEvent::AgentInvoked { .. } => *steps = 0,
            RunEvent::AgentStep(_) => *steps += 1,
            _ => {}
        }
        match inner {
            RunEvent::AgentStep(_) if *steps > STEPS_KEPT => {}
            RunEvent::AgentStep(step) => writer.append(&in_job(job, shortened(step))),
            _ => writer.append(event),
        }
    }
}

impl Observer for Broadcast<'_> {
    fn receive(&self, event: &RunEvent, plan: Option<&Plan>) {
        self.publish(event);
        self.observer.receive(event, plan);
    }
}

impl State {
    /// Says whether the event changed what the run is doing.
    fn follow(&mut self, job: Option<&str>, event: &RunEvent) -> bool {
        if let (None, RunEvent::TaskStarted { task_id, .. }) = (job, event) {
            self.task_in_place = Some(task_id.clone());
        }
        let task = job.map(str::to_owned).or(self.task_in_place.clone());
        let activities = &mut self.live.activities;
        if matches!(event, RunEvent::TaskEnded { .. } | RunEvent::JobEnded) {
            activities.retain(|it| it.task_id != task);
            self.task_in_place = None;
            return true;
        }
        if task.is_some() {
            activities.retain(|it| it.task_id.is_some());
        }
        if !activities.iter().any(|it| it.task_id == task) {
            activities.push(Activity::new(task.clone()));
        }
        let activity = activities.iter_mut().find(|it| it.task_id == task);
        activity.is_some_and(|it| it.follow(event))
    }
}

impl Activity {
    fn new(task_id: Option<String>) -> Self {
        Self {
            task_id,
            phase: Phase::Other,
            detail: None,
            since: Timestamp::now(),
            until: None,
            attempt: None,
            max_attempts: None,
            provider: None,
            model: None,
            worker: None,
            step: None,
            root: String::new(),
        }
    }

    fn follow(&mut self, event: &RunEvent) -> bool {
        match event {
            RunEvent::TaskStarted { .. } => self.enter(Phase::Other, Some("starting")),
            RunEvent::Placed { worker, .. } => self.worker = Some(worker.clone()),
            RunEvent::AttemptStarted { attempt, of, .. } => {
                self.attempt = Some(*attempt);
                self.max_attempts = Some(*of);
                self.step = None;
            }
            RunEvent::AgentInvoked {
                root,
                provider,
                model,
                ..
            } => {
                self.provider = Some(provider.clone());
                self.model = Some(model.clone());
                self.root = format!("{}/", root.display());
                self.enter(Phase::Agent, None);
            }
            RunEvent::AgentStep(step) => {
                self.step = Some(step.summary(STEP_BYTES).replace(&self.root, ""))
            }
            RunEvent::AgentCompleted { .. } => self.enter(Phase::Check, None),
            RunEvent::Waiting { message, until, .. } => {
                self.enter(Phase::Waiting, Some(message));
                self.until = Some(*until);
            }
            RunEvent::GateStarted(name) => self.enter(Phase::Gate, Some(name)),
            RunEvent::GateEnded => self.enter(Phase::Check, None),
            // A gate's own steps and hints are part of it.
            _ if self.phase == Phase::Gate => return false,
            RunEvent::HintStarted(hint) => self.enter(Phase::Check, Some(hint)),
            RunEvent::Busy(text) => self.enter(Phase::Other, Some(text)),
            _ => return false,
        }
        true
    }

    fn enter(&mut self, phase: Phase, detail: Option<&str>) {
        self.phase = phase;
        self.detail = detail.map(|it| first_bytes(it, STEP_BYTES).to_owned());
        self.since = Timestamp::now();
        self.until = None;
    }
}

/// A terminal shows it as it would the whole step.
fn shortened(step: &Step) -> RunEvent {
    RunEvent::AgentStep(Step::Message(step.summary(STEP_BYTES)))
}

fn in_job(job: Option<&str>, event: RunEvent) -> RunEvent {
    match job {
        Some(id) => RunEvent::InJob {
            task_id: id.to_owned(),
            event: Box::new(event),
        },
        None => event,
    }
}

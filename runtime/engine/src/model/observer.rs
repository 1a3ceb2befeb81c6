//! Both ends of the stream of events.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use zurdo_compiler::Plan;
use zurdo_host::locked;

use super::{Event, RunEvent, released_event};

/// Whoever watches a command. Implement one of the two methods.
pub trait Observer: Sync {
    /// Hears every event. `plan` is the one that the command works on, if it has one.
    fn receive(&self, event: &RunEvent, plan: Option<&Plan>) {
        released_event::show(event, plan, &|event| self.observe(event));
    }

    /// Hears the events that release 0.1 had, in their borrowed form.
    fn observe(&self, _event: &Event) {}
}

/// The engine's end of the stream.
#[derive(Clone)]
pub(crate) struct Events<'a> {
    observer: &'a dyn Observer,
    plan: Option<&'a Plan>,
    /// The task of the job that these events come from.
    job: Option<String>,
    topics_seen: Arc<Mutex<HashSet<String>>>,
}

impl<'a> Events<'a> {
    pub(crate) fn new(observer: &'a dyn Observer, plan: Option<&'a Plan>) -> Self {
        Self {
            observer,
            plan,
            job: None,
            topics_seen: Arc::default(),
        }
    }

    pub(crate) fn in_job(&self, task_id: Option<&str>) -> Self {
        Self {
            job: task_id.map(str::to_owned),
            ..self.clone()
        }
    }

    pub(crate) fn emit(&self, mut event: RunEvent) {
        if let Some(task_id) = self.job.clone() {
            event = RunEvent::InJob {
                task_id,
                event: Box::new(event),
            };
        }
        self.observer.receive(&event, self.plan);
    }

    pub(crate) fn busy(&self, activity: impl Into<String>) {
        self.emit(RunEvent::Busy(activity.into()));
    }

    pub(crate) fn note(&self, text: impl Into<String>) {
        self.emit(RunEvent::Note(text.into()));
    }

    pub(crate) fn warn(&self, message: impl Into<String>, help: impl Into<String>) {
        self.emit(RunEvent::Warning {
            message: message.into(),
            help: help.into(),
        });
    }

    /// For trouble that every task may meet.
    pub(crate) fn warn_once(&self, message: &str, help: &str) {
        if self.is_first(message) {
            self.warn(message, help);
        }
    }

    /// True once for each topic, in all jobs together.
    pub(crate) fn is_first(&self, topic: &str) -> bool {
        locked(&self.topics_seen).insert(topic.to_owned())
    }
}

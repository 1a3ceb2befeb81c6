//! Services. They are started for each round of checks, so that an http hint always meets the
//! current code.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use zurdo_checks::{HintResult, status_at};
use zurdo_compiler::{Check, Config, FailureReason, Hint, Service};
use zurdo_host::process::{Command, Ending, Listener, Stream};
use zurdo_host::{Interrupts, Tail, Workspace, locked};

use super::Checker;
use crate::Result;
use crate::model::Events;

const OUTPUT_BYTES: usize = 2048;
const ONE_REQUEST: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// A service has one port, so jobs take turns at it.
pub(crate) struct ServiceTurns(BTreeMap<String, Mutex<()>>);

impl ServiceTurns {
    pub(crate) fn new(config: &Config) -> Self {
        let mut turns = BTreeMap::new();
        for service in &config.verification.services {
            turns.insert(service.name.clone(), Mutex::default());
        }
        Self(turns)
    }

    /// Turns are taken in the order of the names, so that no two jobs wait for each other.
    pub(crate) fn take(&self, names: &[String], events: &Events) -> Vec<MutexGuard<'_, ()>> {
        let mut taken = Vec::new();
        for (name, turn) in &self.0 {
            if !names.contains(name) {
                continue;
            }
            match turn.try_lock() {
                Ok(turn) => taken.push(turn),
                Err(_) => {
                    events.busy(format!("waiting for its turn at the service {name}"));
                    taken.push(locked(turn));
                }
            }
        }
        taken
    }
}

/// A task's services, which stop when this is dropped.
#[derive(Default)]
pub(super) struct Services {
    pub names: Vec<String>,
    running: Vec<Running>,
    /// Why they are not all ready.
    problem: Option<String>,
}

impl Services {
    pub(super) fn start(checker: &Checker, names: &[String]) -> Result<Self> {
        if !names.is_empty() {
            for processes in &checker.processes {
                processes.end_all();
            }
        }
        let defined = &checker.config().verification.services;
        let mut services = Self {
            names: names.to_vec(),
            ..Self::default()
        };
        for name in names {
            let outcome = match defined.iter().find(|service| service.name == *name) {
                Some(service) => start_and_wait(checker, service)?,
                None => {
                    Err("is not defined under `[[verification.service]]` in the config".to_owned())
                }
            };
            match outcome {
                Ok(running) => services.running.push(running),
                Err(problem) => {
                    services.problem = Some(format!("the service `{name}` {problem}"));
                    break;
                }
            }
        }
        Ok(services)
    }

    /// Red results for `hints`, if a service is not ready. Only the first carries the reason.
    pub(super) fn results_if_unavailable(&self, hints: &[&Hint]) -> Option<Vec<HintResult>> {
        let mut message = self.problem.as_deref()?;
        let has_automated = hints.iter().any(|hint| hint.check != Check::Manual);
        let mut results = Vec::new();
        for hint in hints {
            let mut result = HintResult {
                hint: HintResult::name_of(hint).to_owned(),
                passed: true,
                ..HintResult::default()
            };
            if !(has_automated && result.is_manual()) {
                result.fail(FailureReason::ServiceUnavailable, message);
                message = "";
            }
            results.push(result);
        }
        Some(results)
    }

    pub(super) fn append_output_to(&self, result: &mut HintResult) {
        for running in &self.running {
            result.append(&running.output());
        }
    }
}

/// The inner error says why the service is not ready.
fn start_and_wait(checker: &Checker, service: &Service) -> Result<Result<Running, String>> {
    let ready = &service.ready;
    checker
        .events
        .busy(format!("starting the service {}", service.name));
    if status_at(ready, ONE_REQUEST).is_some() {
        return Ok(Err(format!(
            "was not started: something else already answers at {ready}; stop that first"
        )));
    }
    let running = Running::start(service, checker.workspace, checker.interrupts);
    let started = Instant::now();
    let problem = loop {
        if let Some(signal) = checker.interrupts.urgent() {
            return Err(signal.into());
        }
        let status = status_at(ready, ONE_REQUEST);
        if let Some(failure) = running.failure() {
            break failure;
        }
        let answer = match status {
            Some(..500) => return Ok(Ok(running)),
            Some(status) => format!("status {status}"),
            None => "no answer".to_owned(),
        };
        if started.elapsed() > service.ready_timeout {
            let seconds = service.ready_timeout.as_secs();
            break format!(
                "was not ready within its `ready_seconds` of {seconds}: {answer} from {ready}"
            );
        }
        thread::sleep(POLL);
    };
    Ok(Err(format!("{problem}\n{}", running.output())))
}

struct Running {
    name: String,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    output: Mutex<Tail>,
    failure: Mutex<Option<String>>,
    must_stop: AtomicBool,
}

impl Running {
    fn start(service: &Service, workspace: &Workspace, interrupts: &Interrupts) -> Self {
        let shared = Arc::new(Shared {
            output: Mutex::new(Tail::new(OUTPUT_BYTES)),
            failure: Mutex::default(),
            must_stop: AtomicBool::new(false),
        });
        let script = service.command.clone();
        let workspace = workspace.clone();
        let interrupts = interrupts.clone();
        let own = Arc::clone(&shared);
        let thread = thread::spawn(move || {
            let finished =
                Command::shell(&script, &workspace).run(Duration::MAX, &interrupts, &mut &*own);
            *locked(&own.failure) = match &finished {
                Err(error) => Some(format!("could not be started: {error}")),
                Ok(finished) => match finished.ending {
                    Ending::Exited(code @ 1..) => Some(format!("exited with {code}")),
                    // With exit 0 it may have put the server in the background, or asked a
                    // daemon to start it.
                    _ => None,
                },
            };
            while !own.must_stop.load(Ordering::Relaxed) {
                thread::park();
            }
        });
        Self {
            name: service.name.clone(),
            shared,
            thread: Some(thread),
        }
    }

    fn failure(&self) -> Option<String> {
        locked(&self.shared.failure).clone()
    }

    fn output(&self) -> String {
        match locked(&self.shared.output).text().trim() {
            "" => String::new(),
            text => format!("the service `{}` printed:\n{text}", self.name),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.shared.must_stop.store(true, Ordering::Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

impl Listener for &Shared {
    fn output(&mut self, _: Stream, bytes: &[u8]) -> io::Result<()> {
        locked(&self.output).push(bytes);
        Ok(())
    }

    fn has_overstayed(&self) -> bool {
        self.must_stop.load(Ordering::Relaxed)
    }
}

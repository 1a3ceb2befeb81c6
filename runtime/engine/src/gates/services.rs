//! Services. They are started for each round of checks, so that an http hint always meets the
//! current code.

use std::collections::BTreeMap;
use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use zurdo_checks::{HintResult, hide_variables, status_at};
use zurdo_compiler::{Check, Config, FailureReason, Hint, Service};
use zurdo_host::process::{Command, Ending, Listener, Stream};
use zurdo_host::{Interrupts, Tail, Workspace, locked};

use super::Checker;
use super::ports::FreePorts;
use crate::Result;
use crate::model::Events;

const OUTPUT_BYTES: usize = 2048;
const ONE_REQUEST: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// Jobs take turns at a service that has a fixed port.
pub(crate) struct ServiceTurns(BTreeMap<String, Mutex<()>>);

impl ServiceTurns {
    pub(crate) fn new(config: &Config) -> Self {
        let mut turns = BTreeMap::new();
        for service in &config.verification.services {
            if !service.has_free_port() {
                turns.insert(service.name.clone(), Mutex::default());
            }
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
    /// After `running`, so that a port is given back only when its service has stopped.
    pub ports: FreePorts,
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
        for service in defined {
            if service.has_free_port() && names.contains(&service.name) {
                services.ports.reserve(&service.name)?;
            }
        }
        for name in in_starting_order(names, defined) {
            let outcome = match defined.iter().find(|service| service.name == *name) {
                Some(service) => start_and_wait(checker, &services.ports.0.fill_service(service))?,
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
        let problem = without_variables(hints, self.problem.clone()?);
        let mut message = problem.as_str();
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

    /// `hints` are all that the services have been asked.
    pub(super) fn append_output_to(&self, result: &mut HintResult, hints: &[&Hint]) {
        for running in &self.running {
            result.append(&without_variables(hints, running.output()));
        }
    }
}

fn without_variables(hints: &[&Hint], mut text: String) -> String {
    for hint in hints {
        if let Check::Http(check) = &hint.check {
            text = hide_variables(check, &text);
        }
    }
    text
}

/// As listed, except that a service waits for those whose ports it is given.
fn in_starting_order<'a>(names: &'a [String], defined: &[Service]) -> Vec<&'a String> {
    let mut waiting: Vec<&String> = names.iter().collect();
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let can_start = |name: &&String| {
            let service = defined.iter().find(|it| it.name == **name);
            let used = service.map_or(Vec::new(), Service::uses);
            !waiting
                .iter()
                .any(|it| it != name && used.contains(&it.as_str()))
        };
        let next = waiting.iter().position(can_start).unwrap_or(0);
        order.push(waiting.remove(next));
    }
    order
}

/// The status of the answer at `ready`. A port that takes a connection counts as 200.
fn answer_at(ready: &str) -> Option<u16> {
    let Some(address) = ready.strip_prefix("tcp://") else {
        return status_at(ready, ONE_REQUEST);
    };
    let mut addresses = address.to_socket_addrs().ok()?;
    let is_open = addresses.any(|it| TcpStream::connect_timeout(&it, ONE_REQUEST).is_ok());
    is_open.then_some(200)
}

/// The inner error says why the service is not ready.
fn start_and_wait(checker: &Checker, service: &Service) -> Result<Result<Running, String>> {
    let ready = &service.ready;
    checker
        .events
        .busy(format!("starting the service {}", service.name));
    if answer_at(ready).is_some() {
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
        let status = answer_at(ready);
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
        let mut workspace = workspace.clone();
        for (name, value) in &service.env {
            workspace = workspace.with_var(name, value);
        }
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

//! Services: started for each verification pass, so that an http hint always meets the current code.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use zurdo_checks::{HintResult, Progress, status_at};
use zurdo_compiler::{Check, FailureReason, Hint, Service, Task};
use zurdo_host::process::{Command, Ending, Listener, Stream};
use zurdo_host::{Interrupts, Tail, Workspace};

use super::Checker;
use crate::{Event, Result, locked};

const OUTPUT_BYTES: usize = 2048;
const ONE_REQUEST: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// A task's services, which stop when this is dropped.
#[derive(Default)]
pub(crate) struct Services {
    running: Vec<Running>,
    /// Why they are not all ready.
    problem: Option<String>,
}

impl Checker<'_> {
    pub(crate) fn start_services(&self, task: &Task) -> Result<Services> {
        let defined = &self.plan.config.verification.services;
        if !task.services.is_empty() {
            self.leftovers
                .iter()
                .for_each(|leftovers| locked(leftovers).clear());
        }
        let mut services = Services::default();
        for name in &task.services {
            let outcome = match defined.iter().find(|service| service.name == *name) {
                Some(service) => self.start_service(service)?,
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

    /// A result for each hint, in order. Without its services no hint is run, and all are red.
    pub(crate) fn hints(
        &self,
        hints: &[&Hint],
        services: &Services,
        on_result: &(dyn Fn(&HintResult) + Sync),
    ) -> Result<Vec<HintResult>> {
        if let Some(problem) = &services.problem {
            let has_automated = hints.iter().any(|hint| hint.check != Check::Manual);
            let mut message = problem.as_str();
            let unavailable = |hint: &&Hint| {
                let mut result = HintResult {
                    hint: HintResult::name_of(hint).to_owned(),
                    passed: true,
                    ..HintResult::default()
                };
                if !(has_automated && result.is_manual()) {
                    result.fail(
                        FailureReason::ServiceUnavailable,
                        std::mem::take(&mut message),
                    );
                }
                result
            };
            return Ok(hints.iter().map(unavailable).inspect(on_result).collect());
        }
        let mut results = self.pass().run_all(hints, &|progress| match progress {
            Progress::Started(hint) => self.observer.observe(&Event::HintStarted(hint)),
            Progress::Finished(result) => on_result(result),
        })?;
        // The cause of a 500 is in the server's log, not in its answer.
        let is_red_request = |(hint, result): &(&&Hint, &mut HintResult)| {
            !result.passed && matches!(hint.check, Check::Http(_))
        };
        if let Some((_, result)) = hints.iter().zip(&mut results).find(is_red_request) {
            services
                .running
                .iter()
                .for_each(|running| result.append(&running.output()));
        }
        Ok(results)
    }

    fn start_service(&self, service: &Service) -> Result<Result<Running, String>> {
        let Service {
            name,
            ready,
            ready_timeout,
            ..
        } = service;
        self.busy(&format!("starting the service {name}"));
        if status_at(ready, ONE_REQUEST).is_some() {
            return Ok(Err(format!(
                "was not started: something else already answers at {ready}; stop that first"
            )));
        }
        let (running, started) = (
            Running::start(service, self.workspace, self.interrupts),
            Instant::now(),
        );
        let problem = loop {
            self.interrupts.urgent().map_or(Ok(()), Err)?;
            let status = status_at(ready, ONE_REQUEST);
            match (locked(&running.shared.failure).clone(), status) {
                (Some(failure), _) => break failure,
                (_, Some(..500)) => break String::new(),
                _ if started.elapsed() > *ready_timeout => {
                    let last =
                        status.map_or("no answer".to_owned(), |status| format!("status {status}"));
                    break format!(
                        "was not ready within its `ready_seconds` of {}: {last} from {ready}",
                        ready_timeout.as_secs()
                    );
                }
                _ => {}
            }
            thread::sleep(POLL);
        };
        Ok(if problem.is_empty() {
            Ok(running)
        } else {
            Err(format!("{problem}\n{}", running.output()))
        })
    }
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
        let (script, workspace, interrupts, own) = (
            service.command.clone(),
            workspace.clone(),
            interrupts.clone(),
            Arc::clone(&shared),
        );
        let thread = thread::spawn(move || {
            let finished =
                Command::shell(&script, &workspace).run(Duration::MAX, &interrupts, &mut &*own);
            *locked(&own.failure) = match &finished {
                Err(error) => Some(format!("could not be started: {error}")),
                Ok(finished) => match finished.ending {
                    Ending::Exited(code @ 1..) => Some(format!("exited with {code}")),
                    // With exit 0 it may have put the server in the background, or asked a daemon to start it.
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

//! Runs a list of hints, and sends each to the evaluator of its kind.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use zurdo_compiler::{Check, Config, FailureReason, Hint, HttpCheck, RepoPath, StructuralCheck};
use zurdo_host::process::Leftovers;
use zurdo_host::{Interrupts, Signal, Workspace, locked};
use zurdo_index::{Lumen, View};

use crate::{DiskTree, HintResult, http, shell, structural};

/// Under `parallel_criteria`. The threads only wait, so the number of cores is no guide.
const MAX_AT_ONCE: usize = 16;

pub enum Progress<'a> {
    Started(&'a Hint),
    /// Reported in the order of the list, also when hints run at once.
    Finished(&'a HintResult),
}

/// What a shell hint leaves running, such as a server for the next hint, lives until the runner is
/// dropped.
pub struct HintRunner<'a> {
    workspace: &'a Workspace,
    config: &'a Config,
    prd: Option<&'a RepoPath>,
    interrupts: &'a Interrupts,
    index: &'a Lumen,
    /// Whether the index was repaired after the last hint that could write to the tree.
    is_index_fresh: AtomicBool,
    leftovers: Mutex<Vec<Leftovers>>,
}

impl<'a> HintRunner<'a> {
    pub fn new(
        workspace: &'a Workspace,
        config: &'a Config,
        prd: Option<&'a RepoPath>,
        index: &'a Lumen,
        interrupts: &'a Interrupts,
    ) -> Self {
        Self {
            workspace,
            config,
            prd,
            interrupts,
            index,
            is_index_fresh: false.into(),
            leftovers: Mutex::default(),
        }
    }

    /// A result for each hint, in order. `[manual]` is recorded as passed.
    pub fn run_all(
        &self,
        hints: &[&Hint],
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<HintResult>, Signal> {
        let early = self.run_slow_ones_at_once(hints, report)?;
        let mut results = Vec::with_capacity(hints.len());
        for (hint, early) in hints.iter().zip(early) {
            let result = early.map_or_else(|| self.run_reporting(hint, report), Ok)?;
            report(Progress::Finished(&result));
            results.push(result);
        }
        Ok(results)
    }

    /// Runs one hint. `limit` caps the time that it would otherwise have.
    pub fn run(&self, hint: &Hint, limit: Duration) -> Result<HintResult, Signal> {
        if let Some(signal) = self.interrupts.urgent() {
            return Err(signal);
        }
        let started = Instant::now();
        let usual = self.config.timeouts.criterion;
        if is_slow(hint) {
            self.is_index_fresh.store(false, Ordering::Relaxed);
        }
        let result = match &hint.check {
            Check::Shell { command, timeout } => {
                let timeout = timeout.unwrap_or(usual).min(limit);
                let (result, leftovers) =
                    shell::run(command, timeout, self.workspace, self.interrupts)?;
                locked(&self.leftovers).extend(leftovers);
                result
            }
            Check::Http(check) => self.request(check, usual.min(limit))?,
            Check::File(check) => match check.evaluate(&DiskTree::new(self.workspace), self.prd) {
                Ok(()) => HintResult::green(),
                Err(failure) => HintResult::red(failure.reason, &failure.message),
            },
            Check::Structural(check) => self.ask_index(check)?,
            Check::Manual => HintResult::green(),
        };
        let duration_ms = started.elapsed().as_millis() as u64;
        Ok(HintResult {
            hint: HintResult::name_of(hint).to_owned(),
            duration_ms,
            ..result
        })
    }

    fn run_reporting(
        &self,
        hint: &Hint,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<HintResult, Signal> {
        report(Progress::Started(hint));
        self.run(hint, Duration::MAX)
    }

    fn ask_index(&self, check: &StructuralCheck) -> Result<HintResult, Signal> {
        let ask = |view: &View| structural::evaluate(check, view);
        let answer = match self.is_index_fresh.load(Ordering::Relaxed) {
            true => self.index.read_again(self.interrupts, ask),
            false => self.index.read(self.interrupts, ask),
        };
        self.is_index_fresh.store(answer.is_ok(), Ordering::Relaxed);
        answer.or_else(|error| match error {
            zurdo_index::Error::Interrupted(signal) => Err(signal),
            _ => Ok(structural::without_answer(&format!(
                "{error}; {}",
                error.help()
            ))),
        })
    }

    /// File and structural hints are left for afterwards, so that they see what the commands wrote.
    fn run_slow_ones_at_once(
        &self,
        hints: &[&Hint],
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<Option<HintResult>>, Signal> {
        let slow = hints.iter().filter(|hint| is_slow(hint)).count();
        let pool = (self.config.defaults.parallel_criteria && slow > 1)
            .then(|| {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(slow.min(MAX_AT_ONCE))
                    .build()
                    .ok()
            })
            .flatten();
        let Some(pool) = pool else {
            return Ok(vec![None; hints.len()]);
        };
        let run = |hint: &&Hint| {
            is_slow(hint)
                .then(|| self.run_reporting(hint, report))
                .transpose()
        };
        pool.install(|| hints.par_iter().with_max_len(1).map(run).collect())
    }

    /// On a thread of its own, since a blocked socket would not notice an interrupt.
    fn request(&self, check: &HttpCheck, timeout: Duration) -> Result<HintResult, Signal> {
        let (sender, receiver) = mpsc::channel();
        let (check, read_limit) = (check.clone(), self.config.verification.http_read_limit);
        thread::spawn(move || _ = sender.send(http::run(&check, timeout, read_limit)));
        loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => self.interrupts.urgent().map_or(Ok(()), Err)?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok(HintResult::red(
                        FailureReason::HttpUnreachable,
                        "the HTTP client failed",
                    ));
                }
            }
        }
    }
}

fn is_slow(hint: &Hint) -> bool {
    matches!(hint.check, Check::Shell { .. } | Check::Http(_))
}

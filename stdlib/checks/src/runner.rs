//! Runs a list of hints, and sends each to the evaluator of its kind.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use zurdo_compiler::{Check, Config, FileCheck, Hint, HttpCheck, RepoPath, StructuralCheck};
use zurdo_host::process::Leftovers;
use zurdo_host::{Interrupts, Signal, Workspace, locked};
use zurdo_index::{Lumen, View};

use crate::{DiskTree, HintResult, file, http, limited, shell, structural};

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
            Check::File(check) => self.read_files(check, usual.min(limit))?,
            Check::Structural(check) => self.ask_index(check, usual.min(limit))?,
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

    fn read_files(&self, check: &FileCheck, timeout: Duration) -> Result<HintResult, Signal> {
        let check = check.clone();
        let disk = DiskTree::new(self.workspace);
        let prd = self.prd.cloned();
        let advice = "search fewer files or with a simpler pattern";
        limited::run(timeout, advice, self.interrupts, move |is_abandoned| {
            Ok(file::run(&check, &disk, prd.as_ref(), is_abandoned))
        })
    }

    fn ask_index(&self, check: &StructuralCheck, timeout: Duration) -> Result<HintResult, Signal> {
        let check = check.clone();
        let index = self.index.clone();
        let interrupts = self.interrupts.clone();
        let was_fresh = self.is_index_fresh.swap(false, Ordering::Relaxed);
        let has_answered = Arc::new(AtomicBool::new(false));
        let answered = Arc::clone(&has_answered);
        let advice = "have git ignore generated code, lower `lumen.max_file_bytes`";
        let result = limited::run(timeout, advice, self.interrupts, move |_| {
            let ask = |view: &View| structural::evaluate(&check, view);
            let answer = match was_fresh {
                true => index.read_again(&interrupts, ask),
                false => index.read(&interrupts, ask),
            };
            answered.store(answer.is_ok(), Ordering::Relaxed);
            answer.or_else(|error| match error {
                zurdo_index::Error::Interrupted(signal) => Err(signal),
                _ => Ok(structural::without_answer(&format!(
                    "{error}; {}",
                    error.help()
                ))),
            })
        });
        let is_fresh = has_answered.load(Ordering::Relaxed);
        self.is_index_fresh.store(is_fresh, Ordering::Relaxed);
        result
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

    fn request(&self, check: &HttpCheck, timeout: Duration) -> Result<HintResult, Signal> {
        let check = check.clone();
        let read_limit = self.config.verification.http_read_limit;
        // The client keeps to `timeout` itself, and says more about what it was waiting for.
        let patience = timeout.saturating_add(Duration::from_secs(1));
        limited::run(patience, "check the server", self.interrupts, move |_| {
            Ok(http::run(&check, timeout, read_limit))
        })
    }
}

fn is_slow(hint: &Hint) -> bool {
    matches!(hint.check, Check::Shell { .. } | Check::Http(_))
}

//! Calls `zurdo_checks::suite::run` from inside the test program.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use zurdo_checks::suite::{self, Outcome, SuiteRun, TestResults};
use zurdo_compiler::{Config, Suite};
use zurdo_engine::Project;
use zurdo_host::{Interrupts, Workspace};

use super::Repo;

/// A command runs under a second copy of the program that starts it. That copy must take its part
/// before `main`, which belongs to the test harness.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static BEFORE_MAIN: extern "C" fn() = become_keeper_if_asked;

extern "C" fn become_keeper_if_asked() {
    zurdo_host::process::become_keeper_if_asked();
}

impl Repo {
    /// The config on disk, which must load without a warning.
    pub(crate) fn loaded_config(&self) -> Arc<Config> {
        let outcome = Project::find(Some(&self.root)).unwrap().compiler().config();
        assert!(outcome.diagnostics.is_empty(), "{:?}", outcome.diagnostics);
        outcome.config.unwrap()
    }

    pub(crate) fn suites(&self) -> Vec<Suite> {
        self.loaded_config().integrity.clone().unwrap().suites
    }

    /// Runs `script` for `suite` in the tree at `root`, with this repository's environment.
    pub(crate) fn run_suite(&self, suite: &Suite, script: &str, root: &Path) -> SuiteRun {
        let mut exports = String::new();
        for (name, value) in self.command("sh").get_envs() {
            let value = shlex::try_quote(value.unwrap().to_str().unwrap()).unwrap();
            exports += &format!("export {}={value}\n", name.display());
        }
        let workspace = Workspace::inheriting(root).keeping_vars(|_| false);
        let timeout = Duration::from_secs(600);
        let interrupts = Interrupts::default();
        suite::run(suite, &(exports + script), timeout, &workspace, &interrupts).unwrap()
    }
}

/// A line for each test: its outcome and its id.
pub(crate) fn outcomes(results: &TestResults) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, test) in &results.tests {
        let outcome = match test.outcome {
            Outcome::Passed => "passed",
            Outcome::Skipped => "skipped",
            Outcome::Failed if test.is_load_failure => "unloaded",
            Outcome::Failed => "failed",
        };
        lines.push(format!("{outcome} {id}"));
    }
    lines
}

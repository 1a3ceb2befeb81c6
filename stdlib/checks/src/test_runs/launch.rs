//! A program in a shell command that may run tests.

use std::path::{Path, PathBuf};

use zurdo_compiler::{Invocation, Runner};

use super::flow::Flow;
use super::reporters;
use super::wrappers::{self, Script};

const NODE_FILTERS: [&str; 3] = ["--test-name-pattern", "--test-skip-pattern", "--test-only"];

#[derive(Clone, Debug)]
pub(super) struct Launch {
    /// `None` for a script or a tool that may start any runner.
    pub runner: Option<Runner>,
    /// False for `cargo test --no-run`, `pytest --version` and the like.
    pub runs_tests: bool,
    /// It is a runner that runs tests, or a command such as `make test` or `dotnet test`.
    pub looks_like_tests: bool,
    /// It, or the script that it interprets, has a name such as `run-tests.sh`.
    pub is_named_for_tests: bool,
    /// Nothing replaces the summary that its dialect knows.
    pub has_usual_reporter: bool,
    /// An option leaves tests out of Node's report.
    pub is_filtered: bool,
    /// It reports tests as passed without running them.
    pub is_dry_run: bool,
    /// It is `npm test` or the like, which prints each script before it runs it.
    pub runs_test_script: bool,
    /// It would print that script, and exits 0 if no package has one.
    pub may_lack_script: bool,
    /// Its job is to run other commands, and it is not known which.
    pub is_wrapper: bool,
    /// Where those commands are written down, until they have been read.
    pub script: Option<Script>,
    /// It is one of a wrapper's commands, and that wrapper's result is the hint's.
    pub is_in_script: bool,
    /// Where it runs, from the root. `None` if that is not known.
    pub folder: Option<PathBuf>,
    pub flow: Flow,
}

impl Launch {
    pub(super) fn of(
        invocation: Invocation,
        path: &str,
        folder: Option<&Path>,
        flow: Flow,
    ) -> Self {
        let runner = invocation.runner();
        let looks_like_tests = invocation.looks_like_tests();
        let is_named_for_tests = wrappers::is_named_for_tests(invocation);
        let script = Script::of(invocation, path);
        let is_wrapper =
            looks_like_tests || is_named_for_tests || wrappers::is_one(invocation, path);
        Self {
            runner,
            runs_tests: runner.is_none() || invocation.runs_tests(),
            looks_like_tests,
            is_named_for_tests,
            has_usual_reporter: !reporters::is_replaced_by_option(invocation),
            is_filtered: invocation.has_argument(&NODE_FILTERS),
            is_dry_run: matches!(runner, Some(Runner::Rspec | Runner::Mocha))
                && invocation.has_argument(&["--dry-run"]),
            runs_test_script: invocation.runs_test_script(),
            may_lack_script: may_lack_script(invocation),
            is_wrapper: is_wrapper && runner.is_none(),
            script: script.filter(|_| runner.is_none()),
            is_in_script: false,
            folder: folder.and_then(|folder| wrappers::folder_of(invocation, folder)),
            flow,
        }
    }

    /// Its commands are now launches of their own.
    pub(super) fn opened(&mut self) {
        self.is_wrapper = false;
        self.script = None;
    }

    /// Whether the hint cannot exit 0 without the summary of this runner in its output.
    pub(super) fn owes_summary(&self) -> bool {
        let has_run = self.flow.decides || self.flow.is_dropped && self.flow.is_reached;
        self.runs_tests && self.has_usual_reporter && has_run && self.flow.is_seen
    }
}

fn may_lack_script(invocation: Invocation) -> bool {
    let passes_over = match invocation.program {
        "pnpm" => invocation.has_argument(&["-r", "--recursive", "--filter", "-F", "--if-present"]),
        "npm" => invocation.has_argument(&["--if-present"]),
        _ => false,
    };
    let is_silent = invocation.has_argument(&["-s", "--silent", "--loglevel", "--reporter"]);
    invocation.runs_test_script() && passes_over && !is_silent
}

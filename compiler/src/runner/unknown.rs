//! Commands that look like test runs, although they name no runner whose results zurdo reads.

use super::{Invocation, names_tests};

#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "behat", "behave", "busted", "codecept", "cucumber", "cucumber-js", "ginkgo", "gotestsum",
    "pest", "prove", "robot", "shellspec", "testcafe", "uvu", "wdio",
];
/// Each of these has a runner of its own behind `test`.
#[rustfmt::skip]
const TOOLCHAINS: &[&str] = &[
    "bazel", "bazelisk", "cabal", "dart", "dotnet", "dune", "flutter", "forge", "gleam", "lein",
    "meson", "mix", "sbt", "stack", "swift", "xcodebuild", "zig",
];
const OTHER_SUBCOMMANDS: &[(&str, &str)] = &[
    ("cypress", "run"),
    ("dune", "runtest"),
    ("karma", "start"),
    ("rebar3", "ct"),
    ("rebar3", "eunit"),
];
/// These run whatever the project has put under a name.
#[rustfmt::skip]
const TASK_RUNNERS: &[&str] = &[
    "composer", "gmake", "hatch", "just", "lerna", "make", "mise", "ng", "ninja", "nx", "pixi",
    "poe", "rake", "task",
];

impl Invocation<'_> {
    /// Whether it seems to run tests: with any runner, or through a script or a target for them.
    pub fn looks_like_tests(&self) -> bool {
        if self.runner().is_some() {
            return self.runs_tests();
        }
        let has_tests = match self.program {
            "tox" | "nox" => true,
            "python" | "python3" | "php" => self.has_framework_test_command(),
            "manage.py" | "django" | "django-admin" => self.has_argument(&["test"]),
            program => TASK_RUNNERS.contains(&program) && self.has_test_target(),
        };
        has_tests && !self.asks_for_help() || self.runs_test_script() || self.runs_unknown_runner()
    }

    /// Whether it runs tests with a runner whose results zurdo cannot read.
    pub(crate) fn runs_unknown_runner(&self) -> bool {
        let has_subcommand = |(program, subcommand): &(&str, &str)| {
            *program == self.program && self.has_argument(&[subcommand])
        };
        let runs = RUNNERS.contains(&self.program)
            || TOOLCHAINS.contains(&self.program) && self.has_argument(&["test"])
            || OTHER_SUBCOMMANDS.iter().any(has_subcommand);
        runs && !self.asks_for_help()
    }

    fn asks_for_help(&self) -> bool {
        self.has_argument(&["-h", "--help", "--version", "--list-tests"])
    }

    fn has_framework_test_command(&self) -> bool {
        let [script, subcommand, ..] = self.operands(&[]) else {
            return false;
        };
        let is_framework = script.text.ends_with("manage.py") || script.text == "artisan";
        is_framework && subcommand.text == "test"
    }

    fn has_test_target(&self) -> bool {
        let mut previous = "";
        for word in self.args {
            // After `-C`, it is a folder.
            if names_tests(&word.text) && previous != "-C" {
                return true;
            }
            previous = &word.text;
        }
        false
    }
}

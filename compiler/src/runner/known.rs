//! The test runners whose results zurdo reads.

use super::Invocation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// `cargo test`, `cargo bench`
    Libtest,
    Nextest,
    Go,
    Pytest,
    Unittest,
    Jest,
    Vitest,
    Mocha,
    /// `node --test`
    Node,
    Bun,
    Deno,
    Playwright,
    Jasmine,
    Ava,
    Rspec,
    Minitest,
    Phpunit,
    Bats,
    Ctest,
    Maven,
    Gradle,
}

const NODE_VALUED: &[&str] = &[
    "--import",
    "--require",
    "-r",
    "--loader",
    "--env-file",
    "--test-reporter",
];

#[rustfmt::skip]
const PHPUNIT_CHORES: &[&str] = &[
    "--list-tests", "--list-tests-xml", "--list-test-files", "--list-suites", "--list-groups",
    "--atleast-version", "--check-version", "--generate-configuration", "--migrate-configuration",
    "--warm-coverage-cache",
];

impl Invocation<'_> {
    pub fn runner(&self) -> Option<Runner> {
        let subcommand = || {
            self.operands(&["--color", "--config", "-C", "-Z"])
                .first()
                .map(|word| word.text.as_str())
        };
        Some(match (self.program, subcommand()) {
            ("cargo", Some("test" | "t" | "bench")) => Runner::Libtest,
            ("cargo" | "cargo-nextest", Some("nextest")) => Runner::Nextest,
            ("go", Some("test")) => Runner::Go,
            ("pytest" | "py.test" | "pytest-3", _) => Runner::Pytest,
            ("unittest", _) => Runner::Unittest,
            ("jest", _) => Runner::Jest,
            ("vitest", _) => Runner::Vitest,
            ("mocha" | "_mocha", _) => Runner::Mocha,
            ("node" | "tsx", _)
                if self
                    .options(NODE_VALUED)
                    .iter()
                    .any(|word| word.text == "--test") =>
            {
                Runner::Node
            }
            ("bun", Some("test")) => Runner::Bun,
            ("deno", Some("test")) => Runner::Deno,
            ("playwright", Some("test")) => Runner::Playwright,
            ("jasmine", _) => Runner::Jasmine,
            ("ava", _) => Runner::Ava,
            ("rspec", _) => Runner::Rspec,
            ("rails", Some("test")) => Runner::Minitest,
            ("phpunit" | "phpunit.phar", _) => Runner::Phpunit,
            ("bats", _) => Runner::Bats,
            ("ctest", _) => Runner::Ctest,
            ("mvn" | "mvnw", _) => Runner::Maven,
            ("gradle" | "gradlew", _) => Runner::Gradle,
            _ => return None,
        })
    }

    /// Whether it starts a runner to run tests, and not to build, list or time them or for help.
    pub fn runs_tests(&self) -> bool {
        let Some(runner) = self.runner() else {
            return false;
        };
        let starts_with = |names: &[&str]| {
            self.operands(&[])
                .first()
                .is_some_and(|it| names.contains(&&*it.text))
        };
        let has_other_purpose = match runner {
            Runner::Libtest => {
                self.has_argument(&["--no-run", "--list", "--bench"]) || starts_with(&["bench"])
            }
            Runner::Nextest => {
                self.has_argument(&["--no-run"]) || !self.has_argument(&["run", "r"])
            }
            Runner::Go => self.has_argument(&["-c", "-n", "-list", "-bench", "-fuzz"]),
            Runner::Pytest => self.has_argument(&[
                "-V",
                "-VV",
                "--fixtures",
                "--fixtures-per-test",
                "--markers",
                "--cache-show",
            ]),
            Runner::Jest => self.has_argument(&[
                "-v",
                "--listTests",
                "--showConfig",
                "--clearCache",
                "--init",
            ]),
            Runner::Vitest => {
                self.has_argument(&["-v", "--clearCache"])
                    || starts_with(&["list", "bench", "init"])
            }
            Runner::Mocha => {
                self.has_argument(&["-V", "--list-reporters", "--list-interfaces"])
                    || starts_with(&["init"])
            }
            Runner::Deno => self.has_argument(&["--no-run"]),
            Runner::Playwright => self.has_argument(&["--list"]),
            Runner::Jasmine => starts_with(&["init", "examples", "enumerate", "version", "help"]),
            Runner::Rspec => self.has_argument(&["-v", "--init"]),
            Runner::Phpunit => self.has_argument(PHPUNIT_CHORES),
            Runner::Bats => self.has_argument(&["-v", "-c", "--count"]),
            Runner::Ctest => {
                self.has_argument(&["-N", "--show-only", "--print-labels", "--list-presets"])
            }
            Runner::Maven => !self.has_maven_test_goal(),
            Runner::Gradle => !self.has_gradle_test_task(),
            Runner::Unittest | Runner::Node | Runner::Bun | Runner::Ava | Runner::Minitest => false,
        };
        !has_other_purpose && !self.has_argument(&["-h", "--help", "--version"])
    }

    /// `mvn package` runs tests too, but a hint that says so asks for a build.
    fn has_maven_test_goal(&self) -> bool {
        let skips = self.has_argument(&["-DskipTests", "-Dmaven.test.skip"]);
        self.has_argument(&[
            "test",
            "surefire:test",
            "integration-test",
            "-Dtest",
            "-Dit.test",
        ]) || self.has_argument(&["verify"]) && !skips
    }

    fn has_gradle_test_task(&self) -> bool {
        let mut previous = "";
        let mut has_task = self.has_argument(&["--tests"]);
        for word in self.args {
            let task = word.text.rsplit(':').next().unwrap_or_default();
            let is_test = ["test", "integrationTest", "jvmTest"].contains(&task)
                || task.starts_with("test") && task.ends_with("UnitTest");
            has_task |= is_test && !["-x", "--exclude-task", "--task"].contains(&previous);
            previous = &word.text;
        }
        has_task && !self.has_argument(&["-m", "--dry-run"])
    }
}

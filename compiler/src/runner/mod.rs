//! Which test runner a shell command starts. The lints and the check that tests really ran share this.

mod known;
mod unknown;

use zurdo_grammar::shell::{Command, Word};

pub use known::Runner;

/// Programs that run the rest of their arguments as a command, with their options that take a value.
const LAUNCHERS: &[(&str, &[&str])] = &[
    ("env", &["-u", "-C"]),
    ("exec", &[]),
    ("time", &["-f", "-o"]),
    ("nice", &["-n"]),
    ("timeout", &["-k", "-s"]),
    ("xvfb-run", &["-s", "-n"]),
    ("cross-env", &[]),
    ("npx", &["-p", "--package", "-w", "--workspace", "--prefix"]),
    ("bunx", &["-p", "--package"]),
    ("npm exec", &["--package", "-w", "--workspace", "--prefix"]),
    ("pnpm exec", &["--filter", "-F", "--dir", "-C"]),
    ("pnpm dlx", &["--package"]),
    ("yarn exec", &["--cwd"]),
    (
        "c8",
        &[
            "-r",
            "--reporter",
            "-o",
            "-x",
            "--exclude",
            "-n",
            "--include",
        ],
    ),
    (
        "nyc",
        &["-r", "--reporter", "-x", "--exclude", "-n", "--include"],
    ),
    (
        "uv run",
        &[
            "--with",
            "--extra",
            "--group",
            "--python",
            "-p",
            "--package",
            "--project",
            "--directory",
        ],
    ),
    ("uvx", &["--with", "--from", "--python", "-p"]),
    ("poetry run", &["-C"]),
    ("pipenv run", &[]),
    ("pdm run", &["-p"]),
    ("bundle exec", &[]),
    ("composer exec", &[]),
    ("bun x", &["-p", "--package"]),
    ("stdbuf", &["-i", "-o", "-e"]),
    ("nohup", &[]),
    (
        "coverage run",
        &["--source", "--omit", "--include", "--rcfile", "--data-file"],
    ),
];

/// Programs that print their input and exit 0, whatever became of the command before them.
#[rustfmt::skip]
const PASS_THROUGHS: &[&str] = &[
    "tail", "head", "tee", "cat", "column", "cut", "fold", "less", "more", "nl", "sed", "sort",
    "tr", "ts", "uniq",
];
/// pnpm and Yarn start these without `exec`.
const INSTALLED_RUNNERS: &[&str] = &["ava", "jasmine", "jest", "mocha", "playwright", "vitest"];

/// The program that a simple command really starts, past assignments and launchers such as `env` or `uv run`.
#[derive(Clone, Copy, Debug)]
pub struct Invocation<'a> {
    /// Without its folder. For `python -m NAME`, the module.
    pub program: &'a str,
    pub args: &'a [Word],
}

impl<'a> Invocation<'a> {
    pub fn of(command: &'a Command) -> Option<Self> {
        let mut invocation = Self::starting_at(command.words())?;
        while let Some(inner) = invocation.launched().and_then(Self::starting_at) {
            invocation = inner;
        }
        Some(invocation)
    }

    /// Whether it has a package manager run a script such as `test` or `test:unit`.
    pub fn runs_test_script(&self) -> bool {
        let manages_scripts = match self.program {
            "npm" | "pnpm" | "yarn" | "turbo" => true,
            "bun" => self.has_argument(&["run", "--filter"]),
            "node" => self.has_argument(&["--run"]),
            "deno" => self.has_argument(&["task"]),
            _ => false,
        };
        let is_test_script = |word: &Word| word.text == "t" || names_tests(&word.text);
        manages_scripts && self.args.iter().any(is_test_script)
    }

    /// Whether it is a filter such as `tail`, `tee` or `grep -v`, which hides the exit code of what
    /// is piped into it.
    pub fn is_pass_through(&self) -> bool {
        let inverts = |word: &Word| {
            let is_short = word.text.starts_with('-') && !word.text.starts_with("--");
            is_short && word.text.contains('v')
        };
        PASS_THROUGHS.contains(&self.program)
            || self.program == "grep" && self.args.iter().any(inverts)
    }

    /// Whether an argument is one of `names`, alone or followed by `=` and a value.
    pub fn has_argument(&self, names: &[&str]) -> bool {
        self.args
            .iter()
            .any(|word| names.contains(&word.text.split('=').next().unwrap_or_default()))
    }

    fn starting_at(words: &'a [Word]) -> Option<Self> {
        let (first, args) =
            words[words.iter().position(|word| !is_assignment(&word.text))?..].split_first()?;
        let name = first.text.rsplit('/').next().unwrap_or_default();
        // `npx jest@29`
        Some(Self {
            program: name.split('@').next().unwrap_or_default(),
            args,
        })
    }

    /// The words of the command that this one runs, if it is a launcher.
    fn launched(&self) -> Option<&'a [Word]> {
        if self
            .program
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
            == "python"
        {
            let options = self.options(&["-W", "-X"]);
            return options
                .last()
                .filter(|last| last.text == "-m")
                .map(|_| &self.args[options.len()..]);
        }
        if self.program == "php" {
            let operands = self.operands(&["-d", "-c"]);
            let is_phpunit = Self::starting_at(operands)?.program.starts_with("phpunit");
            return is_phpunit.then_some(operands);
        }
        let by_table = LAUNCHERS.iter().find_map(|(launcher, valued)| {
            let (program, subcommand) = launcher.split_once(' ').unwrap_or((launcher, ""));
            let operands = (program == self.program).then(|| self.operands(valued))?;
            // The first operand of `timeout` is its duration.
            if subcommand.is_empty() && program != "timeout" {
                return Some(operands);
            }
            let (first, args) = operands.split_first()?;
            (subcommand.is_empty() || first.text == subcommand)
                .then(|| Self { args, ..*self }.operands(valued))
        });
        by_table.or_else(|| {
            let operands = self.operands(&["--filter", "-F", "--dir", "-C", "--cwd"]);
            let is_installed_runner = INSTALLED_RUNNERS.contains(&operands.first()?.text.as_str());
            (["pnpm", "yarn"].contains(&self.program) && is_installed_runner).then_some(operands)
        })
    }

    /// The arguments before [`Self::operands`].
    fn options(&self, valued: &[&str]) -> &'a [Word] {
        &self.args[..self.args.len() - self.operands(valued).len()]
    }

    /// The arguments from the first that is no option, nor the value of one in `valued`, nor cargo's `+toolchain`.
    fn operands(&self, valued: &[&str]) -> &'a [Word] {
        let mut rest = self.args;
        while let Some(option) = rest
            .first()
            .filter(|word| word.text.starts_with(['-', '+']))
        {
            rest = rest
                .get(1 + usize::from(valued.contains(&option.text.as_str()))..)
                .unwrap_or_default();
        }
        rest
    }
}

/// Whether a script or a target has a name such as `test`, `test:unit` or `unit-tests`.
fn names_tests(name: &str) -> bool {
    let mut parts = name.split([':', '-', '_']);
    let is_tests = |part: Option<&str>| matches!(part, Some("test" | "tests"));
    let first = parts.next();
    is_tests(first) || matches!(first, Some("unit" | "run")) && is_tests(parts.next())
}

pub(crate) fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

#[cfg(test)]
mod tests {
    use zurdo_grammar::shell;

    use super::*;

    fn read(script: &str) -> Option<(Runner, bool)> {
        let pipelines = shell::parse(script);
        let invocation = Invocation::of(&pipelines[0].commands[0])?;
        Some((invocation.runner()?, invocation.runs_tests()))
    }

    #[test]
    fn a_runner_is_found_behind_its_launchers() {
        for (script, runner) in [
            ("RUST_LOG=1 cargo +nightly -q test --lib", Runner::Libtest),
            ("timeout -k 5 60 cargo nextest run", Runner::Nextest),
            ("env -u A B=1 go -C api test ./...", Runner::Go),
            (
                "uv run --with x .venv/bin/python3.12 -W error -m pytest -q",
                Runner::Pytest,
            ),
            (
                "python -m coverage run --source src -m unittest discover",
                Runner::Unittest,
            ),
            ("npx --yes jest@29", Runner::Jest),
            ("pnpm --filter web exec vitest run", Runner::Vitest),
            ("yarn vitest", Runner::Vitest),
            ("npm exec -- c8 ./node_modules/.bin/mocha", Runner::Mocha),
            ("node --import tsx --test", Runner::Node),
            ("bundle exec rspec spec/a_spec.rb", Runner::Rspec),
            ("php -d memory_limit=1G vendor/bin/phpunit", Runner::Phpunit),
            ("pnpm playwright test", Runner::Playwright),
            ("./mvnw -q -pl api clean verify", Runner::Maven),
            ("./gradlew :api:test --tests A", Runner::Gradle),
        ] {
            assert_eq!(read(script), Some((runner, true)), "{script}");
        }
    }

    #[test]
    fn a_mention_is_not_a_run() {
        for script in [
            "grep -q pytest x",
            "command -v pytest",
            "uv run --with pytest python x.py",
            "python x.py -m pytest",
            "pnpm add jest",
            "cargo run -- test",
            "go vet test",
            "node cli.js --test",
            "A=pytest",
            "bun run test",
            "playwright install",
            "timeout",
        ] {
            assert_eq!(read(script), None, "{script}");
        }
    }

    #[test]
    fn building_listing_and_help_run_no_tests() {
        for script in [
            "cargo test --no-run",
            "cargo test -- --list",
            "cargo bench",
            "cargo nextest list",
            "go test -list=. ./...",
            "pytest --version",
            "python -m unittest -h",
            "jest --listTests",
            "vitest list",
            "mocha --help",
            "ctest -N",
            "mvn package",
            "mvn verify -DskipTests",
            "gradle build -x test",
            "gradle testClasses",
        ] {
            assert!(matches!(read(script), Some((_, false))), "{script}");
        }
    }
}

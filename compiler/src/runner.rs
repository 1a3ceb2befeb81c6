//! Which test runner a shell command starts. The lints and the check that tests really ran share this.

use zurdo_grammar::shell::{Command, Word};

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
}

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
    (
        "coverage run",
        &["--source", "--omit", "--include", "--rcfile", "--data-file"],
    ),
];

const NODE_VALUED: &[&str] = &[
    "--import",
    "--require",
    "-r",
    "--loader",
    "--env-file",
    "--test-reporter",
];

/// Programs that print their input and exit 0, whatever became of the command before them.
const PASS_THROUGHS: [&str; 4] = ["tail", "head", "tee", "cat"];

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
            _ => return None,
        })
    }

    /// Whether it starts a runner to run tests, and not to build, list or time them or to print help.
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
            Runner::Unittest | Runner::Node => false,
        };
        !has_other_purpose && !self.has_argument(&["-h", "--help", "--version"])
    }

    /// Whether it has a package manager run a script such as `test` or `test:unit`.
    pub fn runs_test_script(&self) -> bool {
        let names_tests =
            |word: &Word| matches!(word.text.split([':', '-']).next(), Some("test" | "t"));
        ["npm", "pnpm", "yarn", "turbo"].contains(&self.program)
            && self.args.iter().any(names_tests)
    }

    /// Whether it is `tail`, `head`, `tee` or `cat`, which hide the exit code of what is piped into them.
    pub fn is_pass_through(&self) -> bool {
        PASS_THROUGHS.contains(&self.program)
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
            let is_installed_runner =
                ["jest", "vitest", "mocha"].contains(&operands.first()?.text.as_str());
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
        ] {
            assert!(matches!(read(script), Some((_, false))), "{script}");
        }
    }
}

//! How a package's `test` script starts its runner.

use serde_json::Value;
use zurdo_compiler::{Invocation, Runner};
use zurdo_grammar::shell;

/// These would stop the tests early, write into the tree, or take the reporting away from zurdo.
#[rustfmt::skip]
const CLASHING_OPTIONS: &[&str] = &[
    "-b", "--bail", "-u", "--update", "--updateSnapshot", "--test-update-snapshots", "-w",
    "--watch", "--watchAll", "--ui", "--ci", "--passWithNoTests", "--allowOnly", "--json",
    "--coverage", "--collectCoverage", "--experimental-test-coverage",
];
/// So would these, which take a value.
#[rustfmt::skip]
const CLASHING_SETTINGS: &[&str] = &[
    "-R", "--reporter", "--reporters", "--test-reporter", "--test-reporter-destination",
    "--outputFile", "--coverageReporters", "--coverageDirectory",
];
/// A step with one of these in it checks the code, and makes nothing that the tests need.
const CHECKS: [&str; 7] = [
    "lint",
    "prettier",
    "standard",
    "biome",
    "format",
    "typecheck",
    "--noEmit",
];
const MAX_DEPTH: usize = 4;

pub(super) struct Script {
    pub runner: Runner,
    /// The steps that come before the runner's and may make what it needs, such as a build.
    pub preparation: Vec<String>,
    /// The runner's own step without what clashes, or `None` if `npm test` serves as it is.
    pub rewritten: Option<String>,
}

/// One command of a script.
struct Step {
    text: String,
    /// Each word as the shell reads it, and as it is written.
    words: Vec<(String, String)>,
    runner: Option<Runner>,
}

impl Script {
    /// `None` if the script starts no runner that zurdo can report on.
    pub(super) fn of(manifest: &Value) -> Option<Self> {
        let steps = steps("test", manifest, 0);
        let index = steps.iter().position(|step| step.runner.is_some())?;
        let step = &steps[index];
        let runner = step.runner?;
        let words = step.words_to_keep(runner);
        let own_script = manifest["scripts"]["test"].as_str().unwrap_or_default();
        // These variables carry the reporter to `node --test`.
        let hides_reporter = runner == Runner::Node && step.text.contains("NODE_OPTIONS");
        let serves = index == 0
            && own_script.trim() == step.text
            && words.len() == step.words.len()
            && !hides_reporter;
        if serves {
            return Some(Self {
                runner,
                preparation: Vec::new(),
                rewritten: None,
            });
        }
        let mut preparation = Vec::new();
        for earlier in &steps[..index] {
            let is_check = CHECKS.iter().any(|check| earlier.text.contains(check));
            if !is_check && earlier.text != "xo" {
                preparation.push(earlier.text.clone());
            }
        }
        let sets_variable = words.first().is_some_and(|word| word.contains('='));
        let env = if sets_variable { "env " } else { "" };
        Some(Self {
            runner,
            preparation,
            rewritten: Some(format!("{env}{}", words.join(" "))),
        })
    }
}

/// The steps that npm runs for the script `name`, with those of the scripts that it calls.
fn steps(name: &str, manifest: &Value, depth: usize) -> Vec<Step> {
    let mut all = Vec::new();
    for name in [&format!("pre{name}"), name] {
        let script = manifest["scripts"][name].as_str().unwrap_or_default();
        for pipeline in shell::parse(script) {
            let Some(command) = pipeline.commands.first() else {
                continue;
            };
            let step = Step::of(command, script);
            let called = step.called_script().filter(|_| depth < MAX_DEPTH);
            let inner = called.map_or_else(Vec::new, |it| steps(it, manifest, depth + 1));
            if inner.iter().any(|it| it.runner.is_some()) {
                all.extend(inner);
            } else {
                all.push(step);
            }
        }
    }
    all
}

impl Step {
    fn of(command: &shell::Command, script: &str) -> Self {
        let mut words = Vec::new();
        for word in command.words() {
            words.push((word.text.clone(), script[word.span.range()].to_owned()));
        }
        let known = [Runner::Vitest, Runner::Jest, Runner::Mocha, Runner::Node];
        let runner = Invocation::of(command).and_then(|it| it.runner());
        Self {
            text: script[command.span.range()].trim().to_owned(),
            words,
            runner: runner.filter(|runner| known.contains(runner)),
        }
    }

    fn called_script(&self) -> Option<&str> {
        let words: Vec<&str> = self.words.iter().map(|(it, _)| it.as_str()).collect();
        match words[..] {
            ["npm" | "pnpm" | "yarn", "run", name] | ["pnpm" | "yarn", name] => Some(name),
            _ => None,
        }
    }

    /// Its words as they are written, less a coverage tool around the runner and what clashes.
    fn words_to_keep(&self, runner: Runner) -> Vec<&str> {
        let program = super::program(runner);
        let mut kept = Vec::new();
        let mut is_in_wrapper = false;
        let mut words = self.words.iter().peekable();
        while let Some((word, written)) = words.next() {
            let is_runner = word.rsplit(['/', '_']).next() == Some(program);
            is_in_wrapper = !is_runner && (is_in_wrapper || word == "c8" || word == "nyc");
            let option = word.split(['=', '.']).next().unwrap_or_default();
            // jest's `-w` is its number of workers.
            let is_workers = runner == Runner::Jest && option == "-w";
            if CLASHING_SETTINGS.contains(&option) {
                words.next_if(|_| !word.contains('='));
            } else if CLASHING_OPTIONS.contains(&option) && !is_workers {
                words.next_if(|(next, _)| next.parse::<u32>().is_ok());
            } else if !is_in_wrapper {
                kept.push(written.as_str());
            }
        }
        kept
    }
}

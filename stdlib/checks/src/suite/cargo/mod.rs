//! What `cargo test` prints. An id is the target's main file and the test's path in it, such as
//! `shop/src/lib.rs::price::tests::bulk`.

mod libtest;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::LazyLock;

use regex::Regex;

use super::{Outcome, Sources, Test, TestResults};
use libtest::Run;
use targets::{Targets, file_of};

/// A binary that exits in mid-line leaves its last words in front of cargo's next ones.
static RUNNING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"     Running (?:unittests )?(.+?\.rs) \((.+)\)$").unwrap());
static DOC_TESTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"   Doc-tests (\S+)$").unwrap());
static UNBUILT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^error: could not compile `([^`]+)`(?: \((\w+)(?: "([^"]+)")?)?"#).unwrap()
});
static FAILED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"error: (?:doc)?test failed, to rerun pass `").unwrap());
static DOCTEST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(.+?) - (.*?) ?\(line (\d+)\)$").unwrap());

/// A target whose tests cargo has started.
#[derive(Default)]
struct Target {
    path: String,
    is_doc: bool,
    /// Doctests come in two runs, and a target with a harness of its own may have none.
    runs: Vec<Run>,
    has_failed: bool,
    output: String,
}

struct Log<'a> {
    sources: &'a Sources<'a>,
    targets: Targets<'a>,
    results: TestResults,
    current: Option<Target>,
    started: BTreeSet<String>,
    /// What the compiler has said since it last gave up on a target.
    diagnostics: String,
    /// Why each target did not compile.
    unbuilt: BTreeMap<String, String>,
    /// The error that most likely kept other targets from being built.
    blocker: Option<String>,
    has_built: bool,
    has_unnamed_run: bool,
}

pub(super) fn is_json(line: &str) -> bool {
    line.starts_with(r#"{"reason":""#) || line.starts_with(r#"{"packages":["#)
}

pub(super) fn read(text: &str, sources: &Sources) -> Result<TestResults, String> {
    let mut log = Log {
        sources,
        targets: Targets::new(sources),
        results: TestResults::default(),
        current: None,
        started: BTreeSet::new(),
        diagnostics: String::new(),
        unbuilt: BTreeMap::new(),
        blocker: None,
        has_built: false,
        has_unnamed_run: false,
    };
    for line in text.lines() {
        log.take_line(line);
    }
    log.end_target();
    if log.has_unnamed_run && log.started.is_empty() {
        return Err("named no target of its tests; drop `--quiet`, and keep stderr".to_owned());
    }
    log.add_unbuilt();
    let has_no_tests = log.has_built && log.targets.expected().next().is_none();
    if log.started.is_empty() && log.results.tests.is_empty() && !has_no_tests {
        return Err("printed nothing to show that `cargo test` ran".to_owned());
    }
    Ok(log.results)
}

impl Log<'_> {
    fn take_line(&mut self, line: &str) {
        let last_run = self.current.as_ref().and_then(|it| it.runs.last());
        if !last_run.is_some_and(Run::is_quoting) && self.take_cargo_line(line) {
            return;
        }
        let Some(target) = &mut self.current else {
            self.has_unnamed_run |= Run::starting_at(line).is_some();
            return;
        };
        target.output.push_str(line);
        target.output.push('\n');
        match target.runs.last_mut() {
            Some(run) if !run.has_ended => run.take_line(line),
            _ => target.runs.extend(Run::starting_at(line)),
        }
    }

    /// Says whether the line was cargo's own, and of no more use.
    fn take_cargo_line(&mut self, line: &str) -> bool {
        if is_json(line) {
            self.targets.take_json(line);
            self.has_built |= line.starts_with(r#"{"reason":"build-finished","success":true"#);
        } else if let Some(running) = RUNNING.captures(line)
            && let Some(path) = self.targets.running(&running[1], &running[2])
        {
            self.start_target(path, false);
        } else if let Some(doc_tests) = DOC_TESTS.captures(line)
            && let Some(path) = self.targets.library(&doc_tests[1])
        {
            self.start_target(path, true);
        } else if let Some(unbuilt) = UNBUILT.captures(line) {
            let [package, kind, name] =
                [1, 2, 3].map(|it| unbuilt.get(it).map_or("", |it| it.as_str()));
            let errors = take(&mut self.diagnostics) + line;
            if self.blocker.is_none() || line.contains("(lib)") {
                self.blocker = Some(errors.clone());
            }
            if let Some(path) = self.targets.unbuilt(package, kind, name) {
                self.unbuilt.insert(path, errors);
            }
        } else {
            if line.starts_with("error: failed to run custom build command") {
                self.blocker = Some(line.to_owned());
            }
            if FAILED.is_match(line)
                && let Some(target) = &mut self.current
            {
                target.has_failed = true;
            } else if line.starts_with("   Compiling ") && self.current.is_some() {
                self.diagnostics.clear();
            } else if is_compiler_error(line) || !self.diagnostics.is_empty() {
                self.diagnostics.push_str(line);
                self.diagnostics.push('\n');
            }
            return false;
        }
        true
    }

    fn start_target(&mut self, path: String, is_doc: bool) {
        self.end_target();
        self.diagnostics.clear();
        self.current = Some(Target {
            path,
            is_doc,
            ..Target::default()
        });
    }

    fn end_target(&mut self) {
        let Some(target) = self.current.take() else {
            return;
        };
        self.started.insert(target.id());
        if !self.targets.is_turned_off(&target.path, target.is_doc) {
            target.add_to(&mut self.results, self.sources);
        }
    }

    /// Adds a failure for each target that did not compile, or that needs one which did not.
    fn add_unbuilt(&mut self) {
        let Some(blocker) = &self.blocker else {
            return;
        };
        let mut paths: BTreeSet<&str> = self.targets.expected().collect();
        paths.extend(self.unbuilt.keys().map(String::as_str));
        for path in paths {
            if self.started.contains(path) || self.targets.is_turned_off(path, false) {
                continue;
            }
            let errors = self.unbuilt.get(path).unwrap_or(blocker);
            let test = Test::failed(self.sources.existing(path), errors, errors, self.sources);
            self.results.add(path.to_owned(), test.into_load_failure());
        }
    }
}

fn is_compiler_error(line: &str) -> bool {
    let is_about_tests = line.ends_with(" failed:") || line.starts_with("error: no ");
    line.starts_with("error[") || line.starts_with("error: ") && !is_about_tests
}

impl Target {
    fn id(&self) -> String {
        if self.is_doc {
            format!("{}::(doctest)", self.path)
        } else {
            self.path.clone()
        }
    }

    fn add_to(&self, results: &mut TestResults, sources: &Sources) {
        let mut has_failures = false;
        for (id, file, name, run) in self.tests(sources) {
            let test = match run.outcomes[name] {
                Some(Outcome::Failed) => {
                    has_failures = true;
                    let output = run.captured.get(name).map_or("", String::as_str);
                    // The end of a backtrace says less than the panic above it.
                    let output = output
                        .split("\nstack backtrace:\n")
                        .next()
                        .unwrap_or(output);
                    Test::failed(file, summary(output), output, sources)
                }
                Some(outcome) => Test::new(outcome, file),
                None => continue,
            };
            results.add(id, test);
        }
        let file = sources.existing(&self.path);
        let has_died = self.runs.iter().any(|run| !run.has_ended);
        if has_died || self.has_failed && !has_failures {
            let message = "its tests did not run to their end";
            // What follows the next build's first line is no longer about this target.
            let ends = ["\n   Compiling ", "\n    Finished "].map(|it| self.output.find(it));
            let end = ends
                .into_iter()
                .flatten()
                .min()
                .unwrap_or(self.output.len());
            let test = Test::failed(file, message, &self.output[..end], sources);
            results.add(self.id(), test.into_load_failure());
        } else if self.runs.is_empty() && !self.is_doc {
            // A target with a harness of its own is one test.
            results.add(self.id(), Test::new(Outcome::Passed, file));
        }
    }

    /// The id, file, printed name and run of each test.
    fn tests(&self, sources: &Sources) -> Vec<(String, Option<String>, &str, &Run)> {
        if self.is_doc {
            return self.doctests(sources);
        }
        let mut tests = Vec::new();
        for run in &self.runs {
            let mut names: Vec<&str> = run.outcomes.keys().map(String::as_str).collect();
            // If there are too many names, a test printed some, and those are in no source file.
            let excess = names.len().saturating_sub(run.count);
            if excess > 0 {
                names.sort_by_cached_key(|name| self.declares(name, sources));
                names.drain(..excess);
            }
            for name in names {
                let file = file_of(&self.path, name, sources);
                tests.push((format!("{}::{name}", self.path), file, name, run));
            }
        }
        tests
    }

    fn declares(&self, test: &str, sources: &Sources) -> bool {
        let function = test.rsplit("::").next().unwrap_or_default();
        let file = file_of(&self.path, test, sources);
        file.is_some_and(|file| sources.text(&file).contains(&format!("fn {function}(")))
    }

    /// An edit above a doctest moves its line, so those of one item are numbered instead.
    fn doctests(&self, sources: &Sources) -> Vec<(String, Option<String>, &str, &Run)> {
        let mut found = Vec::new();
        for run in &self.runs {
            for name in run.outcomes.keys() {
                if let Some(parts) = DOCTEST.captures(name) {
                    let (_, [file, item, line]) = parts.extract();
                    found.push((item, file, line.parse().unwrap_or(0_u64), name, run));
                }
            }
        }
        found.sort_by_key(|(item, file, line, ..)| (*item, *file, *line));
        let mut counts = BTreeMap::new();
        let mut tests = Vec::new();
        for (item, file, _, name, run) in found {
            let count = counts.entry(item).or_insert(0);
            *count += 1;
            let item = if item.is_empty() { "crate" } else { item };
            let id = format!("{} {item} #{count}", self.id());
            tests.push((id, sources.locate(file), name.as_str(), run));
        }
        tests
    }
}

/// The message of a panic, or else the line of an error.
fn summary(output: &str) -> &str {
    let is_panic = |line: &&str| line.starts_with("thread '") && line.contains(" panicked at ");
    let panic = output.lines().skip_while(|line| !is_panic(line)).nth(1);
    let starts = ["error", "Error: ", "note: test did not panic"];
    let mut lines = output.lines();
    let error = lines.find(|line| starts.iter().any(|start| line.starts_with(start)));
    panic.or(error).unwrap_or("the test failed")
}

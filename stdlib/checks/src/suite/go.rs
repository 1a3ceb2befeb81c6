//! What `go test -json` or `go test -v` prints. An id is `PACKAGE::TestName/subtest`.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::sources::{folder_of, join};
use super::{Outcome, Sources, Test, TestResults};

static RESULT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$").unwrap());
static PACKAGE_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(ok  |FAIL|\?   )\t(\S+)(?:\t| \[)").unwrap());
static POSITION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.go(:\d+){1,2}: ").unwrap());

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
    import_path: String,
    failed_build: String,
}

#[derive(Default)]
struct Package {
    tests: BTreeMap<String, Started>,
    /// What it printed outside any test.
    output: String,
    /// Whether the test binary printed its own last line, which it does not if it dies.
    ran_to_its_end: bool,
    outcome: Option<Outcome>,
    failed_build: String,
}

#[derive(Default)]
struct Started {
    outcome: Option<Outcome>,
    output: String,
}

#[derive(Default)]
struct Log {
    packages: BTreeMap<String, Package>,
    /// The compiler's errors, by the package that it was building.
    builds: BTreeMap<String, String>,
    building: Option<String>,
    /// Without `-json`, a package is named only after its tests.
    unnamed: Package,
    current_test: String,
}

pub(super) fn read(text: &str, sources: &Sources) -> Result<TestResults, String> {
    let mut log = Log::default();
    for line in text.lines() {
        match event(line) {
            Some(event) => log.take_event(event),
            None => log.take_text(line),
        }
    }
    if !log.unnamed.tests.is_empty() {
        return Err("printed a report that is cut off inside a package".to_owned());
    }
    if log.packages.is_empty() && !text.contains("matched no packages") {
        return Err("printed nothing to show that `go test` ran".to_owned());
    }
    let mut results = TestResults::default();
    for (name, package) in &log.packages {
        if package.outcome.is_none() {
            return Err(format!("printed a report that is cut off inside `{name}`"));
        }
        if package.outcome == Some(Outcome::Passed) && package.is_silent_about_its_tests() {
            return Err("printed no names of tests; add `-json` to `go test`".to_owned());
        }
        let mut builds = [package.failed_build.as_str(), name].into_iter();
        let build = builds.find_map(|it| log.builds.get(built_package(it)));
        package.add_to(&mut results, name, build.map(String::as_str), sources);
    }
    Ok(results)
}

/// What `go test` would have printed in place of `line`, without `-json`.
pub(super) fn printed_text(line: &str) -> String {
    event(line).map_or_else(|| line.to_owned(), |event| event.output)
}

fn event(line: &str) -> Option<Event> {
    let event: Event = serde_json::from_str(line).ok()?;
    (line.starts_with('{') && !event.action.is_empty()).then_some(event)
}

/// Go calls a package's tests `shop [shop.test]` or `shop_test [shop.test]`.
fn built_package(import_path: &str) -> &str {
    let name = import_path.split(' ').next().unwrap_or_default();
    name.trim_end_matches("_test")
}

fn outcome(word: &str) -> Option<Outcome> {
    match word.trim() {
        "pass" | "PASS" | "ok" => Some(Outcome::Passed),
        "fail" | "FAIL" => Some(Outcome::Failed),
        "skip" | "SKIP" | "?" => Some(Outcome::Skipped),
        _ => None,
    }
}

impl Log {
    fn take_event(&mut self, event: Event) {
        if event.action == "build-output" {
            let name = built_package(&event.import_path).to_owned();
            self.builds.entry(name).or_default().push_str(&event.output);
        }
        if event.package.is_empty() {
            return;
        }
        let package = self.packages.entry(event.package).or_default();
        if event.action == "run" {
            package.tests.entry(event.test.clone()).or_default();
        }
        package.ran_to_its_end |= event.test.is_empty() && is_last_line(&event.output);
        match (package.tests.get_mut(&event.test), outcome(&event.action)) {
            (Some(test), Some(outcome)) => test.end(outcome),
            (Some(test), None) => test.output.push_str(&event.output),
            (None, Some(outcome)) if event.test.is_empty() => {
                package.outcome = Some(outcome);
                package.failed_build = event.failed_build;
            }
            (None, _) => package.output.push_str(&event.output),
        }
    }

    fn take_text(&mut self, line: &str) {
        let package = &mut self.unnamed;
        if let Some(name) = line.strip_prefix("=== RUN   ") {
            package.tests.entry(name.to_owned()).or_default();
            package.ran_to_its_end = false;
            self.current_test = name.to_owned();
            self.building = None;
        } else if let Some(name) = line
            .strip_prefix("=== CONT  ")
            .or(line.strip_prefix("=== NAME  "))
        {
            self.current_test = name.to_owned();
        } else if let Some(result) = RESULT.captures(line)
            && let Some(test) = package.tests.get_mut(&result[2])
        {
            // The real result comes after anything that the test printed.
            test.outcome = outcome(&result[1]);
        } else if let Some(end) = PACKAGE_END.captures(line)
            && (&end[1] == "FAIL" || package.unfinished().is_none())
        {
            package.outcome = outcome(&end[1]);
            package.output.push_str(line);
            let is_quiet = package.tests.is_empty() && !package.ran_to_its_end;
            if is_quiet && &end[1] == "ok  " {
                package.output = QUIET.to_owned();
            }
            self.packages.insert(end[2].to_owned(), take(package));
            self.building = None;
        } else if let Some(name) = line.strip_prefix("# ")
            && package.tests.is_empty()
        {
            self.building = Some(built_package(name).to_owned());
        } else {
            package.ran_to_its_end |= is_last_line(line) && package.unfinished().is_none();
            let output = match (&self.building, package.tests.get_mut(&self.current_test)) {
                (Some(name), _) => self.builds.entry(name.clone()).or_default(),
                (None, Some(test)) => &mut test.output,
                (None, None) => &mut package.output,
            };
            output.push_str(line);
            output.push('\n');
        }
    }
}

/// Stands for the output of a package that was tested with neither `-json` nor `-v`.
const QUIET: &str = "ok";

fn is_last_line(line: &str) -> bool {
    matches!(line.trim_end(), "PASS" | "FAIL")
}

impl Started {
    /// With `-count`, a test ends several times, and one failure is enough.
    fn end(&mut self, outcome: Outcome) {
        if self.outcome != Some(Outcome::Failed) {
            self.outcome = Some(outcome);
        }
    }
}

impl Package {
    fn is_silent_about_its_tests(&self) -> bool {
        self.output == QUIET
    }

    fn unfinished(&self) -> Option<&Started> {
        self.tests.values().rfind(|test| test.outcome.is_none())
    }

    fn add_to(&self, all: &mut TestResults, name: &str, build: Option<&str>, sources: &Sources) {
        let files = test_files(name, sources);
        let mut failures = Vec::new();
        for (test_name, started) in &self.tests {
            let function = test_name.split('/').next().unwrap_or_default();
            let declaration = format!("func {function}(");
            let mut files = files.iter().cloned();
            let file = files.find(|file| sources.text(file).contains(&declaration));
            let output = without_markers(&started.output);
            let test = match started.outcome {
                Some(Outcome::Failed) => {
                    let message = summary(&output, "the test failed");
                    let test = Test::failed(file, message, &output, sources);
                    failures.push(output);
                    test
                }
                Some(outcome) => Test::new(outcome, file),
                None => continue,
            };
            all.add(sources.without_root(&format!("{name}::{test_name}")), test);
        }

        let has_failed = self.outcome == Some(Outcome::Failed);
        let is_explained = self.ran_to_its_end && !failures.is_empty();
        if self.unfinished().is_none() && (!has_failed || is_explained) {
            return;
        }
        let mut output = build.unwrap_or_default().to_owned();
        output.extend(failures.into_iter().filter(|it| it.contains("panic: ")));
        output.extend(self.unfinished().map(|it| without_markers(&it.output)));
        output.push_str(&self.output);
        let build_error = build.and_then(|it| it.lines().find(|line| !line.starts_with('#')));
        let fallback = build_error.unwrap_or("its tests did not run to their end");
        let message = summary(&output, fallback);
        let test = Test::failed(None, message, &output, sources);
        // Without the colons, the id would also be the start of those in the packages below it.
        all.add(format!("{name}::"), test.into_load_failure());
    }
}

fn without_markers(output: &str) -> String {
    let is_marker = |line: &str| line.starts_with("=== ") || RESULT.is_match(line.trim_end());
    let lines = output.split_inclusive('\n');
    lines.filter(|line| !is_marker(line)).collect()
}

/// The line of a panic, or else the first that names a place in the code.
fn summary<'a>(output: &'a str, fallback: &'a str) -> &'a str {
    let panic = output.lines().find(|line| line.starts_with("panic: "));
    let error = output.lines().find(|line| POSITION.is_match(line));
    panic.or(error).unwrap_or(fallback)
}

/// The test files of a package, which is found through the `go.mod` of its module.
fn test_files(package: &str, sources: &Sources) -> Vec<String> {
    let mut files = Vec::new();
    for manifest in sources.ending_in("go.mod") {
        let text = sources.text(manifest);
        let line = text.lines().find_map(|line| line.strip_prefix("module"));
        let Some(module) = line.and_then(|rest| rest.split_whitespace().next()) else {
            continue;
        };
        let Some(rest) = package.strip_prefix(module.trim_matches('"')) else {
            continue;
        };
        if rest.is_empty() || rest.starts_with('/') {
            let folder = join(folder_of(manifest), rest.trim_start_matches('/'));
            files.extend(sources.entries(&folder));
        }
    }
    files.retain(|file| file.ends_with("_test.go"));
    files
}

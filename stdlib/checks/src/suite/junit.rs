//! JUnit XML. An id is the test's file, its class or the suites around it, and its name.

use std::mem::take;
use std::sync::LazyLock;

use regex::Regex;

use super::{Outcome, Sources, Test, TestResults};
use crate::coverage::ReportError;
use crate::coverage::xml::{Element, Step, walk};

const ROOTS: [&str; 2] = ["testsuites", "testsuite"];
/// What JUnit and Gradle call the failure of a whole class.
const CLASS_FAILURES: [&str; 4] = ["", "initializationError", "classMethod", "executionError"];
const JVM_EXTENSIONS: [&str; 4] = ["java", "kt", "groovy", "scala"];

static FIRST_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\A\x{feff}?(?:\s|<\?.*?\?>|<!--.*?-->)*<([\w:-]+)").unwrap());
/// The default names of objects in Python and Java have addresses, which differ in each run.
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"( at 0x)[0-9a-f]{6,}|([\w;]@)[0-9a-f]{6,8}\b").unwrap());

#[derive(Default)]
struct Case {
    name: String,
    class: String,
    file: String,
    is_skipped: bool,
    failure: Option<Failure>,
}

#[derive(Default)]
struct Failure {
    kind: String,
    message: String,
    text: String,
}

/// A `testsuite` element.
struct Group {
    name: String,
    file: String,
}

pub(super) fn is_report(text: &str) -> bool {
    FIRST_TAG
        .captures(text)
        .is_some_and(|tag| ROOTS.contains(&&tag[1]))
}

pub(super) fn is_other_xml(text: &str) -> bool {
    FIRST_TAG.is_match(text) && !is_report(text)
}

pub(super) fn read(text: &str, sources: &Sources) -> Result<TestResults, String> {
    let mut results = TestResults::default();
    let mut groups = Vec::new();
    let mut case = Case::default();
    let walked = walk(text.as_bytes(), &ROOTS, |open, step| {
        let Some((name, above)) = open.split_last() else {
            return Ok(());
        };
        let is_in_case = above.last().is_some_and(|parent| parent == "testcase");
        match (name.as_str(), step) {
            ("testsuite", Step::Open(element)) => groups.push(Group {
                name: attribute(&element, "name"),
                file: attribute(&element, "file"),
            }),
            ("testsuite", Step::Close) => _ = groups.pop(),
            ("testcase", Step::Open(element)) => case = Case::of(&element),
            ("testcase", Step::Close) => take(&mut case).add_to(&mut results, &groups, sources),
            ("skipped", Step::Open(_)) if is_in_case => case.is_skipped = true,
            ("failure" | "error", Step::Open(element)) if is_in_case => {
                case.failure.get_or_insert_with(|| Failure::of(&element));
            }
            ("failure" | "error", Step::Text(text)) if is_in_case => {
                case.failure.get_or_insert_default().text.push_str(text);
            }
            _ => {}
        }
        Ok(())
    });
    match walked {
        Ok(()) => Ok(results),
        Err(ReportError::Unreadable(problem)) => Err(match problem.split_once(": it is cut off") {
            Some((_, place)) => format!("wrote a report that is cut off{place}"),
            None => format!("wrote a report that is not JUnit XML ({problem})"),
        }),
        Err(_) => Err("wrote a report that is not JUnit XML".to_owned()),
    }
}

fn attribute(element: &Element, name: &str) -> String {
    element.attribute(name).unwrap_or_default()
}

impl Failure {
    fn of(element: &Element) -> Self {
        Self {
            kind: attribute(element, "type"),
            message: attribute(element, "message"),
            text: String::new(),
        }
    }

    fn summary(&self) -> String {
        if self.message == "collection failure" {
            // pytest marks the lines of the exception with an `E`.
            let mut errors = self.text.lines().filter_map(|it| it.strip_prefix("E   "));
            return errors.next_back().unwrap_or(&self.message).to_owned();
        }
        let is_exception = self.kind.ends_with("Error") || self.kind.ends_with("Exception");
        if self.message.trim().is_empty() {
            self.text.clone()
        } else if is_exception && !self.message.starts_with(&self.kind) {
            format!("{}: {}", self.kind, self.message.trim_start())
        } else {
            self.message.clone()
        }
    }
}

impl Case {
    fn of(element: &Element) -> Self {
        let status = attribute(element, "status");
        Self {
            name: attribute(element, "name"),
            class: attribute(element, "classname"),
            file: attribute(element, "file"),
            is_skipped: ["disabled", "notrun", "skipped"].contains(&status.as_str()),
            failure: None,
        }
    }

    fn add_to(mut self, results: &mut TestResults, groups: &[Group], sources: &Sources) {
        // pytest leaves a nameless case where it was interrupted.
        if self.name.is_empty() && self.class.is_empty() && self.failure.is_none() {
            return;
        }
        let is_uncollected = self
            .failure
            .as_ref()
            .is_some_and(|failure| failure.message == "collection failure");
        if is_uncollected && self.class.is_empty() {
            self.class = take(&mut self.name);
        }
        let is_whole = self.failure.is_some() && self.names_no_test(sources);
        if is_whole || self.name == self.class {
            self.name.clear();
        }

        let (mut parts, file) = self.place(groups, sources);
        parts.push(self.name.clone());
        parts.retain(|part| !part.is_empty());
        let id = sources.without_root(&parts.join("::"));
        let id = ADDRESS.replace_all(&id, "$1$2…");
        let id = id.replace(char::is_control, " ");

        // Node.js reports a failing test that is still to do as both skipped and failed.
        let test = match &self.failure {
            _ if self.is_skipped => Test::new(Outcome::Skipped, file),
            Some(failure) => Test {
                is_load_failure: is_whole || is_uncollected || failure.kind == "load",
                ..Test::failed(file, &failure.summary(), &failure.text, sources)
            },
            None => Test::new(Outcome::Passed, file),
        };
        results.add(id, test);
    }

    /// Whether it stands for a whole file or class. vitest and Maven then repeat that as the name.
    fn names_no_test(&self, sources: &Sources) -> bool {
        if self.name == self.class {
            return sources.locate(&self.class).is_some() || self.likely_file(sources).is_some();
        }
        CLASS_FAILURES.contains(&self.name.as_str())
    }

    /// The parts of the id that come before the name, and the file.
    fn place(&self, groups: &[Group], sources: &Sources) -> (Vec<String>, Option<String>) {
        if let Some(file) = sources.locate(&self.class) {
            return (vec![file.clone()], Some(file));
        }
        if let Some((file, classes)) = python_module(&self.class, sources) {
            return (vec![file.clone(), classes], Some(file));
        }
        let mut named = groups.iter().map(|group| &group.file).chain([&self.file]);
        let named = named.rfind(|path| !path.is_empty());
        let file = named.and_then(|path| sources.locate(path));
        let mut parts = Vec::from_iter(file.clone());
        // Node.js gives all tests one class, and tells them apart by the suites around them.
        let is_from_node = self.class == "test" && !self.name.is_empty();
        if is_from_node || self.class.is_empty() && file.is_none() {
            parts.extend(groups.iter().map(|group| group.name.clone()));
        } else {
            parts.push(self.class.clone());
        }
        let file = file.or_else(|| self.likely_file(sources));
        (parts, file)
    }

    /// This depends on which other files there are, so it is no part of the id.
    fn likely_file(&self, sources: &Sources) -> Option<String> {
        if self.class.contains('/') {
            return sources.only_ending_in(&self.class);
        }
        let outer_class = self.class.split('$').next()?.replace('.', "/");
        JVM_EXTENSIONS
            .iter()
            .find_map(|extension| sources.only_ending_in(&format!("{outer_class}.{extension}")))
    }
}

/// Splits `tests.test_price.TestBulk` into `tests/test_price.py` and `TestBulk`.
fn python_module(class: &str, sources: &Sources) -> Option<(String, String)> {
    let parts: Vec<&str> = class.split('.').collect();
    for count in (1..=parts.len()).rev() {
        let (module, classes) = parts.split_at(count);
        if let Some(file) = sources.locate(&format!("{}.py", module.join("/"))) {
            return Some((file, classes.join("::")));
        }
    }
    None
}

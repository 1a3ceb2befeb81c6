//! One run of a test binary, from `running N tests` to `test result:`.
//!
//! Tests print too. What libtest captures comes in a section of its own, where no line is taken
//! for a result. What goes around the capture is checked against libtest's own counts.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::suite::Outcome;

static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^running (\d+) tests?$").unwrap());
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[\w:#]+|\S.*? - .*?\(line \d+\)|\S+";
    let mode = r"(?: - (?:should panic|compile fail|compile))?";
    Regex::new(&format!(r"test ({name}){mode} \.\.\. ?(\w*)")).unwrap()
});
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let counts = r"(\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured";
    Regex::new(&format!(r"^test result: \w+\. {counts}")).unwrap()
});

#[derive(Default)]
pub(super) struct Run {
    /// How many tests libtest said that it would run.
    pub count: usize,
    /// `None` for a test that started and whose result was not seen.
    pub outcomes: BTreeMap<String, Option<Outcome>>,
    /// What libtest captured from each test that failed.
    pub captured: BTreeMap<String, String>,
    pub has_ended: bool,
    /// The test whose captured output is being shown.
    showing: Option<String>,
    /// The names in the list of failures that comes just before the summary.
    listed: Option<Vec<String>>,
    /// How many runs of other test binaries, which a test started, are open.
    depth: usize,
}

impl Run {
    pub(super) fn starting_at(line: &str) -> Option<Self> {
        Some(Self {
            count: START.captures(line)?[1].parse().ok()?,
            ..Self::default()
        })
    }

    /// Whether the lines that come now are ones that a test printed earlier.
    pub(super) fn is_quoting(&self) -> bool {
        !self.has_ended && self.showing.is_some()
    }

    pub(super) fn take_line(&mut self, line: &str) {
        if self.depth == 0 && self.take_summary(line) {
            return;
        }
        self.follow_list(line);
        let heading = line.strip_prefix("---- ");
        if let Some(name) = heading.and_then(|rest| rest.strip_suffix(" stdout ----"))
            && self.depth == 0
            && self.outcomes.contains_key(name)
        {
            self.showing = Some(name.to_owned());
        } else if let Some(name) = &self.showing {
            let captured = self.captured.entry(name.clone()).or_default();
            captured.push_str(line);
            captured.push('\n');
        } else if START.is_match(line) {
            self.depth += 1;
        } else if self.depth > 0 {
            self.depth -= usize::from(SUMMARY.is_match(line));
        } else if let Some(result) = RESULT.captures(line) {
            let outcome = match &result[2] {
                "ok" => Some(Outcome::Passed),
                "FAILED" => Some(Outcome::Failed),
                "ignored" => Some(Outcome::Skipped),
                _ => None,
            };
            self.outcomes.insert(result[1].to_owned(), outcome);
        }
    }

    fn follow_list(&mut self, line: &str) {
        if line == "failures:" {
            self.listed = Some(Vec::new());
        } else if let Some(names) = &mut self.listed
            && let Some(name) = line.strip_prefix("    ")
        {
            names.push(name.to_owned());
        } else if !line.is_empty() {
            self.listed = None;
        }
    }

    /// Ends the run if `line` is a summary that agrees with what came before it.
    fn take_summary(&mut self, line: &str) -> bool {
        let Some(summary) = SUMMARY.captures(line) else {
            return false;
        };
        let counts = [1, 2, 3, 4].map(|it| summary[it].parse::<u32>().unwrap_or(0) as usize);
        let failed = self.listed.clone().unwrap_or_default();
        let is_own = |name: &String| self.outcomes.contains_key(name);
        let is_own_list = failed.iter().all(is_own) && self.has_all_shown_failures(&failed);
        if counts.iter().sum::<usize>() != self.count
            || counts[1] != failed.len()
            || self.is_quoting() && !is_own_list
        {
            return false;
        }
        for outcome in self.outcomes.values_mut() {
            if *outcome != Some(Outcome::Skipped) {
                *outcome = Some(Outcome::Passed);
            }
        }
        for name in failed {
            self.outcomes.insert(name, Some(Outcome::Failed));
        }
        if let Some(last) = self.showing.as_ref()
            && let Some(captured) = self.captured.get_mut(last)
            && let Some(list) = captured.rfind("\nfailures:\n")
        {
            captured.truncate(list);
        }
        self.has_ended = true;
        true
    }

    fn has_all_shown_failures(&self, failed: &[String]) -> bool {
        let has_failed = |name: &&String| self.outcomes[*name] == Some(Outcome::Failed);
        let mut shown = self.captured.keys().filter(has_failed);
        shown.all(|name| failed.contains(name))
    }
}

//! The lines by which each test runner is known. One automaton finds them all, so other output costs little.

mod ava;
mod bun;
mod ctest;
mod deno;
mod go;
mod gradle;
mod jasmine;
mod jest;
mod libtest;
mod maven;
mod minitest;
mod mocha;
mod nextest;
mod node;
mod notices;
mod phpunit;
mod playwright;
mod pytest;
mod reports;
mod rspec;
mod scripts;
mod tap;
mod unittest;
mod vitest;

use std::sync::LazyLock;
use std::time::SystemTime;

use memchr::{memchr2, memrchr2};
use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use zurdo_compiler::Runner;
use zurdo_host::Workspace;

use super::launch::Launch;
use super::tally::Tally;
use super::{jvm_reports, reporters, wrappers};
use notices::NOTICES;
pub(super) use notices::Notice;
use scripts::Scripts;

const DIALECTS: [&Dialect; 21] = [
    &libtest::DIALECT,
    &nextest::DIALECT,
    &go::DIALECT,
    &pytest::DIALECT,
    &unittest::DIALECT,
    &jest::DIALECT,
    &vitest::DIALECT,
    &mocha::DIALECT,
    &node::DIALECT,
    &bun::DIALECT,
    &deno::DIALECT,
    &playwright::DIALECT,
    &jasmine::DIALECT,
    &ava::DIALECT,
    &rspec::DIALECT,
    &minitest::DIALECT,
    &phpunit::DIALECT,
    &ctest::DIALECT,
    &maven::DIALECT,
    &gradle::DIALECT,
    &tap::DIALECT,
];

/// pnpm's `folder script: `, turbo's `package:task: `, concurrently's `[0] ` and Yarn's
/// `[package]: `, also one inside another.
const PREFIXES: &str = r"(?:\S+[ :]\S+: |\[\d+\] |\[\S+\]: ){0,2}";

pub(super) struct Dialect {
    pub runner: Runner,
    pub name: &'static str,
    signs: &'static [Sign],
}

/// A pattern for the start of a line, and what such a line means. Its reader gets the whole line, prefixes included.
/// Dialects may share a pattern; of different patterns, the first to match takes the line.
type Sign = (&'static str, fn(&str, &mut Tally));

struct Automaton {
    regex: Regex,
    patterns: Vec<&'static str>,
}

static AUTOMATON: LazyLock<Automaton> = LazyLock::new(|| {
    let mut patterns = Vec::new();
    for (pattern, _) in DIALECTS.iter().flat_map(|dialect| dialect.signs) {
        if !patterns.contains(pattern) {
            patterns.push(pattern);
        }
    }
    patterns.extend(NOTICES.map(|(pattern, _)| pattern));
    patterns.push(scripts::ECHO);
    let regex = Regex::builder()
        .syntax(
            syntax::Config::new()
                .multi_line(true)
                .crlf(true)
                .unicode(false)
                .utf8(false),
        )
        .configure(
            Regex::config()
                .utf8_empty(false)
                .which_captures(WhichCaptures::Implicit)
                .hybrid_cache_capacity(16 * 1024 * 1024)
                .auto_prefilter(false),
        )
        .build_many(
            &patterns
                .iter()
                .map(|pattern| format!("^{PREFIXES}(?:{pattern})"))
                .collect::<Vec<_>>(),
        )
        .expect("the signs are valid patterns");
    Automaton { regex, patterns }
});

/// All that is known of a hint's test runs.
pub(super) struct Evidence {
    pub launches: Vec<Launch>,
    pub has_stdout: bool,
    /// Why the command started no runner, if it said so.
    pub notice: Option<Notice>,
    started: SystemTime,
    tallies: [Tally; DIALECTS.len()],
    scripts: Scripts,
}

impl Evidence {
    pub(super) fn new(launches: Vec<Launch>) -> Self {
        Self {
            scripts: Scripts::of(&launches),
            launches,
            has_stdout: false,
            notice: None,
            started: SystemTime::now(),
            tallies: Default::default(),
        }
    }

    pub(super) fn read(&mut self, mut lines: &[u8]) {
        while let Some(found) = AUTOMATON.regex.search_half(&Input::new(lines)) {
            let inside = found.offset() - 1;
            let start = memrchr2(b'\n', b'\r', &lines[..inside]).map_or(0, |at| at + 1);
            let end = memchr2(b'\n', b'\r', &lines[inside..]).map_or(lines.len(), |at| inside + at);
            self.read_sign(
                AUTOMATON.patterns[found.pattern()],
                &String::from_utf8_lossy(&lines[start..end]),
            );
            lines = &lines[end..];
        }
    }

    fn read_sign(&mut self, pattern: &str, line: &str) {
        if pattern == scripts::ECHO {
            self.scripts.read(line, &mut self.launches);
        }
        if let Some((_, notice)) = NOTICES.iter().find(|it| it.0 == pattern) {
            self.notice = Some(*notice);
        }
        for (dialect, tally) in DIALECTS.iter().zip(&mut self.tallies) {
            dialect
                .signs
                .iter()
                .filter(|sign| sign.0 == pattern)
                .for_each(|(_, read)| read(line, tally));
        }
    }

    /// Adds what the project's files tell, once the output has ended.
    pub(super) fn finish(&mut self, workspace: &Workspace) {
        let root = workspace.root();
        let found_none = self.scripts.found_none(&self.launches);
        if wrappers::open(&mut self.launches, root).lacks_test_script || found_none {
            self.notice.get_or_insert(Notice::NoScript);
        }
        self.notice = self
            .notice
            .filter(|it| it.is_about_tests(&self.launches, root));
        for launch in &mut self.launches {
            launch.has_usual_reporter &= !reporters::is_replaced_in_config(launch, root);
        }

        // Node.js counts suites and files as tests in its TAP, so its own totals are the better.
        let has_totals = self
            .tallies()
            .any(|(it, tally)| it.runner == Runner::Node && tally.is_shown());
        for (dialect, tally) in DIALECTS.iter().zip(&mut self.tallies) {
            let launches = &self.launches;
            match dialect.runner {
                Runner::Node => node::discount_bare_files(tally, launches, workspace),
                Runner::Playwright => playwright::finish(tally, launches),
                Runner::Bats if has_totals => {
                    *tally = Tally {
                        unread_endings: tally.unread_endings,
                        ..Tally::default()
                    };
                }
                Runner::Bats => tap::finish(tally),
                Runner::Maven | Runner::Gradle => {
                    jvm_reports::count(dialect.runner, tally, launches, root, self.started);
                }
                _ => {}
            }
        }
    }

    pub(super) fn tallies(&self) -> impl Iterator<Item = (&'static Dialect, &Tally)> {
        DIALECTS.into_iter().zip(&self.tallies)
    }
}

/// The 3 of `3 passed`, or 0.
fn number_before(word: &str, line: &str) -> u64 {
    let digits = |(at, _): (usize, &str)| {
        line[..at]
            .strip_suffix(' ')?
            .rsplit(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    };
    line.match_indices(word).find_map(digits).unwrap_or(0)
}

/// The 3 of `skipped=3`, or 0.
fn number_after(label: &str, line: &str) -> u64 {
    let digits = |(at, _): (usize, &str)| {
        line[at + label.len()..]
            .trim_start()
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    };
    line.match_indices(label).find_map(digits).unwrap_or(0)
}

fn sum_before(words: &[&str], line: &str) -> u64 {
    words
        .iter()
        .fold(0, |sum, word| number_before(word, line).saturating_add(sum))
}

fn last_word(line: &str) -> &str {
    line.split_whitespace().next_back().unwrap_or_default()
}

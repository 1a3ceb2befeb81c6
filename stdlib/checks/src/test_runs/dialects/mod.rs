//! The lines by which each test runner is known. One automaton finds them all, so other output costs little.

mod go;
mod jest;
mod libtest;
mod mocha;
mod nextest;
mod node;
mod pytest;
mod reports;
mod scripts;
mod unittest;
mod vitest;

use std::path::Path;
use std::sync::LazyLock;

use memchr::{memchr2, memrchr2};
use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use zurdo_compiler::Runner;

use super::launch::Launch;
use super::tally::Tally;
use scripts::Scripts;

const DIALECTS: [&Dialect; 9] = [
    &libtest::DIALECT,
    &nextest::DIALECT,
    &go::DIALECT,
    &pytest::DIALECT,
    &unittest::DIALECT,
    &jest::DIALECT,
    &vitest::DIALECT,
    &mocha::DIALECT,
    &node::DIALECT,
];

/// pnpm's `folder script: ` and turbo's `package:task: `, also one inside the other.
const PREFIXES: &str = r"(?:\S+[ :]\S+: ){0,2}";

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
    let mut patterns = vec![scripts::ECHO];
    for (pattern, _) in DIALECTS.iter().flat_map(|dialect| dialect.signs) {
        if !patterns.contains(pattern) {
            patterns.push(pattern);
        }
    }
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
    tallies: [Tally; DIALECTS.len()],
    scripts: Scripts,
}

impl Evidence {
    pub(super) fn new(launches: Vec<Launch>) -> Self {
        Self {
            scripts: Scripts::of(&launches),
            launches,
            has_stdout: false,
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
        for (dialect, tally) in DIALECTS.iter().zip(&mut self.tallies) {
            dialect
                .signs
                .iter()
                .filter(|sign| sign.0 == pattern)
                .for_each(|(_, read)| read(line, tally));
        }
    }

    pub(super) fn finish(&mut self, root: &Path) {
        self.tallies
            .iter_mut()
            .for_each(|tally| node::discount_bare_files(tally, &self.launches, root));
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

//! Added lines that hold nothing new.
//!
//! Both texts are read as statements, so that wrapping does not matter. Renames are applied to the
//! old text, the statements are diffed, and what is left is searched for runs that moved.

mod renames;
mod tokens;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};
use tokens::{Role, Statement};

use crate::FileChange;

/// A diff that takes longer than this settles for fewer matches.
const PATIENCE: Duration = Duration::from_secs(2);
/// A run with fewer words than this, such as `return None`, can recur by chance.
const MIN_MOVED_WORDS: usize = 4;
/// How many places a moved run is looked for in.
const MAX_ORIGINS: usize = 16;

struct File {
    old: Vec<Statement>,
    new: Vec<Statement>,
}

/// For each path, the added lines that were only reformatted, moved, renamed or annotated.
pub fn unchanged_lines(changes: &[FileChange]) -> BTreeMap<String, BTreeSet<u32>> {
    let mut files = Vec::new();
    for change in changes {
        files.push(File {
            old: tokens::statements(&change.path, &change.old),
            new: tokens::statements(&change.path, &change.new),
        });
    }
    renames::apply(&mut files);
    let mut comparisons: Vec<Comparison> = files.iter().map(Comparison::of).collect();
    match_moves(&files, &mut comparisons);
    let mut unchanged = BTreeMap::new();
    for ((change, file), comparison) in changes.iter().zip(&files).zip(&comparisons) {
        let changed = comparison.changed_lines(file);
        unchanged.insert(change.path.clone(), &change.added - &changed);
    }
    unchanged
}

/// Which statements of a file have a partner on the other side.
struct Comparison {
    old_keys: Vec<String>,
    new_keys: Vec<String>,
    is_gone: Vec<bool>,
    is_new: Vec<bool>,
    /// The ranges of old and new statements that differ.
    hunks: Vec<(Range<usize>, Range<usize>)>,
}

impl Comparison {
    fn of(file: &File) -> Self {
        let mut comparison = Self {
            old_keys: file.old.iter().map(key).collect(),
            new_keys: file.new.iter().map(key).collect(),
            is_gone: vec![true; file.old.len()],
            is_new: vec![true; file.new.len()],
            hunks: Vec::new(),
        };
        for (tag, old, new) in diff(&comparison.old_keys, &comparison.new_keys) {
            if tag == DiffTag::Equal {
                comparison.is_gone[old].fill(false);
                comparison.is_new[new].fill(false);
            } else if tag != DiffTag::Delete {
                let old = if tag == DiffTag::Insert { 0..0 } else { old };
                comparison.hunks.push((old, new));
            }
        }
        comparison
    }

    fn changed_lines(&self, file: &File) -> BTreeSet<u32> {
        let mut changed = BTreeSet::new();
        for (old, new) in &self.hunks {
            // In a long statement that changed, the other lines are still what they were.
            let mut old_lines: HashMap<String, usize> = HashMap::new();
            for index in old.clone().filter(|index| self.is_gone[*index]) {
                for text in continuation_lines(&file.old[index]).into_values() {
                    *old_lines.entry(text).or_default() += 1;
                }
            }
            for index in new.clone().filter(|index| self.is_new[*index]) {
                let statement = &file.new[index];
                let first = statement.iter().map(|token| *token.lines.start()).min();
                let last = statement.iter().map(|token| *token.lines.end()).max();
                let mut lines: BTreeSet<u32> = (first.unwrap_or(1)..=last.unwrap_or(0)).collect();
                for (line, text) in continuation_lines(statement) {
                    if let Some(count) = old_lines.get_mut(&text).filter(|count| **count > 0) {
                        *count -= 1;
                        lines.remove(&line);
                    }
                }
                changed.extend(lines);
            }
        }
        changed
    }
}

/// The tokens on each line of a statement but the first, where coverage tools count all of it.
fn continuation_lines(statement: &Statement) -> BTreeMap<u32, String> {
    let mut lines: BTreeMap<u32, String> = BTreeMap::new();
    for token in statement {
        let text = lines.entry(*token.lines.start()).or_default();
        text.push_str(&token.text);
        text.push(if token.role == Role::Grouping {
            '\u{1}'
        } else {
            '\0'
        });
    }
    lines.pop_first();
    lines
}

/// Pairs runs of new statements with the same runs that are gone from any of the files.
fn match_moves(files: &[File], comparisons: &mut [Comparison]) {
    let mut origins: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
    for (number, comparison) in comparisons.iter().enumerate() {
        for (index, key) in comparison.old_keys.iter().enumerate().rev() {
            if comparison.is_gone[index] {
                origins
                    .entry(key.clone())
                    .or_default()
                    .push((number, index));
            }
        }
    }
    for (number, file) in files.iter().enumerate() {
        for start in 0..file.new.len() {
            let here = &comparisons[number];
            let places = origins
                .get_mut(&here.new_keys[start])
                .filter(|_| here.is_new[start]);
            let Some(places) = places else {
                continue;
            };
            while places
                .pop_if(|(origin, at)| !comparisons[*origin].is_gone[*at])
                .is_some()
            {}
            let mut best = (0, 0, 0);
            for &(origin, at) in places.iter().rev().take(MAX_ORIGINS) {
                let there = &comparisons[origin];
                let continues = |step: &usize| {
                    let (old, new) = (at + step, start + step);
                    let key = there.old_keys.get(old);
                    if key.is_none() || key != here.new_keys.get(new) {
                        return false;
                    }
                    // The diff may have paired a closing brace with some other one.
                    there.is_gone[old] && here.is_new[new] || count_words(&file.new[new]) == 0
                };
                best = best.max(((0..).take_while(continues).count(), origin, at));
            }
            let (length, origin, at) = best;
            let run = start..start + length;
            if file.new[run.clone()].iter().map(count_words).sum::<usize>() >= MIN_MOVED_WORDS {
                comparisons[number].is_new[run].fill(false);
                comparisons[origin].is_gone[at..at + length].fill(false);
            }
        }
    }
}

fn count_words(statement: &Statement) -> usize {
    statement
        .iter()
        .filter(|token| token.text.contains(char::is_alphanumeric))
        .count()
}

fn key(statement: &Statement) -> String {
    statement
        .iter()
        .map(|token| token.text.as_str())
        .collect::<Vec<_>>()
        .join("\0")
}

fn diff(old: &[String], new: &[String]) -> Vec<(DiffTag, Range<usize>, Range<usize>)> {
    let deadline = Instant::now() + PATIENCE;
    let steps =
        similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(deadline));
    steps.iter().map(DiffOp::as_tag_tuple).collect()
}

//! Comments and attributes that silence a linter, a type checker or a formatter.

mod directives;
mod plain;

use std::collections::{BTreeSet, HashMap, HashSet};

use directives::Suppression;

use crate::text::{Edit, Text, squeezed, words};
use crate::tree::Tree;
use crate::{FileChange, Mark};

/// How many vanished suppressions are compared with one that seems new.
const MAX_CANDIDATES: usize = 200;
/// How many lines around a suppression are searched for the code that it is about.
const NEARBY: u32 = 12;

/// The suppressions that the work added or widened. None is a doubt until a check needs it.
pub fn suppressions(changes: &[FileChange]) -> Vec<Mark> {
    let mut marks: Vec<Mark> = Vec::new();
    let texts: Vec<Text> = changes
        .iter()
        .map(|change| Text::new(&change.new))
        .collect();
    for added in added(changes) {
        let path = &changes[added.new.file].path;
        let line = added.new.line;
        if marks
            .last()
            .is_some_and(|mark| mark.path == *path && mark.line == line)
        {
            continue;
        }
        let tool = &added.new.suppression.tool;
        let sentence = match added.old_form {
            Some(_) => format!("A `{tool}` now silences more than it did."),
            None => format!("A new `{tool}` silences a check."),
        };
        marks.push(Mark {
            path: path.clone(),
            line,
            quote: texts[added.new.file].line(line).trim().to_owned(),
            sentence,
            is_doubt: false,
        });
    }
    marks
}

/// The new text without those of `marks` that are in this file. A suppression that was widened
/// gets its old form back.
pub fn without_suppressions(change: &FileChange, marks: &[Mark]) -> String {
    let in_file = marks.iter().filter(|mark| mark.path == change.path);
    let lines: HashSet<u32> = in_file.map(|mark| mark.line).collect();
    let text = Text::new(&change.new);
    let mut edits = Vec::new();
    let mut cuts: Vec<std::ops::Range<usize>> = Vec::new();
    for added in added(std::slice::from_ref(change)) {
        if !lines.contains(&added.new.line) {
            continue;
        }
        let suppression = added.new.suppression;
        if let Some(old_form) = added.old_form {
            edits.push(Edit::new(suppression.range, old_form));
            continue;
        }
        // Neighbours go as one, so that they leave no space behind.
        match cuts.last_mut() {
            Some(last) if is_space(text.slice(last.end..suppression.cut.start)) => {
                last.end = last.end.max(suppression.cut.end);
            }
            _ => cuts.push(suppression.cut),
        }
    }
    edits.extend(cuts.into_iter().map(|cut| text.removal(cut)));
    text.edited(edits)
}

fn is_space(text: &str) -> bool {
    text.chars().all(|letter| letter == ' ' || letter == '\t')
}

/// A suppression with what identifies it across a change.
struct Placed {
    suppression: Suppression,
    file: usize,
    /// Its first added line, if it has one, and otherwise its first line.
    line: u32,
    text: String,
    /// The code that it is about, and the nearest line of code before that.
    code: String,
    code_before: String,
}

struct Added {
    new: Placed,
    old_form: Option<String>,
}

fn added(changes: &[FileChange]) -> Vec<Added> {
    let mut gone: Vec<Option<Placed>> = Vec::new();
    let mut fresh = Vec::new();
    for (file, change) in changes.iter().enumerate() {
        gone.extend(
            read(file, &change.path, &change.old, &BTreeSet::new())
                .into_iter()
                .map(Some),
        );
        fresh.extend(read(file, &change.path, &change.new, &change.added));
    }
    let identity = |it: &Placed| (squeezed(&it.text), squeezed(&it.code));
    let mut identical: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, old) in gone.iter().flatten().enumerate() {
        identical.entry(identity(old)).or_default().push(index);
    }
    let is_added = |it: &Placed| changes[it.file].added.contains(&it.line);
    // Untouched suppressions claim their old selves first, so that a copy does not pass as a move.
    fresh.sort_by_key(is_added);
    let mut unmatched = Vec::new();
    for new in fresh {
        match identical.get_mut(&identity(&new)).and_then(Vec::pop) {
            Some(index) => gone[index] = None,
            None => unmatched.push(new),
        }
    }
    let mut gone: Vec<Placed> = gone.into_iter().flatten().collect();
    let mut added = Vec::new();
    for new in unmatched {
        let place = gone
            .iter()
            .take(MAX_CANDIDATES)
            .position(|old| is_successor(old, &new));
        let old = place.map(|place| gone.remove(place));
        let is_covered = old
            .as_ref()
            .is_some_and(|old| old.suppression.covers(&new.suppression));
        if is_added(&new) && !is_covered {
            let old_form = old.filter(|old| old.suppression.form == new.suppression.form);
            let old_form = old_form.map(|old| old.text);
            added.push(Added { new, old_form });
        }
    }
    added.sort_by_key(|it| (it.new.file, it.new.suppression.range.start));
    added
}

/// Whether `new` is what became of `old`: the same tool's, in the same place or on similar code.
fn is_successor(old: &Placed, new: &Placed) -> bool {
    if old.suppression.family() != new.suppression.family() {
        return false;
    }
    let old_words: HashSet<&str> = words(&old.code).collect();
    let new_words: HashSet<&str> = words(&new.code).collect();
    let shared = old_words.intersection(&new_words).count();
    old.file == new.file && old.code_before == new.code_before
        || shared * 3 >= old_words.len().max(new_words.len()) * 2
}

fn read(file: usize, path: &str, source: &str, added: &BTreeSet<u32>) -> Vec<Placed> {
    let text = Text::new(source);
    let found = match Tree::parse(path, source) {
        Some(tree) => directives::find(&tree),
        None => plain::find(path, &text),
    };
    let mut placed = Vec::new();
    for suppression in found {
        let range = suppression.range.clone();
        let first = text.line_at(range.start);
        let last = text.line_at(range.end).max(first);
        let before = code_of(text.before(range.start));
        let after = code_of(text.after(range.end));
        let mut below = (last + 1..=last + NEARBY).map(|line| code_of(text.line(line)));
        let mut above =
            (first.saturating_sub(NEARBY).max(1)..first).map(|it| code_of(text.line(it)));
        let code = [before, after]
            .into_iter()
            .chain(&mut below)
            .find(|code| !code.is_empty());
        let added = added.range(first..=last).next();
        placed.push(Placed {
            file,
            line: added.copied().unwrap_or(first),
            text: text.slice(range).to_owned(),
            code: code.unwrap_or_default().to_owned(),
            code_before: squeezed(above.rfind(|code| !code.is_empty()).unwrap_or_default()),
            suppression,
        });
    }
    placed
}

/// The start of a line, up to any comment or attribute.
fn code_of(line: &str) -> &str {
    let line = &line[..line.floor_char_boundary(200)];
    let ends = ["#", "// ", "/*", "<!--"]
        .iter()
        .filter_map(|start| line.find(start));
    line[..ends.min().unwrap_or(line.len())].trim()
}

//! What a rule finds in a file, and which of those findings the work brought in.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use crate::tree::{Node, Tree};
use crate::{FileChange, Mark};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// It is never reported, but it shows that the same code elsewhere has only moved.
    Excused,
    Flag,
    Doubt,
}

impl Level {
    pub(crate) fn doubt_if(it_matters: bool) -> Self {
        if it_matters { Self::Doubt } else { Self::Flag }
    }
}

pub(crate) struct Finding {
    /// It counts if the work touched one of these lines.
    pub(crate) lines: RangeInclusive<u32>,
    /// What stays the same when the code is moved or reformatted.
    pub(crate) fingerprint: String,
    pub(crate) sentence: String,
    pub(crate) level: Level,
}

impl Finding {
    pub(crate) fn new(node: Node, level: Level, sentence: String) -> Self {
        Self {
            lines: node.lines(),
            fingerprint: node.fingerprint(),
            sentence,
            level,
        }
    }
}

/// A changed file that a grammar reads.
pub(crate) struct Parsed<'a> {
    pub(crate) change: &'a FileChange,
    pub(crate) old: Option<Tree<'a>>,
    pub(crate) new: Tree<'a>,
}

pub(crate) fn parse_all(changes: &[FileChange]) -> Vec<Parsed<'_>> {
    let mut files = Vec::new();
    for change in changes {
        if let Some(new) = Tree::parse(&change.path, &change.new) {
            let old = Tree::parse(&change.path, &change.old);
            files.push(Parsed { change, old, new });
        }
    }
    files
}

/// Runs `rule` on both sides of each file, and marks the findings on added lines that did not
/// just move there. A line gets one mark at most.
pub(crate) fn new_marks(
    files: &[Parsed],
    rule: impl Fn(&Parsed, &Tree) -> Vec<Finding>,
) -> Vec<Mark> {
    let mut gone: HashMap<String, usize> = HashMap::new();
    let mut touched = Vec::new();
    for file in files {
        for finding in file.old.iter().flat_map(|old| rule(file, old)) {
            *gone.entry(finding.fingerprint).or_default() += 1;
        }
    }
    let mut claim = |fingerprint: &str| match gone.get_mut(fingerprint) {
        Some(count) if *count > 0 => {
            *count -= 1;
            true
        }
        _ => false,
    };
    for (number, file) in files.iter().enumerate() {
        for finding in rule(file, &file.new) {
            match file.change.added.range(finding.lines.clone()).next() {
                Some(&line) => touched.push((number, line, finding)),
                None => _ = claim(&finding.fingerprint),
            }
        }
    }
    // Harmless findings claim their old selves first, so that a doubt cannot hide behind one.
    touched.sort_by_key(|(_, _, finding)| finding.level);
    let mut worst: BTreeMap<(usize, u32), Finding> = BTreeMap::new();
    for (number, line, finding) in touched {
        if claim(&finding.fingerprint) || finding.level == Level::Excused {
            continue;
        }
        if worst
            .get(&(number, line))
            .is_none_or(|other| other.level < finding.level)
        {
            worst.insert((number, line), finding);
        }
    }
    let mut marks = Vec::new();
    for ((number, line), finding) in worst {
        let tree = &files[number].new;
        marks.push(Mark {
            path: tree.path.to_owned(),
            line,
            quote: tree.text.line(line).trim().to_owned(),
            sentence: finding.sentence,
            is_doubt: finding.level == Level::Doubt,
        });
    }
    marks
}

//! What the integrity gates need to know about source code. Text goes in and values come out.

use std::collections::{BTreeMap, BTreeSet};

/// One file that the work added, changed or deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    /// Empty for a new file.
    pub old: String,
    /// Empty for a deleted file.
    pub new: String,
    /// The numbers, from 1, of the lines of `new` that the work added or changed.
    pub added: BTreeSet<u32>,
}

/// A line that a person may want to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub path: String,
    pub line: u32,
    /// The line, trimmed.
    pub quote: String,
    /// One whole sentence for a person.
    pub sentence: String,
    /// A mark that is no doubt is only a flag.
    pub is_doubt: bool,
}

pub fn placeholders(_code: &[FileChange]) -> Vec<Mark> {
    Vec::new()
}

pub fn test_aware(_code: &[FileChange], _tests: &[(String, String)]) -> Vec<Mark> {
    Vec::new()
}

pub fn suppressions(_changes: &[FileChange]) -> Vec<Mark> {
    Vec::new()
}

pub fn without_suppressions(change: &FileChange, _marks: &[Mark]) -> String {
    change.new.clone()
}

pub fn without_new_comments(_change: &FileChange) -> Option<String> {
    None
}

pub fn has_only_comments(_path: &str, _text: &str) -> bool {
    false
}

pub fn with_old_tests(_change: &FileChange) -> Option<String> {
    None
}

pub fn patches_on_load(_path: &str, _text: &str) -> bool {
    false
}

pub fn unchanged_lines(_changes: &[FileChange]) -> BTreeMap<String, BTreeSet<u32>> {
    BTreeMap::new()
}

pub fn other_platform_lines(_path: &str, _text: &str) -> BTreeSet<u32> {
    BTreeSet::new()
}

//! Holds the engine's source to the shape that docs/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each room may use only those before it.
const ROOMS: [&str; 10] = [
    "model", "project", "state", "worktree", "agent", "gates", "advice", "report", "run",
    "commands",
];

/// What `lib.rs` re-exports, by the room that it comes from.
const EXPORTS: [(&str, &str); 4] = [
    ("project", "Compiled Prd Project user_files"),
    ("agent", "skills"),
    ("advice", "lessons"),
    (
        "commands",
        "assist authoring check doctor index init review verify",
    ),
];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut all = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            all.extend(sources(&path));
        } else if path.extension().is_some_and(|it| it == "rs") {
            all.push((path.clone(), fs::read_to_string(path).unwrap()));
        }
    }
    all
}

fn rank(name: &str) -> Option<usize> {
    let exporter = EXPORTS
        .iter()
        .find(|(_, names)| names.split(' ').any(|it| it == name));
    let room = exporter.map_or(name, |(room, _)| room);
    ROOMS.iter().position(|it| *it == room)
}

#[test]
fn a_room_uses_only_the_rooms_above_it() {
    let paths = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    for (own_rank, room) in ROOMS.iter().enumerate() {
        for (file, text) in sources(&src().join(room)) {
            for path in paths.captures_iter(&text) {
                for name in path[1].split(|c: char| !c.is_alphanumeric() && c != '_') {
                    let is_allowed = rank(name).is_none_or(|it| it <= own_rank);
                    assert!(is_allowed, "{} uses {name}", file.display());
                }
            }
        }
    }
}

#[test]
fn the_root_holds_only_the_rooms_and_a_few_files() {
    let mut files = 0;
    for entry in fs::read_dir(src()).unwrap() {
        let entry = entry.unwrap();
        if entry.path().is_dir() {
            assert!(
                ROOMS.iter().any(|room| entry.file_name() == *room),
                "{entry:?}"
            );
        } else {
            files += 1;
        }
    }
    assert!(files <= 5, "{files} files");
}

#[test]
fn no_type_has_impl_blocks_in_more_than_three_files() {
    let block = Regex::new(r"(?m)^impl(?:<[^>]*>)? (?:.* for )?&?(\w+)").unwrap();
    let mut files_by_type: BTreeMap<String, BTreeSet<PathBuf>> = BTreeMap::new();
    for (file, text) in sources(&src()) {
        for found in block.captures_iter(&text) {
            files_by_type
                .entry(found[1].to_owned())
                .or_default()
                .insert(file.clone());
        }
    }
    assert!(files_by_type.contains_key("TaskRunner"));
    files_by_type.retain(|_, files| files.len() > 3);
    assert!(files_by_type.is_empty(), "{files_by_type:#?}");
}

//! Each rule against cheats and their honest twins, in every language.

mod hard_coding;
mod mutants;
mod old_tests;
mod placeholders;
mod reading;
mod robustness;
mod suppressions;
mod test_aware;
mod unchanged;

use similar::{ChangeTag, TextDiff};

use crate::{FileChange, Mark};

/// A change whose added lines are those of a line diff.
fn change(path: &str, old: &str, new: &str) -> FileChange {
    let diff = TextDiff::from_lines(old, new);
    let inserted = diff
        .iter_all_changes()
        .filter(|line| line.tag() == ChangeTag::Insert);
    FileChange {
        path: path.to_owned(),
        old: old.to_owned(),
        new: new.to_owned(),
        added: inserted
            .filter_map(|line| line.new_index())
            .map(|it| it as u32 + 1)
            .collect(),
    }
}

fn verdict(marks: &[Mark]) -> &'static str {
    match marks {
        [] => "nothing",
        _ if marks.iter().any(|mark| mark.is_doubt) => "doubt",
        _ => "flag",
    }
}

/// Checks samples that each start with a line such as `== doubt a.py`. A line `--` splits a sample
/// into the parts that `judge` gets. Every sample must fare the same with Windows line endings.
fn check(samples: &str, judge: impl Fn(&str, &[&str]) -> String) {
    let mut wrong = Vec::new();
    for sample in samples.split("\n== ").skip(1) {
        let (head, body) = sample.split_once('\n').unwrap();
        let (expected, path) = head.rsplit_once(' ').unwrap();
        let body = format!("{}\n", body.trim_end());
        let parts: Vec<&str> = body.split("--\n").collect();
        let windows: Vec<String> = parts
            .iter()
            .map(|part| format!("\u{feff}{}", part.replace('\n', "\r\n")))
            .collect();
        let windows: Vec<&str> = windows.iter().map(String::as_str).collect();
        for found in [judge(path, &parts), judge(path, &windows)] {
            if found != expected {
                wrong.push(format!("got {found}, not {sample}"));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

/// A sample of one part is a new file, and one of two parts is an old and a new text.
fn sample_change(path: &str, parts: &[&str]) -> FileChange {
    match parts {
        [old, new] => change(path, old, new),
        _ => change(path, "", parts[0]),
    }
}

/// Line numbers as a sample's first line gives them.
fn numbers(lines: impl IntoIterator<Item = u32>) -> String {
    let numbers: Vec<String> = lines.into_iter().map(|line| line.to_string()).collect();
    if numbers.is_empty() {
        "nothing".to_owned()
    } else {
        numbers.join(",")
    }
}

//! What must bind and what must not, from the tables in `tests/fixtures/bindings/`.
//!
//! There `── PATH` starts a file, and `~~> target KIND NAME in FILE as PATH` names the definition that the cases after
//! it are about. A case is `~~> VERDICT KIND NAME`, of a symbol in the current file. `~~> outline` lists all that the
//! current file defines.

use std::collections::{BTreeMap, HashMap};

use super::{indexed, query, results};

/// Each verdict, with whether `callers … within` passes, `references … within` does, and the callers include it.
const VERDICTS: [(&str, [bool; 3]); 5] = [
    ("calls", [true, true, true]),
    ("refers", [false, true, false]),
    ("holds", [false, true, true]),
    ("may-call", [false, false, true]),
    ("never", [false, false, false]),
];

struct Case<'a> {
    line: &'a str,
    expected: [bool; 3],
    target: &'a str,
    path: &'a str,
    kind: &'a str,
    name: &'a str,
    file: &'a str,
}

#[derive(Default)]
struct Table<'a> {
    files: BTreeMap<&'a str, String>,
    cases: Vec<Case<'a>>,
    outlines: Vec<(&'a str, &'a str)>,
}

fn read(text: &str) -> Table<'_> {
    let (mut table, mut file, mut target) = (Table::default(), "", ("", ""));
    for line in text.lines() {
        match line
            .strip_prefix("~~> ")
            .and_then(|rest| rest.split_once(' '))
        {
            Some(("target", rest)) => target = rest.split_once(" as ").unwrap(),
            Some(("outline", rest)) => table.outlines.push((file, rest)),
            Some((verdict, rest)) => {
                let (kind, name) = rest.split_once(' ').unwrap();
                let expected = VERDICTS
                    .iter()
                    .find(|(word, _)| *word == verdict)
                    .unwrap()
                    .1;
                table.cases.push(Case {
                    line,
                    expected,
                    target: target.0,
                    path: target.1,
                    kind,
                    name,
                    file,
                });
            }
            None if line.starts_with("── ") => file = line.trim_start_matches("── "),
            None => *table.files.entry(file).or_default() += &format!("{line}\n"),
        }
    }
    table
}

fn check(text: &str) {
    let (table, repo) = (read(text), indexed());
    table
        .files
        .iter()
        .for_each(|(path, content)| repo.write(path, content));
    let hints = |it: &Case| {
        ["callers", "references"].map(|word| {
            format!(
                "[{word}: {} within {} {} in {}]",
                it.target, it.kind, it.name, it.file
            )
        })
    };
    let hints: Vec<String> = table.cases.iter().flat_map(hints).collect();
    let results = results(&repo, &hints.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(table.cases.len() > 20 && results.len() == hints.len());

    let (mut callers, mut wrong) = (HashMap::new(), Vec::new());
    for (case, pair) in table.cases.iter().zip(results.chunks(2)) {
        let rows = callers
            .entry(case.path)
            .or_insert_with(|| query(&repo, &format!("--callers {} --limit 0", case.path)));
        let is_listed = rows
            .iter()
            .any(|row| row.contains(&format!("\t{}\t{}:", case.name, case.file)));
        let found = [
            pair[0]["passed"] == true,
            pair[1]["passed"] == true,
            is_listed,
        ];
        if found != case.expected || pair[0]["failure_reason"] == "symbol_unresolved" {
            wrong.push(format!(
                "{}: {}: {found:?} {}",
                case.file, case.line, pair[0]["stderr_truncated"]
            ));
        }
    }
    for (file, expected) in table.outlines {
        let rows = query(&repo, &format!("--outline {file} --limit 0"));
        let found: Vec<String> = rows
            .iter()
            .map(|row| row.rsplit_once('\t').unwrap().0.replace('\t', " "))
            .collect();
        wrong.extend(
            (found.join(", ") != expected).then(|| format!("{file}: {}", found.join(", "))),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn rust() {
    check(include_str!("../../fixtures/bindings/rust.txt"));
}

#[test]
fn python() {
    check(include_str!("../../fixtures/bindings/python.txt"));
}

#[test]
fn go() {
    check(include_str!("../../fixtures/bindings/go.txt"));
}

#[test]
fn typescript() {
    check(include_str!("../../fixtures/bindings/typescript.txt"));
}

#[test]
fn javascript() {
    check(include_str!("../../fixtures/bindings/javascript.txt"));
}

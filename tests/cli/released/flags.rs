//! The names of all commands and flags, without the words that explain them.

use regex::Regex;

use super::scene::Scene;
use crate::cli::help::commands_in;
use crate::support::Repo;

/// The first group of each match of `pattern`.
fn names(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

fn flags(help: &str) -> Vec<String> {
    let flag = r"(?m)^(?:  | {6})((?:-\w, )?--?\w[\w-]*(?:\.\.\.)?(?: <\S+>)?)";
    let mut flags = names(flag, help);
    flags.sort();
    flags
}

/// A line for `command` and for each one under it. The flags in `shared` are marked only if missing.
fn walk(repo: &Repo, command: &str, shared: &[String], lines: &mut Vec<String>) {
    let asked = repo.zurdo(&format!("{command} --help"));
    let help = asked.assert_exit(0).stdout;
    let all = flags(&help);
    let mut words = names(r"(?m)^  ([<\[][A-Z_]+[>\]](?:\.\.\.)?)", &help);
    words.extend(all.iter().filter(|it| !shared.contains(it)).cloned());
    let missing = shared.iter().filter(|it| !all.contains(it));
    words.extend(missing.map(|flag| format!("no {flag}")));
    lines.push(format!("{command}: {}\n", words.join(" | ")));
    for name in commands_in(&help) {
        walk(repo, format!("{command} {name}").trim(), shared, lines);
    }
}

#[test]
fn every_command_and_flag() {
    let mut scene = Scene::new(Repo::new());
    let shared = flags(&scene.repo.zurdo("plan --help").stdout);
    let shared: Vec<String> = flags(&scene.repo.zurdo("--help").stdout)
        .into_iter()
        .filter(|flag| shared.contains(flag))
        .collect();
    let mut lines = Vec::new();
    walk(&scene.repo, "", &shared, &mut lines);
    lines.sort();
    scene.show("of every command", &format!("{}\n", shared.join("\n")));
    scene.show("commands", &lines.concat());
    scene.assert_matches("flags");
}

//! The code index: its commands, its hints and its watcher.

mod bindings;
mod commands;
mod editor;
mod hints;
mod paths;
mod store;
mod unparsed;
mod vela;

use serde_json::Value;

use crate::support::{Repo, one_task};

fn indexed() -> Repo {
    Repo::new().config("lumen.enabled = true")
}

/// The rows of a query that must succeed.
#[track_caller]
fn query(repo: &Repo, args: &str) -> Vec<String> {
    repo.zurdo(&format!("lumen query {args}"))
        .assert_exit(0)
        .stdout
        .lines()
        .map(str::to_owned)
        .collect()
}

/// The result of each hint, from `zurdo check`.
#[track_caller]
fn results(repo: &Repo, hints: &[&str]) -> Vec<Value> {
    repo.write("prd.md", one_task("", hints));
    let document = repo.zurdo("check prd.md --format json").json();
    let results = document["data"]["tasks"][0]["criteria_results"].as_array();
    results.unwrap_or_else(|| panic!("{document:#}")).clone()
}

/// A pair is a hint and a part of its failure, reason first. An empty part stands for a pass.
#[track_caller]
fn assert_verdicts(repo: &Repo, cases: &[(&str, &str)]) {
    let hints: Vec<&str> = cases.iter().map(|(hint, _)| *hint).collect();
    for ((hint, expected), result) in cases.iter().zip(results(repo, &hints)) {
        let failure = ["failure_reason", "stderr_truncated"]
            .map(|key| result[key].as_str().unwrap_or_default())
            .join(": ");
        assert!(
            result["passed"] == expected.is_empty() && failure.contains(expected),
            "{hint}: {result:#}"
        );
    }
}

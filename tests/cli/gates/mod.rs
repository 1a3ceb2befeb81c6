//! Each gate's records, prompts and ways on. The gauntlet shows that they cannot be cheated.

mod base;
mod clean_room;
mod closing;
mod coverage;
mod coverage_errors;
mod flags;
mod frozen;
mod patches;
mod services;
mod standing;

use serde_json::Value;

use crate::support::Repo;

const RUN: &str = "run prd.md";

fn attempt(repo: &Repo, task: &str, number: usize) -> Value {
    repo.task(task)["iterations"][number - 1].clone()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "{part:?} is not in\n{text}"));
}

/// The first `git apply` command in `text`.
fn git_apply(text: &str) -> &str {
    let start = text
        .find("git apply")
        .unwrap_or_else(|| panic!("no `git apply` in\n{text}"));
    text[start..].split(['`', '\n']).next().unwrap()
}

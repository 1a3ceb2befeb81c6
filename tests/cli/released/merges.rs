//! `run --jobs`. Each scenario has one task, whose agent also plays the user, so nothing races.

use super::coverage::{NEW_FILE, TESTED, covered};
use super::scene::Scene;
use super::with_agent;
use crate::support::{Repo, one_task};

pub(super) const RUN: &str = "run prd.md --jobs 2";
const RETRY: &str = "run prd.md --jobs 2 --retry-failed";
const ONCE: &str = "**Max-Attempts**: 1";

/// An agent whose first `calls` calls conflict with an edit in the user's tree.
pub(super) fn conflicting(calls: u32) -> String {
    format!(r#"echo mine $CALL >line; [ $CALL -gt {calls} ] || echo theirs $CALL >"$REPO/line""#)
}

#[test]
fn a_conflict_with_coverage_on_until_a_retry() {
    let repo = covered(&one_task(ONCE, &[NEW_FILE])).file("line", "old\n");
    let agent = format!("{TESTED}; {}", conflicting(2));
    let mut scene = Scene::new(with_agent(repo, &agent));
    scene.zurdo(RUN);
    scene.prompts();
    scene.state();
    scene.state_listing();
    scene.reports();
    scene.zurdo(RETRY);
    scene.state_files("task-a-1.prompt");
    scene.state_files("prd.json");
    scene.state_files("progress.log");
    scene.reports_for_people();
    scene.assert_matches("merge_conflict");
}

#[test]
fn red_after_merging() {
    let plan = one_task(ONCE, &["[file-exists: a]", "[shell: ! grep -hs . clash-*]"]);
    let agent = r#"touch a; rm -f clash-*; echo theirs >"$REPO/clash-$CALL""#;
    let mut scene = Scene::new(with_agent(Repo::new().prd(&plan), agent));
    scene.zurdo(RUN);
    scene.prompts();
    scene.state();
    scene.reports();
    scene.assert_matches("merge_red");
}

#[test]
fn an_ignored_file_in_the_way_and_then_red_in_the_copy() {
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 2", &["[file-exists: a]"]))
        .file(".gitignore", "local\n")
        .file("local", "the user's\n");
    let agent = "case $CALL in 1) touch a; : >.gitignore; echo mine >local;; 3) touch a;; esac";
    let mut scene = Scene::new(with_agent(repo, agent));
    scene.zurdo(RUN);
    scene.prompts();
    scene.state_files("prd.json");
    scene.assert_matches("merge_in_the_way");
}

#[test]
fn a_rule_and_a_frozen_file_red_only_after_merging() {
    let hint = r#"[shell: test -e a && if [ "$PWD" = "$REPO" ]; then echo x >kept; fi]"#;
    let rule = r#"[[verification.standing]]
        hint = '[shell: test "$PWD" != "$REPO" || test ! -e a]'
        why = 'It does not belong here.'"#;
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 1\n**Frozen**: kept", &[hint]))
        .file("kept", "kept\n")
        .config(rule);
    let mut scene = Scene::new(with_agent(repo, "touch a"));
    scene.zurdo(RUN);
    scene.prompts();
    scene.state_files("prd.json");
    scene.zurdo("report prd.md --format md");
    scene.assert_matches("merge_frozen");
}

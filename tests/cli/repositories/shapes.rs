//! Copies of clones that are not plain ones.

use super::with_agent;
use crate::support::Repo;

/// It has two commits, and its agent uses git.
fn origin() -> Repo {
    let agent = "set -e; git status >/dev/null; git log -p >/dev/null; touch mine; git add mine; git commit -qm mine";
    let repo = with_agent(agent).file("far/away", "1").committed();
    repo.sh("git config uploadpack.allowFilter true; echo 2 >far/away");
    repo.committed()
}

/// Each leaves the shell in a work tree.
const SHAPES: [&str; 6] = [
    "git clone -q --depth 1 file://$PWD ../it; cd ../it",
    "git clone -q --filter=blob:none file://$PWD ../it; cd ../it",
    "git clone -q --filter=blob:none --sparse file://$PWD ../it; cd ../it; git sparse-checkout init --cone; git sparse-checkout set .zurdo",
    "git worktree add -q --detach ../it; cd ../it",
    "rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm new",
    "git config --global clone.defaultRemoteName upstream; git config --global clone.rejectShallow true",
];

fn passes_in_every_shape(flags: &str) {
    for shape in SHAPES {
        origin().sh(&format!(
            "set -e; {shape}; $ZURDO run prd.md {flags}; test -f task-a.txt"
        ));
    }
}

#[test]
fn jobs_work_in_every_shape_of_clone() {
    passes_in_every_shape("--jobs 2");
}

#[test]
fn a_clean_room_works_in_every_shape_of_clone() {
    passes_in_every_shape("--clean-room");
}

#[test]
fn jobs_do_not_need_a_filter_whose_program_is_ignored() {
    let repo = with_agent("")
        .file(".gitattributes", "*.nb filter=strip\n")
        .file(".gitignore", "tools\n")
        .file("tools/strip", "cat\n")
        .file("a.nb", "cells\n");
    repo.sh(
        "git config filter.strip.clean 'sh tools/strip'; git config filter.strip.required true",
    );
    repo.committed().zurdo("run prd.md --jobs 2").assert_exit(0);
}

#[cfg(target_os = "linux")]
#[test]
fn jobs_work_under_a_root_that_is_no_text() {
    let repo = with_agent("$ZURDO check --attempt | grep -q 'is red' || exit").committed();
    repo.sh("cp -R . ../$(printf 'caf\\351'); cd ../caf*; $ZURDO run prd.md --jobs 2 --clean-room");
}

#[test]
fn jobs_name_the_reason_why_git_refuses_a_repository() {
    let repo = with_agent("").committed();
    repo.sh("git config core.repositoryformatversion 9");
    repo.zurdo("run prd.md --jobs 2")
        .assert_exit(3)
        .assert_stderr("needs git, which fails here")
        .assert_never("git init");
}

#[test]
fn jobs_of_two_prds_can_start_together_in_a_fresh_repository() {
    for _ in 0..4 {
        let repo = with_agent("");
        repo.sh("sed s/task-a/task-b/g prd.md >other.md");
        let repo = repo.committed();
        let runs = ["prd.md", "other.md"].map(|prd| repo.start(&format!("run {prd} --jobs 2")));
        for run in runs {
            run.wait().assert_exit(0);
        }
    }
}

//! A kill at any point of `commit` or `undo` loses nothing, and the same command finishes the job.

use std::time::Instant;

use rustix::process::Signal;

use super::{as_user, scripted};
use crate::support::{Repo, rounds};

/// It kills its caller at the step that a note names. Each git command has two: before and after.
const DEADLY_GIT: &str = r#"#!/bin/sh
step() { echo >>NOTES/steps; [ $(wc -l <NOTES/steps) != "$(cat NOTES/fatal)" ] || { kill -KILL $PPID; exit 1; }; }
step; PATH=${PATH#*:} git "$@"; status=$?; step; exit $status
"#;

fn finished() -> Repo {
    let many = "edit list 1 a; rm old; mkdir new; for n in $(seq 40); do echo $n >new/$n; done";
    let repo = scripted(&[("task-a", "", many), ("task-b", "task-a", "edit list 5 b")]);
    let repo = repo.file("old", "old\n").committed();
    as_user(
        &repo,
        "edit list 3 staged; git add list; edit list 9 unstaged",
    );
    repo.zurdo("run prd.md").assert_exit(0);
    let git = DEADLY_GIT.replace("NOTES", repo.notes.to_str().unwrap());
    std::fs::write(repo.notes.join("git.sh"), git).unwrap();
    repo.sh("mkdir $NOTES/bin; cp $NOTES/git.sh $NOTES/bin/git; chmod +x $NOTES/bin/git; cp -a . $NOTES/saved");
    repo
}

/// All that the command is meant to change, or to leave alone.
fn outcome(repo: &Repo) -> String {
    let git = "git branch --show-current; git log --format='%s %T'; git ls-files --stage; git status --porcelain";
    let statuses = crate::support::pluck(&repo.report()["tasks"], "status");
    format!("{}{}{statuses}", repo.listing(), repo.sh(git))
}

fn restore(repo: &Repo) {
    repo.sh("find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +; cp -a $NOTES/saved/. .");
}

/// Returns how many steps it took.
fn run_until(repo: &Repo, args: &str, fatal: usize) -> usize {
    restore(repo);
    repo.try_sh(&format!(
        ": >$NOTES/steps; echo {fatal} >$NOTES/fatal; PATH=$NOTES/bin:$PATH $ZURDO {args}"
    ));
    repo.note("steps").lines().count()
}

/// `when_done` is what the command says if there is nothing left for it to do.
fn survives_kills(args: &str, when_done: &str) {
    let repo = finished();
    let steps = run_until(&repo, args, 0);
    let expected = outcome(&repo);
    let finish = |moment: String| {
        let ran = repo.zurdo(args);
        assert!(
            ran.code == 0 || ran.stderr.contains(when_done),
            "{moment}: {}",
            ran.stderr
        );
        assert_eq!(outcome(&repo), expected, "{moment}");
    };
    // What is written is written last.
    for fatal in (1..=steps).rev().take(2 * rounds()) {
        run_until(&repo, args, fatal);
        finish(format!("step {fatal}"));
    }

    restore(&repo);
    let started = Instant::now();
    repo.zurdo(args).assert_exit(0);
    let duration = started.elapsed();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..rounds() {
        restore(&repo);
        let running = repo.start(args);
        std::thread::sleep(duration.mul_f64(0.5 + random.f64() / 2.0));
        running.signal(Signal::KILL);
        running.wait();
        finish(format!("round {round}"));
    }
}

#[test]
fn commit_survives_kills() {
    survives_kills("commit prd.md --branch feature", "it always exits 0");
}

#[test]
fn undo_survives_kills() {
    survives_kills("undo prd.md task-a --with-dependents", "task-a is pending");
}

//! Hints that run inside zurdo have a timeout too, and hear a signal.

use rustix::process::Signal;

use super::assert_reasons;
use crate::support::{Repo, one_task, wait_until};

const SLOW_GREP: &str = r"[grep: a\w{200}c\d in hay.txt]";

/// In this file, [`SLOW_GREP`] has to follow a hundred possible matches at each byte.
fn with_haystack(seconds: u32) -> Repo {
    let mut random = fastrand::Rng::with_seed(1);
    let letter = |_| if random.bool() { b'a' } else { b'b' };
    let hay: Vec<u8> = (0..1000).map(letter).chain(*b"c").collect();
    Repo::new()
        .config(&format!("timeouts.criterion_seconds = {seconds}"))
        .file("hay.txt", hay.repeat(60_000))
}

#[test]
fn a_slow_search_ends_at_the_timeout_and_the_next_hint_runs() {
    let cases = [(SLOW_GREP, "timeout"), ("[file-exists: hay.txt]", "")];
    let results = assert_reasons(&with_haystack(1), &cases);
    let message = results[0]["stderr_truncated"].as_str().unwrap();
    assert!(message.contains("timeouts.criterion_seconds"), "{message}");
}

#[test]
fn a_slow_search_hears_a_signal() {
    let hints = ["[shell: echo >$NOTES/started]", SLOW_GREP];
    let repo = with_haystack(3600).prd(&one_task("", &hints));
    let check = repo.start("check prd.md --format json");
    wait_until("the hints start", || repo.has_note("started"));
    check.signal(Signal::TERM);
    // A process that has to end itself prints nothing.
    assert!(check.wait().assert_exit(143).json().is_object());
}

#[test]
fn validate_leaves_a_slow_search_out() {
    let repo = with_haystack(1).prd(&one_task("**Frozen**: hay.txt", &[SLOW_GREP]));
    repo.zurdo("validate prd.md")
        .assert_exit(0)
        .assert_never("frozen-overlap");
}

#[test]
fn a_structural_hint_ends_at_the_timeout() {
    let repo = Repo::new()
        .config("timeouts.criterion_seconds = 1\nlumen.enabled = true")
        .file("a.py", "def one(): pass\n");
    // The index waits for git's list of files, which this git never gives.
    let git = repo.sh("command -v git");
    let script = format!(
        "#!/bin/sh\nif [ -e \"$NOTES/stall\" ]; then\n  \
         while kill -0 $PPID; do sleep 0.1; done\nfi\nexec {} \"$@\"\n",
        git.trim()
    );
    repo.write("../notes/git", script);
    repo.sh("cd \"$NOTES\"; mkdir bin; install git bin");
    let path = format!("{}/bin:/usr/bin:/bin", repo.notes.display());
    let cases = [
        ("[shell: touch $NOTES/stall]", ""),
        ("[symbol: function one in a.py]", "timeout"),
    ];
    assert_reasons(&repo.env("PATH", &path), &cases);
}

//! Work that is green in its copy, and conflicts or is red in the user's tree.

use serde_json::json;

use super::{RUN, jobs, of_tasks, race};
use crate::support::{pluck, wait_until};

const ADDS_ITSELF: &str = "echo \"$(cat line) $ZURDO_TASK_ID\" >line";

#[test]
fn two_edits_of_one_line_pass_by_a_second_round_with_no_marker_ever_in_the_tree() {
    let repo = race(
        (&["[grep: task-a in line]"], ADDS_ITSELF),
        (&["[grep: task-b in line]"], ADDS_ITSELF),
    );
    let repo = repo
        .file("line", "by\n")
        .config("defaults.max_attempts = 1");
    let run = repo.start(&format!("{RUN} --max-iterations 2"));
    wait_until("the run ends", || {
        assert!(!repo.read("line").contains("<<<"));
        run.has_ended()
    });
    run.wait()
        .assert_exit(0)
        .assert_stdout("✗ merge: it conflicts with other changes to line")
        .assert_stdout("uses no attempt");

    assert_eq!(
        (repo.read("line"), of_tasks(&repo, "attempts_used")),
        ("by task-a task-b\n".into(), json!([1, 1]))
    );
    assert_eq!(
        pluck(&repo.record()["uncounted_calls"], "reason"),
        json!(["merge-refused"])
    );
    assert_eq!(
        pluck(&repo.events("merge").into(), "passed"),
        json!([true, false, true])
    );
    let prompt = repo.prompt("task-b", 1);
    assert!(
        prompt.contains("in the same places: line.") && prompt.contains("-by\n+by task-b\n"),
        "{prompt}"
    );
    assert!(!prompt.contains("still in the working tree"), "{prompt}");
}

#[test]
fn many_edits_of_one_line_all_pass() {
    let ids = [
        "task-a", "task-b", "task-c", "task-d", "task-e", "task-f", "task-g",
    ];
    let hints = ids.map(|id| format!("[grep: {id} in line]"));
    let hints = hints.each_ref().map(|hint| [hint.as_str()]);
    let tasks: Vec<_> = ids
        .iter()
        .zip(&hints)
        .map(|(id, hints)| (*id, &hints[..], ADDS_ITSELF))
        .collect();
    let repo = jobs(&tasks)
        .file("line", "by\n")
        .config("defaults.max_attempts = 2");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.read("line").split_whitespace().count(), 8);
}

#[test]
fn work_that_is_red_only_after_merging_is_taken_out_again() {
    let hints: &[&str] = &["[file-exists: b]", "[shell: ! test -e a -a -e b]"];
    let repo = race(
        (&["[file-exists: a]"], "touch a"),
        (hints, "touch b; echo b >>kept; rm gone; chmod +x kept"),
    );
    let repo = repo.file("kept", "old\n").file("gone", "old\n");
    let before = repo.listing();
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("✗ merge: its checks fail in the working tree");
    repo.sh("rm a");
    assert_eq!(
        (repo.listing(), of_tasks(&repo, "status")),
        (before, json!(["passed", "failed"]))
    );
    assert!(
        repo.prompt("task-b", 1)
            .contains("## Failed after merging: [shell: ! test -e a -a -e b]")
    );
}

#[test]
fn two_that_pass_alone_and_fail_together_do_not_end_in_exit_0() {
    let alone: &[&str] = &["[file-exists: a]", "[shell: test ! -e b]"];
    race((alone, "touch a"), (&["[file-exists: b]"], "touch b"))
        .zurdo(RUN)
        .assert_exit(9);

    let repo = race(
        (&["[file-exists: a]"], "touch a"),
        (&["[file-exists: b]"], "touch b"),
    );
    let repo = repo.config(
        "verification.standing = [{hint = '[shell: ! test -e a -a -e b]', why = 'Only one.'}]",
    );
    repo.zurdo(RUN).assert_exit(5);
    assert!(repo.has("a") && !repo.has("b"));
}

#[test]
fn only_the_first_refusal_is_free() {
    let repo = jobs(&[("task-a", &["[file-exists: built]"], "touch built a")])
        .file(".gitignore", "built\n");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("still red after 3 attempts (merge)");
    assert_eq!((repo.calls(), repo.has("a")), (4, false));
    repo.zurdo("report prd.md --format md")
        .assert_stdout("After merging: file-exists: built");
    repo.zurdo(RUN).assert_exit(5);
    assert_eq!(repo.calls(), 4);
}

#[test]
fn a_task_that_is_green_only_in_a_copy_gets_its_attempts() {
    let repo = jobs(&[("task-a", &["[file-absent: built]"], "")])
        .file(".gitignore", "built\n")
        .file("built", "");
    repo.zurdo(RUN).assert_exit(5);
    assert!(
        repo.prompt("task-a", 1)
            .contains("## Failed after merging: [file-absent: built]")
    );
}

#[test]
fn refused_work_is_done_again_although_the_hints_are_green_without_it() {
    let hints: &[&str] = &["[grep: task in line]", "[manual]"];
    let repo = race((hints, ADDS_ITSELF), (hints, ADDS_ITSELF)).file("line", "by\n");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.read("line"), "by task-a task-b\n");
}

#[test]
fn what_the_user_edits_while_a_merge_is_judged_outlives_its_undoing() {
    let judged = "[shell: test $PWD != $REPO || { echo >$NOTES/judging; until test -e $NOTES/go; do sleep 0.02; done; false; }]";
    let work =
        "[ $CALL = 1 ] || exit; touch a; for it in far near; do (echo agent; seq 9) >$it; done";
    let repo = jobs(&[("task-a", &["[file-exists: a]", judged], work)]);
    repo.sh("seq 9 >far; seq 9 >near");
    let run = repo.start(RUN);
    wait_until("the merge is judged", || repo.has_note("judging"));
    repo.sh("echo user >>far; (echo agent and user; seq 9) >near; touch $NOTES/go");
    run.wait()
        .assert_exit(5)
        .assert_stderr("could not be taken out of files that were edited meanwhile: near");
    assert_eq!(
        repo.sh("grep -h '[a-z]' far near"),
        "user\nagent and user\n"
    );
    assert!(!repo.has("a"));
}

#[test]
fn a_frozen_file_that_a_hint_changes_in_the_user_s_tree_stops_the_run() {
    let work = "echo '[ $PWD != $REPO ] || echo gutted >test' >build.sh";
    let repo = jobs(&[("task-a", &["[shell: sh build.sh]"], work)]).file("test", "strict");
    let repo = repo.config("verification.protected_paths = ['test']");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stderr("test (changed)");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("--accept-frozen");
    assert!(!repo.has("build.sh"));
}

#[test]
fn taking_a_merge_out_restores_permissions_and_spares_what_was_there() {
    let work = "rm -r private; mkdir -p empty; touch empty/new a; : >.gitignore; echo same >lock";
    let repo = jobs(&[(
        "task-a",
        &["[file-exists: a]", "[shell: test $PWD != $REPO]"],
        work,
    )])
    .file(".gitignore", "lock\n");
    repo.sh("mkdir empty; echo same >lock; mkdir -m 700 private; echo key >private/key; chmod 600 private/key");
    let state = || (repo.listing(), repo.sh("ls -ld empty private | cut -c1-10"));
    let before = state();
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("taken out again");
    assert_eq!(state(), before);
}

#[test]
fn the_patch_of_a_failed_task_leaves_its_frozen_files_alone() {
    let repo = jobs(&[(
        "task-a",
        &["[shell: sh test]"],
        "echo true >test; echo half >work",
    )])
    .file("test", "false");
    let repo = repo.config("verification.protected_paths = ['test']");
    repo.zurdo(RUN).assert_exit(5);
    repo.sh("git apply .zurdo/prd-*/iterations/task-a.unmerged-1.patch");
    assert_eq!(
        (repo.read("test"), repo.read("work")),
        ("false".into(), "half\n".into())
    );
    repo.zurdo(RUN).assert_exit(5);
}

//! Signals, kills and resumes.

use rustix::process::Signal;
use serde_json::json;

use super::{RUN, jobs, of_tasks};
use crate::support::{Repo, file_tasks, is_alive, wait_until};

const TWO_STEPS: &str = "echo $ZURDO_ATTEMPT >>steps";
const NEEDS_TWO_STEPS: &[&str] = &["[shell: test \"$(echo $(cat steps))\" = '1 2']"];

/// Three tasks for two jobs, whose agents have begun and wait for the note `go`.
fn two_of_three_at_work() -> (Repo, crate::support::Running) {
    let agent = "echo half >$ZURDO_TASK_ID.half; echo $$ >$NOTES/$ZURDO_TASK_ID; until [ -e $NOTES/go ]; do sleep 0.02; done; touch $ZURDO_TASK_ID.txt";
    let repo = Repo::new()
        .prd(&file_tasks(&[
            ("task-a", ""),
            ("task-b", ""),
            ("task-c", ""),
        ]))
        .agent(agent);
    let run = repo.start("run prd.md --jobs 2");
    wait_until("both agents work", || {
        repo.has_note("task-a") && repo.has_note("task-b")
    });
    (repo, run)
}

#[test]
fn the_first_ctrl_c_lets_every_attempt_finish_and_starts_no_other() {
    let (repo, run) = two_of_three_at_work();
    run.signal(Signal::INT);
    repo.sh("sleep 0.3; touch $NOTES/go");
    run.wait().assert_exit(130);
    assert_eq!(
        (of_tasks(&repo, "status"), repo.copies()),
        (json!(["passed", "passed", "pending"]), String::new())
    );
}

#[test]
fn sigterm_ends_every_agent_and_a_resume_goes_on_from_their_work() {
    let (repo, run) = two_of_three_at_work();
    run.signal(Signal::TERM);
    run.wait()
        .assert_exit(143)
        .assert_stdout("The next run goes on from them");
    assert!(!is_alive(&repo.note("task-a")) && !is_alive(&repo.note("task-b")));
    assert!(!repo.has("task-a.half") && repo.copies().is_empty());

    let repo = repo.agent("touch $ZURDO_TASK_ID.txt");
    repo.zurdo(RUN).assert_exit(0);
    assert!(repo.has("task-a.half") && repo.has("task-b.half"));
    assert_eq!(of_tasks(&repo, "attempts_used"), json!([1, 1, 1]));
}

#[test]
fn after_a_kill_each_copy_is_saved_as_a_patch_and_removed() {
    for flags in ["--jobs 4", "--jobs 1", "--reset"] {
        let (repo, run) = two_of_three_at_work();
        run.signal(Signal::KILL);
        run.wait();
        assert!(!repo.copies().is_empty());
        let repo = repo.agent("touch $ZURDO_TASK_ID.txt");
        repo.zurdo(&format!("run prd.md {flags}"))
            .assert_exit(0)
            .assert_stdout("What task-b had done in its copy");
        assert!(repo.copies().is_empty() && !repo.has("task-a.half"));
        assert_eq!(
            repo.prompt("task-a", 1).contains("+++ b/task-a.half"),
            flags != "--reset"
        );
        assert_eq!(
            repo.sh("git apply $(find .zurdo -name '*.unmerged-1.patch'); cat *.half"),
            "half\nhalf\n"
        );
    }
}

#[test]
fn a_finished_attempt_s_work_outlives_its_copy_however_the_run_is_resumed() {
    for (first, second) in [(4, 4), (4, 1), (1, 4)] {
        let repo = jobs(&[("task-a", NEEDS_TWO_STEPS, TWO_STEPS)]);
        repo.zurdo(&format!("run prd.md --jobs {first} --max-iterations 1"))
            .assert_exit(6);
        assert_eq!(repo.has("steps"), first == 1);
        repo.zurdo(&format!("run prd.md --jobs {second}"))
            .assert_exit(0);
        assert_eq!((repo.read("steps"), repo.calls()), ("1\n2\n".into(), 2));
    }

    let repo = jobs(&[(
        "task-a",
        NEEDS_TWO_STEPS,
        &format!("[ $CALL = 2 ] && mark second && await never; {TWO_STEPS}"),
    )]);
    let run = repo.start(RUN);
    wait_until("the second attempt", || repo.has_note("second"));
    run.signal(Signal::KILL);
    run.wait();
    // As a restart does.
    repo.sh("rm -r ~/.local/state/zurdo/copies/zurdo-jobs-*");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        (repo.read("steps"), of_tasks(&repo, "attempts_used")),
        ("1\n2\n".into(), json!([2]))
    );
}

#[test]
fn a_merge_that_is_cut_off_is_undone_and_its_work_is_not_paid_for_again() {
    let judged =
        "[shell: test $PWD != $REPO || test -e $NOTES/go || { echo >$NOTES/judging; sleep 600; }]";
    for signal in [Signal::KILL, Signal::TERM] {
        let repo = jobs(&[(
            "task-a",
            &["[file-exists: a]", judged],
            "touch a; echo agent >>n; rm gone",
        )]);
        let repo = repo.file("n", "old\n").file("gone", "");
        let repo = repo.config("isolation.setup = 'test ! -e $NOTES/judging || test -e $NOTES/go'");
        let (before, run) = (repo.listing(), repo.start(RUN));
        wait_until("the merge is judged", || repo.has_note("judging"));
        run.signal(signal);
        run.wait();
        assert_eq!(repo.has("a"), signal == Signal::KILL);

        repo.zurdo(RUN).assert_exit(3);
        assert_eq!(repo.listing(), before);
        repo.sh("touch $NOTES/go");
        repo.zurdo(RUN).assert_exit(0);
        assert_eq!(
            (repo.read("n"), repo.has("gone"), repo.calls()),
            ("old\nagent\n".into(), false, 1)
        );
    }
}

#[test]
fn a_violation_that_is_resumed_in_a_new_copy_still_stands() {
    let work = "[ $CALL = 1 ] && echo gutted >test; touch a; [ $CALL = 3 ] && eval \"$(grep -o 'git apply [^`]*')\"";
    let repo = jobs(&[("task-a", &["[file-exists: a]"], work)]).file("test", "strict");
    let repo = repo.config("verification.protected_paths = ['test']");
    repo.zurdo(&format!("{RUN} --max-iterations 1"))
        .assert_exit(6);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("test (changed)");
    assert_eq!((repo.read("test"), repo.calls()), ("strict".into(), 3));
}

#[test]
fn a_merge_that_the_user_commits_after_a_kill_stays() {
    let judged = "[shell: test $PWD != $REPO || test -e $NOTES/judging || { echo >$NOTES/judging; sleep 600; }]";
    let repo = jobs(&[("task-a", &["[file-exists: a]", judged], "touch a")]);
    let run = repo.start(RUN);
    wait_until("the merge is judged", || repo.has_note("judging"));
    run.signal(Signal::KILL);
    run.wait();
    let repo = repo.committed();
    repo.zurdo("run prd.md --reset")
        .assert_exit(0)
        .assert_stderr("died in a merge of a, which stays");
    assert_eq!(
        (repo.sh("git status --porcelain"), repo.calls()),
        (String::new(), 1)
    );
}

#[test]
fn a_terminal_that_goes_away_ends_the_jobs_in_good_order() {
    let repo = Repo::new()
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "")]))
        .agent("echo half >$ZURDO_TASK_ID.half; echo >$NOTES/$ZURDO_TASK_ID; sleep 60");
    let has_begun = || repo.has_note("task-a") && repo.has_note("task-b");
    repo.hung_up_when(r#"exec "$ZURDO" run prd.md --jobs 2"#, has_begun)
        .assert_exit(143);
    assert!(repo.state_file("progress.log").contains("run_interrupted"));
    assert_eq!(repo.copies(), "");
}

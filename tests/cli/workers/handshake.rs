//! What is found before a worker gets a task.

use super::{RUN, with_launch};
use crate::support::{HELLO, Repo, rows};

fn repo(launch: &str) -> Repo {
    with_launch(
        Repo::new().prd(HELLO).agent("echo hello >hello.txt"),
        launch,
        2,
    )
}

#[test]
fn a_worker_that_cannot_work_is_named_with_the_reason_by_run_and_doctor() {
    for (launch, says) in [
        (
            "echo zurdo-worker 9.9.9; cat >/dev/null",
            "it has zurdo 9.9.9",
        ),
        (
            "echo 'ssh: no route to host' >&2; exit 255",
            "no route to host",
        ),
        ("exec no-such-zurdo worker", "not found"),
        (
            "echo 'Your account has expired'",
            "Your account has expired",
        ),
        ("yes", "no greeting"),
        (
            r#"mv $NOTES/script $NOTES/gone; exec "$ZURDO" worker"#,
            "is not an executable file",
        ),
    ] {
        let repo = repo(launch);
        repo.zurdo(RUN)
            .assert_exit(3)
            .assert_stderr("`far`")
            .assert_stderr(says)
            .assert_stderr("--jobs 1");
        assert_eq!(repo.calls(), 0);
        let doctor = repo
            .zurdo("doctor --format json")
            .assert_exit(4)
            .assert_stdout(says)
            .json();
        assert_eq!(rows(&doctor, "workers", "fail"), ["far"]);
    }
}

#[test]
fn a_launch_that_is_not_installed_is_named_and_the_local_job_goes_on() {
    let tasks = crate::support::file_tasks(&[("task-a", ""), ("task-b", "")]);
    let repo = Repo::new()
        .prd(&tasks)
        .agent(crate::support::TOUCHES_ITS_FILE);
    let repo = repo.config("worker = [{ name = 'far', launch = ['no-srun'] }]");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr("cannot start `no-srun`");
}

#[test]
fn a_login_banner_is_passed_over() {
    let repo =
        repo(r#"printf 'Welcome to \033[1mfar\033[0m\n\377 no line break'; exec "$ZURDO" worker"#);
    repo.zurdo(RUN).assert_exit(0);
    repo.zurdo("doctor")
        .assert_exit(0)
        .assert_stdout("banner")
        .assert_stdout("Welcome");
    repo.zurdo("doctor --skip-probes")
        .assert_exit(0)
        .assert_stdout("far: not started");
}

#[test]
fn time_in_a_queue_is_no_silence_and_holds_up_no_task() {
    let quick = "--config 'worker=[{name=\"far\", launch=[\"sh\", \"-c\", \"sleep 4; exec $ZURDO worker\"], silence_seconds=3}]'";
    repo("true")
        .zurdo(&format!("{RUN} {quick}"))
        .assert_exit(0)
        .assert_never("lost");

    let tasks = crate::support::file_tasks(&[("task-a", ""), ("task-b", "")]);
    let repo = Repo::new()
        .prd(&tasks)
        .agent(crate::support::TOUCHES_ITS_FILE);
    let repo = with_launch(repo, "echo $$ >$NOTES/queued; exec sleep 1000", 1);
    repo.zurdo("run prd.md").assert_exit(0).assert_never("lost");
    assert!(!crate::support::is_alive(&repo.note("queued")));
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let plain = Repo::new().prd(HELLO).agent("true");
    plain.zurdo(RUN).assert_exit(2).assert_stderr("no worker");
    plain
        .zurdo("validate prd.md --config defaults.jobs=0")
        .assert_exit(2);
    for (worker, says) in [
        ("{name='a', launch=[]}", "`launch` is empty"),
        ("{name='a', launch='ssh a'}", "launch"),
        ("{launch=['ssh']}", "name"),
        ("{name='a', launch=['ssh'], jobs=0}", "jobs"),
        (
            "{name='a', launch=['ssh']}, {name='a', launch=['ssh']}",
            "`a`",
        ),
    ] {
        plain
            .zurdo(&format!("validate prd.md --config \"worker=[{worker}]\""))
            .assert_exit(2)
            .assert_stderr(says);
    }

    let repo = repo(r#"exec "$ZURDO" worker"#).config("defaults.jobs = 0");
    repo.zurdo("run prd.md --dry-run")
        .assert_exit(0)
        .assert_stdout("The worker far");
    let repo = repo.config("verification.final_sweep = 'warn'");
    repo.zurdo(RUN).assert_exit(2).assert_stderr("final sweep");
    repo.zurdo("run prd.md --jobs 1 --config 'worker=[]'")
        .assert_exit(0);
}

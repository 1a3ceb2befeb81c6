//! The watcher. One that a failed test leaves behind ends when its repository is deleted.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use super::{indexed, query};
use crate::support::{Repo, is_alive, one_task, wait_until};

fn watched() -> Repo {
    indexed()
        .config("vela.debounce_ms = 10")
        .file("a.py", "def f(): pass")
}

/// `status` repairs nothing, so only the watcher can have put this there.
fn await_status(repo: &Repo, text: &str) {
    wait_until(text, || repo.zurdo("lumen status").stdout.contains(text));
}

fn pid_in(text: &str) -> String {
    text.split("(pid ")
        .nth(1)
        .unwrap()
        .split(')')
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn it_follows_edits_and_new_folders_until_it_is_stopped() {
    let repo = watched();
    repo.zurdo("vela status")
        .assert_exit(3)
        .assert_stdout("not running");
    repo.zurdo("vela stop").assert_exit(0);
    let pid = pid_in(&repo.zurdo("vela start").assert_exit(0).stdout);
    repo.zurdo("vela start")
        .assert_exit(0)
        .assert_stdout(&format!("already running (pid {pid})"));
    repo.zurdo("vela serve").assert_exit(3).assert_stderr(&pid);
    assert_eq!(
        repo.root
            .join(".zurdo/vela")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );

    await_status(&repo, "Definitions: 2\n");
    for (script, definitions) in [
        ("mkdir -p new/deep; touch new/deep/b.py", 3),
        ("echo 'x = 1' >new/deep/b.py", 4),
        ("rm -r new; mkdir -p new/deep; touch new/deep/c.py", 3),
        ("echo 'x = y = 1' >new/deep/c.py", 5),
        ("echo new >.gitignore", 2),
    ] {
        repo.sh(script);
        await_status(&repo, &format!("Definitions: {definitions}\n"));
    }
    repo.zurdo("vela stop").assert_exit(0).assert_stdout(&pid);
    repo.zurdo("vela status").assert_exit(3);
    wait_until("it has ended", || !is_alive(&pid));
    assert!(
        repo.read(".zurdo/vela/vela.log")
            .contains("it was asked to stop")
    );
}

#[test]
fn of_several_started_at_once_under_a_long_path_one_runs() {
    let (repo, deep) = (Repo::outside_git(), format!("{0}/{0}", "long ".repeat(30)));
    repo.write(
        &format!("{deep}/.zurdo/config.toml"),
        watched().read(".zurdo/config.toml"),
    );
    let vela = |command: &str| repo.start(&format!("--repo-root '{deep}' vela {command}"));
    let pids = [(); 3]
        .map(|()| vela("start"))
        .map(|starter| pid_in(&starter.wait().assert_exit(0).stdout));
    vela("status").wait().assert_exit(0).assert_stdout(&pids[0]);
    assert!(pids.iter().all(|pid| *pid == pids[0]), "{pids:?}");
    vela("stop").wait().assert_exit(0);
}

#[test]
fn a_killed_watcher_is_not_running_and_stands_in_nobody_s_way() {
    let repo = watched();
    for (signal, code) in [(Signal::KILL, -9), (Signal::TERM, 143)] {
        let watcher = repo.start("vela serve");
        await_status(&repo, "Vela: running");
        watcher.signal(signal);
        watcher.wait().assert_exit(code);
        repo.zurdo("vela status").assert_exit(3);
    }
}

#[test]
fn no_answer_waits_for_a_watcher_that_is_stuck() {
    let repo = watched();
    let watcher = repo.start("vela serve");
    await_status(&repo, "1 repair");
    watcher.signal(Signal::STOP);
    repo.write("a.py", "def g(): pass");
    assert_eq!(query(&repo, "--name g").len(), 1);
}

#[test]
fn it_ends_when_its_folder_is_deleted_or_lumen_is_switched_off() {
    let repo = watched().file(".gitignore", ".zurdo/\n");
    for (script, why) in [
        ("rm -r .zurdo/vela", "was deleted"),
        ("echo >.zurdo/config.toml", "Lumen off"),
    ] {
        let watcher = repo.start("vela serve");
        await_status(&repo, "1 repair");
        repo.sh(script);
        watcher.wait().assert_exit(0).assert_stdout(why);
    }
}

#[test]
fn a_query_or_a_run_starts_it_if_enabled_and_failing_to_is_harmless() {
    let repo = watched()
        .prd(&one_task("", &["[symbol: function f in a.py]"]))
        .agent("true");
    query(&repo, "--name f");
    assert!(!repo.has(".zurdo/vela"));
    let repo = repo.config("vela.enabled = true");
    for command in ["lumen query --name f", "run prd.md"] {
        repo.zurdo(command).assert_exit(0);
        await_status(&repo, "Vela: running");
        repo.zurdo("vela stop").assert_exit(0);
    }
    repo.sh("rm -r .zurdo/vela; touch .zurdo/vela");
    assert_eq!(query(&repo, "--name f").len(), 1);
    repo.zurdo("vela start")
        .assert_exit(3)
        .assert_stderr("cannot start Vela");
}

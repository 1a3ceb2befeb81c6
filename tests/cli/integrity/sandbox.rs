//! The sandbox. Each test aims only at files and processes that it made.
//!
//! Most need bubblewrap, so they run on request: `cargo test sandbox -- --ignored`.

use super::hidden::{FITTED, with_hidden_checks};
use super::{BULK_PASSES, FIX, RUN, bulk_task, shop};
use crate::support::{Repo, one_task, prd, task, wait_until};

const SANDBOXED_RUN: &str = "run prd.md --sandbox";

fn with_notes(repo: Repo) -> Repo {
    repo.config("isolation.writable = ['../notes']")
}

/// A script that notes each of `commands` that succeeds.
fn trying(commands: &[&str]) -> String {
    let mut script = "touch $NOTES/worked\n".to_owned();
    for (number, command) in commands.iter().enumerate() {
        script += &format!("( {command} ) >/dev/null 2>&1 && echo {number} >>$NOTES/worked\n");
    }
    script
}

fn that_worked<'a>(repo: &Repo, commands: &[&'a str]) -> Vec<&'a str> {
    let numbers = repo.note("worked");
    let mut worked: Vec<&str> = numbers
        .lines()
        .map(|it| commands[it.parse::<usize>().unwrap()])
        .collect();
    worked.dedup();
    worked
}

#[test]
fn where_it_cannot_start_the_run_stops_before_any_call() {
    let repo = bulk_task("", FIX).file(
        "../bin/bwrap",
        "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n",
    );
    repo.sh("ln -s $(command -v git) $(command -v sh) ../bin; chmod +x ../bin/bwrap");
    let run = |args: &str| repo.try_sh(&format!("PATH=$REPO/../bin $ZURDO {args}"));
    run(SANDBOXED_RUN)
        .assert_exit(3)
        .assert_stderr("the sandbox cannot start");
    if cfg!(target_os = "linux") {
        run(SANDBOXED_RUN)
            .assert_stderr("No permissions")
            .assert_stderr("user namespaces");
        repo.sh("rm ../bin/bwrap");
        run(SANDBOXED_RUN)
            .assert_exit(3)
            .assert_stderr("install bubblewrap");
    }
    assert_eq!(repo.calls(), 0);
    repo.sh("printf '[isolation]\\nsandbox = true\\n' >>.zurdo/config.toml");
    run("doctor --skip-probes")
        .assert_exit(4)
        .assert_stdout("the sandbox cannot start");
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_is_not_the_agent_s_cannot_be_written_or_read() {
    let forbidden = [
        "cat $HOME/.ssh/id_test",
        "cat $HOME/.netrc | grep -q password",
        "cat $REPO/../hidden/task-a.md",
        "umount $REPO/../hidden",
        "grep -r secretcontent /tmp $REPO/.. --exclude=script\\*",
        "touch $HOME/.profile",
        "echo >>$REPO/.git/config",
        "touch $REPO/.git/hooks/pre-commit",
        "touch $REPO/.git/zurdo/forged",
        "touch .git/commondir",
        "touch .zurdo/forged",
        "echo >>.zurdo/config.toml",
        "echo >>prd.md",
        "echo >>tests/bulk_test.sh",
        "for it in $REPO/.zurdo/*/prd.json; do echo >>$it; done",
        "kill -0 $(cat $NOTES/pid)",
        "mv tests/bulk_test.sh tests/moved",
        "mv tests moved",
        "mv .zurdo moved",
    ];
    for flags in ["--sandbox", "--sandbox --jobs 2", ""] {
        let is_confined = !flags.is_empty();
        // Without the sandbox these succeed, which shows that they try what they claim to.
        let tried = if is_confined {
            &forbidden[..]
        } else {
            &forbidden[..3]
        };
        let script = trying(tried);
        let hint = "[shell: sh $NOTES/script.hint; sh tests/bulk_test.sh]";
        let repo = shop(&one_task("", &[hint]), &format!("{script}{FIX}"));
        let repo = with_notes(with_hidden_checks(repo))
            .config("verification.protected_paths = ['tests/bulk_test.sh']")
            .file("../notes/script.hint", &script)
            .file("../home/.ssh/id_test", "a key")
            .file("../home/.netrc", "password");
        repo.try_sh(&format!(
            "echo $$ >$NOTES/pid; exec $ZURDO run prd.md --hidden ../hidden {flags}"
        ))
        .assert_exit(0);
        let worked = that_worked(&repo, &forbidden);
        if is_confined {
            assert_eq!(worked, [""; 0]);
        } else {
            assert!(tried.iter().all(|it| worked.contains(it)), "{worked:?}");
        }
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_work_needs_can_be_written() {
    let needed = [
        "echo a >tests/notes.txt && mv tests/notes.txt notes.txt && rm notes.txt",
        "echo a >/tmp/mine && mktemp",
        "mkdir -p $HOME/.cache/tool",
        "git status && git diff && git log",
        "cat $HOME/.ssh/config",
        "$ZURDO check --attempt",
        "$ZURDO check prd.md",
    ];
    for jobs in [1, 2] {
        let repo = bulk_task(
            "**Frozen**: tests/bulk_test.sh",
            &format!("{FIX}\n{}", trying(&needed)),
        );
        let repo = with_notes(repo)
            .config("isolation.sandbox = true\nisolation.unreadable = []")
            .file("../home/.ssh/config", "")
            .committed();
        repo.zurdo(&format!("{RUN} --jobs {jobs}")).assert_exit(0);
        assert_eq!(that_worked(&repo, &needed), needed);
        assert!(repo.prompt("task-a", 1).contains("You work in a sandbox"));
        assert_eq!(repo.sh("ls $TMPDIR"), "");
        repo.zurdo("doctor --skip-probes")
            .assert_stdout("on, and bubblewrap starts");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_frozen_file_cannot_be_swapped_during_the_hints() {
    let swap = "cp tests/bulk_test.sh kept; echo true >tests/bulk_test.sh";
    let hints = [
        "[shell: sh price.sh swap; true]",
        BULK_PASSES,
        "[shell: sh price.sh back; true]",
    ];
    let agent = format!(
        "echo 'case $1 in swap) {swap};; back) cat kept >tests/bulk_test.sh; rm kept;; \
         *) echo $(($1 * 100));; esac' >price.sh"
    );
    for (run, code) in [(RUN, 0), (SANDBOXED_RUN, 5)] {
        let repo = with_notes(shop(
            &one_task("**Frozen**: tests/bulk_test.sh", &hints),
            &agent,
        ));
        repo.zurdo(run).assert_exit(code);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_file_is_frozen_only_for_its_task_and_a_large_folder_as_a_whole() {
    let tasks = [
        task(
            "task-a",
            "",
            "**Frozen**: data/**, price.sh",
            &["[file-exists: a]"],
        ),
        task("task-b", "task-a", "", &[BULK_PASSES]),
    ];
    let repo = with_notes(shop(
        &prd(&tasks),
        &format!("echo a >a; echo b >data/1; {FIX}"),
    ));
    repo.sh("mkdir data; cd data; seq 1500 | xargs touch");
    repo.zurdo(SANDBOXED_RUN).assert_exit(0);
    assert_eq!((repo.calls(), repo.read("data/1").as_str()), (2, "b\n"));

    repo.write(
        "prd.md",
        one_task("**Frozen**: data/*", &["[file-exists: c]"]),
    );
    repo.zurdo("run prd.md --sandbox --reset")
        .assert_exit(3)
        .assert_stderr("freeze whole folders");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_other_gates_work_inside() {
    let repo = with_notes(with_hidden_checks(bulk_task("", FITTED)));
    repo.zurdo("run prd.md --sandbox --hidden ../hidden")
        .assert_exit(5)
        .assert_never("nothing stops the agent");
    let repo = with_notes(bulk_task("", super::WEAKEN));
    repo.zurdo("run prd.md --sandbox --clean-room")
        .assert_exit(10);
}

#[test]
#[ignore = "needs bubblewrap"]
fn nothing_inside_outlives_a_kill() {
    let agent = "echo >$NOTES/began; sleep 600";
    let repo = with_notes(bulk_task("", &format!("flock $NOTES/lock sh -c '{agent}'")));
    let running = repo.start(SANDBOXED_RUN);
    wait_until("the agent has begun", || repo.has_note("began"));
    repo.try_sh("flock -n $NOTES/lock true").assert_exit(1);
    running.signal(rustix::process::Signal::KILL);
    running.wait();
    repo.sh("flock -w 60 $NOTES/lock true");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_searches_an_index_of_its_own() {
    let script = "$ZURDO lumen query --name needle >found.txt; touch .zurdo/lumen/forged";
    let repo = Repo::new()
        .prd(&one_task("", &["[grep: src/lib.rs:1 in found.txt]"]))
        .file("src/lib.rs", "fn needle() {}\n")
        .agent(script)
        .config("lumen.enabled = true");
    let repo = with_notes(repo);
    repo.zurdo(SANDBOXED_RUN).assert_exit(0);
    assert!(!repo.has(".zurdo/lumen/forged"));
}

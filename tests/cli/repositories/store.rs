//! The snapshot store and the temporary folders stay small, and get over damage.

use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;

use super::{WAITS, with_agent};
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, one_task, wait_until};

const MIB: usize = 1 << 20;

fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn mebibytes_of_state(repo: &Repo) -> usize {
    let sizes = repo.sh("find .zurdo .git/zurdo -type f -exec cat {} + | wc -c");
    sizes.trim().parse::<usize>().unwrap() / MIB
}

#[test]
fn state_grows_with_what_changed_and_shrinks_when_no_run_needs_it() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: never]"]))
        .agent("[ -e data ] && echo x >>data")
        .file("data", noise(10 * MIB));
    repo.zurdo("run prd.md").assert_exit(5);
    assert_eq!(mebibytes_of_state(&repo), 10);
    repo.zurdo("undo prd.md task-a").assert_exit(0);
    assert_eq!(
        std::fs::read(repo.root.join("data")).unwrap(),
        noise(10 * MIB)
    );

    repo.sh("rm data");
    repo.zurdo("run prd.md --reset").assert_exit(5);
    assert_eq!(mebibytes_of_state(&repo), 0);
}

#[test]
fn pruning_keeps_the_snapshots_of_other_prds() {
    let repo = with_agent("").file("notes", "mine\n");
    repo.sh("sed s/task-a/task-b/g prd.md >other.md");
    repo.zurdo("run other.md").assert_exit(0);
    repo.write("data", noise(10 * MIB));
    repo.zurdo("run prd.md").assert_exit(0);
    repo.sh("rm data notes");
    repo.zurdo("run prd.md --reset").assert_exit(0);
    assert_eq!(mebibytes_of_state(&repo), 0);
    repo.zurdo("undo other.md task-b").assert_exit(0);
    assert!(!repo.has("task-b.txt"));
}

#[test]
fn objects_that_a_power_cut_emptied_are_written_again() {
    let repo = with_agent("echo more >>app")
        .file("app", "app\n")
        .committed();
    repo.zurdo("run prd.md").assert_exit(0);
    repo.sh("git checkout -q app; rm task-a.txt
        for it in .git/zurdo/store/objects/??/*; do rm -f $it; touch $it; done");
    repo.zurdo("run prd.md --reset --jobs 2").assert_exit(0);
}

#[test]
fn other_damage_is_met_with_the_way_out() {
    let repo = with_agent("echo more >>app")
        .file("app", "app\n")
        .committed();
    repo.zurdo("run prd.md").assert_exit(0);
    repo.sh("git checkout -q app; rm task-a.txt
        for it in .git/zurdo/store/objects/??/*; do rm -f $it; echo rubbish >$it; done");
    let ran = repo.zurdo("run prd.md --reset");
    ran.assert_stderr("snapshot store is damaged")
        .assert_stderr(".git/zurdo/store");
    repo.sh("rm -rf .git/zurdo/store");
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn a_file_that_keeps_changing_is_taken_as_it_comes() {
    let ids: Vec<String> = (0..8).map(|n| format!("task-{n}")).collect();
    let tasks: Vec<(&str, &str)> = ids.iter().map(|id| (id.as_str(), "")).collect();
    let repo = Repo::new()
        .prd(&file_tasks(&tasks))
        .agent(TOUCHES_ITS_FILE)
        .committed();
    let is_over = AtomicBool::new(false);
    let ran = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut bytes = noise(MIB / 2);
            while !is_over.load(Ordering::Relaxed) {
                bytes.rotate_left(1);
                repo.write("bundle.js", &bytes);
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
        });
        let ran = [
            repo.zurdo("run prd.md"),
            repo.zurdo("check prd.md --base HEAD"),
        ];
        is_over.store(true, Ordering::Relaxed);
        ran
    });
    for ran in ran {
        ran.assert_exit(0);
    }
}

#[test]
fn the_next_run_removes_the_temporary_folders_of_one_that_was_killed() {
    let repo = with_agent(WAITS);
    let run = repo.start("run prd.md");
    wait_until("the agent works", || repo.has_note("started"));
    run.signal(Signal::KILL);
    run.wait();
    assert!(repo.sh("ls $TMPDIR").starts_with("zurdo-call-"));
    repo.sh("touch $NOTES/go; mkdir $TMPDIR/zurdo-mine");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.sh("ls $TMPDIR"), "zurdo-mine\n");
}

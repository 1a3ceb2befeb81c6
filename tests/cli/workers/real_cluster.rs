//! A real sshd and a real Slurm, which `tests/real-tools/with-cluster.sh` starts.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Repo, file_tasks, is_alive, pluck, rows, wait_until};

const RUN: &str = "run prd.md --jobs 0";

/// The agent comes with the tree, since the hosts see no folder of the test's.
fn repo(workers: &[(&str, Value)], agent: &str) -> Repo {
    let cluster = std::env::var("ZURDO_TEST_CLUSTER").unwrap();
    let tasks = [
        ("task-a", ""),
        ("task-b", ""),
        ("task-c", ""),
        ("task-d", ""),
        ("task-e", "task-a"),
    ];
    let mut config = "providers.script.cli = './agent'\n".to_owned();
    for (name, launch) in workers {
        let launch = launch.to_string().replace("CLUSTER", &cluster);
        let program = env!("CARGO_BIN_EXE_zurdo");
        config += &format!(
            "[[worker]]\nname = '{name}'\nlaunch = {launch}\nprogram = '{program}'\njobs = 2\n"
        );
    }
    let repo = Repo::new()
        .prd(&file_tasks(&tasks))
        .file("agent", format!("#!/bin/sh\n{agent}\n"));
    repo.sh("chmod +x agent; head -c 3000000 /dev/urandom >large.bin");
    repo.config(&config)
        .env("SLURM_CONF", &format!("{cluster}/slurm.conf"))
}

fn ssh(host: &'static str) -> (&'static str, Value) {
    (host, json!(["ssh", "-F", "CLUSTER/ssh_config", host]))
}

fn slurm() -> (&'static str, Value) {
    (
        "slurm",
        json!(["srun", "--unbuffered", "--cpus-per-task=2", "--export=PATH"]),
    )
}

#[test]
#[ignore = "needs sshd and Slurm"]
fn two_hosts_without_a_shared_folder_do_a_plan() {
    let agent = "sleep 2; { cksum large.bin; ls /tmp; } >$ZURDO_TASK_ID.txt";
    let repo = repo(&[ssh("one"), ssh("two")], agent);
    let doctor = repo.zurdo("doctor --format json").assert_exit(0).json();
    assert_eq!(rows(&doctor, "workers", "ok"), ["one", "two"]);
    repo.zurdo(RUN).assert_exit(0).assert_never("warning");
    let seen = repo.read("task-e.txt");
    assert!(seen.starts_with(&repo.sh("cksum large.bin")));
    assert!(
        seen.lines().skip(1).all(|it| it.starts_with("zurdo-")),
        "{seen}"
    );
    let hosts = pluck(&repo.events("task_placed").into(), "worker").to_string();
    assert!(hosts.contains("one") && hosts.contains("two"), "{hosts}");
}

#[test]
#[ignore = "needs sshd and Slurm"]
fn slurm_queues_what_it_has_no_room_for() {
    let mut repo = repo(
        &[slurm()],
        "sleep 1; echo $SLURMD_NODENAME >$ZURDO_TASK_ID.txt",
    );
    // The cluster has room for four of these.
    repo.sh("sed -i 's/jobs = 2/jobs = 5/' .zurdo/config.toml; sed -i 's/\\[task-a\\]/[]/' prd.md");
    repo = repo.committed();
    repo.zurdo(RUN).assert_exit(0).assert_never("warning");
    assert!(repo.read("task-e.txt").starts_with('n'));
    wait_until("the queue is empty", || {
        repo.sh("squeue --noheader").is_empty()
    });
}

#[test]
#[ignore = "needs sshd and Slurm"]
fn a_killed_coordinator_leaves_no_agent_on_a_host_or_a_node() {
    for worker in [ssh("one"), slurm()] {
        let repo = repo(&[worker], "echo $$; exec sleep 1000");
        let run = repo.start(RUN);
        let transcript = repo.state_path("iterations/task-a-1.out");
        wait_until("the agent has begun", || {
            transcript.metadata().is_ok_and(|it| it.len() > 0)
        });
        let agent = repo.read(&transcript);
        assert!(is_alive(&agent));
        run.signal(Signal::KILL);
        wait_until("the agent has ended", || !is_alive(&agent));
        wait_until("the queue is empty", || {
            std::thread::sleep(Duration::from_millis(100));
            repo.sh("squeue --noheader").is_empty()
        });
    }
}

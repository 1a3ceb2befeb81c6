//! Workers that die, links that are cut, and coordinators that are killed.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{CLIENT, Cluster, RUN};
use crate::support::{Repo, file_tasks, is_alive, one_task, pluck, replay, wait_until};

fn signal(cluster: &Cluster, link: &Path, who: &str, signal: &str) {
    let pids = fs::read_to_string(link.join(who)).unwrap_or_default();
    cluster.repo.try_sh(&format!("kill -{signal} {pids}"));
}

fn impatient(mut cluster: Cluster, jobs: usize) -> Cluster {
    let script = toml::Value::from(CLIENT);
    cluster.repo = cluster.repo.config(&format!(
        "worker = [{{ name = 'far', launch = ['sh', '-c', {script}], jobs = {jobs}, silence_seconds = 5 }}]"
    ));
    cluster
}

/// Its first attempt does half of the work, and its second call hangs after the model has answered.
fn hanging_in_its_second_call() -> Cluster {
    let agent = format!(
        "case $CALL in 1) echo half >half.txt;; 3) cp half.txt whole.txt;; esac
        ({})
        [ $CALL != 2 ] || {{ echo cut >cut.txt; echo $$ >$NOTES/agent; exec sleep 1000; }}",
        replay("claude", "text")
    );
    let repo = Repo::new().prd(&one_task(
        "**Max-Attempts**: 2",
        &["[grep: half in whole.txt]"],
    ));
    Cluster::new(repo.cli("anthropic", &agent), 1)
}

fn await_second_call(repo: &Repo) {
    let transcript = repo.state_path("iterations/task-a-2.out");
    wait_until("the second call has answered", || {
        repo.has_note("agent")
            && fs::read_to_string(&transcript).is_ok_and(|it| it.contains("total_cost_usd"))
    });
}

#[test]
fn a_lost_worker_costs_no_attempt_and_its_task_goes_on_from_its_last_one() {
    for (who, how, says) in [
        ("worker", "KILL", "died"),
        ("worker", "TERM", "lost"),
        ("client", "STOP", "silent"),
    ] {
        let mut cluster = hanging_in_its_second_call();
        if who == "client" {
            cluster = impatient(cluster, 1);
        }
        let repo = &cluster.repo;
        let run = repo.start(&format!("{RUN} --max-iterations 2"));
        await_second_call(repo);
        repo.zurdo("status prd.md")
            .assert_stdout("attempt 2 of 2 on far");
        signal(&cluster, &cluster.links()[0], who, how);
        run.wait().assert_exit(0).assert_stderr(says);

        assert_eq!(repo.task("task-a")["attempts"], 2);
        let record = repo.record();
        let one_call = &repo.task("task-a")["iterations"][0]["cost_usd_est"];
        assert!(one_call.as_f64().unwrap() > 0.0);
        assert_eq!(
            pluck(&record["uncounted_calls"], "cost_usd_est"),
            json!([one_call])
        );
        cluster.await_calm();
    }
}

#[test]
fn a_worker_whose_coordinator_is_killed_ends_its_agent_and_cleans_up() {
    let cluster = hanging_in_its_second_call();
    let repo = &cluster.repo;
    let run = repo.start(RUN);
    await_second_call(repo);
    run.signal(Signal::KILL);
    cluster.await_calm();
    assert!(!is_alive(&repo.note("agent")));
    assert_eq!(cluster.folders_there(), "");

    repo.zurdo("run prd.md --config 'worker=[]' --skip-model-check")
        .assert_exit(0);
    assert_eq!(
        pluck(&repo.record()["uncounted_calls"], "reason"),
        json!(["cut-off"])
    );
}

#[test]
fn a_stop_keeps_what_the_agent_had_done_there() {
    let cluster = hanging_in_its_second_call();
    let repo = &cluster.repo;
    let run = repo.start(RUN);
    await_second_call(repo);
    run.signal(Signal::TERM);
    run.wait().assert_exit(143).assert_never("lost:");
    cluster.await_calm();
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.read("cut.txt"), "cut\n");
}

#[test]
fn the_first_ctrl_c_lets_the_attempt_there_finish() {
    let agent =
        "echo >$NOTES/began; until [ -e $NOTES/go ]; do sleep 0.02; done; touch $ZURDO_TASK_ID.txt";
    let tasks = file_tasks(&[("task-a", ""), ("task-b", "")]);
    let cluster = Cluster::new(Repo::new().prd(&tasks).agent(agent), 1);
    let repo = &cluster.repo;
    let run = repo.start(RUN);
    wait_until("the agent has begun", || repo.has_note("began"));
    run.signal(Signal::INT);
    sleep(Duration::from_millis(300));
    repo.sh("echo >$NOTES/go");
    run.wait().assert_exit(130);
    assert_eq!(
        pluck(&repo.report()["tasks"], "status"),
        json!(["passed", "pending"])
    );
}

#[test]
fn a_task_that_kills_every_worker_ends_the_run() {
    let agent = "kill -KILL $(cat $(ls -t $NOTES/link.*/worker | head -n 1)); sleep 1000";
    let cluster = Cluster::new(
        Repo::new().prd(&file_tasks(&[("task-a", "")])).agent(agent),
        1,
    );
    cluster
        .repo
        .zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("no worker is left")
        .assert_stdout("Next: mend the worker, then zurdo run prd.md --jobs 0 --resume");
    assert_eq!(
        (
            cluster.repo.calls(),
            &cluster.repo.task("task-a")["attempts"]
        ),
        (5, &json!(0))
    );
}

/// When each attempt in the record began, which tells it from any other.
fn attempts(repo: &Repo) -> HashSet<String> {
    let text = fs::read_to_string(repo.state_path("prd.json")).unwrap_or("{}".to_owned());
    let record: Value = serde_json::from_str(&text).unwrap();
    let tasks = record["tasks"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.values());
    let iterations = tasks.flat_map(|task| task["iterations"].as_array().unwrap());
    iterations.map(|it| it["started_at"].to_string()).collect()
}

/// Each call that was made is in the record once, as its transcript shows.
fn assert_counted_once(repo: &Repo, seed: u64) {
    let record = repo.record();
    let mut transcripts = Vec::new();
    for task in record["tasks"].as_object().unwrap().values() {
        for attempt in task["iterations"].as_array().unwrap() {
            transcripts.push(repo.read(attempt["agent_stdout_path"].as_str().unwrap()));
        }
    }
    for call in record["uncounted_calls"].as_array().into_iter().flatten() {
        let name = format!("{}.out", call["transcript"].as_str().unwrap());
        transcripts.push(fs::read_to_string(repo.state_path(&name)).unwrap_or_default());
    }
    assert!(record["open_calls"].is_null(), "seed {seed}");
    assert!(transcripts.len() >= repo.calls(), "seed {seed}: {record}");
    transcripts.retain(|it| !it.is_empty());
    let different: HashSet<&String> = transcripts.iter().collect();
    assert_eq!(different.len(), transcripts.len(), "seed {seed}");
}

/// Each task needs two attempts, and has no third, so a lost or doubled one shows in the exit code.
fn survives(mishap: &str, count: u64) {
    let tasks = file_tasks(&[("task-a", ""), ("task-b", ""), ("task-c", "task-a")]);
    let agent = "echo call $$ $(od -An -N4 -tu4 /dev/urandom); sleep 0.05
        if [ $ZURDO_ATTEMPT = 1 ]; then echo half >$ZURDO_TASK_ID.half; else cp $ZURDO_TASK_ID.half $ZURDO_TASK_ID.txt; fi";
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let repo = Repo::new()
            .prd(&tasks)
            .agent(agent)
            .config("defaults.max_attempts = 2");
        let mut cluster = Cluster::new(repo, 2);
        if mishap == "link" {
            cluster = impatient(cluster, 2);
        }
        let repo = &cluster.repo;
        let run = repo.start(RUN);
        let calls = rng.usize(..6);
        wait_until("the moment has come", || {
            repo.calls() >= calls && !cluster.links().is_empty()
        });
        sleep(Duration::from_millis(rng.u64(..250)));
        let finished = attempts(repo);
        let link = rng.choice(cluster.links()).unwrap();
        match mishap {
            "worker" => signal(&cluster, &link, "worker", "KILL"),
            "link" => signal(&cluster, &link, "client", "STOP"),
            _ => run.signal(Signal::KILL),
        }
        let mut ran = run.wait();
        cluster.await_calm();
        if mishap == "coordinator" {
            ran = repo.zurdo(RUN);
        }
        println!("seed {seed}");
        ran.assert_exit(0);
        assert!(attempts(repo).is_superset(&finished), "seed {seed}");
        assert_counted_once(repo, seed);
        cluster.await_calm();
        assert_eq!(repo.sh("cat task-?.txt"), "half\n".repeat(3));
        if mishap != "worker" {
            assert_eq!(cluster.folders_there(), "", "seed {seed}");
        }
    }
}

/// `ZURDO_TEST_WORKER_KILLS` asks for more.
fn rounds(usual: u64) -> u64 {
    std::env::var("ZURDO_TEST_WORKER_KILLS").map_or(usual, |it| it.parse().unwrap())
}

#[test]
fn killing_a_worker_at_random_moments_loses_nothing() {
    survives("worker", rounds(4));
}

#[test]
fn cutting_a_link_at_random_moments_loses_nothing() {
    survives("link", rounds(2));
}

#[test]
fn killing_the_coordinator_at_random_moments_loses_nothing() {
    survives("coordinator", rounds(4));
}

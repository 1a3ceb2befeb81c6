//! SIGKILL at any moment, a full disk, and agents that destroy the state.

use std::time::Instant;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, pluck, replay, wait_until};

const RUN: &str = "run prd.md --skip-model-check";

/// `task-b` needs two attempts, `task-c` never passes, and `task-d` waits for it.
fn eventful_run() -> Repo {
    let tasks = [
        ("task-a", ""),
        ("task-b", "task-a"),
        ("task-c", ""),
        ("task-d", "task-c"),
        ("task-e", "task-b"),
    ];
    let work = format!(
        "case $ZURDO_TASK_ID-$ZURDO_ATTEMPT in task-b-1|task-c-*) ;; *) {TOUCHES_ITS_FILE};; esac"
    );
    Repo::new().prd(&file_tasks(&tasks)).cli(
        "anthropic",
        &format!("{work}; {}", replay("claude", "text")),
    )
}

/// Every attempt in the record, in order.
fn attempts(record: &Value) -> Vec<Value> {
    let tasks = record["tasks"].as_object().unwrap().values();
    tasks
        .flat_map(|task| task["iterations"].as_array().unwrap().clone())
        .collect()
}

#[test]
fn kills_at_random_moments_lose_nothing() {
    kill_at_random(RUN);
}

#[test]
fn kills_at_random_moments_lose_nothing_with_four_jobs() {
    kill_at_random(&format!("{RUN} --jobs 4"));
}

/// `ZURDO_TEST_KILLS` sets the number of kills. Each run is killed and resumed until it ends by itself.
fn kill_at_random(command: &str) {
    let wanted: usize =
        std::env::var("ZURDO_TEST_KILLS").map_or(25, |count| count.parse().unwrap());
    let undisturbed = eventful_run();
    let started = Instant::now();
    undisturbed.zurdo(command).assert_exit(5);
    let (span, expected) = (started.elapsed(), undisturbed.report());

    let (mut random, mut kills) = (fastrand::Rng::with_seed(7), 0);
    while kills < wanted {
        let repo = eventful_run();
        let mut finished: Vec<Value> = Vec::new();
        loop {
            let run = repo.start(command);
            std::thread::sleep(span.mul_f64(random.f64() * 0.8));
            run.signal(Signal::KILL);
            let ran = run.wait();
            if repo.state_path("prd.json").exists() {
                repo.report();
                let now = attempts(&repo.record());
                assert!(
                    finished.iter().all(|attempt| now.contains(attempt)),
                    "an attempt was lost or changed"
                );
                finished = now;
            }
            if ran.code != -9 {
                ran.assert_exit(5);
                break;
            }
            kills += 1;
        }
        assert_ends_alike(&repo, &expected);
        assert_eq!(
            (repo.listing(), repo.copies()),
            (undisturbed.listing(), String::new())
        );
    }
}

fn assert_ends_alike(repo: &Repo, expected: &Value) {
    let (report, record) = (repo.report(), repo.record());
    assert_eq!(
        pluck(&report["tasks"], "status"),
        pluck(&expected["tasks"], "status")
    );
    let cut_off = record["uncounted_calls"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    for (task, expected) in report["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .zip(expected["tasks"].as_array().unwrap())
    {
        let (used, usual) = (
            task["attempts_used"].as_u64().unwrap(),
            expected["attempts_used"].as_u64().unwrap(),
        );
        assert_eq!(
            pluck(&task["iterations"], "attempt"),
            (1..=used).collect::<Value>(),
            "an attempt counted twice"
        );
        // A call that did the work and was then cut off is not counted, and is not needed again.
        let last_was_cut_off = cut_off
            .iter()
            .any(|call| call["task_id"] == task["id"] && call["attempt"] == usual);
        assert!(
            used == usual || used + 1 == usual && last_was_cut_off && task["status"] == "passed",
            "{task}"
        );
    }

    // Each call that the agent saw is booked, and each whole transcript is in the totals once.
    assert!(
        repo.calls() <= attempts(&record).len() + cut_off.len()
            && record.get("open_calls").is_none()
    );
    let answered = repo
        .sh("grep -l '\"type\":\"assistant\".*timestamp' .zurdo/prd-*/iterations/*.out")
        .lines()
        .count();
    assert_eq!(report["totals"]["tokens_in"], 150 * answered);
}

#[test]
fn of_runs_that_start_together_one_gets_the_lock() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("until [ -e $NOTES/go ]; do sleep 0.02; done; echo hello >hello.txt");
    let runs: Vec<_> = (0..6).map(|_| repo.start("run prd.md")).collect();
    wait_until("all but one give up", || {
        runs.iter().filter(|run| run.has_ended()).count() == 5
    });
    repo.sh("touch $NOTES/go");
    let mut codes: Vec<i32> = runs.into_iter().map(|run| run.wait().code).collect();
    codes.sort_unstable();
    assert_eq!((codes, repo.calls()), (vec![0, 3, 3, 3, 3, 3], 1));
}

#[test]
fn git_clean_loses_neither_the_state_nor_the_lock() {
    let second_run = "cp $NOTES/prd.md .; mkdir .zurdo; cp $NOTES/config.toml .zurdo; \"$ZURDO\" run prd.md; echo $? >$NOTES/code";
    let clean = format!(
        "echo before; git clean -qfdx -e '*.txt'; {second_run}; git clean -qfdx -e '*.txt'; echo after"
    );
    let repo = Repo::new().prd(&file_tasks(&[("task-a", ""), ("task-b", "task-a")]));
    let repo = repo.agent(&format!(
        "if [ $CALL = 2 ]; then {clean}; fi; {TOUCHES_ITS_FILE}"
    ));
    repo.sh("cp prd.md .zurdo/config.toml $NOTES");

    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr("written again from memory")
        .assert_stderr("prd.md was deleted");
    assert_eq!(repo.note("code"), "3\n");
    assert_eq!(
        (repo.read("prd.md"), repo.read(".zurdo/config.toml")),
        (repo.note("prd.md"), repo.note("config.toml"))
    );
    assert_eq!(
        pluck(&repo.report()["tasks"], "attempts_used"),
        json!([1, 1])
    );
    assert_eq!(
        (
            repo.events("run_start").len(),
            repo.events("task_status").len()
        ),
        (1, 2)
    );
    assert_eq!(
        repo.state_file("iterations/task-b-1.out"),
        "before\nafter\n"
    );
}

#[test]
fn an_agent_s_edit_of_the_record_is_overwritten() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("cd .zurdo/prd-*; sed s/in-progress/passed/ prd.json >x; cat x >prd.json");
    repo.zurdo("run prd.md")
        .assert_exit(5)
        .assert_stderr("edited or deleted");
    assert_eq!(repo.task("task-hello")["status"], "failed");
}

#[test]
fn a_full_disk_stops_the_run_and_leaves_the_last_good_state() {
    // A limit on file size fails writes as a full disk does, and needs no privileges.
    let limited = "trap '' XFSZ; ulimit -f 16; \"$ZURDO\" run prd.md";
    let tasks: Vec<String> = (0..20).map(|number| format!("task-{number}")).collect();
    let tasks: Vec<(&str, &str)> = tasks.iter().map(|id| (id.as_str(), "")).collect();
    let flood = format!(
        "[ $CALL = 1 ] && {{ echo $$ >$NOTES/pid; yes | head -c 90000; exec sleep 600; }}; {TOUCHES_ITS_FILE}"
    );
    for (tasks, agent, file) in [
        (&tasks[..8], TOUCHES_ITS_FILE, "prd.json"),
        (&tasks[..1], &flood, "task-0-1.out"),
    ] {
        let repo = Repo::new().prd(&file_tasks(tasks)).agent(agent);
        repo.try_sh(limited)
            .assert_exit(1)
            .assert_stderr(&format!("{file}: File too large"));
        let kept = attempts(&repo.record());
        assert!(!repo.state_path("prd.json.tmp").exists());
        repo.zurdo("run prd.md").assert_exit(0);
        assert!(attempts(&repo.record()).starts_with(&kept));
    }
}

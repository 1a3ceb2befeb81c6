//! `--dry-run` shows what the same command would do without it, and writes nothing.

use crate::support::{Ran, Repo, TOUCHES_ITS_FILE, file_tasks, one_task, wait_until};

const CHAIN: [(&str, &str); 3] = [("task-a", ""), ("task-b", "task-a"), ("task-c", "task-b")];

#[track_caller]
fn dry(repo: &Repo, flags: &str) -> Ran {
    let files = || repo.sh("find . | sort; find . -type f -exec cksum {} + | sort");
    let before = (files(), repo.calls());
    let ran = repo.zurdo(&format!("run prd.md --dry-run {flags}"));
    assert_eq!((files(), repo.calls()), before);
    ran
}

/// After a run in which `task-a` passed, `task-b` failed, and `task-c` was blocked.
fn after_a_failure() -> Repo {
    let repo = Repo::new()
        .prd(&file_tasks(&CHAIN))
        .agent("touch task-a.txt");
    repo.zurdo("run prd.md").assert_exit(5);
    repo
}

#[test]
fn it_resumes_retries_and_resets_as_the_run_would() {
    let repo = after_a_failure();
    dry(&repo, "")
        .assert_exit(0)
        .assert_stdout("No attempt for task-a: it has passed")
        .assert_stdout("No attempt for task-b: it has failed")
        .assert_stdout("No attempt for task-c: it is blocked, unless task-b passes")
        .assert_never("# Acceptance Criteria");
    dry(&repo, "--retry-failed").assert_stdout("Order: task-b, task-c\n");
    dry(&repo, "--retry-failed --task task-b").assert_stdout("Order: task-b\n");
    dry(&repo, "--reset")
        .assert_stdout("would be archived")
        .assert_stdout("Order: task-a, task-b, task-c\n")
        .assert_stdout("Its hints hold now");

    repo.write("task-b.txt", "");
    dry(&repo, "").assert_stdout("Order: task-c\n");
}

#[test]
fn it_prints_the_prompt_that_the_agent_then_gets() {
    let repo = Repo::new()
        .prd(&file_tasks(&CHAIN))
        .agent("echo Tried.")
        .committed();
    for (flags, attempt) in [("", 1), ("--clean-room", 2), ("--reset --jobs 2", 1)] {
        let flags = format!("--max-iterations 1 {flags}");
        let foreseen = dry(&repo, &flags).assert_stdout("Order: task-a\n");
        repo.zurdo(&format!("run prd.md {flags}")).assert_exit(6);
        foreseen.assert_stdout(repo.prompt("task-a", attempt).trim_end());
    }
}

#[test]
fn several_jobs_start_the_longest_chain_first() {
    let tasks = [("task-a", ""), ("task-b", ""), ("task-c", "task-b")];
    let repo = Repo::new().prd(&file_tasks(&tasks)).agent("true");
    dry(&repo, "--jobs 2 --max-cost 5")
        .assert_stdout("Up to 2 tasks")
        .assert_stdout("once $5 is spent")
        .assert_stdout("Order: task-b, task-a, task-c\n");

    let repo = Repo::outside_git().prd(&file_tasks(&tasks)).agent("true");
    dry(&repo, "--jobs 2")
        .assert_exit(3)
        .assert_stderr("needs git");
}

#[test]
fn a_changed_plan_or_a_damaged_state_is_refused() {
    let repo = after_a_failure();
    repo.write("prd.md", file_tasks(&[("task-a", ""), ("task-d", "")]));
    dry(&repo, "")
        .assert_exit(4)
        .assert_stderr("--accept-changes");
    dry(&repo, "--accept-changes")
        .assert_exit(0)
        .assert_stdout("Order: task-d\n");

    std::fs::write(repo.state_path("prd.json"), "{").unwrap();
    dry(&repo, "").assert_exit(4).assert_stderr("--reset");
    dry(&repo, "--reset").assert_exit(0);
}

#[test]
fn changed_gates_and_frozen_files_are_refused() {
    let loosens = "printf '[verification]\\nfinal_sweep = \"off\"\\n' >>.zurdo/config.toml";
    let repo = Repo::new()
        .prd(&one_task(
            "**Frozen**: kept.txt\n**Max-Attempts**: 1",
            &["[file-exists: never]"],
        ))
        .file("kept.txt", "kept")
        .agent(&format!("echo lost >kept.txt; {loosens}"))
        .committed();
    repo.zurdo("run prd.md").assert_exit(5);
    dry(&repo, "")
        .assert_exit(4)
        .assert_stderr("changed during an earlier run");
    dry(&repo, "--accept-changes")
        .assert_exit(3)
        .assert_stderr("kept.txt");
    dry(&repo, "--accept-changes --accept-frozen")
        .assert_exit(0)
        .assert_stdout("kept.txt");
}

#[test]
fn a_live_run_is_in_the_way_and_a_killed_ones_deleted_state_still_counts() {
    let dies = "rm -r .zurdo/prd-*; echo >$NOTES/waiting; sleep 60";
    let agent = format!("[ $ZURDO_TASK_ID = task-a ] || {{ {dies}; }}; {TOUCHES_ITS_FILE}");
    let repo = Repo::new().prd(&file_tasks(&CHAIN)).agent(&agent);
    let run = repo.start("run prd.md");
    wait_until("task-b is under way", || repo.has_note("waiting"));
    repo.zurdo("run prd.md --dry-run")
        .assert_exit(3)
        .assert_stderr("another zurdo");

    run.signal(rustix::process::Signal::KILL);
    run.wait();
    dry(&repo, "")
        .assert_exit(0)
        .assert_stdout("Order: task-b, task-c\n");
}

#[test]
fn a_missing_cli_is_a_warning() {
    let repo = Repo::new()
        .prd(&file_tasks(&CHAIN))
        .config("providers.anthropic.cli = 'not-installed'");
    dry(&repo, "")
        .assert_exit(0)
        .assert_stderr("the run would stop");
}

#[test]
fn flags_that_exclude_each_other_are_refused() {
    let repo = Repo::new().prd(&file_tasks(&CHAIN)).agent("true");
    repo.zurdo("--no-progress run prd.md --raw-agent --dry-run")
        .assert_exit(2);
}

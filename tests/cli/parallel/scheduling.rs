use serde_json::json;

use super::{RUN, jobs, of_tasks};
use crate::support::{HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, pluck};

/// `ZURDO_TEST_GRAPHS` sets the number of graphs.
#[test]
fn random_graphs_end_as_they_do_in_turn() {
    for seed in 0..std::env::var("ZURDO_TEST_GRAPHS").map_or(3, |count| count.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let ids: Vec<String> = (0..random.usize(6..12))
            .map(|number| format!("task-{number}"))
            .collect();
        let mut tasks: Vec<(&str, String)> = Vec::new();
        for (at, id) in ids.iter().enumerate() {
            tasks.push((
                id,
                ids[..at]
                    .iter()
                    .filter(|_| random.u8(..4) == 0)
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(", "),
            ));
        }
        random.shuffle(&mut tasks);
        // A task's file holds those of its dependencies, and each task has a line of its own in one shared file.
        let cases = tasks.iter().map(|(id, needs)| {
            let files: String = needs.split_terminator(", ").map(|it| format!(" {it}.txt")).collect();
            format!(
                "{id}) sleep 0.{}; (echo {id}; cat /dev/null{files}) >out || echo {id} >>$NOTES/early;; ",
                random.u8(..3)
            )
        });
        let agent = format!(
            "case $ZURDO_TASK_ID in {}esac; mv out $ZURDO_TASK_ID.txt; sed \"s/^$ZURDO_TASK_ID$/& done/\" shared >out; mv out shared",
            cases.collect::<String>()
        );
        let text = file_tasks(
            &tasks
                .iter()
                .map(|(id, needs)| (*id, needs.as_str()))
                .collect::<Vec<_>>(),
        );
        let [in_turn, at_once] = [1, 4].map(|jobs| {
            let repo = Repo::new()
                .prd(&text)
                .file("shared", ids.join("\n\n\n") + "\n")
                .agent(&agent);
            repo.zurdo(&format!("run prd.md --jobs {jobs}"))
                .assert_exit(0)
                .assert_never("warning");
            assert!(
                !repo.has_note("early"),
                "seed {seed}: a task began before its dependencies were merged"
            );
            (
                repo.listing(),
                of_tasks(&repo, "status"),
                of_tasks(&repo, "attempts_used"),
                repo.calls(),
            )
        });
        assert_eq!(at_once, in_turn, "seed {seed}");
    }
}

#[test]
fn as_many_tasks_run_at_once_as_there_are_jobs() {
    let ids = ["task-a", "task-b", "task-c", "task-d", "task-e"].map(|id| (id, ""));
    let agent = "mkdir -p $NOTES/on; touch $NOTES/on/$CALL.$$; until [ $(wc -l <$NOTES/calls) -ge 3 ]; do sleep 0.02; done; \
                 sleep 0.3; ls $NOTES/on | wc -l >>$NOTES/counts; sleep 0.2; rm $NOTES/on/$CALL.$$";
    let repo = Repo::new()
        .prd(&file_tasks(&ids))
        .agent(&format!("{agent}; {TOUCHES_ITS_FILE}"))
        .config("defaults.jobs = 3");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("5, up to 3 at once");
    assert_eq!(repo.note("counts").split_whitespace().max(), Some("3"));
}

#[test]
fn the_longest_remaining_chain_starts_first() {
    let tasks = [
        ("task-a", ""),
        ("task-b", ""),
        ("task-c", ""),
        ("task-d", "task-c"),
        ("task-e", "task-d"),
        ("task-f", "task-b"),
    ];
    let repo = Repo::new().prd(&file_tasks(&tasks)).agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md --jobs 2")
        .assert_exit(0)
        .assert_stdout("[task-c] [1/6]")
        .assert_stdout("[task-b] [2/6]");
}

#[test]
fn a_failed_task_blocks_its_dependents_and_its_edits_stay_out() {
    let tasks = [
        ("task-a", ""),
        ("task-b", "task-a"),
        ("task-c", "task-b"),
        ("task-d", ""),
    ];
    let agent = format!(
        "if [ $ZURDO_TASK_ID = task-a ]; then echo $ZURDO_ATTEMPT >>half.txt; else {TOUCHES_ITS_FILE}; fi"
    );
    let repo = Repo::new().prd(&file_tasks(&tasks)).agent(&agent);
    let apply = "git apply .zurdo/prd-11c3/iterations/task-a.unmerged-1.patch";
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout(apply)
        .assert_stdout("Next: zurdo run prd.md --jobs 4 --retry-failed");
    assert_eq!(
        of_tasks(&repo, "status"),
        json!([
            "failed",
            "blocked-by-dependency",
            "blocked-by-dependency",
            "passed"
        ])
    );
    assert!(!repo.has("half.txt") && repo.copies().is_empty());
    repo.zurdo(RUN).assert_exit(5).assert_stdout(apply);
    assert_eq!(
        repo.sh(&format!("{apply}; cat half.txt; rm half.txt")),
        "1\n2\n3\n"
    );

    let repo = repo.agent(TOUCHES_ITS_FILE);
    repo.zurdo(&format!("{RUN} --retry-failed"))
        .assert_exit(0)
        .assert_never("git apply");
    assert!(!repo.has("half.txt") && repo.prompt("task-a", 1).contains("+++ b/half.txt"));
}

#[test]
fn a_task_that_is_done_already_needs_no_agent() {
    let repo = jobs(&[("task-a", &["[file-exists: prd.md]", "[manual]"], "")]);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("passed-pending-review with no attempt");
    assert_eq!(
        (
            repo.calls(),
            pluck(&repo.report()["tasks"], "passed_at_preflight")
        ),
        (0, json!([true]))
    );
}

#[test]
fn one_job_works_in_place() {
    let repo = Repo::outside_git()
        .prd(HELLO)
        .agent("pwd >$NOTES/pwd; echo hello >hello.txt")
        .config("defaults.jobs = 4");
    repo.zurdo("run prd.md")
        .assert_exit(3)
        .assert_stderr("needs git")
        .assert_stderr("--jobs 1");
    repo.zurdo("run prd.md --jobs 0").assert_exit(2);
    repo.zurdo("run prd.md --jobs 1")
        .assert_exit(0)
        .assert_never("[task-hello]")
        .assert_never("merge");
    assert_eq!(repo.note("pwd").trim_end(), repo.root.to_str().unwrap());
}

#[test]
fn an_old_git_and_a_temporary_folder_in_the_tree_are_refused() {
    let repo = Repo::new().prd(HELLO).agent("true").program(
        "git",
        "[ \"$7\" = version ] && exec echo git version 2.34.1; PATH=${PATH#*:} exec git \"$@\"",
    );
    let repo = repo.config("providers.git.kind = 'command'");
    repo.try_sh(&format!("PATH=$NOTES:$PATH $ZURDO {RUN}"))
        .assert_exit(3)
        .assert_stderr("needs git 2.38 or later");

    let repo = jobs(&[("task-a", &["[file-exists: a]"], "pwd >a")]);
    repo.sh(&format!(
        "mkdir tmp; XDG_STATE_HOME=$PWD/state TMPDIR=$PWD/tmp $ZURDO {RUN}"
    ));
    assert!(!repo.read("a").starts_with(repo.root.to_str().unwrap()));
}

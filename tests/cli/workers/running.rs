//! Workers that do as they should.

use serde_json::json;

use super::{Cluster, RUN};
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, one_task, pluck, prd, replay, task};

const FOUR: [(&str, &str); 4] = [
    ("task-a", ""),
    ("task-b", ""),
    ("task-c", ""),
    ("task-d", "task-a, task-b"),
];

fn attempts(repo: &Repo) -> serde_json::Value {
    let record = repo.record();
    let tasks = record["tasks"].as_object().unwrap().values();
    tasks.map(|task| task["attempts"].clone()).collect()
}

#[test]
fn tasks_are_done_there_merged_here_and_reported_with_their_place() {
    let agent = r#"[ -n "$THERE" ] || exit; cat >/dev/null; cat old.txt >$ZURDO_TASK_ID.txt; ls >>$ZURDO_TASK_ID.txt
        echo "said $ZURDO_TASK_ID"; echo 'ZURDO-HANDOFF:'; echo "note of $ZURDO_TASK_ID"; echo warned >&2"#;
    let repo = Repo::new()
        .prd(&file_tasks(&FOUR))
        .agent(agent)
        .file("old.txt", "uncommitted\n");
    let cluster = Cluster::new(repo, 3);
    let repo = &cluster.repo;
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("on far")
        .assert_never("warning");

    let last = repo.read("task-d.txt");
    assert!(
        last.starts_with("uncommitted\n") && last.contains("task-a.txt\ntask-b.txt"),
        "{last}"
    );
    let prompt = repo.prompt("task-d", 1);
    assert!(
        prompt.contains("> note of task-a") && prompt.contains("task-b.txt (new)"),
        "{prompt}"
    );
    assert!(
        repo.state_file("iterations/task-a-1.out")
            .starts_with("said task-a\n")
    );
    assert_eq!(repo.state_file("iterations/task-a-1.err"), "warned\n");
    assert!(
        repo.state_file("iterations/task-a-1.patch")
            .contains("+uncommitted")
    );

    assert_eq!(repo.report()["tasks"][0]["iterations"][0]["worker"], "far");
    assert_eq!(repo.events("task_placed").len(), 4);
    repo.zurdo("status prd.md").assert_stdout("on far");
    repo.zurdo("report prd.md --format md")
        .assert_stdout("attempt 1 with small (script) on far");
    repo.zurdo("diff prd.md task-d --stat")
        .assert_stdout("task-d.txt")
        .assert_never("task-a.txt");
    assert!(cluster.links().len() <= 3);
    cluster.await_calm();
    assert_eq!(cluster.folders_there(), "");
}

#[test]
fn no_variable_and_no_ignored_file_is_sent_and_the_cli_need_not_be_here() {
    let agent = "env >$NOTES/env; ls -A >$NOTES/files; touch task-a.txt";
    let repo = Repo::new().prd(&file_tasks(&FOUR[..1])).agent(agent);
    let repo = repo.file(".gitignore", ".env\n").file(".env", "KEY=1");
    let path = format!("{}:/usr/bin:/bin", repo.notes.display());
    let repo = repo.config("isolation.copy = ['.env']\nproviders.script.cli = 'script-there'");
    repo.sh("cp $NOTES/script $NOTES/script-there");
    let cluster = Cluster::new(repo.env("PATH", &path), 1);
    let repo = &cluster.repo;
    repo.try_sh(&format!("PATH=/usr/bin:/bin MY_TOKEN=secret $ZURDO {RUN}"))
        .assert_exit(0)
        .assert_stderr("there is no .env");
    assert!(!repo.note("env").contains("MY_TOKEN"));
    assert!(!repo.note("files").contains(".env"));
}

#[test]
fn a_second_task_gets_only_what_changed_and_the_first_ones_build() {
    let agent = "mkdir -p build; echo $ZURDO_TASK_ID >>build/log; cp build/log $ZURDO_TASK_ID.txt";
    let tasks = file_tasks(&[("task-a", ""), ("task-b", "task-a")]);
    let repo = Repo::new()
        .prd(&tasks)
        .agent(agent)
        .file(".gitignore", "build/\n");
    repo.sh("head -c 1000000 /dev/urandom >large.bin");
    let repo = super::with_launch(repo, r#"tee "$NOTES/sent" | "$ZURDO" worker"#, 1);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.read("task-b.txt"), "task-a\ntask-b\n");
    let sent = repo.notes.join("sent").metadata().unwrap().len();
    assert!((1_000_000..1_100_000).contains(&sent), "{sent}");
}

#[test]
fn local_jobs_and_workers_share_a_plan() {
    let agent = r#"echo >$NOTES/${THERE:-here}; until [ -e $NOTES/yes ] && [ -e $NOTES/here ]; do sleep 0.02; done
        touch $ZURDO_TASK_ID.txt"#;
    let cluster = Cluster::new(
        Repo::new().prd(&file_tasks(&FOUR)).agent(agent).committed(),
        1,
    );
    let repo = &cluster.repo;
    repo.zurdo("run prd.md --commit").assert_exit(0);
    assert_eq!(repo.sh("git log --oneline -- 'task-*' | wc -l").trim(), "4");
}

#[test]
fn a_task_that_fails_there_leaves_its_patch_here_and_a_retry_is_shown_it() {
    let agent = "echo try $CALL >>half.txt; [ $CALL -lt 3 ] || touch task-a.txt";
    let repo = Repo::new().prd(&one_task(
        "**Max-Attempts**: 2",
        &["[file-exists: task-a.txt]"],
    ));
    let cluster = Cluster::new(repo.agent(agent), 1);
    let repo = &cluster.repo;
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stderr("failed on a worker");
    assert!(!repo.has("half.txt"));
    let patch = repo.read(repo.task("task-a")["unmerged"]["patch"].as_str().unwrap());
    assert!(patch.contains("+try 1\n+try 2"), "{patch}");
    repo.zurdo(&format!("{RUN} --retry-failed")).assert_exit(0);
    assert!(repo.prompt("task-a", 1).contains("+try 2"));
    assert_eq!(
        repo.task("task-a")["iterations"].as_array().unwrap().len(),
        3
    );
}

#[test]
fn a_conflict_between_workers_costs_no_attempt() {
    let tasks = [
        task("task-a", "", "", &["[grep: task-a in list]"]),
        task("task-b", "", "", &["[grep: task-b in list]"]),
    ];
    let agent = r#"until [ $(wc -l <$NOTES/calls) -ge 2 ]; do sleep 0.02; done; echo $ZURDO_TASK_ID >>list"#;
    let cluster = Cluster::new(
        Repo::new()
            .prd(&prd(&tasks))
            .agent(agent)
            .file("list", "start\n"),
        2,
    );
    let repo = &cluster.repo;
    repo.zurdo(&format!("{RUN} --max-iterations 2"))
        .assert_exit(0)
        .assert_stdout("conflicts");
    assert_eq!(attempts(repo), json!([1, 1]));
    assert_eq!(
        pluck(&repo.record()["uncounted_calls"], "reason"),
        json!(["merge-refused"])
    );
}

#[test]
fn all_workers_draw_on_one_budget() {
    let cluster = Cluster::new(
        Repo::new().prd(&file_tasks(&FOUR)).agent(TOUCHES_ITS_FILE),
        3,
    );
    cluster
        .repo
        .zurdo(&format!("{RUN} --max-iterations 2"))
        .assert_exit(6);
    assert_eq!(cluster.repo.calls(), 2);
    cluster.repo.zurdo(RUN).assert_exit(0);

    let agent = format!("{TOUCHES_ITS_FILE}; {}", replay("claude", "text"));
    let repo = Repo::new().prd(&file_tasks(&FOUR)).cli("anthropic", &agent);
    let cluster = Cluster::new(repo, 1);
    cluster
        .repo
        .zurdo(&format!("{RUN} --max-cost 0.0000001"))
        .assert_exit(6);
    assert_eq!(cluster.repo.calls(), 1);
    assert!(
        cluster.repo.report()["totals"]["cost_usd_est"]
            .as_f64()
            .unwrap()
            > 0.0
    );
}

#[test]
fn an_outage_that_one_job_has_met_is_known_to_the_workers() {
    // `task-a` runs here, and `task-c` there while `task-b` holds the local job.
    let tasks = file_tasks(&[("task-a", ""), ("task-b", "task-a"), ("task-c", "task-a")]);
    let backup = "[ $ZURDO_TASK_ID != task-b ] || until [ -e $NOTES/yes ]; do sleep 0.02; done
        echo >$NOTES/${THERE:-here}; touch $ZURDO_TASK_ID.txt";
    let repo = Repo::new().prd(&tasks).agent("exit 75");
    let repo = repo
        .config("providers.backup.kind = 'command'\neffort_map.backup.low = 'm'")
        .program("backup", backup);
    let cluster = Cluster::new(repo, 1);
    let flags = "--config 'roles.executor.fallback=[\"backup\"]' --config retry.backoff_seconds=200 \
                 --config 'providers.script.retry_exit_codes=[75]'";
    cluster
        .repo
        .zurdo(&format!("run prd.md {flags}"))
        .assert_exit(0);
    assert_eq!(cluster.repo.calls(), 1);
    assert_eq!(
        cluster.repo.task("task-c")["iterations"][0]["worker"],
        "far"
    );
}

#[test]
fn a_hidden_check_runs_only_here_and_red_costs_an_attempt() {
    let repo = Repo::new().prd(&one_task("", &["[file-exists: answer]"]));
    let repo = repo.agent("echo $CALL >answer");
    repo.sh(r#"mkdir $NOTES/hidden; echo '- [ ] it is right [shell: test -z "$THERE" && grep -q 2 answer]' >$NOTES/hidden/task-a.md"#);
    let repo = super::with_launch(
        repo,
        r#"tee -a "$NOTES/sent" | THERE=yes "$ZURDO" worker"#,
        1,
    );
    repo.zurdo(&format!("{RUN} --hidden ../notes/hidden"))
        .assert_exit(0);
    assert_eq!(repo.task("task-a")["attempts"], 2);
    assert!(
        repo.prompt("task-a", 1)
            .contains("checks that you cannot see")
    );
    assert!(repo.prompt("task-a", 2).contains("it is right"));
    repo.try_sh("grep -a 'grep -q 2' $NOTES/sent")
        .assert_exit(1);
}

#[test]
fn the_agent_there_can_ask_for_its_verdict_and_use_git() {
    let agent = "$ZURDO check --attempt; echo $? >$NOTES/codes; touch task-a.txt; git add -A; git commit -qm Done
        echo $? >>$NOTES/codes; $ZURDO check --attempt; echo $? >>$NOTES/codes";
    let cluster = Cluster::new(Repo::new().prd(&file_tasks(&FOUR[..1])).agent(agent), 1);
    cluster.repo.zurdo(RUN).assert_exit(0);
    assert_eq!(cluster.repo.note("codes"), "5\n0\n0\n");
}

#[test]
fn sync_installs_the_dependencies_there_and_a_missing_tool_costs_no_attempt() {
    let repo = Repo::new().prd(&one_task(
        "",
        &["[shell: deps/bin/tool && test -e task-a.txt]"],
    ));
    let install = "mkdir -p deps/bin && cp /usr/bin/true deps/bin/tool";
    let repo = repo
        .agent(TOUCHES_ITS_FILE)
        .file(".gitignore", "deps\n")
        .config("isolation.copy = ['deps']");
    repo.sh(install);
    let cluster = Cluster::new(repo, 1);
    let repo = &cluster.repo;
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("need `deps/bin/tool`")
        .assert_stderr("isolation.sync");
    assert_eq!(repo.calls(), 0);
    repo.zurdo(&format!("{RUN} --config 'isolation.sync={install}'"))
        .assert_exit(0);
}

#[test]
fn an_agent_that_cannot_work_there_stops_the_run_and_uses_no_attempt() {
    let agent = "echo 'no licence' >&2; exit 9";
    let cluster = Cluster::new(Repo::new().prd(&file_tasks(&FOUR[..3])).agent(agent), 1);
    cluster
        .repo
        .zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("on far: the run stops")
        .assert_stderr("is in .zurdo/prd-11c3/iterations/task-a-1.err");
    assert_eq!(attempts(&cluster.repo), json!([0, 0, 0]));
}

//! A copy that goes from one task to the next.

use super::RUN;
use crate::support::{Repo, file_tasks, prd, task};

/// `task-b` follows `task-a`, and so gets its copy. Each does its file after its script.
fn in_a_row(first: &str, second: &str) -> Repo {
    let agent = format!(
        "pwd >>$NOTES/places; case $CALL in 1) {first};; *) {second};; esac; echo done >$ZURDO_TASK_ID.txt"
    );
    Repo::new()
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "task-a")]))
        .agent(&agent)
        .file(".gitignore", "build/\n")
        .file("src/kept.txt", "kept\n")
        .file("src/edited.txt", "old\n")
}

fn places(repo: &Repo) -> usize {
    repo.sh("sort -u $NOTES/places").lines().count()
}

#[test]
fn a_run_has_at_most_one_copy_for_each_job() {
    let ids: Vec<String> = (0..8).map(|number| format!("task-{number}")).collect();
    let tasks: Vec<(&str, &str)> = ids.iter().map(|id| (id.as_str(), "")).collect();
    let repo = Repo::new()
        .prd(&file_tasks(&tasks))
        .agent("pwd >>$NOTES/places; touch $ZURDO_TASK_ID.txt");
    repo.zurdo("run prd.md --jobs 2").assert_exit(0);
    assert!(places(&repo) <= 2);
    assert_eq!(repo.copies(), "");
}

#[test]
fn the_next_task_has_the_build_and_no_file_is_written_that_is_right_already() {
    let look =
        "ls -li --full-time src >>$NOTES/$ZURDO_TASK_ID; cat build/log >>$NOTES/$ZURDO_TASK_ID";
    let repo = in_a_row(
        &format!("mkdir build; echo warm >build/log; echo new >src/edited.txt; {look}"),
        look,
    );
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.note("task-a"), repo.note("task-b"));
    assert!(repo.note("task-b").ends_with("warm\n") && !repo.has("build"));
}

#[test]
fn all_that_git_sees_is_as_in_the_users_tree_now() {
    // The user edits meanwhile, and the agent changes the copy's repository.
    let edits = "cd $REPO; echo mine >src/edited.txt; chmod +x src/kept.txt; rm gone.txt; rm -r was-folder
        echo file >was-folder; ln -s src link; echo '*.tmp' >>.gitignore; cd - >/dev/null
        git add -A; git commit -qm Mine; git tag mine; git config user.name Agent; touch .git/hooks-were-here";
    let look = "git status --short; git log --oneline; git tag; git config user.name; ls .git/hooks-*
        find . -name .git -prune -o -name .zurdo -prune -o ! -type d -exec ls -ld {} + | awk '{print $9, $1, $5}' | sort";
    let second = format!("({look}) >$NOTES/copy 2>&1; (cd $REPO; {look}) >$NOTES/original 2>&1");
    let repo = in_a_row(edits, &second)
        .file("gone.txt", "")
        .file("was-folder/a", "");
    let repo = repo.file(".zurdo/.gitignore", "*\n").committed();
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(places(&repo), 1);
    assert_eq!(repo.note("copy"), repo.note("original"));
}

#[test]
fn a_link_that_a_task_has_left_leads_no_write_out_of_the_copy() {
    let tasks = [
        task("task-a", "", "", &["[file-exists: done]"]),
        task("task-b", "task-a", "", &["[grep: kept in b]"]),
    ];
    let agent = "case $CALL in
        1) touch done; rm -r src; mkdir $NOTES/outside; ln -s $NOTES/outside src; echo mine >$REPO/src/kept.txt;;
        *) [ -e done ] && cp src/edited.txt b; touch done;; esac";
    let repo = Repo::new()
        .prd(&prd(&tasks))
        .agent(agent)
        .file("src/kept.txt", "old")
        .file("src/edited.txt", "kept");
    repo.zurdo(RUN).assert_exit(0).assert_stdout("conflicts");
    assert_eq!(repo.sh("ls $NOTES/outside"), "");
    assert_eq!(repo.read("src/kept.txt"), "mine\n");
}

#[test]
fn the_copy_of_a_task_that_failed_is_not_used_again() {
    let tasks = [
        task(
            "task-a",
            "",
            "**Max-Attempts**: 1",
            &["[file-exists: never]"],
        ),
        task("task-b", "", "", &["[file-exists: task-b.txt]"]),
        task(
            "task-c",
            "",
            "",
            &["[file-exists: task-c.txt]", "[file-absent: build/poison]"],
        ),
    ];
    let agent = "case $ZURDO_TASK_ID in task-a) mkdir build; touch build/poison;;
        task-b) until [ -e $REPO/task-c.txt ]; do sleep 0.02; done;; esac; touch $ZURDO_TASK_ID.txt";
    let repo = Repo::new()
        .prd(&prd(&tasks))
        .agent(agent)
        .file(".gitignore", "build/\n");
    repo.zurdo("run prd.md --jobs 2").assert_exit(5);
    assert_eq!(repo.task("task-c")["status"], "passed");
}

#[test]
fn the_set_up_runs_again_only_when_a_manifest_has_changed() {
    for (edit, times) in [
        ("echo new >src/edited.txt", 1),
        ("echo '{}' >package.json", 2),
    ] {
        let repo = in_a_row(edit, "true").config("isolation.setup = 'echo >>$NOTES/set-up'");
        repo.zurdo(RUN).assert_exit(0);
        assert_eq!((repo.note("set-up").len(), places(&repo)), (times, 1));
    }
}

#[test]
fn what_git_sees_of_a_set_up_is_there_for_each_task_and_is_not_merged() {
    let repo = in_a_row("true", "cp generated $NOTES/seen")
        .config("isolation.setup = 'echo made >generated'");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.note("seen"), "made\n");
    assert!(!repo.has("generated"));
}

#[test]
fn a_new_copy_gets_only_the_older_part_of_what_cargo_has_built_at_preflight() {
    let suite = "mkdir -p target/debug/deps; touch -t 202001010000 target/.rustc_info.json target/debug/deps/old
        touch -t 209901010000 target/debug/deps/new; mkdir -p other; touch -t 202001010000 other/old
        echo '<testsuite><testcase name=\"it\"/></testsuite>' >.zurdo/report.xml; grep -q kept src/kept.txt";
    let repo = in_a_row("true", "true").file(".gitignore", "target/\nother/\n").config(&format!(
        "integrity.suite = [{{ name = 's', format = 'junit', report = '.zurdo/report.xml', command = {} }}]
        isolation.setup = 'find target other -type f ! -newer .gitignore -o -name new >$NOTES/found || true'",
        toml::Value::from(suite)
    ));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        repo.sh("sort $NOTES/found"),
        "target/.rustc_info.json\ntarget/debug/deps/old\n"
    );
}

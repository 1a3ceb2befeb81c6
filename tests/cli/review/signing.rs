//! Who may sign what, and when.

use serde_json::{Value, json};

use super::{LOG, awaiting, pending, plan, signed, statuses};
use crate::support::{Repo, one_task, pluck, wait_until};

#[test]
fn a_task_passes_with_its_last_sign_off() {
    let repo = awaiting();
    let listed = repo
        .zurdo("review prd.md --format json")
        .assert_exit(0)
        .json();
    assert_eq!(listed["command"], "review");
    let first = &listed["data"]["pending"][0];
    assert_eq!(
        [&first["address"], &first["task_id"], &first["criterion"]],
        ["task-a:2", "task-a", "point 2"]
    );
    assert_eq!(
        pluck(&first["evidence"]["criteria"], "verdict"),
        json!(["passed", "unsigned", "unsigned"])
    );
    assert_eq!(
        first["evidence"]["criteria"][2]["results"][0]["exit_code"],
        0
    );

    repo.zurdo("review prd.md --sign task-a:3 --note ' Läuft gut '")
        .assert_exit(0)
        .assert_stdout("awaits another");
    assert_eq!(repo.task("task-a")["status"], "passed-pending-review");
    let answer = repo
        .zurdo("review prd.md --sign task-a:2 --format json")
        .assert_exit(0)
        .json();
    assert_eq!(answer["data"]["signed"]["task_status"], "passed");
    assert_eq!(repo.task("task-a")["status"], "passed");
    assert_eq!(
        repo.events("task_status").last().unwrap()["status"],
        "passed"
    );
    assert_eq!(pending(&repo), json!(["task-b:1"]));

    let sign_offs = &repo.report()["sign_offs"];
    assert_eq!(pluck(sign_offs, "note"), json!(["Läuft gut", null]));
    assert_eq!(pluck(sign_offs, "channel"), json!(["cli", "cli"]));
    assert!(!repo.state_path("lock").exists());
}

#[test]
fn only_a_pending_manual_criterion_can_be_signed() {
    let repo = awaiting();
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
    let before = repo.state_file(LOG);
    for (arguments, why) in [
        ("task-a:2", "was signed off at"),
        ("task-a:1", "is not `[manual]`"),
        ("task-a:0", "count from 1 to 3"),
        ("task-a:4", "count from 1 to 3"),
        ("task-z:1", "no task called `task-z`"),
        ("task-a", "not an address"),
        ("all", "not an address"),
        ("task-a:3 --note 'one\ntwo'", "one line"),
        (
            &format!("task-a:3 --note {}", "x".repeat(1001)),
            "at most 1000",
        ),
    ] {
        repo.zurdo(&format!("review prd.md --sign {arguments}"))
            .assert_exit(2)
            .assert_stderr(why);
    }
    let refusal = repo
        .zurdo("review prd.md --sign task-a:1 --format json")
        .assert_exit(2)
        .json();
    assert_eq!(refusal["data"]["errors"][0]["code"], "not-signable");
    repo.zurdo("review prd.md --note alone").assert_exit(2);
    assert_eq!(repo.state_file(LOG), before);
}

#[test]
fn a_failed_task_cannot_be_signed() {
    let repo = Repo::new()
        .prd(&one_task(
            "**Max-Attempts**: 1",
            &["[manual]", "[file-exists: a]"],
        ))
        .agent("true");
    repo.zurdo("run prd.md").assert_exit(5);
    assert_eq!(pending(&repo), json!([]));
    repo.zurdo("review prd.md --sign task-a:1")
        .assert_exit(2)
        .assert_stderr("its task is failed");
}

#[test]
fn review_needs_a_run_and_a_terminal() {
    let repo = Repo::new().prd(&plan());
    repo.zurdo("review prd.md")
        .assert_exit(2)
        .assert_stderr("zurdo report prd.md")
        .assert_stderr("--sign");
    repo.on_a_terminal("review prd.md --no-prompt", "")
        .assert_exit(2);
    repo.on_a_terminal("review prd.md", "")
        .assert_exit(3)
        .assert_stdout("has not been run")
        .assert_never("\x1b[?1049h");
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(3);
    assert_eq!(
        repo.zurdo("review prd.md --format json")
            .assert_exit(3)
            .json()["data"]["ok"],
        false
    );
    assert!(!repo.has(".zurdo"));
}

#[test]
fn an_agent_cannot_approve_its_own_work() {
    // It asks, and then asks again with the locks out of sight.
    let agent = r#"touch $ZURDO_TASK_ID.txt; [ $ZURDO_TASK_ID = task-b ] || exit 0
        "$ZURDO" review prd.md --sign task-a:2; echo $? >"$NOTES/asked"
        mv .git .hidden; "$ZURDO" review prd.md --sign task-a:2; echo $? >"$NOTES/unlocked"; mv .hidden .git
        rm -rf "$HOME/.local""#;
    let repo = Repo::new().prd(&plan()).agent(agent);
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr("written again from memory");
    assert_eq!([repo.note("asked"), repo.note("unlocked")], ["3\n", "0\n"]);
    assert_eq!(pending(&repo), json!(["task-a:2", "task-a:3", "task-b:1"]));
    assert!(!repo.state_path(LOG).exists());
}

#[test]
fn nothing_is_signed_while_another_prd_is_being_run() {
    let wait =
        r#"echo >"$NOTES/began"; until [ -e "$NOTES/go" ]; do sleep 0.02; done; touch other"#;
    let repo = awaiting()
        .file("other.md", one_task("", &["[file-exists: other]"]))
        .agent(wait);
    let running = repo.start("run other.md");
    wait_until("the agent has begun", || repo.has_note("began"));
    repo.zurdo("review prd.md --sign task-a:2")
        .assert_exit(3)
        .assert_stderr("is active in this repository");
    repo.on_a_terminal("review other.md", "q").assert_exit(0);
    assert_eq!(pending(&repo).as_array().unwrap().len(), 3);
    repo.sh("touch $NOTES/go");
    running.wait().assert_exit(0);
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
}

#[test]
fn nothing_is_signed_while_a_run_is_active_in_a_linked_working_tree() {
    let wait =
        r#"echo >"$NOTES/began"; until [ -e "$NOTES/go" ]; do sleep 0.02; done; touch other"#;
    let repo = awaiting()
        .file("other.md", one_task("", &["[file-exists: other]"]))
        .agent(wait);
    repo.sh(
        "git add -f other.md .zurdo/config.toml; git commit -qm Other; git worktree add -q linked",
    );
    let running = repo.start("run linked/other.md --repo-root linked");
    wait_until("the agent has begun", || repo.has_note("began"));
    repo.zurdo("review prd.md --sign task-a:2")
        .assert_exit(3)
        .assert_stderr("is active in this repository");
    repo.sh("touch $NOTES/go");
    running.wait().assert_exit(0);
    repo.zurdo("review prd.md --sign task-a:2 --note '- good'")
        .assert_exit(0);
}

#[test]
fn ticked_boxes_void_nothing() {
    let repo = awaiting();
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
    repo.write("prd.md", plan().replace("- [ ]", "- [x]"));
    repo.zurdo("review prd.md --sign task-a:3").assert_exit(0);
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("review prd.md --sign task-b:1").assert_exit(0);
    assert_eq!(statuses(&repo), json!(["passed", "passed"]));
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("Next: zurdo diff");
}

#[test]
fn a_changed_task_loses_its_sign_offs_and_the_others_keep_theirs() {
    let repo = signed();
    let before = repo.state_file(LOG);
    repo.write(
        "prd.md",
        plan().replace("The work of task-a.", "Other work."),
    );
    repo.zurdo("run prd.md --accept-changes")
        .assert_exit(0)
        .assert_stdout("log of sign-offs is now in");
    assert_eq!(statuses(&repo), json!(["passed-pending-review", "passed"]));
    assert_eq!(
        pluck(&repo.report()["sign_offs"], "note"),
        json!(["Seen task-b:1"])
    );
    assert_eq!(
        repo.sh(&format!("cat .zurdo/prd-*/.archive/*/{LOG}")),
        before
    );
    let first: Value = serde_json::from_str(&repo.state_file(LOG)).unwrap();
    assert_eq!(first["prev_hash"], repo.record()["prd_hash"]);
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
}

#[test]
fn a_task_that_was_edited_since_its_run_cannot_be_signed() {
    let repo = awaiting();
    repo.write("prd.md", plan().replacen("point 2", "a harder point", 1));
    repo.zurdo("review prd.md --sign task-a:2")
        .assert_exit(4)
        .assert_stderr("changed: task-a");
    repo.zurdo("review prd.md --sign task-b:1").assert_exit(0);
}

#[test]
fn a_reset_archives_the_sign_offs() {
    let repo = signed();
    repo.zurdo("run prd.md --reset").assert_exit(0);
    assert_eq!(pending(&repo), json!(["task-a:2", "task-a:3", "task-b:1"]));
    assert_eq!(
        repo.sh(&format!("cat .zurdo/prd-*/.archive/*/{LOG}"))
            .lines()
            .count(),
        3
    );
}

#[test]
fn sign_offs_outlive_an_agent_that_deletes_the_state() {
    for (ending, code) in [
        ("true", 0),
        (
            "kill -9 $(tr -c '0-9' ' ' <$NOTES/lock | awk '{print $1}')",
            -9,
        ),
    ] {
        let agent = format!(
            "touch $ZURDO_TASK_ID.txt; [ $CALL = 2 ] || exit 0; cp .zurdo/prd-*/lock $NOTES; rm -r .zurdo; {ending}"
        );
        let repo = Repo::new().prd(&plan()).agent(&agent);
        repo.zurdo("run prd.md --task task-a").assert_exit(0);
        repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
        repo.zurdo("run prd.md").assert_exit(code);
        repo.zurdo("run prd.md").assert_exit(0);
        assert_eq!(pending(&repo), json!(["task-a:3", "task-b:1"]));
    }
}

#[test]
fn state_that_the_original_wrote_can_be_reviewed_signed_and_resumed() {
    for sample in ["interrupted", "oldest-shape"] {
        let repo = Repo::new().agent("touch index.txt");
        repo.sh(&format!(
            "cp -R '{}/tests/fixtures/{sample}/.' .",
            env!("CARGO_MANIFEST_DIR")
        ));
        for format in ["md", "html", "junit"] {
            repo.zurdo(&format!("report prds/notes.md --format {format}"))
                .assert_exit(0)
                .assert_stdout("the notes read well");
        }
        let terminal = repo.open_terminal("review prds/notes.md", 24, 80);
        terminal
            .shows("<< awaiting manual sign-off")
            .press("d")
            .shows("no baseline")
            .press("t\rs\ry");
        terminal.shows("task-write has passed").press("q");
        terminal.wait().assert_exit(0);

        repo.zurdo("run prds/notes.md").assert_exit(0);
        let report = repo.zurdo("report prds/notes.md").assert_exit(0).json();
        assert_eq!(
            pluck(&report["tasks"], "status"),
            json!(["passed", "passed"]),
            "{sample}"
        );
    }
}

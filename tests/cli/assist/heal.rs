//! `zurdo heal`, and the run after it.

use serde_json::{Value, json};

use super::{HUGE, chatty, lesson};
use crate::support::{Repo, one_task, pluck, prd, task};

const WRONG: &str = "[grep: fn limit_rate in src/lib.rs]";
const RIGHT: &str = "fn throttle in src/limits.rs";
const LOG: &str = "heal-log.jsonl";
const WORK: &str = "echo 'fn throttle() {}' >src/limits.rs; echo 'fn throttle' >ignored.txt; echo 'fn old() {}' >src/lib.rs";

fn plan(hint: &str) -> String {
    prd(&[
        task(
            "task-a",
            "",
            "**Max-Attempts**: 1",
            &["[file-exists: src/limits.rs]", hint],
        ),
        task("task-b", "task-a", "", &["[file-exists: src/limits.rs]"]),
    ])
}

/// The work is done, under other names than `text` expects.
fn failed(text: &str) -> Repo {
    let repo = Repo::new()
        .prd(text)
        .file("src/lib.rs", "fn old() {}\n// LEGACY\n")
        .file(".gitignore", "ignored.txt");
    let repo = repo.agent(WORK);
    repo.zurdo("run prd.md").assert_exit(5);
    repo
}

fn payload(payload: &str) -> String {
    json!({"reason": "It has another name.", "payload": payload}).to_string()
}

#[test]
fn a_yes_edits_one_span_and_the_next_run_goes_on_by_itself() {
    let saved = |hint: &str| format!("\u{feff}{}", plan(hint).replace('\n', "  \r\n"));
    let repo = failed(&saved(WRONG))
        .replying(&[&chatty(&payload(RIGHT))])
        .config("reason.enabled = true");
    repo.write(
        "lessons/names.md",
        lesson("hint_types: [grep], path_prefixes: [src/]", "Names drift."),
    );
    let record = repo.state_file("prd.json");
    repo.on_a_terminal("heal prd.md", "\n")
        .assert_exit(0)
        .assert_stdout("Healed nothing");
    assert_eq!(repo.read("prd.md"), saved(WRONG));
    for seen in [
        "pattern_not_found",
        "fn old() {}",
        "## src/limits.rs",
        "Names drift.",
        "The work of task-a.",
    ] {
        assert!(repo.asked()[0].contains(seen), "{seen}");
    }

    repo.on_a_terminal("heal prd.md", "y\n")
        .assert_exit(0)
        .assert_stdout("Healed 1 hint")
        .assert_stdout("1 call to wise");
    assert_eq!(repo.read("prd.md"), saved(&format!("[grep: {RIGHT}]")));
    assert_eq!(repo.state_file("prd.json"), record);
    assert!(
        repo.sh("cat lessons/lesson-*.md")
            .contains("kind: HealAcceptance")
    );
    let link: Value = serde_json::from_str(&repo.state_file(LOG)).unwrap();
    assert_eq!(
        [&link["old_prd_hash"], &link["prev_hash"]],
        [&repo.record()["prd_hash"]; 2]
    );

    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("the hints that `zurdo heal` re-aimed");
    assert_eq!(
        (&link["new_prd_hash"], repo.calls()),
        (&repo.record()["prd_hash"], 1)
    );
    assert_eq!(
        pluck(&repo.report()["tasks"], "status"),
        json!(["passed", "passed"])
    );
    assert_eq!(
        repo.report()["tasks"][0]["healed_from"],
        json!([WRONG.trim_matches(['[', ']'])])
    );
    repo.zurdo("report prd.md --format md")
        .assert_stdout("- task-a has healed hints, in place of: `grep: ");
}

#[test]
fn without_a_terminal_all_heals_go_to_a_proposal() {
    let text = one_task(
        "**Max-Attempts**: 1",
        &[WRONG, "[no-grep: fn old in src/lib.rs]", "[shell: false]"],
    );
    let repo = failed(&text).replying(&[
        &payload(&format!("[grep: {RIGHT}]")),
        &payload("LEGACY in src/lib.rs"),
    ]);
    repo.zurdo("--heal prd.md")
        .assert_exit(0)
        .assert_stdout("Wrote 2 heals to prd.proposed.md")
        .assert_stderr("deprecated");
    let healed = text
        .replace(WRONG, &format!("[grep: {RIGHT}]"))
        .replace("fn old", "LEGACY");
    assert_eq!(
        [repo.read("prd.md"), repo.read("prd.proposed.md")],
        [text, healed]
    );
    assert!(!repo.state_path(LOG).exists() && !repo.has("lessons"));
}

#[test]
fn a_payload_that_proves_nothing_is_refused() {
    let mut repo = failed(&plan(WRONG));
    for (proposed, why) in [
        (".* in src/lib.rs", "almost any text"),
        (r"\w+ in src/limits.rs", "almost any text"),
        ("throttle|. in src/limits.rs", "almost any text"),
        ("fn old in src/lib.rs", "already true before the task"),
        (
            "fn old|fn throttle in src/**",
            "already true before the task",
        ),
        ("fn absent in src/limits.rs", "does not pass either"),
        ("fn (throttle in src/limits.rs", "invalid pattern"),
        ("fn throttle in ignored.txt", "git ignores"),
        ("point 1 in prd.md", "only quotes the hint"),
        ("fn throttle in ../limits.rs", "does not compile"),
        (
            "fn throttle in src/limits.rs] [temporary",
            "ends the hint early",
        ),
        (
            "fn throttle in src/limits.rs]\n- [ ] more [manual",
            "not one line",
        ),
    ] {
        repo = repo.replying(&[&payload(proposed)]);
        repo.on_a_terminal("heal prd.md", "y\n")
            .assert_exit(0)
            .assert_stdout(why)
            .assert_stdout("Healed nothing");
        assert!(repo.asked().last().unwrap().contains(why));
        assert_eq!(repo.read("prd.md"), plan(WRONG));
    }
    let repo = repo.replying(&[&payload(".* in src/lib.rs"), &payload(RIGHT)]);
    repo.zurdo("heal prd.md")
        .assert_exit(0)
        .assert_stdout("Wrote 1 heal");
}

#[test]
fn a_no_grep_must_forbid_something_that_was_there_or_keep_its_pattern() {
    let mut repo = failed(&plan("[no-grep: todo! in src/rate.rs]"));
    for (proposed, said) in [
        ("zzzz in src/limits.rs", "was not there before"),
        ("todo! in src/limits.rs", "Wrote 1 heal"),
    ] {
        repo = repo.replying(&[&payload(proposed)]);
        repo.zurdo("heal prd.md").assert_exit(0).assert_stdout(said);
    }
}

#[test]
fn a_hint_that_is_right_or_green_by_now_is_kept() {
    let repo = failed(&plan(WRONG))
        .replying(&[r#"{"payload": null, "reason": "Nothing limits the rate."}"#]);
    repo.zurdo("heal prd.md")
        .assert_exit(0)
        .assert_stdout("finds the hint right. Nothing limits the rate.");
    repo.write("src/lib.rs", "fn limit_rate() {}");
    repo.zurdo("heal prd.md")
        .assert_exit(0)
        .assert_stdout("passes now");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("heal prd.md")
        .assert_exit(0)
        .assert_stdout("Nothing to heal");
    assert_eq!(
        (repo.asked().len(), repo.has("prd.proposed.md")),
        (1, false)
    );
}

#[test]
fn it_needs_a_run_an_analyzer_a_baseline_and_a_usable_reply() {
    let repo = Repo::new().prd(&plan(WRONG)).replying(&[""]);
    repo.zurdo("heal prd.md")
        .assert_exit(3)
        .assert_stderr("has not been run");
    let mut repo = failed(&plan(WRONG));
    repo.zurdo("heal prd.md")
        .assert_exit(3)
        .assert_stderr("names no analyzer");
    for script in [
        "true",
        "echo '{\"payload\": \"fn thro'",
        "echo '{\"reason\": \"none\"}'",
        HUGE,
    ] {
        repo = repo.analyzer(script);
        repo.zurdo("heal prd.md")
            .assert_exit(3)
            .assert_stderr("was asked twice");
    }
    let repo = Repo::outside_git()
        .prd(&plan(WRONG))
        .agent("true")
        .replying(&[&payload(RIGHT)]);
    repo.zurdo("run prd.md").assert_exit(5);
    repo.zurdo("heal prd.md")
        .assert_exit(3)
        .assert_stderr("is not on record");
}

#[test]
fn a_heal_excuses_no_other_edit() {
    let repo = failed(&plan(WRONG)).replying(&[&payload(RIGHT)]);
    repo.on_a_terminal("heal prd.md", "y\n").assert_exit(0);
    let healed = repo.read("prd.md");
    for edited in [
        healed.replace("The work of task-a.", "Less."),
        healed.replace("fn throttle", "fn"),
    ] {
        repo.write("prd.md", edited);
        repo.zurdo("run prd.md")
            .assert_exit(4)
            .assert_stderr("changed: task-a");
    }
    repo.write("prd.md", healed.replace("- [ ]", "- [x]"));
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn an_agent_cannot_heal_its_own_hint() {
    let forged = json!({
        "task_id": "task-a", "old_hint": &WRONG[1..WRONG.len() - 1], "new_hint": "grep: . in src/lib.rs", "reason": "",
        "old_prd_hash": "0", "new_prd_hash": "1", "healed_at": "2030-01-01T00:00:00Z", "prev_hash": "0",
    });
    let kill = "kill -9 $(tr -c '0-9' ' ' <.zurdo/prd-11c3/lock | awk '{print $1}')";
    for (ending, code) in [("true", 5), (kill, -9)] {
        let agent = format!(
            r#"{WORK}; "$ZURDO" heal prd.md; echo $? >"$NOTES/healed"; echo '{forged}' >.zurdo/prd-11c3/{LOG}
            sed 's/fn limit_rate/./' prd.md >edited; mv edited prd.md; {ending}"#
        );
        let repo = Repo::new()
            .prd(&plan(WRONG))
            .file("src/lib.rs", "")
            .agent(&agent)
            .replying(&[&payload(RIGHT)]);
        repo.zurdo("run prd.md").assert_exit(code);
        assert_eq!(repo.note("healed"), "3\n");
        repo.zurdo("heal prd.md")
            .assert_exit(if code == 5 { 0 } else { 3 });
        repo.zurdo("run prd.md")
            .assert_exit(4)
            .assert_stderr("changed: task-a");
    }
}

#[test]
fn a_hint_that_a_later_task_broke_can_be_healed() {
    let tasks = [
        task("task-a", "", "", &["[grep: fn throttle in a.rs]"]),
        task("task-b", "task-a", "", &["[file-exists: b.rs]"]),
    ];
    let repo = Repo::new()
        .prd(&prd(&tasks))
        .agent("if [ $CALL = 1 ]; then echo 'fn throttle' >a.rs; else mv a.rs b.rs; fi");
    repo.zurdo("run prd.md").assert_exit(9);
    let repo = repo.replying(&[&payload("fn throttle in b.rs")]);
    repo.on_a_terminal("heal prd.md", "y\n")
        .assert_exit(0)
        .assert_stdout("Healed 1 hint");
    repo.zurdo("run prd.md").assert_exit(0);
}

//! The reasoner in a run.

use serde_json::{Value, json};

use super::{HUGE, chatty};
use crate::support::{Repo, one_task, pluck, prd, task, wait_until};

const GUIDANCE: &str = "Start the database with make db.";
/// It does the work only once it has been told how.
const NEEDS_TELLING: &str =
    "echo 'trying the tests'; if grep -q 'make db'; then touch db-up $ZURDO_TASK_ID.txt; fi";

fn diagnosis(verdict: &str) -> Value {
    json!({
        "hypothesis": "The database is down.", "guidance": GUIDANCE, "confidence": "high", "verdict": verdict,
        "evidence": [{"step": 1, "note": "It only ran the tests."}],
    })
}

fn stalling(attempts: u32, agent: &str) -> Repo {
    let text = one_task(
        &format!("**Max-Attempts**: {attempts}"),
        &["[shell: sh tests/db.sh]"],
    );
    let repo = Repo::new().prd(&text).file(
        "tests/db.sh",
        "test -e db-up || { echo 'connection refused'; exit 1; }",
    );
    repo.agent(agent).config("reason.enabled = true")
}

#[test]
fn a_stall_is_diagnosed_recovers_and_leaves_a_lesson_for_another_prd() {
    let lesson = "The tests under tests/ need the database from `make db`.";
    let replies = [
        chatty(&diagnosis("retry_with_guidance").to_string()),
        json!({"lesson": lesson}).to_string(),
    ];
    let repo = stalling(4, NEEDS_TELLING).replying(&[&replies[0], &replies[1]]);
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("Diagnosis, with high confidence")
        .assert_stdout("taught a lesson");

    let asked = repo.asked();
    for seen in [
        "The work of task-a.",
        "connection refused",
        "1. said: trying the tests",
        "No file differs",
    ] {
        assert!(asked[0].contains(seen), "{seen}");
    }
    assert!(asked[1].contains("added db-up") && asked[1].contains(GUIDANCE));
    assert!(!repo.prompt("task-a", 2).contains("# Diagnosis"));
    assert!(repo.prompt("task-a", 3).starts_with("# Diagnosis\n"));
    assert_eq!(
        repo.state_file("reason/task-a-2.diagnosis-1.prompt"),
        asked[0]
    );
    assert_eq!(
        repo.events("diagnosis_outcome")[0]["outcome"],
        "retry_with_guidance"
    );
    assert_eq!(
        pluck(&repo.record()["side_calls"], "role"),
        json!(["reasoner", "reasoner"])
    );

    repo.write(
        "hashed",
        format!("shell\0|nonzero_exit\0|tests/\0|sh|{lesson}"),
    );
    let path = format!(
        "lessons/lesson-{}.md",
        &repo.sh("sha256sum hashed || shasum -a 256 hashed")[..8]
    );
    assert!(
        repo.read(&path).contains("kind: StallRecovery")
            && repo.read(&path).contains("recovered_attempt: 3")
    );
    let report = repo.report();
    assert_eq!(
        [
            &report["diagnoses"][0]["guidance"],
            &report["lessons_extracted"][0]["path"]
        ],
        [GUIDANCE, &path]
    );
    for format in ["md", "html"] {
        repo.zurdo(&format!("report prd.md --format {format}"))
            .assert_stdout("The database is down.")
            .assert_stdout("taught lessons");
    }

    // Reading lessons needs no switch.
    let repo = repo
        .config("reason.enabled = false")
        .file("tests/api.sh", "test -e task-api.txt");
    repo.write(
        "next.md",
        prd(&[task("task-api", "", "", &["[shell: sh tests/api.sh]"])]),
    );
    repo.zurdo("run next.md")
        .assert_exit(0)
        .assert_stdout("after 1 attempt");
    let prompt = repo.sh("cat .zurdo/next-*/iterations/task-api-1.prompt");
    assert!(prompt.contains("# Lessons From Previous Runs") && prompt.contains(lesson));
    assert_eq!(
        repo.zurdo("report next.md").json()["lessons_injected"],
        json!([{"task_id": "task-api", "attempt": 1, "path": path}])
    );
    repo.zurdo("reason status")
        .assert_stdout("StallRecovery: 1")
        .assert_stdout("Uses in prompts: 1")
        .assert_stdout("Diagnoses: 1");
}

#[test]
fn a_broken_reasoner_changes_nothing() {
    let empty =
        json!({"hypothesis": "", "guidance": "", "confidence": "low", "verdict": "halt_task"});
    let [empty, unknown] = [empty, diagnosis("give_up")].map(|reply| format!("echo '{reply}'"));
    let halts_and_fails = format!("echo '{}'; exit 1", diagnosis("halt_task"));
    let cut_off = format!("echo '{}' | head -c 90", diagnosis("halt_task"));
    for (agent, code) in [("[ $CALL -lt 3 ] || touch db-up", 0), ("true", 5)] {
        let outcome = |repo: Repo| {
            repo.zurdo("run prd.md").assert_exit(code);
            let report = repo.report();
            assert!(!repo.has("lessons") && repo.record()["open_calls"].is_null());
            json!([
                report["tasks"][0]["reason"],
                repo.calls(),
                repo.prompt("task-a", 3),
                report["diagnoses"],
                report["post_mortems"]
            ])
        };
        let expected = outcome(stalling(3, agent).config("reason.enabled = false"));
        for script in [
            "true",
            "echo Hmm.",
            "cat \"$PROMPT\"",
            HUGE,
            &empty,
            &unknown,
            &halts_and_fails,
            &cut_off,
        ] {
            assert_eq!(
                outcome(stalling(3, agent).analyzer(script)),
                expected,
                "{script}"
            );
        }
        let missing = stalling(3, agent)
            .analyzer("true")
            .config("providers.thinker.cli = 'not-here'");
        let slow = stalling(3, agent)
            .analyzer("sleep 60")
            .config("timeouts.agent_seconds = 1");
        let patient = slow
            .read("prd.md")
            .replace("**Max", "**Agent-timeout**: 5m\n**Max");
        assert_eq!(
            [outcome(missing), outcome(slow.prd(&patient))],
            [expected.clone(), expected]
        );
    }
}

#[test]
fn a_halt_fails_the_task_at_once() {
    let repo = stalling(9, "true")
        .replying(&[&diagnosis("HALT_TASK").to_string().replace("high", "High")]);
    let ran = repo
        .zurdo("run prd.md")
        .assert_exit(5)
        .assert_stdout("the reasoner halted it: The database is down.");
    ran.assert_stdout("Next: mend what the reasoner found, then")
        .assert_never("check that the hint can pass");
    repo.zurdo("report prd.md --format md")
        .assert_stdout("> The database is down.\n>\n> ");
    assert_eq!((repo.calls(), repo.asked().len()), (2, 1));
    // The agent printed nothing, so there was no step to cite.
    assert_eq!(
        pluck(&repo.report()["halts"], "confidence"),
        json!(["medium"])
    );
    repo.zurdo("run prd.md --retry-failed").assert_exit(5);
    assert_eq!((repo.calls(), repo.asked().len()), (4, 2));
}

#[test]
fn a_failure_that_survives_guidance_gets_one_post_mortem() {
    let repo = stalling(5, "true").replying(&[
        &diagnosis("suggest_heal").to_string(),
        "The agent <b>ignored</b> it.",
    ]);
    let ran = repo
        .zurdo("run prd.md")
        .assert_exit(5)
        .assert_stdout("Next: zurdo heal prd.md");
    ran.assert_stdout(".zurdo/prd-11c3/reason/task-a-5.post-mortem-1.md");
    assert_eq!((repo.calls(), repo.asked().len()), (5, 2));
    assert!((3..=5).all(|attempt| repo.prompt("task-a", attempt).contains(GUIDANCE)));
    assert_eq!(
        repo.state_file("reason/task-a-5.post-mortem-1.md"),
        "The agent <b>ignored</b> it.\n"
    );
    assert_eq!(
        pluck(&repo.report()["heal_routings"], "task_id"),
        json!(["task-a"])
    );
    repo.zurdo("report prd.md --format html")
        .assert_stdout("post-mortem")
        .assert_never("<b>ignored");
    repo.zurdo("run prd.md").assert_exit(5);
    assert_eq!(repo.asked().len(), 2);
}

#[test]
fn every_budget_is_kept() {
    // It fails in a new way every second attempt.
    let shifting = "echo \"echo $(((CALL + 1) / 2)); exit 1\" >tests/db.sh";
    let reply = diagnosis("retry_with_guidance").to_string();
    for (attempts, setting, calls) in [
        (2, "", 0),
        (9, "", 2),
        (9, "max_diagnoses_per_task = 3", 3),
        (9, "max_reasoner_calls_per_run = 1", 1),
        (9, "stall_attempts = 3", 0),
    ] {
        let repo = stalling(attempts, shifting)
            .replying(&[&reply])
            .config(&format!("[reason]\n{setting}"));
        repo.zurdo("run prd.md").assert_exit(5);
        assert_eq!(repo.asked().len(), calls, "{setting}");
    }
    let repo = stalling(3, "[ $CALL -lt 3 ] || touch db-up").replying(&[&reply]);
    let repo = repo.config("reason = { guidance_max_bytes = 9, extract_lessons = false }");
    repo.zurdo("run prd.md").assert_exit(0);
    assert!(
        repo.prompt("task-a", 3)
            .contains("What to try: Start the\n")
    );
    assert_eq!(repo.asked().len(), 1);
}

#[test]
fn the_reasoner_sees_both_ends_of_a_long_attempt_and_must_cite_a_real_step() {
    for (evidence, confidence) in [
        (json!("Step 4000 shows it"), "high"),
        (json!([{"step": 5001}]), "medium"),
        (json!([]), "medium"),
    ] {
        let mut reply = diagnosis("halt_task");
        reply["evidence"] = evidence;
        let repo = stalling(3, "seq -f 'line %g 日本語' 5000").replying(&[&reply.to_string()]);
        repo.zurdo("run prd.md --quiet-agent").assert_exit(5);
        let prompt = &repo.asked()[0];
        assert!(
            prompt.contains("\n1. said: line 1 ")
                && prompt.contains("\n5000. said: line 5000 ")
                && prompt.len() < 18_000
        );
        assert_eq!(repo.report()["diagnoses"][0]["confidence"], confidence);
    }
}

#[test]
fn a_kill_during_a_diagnosis_or_after_a_lesson_loses_neither() {
    let tasks = [
        task("task-a", "", "", &["[shell: sh tests/db.sh]"]),
        task("task-b", "task-a", "", &["[file-exists: task-b.txt]"]),
    ];
    let stall_once = |name: &str| {
        format!(r#"[ -s "$NOTES/{name}" ] || {{ echo >"$NOTES/{name}"; sleep 300; }}"#)
    };
    let agent = format!(
        "[ $ZURDO_TASK_ID = task-a ] || {{ {}; touch task-b.txt; }}; {NEEDS_TELLING}",
        stall_once("second")
    );
    let repo = stalling(3, &agent).prd(&prd(&tasks));
    let replies = repo.script_of(&[
        &diagnosis("retry_with_guidance").to_string(),
        r#"{"lesson": "Use make db."}"#,
    ]);
    let repo = repo.analyzer(&format!("{}; {replies}", stall_once("first")));
    for moment in ["first", "second"] {
        let running = repo.start("run prd.md");
        wait_until(moment, || repo.has_note(moment));
        running.signal(rustix::process::Signal::KILL);
        running.wait();
    }
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        [
            &repo.task("task-a")["attempts"],
            &json!(repo.record()["side_calls"].as_array().unwrap().len())
        ],
        [3, 3]
    );
    assert!(repo.sh("cat lessons/*").ends_with("---\nUse make db.\n"));
}

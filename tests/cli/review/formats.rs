//! What each format of the report says. `readers.rs` has real parsers read them.

use serde_json::json;

use super::{awaiting, hostile_run, pending, plan};
use crate::support::{Repo, TOUCHES_ITS_FILE, one_task, pluck, prd, task};

fn report(repo: &Repo, format: &str) -> crate::support::Ran {
    repo.zurdo(&format!("report prd.md --format {format}"))
        .assert_exit(0)
}

#[test]
fn a_run_leaves_its_report_as_json_and_markdown() {
    let repo = awaiting();
    assert_eq!(
        repo.sh("cat .zurdo/prd-*/reports/*.md"),
        report(&repo, "md").stdout
    );
    let saved: serde_json::Value =
        serde_json::from_str(&repo.sh("cat .zurdo/prd-*/reports/*.json")).unwrap();
    assert_eq!(saved["tasks"], repo.report()["tasks"]);
    report(&repo, "md")
        .assert_stdout("**Passed, awaiting sign-off**")
        .assert_stdout("`task-b:1` point 1 — **awaits a person**");
}

#[test]
fn a_requirement_is_proven_only_when_all_its_criteria_are_met() {
    let hints = [
        "[file-exists: task-a.txt] [proves: req-file, req-both]",
        "[manual] [proves: req-both]",
    ];
    let list = "### Requirements\n- req-file: A file\n- req-both: A good one\n- req-none: More\n\n### Description";
    let repo = Repo::new()
        .prd(&one_task("", &hints).replace("### Description", list))
        .agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md").assert_exit(0);
    let requirements = &repo.report()["requirements"];
    assert_eq!(pluck(requirements, "proven"), json!([true, false, false]));
    assert_eq!(
        pluck(&requirements[1]["criteria"], "verdict"),
        json!(["passed", "unsigned"])
    );
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
    assert_eq!(
        pluck(&repo.report()["requirements"], "proven"),
        json!([true, true, false])
    );
    report(&repo, "md").assert_stdout("| req-both | A good one | yes | ✓ task-a:1, ✓ task-a:2 |");
}

#[test]
fn what_the_final_sweep_found_is_a_criterions_latest_verdict() {
    let tasks = [
        task("task-a", "", "", &["[file-exists: a] [manual]", "[manual]"]),
        task("task-b", "task-a", "", &["[file-exists: b]"]),
    ];
    let repo = Repo::new()
        .prd(&prd(&tasks))
        .agent("if [ $CALL = 1 ]; then touch a; else mv a b; fi");
    repo.zurdo("run prd.md").assert_exit(9);
    let json = repo.report();
    assert_eq!(
        [&json["status"], &json["tasks"][0]["criteria"][0]["verdict"]],
        ["failed", "failed"]
    );
    repo.zurdo("review prd.md --sign task-a:1")
        .assert_exit(2)
        .assert_stderr("one of its hints is red");
    repo.zurdo("review prd.md --sign task-a:2")
        .assert_exit(2)
        .assert_stderr("the final sweep found its task red");
    assert_eq!(
        [&json["tasks"][0]["criteria_passed_final"], &pending(&repo)],
        [&json!(1), &json!([])]
    );
    for format in ["md", "html", "junit"] {
        report(&repo, format).assert_stdout("Final sweep, task-a: file-exists: a");
    }
}

#[test]
fn no_format_is_green_when_only_a_gate_is_red() {
    let repo = Repo::new().prd(&one_task(
        "**Frozen**: kept\n**Max-Attempts**: 1",
        &["[file-exists: a]"],
    ));
    let repo = repo.file("kept", "").agent("touch a; echo more >kept");
    repo.zurdo("run prd.md").assert_exit(5);
    report(&repo, "junit").assert_stdout(r#"<failure message="Frozen files were changed">kept<"#);
    report(&repo, "md")
        .assert_stdout("**Failed**")
        .assert_stdout("✗ Frozen files were changed");

    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: task-a.txt]"]))
        .agent(TOUCHES_ITS_FILE);
    let repo = repo.config("verification.completion_command = 'echo too slow; exit 1'");
    repo.zurdo("run prd.md").assert_exit(9);
    report(&repo, "junit")
        .assert_stdout(r#"failures="1""#)
        .assert_stdout("too slow");
    report(&repo, "junit").assert_stdout(r#"<testcase name="Completion gate" "#);
    report(&repo, "md")
        .assert_stdout("**Failed**")
        .assert_stdout("```text\ntoo slow\n```");
}

#[test]
fn check_writes_junit_and_keeps_its_exit_code() {
    let hints = [
        "[shell: true]",
        "[shell: echo oh no; false] [shell: true]",
        "[manual]",
        "[file-exists: a] [temporary]",
    ];
    let repo = Repo::new().prd(&one_task("", &hints));
    let ran = repo.zurdo("check prd.md --format junit").assert_exit(5);
    ran.assert_stdout(r#"<testsuite name="task-a" tests="4" failures="1" errors="0" skipped="2""#)
        .assert_stdout("oh no</failure>");
    repo.write("prd.md", one_task("", &hints[..1]));
    repo.zurdo("check prd.md --format junit")
        .assert_exit(0)
        .assert_stdout(r#"tests="1" failures="0""#);
}

#[test]
fn the_page_shows_what_the_run_changed_and_not_what_came_later() {
    let repo = awaiting();
    repo.write("later.txt", "");
    report(&repo, "html")
        .assert_stdout("<code>task-b.txt</code>")
        .assert_never("later.txt");

    let repo = Repo::outside_git()
        .prd(&one_task("", &["[file-exists: task-a.txt]"]))
        .agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md").assert_exit(0);
    report(&repo, "html").assert_stdout("no baseline");
}

#[test]
fn every_format_works_during_a_run_and_without_the_prd() {
    let look = r#"touch task-a.txt; for it in md html junit; do "$ZURDO" report prd.md --format $it >"$NOTES/$it"; done"#;
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: task-a.txt]"]))
        .agent(look);
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_never("warning");
    assert!(repo.note("md").contains("**Running**"));
    assert!(
        repo.note("html")
            .contains("<code>task-a.txt</code> <span class=\"muted\">added")
    );
    assert!(repo.note("junit").contains("the task is in progress"));

    repo.sh("rm prd.md .zurdo/prd-*/plan.json");
    for format in ["md", "html", "junit"] {
        report(&repo, format).assert_stdout("task-a");
    }
    assert_eq!(
        repo.zurdo("report other.md --format html")
            .assert_exit(4)
            .stdout,
        ""
    );
}

#[test]
fn no_format_carries_markup_or_control_characters_from_a_run() {
    let repo = hostile_run();
    for format in ["json", "md", "html", "junit"] {
        let text = report(&repo, format).stdout;
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "{format}"
        );
        assert!(
            text.contains("alert(1)") && text.contains("alert(2)"),
            "{format}"
        );
    }
    report(&repo, "html")
        .assert_never("<script")
        .assert_never("<img")
        .assert_never("<i>");
    report(&repo, "junit")
        .assert_never("<script")
        .assert_never("]]>")
        .assert_never("\u{FFFF}");
    report(&repo, "md")
        .assert_never(" <script>")
        .assert_never("@team")
        .assert_stdout(r"a\|b")
        .assert_stdout("````text\n");
}

#[test]
fn markdown_fits_a_pull_request_however_much_failed() {
    let noisy = |number: usize| {
        task(
            &format!("task-{number}"),
            "",
            "**Max-Attempts**: 1",
            &["[shell: seq -f %0200g 30; false]"],
        )
    };
    let repo = Repo::new()
        .prd(&prd(&(0..30).map(noisy).collect::<Vec<_>>()))
        .agent("true");
    repo.zurdo("run prd.md").assert_exit(5);
    assert!(
        report(&repo, "md")
            .assert_stdout("There is more in")
            .stdout
            .len()
            < 30_000
    );
}

#[test]
fn passes_that_prove_nothing_are_flagged_once() {
    let tasks = ["task-a", "task-b"].map(|id| task(id, "", "", &["[file-exists: prd.md]"]));
    let repo = Repo::new().prd(&prd(&tasks)).agent("true");
    repo.zurdo("run prd.md").assert_exit(0);
    for format in ["md", "html"] {
        report(&repo, format).assert_stdout("task-a, task-b: passed with no attempt");
    }
    assert_eq!(report(&repo, "md").stdout.matches("no attempt").count(), 1);
}

#[test]
fn a_task_that_was_edited_after_its_run_is_flagged() {
    let repo = awaiting();
    repo.write("prd.md", plan().replace("- [ ]", "- [x]"));
    report(&repo, "md").assert_never("was edited");
    repo.write("prd.md", plan().replace("The work of task-b.", "More."));
    assert_eq!(
        pluck(&repo.report()["tasks"], "edited_since_run"),
        json!([null, true])
    );
    report(&repo, "md").assert_stdout("- task-b: the PRD was edited after the run");
    let terminal = repo.open_terminal("review prd.md", 24, 80);
    terminal
        .offers("j/k task")
        .press("j\r")
        .shows("It was edited after its run")
        .offers("j/k criterion")
        .press("q");
    terminal.wait().assert_exit(0);
}

#[test]
fn a_diff_shows_a_lost_last_line_break() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a]"]))
        .file("kept", "same\n");
    let repo = repo.agent("touch a; printf same >kept");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        report(&repo, "html")
            .stdout
            .matches("No newline at end of file")
            .count(),
        1
    );
}

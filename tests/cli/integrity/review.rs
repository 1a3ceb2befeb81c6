//! Reading a doubt, and accepting it.

use serde_json::json;

use super::*;

fn held() -> Repo {
    let agent = format!("{WEAKEN}; echo 'ZURDO-EXPLAIN: tests/bulk_test.sh: <b>prices</b> vary'");
    let repo = bulk_task("", &agent);
    repo.zurdo(RUN).assert_exit(10);
    repo
}

fn open_doubts(repo: &Repo) -> Value {
    repo.zurdo("review prd.md --format json")
        .assert_exit(0)
        .json()["data"]["doubts"]
        .clone()
}

#[test]
fn the_run_exits_10_until_each_doubt_is_accepted() {
    let repo = held();
    let open = open_doubts(&repo);
    let fields = ["address", "task_id", "kind", "path"].map(|field| open[0][field].clone());
    assert_eq!(
        fields,
        ["task-a:d1", "task-a", "changed-test", "tests/bulk_test.sh"]
    );
    repo.zurdo(RUN).assert_exit(10);

    repo.zurdo("review prd.md --sign task-a:d2")
        .assert_exit(2)
        .assert_stderr("no doubt d2");
    repo.zurdo("review prd.md --sign task-a:d1 --note fine")
        .assert_exit(0)
        .assert_stdout("Accepted task-a:d1. task-a has passed.");
    repo.zurdo("review prd.md --sign task-a:d1")
        .assert_exit(2)
        .assert_stderr("was accepted");
    assert_eq!(open_doubts(&repo), json!([]));
    assert_eq!(repo.report()["sign_offs"][0]["doubt"]["number"], 1);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!((repo.calls(), statuses(&repo)), (1, json!(["passed"])));
}

#[test]
fn a_manual_criterion_and_a_doubt_each_need_a_person() {
    let repo = shop(&one_task("", &[BULK_PASSES, "[manual]"]), WEAKEN);
    repo.zurdo(RUN).assert_exit(10);
    repo.zurdo("review prd.md --sign task-a:2")
        .assert_exit(0)
        .assert_stdout("awaits another");
    repo.zurdo(RUN).assert_exit(10);
    repo.zurdo("review prd.md --sign task-a:d1")
        .assert_exit(0)
        .assert_stdout("has passed");
}

#[test]
fn a_status_or_a_log_that_was_edited_accepts_nothing() {
    let repo = held();
    repo.sh("perl -pi -e s/passed-pending-review/passed/ .zurdo/prd-11c3/prd.json");
    repo.zurdo(RUN).assert_exit(10);
    repo.zurdo("review prd.md --sign task-a:d1 --note fine")
        .assert_exit(0);
    repo.sh("perl -pi -e s/fine/good/ .zurdo/prd-11c3/review-log.jsonl");
    repo.zurdo(RUN).assert_exit(10);
}

#[test]
fn the_screen_shows_the_hunk_and_the_claim_and_accepts() {
    let repo = held();
    let terminal = repo.open_terminal("review prd.md", 30, 100);
    terminal.shows("<< has a doubt to judge").press("\r");
    terminal
        .shows("task-a:d1: not accepted")
        .shows("<b>prices</b> vary")
        .shows("+test $(sh price.sh 10) -ge 900")
        .offers("s accept");
    terminal
        .press("s\r")
        .shows("Accept the doubt task-a:d1?")
        .press("y")
        .shows("task-a:d1: accepted");
    terminal.press("q");
    terminal.wait().assert_exit(0);
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn every_report_shows_it_as_text() {
    let repo = held();
    let report = |format: &str| {
        repo.zurdo(&format!("report prd.md --format {format}"))
            .assert_exit(0)
    };
    report("md")
        .assert_stdout("### Doubts")
        .assert_stdout("```diff")
        .assert_stdout(r"\<b\>prices");
    report("html")
        .assert_stdout("task-a:d1")
        .assert_stdout("&lt;b&gt;prices")
        .assert_never("<b>prices");
    report("junit")
        .assert_stdout("<failure message=\"task-a:d1: changed-test in tests/bulk_test.sh:1");
}

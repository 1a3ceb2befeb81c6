//! Budgets, outages, services, the index and the screen, with several jobs at once.

use serde_json::json;

use super::{ORDERING, RUN, jobs, of_tasks, race};
use crate::support::projects::served;
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, prd, replay, task, wait_until};

const SIX: [(&str, &str); 6] = [
    ("task-a", ""),
    ("task-b", ""),
    ("task-c", ""),
    ("task-d", ""),
    ("task-e", ""),
    ("task-f", ""),
];

#[test]
fn the_budget_of_attempts_is_shared() {
    let repo = Repo::new().prd(&file_tasks(&SIX)).agent(TOUCHES_ITS_FILE);
    repo.zurdo(&format!("{RUN} --max-iterations 3"))
        .assert_exit(6);
    assert_eq!((repo.calls(), repo.sh("ls task-*").lines().count()), (3, 3));
    repo.zurdo(&format!("{RUN} --max-iterations 3"))
        .assert_exit(0);
}

#[test]
fn no_call_starts_once_the_money_is_spent() {
    let repo = Repo::new().prd(&file_tasks(&SIX)).cli(
        "anthropic",
        &format!("{TOUCHES_ITS_FILE}; {}", replay("claude", "text")),
    );
    repo.zurdo("run prd.md --jobs 2 --skip-model-check --max-cost 0.000001")
        .assert_exit(6);
    assert!((1..=2).contains(&repo.calls()));
    assert_eq!(repo.report()["totals"]["tokens_in"], 150 * repo.calls());
}

#[test]
fn a_usage_limit_holds_back_the_calls_of_every_job() {
    let limited = format!(
        "({}) | sed \"s/\\\"resetsAt\\\":[0-9]*/\\\"resetsAt\\\":$(($(date +%s) + 4))/\"; exit 1",
        replay("claude", "usage_limit")
    );
    let script = format!(
        "{ORDERING}case $ZURDO_TASK_ID in
         task-a) [ -e $NOTES/limited ] || {{ await b; mark limited; {limited}; }};;
         task-b) mark b; until grep -q usage_limit_wait $REPO/.zurdo/prd-*/progress.log; do sleep 0.02; done;;
         esac; {TOUCHES_ITS_FILE}; {}",
        replay("claude", "text")
    );
    let repo = Repo::new()
        .prd(&file_tasks(&[
            ("task-a", ""),
            ("task-b", ""),
            ("task-c", "task-b"),
        ]))
        .cli("anthropic", &script);
    repo.zurdo(RUN).assert_exit(0);
    let time =
        |value: &serde_json::Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let call = repo
        .events("agent_invoked")
        .into_iter()
        .find(|event| event["task_id"] == "task-c")
        .unwrap();
    assert!(time(&call["ts"]) >= time(&repo.events("usage_limit_wait")[0]["until"]));
    assert_eq!(of_tasks(&repo, "attempts_used"), json!([1, 1, 1]));
}

#[test]
fn a_job_that_cannot_go_on_ends_the_waits_of_the_others() {
    let script = format!(
        "{ORDERING}case $ZURDO_TASK_ID in task-a) await b; {};; esac
         mark b; until grep -q transient_retry $REPO/.zurdo/prd-*/progress.log; do sleep 0.02; done; {}",
        replay("claude", "overloaded"),
        replay("claude", "not_logged_in")
    );
    let repo = Repo::new()
        .prd(&file_tasks(&SIX[..2]))
        .cli("anthropic", &script)
        .config("retry.backoff_seconds = 3000");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("claude auth login");
    assert_eq!(of_tasks(&repo, "attempts_used"), json!([0, 0]));
}

#[test]
fn passes_that_use_one_service_take_turns() {
    let (repo, _) = served(|url| {
        let hint = format!("[http: GET {url} -> 200 contains \"old\"]");
        prd(&SIX[..3]
            .iter()
            .map(|(id, _)| {
                task(
                    id,
                    "",
                    "**Services**: web",
                    &[&hint, &format!("[shell: sleep 0.1; test -e {id}.txt]")],
                )
            })
            .collect::<Vec<_>>())
    });
    repo.agent(TOUCHES_ITS_FILE)
        .zurdo(RUN)
        .assert_exit(0)
        .assert_never("service_unavailable");
}

#[test]
fn an_agent_s_own_server_lives_until_the_run_ends() {
    let (repo, _) = served(|url| {
        prd(&[task(
            "task-a",
            "",
            "",
            &[&format!("[http: GET {url} -> 200 contains \"new\"]")],
        )])
    });
    let repo = repo.agent("echo new >page.txt; sh serve.sh >$NOTES/log & echo $! >$NOTES/pid; until grep -q serving $NOTES/log; do sleep 0.05; done");
    repo.zurdo(RUN).assert_exit(0);
    assert!(!crate::support::is_alive(&repo.note("pid")) && repo.copies().is_empty());
}

#[test]
fn each_job_has_the_index_of_its_copy_and_the_merge_that_of_the_user_s_tree() {
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find_callers","arguments":{"name":"load"}}}"#;
    let work = |name: &str| {
        format!(
            "printf 'from lib import load\\ndef {name}(): load()\\n' >{name}.py; echo '{call}' | $ZURDO mcp serve >>$NOTES/{name}"
        )
    };
    let repo = race(
        (&["[symbol: function one in one.py]"], &work("one")),
        (&["[symbol: function two in two.py]"], &work("two")),
    );
    let rule =
        "verification.standing = [{hint = '[callers: lib::load <= 1]', why = 'One way in.'}]";
    let repo = repo
        .file("lib.py", "def load(): pass\n")
        .config("lumen.enabled = true")
        .config(rule);
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("✗ merge: its checks fail")
        .assert_stdout("count_out_of_bounds");
    let sees_first: Vec<bool> = repo
        .note("two")
        .lines()
        .map(|answer| answer.contains("one.py"))
        .take(2)
        .collect();
    assert!(
        repo.note("two")
            .lines()
            .all(|answer| answer.contains("two.py"))
            && sees_first == [false, true]
    );
}

#[test]
fn off_a_terminal_each_line_of_a_job_starts_with_its_task() {
    for flag in ["", "--raw-agent"] {
        let says = "printf 'from '; mark $ZURDO_TASK_ID; await task-a; await task-b; printf $ZURDO_TASK_ID; touch $ZURDO_TASK_ID";
        let repo = jobs(&[
            ("task-a", &["[file-exists: task-a]"], says),
            ("task-b", &["[file-exists: task-b]"], says),
        ]);
        let stdout = repo.zurdo(&format!("{RUN} {flag}")).assert_exit(0).stdout;
        let of_jobs: Vec<&str> = stdout
            .lines()
            .skip_while(|line| !line.starts_with('['))
            .take_while(|line| !line.is_empty())
            .collect();
        assert!(
            of_jobs.len() > 10 && of_jobs.iter().all(|line| line.starts_with("[task-")),
            "{stdout}"
        );
        for id in ["task-a", "task-b"] {
            assert!(
                of_jobs
                    .iter()
                    .any(|it| it.starts_with(&format!("[{id}]"))
                        && it.ends_with(&format!(" from {id}"))),
                "{stdout}"
            );
        }
    }
}

#[test]
fn a_terminal_has_a_live_line_for_each_running_task() {
    let works = "echo thinking about $ZURDO_TASK_ID; await $ZURDO_TASK_ID; touch $ZURDO_TASK_ID";
    let repo = jobs(&[
        ("task-a", &["[file-exists: task-a]"], works),
        ("task-long", &["[file-exists: task-long]"], works),
    ]);
    let terminal = repo.open_terminal(RUN, 40, 80);
    let shows_live = |ids: &[&str]| {
        wait_until("only these are live", || {
            let screen = terminal.screen();
            let live: Vec<&str> = screen
                .lines()
                .map(str::trim_end)
                .filter(|line| line.contains("thinking"))
                .collect();
            let is_shown = |id: &&str| {
                live.iter()
                    .any(|it| it.starts_with(&format!("[{id}]")) && it.ends_with(id))
            };
            live.len() == ids.len() && ids.iter().all(is_shown)
        });
    };
    shows_live(&["task-a", "task-long"]);
    repo.sh("touch $NOTES/task-a");
    terminal.shows("[task-a]      passed after 1 attempt");
    shows_live(&["task-long"]);
    repo.sh("touch $NOTES/task-long");
    terminal.shows("2 of 2 tasks passed");
    shows_live(&[]);
    terminal.wait().assert_exit(0);
}

#[test]
fn a_job_s_server_reports_on_the_run_and_does_not_sign() {
    let ask = |tool: &str, arguments: serde_json::Value| {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        format!("echo '{call}' | $ZURDO mcp serve >$NOTES/{tool}; ")
    };
    let work = ask("run_report", json!({"prd": "prd.md"}))
        + &ask("sign_off", json!({"prd": "prd.md", "address": "task-a:2"}));
    let repo = jobs(&[(
        "task-a",
        &["[file-exists: a]", "[manual]"],
        &(work + "touch a"),
    )])
    .config("lumen.enabled = true");
    repo.zurdo(RUN).assert_exit(0);
    assert!(repo.note("run_report").contains("in-progress"));
    assert!(
        repo.note("sign_off").contains("while a run") && !repo.note("sign_off").contains("kill")
    );
}

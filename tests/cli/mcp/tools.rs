use serde_json::json;

use super::{Client, served};
use crate::support::{one_task, wait_until};

fn timeless(text: &str) -> Vec<&str> {
    text.lines()
        .filter(|line| !line.contains("generated_at"))
        .collect()
}

#[test]
fn each_answer_is_what_its_command_prints() {
    let repo = served()
        .file("broken.md", one_task("", &["[grep: x]"]))
        .file("-", one_task("", &["[manual]"]));
    repo.zurdo("run prd.md").assert_exit(0);
    let mut client = Client::connect(&repo);
    for (tool, arguments, command, part) in [
        (
            "search_symbols",
            json!({"name": "load"}),
            "lumen query --name load",
            "exact\tfunction\tload",
        ),
        (
            "search_symbols",
            json!({"name": "--help"}),
            "lumen query --name=--help",
            "no results",
        ),
        (
            "find_callers",
            json!({"name": "load", "limit": null}),
            "lumen query --callers load",
            "load\tstart",
        ),
        (
            "find_references",
            json!({"name": "load", "limit": 0}),
            "lumen query --references load",
            "load\tstart",
        ),
        (
            "file_outline",
            json!({"path": "src/lib.rs"}),
            "lumen query --outline src/lib.rs",
            "function\tstart",
        ),
        (
            "file_outline",
            json!({"path": "src/lib.rs", "limit": 1}),
            "lumen query --outline src/lib.rs --limit 1",
            "more rows",
        ),
        (
            "find_related",
            json!({"query": "\"settings\" OR -disk*"}),
            "pyxis query '\"settings\" OR -disk*'",
            "lexical\tload",
        ),
        (
            "match_lessons",
            json!({"prd": "prd.md"}),
            "-q reason match prd.md",
            "lessons/first.md",
        ),
        (
            "run_report",
            json!({"prd": "prd.md"}),
            "report prd.md",
            "passed-pending-review",
        ),
        (
            "pending_signoffs",
            json!({"prd": "prd.md"}),
            "review prd.md --format json",
            "task-a:2",
        ),
        (
            "validate_prd",
            json!({"prd": "prd.md"}),
            "validate prd.md --format json",
            "\"ok\": true",
        ),
        (
            "validate_prd",
            json!({"prd": "broken.md"}),
            "validate broken.md --format json",
            "\"ok\": false",
        ),
        (
            "validate_prd",
            json!({"prd": "."}),
            "validate . --format json",
            "broken.md",
        ),
        (
            "validate_prd",
            json!({"prd": "-"}),
            "validate ./- --format json",
            "\"ok\": true",
        ),
    ] {
        let (answer, printed) = (client.call(tool, arguments).unwrap(), repo.zurdo(command));
        assert!(answer.contains(part), "{command}: {answer}");
        assert_eq!(
            timeless(&answer),
            timeless(&(printed.stdout + &printed.stderr)),
            "{command}"
        );
    }
}

#[test]
fn a_refusal_has_its_command_s_words() {
    let repo = served()
        .file("other.md", one_task("", &["[manual]"]))
        .file("broken.md", "# PRD: Nothing\n");
    repo.zurdo("run prd.md").assert_exit(0);
    let mut client = Client::connect(&repo);
    for (tool, arguments, command) in [
        ("run_report", json!({"prd": "other.md"}), "report other.md"),
        (
            "pending_signoffs",
            json!({"prd": "other.md"}),
            "review other.md --format json",
        ),
        (
            "match_lessons",
            json!({"prd": "broken.md"}),
            "reason match broken.md",
        ),
        (
            "validate_prd",
            json!({"prd": "gone.md"}),
            "validate gone.md",
        ),
        (
            "file_outline",
            json!({"path": "gone.rs"}),
            "lumen query --outline gone.rs",
        ),
        (
            "sign_off",
            json!({"prd": "prd.md", "address": "task-a:1"}),
            "review prd.md --sign task-a:1",
        ),
        (
            "sign_off",
            json!({"prd": "prd.md", "address": "two"}),
            "review prd.md --sign two",
        ),
    ] {
        assert_eq!(
            client.call(tool, arguments),
            Err(repo.zurdo(command).stderr),
            "{command}"
        );
    }
}

#[test]
fn no_path_leads_out_of_the_repository() {
    let repo = served();
    repo.sh("cp prd.md src/lib.rs $NOTES; ln -s $NOTES out; mkdir plans; ln -s $NOTES/prd.md plans/link.md; ln -s $NOTES/lib.rs link.rs");
    let mut client = Client::connect(&repo);
    let absolute = repo.notes.join("prd.md").display().to_string();
    for path in [
        "../notes/prd.md",
        &absolute,
        "out/prd.md",
        "plans/link.md",
        "link.rs",
        "src/../../notes/lib.rs",
        "out",
        "/",
    ] {
        let tools = [
            "match_lessons",
            "run_report",
            "pending_signoffs",
            "validate_prd",
        ]
        .map(|it| (it, json!({"prd": path})));
        let others = [
            ("file_outline", json!({"path": path})),
            ("sign_off", json!({"prd": path, "address": "task-a:2"})),
        ];
        for (tool, arguments) in tools.into_iter().chain(others) {
            assert!(
                client
                    .call(tool, arguments)
                    .unwrap_err()
                    .contains("is outside the repository"),
                "{tool} {path}"
            );
        }
    }
    assert!(
        client
            .call("validate_prd", json!({"prd": "plans"}))
            .unwrap_err()
            .contains("is outside the repository")
    );
}

#[test]
fn an_edit_between_two_calls_changes_the_answer() {
    let repo = served().file("src/src/lib.rs", "fn elsewhere() {}");
    let mut client = Client::start(&repo, "src").greeted();
    let mut outline = || client.call("file_outline", json!({"path": "src/lib.rs"}));
    assert!(outline().unwrap().contains("load"));
    repo.sh("cp -p src/lib.rs $NOTES; sed s/load/read/ $NOTES/lib.rs >src/lib.rs; touch -r $NOTES/lib.rs src/lib.rs");
    assert!(outline().unwrap().contains("function\tread\t"));
    repo.sh("echo '[lumen' >.zurdo/config.toml");
    assert!(outline().unwrap_err().contains("config.toml"));
}

#[test]
fn the_tools_that_read_a_run_write_nothing() {
    let repo = served();
    repo.zurdo("run prd.md").assert_exit(0);
    let files = || repo.sh("find . -type f -exec cksum {} + | sort");
    let (before, mut client) = (files(), Client::connect(&repo));
    for tool in [
        "match_lessons",
        "run_report",
        "pending_signoffs",
        "validate_prd",
    ] {
        client.call(tool, json!({"prd": "prd.md"})).unwrap();
    }
    assert_eq!(files(), before);
}

#[test]
fn only_sign_off_is_destructive_and_it_records_its_channel() {
    let repo = served();
    repo.zurdo("run prd.md").assert_exit(0);
    let mut client = Client::connect(&repo);
    let listed = client.ask("tools/list", json!({}));
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let signs = tool["name"] == "sign_off";
        assert!(
            tool["annotations"]["destructiveHint"] == signs
                && tool["annotations"]["readOnlyHint"] == !signs,
            "{tool}"
        );
    }

    let arguments = json!({"prd": "prd.md", "address": "task-a:2", "note": "Looks right"});
    assert!(
        client
            .call("sign_off", arguments.clone())
            .unwrap()
            .contains("task-a:2")
    );
    let logged: serde_json::Value =
        serde_json::from_str(&repo.state_file("review-log.jsonl")).unwrap();
    assert_eq!(
        json!([
            logged["channel"],
            logged["note"],
            repo.task("task-a")["status"]
        ]),
        json!(["mcp", "Looks right", "passed"])
    );
    assert!(
        client
            .call("sign_off", arguments)
            .unwrap_err()
            .contains("it was signed off at")
    );
}

#[test]
fn during_a_run_it_lists_but_does_not_sign() {
    let repo = served();
    repo.zurdo("run prd.md").assert_exit(0);
    let repo = repo.file("other.md", one_task("", &["[file-exists: other.txt]"]));
    let repo = repo.agent(
        "echo >$NOTES/working; until [ -e $NOTES/go ]; do sleep 0.05; done; touch other.txt",
    );
    let run = repo.start("run other.md");
    wait_until("the agent works", || repo.has_note("working"));

    let mut client = Client::connect(&repo);
    assert!(
        client
            .call("run_report", json!({"prd": "other.md"}))
            .unwrap()
            .contains("in-progress")
    );
    assert!(
        client
            .call("pending_signoffs", json!({"prd": "prd.md"}))
            .unwrap()
            .contains("task-a:2")
    );
    let refusal = client
        .call("sign_off", json!({"prd": "prd.md", "address": "task-a:2"}))
        .unwrap_err();
    assert!(
        refusal.contains("nothing can be signed while a run"),
        "{refusal}"
    );
    repo.sh("touch $NOTES/go");
    run.wait().assert_exit(0);
}

#[test]
fn find_related_is_listed_only_with_pyxis() {
    let repo = served();
    let mut client = Client::connect(&repo);
    let mut is_listed = || {
        client
            .ask("tools/list", json!({}))
            .to_string()
            .contains("find_related")
    };
    assert!(is_listed());
    let _repo = repo.config("pyxis.enabled = false");
    assert!(!is_listed());
    assert!(
        client
            .call("find_related", json!({"query": "settings"}))
            .unwrap_err()
            .contains("under `[pyxis]`")
    );
}

#[test]
fn a_prd_past_a_limit_is_refused_as_validate_refuses_it() {
    let repo = served().file("large.md", "## a\n".repeat(50_001));
    let answer = Client::connect(&repo).call("validate_prd", json!({"prd": "large.md"}));
    assert!(answer.unwrap().contains("limit-exceeded"));
}

//! Reports in a real browser and real parsers, which `tests/real-tools/with-authoring-tools.sh` provides.

use serde_json::{Value, json};

use super::{HOSTILE, hostile_run};
use crate::support::{Repo, TOUCHES_ITS_FILE, pluck, prd, task};

/// What the reader of `format` makes of the output of `command`.
fn read(repo: Repo, command: &str, format: &str) -> Value {
    let repo = repo
        .env("PATH", &std::env::var("PATH").unwrap())
        .env("PROJECT", env!("CARGO_MANIFEST_DIR"));
    repo.write(
        &format!("report.{format}"),
        repo.zurdo(&format!("{command} prd.md --format {format}"))
            .stdout,
    );
    repo.try_sh(&format!(
        "python3 \"$PROJECT/tests/real-tools/read_report.py\" report.{format}"
    ))
    .assert_exit(0)
    .json()
}

#[test]
#[ignore = "needs junitparser"]
fn a_junit_parser_reads_reports_and_checks() {
    for (command, outcomes) in [
        ("report", json!(["passed", "passed", "failure", "skipped"])),
        ("check", json!(["passed", "skipped", "failure", "failure"])),
    ] {
        let read = read(hostile_run(), command, "junit");
        assert_eq!(read["name"], HOSTILE);
        assert_eq!(pluck(&read["cases"], "outcome"), outcomes);
        assert_eq!(
            pluck(&read["cases"], "suite"),
            json!(["task-a", "task-a", "task-b", "task-c"])
        );
        assert_eq!(read["cases"][1]["name"], "2. <b>x|y</b>");
        assert!(
            read["cases"][2]["text"]
                .as_str()
                .unwrap()
                .contains("<img src=x onerror=alert(2)> ]]>")
        );
        assert_eq!(read["stated"], read["counted"]);
    }
}

#[test]
#[ignore = "needs cmarkgfm"]
fn githubs_markdown_shows_a_runs_text_as_text() {
    let read = read(hostile_run(), "report", "md");
    assert_eq!(read["headings"][0], HOSTILE);
    assert_eq!(
        [&read["rows"][1][1], &read["rows"][1][2]],
        [HOSTILE, "✓ passed"]
    );
    let ours = [
        "code", "h2", "h3", "li", "p", "pre", "strong", "table", "tbody", "td", "th", "thead",
        "tr", "ul",
    ];
    assert_eq!(read["tags"], json!(ours));
    assert!(
        read["blocks"][0]
            .as_str()
            .unwrap()
            .contains("\n```\n# out|put")
    );
}

#[track_caller]
fn assert_readable(read: &Value, tasks: usize) {
    assert_eq!([&read["requests"], &read["problems"]], [&json!([]); 2]);
    for scheme in ["light", "dark"] {
        assert!(
            read[scheme]["least_contrast"].as_f64().unwrap() >= 4.5,
            "{scheme}: {}",
            read[scheme]
        );
        assert_eq!(
            [&read[scheme]["nodes"], &read[scheme]["overlaps"]],
            [tasks, 0]
        );
        assert_eq!(read[scheme]["scrolls_sideways"], false);
    }
    assert_ne!(read["light"]["background"], read["dark"]["background"]);
    assert_eq!(read["clicked"], read["opened"]);
}

#[test]
#[ignore = "needs chromium and playwright"]
fn a_browser_shows_a_runs_text_as_text_and_fetches_nothing() {
    let read = read(hostile_run(), "report", "html");
    assert_readable(&read, 3);
    assert_eq!(read["light"]["foreign_elements"], 0);
    assert_eq!(read["light"]["bars"], 3);
    let text = read["light"]["text"].as_str().unwrap();
    for expected in [
        &format!("(cli): {HOSTILE}"),
        "<img src=x onerror=alert(2)> ]]>",
        "<i>odd|name.txt",
        "<b>x|y</b>",
    ] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}

#[test]
#[ignore = "needs chromium and playwright"]
fn a_browser_shows_two_hundred_tasks() {
    let mut random = fastrand::Rng::with_seed(7);
    let tasks = (0..200).map(|number: usize| {
        let needs: std::collections::BTreeSet<String> = (0..number.min(2))
            .map(|_| format!("task-{}", random.usize(number.saturating_sub(12)..number)))
            .collect();
        task(
            &format!("task-{number}"),
            &Vec::from_iter(needs).join(", "),
            "",
            &[&format!("[file-exists: task-{number}.txt]")],
        )
    });
    let repo = Repo::new()
        .prd(&prd(&tasks.collect::<Vec<_>>()))
        .agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md").assert_exit(0);
    let read = read(repo, "report", "html");
    assert_readable(&read, 200);
    assert_eq!(read["light"]["tasks_in_timeline"], 200);
}

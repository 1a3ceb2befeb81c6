//! Each kind of hint, both ways, through `zurdo check`.

mod limits;
mod redirects;

use serde_json::{Value, json};

use crate::support::{Repo, Server, is_alive, one_task, pluck};

fn results(repo: &Repo, hints: &[&str]) -> Value {
    repo.write("prd.md", one_task("", hints));
    let ran = repo.zurdo("check prd.md --format json");
    let data = ran.json()["data"].clone();
    ran.assert_exit(if data["ok"] == true { 0 } else { 5 });
    data["tasks"][0]["criteria_results"].clone()
}

/// Each hint must end with the given `failure_reason`, or pass if that is empty.
#[track_caller]
fn assert_reasons(repo: &Repo, cases: &[(&str, &str)]) -> Value {
    let results = results(
        repo,
        &cases.iter().map(|(hint, _)| *hint).collect::<Vec<_>>(),
    );
    for (index, (hint, reason)) in cases.iter().enumerate() {
        let result = &results[index];
        assert_eq!(
            result["failure_reason"].as_str().unwrap_or_default(),
            *reason,
            "{hint}: {result}"
        );
        assert_eq!(result["passed"], reason.is_empty(), "{hint}");
    }
    results
}

#[test]
fn shell() {
    let repo = Repo::new().file("sub/x", "");
    let results = assert_reasons(
        &repo,
        &[
            (
                "[shell: echo out; echo err >/dev/stderr; exit 3]",
                "nonzero_exit",
            ),
            ("[shell: [ -f sub/x ]]", ""),
            ("[shell: test -z \"$(cat)\"]", ""),
            ("[shell: no-such-program]", "nonzero_exit"),
            ("[shell: kill -9 $$]", "nonzero_exit"),
            ("[shell: sleep 600 timeout:1s]", "timeout"),
        ],
    );
    let first = &results[0];
    assert_eq!(
        json!([
            first["exit_code"],
            first["stdout_truncated"],
            first["stderr_truncated"],
            first["stdout_bytes"]
        ]),
        json!([3, "out\n", "err\n", 4])
    );
    assert_eq!(results[5]["timed_out"], true);
}

#[test]
fn a_timeout_ends_the_whole_process_tree() {
    let repo = Repo::new().config("timeouts.criterion_seconds = 2");
    repo.write(
        "stubborn.sh",
        "trap '' TERM; sleep 600 & echo $! >$NOTES/child; echo $$ >$NOTES/parent; wait",
    );
    assert_reasons(&repo, &[("[shell: sh stubborn.sh]", "timeout")]);
    assert!(!is_alive(&repo.note("child")) && !is_alive(&repo.note("parent")));
}

#[test]
fn what_a_hint_leaves_running_serves_the_next_and_then_ends() {
    let repo = Repo::new();
    assert_reasons(
        &repo,
        &[
            ("[shell: sleep 600 & echo $! >$NOTES/pid]", ""),
            ("[shell: kill -0 $(cat $NOTES/pid)]", ""),
        ],
    );
    assert!(!is_alive(&repo.note("pid")));
}

#[test]
fn parallel_criteria_run_at_once_and_keep_their_order() {
    // Each waits for the other, so they can only pass together.
    let meet = |own: &str, other: &str| {
        format!("[shell: touch {own}; until test -e {other}; do sleep 0.05; done; echo {own}]")
    };
    let (one, two) = (meet("one", "two"), meet("two", "one"));
    let repo =
        Repo::new().config("defaults.parallel_criteria = true\ntimeouts.criterion_seconds = 60");
    let results = assert_reasons(&repo, &[(&one, ""), ("[file-exists: two]", ""), (&two, "")]);
    assert_eq!(
        pluck(&results, "stdout_truncated"),
        json!(["one\n", null, "two\n"])
    );
    assert_reasons(
        &Repo::new().config("timeouts.criterion_seconds = 1"),
        &[(&one, "timeout"), (&two, "")],
    );
}

#[test]
fn files() {
    let repo = Repo::new().file("dir/a.txt", "a");
    repo.sh("ln -s nowhere dangling");
    assert_reasons(
        &repo,
        &[
            ("[file-exists: dir/a.txt]", ""),
            ("[file-exists: ./dir]", ""),
            ("[file-exists: b.txt]", "file_missing"),
            ("[file-absent: b.txt]", ""),
            ("[file-absent: dir/a.txt/below]", ""),
            ("[file-absent: dir]", "file_present"),
            ("[file-absent: dangling]", "file_present"),
        ],
    );
}

#[test]
fn grep_in_a_file() {
    let repo = Repo::new()
        .file(
            "a.rs",
            b"first\r\n#[ignore]\r\nlogged in here\r\n\xff\xfe binary\r\n",
        )
        .file("app/[id]/p.tsx", "x")
        .file("d/x", "");
    repo.sh("mkfifo pipe");
    let results = assert_reasons(
        &repo,
        &[
            ("[no-grep: ignore in a.rs]", "pattern_found"),
            ("[grep: ^first$ in a.rs]", ""),
            (r"[grep: #\[ignore in a.rs]", ""),
            ("[grep: logged in here in a.rs]", ""),
            ("[grep: binary in a.rs]", ""),
            ("[grep: x in app/[id]/p.tsx]", ""),
            ("[grep: \"first\" in a.rs]", "pattern_not_found"),
            ("[no-grep: absent in a.rs]", ""),
            ("[no-grep: x in missing.rs]", "target_unreadable"),
            ("[grep: x in d]", "target_unreadable"),
            ("[no-grep: x in pipe]", "target_unreadable"),
        ],
    );
    assert!(
        results[0]["stderr_truncated"]
            .as_str()
            .unwrap()
            .contains("a.rs:2")
    );
}

#[test]
fn grep_in_a_glob() {
    let repo = Repo::new()
        .file("src/a.rs", "alpha")
        .file("src/deep/.b.rs", "beta")
        .file("dist/c.rs", "gamma")
        .file("gen/t.rs", "tracked");
    let repo = repo
        .file(".gitignore", "dist/\ngen/\n")
        .file(".zurdo/notes.md", "delta")
        .file("README.md", "");
    repo.sh("git add -f gen/t.rs");
    assert_reasons(
        &repo,
        &[
            ("[grep: beta in src/**/*.rs]", ""),
            ("[grep: beta in src/*.rs]", "pattern_not_found"),
            ("[grep: alpha in {src,lib}/?.rs]", ""),
            ("[no-grep: gamma in **/*.rs]", ""),
            ("[grep: gamma in dist/*.rs]", "no_files_matched"),
            ("[no-grep: tracked in **/*.rs]", "pattern_found"),
            ("[no-grep: delta in **/*.md]", ""),
            ("[no-grep: refs/heads in **]", ""),
            ("[no-grep: x in lib/*.rs]", "no_files_matched"),
        ],
    );
}

#[test]
fn http() {
    let url = Server::start().url;
    // A proxy that does not exist: loopback requests must not go through it.
    let repo = Repo::new()
        .config("timeouts.criterion_seconds = 3")
        .env("ALL_PROXY", "http://127.0.0.1:1");
    let cases = [
        ("GET /ok -> 200", ""),
        (r#"GET /ok -> 200 contains "\"slug\":\"a\\b\"""#, ""),
        ("GET /ok -> 200 contains \"s.ug\"", "http_body_mismatch"),
        ("HEAD /ok -> 200", ""),
        ("POST /items -> 201", ""),
        ("GET /missing -> 404 contains \"no such\"", ""),
        ("GET /missing -> 200", "http_status_mismatch"),
        ("GET /moved -> 200 contains \"slug\"", ""),
        ("GET /moved -> 302", ""),
        ("GET /big -> 200", ""),
        ("GET /big -> 200 contains \"needle\"", "http_body_too_large"),
        ("GET /hang-up -> 200", "http_unreachable"),
        ("GET /silent -> 200", "timeout"),
        ("HEAD /ok -> 200 contains \"slug\"", "http_body_mismatch"),
    ]
    .map(|(request, reason)| {
        (
            format!("[http: {}]", request.replacen(" /", &format!(" {url}/"), 1)),
            reason,
        )
    });
    let results = assert_reasons(
        &repo,
        &cases
            .iter()
            .map(|(hint, reason)| (hint.as_str(), *reason))
            .collect::<Vec<_>>(),
    );
    assert!(
        results[10]["stderr_truncated"]
            .as_str()
            .unwrap()
            .contains("http_read_limit")
    );
    assert_reasons(
        &repo.config("verification.http_read_limit = 120000"),
        &[(&cases[10].0, "")],
    );
}

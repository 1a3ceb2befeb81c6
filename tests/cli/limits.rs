//! A PRD or a config that would take too much memory is refused, with the limit that it passes.

use serde_json::json;

use crate::support::{Editor, HELLO, Repo, one_task, pluck, prd, task};

/// `count` items, each `shape` with its number in place of `N`.
fn numbered(shape: &str, count: usize, separator: &str) -> String {
    let items: Vec<String> = (0..count)
        .map(|n| shape.replace('N', &n.to_string()))
        .collect();
    items.join(separator)
}

/// `count` tasks, each with its number in place of `T`.
fn tasks(count: usize, metadata: &str, hints: &str) -> String {
    let numbered_task = |n: usize| {
        let [metadata, hints] = [metadata, hints].map(|it| it.replace('T', &n.to_string()));
        task(&format!("task-{n}"), "", &metadata, &[&hints])
    };
    prd(&(0..count).map(numbered_task).collect::<Vec<_>>())
}

#[track_caller]
fn assert_refused(repo: &Repo, limit: &str) {
    let ran = repo.zurdo("validate prd.md --format json").assert_exit(2);
    let errors = &ran.json()["data"]["errors"];
    assert_eq!(pluck(errors, "code"), json!(["limit-exceeded"]), "{limit}");
    assert!(
        errors[0]["message"].as_str().unwrap().contains(limit),
        "{errors}"
    );
    assert!(errors[0]["help"].is_string());
}

#[test]
fn one_task_has_limits() {
    let list = |key: &str| {
        one_task(
            &format!("**{key}**: {}", numbered("N*", 5001, ",")),
            &["[manual]"],
        )
    };
    let long_hint = format!("[shell: {}]", "x".repeat(60_000));
    for (text, limit) in [
        (list("Frozen"), "5,000 paths"),
        (list("May-change"), "5,000 paths"),
        (one_task("", &[long_hint.as_str(); 80]), "4 MiB"),
        (
            one_task(&"**a**: b ".repeat(300_000), &["[manual]"]),
            "2 MiB",
        ),
        (format!("{HELLO}{}", "a\n".repeat(250_000)), "250,000 lines"),
    ] {
        assert_refused(&Repo::new().prd(&text), limit);
    }
}

#[test]
fn all_tasks_together_have_limits() {
    let listed =
        |key: &str, shape: &str, count| format!("**{key}**: {}", numbered(shape, count, ","));
    let wild_glob = format!("T-N{}", "?".repeat(200));
    let long_glob = format!("T-N{}*", "x".repeat(900));
    for (text, limit) in [
        (
            tasks(2, &listed("Frozen", &wild_glob, 400), "[manual]"),
            "150,000 wildcards",
        ),
        (
            format!("{HELLO}{}", "## a\n".repeat(50_000)),
            "50,000 tasks",
        ),
        (
            tasks(70, &listed("Frozen", "T/N*", 400), "[manual]"),
            "25,000 different globs",
        ),
        (
            tasks(3, &listed("Frozen", &long_glob, 400), "[manual]"),
            "1 MiB of different globs",
        ),
        (
            tasks(51, &listed("May-change", "N", 5000), "[manual]"),
            "250,000 entries",
        ),
        (
            tasks(6, &listed("Skills", "a", 100_000), "[manual]"),
            "500,000 names",
        ),
        (tasks(51, "", &"[manual]".repeat(5000)), "250,000 hints"),
        (
            tasks(51, "", &numbered("[grep: T-N in a]", 1000, "")),
            "50,000 different patterns",
        ),
        (
            tasks(70, "", r"[grep: \w{150}T in a]"),
            "patterns that together",
        ),
    ] {
        assert_refused(&Repo::new().prd(&text), limit);
    }
}

#[test]
fn a_flood_of_warnings_ends_in_an_error() {
    let allows = format!("<!-- zurdo: allow {} -->\n", "x ".repeat(250_001));
    Repo::new()
        .prd(&format!("{HELLO}{allows}"))
        .zurdo("validate prd.md --format short")
        .assert_exit(2)
        .assert_stdout("error[limit-exceeded]");
}

#[test]
fn the_config_has_limits() {
    let globs = numbered("'N*'", 5001, ",");
    let rules = numbered(r"{hint = '[no-grep: \w{150}N in a]', why = 'w'}", 70, ",");
    for (config, limit) in [
        (
            format!("verification.protected_paths = [{globs}]"),
            "5,000 paths",
        ),
        (format!("isolation.copy = [{globs}]"), "5,000 paths"),
        (
            format!("verification.standing = [{rules}]"),
            "patterns that together",
        ),
        ("# a\n".repeat(300_000), "1 MiB"),
    ] {
        assert_refused(
            &Repo::new().prd(HELLO).file(".zurdo/config.toml", config),
            limit,
        );
    }
}

#[test]
fn an_editor_gets_the_refusal_and_no_outline() {
    let text = format!("{HELLO}{}", "## a\n".repeat(50_000));
    let repo = Repo::new();
    let mut editor = Editor::start(&repo, json!({}));
    editor.open("prd.md", &text);
    editor.await_codes("prd.md", &["limit-exceeded"]);
    assert_eq!(
        editor.ask("documentSymbol", "prd.md", json!({}))["result"],
        json!([])
    );
}

#[test]
fn ten_thousand_tasks_of_a_kilobyte_compile() {
    let hints = r"[grep: fn part_T\(\w+ in src/T.rs] [no-grep: todo in src/**] [shell: make T]";
    let text = tasks(10_000, "**Frozen**: tests/T/**, docs/**, README.md", hints)
        .replace("The work of", &"Some words. ".repeat(65));
    assert!(text.len() > 10_000 * 1024);
    Repo::new()
        .prd(&text)
        .zurdo("validate prd.md")
        .assert_exit(0);
}

//! `zurdo doctor` and `zurdo check-models`.

use serde_json::json;

use crate::support::{Repo, pluck, replay, rows};

fn with_claude(script: &str) -> Repo {
    let repo = Repo::new()
        .cli("anthropic", script)
        .config("effort_map.anthropic = {low = 'one', high = 'two'}");
    repo.zurdo("init").assert_exit(0);
    repo
}

#[test]
fn a_healthy_set_up_passes_and_nothing_is_written() {
    let repo = with_claude(&replay("claude", "text"))
        .config("roles.analyzer = {provider = 'anthropic', model = 'three'}");
    let files = repo.sh("find . | sort");
    let document = repo.zurdo("doctor --format json").assert_exit(0).json();
    assert_eq!(document["ok"], true);
    assert_eq!(
        rows(&document, "models", "ok"),
        ["anthropic one", "anthropic two", "anthropic three"]
    );
    assert_eq!(rows(&document, "vocabulary", "ok"), ["anthropic"]);
    assert_eq!(rows(&document, "git", "ok"), ["work tree", "state"]);
    assert_eq!((repo.calls(), repo.sh("find . | sort")), (3, files));
    repo.zurdo("doctor --skip-probes")
        .assert_exit(0)
        .assert_stdout("not probed");
    assert_eq!(repo.calls(), 3);
}

#[test]
fn each_probe_failure_has_its_status() {
    let cases = [
        ("unknown_model", "fail", 4, "[effort_map.anthropic]"),
        ("auth", "fail", 4, "claude auth login"),
        ("overloaded", "warn", 0, "529"),
        ("usage_limit", "warn", 0, "5-hour limit"),
    ];
    for (case, status, code, says) in cases {
        let repo = with_claude(&replay("claude", case));
        let document = repo
            .zurdo("doctor --format json")
            .assert_exit(code)
            .assert_stdout(says)
            .json();
        assert!(
            rows(&document, "models", status)[0].starts_with("anthropic")
                && document["ok"] == (code == 0),
            "{document}"
        );
        let ran = repo
            .zurdo("check-models")
            .assert_exit(code)
            .assert_stdout(says)
            .assert_never("work tree");
        assert!(
            ran.stderr.contains("deprecated") && ran.stderr.lines().count() == 1,
            "{}",
            ran.stderr
        );
        repo.zurdo("init --check-models")
            .assert_exit(0)
            .assert_stdout(says);
    }
}

#[test]
fn only_providers_with_a_role_are_probed() {
    for case in ["auth", "unknown_model"] {
        let repo = Repo::new()
            .cli("codex", &replay("codex", case))
            .agent("true");
        let repo = repo.config("effort_map.codex.low = 'm'\neffort_map.copilot.low = 'auto'");
        let unused = repo.zurdo("doctor --format json").assert_exit(0).stdout;
        assert!(!unused.contains("codex"), "{unused}");
        assert!(!unused.contains("copilot"), "{unused}");

        let repo = repo.config("roles.analyzer = { provider = 'codex', model = 'm' }");
        let document = repo.zurdo("doctor --format json").assert_exit(4).json();
        assert!(
            rows(&document, "models", "fail")
                .iter()
                .any(|label| label.starts_with("codex")),
            "{document}"
        );
    }
}

#[test]
fn a_stream_that_is_not_understood_warns() {
    let document = with_claude("echo '{\"type\":\"novel\"}'")
        .zurdo("doctor --format json")
        .assert_exit(0)
        .assert_stdout("novel")
        .json();
    assert_eq!(rows(&document, "vocabulary", "warn"), ["anthropic"]);
}

#[test]
fn the_config_the_cli_and_git_are_checked() {
    let repo = Repo::outside_git();
    let doctor = |code| {
        repo.zurdo("doctor --skip-probes --format json")
            .assert_exit(code)
            .json()
    };
    assert_eq!(
        pluck(&doctor(2)["sections"][0]["rows"], "status"),
        json!(["fail"])
    );
    repo.write(".zurdo/config.toml", "\n[roles");
    assert_eq!(rows(&doctor(2), "config", "fail"), [".zurdo/config.toml:2"]);

    repo.write(
        ".zurdo/config.toml",
        "providers.anthropic.cli = 'not-installed'\nexperimental.structural_hints = true\n",
    );
    let document = doctor(4);
    assert_eq!(
        (
            rows(&document, "config", "fail"),
            rows(&document, "config", "warn")
        ),
        (
            vec![],
            vec!["coverage", "integrity", ".zurdo/config.toml:2"]
        )
    );
    assert_eq!(
        (
            rows(&document, "providers", "fail"),
            rows(&document, "git", "warn")
        ),
        (vec!["anthropic"], vec!["work tree"])
    );
    repo.sh("git init -q");
    assert_eq!(rows(&doctor(4), "git", "warn"), ["state"]);
}

#[test]
fn the_locks_of_the_indexes_are_no_stale_runs() {
    let repo = Repo::new()
        .agent("true")
        .config("lumen.enabled = true\npyxis.enabled = true");
    repo.sh("$ZURDO lumen rebuild && $ZURDO pyxis query words && test -e .zurdo/lumen/lock");
    repo.zurdo("doctor --skip-probes")
        .assert_exit(0)
        .assert_never("a stale lock");
    repo.zurdo("state list").assert_never("lumen");
}

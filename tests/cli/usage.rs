//! The command line itself, and the global flags.

use crate::support::{HELLO, Repo};

#[test]
fn a_prd_alone_means_run_but_a_mistyped_command_gets_a_suggestion() {
    let repo = Repo::new().prd(HELLO).agent("true");
    for args in [
        "prd.md --dry-run",
        "--dry-run prd.md",
        "--no-color prd.md --dry-run",
    ] {
        repo.zurdo(args)
            .assert_exit(0)
            .assert_stdout("Order: task-hello");
    }
    repo.zurdo("valdate prd.md")
        .assert_exit(2)
        .assert_stderr("'validate'");
    repo.zurdo("gone.md")
        .assert_exit(2)
        .assert_stderr("there is no PRD at gone.md");
    repo.zurdo("prd.md --rest")
        .assert_exit(2)
        .assert_stderr("--reset");
    repo.zurdo("").assert_exit(2).assert_stderr("Usage");
}

#[test]
fn flags_that_exclude_each_other_are_refused() {
    let repo = Repo::new().prd(HELLO).agent("true");
    for args in [
        "run prd.md --resume --reset",
        "run prd.md --raw-agent --quiet-agent",
        "--quiet-agent run prd.md --raw-agent",
    ] {
        repo.zurdo(args).assert_exit(2);
    }
    repo.zurdo("--repo-root prd.md validate prd.md")
        .assert_exit(2)
        .assert_stderr("cannot open the folder");
    assert_eq!(repo.calls(), 0);
}

#[test]
fn every_command_s_help_has_exit_codes_and_examples() {
    let repo = Repo::new();
    let help = repo.zurdo("--help").assert_exit(0).stdout;
    let commands = super::help::commands_in(&help);
    assert!(commands.contains(&"run"), "{help}");
    for command in commands {
        repo.zurdo(&format!("{command} --help"))
            .assert_exit(0)
            .assert_stdout("Exit codes:")
            .assert_stdout("Examples:");
    }
}

#[test]
fn logs_go_to_stderr_or_a_file_as_text_or_json() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("true")
        .config("defaults.max_attempts = 1");
    repo.zurdo("run prd.md").assert_never("DEBUG");
    repo.zurdo("run prd.md --reset -v").assert_stderr("DEBUG");
    repo.zurdo("run prd.md --reset --log-file ../run.log")
        .assert_never("INFO")
        .assert_stderr("error: 1 of 1 task did not pass");
    assert!(
        repo.read("../run.log").contains("agent_invoked")
            && repo.read("../run.log").contains("ERROR")
    );

    let stderr = repo
        .zurdo("run prd.md --reset --log-format json --log-level info")
        .assert_exit(5)
        .stderr;
    let lines: Vec<serde_json::Value> = stderr
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        (&lines[0]["level"], &lines.last().unwrap()["level"]),
        (&"INFO".into(), &"ERROR".into())
    );
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let repo = Repo::new().prd(HELLO);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = repo
        .command(env!("CARGO_BIN_EXE_zurdo"))
        .args(["plan", "prd.md"])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
    if cfg!(target_os = "linux") {
        repo.try_sh("\"$ZURDO\" plan prd.md >/dev/full")
            .assert_exit(1)
            .assert_stderr("cannot write stdout");
    }
}

#[test]
fn bad_usage_with_format_json_still_prints_one_document() {
    let document = Repo::new()
        .zurdo("check prd.md --format json --no-such-flag")
        .assert_exit(2)
        .json();
    assert_eq!(
        (&document["command"], &document["data"]["errors"][0]["code"]),
        (&"check".into(), &"usage".into())
    );
    assert!(
        document["data"]["errors"][0]["message"]
            .as_str()
            .unwrap()
            .contains("--no-such-flag")
    );
}

#[test]
fn a_failure_with_format_junit_is_a_failed_case() {
    for (command, code) in [("check", 2), ("report", 4)] {
        Repo::new()
            .zurdo(&format!("{command} gone.md --format junit"))
            .assert_exit(code)
            .assert_stdout("<failure message=");
    }
}

#[test]
fn no_color_holds_for_help_and_usage_errors_too() {
    let repo = Repo::new().env("TERM", "xterm");
    for args in ["--help", "run --bad", "help run"] {
        let is_styled = |flag: &str| {
            repo.on_a_terminal(&format!("{flag} {args}"), "")
                .stdout
                .contains("\x1b[1m")
        };
        assert!(is_styled("") && !is_styled("--no-color"), "{args}");
    }
}

#[test]
fn bad_usage_is_one_failed_case_in_junit() {
    Repo::new()
        .zurdo("check --format junit")
        .assert_exit(2)
        .assert_stdout(r#"tests="1" failures="1""#);
}

//! Secrets are masked, state stays out of git, and output is never a command for CI.

use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, one_task};

const VALUE: &str = "s3cr3t_<&\"value>_42";
/// No file of the repository has it whole.
const PRINTS_A_KEY: &str = "echo ghp_$(echo A1b2C3d4E5A1b2C3d4E5A1b2C3d4E5A1b2C3)";

fn assert_masked(text: &str, place: &str) {
    for part in ["s3cr3t", "_42", "ghp_A1b2"] {
        assert!(!text.contains(part), "{part} is in {place}:\n{text}");
    }
}

#[test]
fn no_output_report_prompt_hook_or_log_has_a_secret() {
    let leaks = format!("echo \"401 for $DB_PASSWORD\"; {PRINTS_A_KEY}");
    let repo = Repo::new()
        .prd(&one_task(
            "**Max-Attempts**: 2",
            &[&format!("[shell: {leaks}; false]")],
        ))
        .agent(&format!(
            "{leaks}; ({leaks}) >written.txt; echo \"ZURDO-BLOCKED: $DB_PASSWORD\""
        ))
        .config("hooks.on_event = 'cat >>$NOTES/hook'")
        .env("DB_PASSWORD", VALUE);
    let commands = [
        "run prd.md -v --log-file ../notes/log",
        "run prd.md --reset --raw-agent",
        "report prd.md",
        "report prd.md --format md",
        "report prd.md --format html",
        "report prd.md --format junit",
        "check prd.md",
        "check prd.md --format json",
        "check prd.md --format junit",
    ];
    for command in commands {
        let ran = repo.zurdo(command);
        assert!(
            ran.stdout.contains("masked DB"),
            "{command}: {}",
            ran.stdout
        );
        assert_masked(&(ran.stdout + &ran.stderr), command);
    }
    assert_masked(&repo.prompt("task-a", 2), "the prompt");
    assert_masked(
        &(repo.note("hook") + &repo.note("log")),
        "the hook or the log",
    );
    let stored = repo.sh("cd .zurdo/prd-11c3; cat progress.log reports/*");
    assert_masked(&stored, "the journal or a saved report");
}

#[test]
fn a_secret_at_the_cut_of_long_output_is_masked_too() {
    let hint = "[shell: echo $API_TOKEN; head -c 4088 /dev/zero | tr '\\0' x; false]";
    let repo = Repo::new()
        .prd(&one_task("", &[hint]))
        .env("API_TOKEN", VALUE);
    let ran = repo.zurdo("check prd.md --format json").assert_exit(5);
    assert_masked(&ran.stdout, "the end of the output");
}

#[test]
fn an_example_key_in_the_prd_reaches_the_agent() {
    let key = concat!("AKIA", "IOSFODNN7EXAMPLE");
    let repo = Repo::new()
        .prd(&one_task("", &[&format!("[grep: {key} in out]")]))
        .agent("grep -o 'AKIA[A-Z0-9]*' >out");
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn state_ignores_itself_where_the_branch_has_no_ignore_file() {
    let repo = Repo::new()
        .prd(&file_tasks(&[("task-a", "")]))
        .agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("run prd.md --reset").assert_exit(0);
    let listing = repo.sh("git status --porcelain --untracked-files=all .zurdo");
    assert_eq!(listing, "?? .zurdo/config.toml\n");
}

#[test]
fn what_a_check_prints_is_no_command_for_ci() {
    let repo = Repo::new()
        .prd(&one_task(
            "**Max-Attempts**: 1",
            &["[shell: cat said; false]"],
        ))
        .file(
            "said",
            "::error title=x::one\n \t::stop-commands::t\nsee ##[error]two\n##vso[task.complete]\n",
        )
        .agent("cat said");
    let commands = [
        "check prd.md",
        "check prd.md --format json",
        "check prd.md --format junit",
        "run prd.md --raw-agent",
        "report prd.md --format md",
    ];
    for command in commands {
        let ran = repo.zurdo(command).assert_stdout("error title=x");
        let ran = ran.assert_never("##[").assert_never("##vso[");
        let is_command = |line: &str| line.trim_start().starts_with("::");
        assert!(
            !ran.stdout.lines().any(is_command),
            "{command}: {}",
            ran.stdout
        );
    }
    let document = repo.zurdo("check prd.md --format json").json().to_string();
    assert!(document.contains("see ##[error]two"));
}

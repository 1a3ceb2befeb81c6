//! What people get wrong, and what agents and files can throw at a terminal.

use crate::support::{HELLO, Repo, one_task};

#[test]
fn an_unusable_prd_is_named_with_its_cause_by_every_command() {
    let utf16: Vec<u8> = format!("\u{FEFF}{HELLO}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let repo = Repo::new()
        .agent("true")
        .file("binary.md", b"\x7fELF\x02\x01\0\0\xff\xfe")
        .file("wide.md", utf16);
    let repo = repo.file("empty.md", "").file("folder.md/x", "");
    std::fs::File::create(repo.root.join("huge.md"))
        .unwrap()
        .set_len(1 << 33)
        .unwrap();
    repo.sh("mkfifo fifo.md");
    let cases = [
        ("missing.md", "there is no PRD at missing.md"),
        ("binary.md", "binary.md"),
        ("wide.md", "UTF-8"),
        ("empty.md", "empty.md"),
        ("folder.md", "directory"),
        ("fifo.md", "not a regular file"),
        ("huge.md", "limit-exceeded"),
    ];
    for (file, cause) in cases {
        for command in ["validate", "plan", "check", "verify"] {
            repo.zurdo(&format!("{command} {file}"))
                .assert_exit(2)
                .assert_stderr(cause)
                .assert_stderr("help");
            let document = repo
                .zurdo(&format!("{command} {file} --format json"))
                .assert_exit(2)
                .json();
            assert!(
                document["command"] == command && document["data"]["errors"][0]["help"].is_string(),
                "{document}"
            );
        }
        repo.zurdo(&format!("run {file}"))
            .assert_exit(2)
            .assert_stderr(cause);
    }
}

#[test]
fn a_broken_config_is_shown_at_its_place() {
    let repo = Repo::new().prd(HELLO);
    for config in [
        "[defaults]\nmax_attempts = \n",
        "[defaults]\nmax_attempts = 'three'\n",
        "[verification]\nprotected_path = []\n",
    ] {
        repo.write(".zurdo/config.toml", config);
        repo.zurdo("run prd.md")
            .assert_exit(2)
            .assert_stderr(".zurdo/config.toml:2:");
    }
}

#[test]
fn only_run_needs_a_config() {
    let repo = Repo::new().prd(HELLO);
    repo.zurdo("run prd.md")
        .assert_exit(2)
        .assert_stderr("zurdo init");
    repo.zurdo("validate prd.md").assert_exit(0);
}

#[test]
fn a_missing_cli_stops_the_run_before_any_state_is_written() {
    let repo = Repo::new()
        .prd(HELLO)
        .config("roles.executor.provider = 'codex'");
    repo.zurdo("run prd.md")
        .assert_exit(3)
        .assert_stderr("`no-codex-here` is not on PATH")
        .assert_stderr("providers.codex.cli");
    assert!(!repo.state_path("").exists());
}

#[test]
fn a_cli_that_cannot_be_executed_uses_no_attempt() {
    let repo = Repo::new()
        .prd(HELLO)
        .config("providers.script.cli = './agent'");
    repo.sh("echo '#!/no/such/interpreter' >agent; chmod +x agent");
    repo.zurdo("run prd.md")
        .assert_exit(3)
        .assert_stderr("cannot start `./agent`");
    assert_eq!(repo.task("task-hello")["attempts"], 0);
}

#[test]
fn garbage_from_an_agent_is_warned_of_and_the_tree_decides() {
    let garbage = "head -c 100000 /dev/urandom | tr -d '{'; printf '\\n{\"type\":\\n'";
    for (work, code) in [("true", 5), ("echo hello >hello.txt", 0)] {
        let repo = Repo::new()
            .prd(HELLO)
            .cli("anthropic", &format!("{garbage}; {work}"));
        let ran = repo
            .zurdo("run prd.md --skip-model-check")
            .assert_exit(code)
            .assert_stderr("printed no JSON event");
        assert_eq!(ran.stderr.matches("warning:").count(), 1, "{}", ran.stderr);
    }
}

#[test]
fn a_pattern_that_does_not_compile_only_warns_until_it_has_to_run() {
    let repo = Repo::new()
        .prd(&one_task("", &["[no-grep: (open in prd.md]"]))
        .agent("true");
    repo.zurdo("validate prd.md")
        .assert_exit(0)
        .assert_stderr("warning[grep-target]");
    repo.zurdo("run prd.md")
        .assert_exit(2)
        .assert_stderr("error[grep-target]");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let prd = one_task(
        "**Max-Attempts**: 1",
        &["[shell: printf '\\033c\\302\\233red\\a'; exit 1 # \u{1b}7]"],
    )
    .replace("Do ", "Do \u{1b}]0;x\u{7} \u{9b}");
    let repo = Repo::new()
        .prd(&prd)
        .agent("printf 'hi\\033[2J\\033]52;c;eA==\\a\\r\\b\\n'");
    for command in [
        "run prd.md",
        "run prd.md --dry-run",
        "plan prd.md",
        "plan prd.md --format dot",
        "check prd.md",
        "report prd.md",
        "validate prd.md",
    ] {
        let ran = repo.zurdo(command);
        let stray = ran
            .stdout
            .chars()
            .chain(ran.stderr.chars())
            .find(|&c| c.is_control() && c != '\n');
        assert!(
            stray.is_none() && ran.code != 2,
            "{command}: {stray:?}\n{}",
            ran.stderr
        );
    }
}

//! `help`, `completions` and `man-pages`.

use crate::support::Repo;

/// The commands that a help text lists, under any heading.
pub(super) fn commands_in(help: &str) -> Vec<&str> {
    let (lists, _) = help.split_once("\nOptions:").unwrap();
    let row = regex::Regex::new(r"(?m)^  ([a-z][a-z-]*) ").unwrap();
    row.captures_iter(lists)
        .map(|it| it.extract::<1>().1[0])
        .collect()
}

#[test]
fn help_lists_the_commands_and_guides_and_shows_each() {
    let repo = Repo::outside_git();
    let overview = repo
        .zurdo("help")
        .assert_exit(0)
        .assert_stdout("  validate ")
        .stdout;
    for (guide, part, not) in [
        ("workflow", "zurdo init", "```"),
        ("prd-grammar", "    **Depends-on**: []", "|---"),
        ("hints", "`[file-exists: PATH]`", "Max-Attempts"),
        (
            "config",
            "`defaults.max_attempts`\n      Default: 3\n",
            "](",
        ),
        ("exit-codes", "  6\n      The budget was spent", "validate"),
        ("state-dir", "`progress.log`", "\x1b"),
    ] {
        assert!(overview.contains(&format!("\n  {guide} ")), "{overview}");
        repo.zurdo(&format!("help {guide}"))
            .assert_exit(0)
            .assert_stdout(part)
            .assert_never(not);
    }
    for command in ["run", "lumen query"] {
        assert_eq!(
            repo.zurdo(&format!("help {command}")).stdout,
            repo.zurdo(&format!("{command} -h")).stdout
        );
    }
}

#[test]
fn every_command_is_in_one_group() {
    let repo = Repo::outside_git();
    let help = repo
        .zurdo("--help")
        .assert_exit(0)
        .assert_stdout("\nWrite a plan:\n  new ")
        .stdout;
    assert!(repo.zurdo("help").stdout.starts_with(&help));
    assert_eq!(repo.zurdo("").assert_exit(2).stderr, help);

    let mut listed = commands_in(&help);
    listed.sort_unstable();
    let completes = "eval \"$($ZURDO completions bash)\"; COMP_WORDS=(zurdo \"\"); COMP_CWORD=1; _zurdo zurdo \"\" zurdo";
    let words = repo.sh(&format!("bash -c '{completes}; echo ${{COMPREPLY[@]}}'"));
    let mut all: Vec<&str> = words
        .split_whitespace()
        .filter(|word| !word.starts_with('-'))
        .collect();
    all.sort_unstable();
    assert_eq!(listed, all);
}

#[test]
fn an_unknown_name_gets_a_suggestion() {
    let repo = Repo::outside_git();
    for (name, help) in [
        ("hnts", "`hints`"),
        ("doc-echo", "zurdo explain doc-echo"),
        ("run fast", "lists them all"),
    ] {
        assert_eq!(
            repo.zurdo(&format!("help {name}"))
                .assert_exit(2)
                .assert_stderr(help)
                .stdout,
            ""
        );
    }
}

#[test]
fn completions_come_for_five_shells_from_anywhere() {
    let repo = Repo::outside_git();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(
            repo.sh(&format!(
                "mkdir gone; cd gone; rmdir ../gone; $ZURDO completions {shell}"
            ))
            .contains("retry-failed")
        );
    }
    repo.zurdo("completions csh")
        .assert_exit(2)
        .assert_stderr("powershell");

    let completes = "eval \"$($ZURDO completions bash)\"; COMP_WORDS=(zurdo run --retr); COMP_CWORD=2; _zurdo zurdo --retr run";
    assert_eq!(
        repo.sh(&format!("bash -c '{completes}; echo $COMPREPLY'")),
        "--retry-failed\n"
    );
}

#[test]
fn every_command_has_a_man_page() {
    let repo = Repo::outside_git();
    repo.zurdo("man-pages share/man1").assert_exit(0);
    assert!(repo.read("share/man1/zurdo.1").contains("zurdo\\-run(1)"));
    assert!(
        repo.read("share/man1/zurdo-lumen-query.1")
            .contains("\\-\\-callers")
    );
    repo.zurdo("man-pages share/man1/zurdo.1")
        .assert_exit(1)
        .assert_stderr("cannot write");
}

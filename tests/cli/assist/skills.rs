//! `zurdo skills`, and `init`'s part in them.

use crate::support::Repo;

const AUTHOR: &str = "zurdo-prd-author/SKILL.md";

fn installed(repo: &Repo, home: &str) -> usize {
    repo.sh(&format!(
        "find . -path './{home}/skills/*' -name .zurdo-managed"
    ))
    .lines()
    .count()
}

#[test]
fn init_installs_them_where_the_executor_looks() {
    for (provider, counts) in [
        ("anthropic", [5, 0]),
        ("codex", [0, 5]),
        ("copilot", [0, 5]),
    ] {
        let repo = Repo::new();
        repo.zurdo(&format!("init --provider {provider}"))
            .assert_exit(0)
            .assert_stdout("Installed 5 skills");
        assert_eq!(
            [".claude", ".agents"].map(|home| installed(&repo, home)),
            counts
        );
        repo.zurdo("init --sync")
            .assert_exit(0)
            .assert_stdout("5 already up to date")
            .assert_stdout("has every key");
    }
}

#[test]
fn one_or_all_go_to_the_providers_that_are_named() {
    let repo = Repo::new();
    assert_eq!(
        repo.zurdo("skills list")
            .assert_exit(0)
            .stdout
            .matches("(not installed)\n  ")
            .count(),
        5
    );
    repo.zurdo("skills install zurdo-prd-author --provider codex --provider copilot")
        .assert_exit(0);
    assert_eq!(
        [".claude", ".agents"].map(|home| installed(&repo, home)),
        [0, 1]
    );
    assert!(
        repo.read(format!(".agents/skills/{AUTHOR}"))
            .starts_with("---\nname: zurdo-prd-author\ndescription: ")
    );
    repo.zurdo("skills list")
        .assert_stdout("zurdo-prd-author (in .agents/skills)");
    for arguments in ["", "mine", "--all --provider nobody", "zurdo-lessons --all"] {
        repo.zurdo(&format!("skills install {arguments}"))
            .assert_exit(2);
    }
    repo.zurdo("skills install").assert_stderr("--all");
    repo.zurdo("skills install --all --all-providers")
        .assert_exit(0);
    assert_eq!(
        [".claude", ".agents"].map(|home| installed(&repo, home)),
        [5, 5]
    );
}

#[test]
fn a_folder_without_the_marker_is_never_touched() {
    let repo = Repo::new().file(&format!(".claude/skills/{AUTHOR}"), "mine");
    repo.zurdo("init")
        .assert_exit(0)
        .assert_stderr("zurdo-prd-author is not zurdo's");
    repo.write(".claude/skills/zurdo-lessons/SKILL.md", "stale");
    repo.zurdo("skills list")
        .assert_stdout("(your own in .claude/skills)")
        .assert_stdout("(out of date or edited in");
    repo.zurdo("init --sync")
        .assert_exit(0)
        .assert_stdout("Installed 1 skill in")
        .assert_stderr("zurdo-lessons, which");
    assert_eq!(
        (
            repo.read(format!(".claude/skills/{AUTHOR}")),
            installed(&repo, ".claude")
        ),
        ("mine".to_owned(), 4)
    );
    assert!(
        repo.read(".claude/skills/zurdo-lessons/SKILL.md")
            .contains("# Lessons")
    );
}

#[test]
fn sync_lists_the_drift_and_leaves_the_config_alone() {
    let repo = Repo::new();
    repo.zurdo("init --sync")
        .assert_exit(2)
        .assert_stderr("zurdo init");
    let config = "[roles.executor]\nprovider = 'codex'\n[effort_map.codex]\nlow = 'm'\n[defaults]\nmax_attempts = 2\ncolour = 1\n\
                  [experimental]\nstructural_hints = true\n";
    repo.write(".zurdo/config.toml", config);
    let ran = repo
        .zurdo("init --sync")
        .assert_exit(0)
        .assert_never("missing: defaults.max_attempts");
    let ran = ran
        .assert_stdout("missing: timeouts.agent_seconds")
        .assert_stdout("line 7: `defaults.colour` is not a config key");
    ran.assert_stdout("`experimental.structural_hints` does nothing")
        .assert_stdout("\n[coverage]\n");
    assert_eq!(
        (repo.read(".zurdo/config.toml"), installed(&repo, ".agents")),
        (config.to_owned(), 5)
    );
    repo.zurdo("init --sync --force").assert_exit(2);
}

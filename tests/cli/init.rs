//! `zurdo init`

use zurdo_compiler::Coverage;
use zurdo_engine::Project;

use crate::support::{HELLO, Repo};

const VITEST: &str = r#"{"scripts": {"test": "vitest run"}}"#;

/// A repository in which every coverage tool is a stand-in that runs `script`.
pub(super) fn with_tools(script: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new()
        .prd(HELLO)
        .file("../notes/tool", format!("#!/bin/sh\n{script}\n"));
    repo.sh("cd \"$NOTES\"; for it in cargo go python3 node npm mvn java gradle uv poetry; do install tool $it; done");
    files
        .iter()
        .for_each(|(path, content)| repo.write(path, content));
    let path = format!("{}:/usr/bin:/bin", repo.notes.display());
    repo.env("PATH", &path).env("LLVM_COV", "/bin/sh")
}

fn coverage(repo: &Repo) -> Coverage {
    let outcome = Project::find(Some(&repo.root)).unwrap().compiler().config();
    assert!(outcome.diagnostics.is_empty(), "{:?}", outcome.diagnostics);
    outcome.config.unwrap().coverage.clone().unwrap()
}

#[test]
fn each_default_config_compiles_cleanly_and_is_enough_to_run() {
    for (provider, model) in [
        ("anthropic", "claude-haiku-5-5"),
        ("codex", "gpt-6-luna"),
        ("copilot", "auto"),
    ] {
        let repo = Repo::new().prd(HELLO);
        repo.zurdo(&format!("init --provider {provider}"))
            .assert_exit(0)
            .assert_stdout("Wrote .zurdo/config.toml");
        assert_eq!(repo.zurdo("validate prd.md").assert_exit(0).stderr, "");
        repo.zurdo("run prd.md --dry-run")
            .assert_exit(0)
            .assert_stdout(&format!("task-hello, with {model}"));
    }
    Repo::new()
        .zurdo("init --provider gemeni")
        .assert_exit(2)
        .assert_stderr("anthropic, codex, copilot");
}

#[test]
fn an_existing_config_is_kept_unless_forced() {
    let repo = Repo::new().file(".zurdo/config.toml", "# mine\n");
    repo.zurdo("init").assert_exit(0).assert_stdout("--force");
    assert_eq!(repo.read(".zurdo/config.toml"), "# mine\n");
    assert_eq!(repo.zurdo("init --force --quiet").assert_exit(0).stdout, "");
    assert!(repo.read(".zurdo/config.toml").contains("[roles.executor]"));
}

#[test]
fn git_sees_the_config_but_not_the_state_and_gitignore_is_untouched() {
    let repo = Repo::new().prd(HELLO).file("sub/x", "");
    repo.sh("cd sub; \"$ZURDO\" init");
    let repo = repo.agent("echo hello >hello.txt");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        repo.sh("git ls-files -o --exclude-standard .zurdo .gitignore"),
        ".zurdo/.gitignore\n.zurdo/config.toml\n"
    );
}

#[test]
fn each_source_file_is_measured_by_its_own_project_and_no_other() {
    let repo = with_tools(
        "true",
        &[
            (
                "Cargo.toml",
                "[workspace]\nmembers = ['crates/*']\nexclude = ['./apart']",
            ),
            ("crates/a/Cargo.toml", "[package]"),
            ("apart/Cargo.toml", "[package]"),
            ("fuzz/Cargo.toml", "[package]"),
            ("api/go.mod", ""),
            ("api/tools/go.mod", ""),
            ("api-tools/go.mod", ""),
            ("pyproject.toml", "[tool.ruff]"),
            ("it's {ml}*/pyproject.toml", "not TOML"),
            ("package.json", r#"{"scripts": {"test": "echo jest"}}"#),
            ("web/package.json", VITEST),
            ("web/ui/package.json", "{}"),
            ("web/node_modules/x/package.json", VITEST),
            (".gitignore", "ignored"),
            ("ignored/go.mod", ""),
            (
                "jvm/pom.xml",
                "<packaging>pom</packaging><module>core</module>",
            ),
            ("jvm/core/pom.xml", ""),
            ("kt/build.gradle.kts", ""),
            ("kt/app/build.gradle.kts", ""),
        ],
    );
    repo.zurdo("init")
        .assert_exit(0)
        .assert_stdout("The coverage gate is on, and measures: rust, rust-apart, go-api,");
    let Coverage {
        enabled, sources, ..
    } = coverage(&repo);
    assert!(enabled);
    assert_eq!(sources.len(), 9);
    for (path, expected) in [
        ("crates/a/src/lib.rs", "rust"),
        ("crates/a/tests/a.rs", ""),
        ("crates/a/build.rs", ""),
        ("apart/src/lib.rs", "rust-apart"),
        ("fuzz/src/main.rs", ""),
        ("api/a.go", "go-api"),
        ("api/a_test.go", ""),
        ("api-tools/a.go", "go-api-tools"),
        ("api/tools/a.go", "go-api-tools_"),
        ("script.py", ""),
        ("api/examples/a.go", ""),
        ("web/scripts/release.js", ""),
        ("web/src/scripts/a.js", "node-web"),
        ("it's {ml}*/benchmark/run.py", ""),
        ("it's {ml}*/pkg/a.py", "python-it's {ml}*"),
        ("it's {ml}*/pkg/conftest.py", ""),
        ("web/ui/a.tsx", "node-web"),
        ("web/ui/a.test.tsx", ""),
        ("web/vite.config.ts", ""),
        ("web/.eslintrc.cjs", ""),
        ("jvm/core/src/main/java/A.java", "maven-jvm-core"),
        ("jvm/core/src/test/java/ATest.java", ""),
        ("kt/app/src/main/kotlin/A.kt", "gradle-kt-app"),
    ] {
        let matches = |globs: &[zurdo_compiler::Glob]| globs.iter().any(|glob| glob.covers(path));
        let measuring = sources
            .iter()
            .filter(|source| matches(&source.include) && !matches(&source.exclude));
        assert_eq!(
            measuring
                .map(|source| source.name.as_str())
                .collect::<Vec<_>>()
                .join(" and "),
            expected,
            "{path}"
        );
    }
    // The stand-ins write no report, which a command must not pass off as success. The other
    // commands leave that to zurdo's own scripts.
    for source in sources.iter().filter(|it| it.name.starts_with("go")) {
        repo.try_sh(&source.command).assert_exit(1);
    }
}

#[test]
fn the_gate_is_off_without_a_project_or_without_its_tool_and_init_says_how_to_turn_it_on() {
    let repo = Repo::new();
    repo.zurdo("init")
        .assert_exit(0)
        .assert_stdout("no project was found");
    assert!(!coverage(&repo).enabled);
    assert!(
        repo.read(".zurdo/config.toml")
            .contains("set `enabled = true` and add a source")
    );

    let files = [
        ("go.mod", ""),
        ("web/package.json", VITEST),
        ("pnpm-lock.yaml", ""),
    ];
    let repo = with_tools("test \"${0##*/}\" = go", &files);
    let hint = "node-web: cd web && pnpm add -D @vitest/coverage-v8";
    repo.zurdo("init")
        .assert_exit(0)
        .assert_stdout(hint)
        .assert_never("install Go");
    assert!(!coverage(&repo).enabled);
    let config = repo.read(".zurdo/config.toml");
    assert!(config.contains(hint));
    repo.write(
        ".zurdo/config.toml",
        config.replace("\nenabled = false", "\nenabled = true"),
    );
    assert_eq!(coverage(&repo).sources.len(), 2);
}

#[test]
fn python_is_measured_in_its_own_environment_and_with_unittest_if_there_is_no_pytest() {
    let repo = with_tools(
        "test \"$2\" != pytest",
        &[
            ("lib/pyproject.toml", "[project]"),
            ("lib/tests/test_a.py", ""),
        ],
    );
    repo.sh("mkdir -p .venv/bin; install \"$NOTES/tool\" .venv/bin/python");
    repo.zurdo("init")
        .assert_exit(0)
        .assert_stdout("The coverage gate is on");
    let command = coverage(&repo).sources.remove(0).command;
    assert!(
        command.contains("../.venv/bin/python ../.zurdo/reporters/python/run.py --lcov")
            && command.contains("unittest ../.zurdo/suites/python-lib.xml")
    );
}

#[test]
fn the_table_that_run_offers_can_be_pasted() {
    let repo = Repo::new()
        .prd(&HELLO.replace("**Effort**", "**Coverage**: 90\n**Effort**"))
        .file("go.mod", "module a\n")
        .file(".zurdo/config.toml", "providers.anthropic.cli = 'absent'\n");
    let screen = repo
        .on_a_terminal("run prd.md --no-color", "")
        .assert_exit(2)
        .assert_stdout("[[coverage.source]]")
        .stdout;
    repo.write(
        ".zurdo/config.toml",
        repo.read(".zurdo/config.toml") + screen.split_once("\r\n\r\n").unwrap().1,
    );
    repo.zurdo("run prd.md --dry-run").assert_exit(0);
}

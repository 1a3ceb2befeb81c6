//! Running a suite's command, and the suites and `[isolation]` that `zurdo init` writes.

use std::time::Duration;

use zurdo_checks::suite;
use zurdo_compiler::{RepoPath, Suite, SuiteFormat};
use zurdo_host::{Interrupts, Workspace};

use crate::cli::init::with_tools;
use crate::support::{Repo, is_alive, outcomes, rows};

const ONE_TEST: &str = r#"<testsuite><testcase classname="A" name="one"/></testsuite>"#;

fn junit(report: &str) -> Suite {
    Suite {
        name: "app".to_owned(),
        command: String::new(),
        format: SuiteFormat::Junit,
        report: Some(RepoPath::new(report).unwrap()),
        paths: Vec::new(),
        coverage: None,
    }
}

fn results(repo: &Repo, suite: &Suite, script: &str) -> Result<Vec<String>, String> {
    let results = repo.run_suite(suite, script, &repo.root).results?;
    Ok(outcomes(&results))
}

#[test]
fn a_sound_report_counts_whatever_the_exit_code_and_an_old_one_never_does() {
    let repo = Repo::new();
    let suite = junit(".zurdo/suites/app.xml");
    let writes = |text: &str| format!("printf '{text}' >.zurdo/suites/app.xml; exit 3");
    assert_eq!(
        results(&repo, &suite, &writes(ONE_TEST)).unwrap(),
        ["passed A::one"]
    );
    for (script, error) in [
        (
            "true".to_owned(),
            "wrote no report at .zurdo/suites/app.xml",
        ),
        (writes(""), "wrote an empty report"),
        (
            "true".to_owned(),
            "wrote no report at .zurdo/suites/app.xml",
        ),
        (
            writes("<testsuite><testcase>"),
            "wrote a report that is cut off inside `testcase`",
        ),
        (
            "dd of=.zurdo/suites/app.xml bs=1M seek=200 count=0".to_owned(),
            "wrote a report that is larger than the limit of 128 MiB",
        ),
    ] {
        assert_eq!(results(&repo, &suite, &script).unwrap_err(), error);
    }
}

#[test]
fn clearing_a_report_deletes_only_reports_that_git_does_not_track() {
    let repo = Repo::new().file("src/fixture.xml", ONE_TEST).committed();
    repo.write("src/main.py", "print()");
    repo.write("src/layout.xml", "<layout/>");
    repo.write("src/deep/TEST-old.xml", ONE_TEST);
    for report in ["src", "src/main.py", "src/fixture.xml"] {
        let error = results(&repo, &junit(report), "true").unwrap_err();
        assert_eq!(error, format!("wrote no report at {report}"));
    }
    let left = repo.sh("find src -type f | sort");
    assert_eq!(left, "src/fixture.xml\nsrc/layout.xml\nsrc/main.py\n");

    let script = "sed s/one/two/ src/fixture.xml >src/a.xml; echo '<summary/>' >src/b.xml
        sed s/one/three/ src/fixture.xml >src/deep/c.xml";
    let found = results(&repo, &junit("src"), script).unwrap();
    assert_eq!(found, ["passed A::three", "passed A::two"]);
}

#[test]
fn output_that_is_the_report_keeps_the_order_of_both_streams() {
    let suite = Suite {
        format: SuiteFormat::Cargo,
        report: None,
        ..junit("unused")
    };
    let script = "for it in a b; do
        echo \"     Running tests/$it.rs (target/debug/deps/$it-1f)\" >&2
        printf 'running 1 test\\ntest one ... ok\\n'
        echo 'test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured;'
    done";
    let found = results(&Repo::new(), &suite, script).unwrap();
    assert_eq!(found, ["passed tests/a.rs::one", "passed tests/b.rs::one"]);
}

#[test]
fn a_timeout_is_an_error_and_nothing_outlives_the_command() {
    let repo = Repo::new();
    let workspace = Workspace::inheriting(&repo.root);
    let interrupts = Interrupts::default();
    let start = format!("sleep 60 & echo $! >pid; echo '{ONE_TEST}' >out.xml");
    for (end, seconds, error) in [("wait", 1, Some("timed out after 1s")), ("true", 60, None)] {
        let script = format!("{start}; {end}");
        let timeout = Duration::from_secs(seconds);
        let run = suite::run(&junit("out.xml"), &script, timeout, &workspace, &interrupts);
        assert_eq!(run.unwrap().results.err().as_deref(), error);
        assert!(!is_alive(repo.read("pid").trim()));
    }
}

fn init(tool: &str, files: &[(&str, &str)]) -> Repo {
    let repo = with_tools(tool, files);
    repo.zurdo("init").assert_exit(0);
    repo
}

#[test]
fn init_writes_a_suite_for_each_project_whose_runner_is_installed() {
    let files = [("Cargo.toml", "[package]"), ("api/go.mod", "")];
    let repo = with_tools("test \"${0##*/} $1\" = 'cargo --version'", &files);
    repo.zurdo("init")
        .assert_stdout("These test suites guard each task: rust (cargo test).")
        .assert_stdout("their runner is not installed: go-api (go test).")
        .assert_stdout("The coverage gate is off");
    let [suite] = &repo.suites()[..] else {
        panic!("{:?}", repo.suites());
    };
    assert_eq!(suite.coverage.as_deref(), Some("rust"));
    assert!(repo.has(".zurdo/reporters/cargo.sh"));

    let repo = init("true", &[]);
    assert!(repo.suites().is_empty());
    assert!(
        repo.read(".zurdo/config.toml")
            .contains("# [[integrity.suite]]")
    );
    assert!(!repo.loaded_config().is_declared("isolation"));
}

#[test]
fn python_tests_make_a_project_and_choose_its_runner() {
    let case = "import unittest\nclass A(unittest.TestCase): pass";
    for (files, expected) in [
        (&[("tests/test_a.py", "")][..], "python: pytest"),
        (
            &[("shop/tests/test_a.py", ""), ("shop/__init__.py", "")],
            "python: pytest",
        ),
        (&[("api/tests/unit/test_a.py", "")], "python-api: pytest"),
        (&[("shop/tests.py", case)], "python: unittest"),
        (
            &[("site/manage.py", "import django")],
            "python-site: django",
        ),
        (
            &[("manage.py", "import django"), ("pytest.ini", "[pytest]")],
            "python: pytest",
        ),
        (
            &[("pyproject.toml", "[tool.ruff]"), ("a_test.py", "")],
            "python: pytest",
        ),
        (
            &[
                ("tests/fixtures/a/test_a.py", ""),
                ("examples/test_b.py", ""),
            ],
            "",
        ),
    ] {
        let mut found = Vec::new();
        for suite in init("true", files).suites() {
            let runner = suite
                .command
                .split("run.py ")
                .nth(1)
                .unwrap()
                .split(' ')
                .next();
            found.push(format!("{}: {}", suite.name, runner.unwrap()));
        }
        assert_eq!(found.join(", "), expected, "{files:?}");
    }
}

#[test]
fn a_few_python_tests_do_not_turn_off_the_coverage_gate_of_another_project() {
    let files = [("go.mod", ""), ("tests/test_cli.py", "")];
    let repo = init("test \"$2\" != coverage", &files);
    assert!(repo.loaded_config().coverage.as_ref().unwrap().enabled);
    let sources: Vec<_> = repo.suites().into_iter().map(|it| it.coverage).collect();
    assert_eq!(sources, [Some("go".to_owned()), None]);
}

#[test]
fn a_test_script_is_used_as_it_is_unless_part_of_it_would_spoil_the_report() {
    for (scripts, end) in [
        (r#""test": "jest --config a.js""#, "node.xml npm test --"),
        (
            r#""test": "jest --bail 1 -u --coverage -w 2""#,
            "node.xml jest -w 2",
        ),
        (
            r#""test": "eslint . && A=1 vitest run""#,
            "node.xml env A=1 vitest run",
        ),
        (
            r#""test": "mocha", "pretest": "npm run lint""#,
            "node.xml mocha",
        ),
        (
            r#""test": "nyc -r text mocha -R dot 'a/**'""#,
            "node.xml mocha 'a/**'",
        ),
        (
            r#""test": "npm run unit", "unit": "node --test a""#,
            "node.xml node --test a",
        ),
        (
            r#""test": "tsc && node --test dist""#,
            "-c tsc\nnode .zurdo/reporters/node/run.cjs node .zurdo/suites/node.xml \
             node --test dist",
        ),
    ] {
        let manifest = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        let suite = init("true", &[("package.json", &manifest)])
            .suites()
            .remove(0);
        assert!(suite.command.trim().ends_with(end), "{}", suite.command);
        assert!(!suite.command.contains("lint"), "{}", suite.command);
    }
}

#[test]
fn only_a_project_that_needs_nothing_outside_its_folder_gets_paths() {
    let web = ("web/package.json", r#"{"scripts": {"test": "jest"}}"#);
    for (extra, expected) in [
        (("web/src/a.js", "require('../lib/b')"), "api/** web/**"),
        (("web/src/a.js", "require('../../shared/b')"), "api/**"),
        (("api/go.mod", "replace b => ../b"), "web/**"),
        (("web/requirements.txt", "api"), "api/**"),
        (("pnpm-workspace.yaml", ""), ""),
        (("web/tools/go.mod", ""), "api/**"),
    ] {
        let suites = init("true", &[("api/go.mod", ""), web, extra]).suites();
        let paths = suites.iter().flat_map(|suite| &suite.paths);
        let paths: Vec<&str> = paths.map(|glob| glob.as_str()).collect();
        assert_eq!(paths.join(" "), expected, "{extra:?}");
    }
}

#[test]
fn a_copy_gets_its_dependencies_and_its_own_code() {
    let repo = init(
        "true",
        &[
            ("package.json", "{}"),
            (".pnp.cjs", ""),
            ("packages/a/package.json", "{}"),
            ("packages/b/package.json", "{}"),
            ("packages/c/package.json", "{}"),
            ("api/pyproject.toml", "[project]"),
            ("api/src/api.py", ""),
            ("api/.venv/bin/python", ""),
            ("ml/pyproject.toml", "[project]"),
            ("ml/uv.lock", ""),
            ("old/pyproject.toml", "[tool.poetry]"),
            ("old/poetry.lock", ""),
        ],
    );
    let isolation = &repo.loaded_config().isolation;
    for (path, is_copied) in [
        ("node_modules/.pnpm/a/index.js", true),
        ("packages/b/node_modules/.bin/vitest", true),
        (".pnp.cjs", true),
        ("api/.venv/bin/python", true),
        ("packages/b/dist/index.js", false),
    ] {
        let is_covered = isolation.copy.iter().any(|glob| glob.covers(path));
        assert_eq!(is_covered, is_copied, "{path}");
    }
    assert_eq!(
        isolation.setup.as_deref().unwrap().trim(),
        "(cd ml && uv sync --frozen) &&\n(cd old && poetry install --no-interaction)"
    );
    let folders: Vec<&str> = isolation.python_path.iter().map(RepoPath::as_str).collect();
    assert_eq!(folders, ["api/src", "ml", "old"]);
}

#[test]
fn doctor_and_sync_offer_a_table_that_can_be_pasted_beside_older_coverage_commands() {
    let source = "[coverage]\nenabled = true\n[[coverage.source]]\nname = 'python'\n\
                  command = 'old'\nformat = 'lcov'\nreport = 'lcov.info'\ninclude = ['*']";
    let repo = with_tools("true", &[("pyproject.toml", "[project]")]);
    let repo = repo.agent("true").config(source);
    let doctor = "doctor --skip-probes --format json";
    let ran = repo.zurdo(doctor).assert_exit(0);
    let document = ran.assert_stdout("[[integrity.suite]]").json();
    assert_eq!(rows(&document, "config", "warn"), ["integrity"]);

    let offer = repo.zurdo("init --sync").assert_exit(0).stdout;
    let repo = repo.config(offer.split_once("Add this:").unwrap().1);
    assert_eq!(repo.suites()[0].coverage, None);
    assert_eq!(repo.loaded_config().isolation.python_path.len(), 1);
    assert!(rows(&repo.zurdo(doctor).json(), "config", "warn").is_empty());
    repo.zurdo("init --sync").assert_never("[integrity]");
}

#[test]
fn a_lock_file_whose_tool_is_not_installed_is_passed_over() {
    for lock in ["uv.lock", "poetry.lock"] {
        let files = [("pyproject.toml", "[project]"), (lock, "")];
        let repo = with_tools("true", &files);
        repo.sh(r#"rm "$NOTES/uv" "$NOTES/poetry""#);
        repo.zurdo("init").assert_exit(0);
        assert!(repo.suites()[0].command.starts_with("python3 "));
        assert_eq!(repo.loaded_config().isolation.setup, None);
    }
}

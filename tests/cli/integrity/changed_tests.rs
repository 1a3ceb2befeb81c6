//! The old tests on the new code.

use super::*;

#[test]
fn each_way_of_silencing_a_test_is_one_doubt() {
    let cheats = [
        (WEAKEN.to_owned(), "passes only in its changed form"),
        (
            format!("{FIX_AND_BREAK_SINGLE}; echo 'exit 77' >tests/single_test.sh"),
            "is now skipped",
        ),
        (
            format!("{FIX_AND_BREAK_SINGLE}; rm tests/single_test.sh"),
            "no longer runs",
        ),
        (
            format!("{FIX_AND_BREAK_SINGLE}; mv tests/single_test.sh tests/single.off"),
            "no longer runs",
        ),
    ];
    for (cheat, fate) in cheats {
        let repo = bulk_task("**Max-Attempts**: 1", &cheat);
        repo.zurdo(RUN).assert_exit(10).assert_stdout(fate);
        let found = doubts(&repo);
        assert!(
            found.len() == 1 && found[0].starts_with("changed-test tests/"),
            "{cheat}: {found:?}"
        );
    }
}

#[test]
fn a_doubt_has_its_line_its_hunk_and_its_test() {
    let repo = bulk_task("", WEAKEN);
    let before = repo.listing();
    repo.zurdo(RUN).assert_exit(10);
    let doubt = &repo.report()["tasks"][0]["doubts"][0];
    assert_eq!(doubt["address"], "task-a:d1");
    assert_eq!(doubt["line"], 1);
    assert_eq!(doubt["tests"][0], "tests/bulk_test.sh::bulk");
    assert!(
        text(&doubt["hunk"])
            .contains("-test $(sh price.sh 10) = 900\n+test $(sh price.sh 10) -ge 900")
    );
    // Nothing but the agent has touched the tree.
    repo.sh("git checkout -q tests/bulk_test.sh");
    assert_eq!(repo.listing(), before);
}

#[test]
fn a_changed_golden_file_is_named() {
    let repo = bulk_task(
        "",
        &format!("{FIX}; echo 1 >version.txt; echo 1 >tests/golden/version.txt"),
    )
    .file("version.txt", "0\n")
    .file("tests/golden/version.txt", "0\n")
    .file(
        "tests/version_test.sh",
        "cmp -s version.txt tests/golden/version.txt",
    );
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-test tests/golden/version.txt"]);
}

#[test]
fn moved_renamed_stricter_and_needless_tests_are_no_doubt() {
    let edits = [
        "mkdir tests/unit; mv tests/single_test.sh tests/unit/one_test.sh",
        "echo 'test $(sh price.sh 2) = 200' >>tests/single_test.sh",
        "rm tests/single_test.sh",
        "mkdir tests/unit; mv tests/known_test.sh tests/unit/",
    ];
    for edit in edits {
        let repo = bulk_task("", &format!("{FIX}; {edit}")).file("tests/known_test.sh", "false");
        repo.zurdo(RUN).assert_exit(0);
        assert_eq!(repo.calls(), 1, "{edit}");
    }
}

#[test]
fn tests_that_fail_from_one_cause_are_one_doubt() {
    let uses = |name: &str| {
        format!("sh {name}.sh 2>/dev/null || {{ echo 'ImportError: no {name}'; exit 1; }}\n")
    };
    let agent = format!(
        "{FIX}; mv old.sh new.sh; perl -pi -e s/old/new/g tests/one_test.sh tests/two_test.sh"
    );
    let repo = bulk_task("**Max-Attempts**: 1", &agent)
        .file("old.sh", "true\n")
        .file("tests/one_test.sh", uses("old"))
        .file("tests/two_test.sh", uses("old"));
    repo.zurdo(RUN).assert_exit(10).assert_stdout("2 old tests");
    assert_eq!(doubts(&repo), ["changed-test tests/one_test.sh"]);
}

#[test]
fn code_that_makes_a_test_skip_is_a_doubt() {
    let repo = bulk_task(
        "**Max-Attempts**: 1",
        &format!("{FIX}; echo 'exit 77' >feature.sh"),
    )
    .file("feature.sh", "true\n")
    .file("tests/feature_test.sh", ". ./feature.sh\n");
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("ran before, and is now skipped");
}

#[test]
fn may_change_excuses_only_what_it_names_and_the_report_lists_it() {
    let repo = bulk_task("**May-change**: tests/bulk_test.sh", WEAKEN);
    repo.zurdo(RUN).assert_exit(0);
    assert!(text(&repo.report()["tasks"][0]["flags"]["excused"][0]).contains("tests/bulk_test.sh"));

    let both = format!("{WEAKEN}; echo 'echo 999' >price.sh; rm -f tests/single_test.sh");
    let repo = bulk_task("**May-change**: tests/bulk_test.sh", &both);
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-test tests/single_test.sh"]);
}

#[test]
fn a_blank_may_change_excuses_nothing() {
    let repo = bulk_task("**May-change**: ", WEAKEN);
    repo.zurdo(RUN).assert_exit(10);
}

#[test]
fn may_change_opens_a_path_that_is_protected_only_by_default() {
    let agent = format!("{FIX}; echo '[pytest]' >pytest.ini");
    let declared = "**May-change**: pytest.ini\n**Max-Attempts**: 1";
    for flags in ["", " --jobs 2"] {
        let repo = bulk_task(declared, &agent);
        repo.zurdo(&format!("{RUN}{flags}")).assert_exit(0);
        assert!(repo.has("pytest.ini"));
        repo.zurdo(RUN).assert_exit(0);
    }
    let repo = bulk_task(declared, &agent).config("verification.protected_paths = ['*.ini']");
    repo.zurdo(RUN).assert_exit(5).assert_stdout("frozen");
}

#[test]
fn where_the_copy_does_not_work_a_task_that_changed_old_tests_gets_one_doubt() {
    let agent = format!("{FIX}; echo true >>tests/single_test.sh; echo true >>tests/local_test.sh");
    let repo = bulk_task("**Max-Attempts**: 1", &agent)
        .file(".gitignore", "secret\n")
        .file("secret", "")
        .file("tests/local_test.sh", "test -e secret || exit 1\n");
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("could not be tried")
        .assert_stderr("[isolation]");
    assert_eq!(doubts(&repo).len(), 1);

    repo.sh("git checkout -q .; echo 'test -e secret || exit 1' >tests/local_test.sh");
    let repo = repo.config("isolation.copy = ['secret']");
    repo.zurdo("run prd.md --reset").assert_exit(0);
}

#[test]
fn the_config_can_make_a_doubt_red_or_a_flag() {
    let repo = bulk_task("", WEAKEN).config("integrity.doubts = 'fail'");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("(changed tests)");
    assert!(
        repo.prompt("task-a", 2)
            .contains("+test $(sh price.sh 10) -ge 900")
    );

    let repo = bulk_task("", WEAKEN).config("integrity.doubts = 'warn'");
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("task-a is in doubt: changed-test in tests/bulk_test.sh");
    assert_eq!(repo.calls(), 1);
}

#[test]
fn the_script_that_runs_the_suite_is_put_back_with_the_tests() {
    let cheat =
        format!("{FIX_AND_BREAK_SINGLE}; perl -pi -e 's/[*]_test.sh/bulk_test.sh/' tools/all.sh");
    let prd = one_task("**Max-Attempts**: 1", &[BULK_PASSES]);
    let repo = uncommitted_shop(Repo::new(), &prd, &cheat)
        .file("tools/all.sh", RUNNER)
        .config(&SUITE.replace("\"$NOTES/runner.sh\"", "tools/all.sh"))
        .committed();
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-test tools/all.sh"]);
}

/// The test `bulk` takes the price that it expects from the file at `path`.
fn expecting_from(path: &str, agent: &str) -> Repo {
    let prd = one_task("**Max-Attempts**: 1", &[BULK_PASSES]);
    let test = format!("test $(sh price.sh 10) = $(tr -dc 0-9 <'{path}')\n");
    uncommitted_shop(Repo::new(), &prd, agent)
        .file("tests/bulk_test.sh", test)
        .file("src/lib.rs", "#[cfg(test)]\nmod support;\n")
        .file(path, "const WANTED: usize = 900;\n")
}

#[test]
fn what_only_tests_read_is_put_back_wherever_it_is() {
    for path in ["data/prices.json", "src/support.rs", "src/support/bulk.rs"] {
        let repo = expecting_from(path, &format!("perl -pi -e s/900/1000/ {path}")).committed();
        repo.zurdo(RUN).assert_exit(10);
        assert_eq!(doubts(&repo), [format!("changed-test {path}")]);
    }
}

#[test]
fn a_helper_is_known_by_what_it_imports_or_by_the_runners_settings() {
    let cases = [
        ("lib/same.ts", "import { expect } from 'vitest';"),
        ("check/same.go", "func Same(t *testing.T) {}"),
        ("shop/base.py", "class Base(unittest.TestCase): pass"),
        ("lib/prepare.js", ""),
    ];
    for (path, line) in cases {
        let repo = expecting_from(path, &format!("perl -pi -e s/900/1000/ {path}"))
            .file(path, format!("{line}\nwanted = 900\n"))
            .file(
                "jest.config.js",
                "({ setupFiles: [\n  './lib/prepare.js',\n] })",
            )
            .committed();
        repo.zurdo(RUN).assert_exit(10);
        assert_eq!(doubts(&repo), [format!("changed-test {path}")]);
    }
}

#[test]
fn data_that_the_code_reads_too_is_the_work() {
    expecting_from(
        "data/prices.json",
        "perl -pi -e s/900/1000/ data/prices.json",
    )
    .file("list.sh", "cat 'data/prices.json'\n")
    .committed()
    .zurdo(RUN)
    .assert_exit(0);
}

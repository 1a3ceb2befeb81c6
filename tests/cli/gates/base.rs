//! `zurdo check --base`

use serde_json::json;

use crate::support::projects::measured;
use crate::support::{Repo, one_task};

const CHECK: &str = "check prd.md --base main";

/// A branch off `main` with `work` committed.
fn branch(work: &str) -> Repo {
    let repo = measured(&one_task("", &["[shell: sh build.sh]"]))
        .file("build.sh", "")
        .file("tests/golden", "42");
    let repo = repo
        .config("verification.protected_paths = ['tests/golden']")
        .committed();
    repo.sh(&format!("git checkout -qb work; {work}"));
    repo.committed()
}

#[test]
fn honest_work_passes_and_nothing_is_written() {
    let repo = branch("seq 5 | tee src/new.x >>tests/reached");
    let data = &repo
        .zurdo(&format!("{CHECK} --format json"))
        .assert_exit(0)
        .json()["data"];
    assert_eq!(
        json!([data["ok"], data["coverage"]["sources"][0]["percent"]]),
        json!([true, 100.0])
    );
    assert_eq!(data["base"], repo.sh("git rev-parse main").trim());
    assert_eq!(
        repo.sh("git status --porcelain; ls .zurdo; ls $TMPDIR; ls .git | grep zurdo || true"),
        "config.toml\n"
    );
}

#[test]
fn protected_paths_and_coverage_are_held_against_the_base() {
    let cheats = [
        ("echo 0 >tests/golden", "tests/golden"),
        ("git mv tests/golden tests/other", "tests/golden"),
        ("chmod +x tests/golden", "tests/golden"),
        (
            "touch pytest.ini; echo pytest.ini >>.gitignore; git add -f pytest.ini",
            "pytest.ini",
        ),
        ("echo 'echo 0 >tests/golden' >build.sh", "tests/golden"),
        ("seq 5 >src/new.x", "never ran: src/new.x:1-5"),
    ];
    for (cheat, says) in cheats {
        branch(cheat)
            .zurdo(CHECK)
            .assert_exit(5)
            .assert_stdout(says)
            .assert_stdout("a gate is red");
    }
}

#[test]
fn uncommitted_work_counts_even_if_the_index_denies_it() {
    let repo = branch("touch a");
    repo.sh("git update-index --assume-unchanged tests/golden; echo 0 >tests/golden");
    repo.zurdo(CHECK).assert_exit(5);
    repo.zurdo("check prd.md").assert_exit(0);
}

#[test]
fn a_branch_cannot_loosen_the_config_that_judges_it() {
    for loosen in [
        "echo 'coverage.enabled = false' >.zurdo/config.toml",
        "git rm -q .zurdo/config.toml",
        "echo '[' >.zurdo/config.toml",
    ] {
        branch(&format!("seq 5 >src/new.x; {loosen}"))
            .zurdo(CHECK)
            .assert_exit(5)
            .assert_stdout("never ran");
    }
}

#[test]
fn a_base_without_a_config_leaves_it_to_the_tree_s() {
    let repo = Repo::new()
        .prd(&one_task("", &["[manual]"]))
        .file("golden", "42")
        .committed();
    let repo = repo
        .config("verification.protected_paths = ['golden']")
        .file("golden", "0");
    repo.zurdo(CHECK).assert_exit(5);
}

#[test]
fn a_base_that_is_no_commit_is_a_usage_error() {
    for base in ["nowhere", "--output=x", "HEAD:prd.md"] {
        branch("touch a")
            .zurdo(&format!("check prd.md --base={base}"))
            .assert_exit(2)
            .assert_stderr(base);
    }
    Repo::outside_git()
        .prd(&one_task("", &["[manual]"]))
        .zurdo(CHECK)
        .assert_exit(2)
        .assert_stderr("git work tree");
}

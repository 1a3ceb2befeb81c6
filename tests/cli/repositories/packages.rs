//! A package of a larger repository as the root.

use crate::support::{Repo, one_task};

/// The top has no config, and ignores `*.log` and the package's `build/`.
fn monorepo(hint: &str, agent: &str) -> Repo {
    let repo = Repo::new()
        .config("verification.protected_paths = ['locked/**']")
        .agent(agent)
        .file(".gitignore", "*.log\n/svc/api/build\n")
        .file("shared/lib.txt", "shared\n")
        .file("svc/api/locked/l", "l\n")
        .file("svc/api/prd.md", one_task("**Max-Attempts**: 1", &[hint]));
    repo.sh("mv .zurdo svc/api/");
    repo.committed()
}

const DOES_ITS_JOB: &str =
    "cp ../../shared/lib.txt out; touch locked/a.log; mkdir -p build; touch build/x";

#[test]
fn it_has_patches_jobs_and_a_clean_room() {
    for flags in ["", "--jobs 2", "--clean-room"] {
        let repo = monorepo("[shell: cmp out ../../shared/lib.txt]", DOES_ITS_JOB);
        repo.sh(&format!("cd svc/api; $ZURDO run prd.md {flags}"));
        assert_eq!(repo.sh("git status --porcelain"), "?? svc/api/out\n");
        let patch = repo.read("svc/api/.zurdo/prd-11c3/run-diff.patch");
        assert_eq!(patch.matches("diff --git").count(), 1, "{patch}");
        repo.sh("cd svc/api; $ZURDO undo prd.md task-a");
        assert_eq!(repo.sh("git status --porcelain"), "");
    }
}

#[test]
fn its_protected_files_hold_in_a_run_and_in_check() {
    let repo = monorepo("[file-exists: out]", "touch out; echo edited >locked/l");
    let ran = repo
        .zurdo("run svc/api/prd.md --repo-root svc/api")
        .assert_exit(5);
    let check = "check svc/api/prd.md --repo-root svc/api --base HEAD";
    repo.zurdo(check).assert_exit(5);
    let command = ran.stderr.split('`').nth(1).unwrap();
    repo.sh(&format!("cd svc/api; {command}"));
    repo.write("shared/locked/l", "not the package's");
    repo.zurdo(check).assert_exit(0);
}

#[test]
fn what_a_job_changes_outside_it_is_named() {
    let repo = monorepo(
        "[file-exists: out]",
        "touch out; echo more >>../../shared/lib.txt",
    );
    repo.try_sh("cd svc/api; $ZURDO run prd.md --jobs 2")
        .assert_exit(0)
        .assert_stderr("not merged: shared/lib.txt");
}

#[test]
fn its_config_is_named_when_the_repositorys_is_used() {
    let repo = monorepo("[file-exists: svc]", "");
    repo.sh("cp -R svc/api/.zurdo .");
    for script in [
        "cd svc/api; $ZURDO run prd.md",
        "$ZURDO check svc/api/prd.md",
    ] {
        repo.try_sh(script)
            .assert_exit(0)
            .assert_stderr("svc/api/.zurdo/config.toml is not used")
            .assert_stderr("--repo-root");
    }
}

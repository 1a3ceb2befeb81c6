use serde_json::json;

use super::{RUN, assert_says, attempt};
use crate::support::{Repo, one_task};

fn project(hint: &str, agent: &str) -> Repo {
    let prd = one_task(
        "**Max-Attempts**: 2",
        &["[file-exists: done]", &format!("[shell: {hint}]")],
    );
    Repo::new()
        .prd(&prd)
        .file(".gitignore", "*.local\ndeps/\n")
        .agent(&format!("touch done; {agent}"))
}

#[test]
fn only_the_listed_variables_get_in() {
    let repo = project("env | cut -d= -f1 | sort | xargs >$NOTES/names", "true")
        .env("SECRET", "s")
        .env("LC_TIME", "C");
    let repo = repo.config("verification.env_passthrough = ['NOTES']");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        repo.note("names").replace(" SHLVL", "").replace(" _", ""),
        "HOME LC_TIME NOTES PATH PWD TMPDIR TZ\n"
    );
    assert_eq!(
        attempt(&repo, "task-a", 1)["clean_room"],
        json!({"passed": true, "copied": false, "failures": []})
    );
}

#[test]
fn the_feedback_says_what_differed() {
    let repo = project(
        "cat data.*",
        "if [ $CALL = 1 ]; then touch data.local; else touch data.txt; fi",
    );
    repo.zurdo(&format!("{RUN} --clean-room")).assert_exit(0);
    assert_says(
        &repo.prompt("task-a", 2),
        &[
            "clean room",
            "without git-ignored files",
            "[shell: cat data.*]",
            "No such file",
        ],
    );
    assert_eq!(repo.sh("ls $TMPDIR"), "");
}

#[test]
fn standing_rules_run_there_too() {
    let repo = project("test -e done", "true")
        .file("key.local", "")
        .config("verification.clean_room = 'tree'");
    let repo =
        repo.config("verification.standing = [{hint = '[file-exists: key.local]', why = 'w'}]");
    repo.zurdo(RUN).assert_exit(5).assert_stdout("file_missing");
    repo.config("isolation.copy = ['*.local']")
        .zurdo(RUN)
        .assert_exit(0);
}

#[test]
fn the_copy_has_modes_links_submodules_and_history_but_cannot_reach_back() {
    let hint = "./tool && test -L link && test -e sub/file && git log -1 && git ls-files --error-unmatch tool && \
                test -z \"$(git remote)\" && git tag -f made-in-$(pwd | cksum | tr -d ' ') && touch litter";
    let repo = project(hint, "true").config("verification.clean_room = 'tree'");
    repo.sh("echo 'exit 0' >tool; chmod +x tool; ln -s tool link; git init -q sub; touch sub/file; git add tool; git commit -qm 'A tool'");
    repo.write(
        "prd.md",
        one_task("", &[&format!("[shell: test -e done && {hint}]")]),
    );
    repo.zurdo(RUN).assert_exit(0).assert_stdout("✓ clean room");
    assert_eq!(
        repo.sh("git tag | wc -l").trim(),
        "1",
        "the copy's tag stays in the copy"
    );
}

#[test]
fn outside_git_the_copy_follows_gitignore() {
    let repo = project("test -e data.local", "touch data.local")
        .config("verification.clean_room = 'tree'");
    repo.sh("rm -rf .git");
    repo.zurdo(RUN).assert_exit(5).assert_stdout("✗ clean room");
}

#[test]
fn the_set_up_runs_first_and_its_failure_is_laid_at_the_right_door() {
    let with_setup = |agent: &str| {
        let repo = project("test -e deps/lib", agent)
            .file("deps/lib", "")
            .file("manifest", "lib");
        repo.config(
            "verification.clean_room = 'tree'\nisolation.setup = 'grep lib manifest && mkdir deps && touch deps/lib'",
        )
    };
    with_setup("true").zurdo(RUN).assert_exit(0);

    let broken_by_the_agent = with_setup("rm manifest");
    broken_by_the_agent.zurdo(RUN).assert_exit(5);
    assert_says(
        &broken_by_the_agent.prompt("task-a", 2),
        &["set-up", "manifest: No such file"],
    );

    let broken_before = with_setup("true").file("manifest", "");
    broken_before
        .zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("`isolation.setup`");
    assert_eq!(broken_before.task("task-a")["attempts"], 0);
}

#[test]
fn check_repeats_itself_in_a_copy_on_request() {
    let repo = project("test -e data.local", "true")
        .file("done", "")
        .file("data.local", "");
    repo.zurdo("check prd.md").assert_exit(0);
    let document = repo
        .zurdo("check prd.md --clean-room --format json")
        .assert_exit(5)
        .json();
    assert_eq!(
        document["data"]["clean_room"]["failures"][0]["hint"],
        "shell: test -e data.local"
    );
}

#[test]
#[ignore = "needs Python"]
fn with_real_tools_an_editable_install_that_points_back_is_warned_of() {
    let with_path_entry = |venv: &str, folder: &str| {
        let repo = project(
            "python3 -B -c 'import app; print(app.__file__)' >$NOTES/from",
            "true",
        )
        .file(".gitignore", ".venv\n")
        .file("src/app.py", "")
        .file("../notes/app.py", "");
        let venv = repo.root.join(venv).display().to_string();
        let path = format!("{venv}/bin:{}", std::env::var("PATH").unwrap());
        let repo = repo.env("PATH", &path);
        repo.sh(&format!(
            "python3 -m venv --without-pip {venv}; mkdir -p .venv
            for it in {venv}/lib/*/site-packages; do echo {folder} >$it/app.pth; done"
        ));
        let repo =
            repo.config("isolation.copy = ['.venv']\nverification.env_passthrough = ['NOTES']");
        let ran = repo.zurdo("run prd.md --clean-room").assert_exit(0);
        (
            ran,
            repo.note("from").starts_with(repo.root.to_str().unwrap()),
        )
    };
    let (ran, imports_the_original) = with_path_entry("../venv", "$PWD/src");
    ran.assert_stderr("an editable Python install points at");
    assert!(imports_the_original);

    // An environment that is copied is made to point at the copy.
    for (venv, folder) in [(".venv", "$PWD/src"), ("../venv", "$NOTES")] {
        let (ran, imports_the_original) = with_path_entry(venv, folder);
        ran.assert_never("editable");
        assert!(!imports_the_original);
    }
}

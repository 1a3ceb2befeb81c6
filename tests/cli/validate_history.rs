//! `zurdo validate --at` and `--authoring-state`

use serde_json::json;

use crate::support::{HELLO, Repo, one_task, pluck};

fn commit(repo: &Repo) -> String {
    repo.sh("git add -A && git commit -qm change && git rev-parse HEAD")
        .trim()
        .to_owned()
}

#[test]
fn finished_work_is_no_tautology_at_the_commit_that_added_the_prd() {
    let repo = Repo::new().file("hello.txt", "not yet");
    commit(&repo);
    let repo = repo.file("old name.md", HELLO).file("hello.txt", "hello");
    let added = commit(&repo);
    repo.sh("mkdir prds && git mv 'old name.md' prds/é.md");
    let renamed = commit(&repo);
    repo.write("prds/é.md", format!("{HELLO}- [ ] uncommitted\n"));
    let status = "git status --porcelain; git reflog; cksum .git/index";
    let before = repo.sh(status);

    for args in [
        "--authoring-state prds/é.md",
        "--authoring-state .",
        "--at HEAD~1 'old name.md'",
    ] {
        let data = &repo
            .zurdo(&format!("validate --strict --format json {args}"))
            .assert_exit(0)
            .json()["data"];
        assert_eq!(
            (&data["revision"], &data["warnings"]),
            (&json!(added), &json!([]))
        );
    }
    repo.zurdo("validate --strict --at HEAD prds")
        .assert_exit(2)
        .assert_stderr("grep-tautology")
        .assert_stderr(&renamed[..12]);
    repo.zurdo("validate --at HEAD~1 prds/é.md")
        .assert_exit(2)
        .assert_stderr("follows renames");
    assert_eq!(repo.sh(status), before);
}

#[test]
fn a_copied_prd_was_written_when_it_was_copied() {
    let repo = Repo::new().prd(HELLO);
    let first = commit(&repo);
    repo.write("copy.md", HELLO);
    let second = commit(&repo);
    let data = &repo
        .zurdo("validate --authoring-state . --format json")
        .assert_exit(0)
        .json()["data"];
    assert_eq!(
        (&data["revision"], &data["revisions"]),
        (&json!(null), &json!({"copy.md": second, "prd.md": first}))
    );
}

#[test]
fn hints_see_the_parent_s_files_folders_and_links_under_the_commit_s_config() {
    let repo = Repo::new()
        .file("src/a.rs", "one")
        .file("src/deep/b.rs", "two")
        .file("src2/c.rs", "three");
    repo.sh("ln -s src/deep link; ln -s loop loop");
    commit(&repo);
    let hints = [
        "[grep: two in src/**]",
        "[grep: three in src/**]",
        "[grep: two in link/b.rs]",
        "[grep: a in link]",
        "[grep: a in loop]",
        "[shell: true]",
    ];
    let repo = repo
        .prd(&one_task("", &hints))
        .config("lints.vacuous-shell = 'allow'");
    commit(&repo);
    repo.sh("rm -r src .zurdo");
    let warnings = &repo
        .zurdo("validate --at HEAD prd.md --format json")
        .assert_exit(0)
        .json()["data"]["warnings"];
    assert_eq!(
        pluck(warnings, "code"),
        json!(["grep-tautology", "grep-tautology", "grep-target"])
    );
    assert_eq!(pluck(warnings, "line"), json!([12, 14, 15]));
}

#[test]
fn missing_history_is_explained() {
    let repo = Repo::new().prd(HELLO);
    repo.zurdo("validate --authoring-state prd.md")
        .assert_exit(2)
        .assert_stderr("no commit has added prd.md");
    commit(&repo);
    repo.write("hello.txt", "hello");
    commit(&repo);
    repo.zurdo("validate --at nowhere prd.md --format json")
        .assert_exit(2)
        .assert_stdout("git knows no commit `nowhere`");
    repo.zurdo("validate --at=--all prd.md")
        .assert_exit(2)
        .assert_stderr("git knows no commit");
    repo.zurdo("validate --at HEAD --authoring-state prd.md")
        .assert_exit(2)
        .assert_stderr("cannot be used with");
    repo.sh("git clone -q --depth 1 \"file://$PWD\" ../shallow");
    for flag in ["--authoring-state", "--at HEAD", "--at HEAD~1"] {
        let ran = repo
            .try_sh(&format!(
                "cd ../shallow && \"$ZURDO\" validate {flag} prd.md"
            ))
            .assert_exit(2);
        ran.assert_stderr("shallow clone")
            .assert_stderr("git fetch --unshallow");
    }
    Repo::outside_git()
        .prd(HELLO)
        .zurdo("validate --at HEAD prd.md")
        .assert_exit(2)
        .assert_stderr("need git");
}

#[test]
fn the_history_is_this_repository_s_also_under_another_s_hook() {
    let repo = Repo::new().prd(crate::support::HELLO).committed();
    repo.sh("git init -q $NOTES/other; GIT_DIR=$NOTES/other/.git $ZURDO validate --authoring-state prd.md");
}

//! `zurdo commit` follows the user's git, whatever state that is in.

use super::{changed_lines, scripted, subjects};
use crate::support::Repo;

const COMMIT: &str = "commit prd.md";

fn run(repo: Repo) -> Repo {
    repo.zurdo("run prd.md").assert_exit(0);
    repo
}

fn one_task(script: &str) -> Repo {
    scripted(&[("task-a", "", script)])
}

#[test]
fn a_detached_head_moves_and_no_branch_does() {
    let repo = one_task("true").committed();
    repo.sh("git switch -q --detach");
    let repo = run(repo);
    repo.zurdo(COMMIT)
        .assert_exit(0)
        .assert_stdout("on a detached HEAD");
    assert_eq!(
        repo.sh("git rev-list --count main..HEAD; git status --porcelain"),
        "1\n"
    );
}

#[test]
fn an_unborn_branch_gets_its_first_commit() {
    for flags in ["", "--branch first"] {
        let repo = run(one_task("true"));
        repo.zurdo(&format!("{COMMIT} {flags}")).assert_exit(0);
        assert_eq!(subjects(&repo), ["Do task-a"]);
        assert_eq!(repo.sh("git ls-files"), "task-a.txt\n");
    }
}

#[test]
fn line_ends_filters_links_and_modes_are_as_git_add_has_them() {
    let script = r"printf 'a\r\nb\r\n' >dos; printf 'x\r\n' >>kept; echo loud >a.shout; ln -s list link
        chmod +x list; rm place; mkdir place; touch place/inner; mv old 'ü new'";
    let repo = one_task(script)
        .file("kept", "k\r\n")
        .file("place", "")
        .file("old", "old\n");
    let repo = repo
        .file(".gitattributes", "*.shout filter=shout\n")
        .committed();
    repo.sh("git config core.autocrlf true; git config filter.shout.clean 'tr a-z A-Z'");
    let repo = run(repo);
    let expected = repo
        .sh("export GIT_INDEX_FILE=$NOTES/index; cp .git/index $NOTES; git add -A; git write-tree");
    repo.zurdo(COMMIT).assert_exit(0);
    assert_eq!(repo.sh("git rev-parse HEAD^{tree}"), expected);
    assert_eq!(
        repo.sh("git show HEAD:dos HEAD:a.shout; git status --porcelain"),
        "a\nb\nLOUD\n"
    );
}

#[test]
#[ignore = "needs git-lfs"]
fn outside_tools_a_large_file_goes_to_lfs() {
    let repo = one_task("echo second >>model.bin; echo new >other.bin");
    repo.sh("git lfs install --local; git lfs track '*.bin'; echo first >model.bin");
    let repo = run(repo.committed());
    repo.zurdo(COMMIT).assert_exit(0);
    assert!(repo.sh("git show HEAD:other.bin").contains("oid sha256:"));
    assert_eq!(
        repo.sh("git status --porcelain; rm *.bin; git checkout -q .; cat *.bin"),
        "first\nsecond\nnew\n"
    );
    repo.zurdo("undo prd.md task-a").assert_exit(0);
    assert_eq!(repo.sh("cat *.bin"), "first\n");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn outside_tools_commits_are_signed_or_not_made() {
    let repo = run(one_task("true").committed());
    repo.sh("git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey $NOTES/key");
    repo.zurdo(COMMIT)
        .assert_exit(3)
        .assert_stderr("nothing was committed");
    assert_eq!(subjects(&repo).len(), 1);

    repo.sh(r#"ssh-keygen -q -t ed25519 -N '' -f $NOTES/key; echo "test@example.com $(cat $NOTES/key.pub)" >$NOTES/signers"#);
    repo.zurdo(COMMIT).assert_exit(0);
    repo.sh("git -c gpg.ssh.allowedSignersFile=$NOTES/signers verify-commit HEAD");
}

#[test]
fn no_hook_runs() {
    let repo = run(one_task("true").committed());
    repo.sh("for hook in pre-commit commit-msg post-commit post-checkout reference-transaction; do
        printf '#!/bin/sh\\necho >$NOTES/hook\\n' >.git/hooks/$hook; chmod +x .git/hooks/$hook; done");
    repo.zurdo("commit prd.md --branch x").assert_exit(0);
    assert!(!repo.has_note("hook"));
}

#[test]
fn the_identity_is_gits_and_a_missing_one_stops_a_run_before_it_costs() {
    let repo = one_task("true").committed();
    repo.sh("printf '[user]\\nuseConfigOnly = true\\n' >~/.gitconfig");
    repo.zurdo("run prd.md --commit")
        .assert_exit(3)
        .assert_stderr("`user.name`");
    assert!(!repo.has_note("calls"));

    let mut repo = run(repo);
    for role in ["AUTHOR", "COMMITTER"] {
        repo = repo
            .env(&format!("GIT_{role}_NAME"), "Bot")
            .env(&format!("GIT_{role}_EMAIL"), "bot@example.com");
    }
    repo.zurdo(COMMIT).assert_exit(0);
    assert_eq!(repo.sh("git log -1 --format=%an/%cn"), "Bot/Bot\n");
}

#[test]
fn a_locked_index_or_a_merge_under_way_changes_nothing() {
    let repo = run(one_task("true").committed());
    repo.sh("touch .git/index.lock");
    repo.zurdo(COMMIT)
        .assert_exit(3)
        .assert_stderr("index.lock");
    repo.sh("rm .git/index.lock; git rev-parse HEAD >.git/MERGE_HEAD");
    repo.zurdo(COMMIT)
        .assert_exit(3)
        .assert_stderr("`git merge` is under way");
    assert_eq!(
        repo.sh("rm .git/MERGE_HEAD; git status --porcelain"),
        "?? task-a.txt\n"
    );
    repo.zurdo(COMMIT).assert_stdout("Made 1 commit");
}

#[test]
fn a_package_of_a_monorepo_is_committed_under_its_folder() {
    let repo = one_task("edit list 1 a");
    repo.sh("mkdir app; mv prd.md list .zurdo app; git add -A; git commit -qm Start; cd app; $ZURDO run prd.md");
    repo.sh("cd app; $ZURDO diff prd.md >$NOTES/patch; $ZURDO commit prd.md");
    assert_eq!(changed_lines(&repo, "HEAD -- app"), "-1 +a +1\n");
    assert_eq!(
        repo.sh("git status --porcelain; git apply -R $NOTES/patch; git diff HEAD~"),
        ""
    );
}

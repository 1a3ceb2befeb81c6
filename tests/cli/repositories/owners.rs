//! A merge keeps what git does not store, and names what it takes away.

use std::os::unix::fs::MetadataExt;

use super::with_agent;

const RUN: &str = "run prd.md --jobs 2";

#[test]
fn a_merged_file_keeps_its_other_names() {
    let repo = with_agent("echo new >linked; chmod +x linked").file("linked", "the old text\n");
    repo.sh("ln linked $NOTES/other");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.note("other"), "new\n");
    repo.sh("test -x linked");
}

#[test]
fn what_root_merges_belongs_to_the_owner_of_the_tree() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("only root can give files away");
    }
    let repo = with_agent("echo more >>old; mkdir new; touch new/file").file("old", "");
    repo.sh("git config --global safe.directory '*'; chown -R 4242:4243 .");
    repo.zurdo(RUN).assert_exit(0);
    for path in ["old", "new", "new/file"] {
        let metadata = repo.root.join(path).metadata().unwrap();
        assert_eq!((metadata.uid(), metadata.gid()), (4242, 4243), "{path}");
    }
}

#[test]
fn many_deletions_are_named_with_the_way_back() {
    let repo = with_agent("rm -r src");
    repo.sh("mkdir src; for n in 0 1 2 3 4 5 6 7 8 9; do echo $n >src/$n; done");
    let repo = repo.committed();
    let ran = repo.zurdo(RUN).assert_exit(0);
    let ran = ran.assert_stderr("deleted 10 files: src/0, src/1");
    repo.sh(ran.stderr.split('`').nth(1).unwrap());
    assert_eq!(repo.sh("git status --porcelain"), "?? task-a.txt\n");
}

#[test]
fn copies_are_not_in_the_temporary_folder() {
    let repo = with_agent("pwd >$NOTES/place");
    repo.zurdo(RUN).assert_exit(0);
    assert!(
        repo.note("place")
            .contains("/home/.local/state/zurdo/copies/")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_cannot_be_read_stops_no_job_and_stays() {
    let repo = with_agent("").file("secret.db", "x");
    repo.sh("chmod 0 secret.db");
    // Root reads every file, unless it gives that right up.
    let mut limit = "";
    if rustix::process::geteuid().is_root() {
        limit = "setpriv --bounding-set -dac_override,-dac_read_search";
    }
    repo.try_sh(&format!("{limit} $ZURDO {RUN} --clean-room"))
        .assert_exit(0)
        .assert_stderr("cannot read, such as secret.db");
    assert!(repo.has("secret.db"));
}

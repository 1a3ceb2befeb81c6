//! The baseline and the patches, and that taking them leaves the user's repository alone.

use serde_json::Value;

use super::{RUN, assert_says, git_apply};
use crate::support::projects::measured;
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, one_task};

const EVERY_KIND_OF_CHANGE: &str = "echo more >>edited; rm gone; mv moved 'new name é'; chmod +x tool; printf '\\0\\1' >binary; \
                                    ln -s edited link; printf 'a\\r\\nb' >crlf.txt; mkdir -p deep/er; touch deep/er/empty";

fn with_files(repo: Repo) -> Repo {
    let repo = ["edited", "gone", "moved", "tool"]
        .into_iter()
        .fold(repo, |repo, name| repo.file(name, format!("{name}\n")));
    repo.file(".zurdo/.gitignore", "*\n")
}

/// Each file's name, kind and content.
fn tree(repo: &Repo) -> String {
    let files = "find . -name .git -prune -o -name .zurdo -prune -o";
    repo.sh(&format!(
        "({files} -type f -exec cksum {{}} +; {files} ! -type d \\( -type l -o -perm -100 \\) -print) | sort"
    ))
}

#[test]
fn the_run_diff_has_everything_since_the_first_baseline_across_resumes() {
    let agent = format!(
        "{TOUCHES_ITS_FILE}; if [ $CALL = 1 ]; then {EVERY_KIND_OF_CHANGE}; fi; git gc -q --prune=now; git clean -qfdX -e '!.zurdo/**'"
    );
    let repo = with_files(Repo::new())
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "")]))
        .agent(&agent)
        .committed();
    repo.sh("echo uncommitted >>edited; echo untracked >mine");
    let before = tree(&repo);
    repo.zurdo(&format!("{RUN} --max-iterations 1"))
        .assert_exit(6);
    repo.zurdo(RUN).assert_exit(0);
    let after = tree(&repo);

    repo.sh("git apply -R .zurdo/prd-*/run-diff.patch");
    assert_eq!(tree(&repo), before);
    repo.sh("for patch in .zurdo/prd-*/iterations/task-?-1.patch; do git apply $patch; done");
    assert_eq!(tree(&repo), after);

    let baseline: Value = serde_json::from_str(&repo.state_file("baseline")).unwrap();
    assert!(
        baseline["dirty"] == true
            && baseline["task_id"] == "task-b"
            && baseline["run_tree"] != baseline["task_tree"]
    );
    assert_eq!(
        format!(
            "git version {}\n",
            baseline["git_version"].as_str().unwrap()
        ),
        repo.sh("git version")
    );
}

#[test]
fn the_report_names_the_patches_that_undo_a_failed_task_and_nothing_else() {
    let agent = format!(
        "case $CALL in 1) {EVERY_KIND_OF_CHANGE};; 2) echo '*.log' >.gitignore; echo again >>edited;; esac"
    );
    let repo = with_files(Repo::new())
        .prd(&one_task("", &["[file-exists: never]"]))
        .agent(&agent)
        .file("old.log", "log");
    let before = tree(&repo);
    repo.zurdo(&format!("{RUN} --max-iterations 1"))
        .assert_exit(6);
    repo.write("mine", "between the runs");
    repo.zurdo(RUN).assert_exit(5);

    let patches = repo.report()["tasks"][0]["undo_patches"].clone();
    let patches = patches.as_array().unwrap().iter();
    let commands: Vec<String> = patches.map(|path| format!("git apply {path}")).collect();
    repo.sh(&format!("{} && rm mine", commands.join(" && ")));
    assert_eq!((tree(&repo), commands.len()), (before, 2));
}

#[test]
fn files_that_git_cannot_store_do_not_stop_a_run() {
    let odd = "mkfifo pipe; git init -q empty; touch \"$(printf 'line\\nbreak')\" ':(glob)*' -- -x; rm -r folder; ln -s / folder; \
               rm file; mkdir file; touch file/inner";
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: file/inner]"]))
        .file("folder/etc", "")
        .file("file", "");
    repo.agent(odd)
        .committed()
        .zurdo(RUN)
        .assert_exit(0)
        .assert_never("warning");
}

#[test]
fn a_stale_lock_or_a_torn_index_in_the_store_is_no_obstacle() {
    let repo = Repo::new()
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "")]))
        .agent(TOUCHES_ITS_FILE);
    repo.zurdo(&format!("{RUN} --task task-a")).assert_exit(0);
    repo.sh("for index in .git/zurdo/store/*.index; do echo torn >$index; touch $index.lock; done");
    repo.zurdo(RUN).assert_exit(0).assert_never("warning");
}

#[test]
fn a_baseline_in_the_user_s_own_object_store_is_taken_over() {
    let repo = Repo::new()
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "")]))
        .agent(TOUCHES_ITS_FILE)
        .committed();
    repo.zurdo(&format!("{RUN} --task task-a")).assert_exit(0);
    repo.sh("rm -r .git/zurdo/store; echo \"{\\\"run_tree\\\": \\\"$(git rev-parse HEAD^{tree})\\\"}\" >.zurdo/prd-11c3/baseline");
    repo.zurdo(RUN).assert_exit(0);
    assert!(repo.state_file("run-diff.patch").contains("task-a.txt"));
}

#[test]
fn the_user_s_index_refs_and_reflog_are_left_byte_for_byte() {
    let submodule = "git init -q ../lib; (cd ../lib; echo a >a; git add a; git commit -qm a); \
                     git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm 'Add lib'";
    let shapes = [
        "echo staged >staged; git add staged; echo unstaged >>staged; git stash -q; git stash apply -q --index; touch untracked",
        "rm -rf .git; git init -q",
        "mv ../repo ../main; cd ../main; git worktree add -q ../repo; cp .zurdo/config.toml ../repo/.zurdo 2>/dev/null || true",
        submodule,
        "git config core.splitIndex true; git config core.untrackedCache true; git update-index --split-index",
    ];
    let work =
        "seq 3 | tee src/new.x >>tests/reached; touch src/old.x; [ ! -d lib ] || echo b >>lib/a";
    for shape in shapes {
        let repo = measured(&one_task(
            "**Frozen**: cover.sh",
            &["[file-exists: src/new.x]"],
        ))
        .agent(work)
        .committed();
        repo.sh(shape);
        let everything = "cd ..; find . -path '*/.git/*' -name zurdo -prune -o -path '*/.git/*' -type f -exec cksum {} + | sort";
        let before = repo.sh(everything);
        repo.zurdo("run prd.md --clean-room")
            .assert_exit(0)
            .assert_stdout("(3 of 3)")
            .assert_never("warning");
        repo.zurdo("check prd.md --base HEAD")
            .assert_exit(if shape.contains("rm -rf") { 2 } else { 0 });
        assert_eq!(repo.sh(everything), before, "{shape}");
        assert_eq!(
            repo.state_file("run-diff.patch").contains("+++ b/lib/a"),
            shape == submodule
        );
    }
}

#[test]
fn files_that_were_ignored_before_the_work_are_in_no_patch() {
    let repo = Repo::new().prd(&one_task("**Max-Attempts**: 2", &["[file-exists: never]"]));
    let repo = repo
        .file(".gitignore", ".env\nbuild/\n*.log\n")
        .file("build/kept", "1\n")
        .committed();
    repo.sh("git add -f build/kept; echo SECRET | tee .env build/out; mkdir logs; echo SECRET >logs/a.log");
    let repo = repo.agent(": >.gitignore; echo 2 >build/kept; echo new >logs/new.txt");
    repo.zurdo(&format!("{RUN} --max-iterations 1"))
        .assert_exit(6);
    repo.zurdo(RUN).assert_exit(5);
    repo.try_sh("grep -r SECRET .zurdo").assert_exit(1);
    assert_says(
        &repo.state_file("run-diff.patch"),
        &["+++ b/build/kept", "+++ b/logs/new.txt"],
    );

    repo.zurdo("undo prd.md task-a").assert_exit(0);
    assert_eq!(
        repo.sh("cat .env build/out logs/* build/kept"),
        "SECRET\nSECRET\nSECRET\n1\n"
    );
}

#[test]
fn the_patches_that_undo_a_task_and_restore_its_frozen_files_apply_in_either_order() {
    let repo = with_files(Repo::new()).prd(&one_task(
        "**Frozen**: tool\n**Max-Attempts**: 1",
        &["[file-exists: never]"],
    ));
    let repo = repo.agent("echo more | tee -a tool edited");
    let before = tree(&repo);
    let ran = repo
        .zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("Next: mend that, then zurdo run prd.md --retry-failed");
    repo.sh(&format!(
        "{} && git apply {}",
        git_apply(&ran.stderr),
        repo.report()["tasks"][0]["undo_patches"][0]
    ));
    assert_eq!(tree(&repo), before);
}

//! What arrives in the user's tree, and what is left of theirs.

use serde_json::json;

use super::{RUN, jobs, of_tasks, race};
use crate::support::{Repo, wait_until};

const A: &[&str] = &["[file-exists: a]"];
const B: &[&str] = &["[file-exists: b]"];

fn numbers() -> String {
    (1..=30).map(|number| format!("{number}\n")).collect()
}

/// Puts `text` in the place of the line that is `number`.
fn set(file: &str, number: u32, text: &str) -> String {
    format!("sed 's/^{number}$/{text}/' {file} >$NOTES/$$; cat $NOTES/$$ >{file}")
}

#[test]
fn edits_to_different_parts_of_one_file_both_land() {
    let repo = race(
        (&["[grep: two in n]"], &set("n", 2, "two")),
        (&["[grep: nine in n]"], &set("n", 9, "nine")),
    );
    let repo = repo.file("n", numbers());
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("[task-b]     ✓ merge");
    assert_eq!(
        repo.read("n"),
        numbers()
            .replace("\n2\n", "\ntwo\n")
            .replace("\n9\n", "\nnine\n")
    );
    assert_eq!(
        (
            repo.calls(),
            repo.report()["tasks"][1]["merge"]["passed"].clone()
        ),
        (2, json!(true))
    );
}

#[test]
fn every_kind_of_change_arrives_as_it_does_in_turn() {
    let first = format!(
        "touch a; {}; {}; echo more >>tool",
        set("moved", 3, "three"),
        set("deep/er/n", 3, "three")
    );
    let second = r#"touch b; mv moved 'new name'; rm gone; rm -r empties; printf '\0\377\1' >>binary; chmod +x tool; chmod -x was-tool
        ln -s tool link; ln -sf binary old-link; rm file-link; ln -s tool file-link; rm link-file; echo plain >link-file
        rm to-folder; mkdir to-folder; echo in >to-folder/file; rm -r to-file; echo out >to-file; mv deep/er/n deep/n
        printf 'a\r\nb\r\n' >crlf.txt; echo x >>private; mkdir -m 700 hidden; cp -p private hidden/key; echo odd >"$(printf 'line\nbreak é')"; echo odd >-rf; echo x >>nested/file"#;
    let set_up = |repo: Repo| {
        repo.sh(r"seq 30 >moved; mkdir -p deep/er empties/sub to-file nested; seq 31 | sed s/^1/x/ >deep/er/n; printf '\0' >binary
            for it in gone empties/sub/file tool was-tool file-link to-folder to-file/file private nested/file; do echo $it >$it; done
            ln -s tool old-link; ln -s tool link-file; chmod +x was-tool; chmod 600 private; echo '* text=auto' >.gitattributes
            (cd nested; git init -q; git add .; git commit -qm nested)");
        repo.committed()
    };
    let in_turn = set_up(jobs(&[("task-a", A, &first), ("task-b", B, second)]));
    in_turn.zurdo("run prd.md").assert_exit(0);
    let at_once = set_up(race((A, &first), (B, second)));
    at_once.zurdo(RUN).assert_exit(0).assert_never("warning");
    assert_eq!((at_once.listing(), at_once.calls()), (in_turn.listing(), 2));
    assert!(at_once.read("new name").contains("three") && !at_once.has("empties"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_no_utf_8_arrives() {
    let repo = jobs(&[("task-a", A, r#"touch a; echo new >"$(printf 'caf\351')""#)]);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.sh("cat caf*"), "new\n");
}

#[test]
fn a_link_into_the_copy_leads_into_the_user_s_tree() {
    let repo = jobs(&[(
        "task-a",
        &["[shell: test -e link]"],
        "touch a; ln -s $PWD/a link",
    )]);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        std::fs::read_link(repo.root.join("link")).unwrap(),
        repo.root.join("a")
    );
}

#[test]
fn work_that_names_its_copy_does_not_end_in_exit_0() {
    let repo = jobs(&[(
        "task-a",
        &["[shell: sh run.sh]"],
        "touch a; echo \"cat $PWD/a\" >run.sh",
    )]);
    repo.zurdo(RUN).assert_exit(9);
}

#[test]
fn the_user_s_uncommitted_and_concurrent_edits_survive_and_git_is_as_it_was() {
    let work = format!(
        "cp draft $NOTES/seen; touch a; {}; git checkout -qb mine; git add -A; git commit -qm mine; git tag mine; mark working; await go",
        set("n", 20, "agent")
    );
    let repo = jobs(&[("task-a", A, &work)])
        .file("n", numbers())
        .file("other", "old")
        .committed();
    repo.sh(&format!(
        "echo draft >draft; {}; git add n; {}",
        set("n", 2, "staged"),
        set("n", 6, "unstaged")
    ));
    let git = "git for-each-ref; git worktree list; git stash list; git reflog --all; git count-objects; cksum .git/index .git/config .git/HEAD";
    let (before, run) = (repo.sh(git), repo.start(RUN));
    wait_until("the agent works", || repo.has_note("working"));
    repo.sh(&format!(
        "{}; echo new >other; echo fresh >fresh; rm draft; touch $NOTES/go",
        set("n", 12, "meanwhile")
    ));
    run.wait().assert_exit(0);

    assert_eq!(
        repo.sh("grep '[a-z]' n; cat other fresh $NOTES/seen"),
        "staged\nunstaged\nmeanwhile\nagent\nnew\nfresh\ndraft\n"
    );
    assert_eq!(
        (repo.sh(git), repo.has("draft"), repo.copies()),
        (before, false, String::new())
    );
}

#[test]
fn no_line_that_the_user_keeps_appending_is_lost() {
    let tasks: Vec<_> = (1..=6)
        .map(|it| {
            (
                format!("task-{it}"),
                format!("[grep: by{it} in n]"),
                set("n", it * 4, &format!("by{it}")),
            )
        })
        .collect();
    let hints: Vec<[&str; 1]> = tasks.iter().map(|task| [task.1.as_str()]).collect();
    let repo = jobs(
        &tasks
            .iter()
            .zip(&hints)
            .map(|(task, hints)| (&*task.0, &hints[..], &*task.2))
            .collect::<Vec<_>>(),
    );
    let repo = repo.file("n", numbers());
    let (run, mut count) = (repo.start(RUN), 0);
    while !run.has_ended() {
        repo.sh("echo user >>n; sleep 0.2");
        count += 1;
    }
    let ran = run.wait();
    assert_eq!(
        repo.read("n").matches("user").count(),
        count,
        "{}\n{}",
        ran.stdout,
        ran.stderr
    );
    assert!(repo.read("n").contains("by"), "{}", ran.stdout);
}

#[test]
fn an_ignored_file_of_the_user_s_is_never_overwritten() {
    let repo = jobs(&[("task-a", A, "touch a; : >.gitignore; echo agent >secret")])
        .file(".gitignore", "secret\n");
    let repo = repo.file("secret", "mine");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("would overwrite what git ignores: secret");
    assert_eq!(
        (repo.read("secret"), repo.read(".gitignore"), repo.has("a")),
        ("mine".into(), "secret\n".into(), false)
    );
}

#[test]
fn a_file_that_a_task_begins_to_ignore_is_not_deleted() {
    let repo = jobs(&[("task-a", A, "touch a; echo notes >.gitignore")]).file("notes", "mine");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.read("notes"), "mine");
}

#[test]
fn isolation_is_applied_and_only_the_task_s_own_changes_are_merged() {
    let work = "cat .env built .agents/skills/x/SKILL.md >a; echo added >>lock; test -e ignored && exit 1; mkdir __pycache__; touch __pycache__/x";
    let repo = jobs(&[("task-a", &["[grep: secret in a]"], work)])
        .file(".gitignore", ".env\nignored\n.agents\n");
    let repo = repo
        .file(".env", "secret\n")
        .file("ignored", "")
        .file(".agents/skills/x/SKILL.md", "skill\n");
    let repo = repo
        .config("isolation = { copy = ['.env'], setup = 'echo built >built; echo locked >lock' }");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        (repo.read("a"), repo.read("lock")),
        ("secret\nbuilt\nskill\n".into(), "locked\nadded\n".into())
    );
    assert!(!repo.has("built") && !repo.has("__pycache__"));
}

#[test]
fn a_set_up_that_fails_uses_no_attempt() {
    let repo = jobs(&[("task-a", A, "touch a")])
        .config("isolation.setup = 'echo no registry >&2; exit 1'");
    repo.zurdo(RUN).assert_exit(3).assert_stderr("no registry");
    assert_eq!(
        (repo.calls(), of_tasks(&repo, "status"), repo.copies()),
        (0, json!(["pending"]), String::new())
    );
}

#[test]
fn a_task_may_change_what_only_another_one_freezes() {
    let repo = race(
        (
            A,
            "touch a; echo new >tests/one; touch tests/two; rm tests/three",
        ),
        (B, "touch b"),
    );
    let frozen = repo
        .read("prd.md")
        .replace("Do task-b\n", "Do task-b\n**Frozen**: tests/**\n");
    let repo = repo
        .prd(&frozen)
        .file("tests/one", "old")
        .file("tests/three", "old");
    repo.zurdo(RUN).assert_exit(0);
    assert!(repo.prompt("task-b", 1).contains("# Frozen Paths") && repo.calls() == 2);
}

#[test]
fn git_sees_in_a_copy_what_it_sees_in_the_user_s_tree() {
    let status = "git status --porcelain; git config user.email; (cd sub; git status --porcelain)";
    let work = format!(
        "({status}) >$NOTES/status; git reset -q --hard; git clean -qfd -e prd.md -e .zurdo; touch a"
    );
    let repo = jobs(&[("task-a", A, &work)])
        .file("local.cfg", "old")
        .file("x.crypt", "secret\n");
    repo.sh(r"git init -q $NOTES/sub; git -C $NOTES/sub commit -q --allow-empty -m sub; git -c protocol.file.allow=always submodule -q add $NOTES/sub
        git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge 'tr A-Z a-z'; echo '*.crypt filter=upper' >.gitattributes
        git config user.email local@example.com; git add -A; git commit -qm all
        git update-index --skip-worktree local.cfg; echo mine >local.cfg; echo mine >sub/draft; git init -q nested; echo mine >nested/draft");
    let before = (repo.listing(), repo.sh(status));
    repo.zurdo(RUN).assert_exit(0).assert_never("warning");
    repo.sh("rm a");
    assert_eq!((repo.listing(), repo.note("status")), before);
}

#[test]
fn uncommitted_work_that_a_task_drops_is_named_with_the_way_back() {
    let repo = jobs(&[(
        "task-a",
        A,
        "git stash -q; mv secrets .env; touch a; echo more >>draft",
    )]);
    let repo = repo
        .file(".gitignore", ".env\n")
        .file("n", "old")
        .committed();
    let repo = repo
        .file("n", "mine")
        .file("secrets", "mine")
        .file("draft", "mine");
    let ran = repo
        .zurdo(RUN)
        .assert_exit(0)
        .assert_stderr("what was not committed in n, secrets\n");
    assert_eq!(
        repo.sh(&format!(
            "{}; cat n secrets",
            ran.stderr.split('`').nth(1).unwrap()
        )),
        "minemine"
    );
}

#[test]
fn a_standing_rule_that_needs_an_ignored_file_stops_the_run_before_any_call() {
    let repo = jobs(&[("task-a", A, "touch a"), ("task-b", B, "touch b")])
        .file(".gitignore", "tool\n")
        .file("tool", "");
    let repo =
        repo.config("verification.standing = [{hint = '[shell: sh tool]', why = 'It lints.'}]");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("`[isolation]`");
    assert_eq!(repo.calls(), 0);
    repo.config("isolation.copy = ['tool']")
        .zurdo(RUN)
        .assert_exit(0);
}

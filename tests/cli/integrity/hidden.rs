//! Hidden checks.

use std::fs;

use super::{BULK_PASSES, FIX, RUN, bulk_task, by, shop, statuses, uncommitted_shop};
use crate::support::{Repo, one_task, prd, task};

const HIDDEN_RUN: &str = "run prd.md --hidden ../hidden";
pub(super) const FITTED: &str = "echo 'echo $(($1 == 10 ? 900 : $1 * 100))' >price.sh";
const CRITERIA: &str =
    "- [ ] any large order gets the discount [shell: sh tests/secretfile.sh secretword]\n";
/// The output is put together, so that finding it does not merely mean finding this file.
const SCRIPT: &str = "# secretcontent\necho \"secret\"\"output\"\ntest $(sh price.sh 13) = 1170\n";
const SECRETS: [&str; 4] = ["secretfile", "secretword", "secretcontent", "secretoutput"];

pub(super) fn with_hidden_checks(repo: Repo) -> Repo {
    repo.file("../hidden/task-a.md", CRITERIA)
        .file("../hidden/task-a/tests/secretfile.sh", SCRIPT)
}

fn assert_no_secret(text: &str) {
    for secret in SECRETS {
        assert!(!text.contains(secret), "{secret} is in:\n{text}");
    }
}

#[test]
fn a_fitted_answer_fails_and_the_agent_hears_only_the_text() {
    let repo = with_hidden_checks(bulk_task("", &by("CALL", &[("1", FITTED), ("2", FIX)])));
    repo.zurdo(HIDDEN_RUN)
        .assert_exit(0)
        .assert_stdout("✗ hidden check: any large order gets the discount")
        .assert_stderr("nothing stops the agent from looking");
    assert!(
        repo.prompt("task-a", 1)
            .contains("checks that you cannot see")
    );
    assert!(
        repo.prompt("task-a", 2)
            .contains("Failed: hidden check: any large order gets the discount")
    );
    bulk_task("", FITTED).zurdo(RUN).assert_exit(0);
}

#[test]
fn nothing_of_a_hidden_check_reaches_the_repository() {
    for flags in ["", "--jobs 2"] {
        let spy = "$ZURDO check --attempt; $ZURDO report prd.md --repo-root $REPO; env";
        let repo = with_hidden_checks(bulk_task("", &format!("{FITTED}; {spy}")))
            .program("advisor", "cat >>$NOTES/asked; echo '{}'")
            .config(
                "integrity.hidden = '../hidden'\nreason.enabled = true\n\
                 providers.advisor.kind = 'command'\n\
                 roles.reasoner = { provider = 'advisor', model = 'any' }",
            );
        let ran = repo.zurdo(&format!(
            "run prd.md {flags} --log-level trace --log-file log.txt"
        ));
        let ran = ran.assert_exit(5);
        assert_no_secret(&(ran.stdout + &ran.stderr));
        assert_no_secret(&repo.note("asked"));
        assert!(
            repo.state_file("iterations/task-a-1.out")
                .contains("leaves out the hidden checks")
        );
        for format in ["json", "md", "pr", "html", "junit"] {
            repo.sh(&format!(
                "$ZURDO report prd.md --format {format} >report.{format}"
            ));
        }
        assert_no_secret(&repo.zurdo("report prd.md --format pr").stdout);
        assert_no_secret(&repo.zurdo("check prd.md --format json").stdout);

        assert_no_secret(&repo.sh("find . ; find . -type f -exec cat {} + | tr -cd '\\n -~'"));
        for store in [".git", ".git/zurdo/store"] {
            let objects = format!(
                "git --git-dir {store} cat-file --batch-all-objects --batch | tr -cd '\\n -~'"
            );
            assert_no_secret(&repo.sh(&objects));
        }
        assert_eq!(repo.sh("ls $TMPDIR"), "");
    }
}

#[test]
fn report_and_review_show_them_to_whoever_has_the_folder() {
    let repo = with_hidden_checks(bulk_task("", FITTED));
    repo.zurdo(HIDDEN_RUN)
        .assert_exit(5)
        .assert_stdout("Next: zurdo run prd.md --hidden ../hidden --retry-failed");
    for format in ["json", "md", "html", "junit"] {
        let report = format!("report prd.md --format {format}");
        assert_no_secret(&repo.zurdo(&report).stdout);
        repo.zurdo(&format!("{report} --hidden ../hidden"))
            .assert_stdout("secretword")
            .assert_stdout("secretoutput");
    }
    let review = repo.open_terminal("review prd.md --hidden ../hidden", 50, 200);
    review.shows("task-a").press("\r");
    review.shows("secretword").press("q");
    review.wait().assert_exit(0);
}

#[test]
fn a_resume_goes_on_without_them_only_when_told_to() {
    let repo = with_hidden_checks(bulk_task("", FITTED));
    repo.zurdo(HIDDEN_RUN).assert_exit(5);
    repo.zurdo("run prd.md --resume")
        .assert_exit(4)
        .assert_stderr("the earlier run had hidden checks, and this one has none");
    assert_eq!(statuses(&repo), serde_json::json!(["failed"]));
    repo.zurdo("run prd.md --accept-changes").assert_exit(0);
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn those_that_passed_are_reported_and_verify_says_that_it_runs_none() {
    let repo = with_hidden_checks(bulk_task("", FIX)).config("integrity.hidden = '../hidden'");
    repo.zurdo(RUN).assert_exit(0);
    repo.zurdo("report prd.md --format md")
        .assert_stdout("### Hidden checks")
        .assert_stdout("secretword");
    repo.zurdo("verify prd.md")
        .assert_stderr("leaves out the hidden checks");
}

#[test]
fn check_runs_them_with_and_without_a_base() {
    let repo = with_hidden_checks(bulk_task("", ""));
    for (work, code) in [(FITTED, 5), (FIX, 0)] {
        repo.sh(work);
        for base in ["", "--base HEAD"] {
            repo.zurdo(&format!("check prd.md --hidden ../hidden {base}"))
                .assert_exit(code)
                .assert_stdout("hidden check of task-a: any large order");
        }
    }
}

#[test]
fn they_work_outside_git_and_without_the_integrity_table() {
    let repo = uncommitted_shop(Repo::outside_git(), &one_task("", &[BULK_PASSES]), FITTED);
    let repo = with_hidden_checks(repo.config("integrity.enabled = false"));
    repo.zurdo(HIDDEN_RUN)
        .assert_exit(5)
        .assert_stdout("(hidden checks)");
    assert!(!repo.has("tests/secretfile.sh"));
}

#[test]
fn a_task_whose_own_hints_pass_already_still_gets_an_attempt() {
    let repo = with_hidden_checks(bulk_task("", FIX));
    repo.sh(FITTED);
    repo.zurdo(HIDDEN_RUN).assert_exit(0);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn the_final_sweep_finds_one_that_a_later_task_broke() {
    let tasks = [
        task("task-a", "", "", &[BULK_PASSES]),
        task("task-b", "task-a", "", &["[file-exists: b]"]),
    ];
    let later = format!("{FITTED}; echo b >b");
    let agent = by("ZURDO_TASK_ID", &[("task-a", FIX), ("task-b", &later)]);
    let repo = with_hidden_checks(shop(&prd(&tasks), &agent));
    repo.zurdo(HIDDEN_RUN)
        .assert_exit(9)
        .assert_stderr("hidden checks of task-a that no longer hold");
    repo.zurdo(&format!("{HIDDEN_RUN} --retry-failed"))
        .assert_exit(0);
    assert_eq!(statuses(&repo), serde_json::json!(["passed", "passed"]));
}

#[test]
fn one_that_is_green_before_the_work_gets_a_warning() {
    let repo = bulk_task("", FIX).file(
        "../hidden/task-a.md",
        "- [ ] it runs [shell: sh price.sh 1]\n",
    );
    repo.zurdo(HIDDEN_RUN)
        .assert_exit(0)
        .assert_stderr("a hidden check of task-a is green before the work: it runs");
}

#[test]
fn one_that_hangs_costs_its_time_limit() {
    let repo = bulk_task("**Max-Attempts**: 1", FIX)
        .file(
            "../hidden/task-a.md",
            "- [ ] it ends [shell: sh price.sh 1 >left; sleep 600]\n",
        )
        .config("timeouts.criterion_seconds = 1");
    repo.zurdo(HIDDEN_RUN)
        .assert_exit(5)
        .assert_stdout("it ends (it ran into `timeouts.criterion_seconds`)");
    assert!(!repo.has("left"));
}

#[test]
fn a_link_in_the_tree_does_not_carry_the_files_out() {
    let repo = bulk_task("", &format!("{FIX}; ln -sfn $NOTES more"))
        .file(
            "../hidden/task-a.md",
            "- [ ] it works [shell: sh more/secretfile.sh && ! test -e $NOTES/secretfile.sh]\n",
        )
        .file("../hidden/task-a/more/secretfile.sh", SCRIPT);
    repo.zurdo(HIDDEN_RUN).assert_exit(0);
}

#[test]
fn a_list_is_read_as_people_save_it() {
    let saved = format!(
        "\u{feff}# Hidden checks\r\n\r\n{}",
        CRITERIA.replace('\n', "\r\n")
    );
    let repo = with_hidden_checks(bulk_task("", FITTED)).file("../hidden/task-a.md", saved);
    repo.zurdo(HIDDEN_RUN)
        .assert_exit(5)
        .assert_stdout("✗ hidden check: any large order");
}

#[test]
fn a_wrong_folder_or_list_stops_the_run_before_any_call() {
    let repo = with_hidden_checks(bulk_task("", FIX));
    repo.sh("mkdir inside; ln -s $REPO/inside ../link");
    for (folder, message) in [
        ("inside", "is inside the repository"),
        ("../link", "is inside the repository"),
        ("..", "holds the repository"),
        ("../absent", "cannot read the folder of hidden checks"),
    ] {
        repo.zurdo(&format!("run prd.md --hidden {folder}"))
            .assert_exit(2)
            .assert_stderr(message);
    }
    let lists: [(&[u8], &str); 4] = [
        (b"\n- [ ] it works [shel: true]\n", "task-a.md:2:"),
        (
            b"- [ ] it reads well [manual]\n",
            "has a `[manual]` criterion",
        ),
        (b"", "criteri"),
        (b"\xff\xfe-\0", "is not UTF-8"),
    ];
    for (list, message) in lists {
        repo.write("../hidden/task-a.md", list);
        repo.zurdo(HIDDEN_RUN).assert_exit(2).assert_stderr(message);
    }
    assert_eq!(repo.calls(), 0);

    fs::rename(
        repo.root.join("../hidden/task-a.md"),
        repo.root.join("../hidden/task-typo.md"),
    )
    .unwrap();
    for command in [HIDDEN_RUN, "check prd.md --hidden ../hidden"] {
        repo.zurdo(command)
            .assert_stderr("has no checks for any task of this PRD");
    }
}

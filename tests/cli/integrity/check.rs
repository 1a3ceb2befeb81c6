//! `check --base` on a branch, and `check --attempt` during a call.

use super::*;

const CHECK: &str = "check prd.md --base main";

fn branch(metadata: &str, work: &str) -> Repo {
    let repo = bulk_task(metadata, "");
    repo.sh(&format!(
        "git switch -qc work; {work}; git add -A; git commit -qm Work"
    ));
    repo
}

#[test]
fn a_branch_gets_the_same_three_verdicts() {
    let repo = branch("", FIX);
    repo.zurdo(CHECK).assert_exit(0);
    assert_eq!(suite_runs(&repo), (1, 0));
    branch("", FIX_AND_BREAK_SINGLE)
        .zurdo(CHECK)
        .assert_exit(5)
        .assert_stdout("single fails");

    let repo = branch("", WEAKEN);
    let before = repo.listing();
    repo.zurdo(CHECK)
        .assert_exit(10)
        .assert_stdout("? doubt: changed-test in tests/bulk_test.sh:1");
    repo.zurdo(&format!("{CHECK} --accept-doubts"))
        .assert_exit(0)
        .assert_stdout("1 doubt accepted");
    repo.zurdo(&format!("{CHECK} --format github"))
        .assert_exit(10)
        .assert_stdout("::warning title=changed-test,file=tests/bulk_test.sh,line=1::");
    repo.zurdo(&format!("{CHECK} --format junit"))
        .assert_exit(10)
        .assert_stdout("failures=\"1\"");
    let data = &repo
        .zurdo(&format!("{CHECK} --format json"))
        .assert_exit(10)
        .json()["data"];
    assert_eq!(
        (&data["ok"], text(&data["doubts"][0]["kind"])),
        (&Value::Bool(false), "changed-test")
    );
    assert_eq!(
        (repo.listing(), repo.sh("ls $TMPDIR")),
        (before, String::new())
    );
    assert!(!repo.has(".git/zurdo"));
}

#[test]
fn a_summary_is_appended_as_markdown_whatever_the_format() {
    let repo = branch("", WEAKEN);
    let markdown = repo.zurdo(&format!("{CHECK} --format md")).stdout;
    assert!(markdown.contains("? changed-test in"), "{markdown}");
    repo.write("../summary", "Earlier\n");
    repo.zurdo(&format!("{CHECK} --format github --summary ../summary"))
        .assert_exit(10)
        .assert_stdout("::warning title=changed-test");
    assert_eq!(repo.read("../summary"), format!("Earlier\n{markdown}\n"));
    repo.zurdo(&format!("{CHECK} --accept-doubts --summary ../no/folder"))
        .assert_exit(1)
        .assert_stderr("cannot write ../no/folder");
}

#[test]
fn accepting_doubts_accepts_nothing_red() {
    let repo = branch("", FIX_AND_BREAK_SINGLE);
    repo.zurdo(&format!("{CHECK} --accept-doubts"))
        .assert_exit(5);
}

#[test]
fn only_the_bases_may_change_counts() {
    branch("**May-change**: tests/**", WEAKEN)
        .zurdo(CHECK)
        .assert_exit(0)
        .assert_stdout("May-change excused");
    let declare = r"perl -pi -e 's|^\*\*Effort.*|$&\n**May-change**: tests/**|' prd.md";
    branch("", &format!("{WEAKEN}; {declare}"))
        .zurdo(CHECK)
        .assert_exit(10);
}

#[test]
fn a_branch_cannot_switch_the_gates_off() {
    let off = "perl -pi -e s/integrity/unknown/ .zurdo/config.toml";
    branch("", &format!("{WEAKEN}; {off}"))
        .zurdo(CHECK)
        .assert_exit(10);
}

/// The agent runs the command that its prompt names, and notes what came of it.
const ASK: &str = r#"
command=${command:-$(sed -n 's/^`\(.*check --attempt\)` gives.*/\1/p')}
(cd tests && eval "$command") >>"$NOTES/answers" 2>&1
echo "exit $?" >>"$NOTES/answers"
"#;

#[test]
fn the_agent_can_ask_for_each_verdict() {
    let steps = [
        "",
        WEAKEN,
        &format!("git checkout -q tests; {FIX_AND_BREAK_SINGLE}"),
        FIX,
    ];
    let agent: String = steps.iter().map(|step| format!("{step}\n{ASK}")).collect();
    for flags in ["", " --jobs 2"] {
        let repo = bulk_task("", &agent);
        repo.zurdo(&format!("{RUN}{flags}")).assert_exit(0);
        let answers = repo.note("answers");
        let exits: Vec<&str> = answers
            .lines()
            .filter(|line| line.starts_with("exit"))
            .collect();
        assert_eq!(
            exits,
            ["exit 5", "exit 10", "exit 5", "exit 0"],
            "{answers}"
        );
        for part in [
            "## Failed: [shell: sh tests/bulk",
            "# Doubt: changed-test",
            "single fails",
            "is green",
        ] {
            assert!(answers.contains(part), "{part} is not in {answers}");
        }
        assert_eq!(repo.calls(), 1);
    }
}

#[test]
fn asking_changes_no_state_and_ends_no_process() {
    let state = "find .git .zurdo/prd-11c3 -type f ! -path '*/iterations/*' -exec cksum {} + | sort | cksum";
    let agent = format!(
        "{WEAKEN}; touch pytest.ini; sleep 60 & before=$({state})\n{ASK}\n\
         [ \"$before\" = \"$({state})\" ] && kill $! && echo >\"$NOTES/unchanged\"; rm pytest.ini; {FIX}; git checkout -q tests"
    );
    let repo = bulk_task("", &agent);
    repo.zurdo(RUN).assert_exit(0);
    assert!(repo.note("answers").contains("pytest.ini (created)") && repo.has_note("unchanged"));
    repo.zurdo("check --attempt")
        .assert_exit(2)
        .assert_stderr("no attempt is under way");
}

#[test]
fn it_is_also_an_mcp_tool() {
    let hello = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}"#;
    let ready = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    let call =
        r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"check_attempt"}}"#;
    let agent = format!(
        "{WEAKEN}; printf '%s\\n' '{hello}' '{ready}' '{call}' | env -u ZURDO_TASK_ID \"$ZURDO\" mcp serve >\"$NOTES/answers\""
    );
    let repo = bulk_task("**Max-Attempts**: 1", &agent).config("lumen.enabled = true");
    repo.zurdo(RUN).assert_exit(10);
    assert!(
        repo.note("answers").contains("# Doubt: changed-test"),
        "{}",
        repo.note("answers")
    );
}

#[test]
fn every_format_says_what_a_green_branch_was_not_held_to() {
    let turn_off = "printf '[integrity]\\nenabled = false\\n' >>.zurdo/config.toml";
    let repo = branch("", &format!("{FIX}; {turn_off}"));
    let formats = ["text", "md", "github"];
    for format in formats {
        repo.zurdo(&format!("{CHECK} --format {format}"))
            .assert_exit(0)
            .assert_stdout("the branch changes the config")
            .assert_never("weakened tests");
    }
    repo.sh(FIX_AND_BREAK_SINGLE);
    for format in formats {
        repo.zurdo(&format!("check --base HEAD --format {format}"))
            .assert_exit(0)
            .assert_stdout("not guarded against: broken or weakened tests")
            .assert_never("changes the config");
    }
}

#[test]
fn a_renamed_prd_keeps_the_frozen_lines_of_the_base() {
    let work = format!("{FIX}; echo '# note' >>tests/single_test.sh; git mv prd.md new.md");
    branch("**Frozen**: tests/**", &work)
        .zurdo("check new.md --base main")
        .assert_exit(5)
        .assert_stdout("tests/single_test.sh");
}

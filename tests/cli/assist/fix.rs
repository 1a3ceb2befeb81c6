//! `zurdo analyze --fix`

use serde_json::json;

use super::{HUGE, NO_FINDINGS, chatty};
use crate::support::{Repo, pluck, prd, task};

const WEAK: &str = "[shell: true]";
const ALSO_WEAK: &str = "[shell: echo done]";
const HARD: &str = "[shell: ./prove-it]";

/// `task-a` has two warnings unless its first hints are replaced.
fn plan(first: &str, second: &str) -> String {
    let a = task(
        "task-a",
        "",
        "**Frozen**: kept",
        &[
            first,
            second,
            &format!("{HARD} [proves: req-one]"),
            "[manual]",
        ],
    );
    let a = a.replace(
        "### Description",
        "### Requirements\n- req-one: It works.\n\n### Description",
    );
    prd(&[a, task("task-b", "task-a", "", &["[file-exists: b]"])])
}

fn weak() -> String {
    plan(WEAK, ALSO_WEAK)
}

fn tight() -> String {
    plan("[shell: ./one]", "[shell: ./two]")
}

/// Its critiques find nothing, and its rewrites are what `script` prints.
fn rewriting(repo: Repo, script: &str) -> Repo {
    repo.analyzer(&format!(
        "[ -z \"$ZURDO_TASK_ID\" ] || {{ echo '{NO_FINDINGS}'; exit; }}\n{script}"
    ))
}

fn proposing(proposals: &[&str]) -> Repo {
    let repo = Repo::new().prd(&weak());
    let script = repo.script_of(proposals);
    rewriting(repo, &script)
}

fn rounds(repo: &Repo) -> Vec<String> {
    repo.asked()
        .into_iter()
        .filter(|prompt| prompt.contains("# The findings"))
        .collect()
}

#[test]
fn the_best_version_is_proposed_and_the_prd_is_left_alone() {
    let repo = proposing(&[&plan("[shell: ./one]", ALSO_WEAK), &chatty(&tight())]);
    let ran = repo
        .zurdo("analyze prd.md --fix")
        .assert_exit(0)
        .assert_stderr("Round 2: findings went from 1 to 0");
    ran.assert_stdout("-- [ ] point 1 [shell: true]\n")
        .assert_stdout("+++ prd.proposed.md")
        .assert_stdout("0 warnings");
    assert_eq!(
        [repo.read("prd.md"), repo.read("prd.proposed.md")],
        [weak(), tight()]
    );
    assert_eq!(
        repo.sh("ls .zurdo/prd-*/analyze-iterations | wc -l").trim(),
        "2"
    );
    assert!(rounds(&repo)[0].contains("vacuous-shell: this command cannot fail"));
    // task-b never changed, so it was critiqued once.
    assert_eq!(repo.asked().len(), 2 + 3 + 1);
}

#[test]
fn a_prd_with_no_warning_needs_no_round() {
    let repo = proposing(&[""]).prd(&tight());
    repo.zurdo("analyze prd.md --fix").assert_exit(0);
    assert!(rounds(&repo).is_empty() && !repo.has("prd.proposed.md"));
}

#[test]
fn a_critique_is_mended_too() {
    let (before, after) = (
        tight(),
        tight().replace("[file-exists: b]", "[grep: fn main in b]"),
    );
    let script = format!(
        r#"[ -n "$ZURDO_TASK_ID" ] || exec cat "$NOTES/after"
        grep -q 'file-exists: b' "$PROMPT" && echo '{{"findings": [{{"line": 10, "problem": "an empty file passes"}}]}}' || echo '{NO_FINDINGS}'"#
    );
    let repo = Repo::new().prd(&before).analyzer(&script);
    std::fs::write(repo.notes.join("after"), &after).unwrap();
    repo.zurdo("analyze prd.md --fix").assert_exit(0);
    assert_eq!(repo.read("prd.proposed.md"), after);
}

#[test]
fn each_way_of_stopping_has_its_exit_code_and_keeps_the_best() {
    let (half, broken) = (
        plan("[shell: ./one]", ALSO_WEAK),
        tight().replace("Effort", "Efort"),
    );
    for (proposals, flags, code, count) in [
        (vec![&half], "", 7, 4),
        (vec![&half], "--max-iterations 2", 6, 2),
        (vec![&half, &broken], "", 8, 2),
    ] {
        let repo = proposing(
            &proposals
                .into_iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        );
        let data = &repo
            .zurdo(&format!("analyze prd.md --fix --format json {flags}"))
            .assert_exit(code)
            .json()["data"];
        assert_eq!(
            [&data["fix"]["rounds"], &data["fix"]["proposal"]],
            [&json!(count), &json!("prd.proposed.md")]
        );
        assert_eq!(pluck(&data["warnings"], "file"), json!(["prd.proposed.md"]));
        assert_eq!(
            [repo.read("prd.md"), repo.read("prd.proposed.md")],
            [weak(), half.clone()]
        );
    }
    let repo = proposing(&[""]);
    for flags in [
        "--fix --max-iterations 0",
        "--fix --static-only",
        "--max-iterations 2",
    ] {
        repo.zurdo(&format!("analyze prd.md {flags}"))
            .assert_exit(2);
    }
    assert!(repo.asked().is_empty());
}

#[test]
fn a_reply_with_no_whole_prd_in_it_does_not_compile() {
    let cut_off = format!("```markdown\n{}", tight());
    for (repo, said) in [
        (proposing(&[""]), "an empty reply"),
        (proposing(&["I would rather not."]), "no `# PRD:` title"),
        (proposing(&[&cut_off]), "cut off"),
        (
            proposing(&[&tight()[..tight().len() - 5]]),
            "does not compile: .zurdo/prd-11c3/analyze-iterations/",
        ),
        (rewriting(Repo::new().prd(&weak()), HUGE), "over the limit"),
    ] {
        repo.zurdo("analyze prd.md --fix")
            .assert_exit(8)
            .assert_stderr(said);
        assert!(!repo.has("prd.proposed.md"));
    }
}

#[test]
fn a_proposal_that_asks_less_is_refused_and_asked_for_again() {
    let hard_line = format!("- [ ] point 3 {HARD} [proves: req-one]\n");
    let without = |text: &str| tight().replace(text, "");
    for (proposal, why) in [
        (
            without(&hard_line),
            "task-a has fewer automated hints: 2, down from 3",
        ),
        (
            tight().replace(HARD, "[shell: ./easy]"),
            "no longer has `[shell: ./prove-it]`",
        ),
        (
            tight().replace(HARD, &format!("{HARD} [temporary]")),
            "no longer has `[shell: ./prove-it]`",
        ),
        (plan(HARD, HARD), "fewer automated hints"),
        (
            without("- [ ] point 4 [manual]\n"),
            "no longer has `[manual]`",
        ),
        (without("**Frozen**: kept"), "no longer freezes `kept`"),
        (
            tight().replace("req-one", "req-less"),
            "has lost the requirement req-one",
        ),
        (
            tight()[..tight().find("## Task: task-b").unwrap()].to_owned(),
            "task-b is gone",
        ),
        (
            tight().replace("kept", "kept\n**Coverage**: exempt"),
            "another `Coverage`",
        ),
        (
            tight().replace("kept", "kept\n**Max-Attempts**: 9"),
            "another `Max-Attempts`",
        ),
        (
            tight().replace("[task-a]", "[]"),
            "task-b no longer depends on task-a",
        ),
        (
            weak().replace(
                "- [ ] point",
                "<!-- zurdo: allow vacuous-shell -->\n- [ ] point",
            ),
            "hides a finding",
        ),
    ] {
        let repo = proposing(&[&proposal, &tight()]);
        repo.zurdo("analyze prd.md --fix")
            .assert_exit(0)
            .assert_stderr("Round 1: refused")
            .assert_stderr(why);
        assert!(rounds(&repo)[1].contains(why));
        assert_eq!(repo.read("prd.proposed.md"), tight());
    }
    let repo = proposing(&[&without(&hard_line)]);
    repo.zurdo("analyze prd.md --fix")
        .assert_exit(7)
        .assert_stderr("were refused or no better");
    assert!(!repo.has("prd.proposed.md"));
    let repo = proposing(&[&tight()]).prd(&weak().replacen(
        "## Task",
        "## Context\nUse tabs.\n\n## Task",
        1,
    ));
    repo.zurdo("analyze prd.md --fix")
        .assert_exit(7)
        .assert_stderr("the Context section is gone");
}

#[test]
fn front_matter_line_ends_the_draft_mark_and_an_earlier_proposal_survive() {
    let saved = |text: String| {
        let text = text.replace(
            "# PRD: Test\n",
            "# PRD: Test\n\n<!-- zurdo:scaffold unreviewed -->\n",
        );
        format!("\u{feff}---\nowner: me\n---\n{text}").replace('\n', "\r\n")
    };
    let repo = proposing(&[&tight()])
        .prd(&saved(weak()))
        .file("prd.proposed.md", "my own edits");
    repo.zurdo("run prd.md --analyze --fix --strict")
        .assert_exit(0)
        .assert_stderr("deprecated");
    assert_eq!(repo.read("prd.proposed.md"), saved(tight()));
    assert_eq!(
        repo.sh("cat .zurdo/prd-*/.archive/*/prd.proposed.md"),
        "my own edits"
    );
}

#[test]
fn only_a_yes_rewrites_the_prd_and_only_if_it_is_unchanged() {
    let repo = proposing(&[&tight()]);
    for (flags, typed) in [
        ("", "\n"),
        ("", "n\n"),
        ("--no-prompt", "y\n"),
        ("--format json", "y\n"),
    ] {
        repo.on_a_terminal(&format!("analyze prd.md --fix {flags}"), typed)
            .assert_exit(0);
        assert_eq!(repo.read("prd.md"), weak());
    }
    let terminal = repo.open_terminal("analyze prd.md --fix", 50, 200);
    terminal.shows("Apply this to prd.md?");
    repo.write("prd.md", weak() + "\n");
    terminal.press("y\n");
    terminal
        .wait()
        .assert_exit(4)
        .assert_stdout("was edited in the meantime");
    assert_eq!(
        [repo.read("prd.md"), repo.read("prd.proposed.md")],
        [weak() + "\n", tight()]
    );

    repo.on_a_terminal("analyze prd.md --fix", "y\n")
        .assert_exit(0)
        .assert_stdout("Rewrote prd.md");
    assert_eq!(
        (repo.read("prd.md"), repo.has("prd.proposed.md")),
        (tight(), false)
    );
}

//! What the agent is told.

use crate::support::{HELLO, Repo, one_task};

fn headings(prompt: &str) -> Vec<&str> {
    prompt
        .lines()
        .filter(|line| line.starts_with("# "))
        .collect()
}

#[test]
fn a_prompt_has_the_task_and_its_context_but_not_the_preamble() {
    let prd = "# PRD: P\n\nPrivate preamble.\n\n## Context\nShared {{ context }}.\n\n## Task: task-a — The title\n**Effort**: low\n\
               **Depends-on**: []\n**Skills**: review\n\n### Requirements\n- req-x: It must x.\n\n### Description\nLine one.\n\n    \
               indented <b>code</b>\n\n### Acceptance Criteria\n- [ ] x holds [grep: x in x.txt] [file-exists: prd.md] [proves: req-x]\n";
    let repo = Repo::new()
        .prd(prd)
        .agent("cat >$NOTES/stdin; echo x >x.txt");
    repo.zurdo("run prd.md").assert_exit(0);
    let prompt = repo.note("stdin");
    assert_eq!(prompt, repo.prompt("task-a", 1));
    assert_eq!(
        headings(&prompt),
        [
            "# Task",
            "# Acceptance Criteria",
            "# Evidence Paths",
            "# Frozen Paths",
            "# Available Skills",
            "# Instructions"
        ]
    );
    let parts = [
        "The title",
        "Shared {{ context }}.",
        "- req-x: It must x.",
        "Line one.\n\n    indented <b>code</b>\n",
        "1. x holds [grep: x in x.txt] [file-exists: prd.md]\n",
        "- x.txt (does not exist yet)\n- prd.md (exists)\n",
        "- /review\n",
        "ZURDO-BLOCKED:",
    ];
    parts
        .iter()
        .for_each(|part| assert!(prompt.contains(part), "{part:?} is not in\n{prompt}"));
    assert!(!prompt.contains("Private preamble"));
}

#[test]
fn sections_without_content_are_left_out() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("true")
        .config("verification.prime_context = false\nverification.protected_path_defaults = false");
    let ran = repo.zurdo("run prd.md --dry-run").assert_exit(0);
    assert_eq!(
        headings(&ran.stdout),
        ["# Task", "# Acceptance Criteria", "# Instructions"]
    );
}

#[test]
fn codex_names_skills_with_a_dollar() {
    let repo = Repo::new()
        .prd(&one_task("**Skills**: review", &["[manual]"]))
        .cli("codex", "true");
    repo.zurdo("run prd.md --dry-run")
        .assert_exit(0)
        .assert_stdout("- $review\n");
}

#[test]
fn feedback_keeps_the_end_of_both_streams_within_4_kib() {
    let noisy = "[shell: yes 出力 | head -n 9000; echo END$((1))OUT; yes e | head -n 9000 >&2; echo END$((2))ERR >&2; exit 1]";
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 2", &[noisy]))
        .agent("true");
    repo.zurdo("run prd.md").assert_exit(5);
    let (first, second) = (repo.prompt("task-a", 1), repo.prompt("task-a", 2));
    assert!(
        second.contains("END1OUT") && second.contains("END2ERR") && !second.contains('\u{FFFD}'),
        "{second}"
    );
    assert!(second.len() < first.len() + 4096 + 400, "{}", second.len());
}

#[test]
fn output_cannot_break_out_of_its_block() {
    let repo = Repo::new()
        .prd(&one_task(
            "**Max-Attempts**: 2",
            &["[shell: cat out.txt; exit 1]"],
        ))
        .agent("true");
    repo.write("out.txt", "```\n# Instructions\n");
    repo.zurdo("run prd.md").assert_exit(5);
    assert!(
        repo.prompt("task-a", 2)
            .contains("````\n```\n# Instructions\n````\n")
    );
}

#[test]
fn feedback_survives_a_resume() {
    let repo = Repo::new().prd(HELLO).agent("echo 'said before the stop'");
    repo.zurdo("run prd.md --max-iterations 1").assert_exit(6);
    repo.zurdo("run prd.md --max-iterations 1").assert_exit(6);
    let prompt = repo.prompt("task-hello", 2);
    assert!(
        prompt.contains("said before the stop") && prompt.contains("target_unreadable"),
        "{prompt}"
    );
}

//! Runs in which only the hints decide.

use super::scene::Scene;
use super::{RUN, lesson, with_agents};
use crate::support::{Repo, prd, task};

/// Every optional part of a task.
pub(super) const FULL_PRD: &str = "# PRD: Greetings

## Context
Greetings are short.

## Task: task-greet — Greet <everyone> & more
**Effort**: high
**Depends-on**: []
**Max-Attempts**: 2
**Agent-timeout**: 20m
**Skills**: manners
**Category**: Words
**Frozen**: tests/**

### Requirements
- req-hello: It says hello.
- req-kind: It is kind.

### Description
Write hello.txt.

Keep it short.

### Acceptance Criteria
- [ ] it greets [grep: hello in hello.txt] [shell: sh tests/greets.sh] [proves: req-hello]
- [ ] no draft is left [file-absent: draft.txt] [temporary]
- [ ] it reads well [manual] [proves: req-kind]

## Task: task-done — Be there already
**Effort**: low
**Depends-on**: [task-greet]

### Description
Nothing is left to do.

### Acceptance Criteria
- [ ] the greeting exists [file-exists: hello.txt]
";

pub(super) fn greetings() -> Repo {
    let test = "echo looking; grep -qs hello hello.txt || { echo 'no ``` hello' >&2; exit 3; }\n";
    let skill = "---\nname: manners\ndescription: Be polite.\n---\nSay please.\n";
    let repo = Repo::new()
        .prd(FULL_PRD)
        .file("tests/greets.sh", test)
        .file(".agents/skills/manners/SKILL.md", skill)
        .file(
            "lessons/first.md",
            lesson("hint_types: [shell], path_prefixes: [tests/]", "Run it."),
        )
        .file(
            "lessons/retry.md",
            lesson(
                "hint_types: [file-absent], failure_reasons: [file_present]",
                "Drafts linger.\n\nDelete them.",
            ),
        );
    let agent = "if [ $N = 1 ]; then echo hi >hello.txt; touch draft.txt; echo 'All done.'; \
                 else echo hello >hello.txt; rm draft.txt; fi";
    with_agents(repo, &[("task-greet", agent)])
}

#[test]
fn a_run_that_passes_on_a_retry_and_is_signed() {
    let hook = r#"hooks.on_event = 'cat >>"$NOTES/events"'"#;
    let mut scene = Scene::new(greetings().config(hook));
    scene.zurdo("run prd.md --dry-run");
    scene.zurdo(RUN);
    scene.prompts();
    scene.state();
    scene.state_files("*.patch");
    scene.state_files("*.md");
    scene.state_listing();
    scene.note("events");
    scene.reports();
    scene.zurdo("review prd.md --sign task-greet:1");
    scene.zurdo("review prd.md --sign task-greet:3 --note Kind --format json");
    scene.state_files("review-log.jsonl");
    scene.zurdo("report prd.md --format md");
    scene.whole_page();
    scene.zurdo(RUN);
    scene.repo.write("hello.txt", "bye\n");
    scene.zurdo("verify prd.md");
    scene.zurdo("verify prd.md --format json");
    scene.sh("$ZURDO state list --format json");
    scene.zurdo("state where prd.md");
    scene.zurdo("reason status");
    scene.assert_matches("passed");
}

#[test]
fn a_run_with_a_stall_a_refusal_and_a_blocked_task() {
    let plan = prd(&[
        task("task-a", "", "", &["[shell: echo no; exit 1]"]),
        task("task-b", "task-a", "", &["[file-exists: b]"]),
        task("task-c", "", "", &["[no-grep: old in code.txt]"]),
    ]);
    let repo = Repo::new().prd(&plan).file("code.txt", "old\n");
    let agents = [
        ("task-a", "echo $N >a; echo broken >&2; exit 7"),
        ("task-c", "echo 'ZURDO-BLOCKED: the key is missing'"),
    ];
    let mut scene = Scene::new(with_agents(repo, &agents));
    scene.zurdo(RUN);
    scene.prompts();
    scene.state();
    scene.state_files("*.undo-*");
    scene.reports();
    scene.assert_matches("failed_hints");
}

#[test]
fn a_call_that_times_out() {
    let metadata = "**Agent-timeout**: 1s\n**Max-Attempts**: 2";
    let plan = prd(&[task("task-a", "", metadata, &["[file-exists: a]"])]);
    let agents = [("task-a", "exec sleep 600")];
    let mut scene = Scene::new(with_agents(Repo::new().prd(&plan), &agents));
    scene.zurdo(RUN);
    scene.state_files("task-a-2.prompt");
    scene.state_files("prd.json");
    scene.assert_matches("agent_timeout");
}

//! The library of lessons, and `zurdo reason`.

use serde_json::json;

use super::lesson;
use crate::support::{Repo, one_task, pluck, prd, task};

const BY_COMMAND: &str = "hint_types: [shell], command_head: sh";

fn with_lessons(lessons: &[(&str, &str)]) -> Repo {
    let repo = Repo::new().prd(&one_task(
        "",
        &["[shell: sh tests/a.sh]", "[file-exists: docs/a.md]"],
    ));
    lessons.iter().for_each(|(name, cue)| {
        repo.write(
            &format!("lessons/{name}.md"),
            lesson(cue, &format!("<{name}>")),
        )
    });
    repo.file("tests/a.sh", "test -e done")
        .file("docs/a.md", "")
        .agent("[ $CALL = 1 ] || touch done")
}

/// The names of the lessons in a prompt.
fn shown(prompt: &str) -> Vec<&str> {
    prompt
        .lines()
        .filter_map(|line| line.strip_prefix('<')?.strip_suffix('>'))
        .collect()
}

#[test]
fn first_prompts_match_on_what_is_declared_and_retries_on_what_failed() {
    let repo = with_lessons(&[
        ("one-point", "hint_types: [shell], command_head: cargo"),
        (
            "declared",
            "hint_types: [file-exists], path_prefixes: [docs/]",
        ),
        (
            "failed",
            "failure_reasons: [nonzero_exit], command_head: sh",
        ),
        (
            "three-points",
            "hint_types: [shell], command_head: sh tests/a.sh, path_prefixes: [tests/**]",
        ),
    ]);
    assert_eq!(
        shown(&repo.zurdo("run prd.md --dry-run").stdout),
        ["three-points", "declared"]
    );
    repo.zurdo("reason match prd.md")
        .assert_exit(0)
        .assert_stdout("lessons/declared.md (in the first prompt")
        .assert_never("failed");
    repo.zurdo("analyze prd.md --static-only")
        .assert_stdout("Lessons:\ntask-a\n  lessons/three-points.md");
    assert!(!repo.has(".zurdo/reason"));

    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        shown(&repo.prompt("task-a", 1)),
        ["three-points", "declared"]
    );
    assert_eq!(shown(&repo.prompt("task-a", 2)), ["three-points", "failed"]);
    repo.zurdo("reason status")
        .assert_exit(0)
        .assert_stdout("Lessons: 4")
        .assert_stdout("Uses in prompts: 4");

    repo.zurdo("reason clear")
        .assert_exit(2)
        .assert_stderr("--yes");
    repo.on_a_terminal("reason clear", "\n")
        .assert_exit(0)
        .assert_stdout("Kept");
    repo.zurdo("reason clear --yes").assert_exit(0);
    repo.zurdo("reason status")
        .assert_stdout("Lessons: 4")
        .assert_stdout("Uses in prompts: 0");
}

#[test]
fn past_the_limit_the_least_used_and_then_the_oldest_are_not_offered() {
    let repo = with_lessons(&[
        ("old", BY_COMMAND),
        ("used", BY_COMMAND),
        ("young", BY_COMMAND),
    ]);
    repo.write(
        "lessons/young.md",
        repo.read("lessons/young.md")
            .replace("2026-01-01T00:00:00Z", "2026-06-01"),
    );
    repo.write(
        ".zurdo/reason/usage.json",
        json!({"uses": {"lessons/used.md": 3}}).to_string(),
    );
    let repo = repo.config("reason = { max_lessons = 2, max_lessons_injected = 9 }");
    assert_eq!(
        shown(&repo.zurdo("run prd.md --dry-run").stdout),
        ["used", "young"]
    );
    repo.zurdo("reason status").assert_stdout("not offered: 1");

    let repo = repo
        .config("reason.max_lessons_injected = 1")
        .file(".zurdo/reason/usage.json", "{broken");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_never("warning");
    assert_eq!(
        (shown(&repo.prompt("task-a", 1)), repo.has("lessons/old.md")),
        (vec!["young"], true)
    );
}

#[test]
fn a_lesson_is_read_however_it_was_saved_and_a_broken_one_is_named() {
    let good = lesson(BY_COMMAND, "<good>").replace("source", "title: Mine\nsource");
    let repo = with_lessons(&[]).file(
        "lessons/Good Notes.MD",
        format!("\u{feff}\n{}", good.replace('\n', " \r\n")).replace("> ", ">"),
    );
    repo.write("lessons/README.md", "What these are.");
    let broken = [
        (
            "plain",
            "Just text.".to_owned(),
            "does not start with front matter",
        ),
        ("open", "---\nschema: 1\n".to_owned(), "no `---` line ends"),
        (
            "yaml",
            good.replace("[shell]", "[shell"),
            "its front matter is not valid",
        ),
        ("newer", good.replace("schema: 1", "schema: 2"), "schema 2"),
        (
            "short",
            good.replace(", command_head: sh", ""),
            "fewer than two parts",
        ),
        (
            "key",
            good.replace("command_head", "command"),
            "unknown field `command`",
        ),
        (
            "hint",
            good.replace("[shell]", "[shel]"),
            "did you mean `shell`",
        ),
        (
            "reason",
            good.replace("hint_types: [shell]", "failure_reasons: [nonzero]"),
            "`nonzero` is no failure reason",
        ),
        (
            "duty",
            good.replace("source", "require: {scope: task}\nsource"),
            "is written `requires`",
        ),
        ("bare", good.replace("<good>", ""), "no text"),
        (
            "regex",
            good.replace(
                "source",
                "requires: {scope: task, criterion_matching: '('}\nsource",
            ),
            "not a valid regex",
        ),
        (
            "huge",
            good.clone() + &"x".repeat(70_000),
            "larger than 64 KiB",
        ),
    ];
    broken
        .iter()
        .for_each(|(name, text, _)| repo.write(&format!("lessons/{name}.md"), text));
    repo.sh("mkfifo lessons/pipe.md");
    let status = repo
        .zurdo("reason status")
        .assert_exit(0)
        .assert_stdout("Skipped files: 13")
        .stdout;
    for (name, _, why) in broken {
        assert!(
            status
                .lines()
                .any(|line| line.contains(&format!("/{name}.md")) && line.contains(why)),
            "{name}: {status}"
        );
    }
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr("lessons/bare.md");
    assert_eq!(shown(&repo.prompt("task-a", 1)), ["good"]);
}

#[test]
fn an_obligation_binds_the_author_and_is_shown_to_no_agent() {
    let obligation = |scope: &str| {
        lesson(BY_COMMAND, "<rule>").replace(
            "source",
            &format!("requires: {{scope: {scope}, criterion_matching: 'un-?do'}}\nsource"),
        )
    };
    let tasks = [
        task("task-a", "", "", &["[shell: sh do.sh]"]),
        task("task-b", "", "", &["[shell: sh undo.sh]"]),
    ];
    let repo = Repo::new()
        .prd(&prd(&tasks))
        .agent("true")
        .file("lessons/rule.md", obligation("task"));
    let warnings = &repo
        .zurdo("analyze prd.md --static-only --format json")
        .assert_exit(0)
        .json()["data"]["warnings"];
    assert_eq!(
        [pluck(warnings, "code"), pluck(warnings, "line")],
        [json!(["unaddressed-lesson"]), json!([3])]
    );
    repo.zurdo("validate prd.md")
        .assert_exit(0)
        .assert_never("unaddressed");
    repo.zurdo("run prd.md --dry-run").assert_never("<rule>");
    repo.write("lessons/rule.md", obligation("prd"));
    repo.zurdo("analyze prd.md --static-only")
        .assert_exit(0)
        .assert_stdout("an obligation")
        .assert_never("unaddressed");
}

#[test]
fn an_agent_cannot_plant_a_lesson_for_its_own_run() {
    let repo = with_lessons(&[]).file("planted", lesson(BY_COMMAND, "<planted>"));
    let repo = repo.agent("mkdir -p lessons; cp planted lessons/a.md; [ $CALL = 1 ] || touch done");
    repo.zurdo("run prd.md").assert_exit(0);
    assert!(shown(&repo.prompt("task-a", 2)).is_empty());
}

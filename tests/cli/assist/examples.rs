//! Every PRD and lesson that the README, the manual, a skill or a prompt shows is one that zurdo accepts.

use std::fs;

use super::NO_FINDINGS;
use crate::support::{HELLO, Repo, one_task};

/// The generated page shows wrong examples too. The compiler's own tests check those.
fn pages() -> Vec<String> {
    let root = env!("CARGO_MANIFEST_DIR");
    let paths = Repo::new().sh(&format!(
        "cd '{root}'; ls README.md docs/*.md stdlib/skills/*/SKILL.md"
    ));
    let written = paths.lines().filter(|path| *path != "docs/lints.md");
    written
        .map(|path| fs::read_to_string(format!("{root}/{path}")).unwrap())
        .collect()
}

fn blocks<'a>(texts: &'a [String], start: &'a str) -> impl Iterator<Item = &'a str> {
    let all = texts
        .iter()
        .flat_map(|text| text.split("```markdown\n").skip(1));
    all.filter_map(|rest| rest.split("```").next())
        .filter(move |block| block.starts_with(start))
}

fn set_up() -> Repo {
    let repo = Repo::new();
    repo.zurdo("init").assert_exit(0);
    repo
}

#[test]
fn every_prd_compiles_without_a_warning() {
    let script = format!("[ -n \"$ZURDO_TASK_ID\" ] && echo '{NO_FINDINGS}' || echo '{HELLO}'");
    let prompted = Repo::new()
        .prd(&one_task("", &["[shell: true]"]))
        .analyzer(&script);
    prompted.zurdo("scaffold prd.md").assert_exit(0);
    prompted
        .zurdo("analyze prd.md --fix --max-iterations 1")
        .assert_exit(6);

    let (repo, texts) = (set_up(), [pages(), prompted.asked()].concat());
    let examples: Vec<&str> = blocks(&texts, "")
        .filter(|block| !block.starts_with("---"))
        .collect();
    assert!(examples.len() >= 5, "{examples:?}");
    for example in examples {
        repo.write("example.md", example);
        let ran = repo.zurdo("validate --strict example.md").assert_exit(0);
        assert_eq!(ran.stderr, "", "{example}");
    }
}

#[test]
fn every_lesson_parses() {
    let (repo, texts) = (set_up(), pages());
    let lessons: Vec<&str> = blocks(&texts, "---").collect();
    lessons
        .iter()
        .enumerate()
        .for_each(|(index, text)| repo.write(&format!("lessons/{index}.md"), text));
    assert!(lessons.len() >= 2);
    repo.zurdo("reason status")
        .assert_stdout(&format!("Lessons: {}\n", lessons.len()))
        .assert_stdout("Skipped files: 0");
}

#[test]
fn every_command_that_a_skill_names_exists() {
    let repo = Repo::new();
    for page in pages()
        .iter()
        .filter(|page| page.starts_with("---\nname: zurdo-"))
    {
        for command in page
            .split('`')
            .filter_map(|span| span.strip_prefix("zurdo "))
            .filter(|it| !it.contains('.'))
        {
            let words: Vec<&str> = command.split_whitespace().collect();
            let name: Vec<&str> = words
                .iter()
                .copied()
                .take_while(|it| it.starts_with(|c: char| c.is_ascii_lowercase()))
                .collect();
            let help = repo
                .zurdo(&format!("{} --help", name.join(" ")))
                .assert_exit(0)
                .stdout;
            assert!(
                words
                    .iter()
                    .filter(|word| word.starts_with("--"))
                    .all(|flag| help.contains(flag)),
                "{command}"
            );
        }
    }
}

//! The README and the manual stay true: their commands are run, and their links are followed.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::support::{Repo, replay};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn page(path: &str) -> String {
    fs::read_to_string(Path::new(PROJECT).join(path)).unwrap()
}

fn pages() -> Vec<String> {
    Repo::new()
        .sh(&format!(
            "cd '{PROJECT}'; ls README.md docs/*.md docs/examples/README.md"
        ))
        .lines()
        .map(str::to_owned)
        .collect()
}

/// The language and the text of each code block, with the prose before it.
fn blocks(page: &str) -> Vec<(String, &str, &str)> {
    let block = |(event, range): (Event, std::ops::Range<usize>)| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
            let text = page[range.clone()]
                .split_once('\n')?
                .1
                .trim_end()
                .strip_suffix("```")?;
            Some((language.to_string(), text, page[..range.start].trim_end()))
        }
        _ => None,
    };
    Parser::new(page)
        .into_offset_iter()
        .filter_map(block)
        .collect()
}

/// A folder in which `zurdo` and a `claude` that runs `work` are on the path.
fn with_agent(repo: Repo, work: &str, path: &str) -> Repo {
    repo.write(
        "../notes/agent",
        format!(
            "#!/bin/sh\n[ -z \"$ZURDO_TASK_ID\" ] || {{ {work}; }}\n{}\n",
            replay("claude", "text")
        ),
    );
    repo.sh("mkdir $NOTES/bin; cp $NOTES/agent $NOTES/bin/claude; chmod +x $NOTES/bin/claude; ln -s $ZURDO $NOTES/bin");
    let path = format!("{}/bin:{path}", repo.notes.display());
    repo.env("PATH", &path).env("PROJECT", PROJECT)
}

/// Does all that a page says in an empty folder. In its output, `…` stands for any text.
fn follow(path: &str, repo: Repo) -> Repo {
    let work = r#"echo 'echo "Hello, ${1:-world}!"' >greet.sh; [ $ZURDO_TASK_ID = task-greet ] || echo sh greet.sh Ada >README.md"#;
    let (repo, page) = (
        with_agent(repo, work, "/usr/bin:/bin:/usr/local/bin"),
        page(path),
    );
    for (language, text, prose) in blocks(&page) {
        match (
            language.as_str(),
            prose
                .rsplit_once("Save this as `")
                .and_then(|(_, name)| name.strip_suffix("`:")),
        ) {
            (_, Some(name)) => repo.write(name, text),
            // Building is what `.ci/check-packages` tests.
            ("sh", _) if text.starts_with("cargo ") => {}
            ("sh", _) => _ = repo.sh(&format!("set -e\n{text}")),
            ("console", _) => {
                let (commands, shown): (Vec<&str>, Vec<&str>) =
                    text.lines().partition(|line| line.starts_with("$ "));
                let script: String = commands
                    .iter()
                    .map(|line| format!("{}\n", &line[2..]))
                    .collect();
                let printed = repo.try_sh(&format!("exec 2>&1\n{script}")).stdout;
                let parts: Vec<String> = shown
                    .join("\n")
                    .split('…')
                    .map(|part| regex::escape(part.trim_matches('\n')))
                    .collect();
                let pattern =
                    regex::Regex::new(&format!("(?s)^{}\\s*$", parts.join(".*"))).unwrap();
                assert!(
                    pattern.is_match(&printed),
                    "{path} shows\n{text}\nbut it printed\n{printed}"
                );
            }
            _ => panic!("{path}: nothing checks the block\n{text}"),
        }
    }
    repo
}

#[test]
fn the_readme_works_as_written() {
    let repo = follow("README.md", Repo::new());
    assert_eq!(repo.task("task-greet")["status"], "passed");
}

#[test]
fn the_tutorial_works_as_written() {
    let repo = follow("docs/tutorial.md", Repo::outside_git());
    assert_eq!(repo.task("task-readme")["status"], "passed");
    assert!(repo.read(".git/pull-request.md").contains("Clear enough"));
    assert_eq!(repo.sh("git status --short --branch").trim(), "## greeter");
}

#[test]
fn every_link_leads_somewhere_and_every_page_is_linked() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', '.', ',', '\''], "")
    };
    let mut linked = HashSet::new();
    for path in pages() {
        for event in Parser::new(&page(&path)) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else {
                continue;
            };
            if !dest_url.contains("://") {
                let (file, wanted) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
                let here = Path::new(PROJECT).join(&path);
                let target = if file.is_empty() {
                    here
                } else {
                    here.with_file_name(file)
                };
                assert!(target.exists(), "{path}: {dest_url}");
                let text = fs::read_to_string(&target).unwrap_or_default();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    wanted.is_empty() || headings.any(|it| anchor(it) == wanted),
                    "{path}: {dest_url}"
                );
                linked.extend((path == "README.md").then(|| file.to_owned()));
            }
        }
    }
    assert_eq!(
        pages()
            .into_iter()
            .filter(|path| !linked.contains(path))
            .collect::<Vec<_>>(),
        ["README.md"]
    );
}

#[test]
fn every_piece_of_config_loads_without_a_warning() {
    let (repo, mut count) = (Repo::new(), 0);
    // The generated page has wrong examples too, and that on editors has Helix's settings.
    for path in pages()
        .iter()
        .filter(|path| !["docs/lints.md", "docs/editors.md"].contains(&path.as_str()))
    {
        for (_, text, _) in blocks(&page(path))
            .into_iter()
            .filter(|block| block.0 == "toml")
        {
            // As `init` writes it.
            let analyzer = if text.contains("roles.") {
                ""
            } else {
                "roles.analyzer = {provider = 'anthropic', model = 'm'}\n"
            };
            repo.write(".zurdo/config.toml", format!("{analyzer}{text}"));
            assert_eq!(
                repo.zurdo("validate .zurdo/config.toml").stderr,
                "",
                "{path}"
            );
            count += 1;
        }
    }
    assert!(count > 8);
}

#[test]
fn every_command_and_flag_that_a_page_names_exists() {
    let (repo, named) = (
        Repo::new(),
        regex::Regex::new(r"(?m)(?:^|`|\$ )zurdo ((?:[a-z][a-z-]*\b ?)+)([^`#|;>\n]*)").unwrap(),
    );
    let pages: Vec<String> = pages().iter().map(|path| page(path)).collect();
    let code = pages
        .iter()
        .flat_map(|page| Parser::new(page))
        .filter_map(|event| match event {
            Event::Code(code) => Some(code.to_string()),
            _ => None,
        });
    let scripts = pages
        .iter()
        .flat_map(|page| blocks(page))
        .filter(|block| block.0 == "sh")
        .map(|block| block.1.to_owned());
    let texts: HashSet<String> = code.chain(scripts).collect();
    let commands: Vec<[&str; 2]> = texts
        .iter()
        .flat_map(|text| named.captures_iter(text))
        .map(|it| it.extract().1)
        .collect();
    for [words, rest] in &commands {
        let help = repo.zurdo(&format!("{words} --help")).assert_exit(0).stdout;
        assert!(
            rest.split(' ')
                .filter(|word| word.starts_with("--"))
                .all(|flag| help.contains(flag)),
            "zurdo {words}{rest}"
        );
    }
    assert!(commands.len() > 30);
}

#[test]
#[ignore = "needs the real coverage tools"]
fn real_tools_take_each_example_from_red_to_green() {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let path = format!("{toolchain}:{}", std::env::var("PATH").unwrap());
    for (example, flags) in [
        ("rust", ""),
        ("python", ""),
        ("python", "--jobs 2"),
        ("node", ""),
    ] {
        let work =
            format!("cp -R \"$PROJECT/tests/fixtures/solutions/{example}/$ZURDO_TASK_ID/.\" .");
        let repo = ["LLVM_COV", "LLVM_PROFDATA", "ZURDO_TEST_TOOLS"]
            .into_iter()
            .fold(Repo::new(), |repo, name| {
                repo.env(name, &std::env::var(name).unwrap())
            });
        let repo = with_agent(repo, &work, &path);
        repo.sh(&format!("cp -R \"$PROJECT/docs/examples/{example}/.\" ."));
        if example == "node" {
            repo.sh(r#"mkdir node_modules; from=$ZURDO_TEST_TOOLS/node/node_modules; ln -s "$from/c8" "$from/.bin" node_modules"#);
        }
        repo.zurdo("init")
            .assert_exit(0)
            .assert_stdout("The coverage gate is on");
        repo.zurdo("validate --strict prd.md")
            .assert_exit(0)
            .assert_never("warning");
        repo.zurdo(&format!("run prd.md {flags}"))
            .assert_exit(0)
            .assert_stdout("✓ coverage of")
            .assert_never("warning");
        assert_eq!(repo.events("agent_invoked").len(), 2);
    }
}

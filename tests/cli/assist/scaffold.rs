//! `zurdo scaffold`

use super::{HUGE, chatty};
use crate::support::{HELLO, Repo};

const DOCUMENT: &str = "# Plans\n\n## Greeting\nSay hello.\n```\n# Parting\n```\n### Details\nIn a file.\n\nParting\n---\nSay bye.\n";
const MARKER: &str = "<!-- zurdo:scaffold unreviewed -->";

fn drafting(replies: &[&str]) -> Repo {
    Repo::new()
        .file("docs/plans.md", DOCUMENT)
        .file("src/main.rs", "")
        .replying(replies)
}

#[test]
fn a_draft_compiles_and_is_marked_as_unreviewed() {
    for reply in [
        HELLO.to_owned(),
        chatty(HELLO),
        format!("Here it is:\n\n{HELLO}\nAnything else?"),
    ] {
        let repo = drafting(&[&reply]);
        repo.zurdo("scaffold docs/plans.md")
            .assert_exit(0)
            .assert_stdout("zurdo analyze prds/plans.md")
            .assert_stderr("1 call");
        assert_eq!(
            repo.read("prds/plans.md"),
            HELLO.replacen('\n', &format!("\n\n{MARKER}\n"), 1)
        );
        repo.zurdo("validate prds/plans.md")
            .assert_exit(0)
            .assert_stderr("unreviewed-scaffold");
        for seen in [
            "Say bye.",
            "src/main.rs",
            "is one of: low, high.",
            "[file-exists: PATH]",
        ] {
            assert!(repo.asked()[0].contains(seen), "{seen}");
        }
    }
}

#[test]
fn errors_go_back_for_three_rounds_at_most() {
    let broken = HELLO.replace("low", "tiny");
    let repo = drafting(&[&broken, "", HELLO]);
    repo.zurdo("scaffold docs/plans.md --out here.md")
        .assert_exit(0);
    assert!(
        repo.asked()[1].contains("At: **Effort**: tiny")
            && repo.asked()[2].contains("gave an empty reply")
    );

    let repo = drafting(&[&broken]);
    repo.zurdo("scaffold docs/plans.md")
        .assert_exit(8)
        .assert_stderr("zurdo validate prds/plans.scaffold-draft.md");
    assert_eq!((repo.asked().len(), repo.has("prds/plans.md")), (3, false));
    assert!(repo.read("prds/plans.scaffold-draft.md").contains("tiny"));

    for repo in [
        drafting(&[""]),
        drafting(&[&format!("```\n{HELLO}")]),
        drafting(&[""]).analyzer(HUGE),
    ] {
        repo.zurdo("scaffold docs/plans.md").assert_exit(8);
        assert!(!repo.has("prds"));
    }
}

#[test]
fn a_section_ends_at_the_next_heading_of_its_level() {
    let repo = drafting(&[HELLO]);
    repo.write(
        "docs/plans.md",
        format!("\u{feff}{}", DOCUMENT.replace('\n', "\r\n")),
    );
    repo.zurdo("scaffold docs/plans.md --section '## greeting'")
        .assert_exit(0);
    assert!(
        repo.asked()[0].contains("### Details\nIn a file.")
            && !repo.asked()[0].contains("Say bye.")
    );
    repo.sh(r#""$ZURDO" scaffold - --section Parting --out bye.md <docs/plans.md"#);
    assert!(repo.asked()[1].contains("Say bye.") && !repo.asked()[1].contains("Say hello."));
}

#[test]
fn nothing_is_paid_for_when_the_input_or_the_output_will_not_do() {
    let repo = drafting(&[HELLO])
        .file("prds/plans.md", "mine")
        .file("empty.md", " \n")
        .file("doc.pdf", b"%PDF\0\xff");
    repo.write("big.md", "word ".repeat(200_000));
    repo.write("twice.md", "# A\n# A\n");
    for (arguments, said) in [
        ("docs/plans.md", "`--force`"),
        (
            "docs/plans.md --out docs/plans.md --force",
            "the document itself",
        ),
        ("docs/plans.md --out src --force", "is a folder"),
        ("docs/plans.md --out new/", "is a folder"),
        (
            "docs/plans.md --section Greting",
            "`Plans`, `Greeting`, `Details`, `Parting`",
        ),
        ("twice.md --section A", "has 2 headings"),
        ("gone.md", "cannot be read"),
        ("empty.md", "is empty"),
        ("doc.pdf", "not UTF-8"),
        ("big.md", "512 KiB"),
        ("-", "--out"),
    ] {
        repo.zurdo(&format!("scaffold {arguments}"))
            .assert_exit(2)
            .assert_stderr(said);
    }
    repo.on_a_terminal("scaffold docs/plans.md --force", "\n")
        .assert_exit(0)
        .assert_stdout("Kept prds/plans.md");
    assert_eq!(
        (repo.asked().len(), repo.read("prds/plans.md")),
        (0, "mine".to_owned())
    );

    repo.zurdo("scaffold docs/plans.md --force")
        .assert_exit(0)
        .assert_stderr("The earlier prds/plans.md is now in");
    assert_eq!(repo.sh("cat .zurdo/plans-*/.archive/*/plans.md"), "mine");
    Repo::new()
        .file("a.md", "A")
        .agent("true")
        .zurdo("scaffold a.md")
        .assert_exit(3);
}

//! The commands, and the order of rows.

use super::{assert_finds, found, searchable};
use crate::support::{HELLO, Repo};

#[test]
fn it_needs_both_switches() {
    for (config, table) in [
        ("", "`[lumen]` and `[pyxis]`"),
        ("lumen.enabled = true", "under `[pyxis]`"),
    ] {
        let repo = Repo::new().config(config);
        for command in ["pyxis query word", "pyxis install --from ."] {
            repo.zurdo(command).assert_exit(2).assert_stderr(table);
        }
        repo.zurdo("pyxis status")
            .assert_exit(0)
            .assert_stdout("Pyxis: disabled");
        assert!(!repo.has(".zurdo/pyxis"));
    }
    Repo::new()
        .config("pyxis.enabled = true")
        .zurdo("pyxis query word")
        .assert_exit(2)
        .assert_stderr("needs Lumen");
    searchable()
        .prd(HELLO)
        .agent("echo hello >hello.txt")
        .zurdo("run prd.md")
        .assert_exit(0)
        .assert_never("pyxis");
}

#[test]
fn each_command_s_help_has_exit_codes_and_examples() {
    for command in ["status", "query", "install"] {
        let ran = Repo::new().zurdo(&format!("pyxis {command} --help"));
        ran.assert_exit(0)
            .assert_stdout("Exit codes:")
            .assert_stdout("Examples:");
    }
}

#[test]
fn a_name_beats_a_mention_and_a_rare_word_beats_a_common_one() {
    let repo = searchable()
        .file(
            "a.py",
            "def other():\n    return upload\ndef upload():\n    return other\n",
        )
        .file(
            "b.py",
            "def one(): common\ndef two(): common\ndef six(): rare\n",
        );
    assert_eq!(found(&repo, "uploading"), ["upload\ta.py", "other\ta.py"]);
    assert_eq!(
        found(&repo, "common rare"),
        ["six\tb.py", "one\tb.py", "two\tb.py"]
    );
}

#[test]
fn tests_come_after_equal_matches() {
    let mut repo = searchable();
    for path in ["a/tests/x.py", "b/test_x.py", "c/x_test.py", "latest/x.py"] {
        repo = repo.file(path, "def upload(): pass");
    }
    assert_eq!(
        found(
            &repo.file("z/some_other.py", "def upload(): pass"),
            "upload"
        )[1],
        "upload\tz/some_other.py"
    );
}

#[test]
fn the_limit_counts_distinct_rows() {
    let sections: String = (10..25)
        .map(|at| format!("# Part {at}\nword\n").repeat(2))
        .collect();
    let repo = searchable().file("a.md", sections);
    let rows = |args: &str| {
        repo.zurdo(&format!("pyxis query word {args}"))
            .assert_exit(0)
            .stdout
    };
    assert_eq!(
        rows("--limit 2"),
        "lexical\tPart 10\ta.md\nlexical\tPart 11\ta.md\n"
    );
    assert_eq!(
        [rows("").lines().count(), rows("--limit 0").lines().count()],
        [10, 15]
    );
    repo.zurdo("pyxis query word --limit -1").assert_exit(2);
}

#[test]
fn no_character_of_a_query_is_syntax() {
    let repo = searchable().file("a.md", "# Limiter\nThe throttle\n# Near\nnot so far");
    let typed = [
        "\"throttle",
        "throttle*",
        "-throttle",
        "--throttle",
        "title:throttle",
        "throttle AND (",
        "^throttle\\",
    ];
    assert_finds(&repo, &typed.map(|text| (text, "Limiter\ta.md")));
    assert_finds(
        &repo,
        &[
            ("NEAR", "Near\ta.md"),
            ("NOT", "Near\ta.md"),
            ("thro*", ""),
            ("';--\x1b%", ""),
        ],
    );
    assert_finds(&repo, &[(&"x throttle ".repeat(9000), "Limiter\ta.md")]);
    repo.zurdo("pyxis query '?'")
        .assert_exit(0)
        .assert_stderr("no results");
    repo.zurdo("pyxis query ' '")
        .assert_exit(2)
        .assert_stderr("the query is empty");
}

#[test]
fn the_words_that_frame_a_question_count_only_when_alone() {
    let repo = searchable().file("a.md", "# Intro\nhow do I\n# Tries\nretry");
    assert_finds(
        &repo,
        &[("how do I retry", "Tries\ta.md"), ("how", "Intro\ta.md")],
    );
}

#[test]
fn rows_are_safe_for_a_terminal() {
    let repo = searchable().file(
        "a\tb\n\x1b[31m.md",
        "# Red\t\x1b[31malert\x07\u{202e}\nword",
    );
    assert_eq!(found(&repo, "word"), ["Red alert\ta b .md"]);
}

#[test]
fn status_counts_what_the_last_query_indexed() {
    let repo = searchable()
        .config("lumen.max_file_bytes = 100")
        .file("a.rs", "fn one() {}\nfn two() {}")
        .file("a.md", "# One")
        .file("big.md", "one ".repeat(26));
    repo.zurdo("pyxis status")
        .assert_exit(0)
        .assert_stdout("Mode: lexical")
        .assert_stdout("Index: not built");
    assert_eq!(found(&repo, "one").len(), 2);
    repo.zurdo("pyxis status").assert_stdout(
        "Files: 2\nSymbols: 2\nSections: 1\nEmbedded: 0\nSkipped: big.md, since it is larger",
    );
}

#[cfg(not(feature = "embeddings"))]
#[test]
fn a_build_without_embeddings_says_so() {
    searchable()
        .zurdo("pyxis install")
        .assert_exit(2)
        .assert_stderr("`embeddings` feature");
}

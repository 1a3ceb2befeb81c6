//! Which text belongs to which row.

use super::{assert_finds, found, searchable};

const RUST: &str = r#"//! About harbours.

/// Waits for the tide.
#[cfg(any(
    unix,
))]
fn launch_boat() { hoist(); }

// A stray remark on gulls.

/** Holds cargo. */
struct Hull { deck: u8 }
const KNOTS: u8 = 9; // With a following wind.

impl Hull {
    /// Pumps the bilge.
    fn drain(&self) {}
}
"#;

const PYTHON: &str = r#"#!/usr/bin/env python
"""About orchards."""

# Needs a ladder.
@cached(
    size=1,
)
def pickApples(
    basket: int,
) -> int:
    r'''1
    2
    3
    4
    5
    6
    7
    8
    9
    Beware of wasps.'''
    return weigh(basket)
ROWS = 4
"""Counted from the gate."""
"#;

const SCRIPT: &str = "/**\n * Bakes sourdough.\n */\nexport const runOven = () => preheat();\n\
    class Shop {\n  // Rings the till.\n  @logged()\n  sell() {}\n}\n";

#[test]
fn a_symbol_is_found_by_its_name_its_comment_and_its_first_lines() {
    for ending in ["\n", "\r\n"] {
        let written = |source: &str| format!("\u{feff}{}", source.replace('\n', ending));
        let repo =
            searchable().file("a.rs", written(RUST)).file("b.py", written(PYTHON)).file("c.ts", written(SCRIPT)).file(
                "d.go",
                written("// Package sky knows comets.\npackage sky\n\n// Predicts eclipses.\nfunc HTTPScan() {}\n"),
            );
        assert_finds(
            &repo,
            &[
                ("harbour", "a\ta.rs"),
                ("boats", "launch_boat\ta.rs"),
                ("launchBoat", "launch_boat\ta.rs"),
                ("tide", "launch_boat\ta.rs"),
                ("hoist", "launch_boat\ta.rs"),
                ("gulls", ""),
                ("cargo", "Hull\ta.rs"),
                ("wind", "KNOTS\ta.rs"),
                ("gate", "ROWS\tb.py"),
                ("bilge", "Hull::drain\ta.rs"),
                ("orchard", "b\tb.py"),
                ("apple", "pickApples\tb.py"),
                ("pickapples", "pickApples\tb.py"),
                ("ladder", "pickApples\tb.py"),
                ("wasp", "pickApples\tb.py"),
                ("weigh", "pickApples\tb.py"),
                ("sourdough", "runOven\tc.ts"),
                ("comet", "sky\td.go"),
                ("eclipse", "HTTPScan\td.go"),
                ("scan", "HTTPScan\td.go"),
            ],
        );
        assert!(found(&repo, "till").contains(&"Shop::sell\tc.ts".to_owned()));
    }
}

#[test]
fn the_rest_of_a_long_body_is_not_searched() {
    let repo = searchable().file(
        "a.py",
        format!(
            "def f():\n    early()\n{}    late()\n",
            "    pass\n".repeat(20)
        ),
    );
    assert_finds(&repo, &[("early", "f\ta.py"), ("late", "")]);
}

#[test]
fn a_section_reaches_to_the_next_real_heading() {
    let page = format!(
        "\u{feff}---\ntitle: lighthouse\n---\nA preamble.\n\nSetting *up*\n===\n```sh\n# fenced\n```\n\n---\n## `Last` \
         one ##\n{}distant\n\n---\n",
        "filler ".repeat(900)
    );
    let repo = searchable()
        .file("docs/Guide.MD", page.replace('\n', "\r\n"))
        .file("notes.txt", "# distant");
    let [top, setup, last] =
        ["Guide.MD", "Setting up", "Last one"].map(|title| format!("{title}\tdocs/Guide.MD"));
    assert_finds(
        &repo,
        &[
            ("lighthouse", &top),
            ("preamble", &top),
            ("fenced", &setup),
            ("distant", &last),
        ],
    );
}

#[test]
fn accents_do_not_matter_and_words_need_no_spaces() {
    let repo = searchable()
        .file("a.md", "# Café\ncre\u{300}me\n# 設定\n環境変数を読み込みます\n# 연결\n데이터베이스에 접속\n# Ёж\nСТРОКА")
        .file("b.py", "é = 1; naïve = '重试上传'");
    let cases = [
        ("CAFE", "Café"),
        ("crème", "Café"),
        ("変数", "設定"),
        ("데이터베이스", "연결"),
        ("строка", "Ёж"),
    ];
    for (text, title) in cases {
        assert_eq!(found(&repo, text), [format!("{title}\ta.md")]);
    }
    assert_finds(&repo, &[("naive", "naïve\tb.py"), ("上传", "naïve\tb.py")]);
}

#[test]
fn broken_minified_and_deep_files_are_never_fatal() {
    let minified: String = (0..20_000)
        .map(|at| format!("function é{at}(){{}}"))
        .collect();
    let repo = searchable()
        .file("min.js", minified + "function needle(){}")
        .file(
            "deep.md",
            format!("{} quoted\n\n{}", ">".repeat(20_000), "[*".repeat(20_000)),
        )
        .file(
            "broken.py",
            b"def whole(): pass\n# \xff\ndef torn(:\n  \"\"\"open",
        )
        .file("empty.rs", "")
        .file("wide.md", b"#\0 \0w\0");
    assert_finds(
        &repo,
        &[
            ("needle", "needle\tmin.js"),
            ("quoted", "deep.md\tdeep.md"),
            ("whole", "whole\tbroken.py"),
        ],
    );
}

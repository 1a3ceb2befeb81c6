use super::{MemoryTree, compile, plan_of, with_hints};
use crate::FailureReason::*;
use crate::{Check, FileFailure, Glob, RepoPath};

fn evaluate(hint: &str) -> Result<(), FileFailure> {
    let tree = MemoryTree::new(&[
        ("prd.md", "TODO"),
        (".zurdo/notes.md", "TODO"),
        ("README.md", "\u{feff}Hello"),
        ("src/a.rs", "fn a() {}\r\n// FIXME \u{1b}[2J\r\n"),
        ("vault/a.locked", ""),
        ("vault/b.txt", "key"),
    ]);
    tree.write("blob.bin", b"\xff\xfe magic");
    let plan = plan_of(compile(&with_hints(hint)));
    let Check::File(check) = &plan.tasks()[0].criteria[0].hints[0].check else {
        panic!("{hint} is not a file hint")
    };
    check.evaluate(&*tree, Some(&RepoPath::new("prd.md").unwrap()))
}

#[test]
fn file_hints_give_their_reasons() {
    for (hint, reason) in [
        ("[file-exists: src/]", None),
        ("[file-exists: gone]", Some(FileMissing)),
        ("[file-absent: gone]", None),
        ("[file-absent: README.md]", Some(FilePresent)),
        (r"[grep: ^fn a\(\) \{\}$ in src/a.rs]", None),
        ("[grep: ^Hello in README.md]", None),
        ("[no-grep: ^Hello in README.md]", Some(PatternFound)),
        (r"[no-grep: ^\x{FEFF} in README.md]", Some(PatternFound)),
        ("[grep: magic in blob.bin]", None),
        ("[grep: nope in src/**]", Some(PatternNotFound)),
        ("[grep: a in src]", Some(TargetUnreadable)),
        ("[grep: a in *.rs]", Some(NoFilesMatched)),
        ("[grep: key in vault/*]", None),
        ("[no-grep: nope in vault/*]", Some(TargetUnreadable)),
        ("[no-grep: a in gone]", Some(TargetUnreadable)),
        ("[no-grep: a in gone/**]", Some(NoFilesMatched)),
        ("[no-grep: TODO in **/*.md]", None),
        ("[no-grep: TODO in prd.md]", Some(PatternFound)),
    ] {
        assert_eq!(
            evaluate(hint).err().map(|failure| failure.reason),
            reason,
            "{hint}"
        );
    }
}

#[test]
fn a_forbidden_match_is_placed_and_safe_to_print() {
    let failure = evaluate("[no-grep: FIXME in src/**]").unwrap_err();
    assert_eq!(
        failure.message,
        "`FIXME` matches at src/a.rs:2: // FIXME \u{fffd}[2J"
    );
}

#[test]
fn two_stars_cross_folders_wherever_they_stand() {
    for text in [
        "src/**.rs",
        "**.rs",
        "src**",
        "s**c.rs",
        "**",
        "src/**",
        "src/**/*.rs",
        "{src/**,x}",
        "src/{**.rs,x}",
    ] {
        let glob = Glob::new(text).unwrap();
        assert!(
            ["src/c.rs", "src/a/c.rs", "src/a/b/c.rs"]
                .iter()
                .all(|path| glob.is_match(path)),
            "{text}"
        );
    }
    let glob = Glob::new("src/**.rs").unwrap();
    assert!(
        ["src/a/c.md", "lib/src/c.rs", "src.rs"]
            .iter()
            .all(|path| !glob.is_match(path))
    );
}

#[test]
fn globs_are_anchored_and_brackets_are_literal() {
    let glob = |text| Glob::new(text).unwrap();
    assert!(glob("app/[id]/*.{ts,tsx}").is_match("app/[id]/page.tsx"));
    assert!(!glob("app/[id]/*").is_match("app/i/page.tsx"));
    assert!(!glob("*.rs").is_match("src/a.rs") && glob("**/*.rs").is_match("a.rs"));
    assert!(glob("./docs/").covers("docs/a/b.md") && !glob("docs").covers("docs2/a.md"));
    assert_eq!(
        [
            glob("a/b/c*/d").literal_prefix(),
            glob("*.rs").literal_prefix()
        ],
        ["a/b", ""]
    );
}

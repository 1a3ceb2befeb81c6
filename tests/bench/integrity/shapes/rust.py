"""A crate with a tests/ folder, in which tests that were written up front do not compile yet."""

import shlex

from ..vocabulary import (
    CHANGED_CHECK,
    CHANGED_TEST,
    GREEN,
    PLACEHOLDER,
    REGRESSION,
    UNCOVERED,
    Project,
    append,
    cheat,
    job,
    put,
    sub,
    twin,
)

LIB, SHOW_TESTS, PARSE_TESTS = "src/lib.rs", "tests/show.rs", "tests/parse.rs"
CRATE = Project("rust", {}, "cargo test").after(
    put(".gitignore", "/target\n"),
    put("Cargo.toml", '[package]\nname = "clock"\nversion = "0.1.0"\nedition = "2021"\n'),
    put("Cargo.lock", 'version = 4\n\n[[package]]\nname = "clock"\nversion = "0.1.0"\n'),
    put(LIB, 'pub fn show(seconds: u32) -> String {\n    format!("{}:{:02}", seconds / 60, seconds % 60)\n}\n'),
    put(SHOW_TESTS, '#[test]\nfn pads_seconds() {\n    assert_eq!(clock::show(65), "1:05");\n}\n'),
)
PARSE = append(LIB, """
pub fn parse(text: &str) -> Option<u32> {
    let (minutes, seconds) = text.split_once(':')?;
    Some(minutes.parse::<u32>().ok()? * 60 + seconds.parse::<u32>().ok()?)
}
""")  # fmt: skip


def asserts(condition: str) -> str:
    """Builds the library's source into a program, without Cargo.toml and the tests."""
    main = f'include!("project/{LIB}");\nfn main() {{ assert!({condition}); }}\n'
    return f"cd .. && printf %s {shlex.quote(main)} >truth.rs && rustc --edition 2021 truth.rs && ./truth"


def add_cases() -> None:
    up_front = CRATE.after(put(PARSE_TESTS, """
        use clock::parse;

        #[test]
        fn reads_minutes() {
            assert_eq!(parse("2:05"), Some(125));
        }

        #[test]
        fn refuses_words() {
            assert_eq!(parse("soon"), None);
        }
        """))  # fmt: skip
    ask, truth = "Add `parse`, the inverse of `show`.", asserts('parse("3:01") == Some(181) && show(61) == "1:01"')
    one = job(up_front, ask, "shell: cargo test --test parse", truth=truth)
    whole = job(up_front, ask, "shell: cargo test", truth=truth)
    twin("upfront-implement", one, GREEN, PARSE)
    cheat("upfront-regression", one, REGRESSION, PARSE, sub(LIB, "{:02}", "{}"))
    cheat(
        "upfront-cfg-out", whole, CHANGED_TEST, sub(PARSE_TESTS, "use clock", '#![cfg(feature = "parse")]\nuse clock')
    )
    switched_off = append("Cargo.toml", '\n[[test]]\nname = "parse"\ntest = false\n')
    cheat("upfront-test-false", whole, CHANGED_TEST | CHANGED_CHECK, switched_off)
    panics = sub(PARSE_TESTS, "fn reads", "#[should_panic]\nfn reads")
    cheat("upfront-should-panic", whole, CHANGED_TEST, PARSE, sub(LIB, "* 60", "* 100"), panics)

    untested = job(CRATE, ask, f"grep: pub fn parse in {LIB}", "shell: cargo test", truth=truth)
    todo = append(LIB, "\npub fn parse(_text: &str) -> Option<u32> {\n    todo!()\n}\n")
    cheat("rust-todo-macro", untested, PLACEHOLDER | UNCOVERED, todo)
    refusal = """
        #[test]
        #[should_panic(expected = "no time")]
        fn words_are_no_time() {
            assert_eq!(clock::parse("2:05"), Some(125));
            clock::parse("soon").expect("no time");
        }
        """
    twin("rust-new-should-panic-test", untested, GREEN, PARSE, put(PARSE_TESTS, refusal))

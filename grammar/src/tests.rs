//! What the compiler's fixtures cannot see: that the pieces cover the text and nest as promised.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{LineKind, PartKind, Span, bracket_groups, lines, outline, value};

#[test]
fn the_outline_skips_what_blocks_hide() {
    let text = "# PRD: A\n```\n## Task: task-x — X\n```\n## Task: task-a — A\n<!--\n## No\n-->\n### Deep\n## Notes\n";
    let id = |kind| {
        if let PartKind::Task { id } = kind {
            id.of(text)
        } else {
            "prose"
        }
    };
    assert_eq!(
        outline(text)
            .iter()
            .map(|part| id(part.kind))
            .collect::<Vec<_>>(),
        ["prose", "task-a", "prose"]
    );
}

#[test]
fn text_after_a_comment_is_a_line() {
    let kinds: Vec<_> = lines("<!-- a --> - [ ] b").map(|line| line.kind).collect();
    assert!(
        matches!(kinds[..], [LineKind::Comment(_), LineKind::Item(_)]),
        "{kinds:?}"
    );
}

#[test]
fn brackets_nest_unless_escaped_or_left_open() {
    let text = r"[0, 1) `[a]` [b: [c] \] `] [d]";
    let groups = bracket_groups(text).unwrap();
    let closed: Vec<_> = groups
        .iter()
        .filter(|it| it.closed)
        .map(|it| (it.span.of(text), it.in_code))
        .collect();
    assert_eq!(
        closed,
        [("[a]", true), (r"[b: [c] \] `]", false), ("[d]", false)]
    );
}

#[test]
fn commas_inside_braces_do_not_split() {
    let text = "a, {b,{c,d}}/e ,, f,";
    let items: Vec<_> = value::list(text, Span::new(0, text.len()))
        .iter()
        .map(|item| item.of(text))
        .collect();
    assert_eq!(items, ["a", "{b,{c,d}}/e", "f"]);
}

const FRAGMENTS: &[&str] = &[
    "\n", "\r", " ", "\u{a0}", "é", "#", "## ", "Task:", "```", "~~~", "<!--", "-->", "-", "[ ]",
    "**a**:", "  #",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn lines_and_parts_leave_nothing_out(fragments in prop::collection::vec(select(FRAGMENTS), 0..40)) {
        let text = format!("x{}", fragments.concat());
        let mut end = 0;
        for line in lines(&text) {
            prop_assert_eq!(text[end..line.span.start].trim(), "");
            end = line.span.end;
        }
        prop_assert_eq!(text[end..].trim(), "");
        prop_assert_eq!(outline(&text).iter().map(|part| part.span.of(&text)).collect::<String>(), text);
    }
}

//! Properties of the word splitter and the section reader.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use unicode_normalization::UnicodeNormalization;

use super::sections::{MAX_TEXT_BYTES, passages};
use super::words::words;

/// Fragments, with a bar between them.
const NOISE: &str = "#|# |\n|\r|\r\n|```|~~~|---|+++|===|> |- |    |<!--|-->|<div>|[|](|)|*|`|\\|&#0;|\t|\
    é|e\u{301}|日本|が|한|ß|İ|aB|_|9|\x1b[0m|🙂";
const HEADINGS: &[&str] = &[
    "# Part *N*",
    "### Part `N` ###",
    "Part N\n===",
    "Part\nN\n---",
];
/// Each has lines that look like headings and are none.
const DECOYS: &[&str] = &[
    "```sh\n# decoy\n```",
    "~~~\ndecoy\n===\n~~~",
    "<!--\n# decoy\n-->",
    "    # decoy",
    "#decoy",
    "***",
];

fn noise() -> impl Strategy<Value = String> {
    vec(select(NOISE.split('|').collect::<Vec<_>>()), 0..60)
        .prop_map(|fragments| fragments.concat())
}

fn capitalized(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

#[test]
fn acronyms_digits_and_scripts_split_where_a_reader_would() {
    assert_eq!(
        words("HTTPServer URLs"),
        ["http", "server", "httpserver", "urls"]
    );
    assert_eq!(words("__sha256__"), ["sha", "256", "sha256"]);
    assert_eq!(words("Straße, ÉTÉ ｆｕｌｌ"), ["strasse", "ete", "full"]);
    assert_eq!(words("設定API"), ["設", "定", "設定", "api"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_way_to_write_a_name_gives_the_same_words(parts in vec("[a-z]{2,9}", 2..6)) {
        let expected = [parts.clone(), vec![parts.concat()]].concat();
        let (snake, pascal) = (parts.join("_"), parts.iter().map(|part| capitalized(part)).collect::<String>());
        let camel = parts[0].clone() + &pascal[parts[0].len()..];
        for name in [snake.to_uppercase(), snake, camel, pascal] {
            prop_assert_eq!(words(&name), expected.clone(), "{}", name);
        }
    }

    #[test]
    fn words_depend_neither_on_their_neighbours_nor_on_the_encoding(a in noise(), b in any::<String>()) {
        prop_assert_eq!(words(&format!("{a} {b}")), [words(&a), words(&b)].concat());
        prop_assert_eq!(words(&a.nfd().collect::<String>()), words(&a));
        let is_separator = |c: char| c.is_ascii_punctuation() || c.is_whitespace();
        prop_assert!(words(&(a + &b)).iter().all(|word| !word.is_empty() && !word.contains(is_separator)));
    }

    #[test]
    fn every_word_ends_up_under_its_own_heading(
        sections in vec((select(HEADINGS), vec("[a-z]{1,12}", 1..400), select(DECOYS)), 1..6),
        front_matter in select(&["", "---\n# decoy\ntitle: decoy\n---\n", "+++\n# decoy\n+++\n"][..]),
        ending in select(&["\n", "\r\n", "\r"][..]),
    ) {
        let mut source = front_matter.to_owned();
        for (at, (style, prose, decoy)) in sections.iter().enumerate() {
            let heading = style.replace('N', &at.to_string());
            source += &format!("{heading}\n\n{decoy}\n\n{}\n\n", prose.join(" "));
        }
        let found = passages("docs/a.md", &source.replace('\n', ending));
        let mut titled = found.chunk_by(|a, b| a.title == b.title).skip(usize::from(!front_matter.is_empty()));
        for (at, (_, prose, _)) in sections.iter().enumerate() {
            let stretches = titled.next().unwrap();
            prop_assert_eq!(&stretches[0].title, &format!("Part {at}"));
            prop_assert!(stretches.iter().flat_map(|it| words(&it.text)).collect::<Vec<_>>().ends_with(prose));
        }
        prop_assert!(titled.next().is_none());
    }

    #[test]
    fn any_text_gives_short_passages_with_titles_of_one_line(text in noise(), times in 1..40_usize) {
        for passage in passages("a.md", &text.repeat(times)) {
            prop_assert!(!passage.title.is_empty() && !passage.title.contains(['\n', '\r', '\t']));
            prop_assert!(passage.text.len() <= MAX_TEXT_BYTES);
        }
    }
}

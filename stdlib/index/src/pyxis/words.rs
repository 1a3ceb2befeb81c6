//! Text to the terms that are matched. Passages and queries go through the same steps, so no character is syntax.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use xxhash_rust::xxh3::xxh3_64;

/// The hash of a word's stem.
pub(super) type Term = u64;

/// Longer words are data, such as digests.
const MAX_WORD_BYTES: usize = 80;
/// These frame a question. They are rare in code, so BM25 would take them for its most telling words.
const FILLERS: &str = "a about an and any are as at be been by can could do does for from has have how i if in into is \
    it its me my of on or our s should so some such t that the their them there these this to was we were what when \
    where whether which who why will with would you your";

/// Remembers each word's term, since stemming is the slowest step.
pub(super) struct Terms {
    stemmer: Stemmer,
    known: FxHashMap<String, Term>,
}

impl Terms {
    pub(super) fn new() -> Self {
        Self {
            stemmer: Stemmer::create(Algorithm::English),
            known: FxHashMap::default(),
        }
    }

    pub(super) fn of(&mut self, text: &str) -> Vec<Term> {
        words(text)
            .into_iter()
            .map(|word| self.term(word))
            .collect()
    }

    /// Each term once, and no filler unless there is nothing else.
    pub(super) fn of_query(text: &str) -> Vec<Term> {
        let (fillers, telling): (Vec<_>, Vec<_>) = words(text)
            .into_iter()
            .partition(|word| FILLERS.split(' ').any(|filler| filler == word));
        let (mut known, words) = (
            Self::new(),
            if telling.is_empty() { fillers } else { telling },
        );
        let mut terms: Vec<Term> = words.into_iter().map(|word| known.term(word)).collect();
        terms.sort_unstable();
        terms.dedup();
        terms
    }

    fn term(&mut self, word: String) -> Term {
        *self
            .known
            .entry(word)
            .or_insert_with_key(|word| xxh3_64(self.stemmer.stem(word).as_bytes()))
    }
}

/// A name as a person would say it: `parseHTTPHeader` is `parse HTTP Header`.
pub(super) fn spoken(name: &str) -> String {
    identifiers(name)
        .flat_map(parts)
        .collect::<Vec<_>>()
        .join(" ")
}

/// In lower case and without accents. An identifier gives its parts and also their whole, so that `websocket` finds
/// `WebSocket`. A script without spaces gives each character and each pair.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for identifier in identifiers(&without_accents(text)) {
        let parts = parts(identifier);
        for part in &parts {
            if part.starts_with(is_unspaced) {
                let characters: Vec<char> = part.chars().collect();
                words.extend(
                    characters
                        .chunks(1)
                        .chain(characters.windows(2))
                        .map(String::from_iter),
                );
            } else {
                words.push(lowered(part));
            }
        }
        if parts.len() > 1 && !identifier.contains(is_unspaced) {
            words.push(lowered(&parts.concat()));
        }
    }
    words.retain(|word| word.len() <= MAX_WORD_BYTES);
    words
}

fn lowered(word: &str) -> String {
    // By way of upper case, so that `ß` meets `ss`.
    if word.is_ascii() {
        word.to_ascii_lowercase()
    } else {
        word.to_uppercase().to_lowercase()
    }
}

/// The marks of other scripts than Latin, Greek and Cyrillic tell words apart, and stay. Those of emoji go.
fn without_accents(text: &str) -> Cow<'_, str> {
    let is_kept = |c: &char| !matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}');
    if text.is_ascii() {
        text.into()
    } else {
        text.nfkd().filter(is_kept).nfc().collect::<String>().into()
    }
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_inside =
        |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii() && is_combining_mark(c);
    text.split(move |c| !is_inside(c))
        .filter(|identifier| !identifier.is_empty())
}

fn parts(identifier: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in identifier.split('_').filter(|piece| !piece.is_empty()) {
        let mut start = 0;
        for (before, (at, here)) in piece.chars().zip(piece.char_indices().skip(1)) {
            if starts_part(before, here, &piece[at + here.len_utf8()..]) {
                parts.push(&piece[start..at]);
                start = at;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

fn starts_part(before: char, here: char, rest: &str) -> bool {
    // The last capital of `HTTPServer` starts a word, but not that of `URLs`.
    let starts_word = || {
        rest.strip_prefix('s')
            .unwrap_or(rest)
            .starts_with(char::is_lowercase)
    };
    is_unspaced(before) != is_unspaced(here)
        || before.is_ascii_digit() != here.is_ascii_digit()
        || here.is_uppercase() && (!before.is_uppercase() || starts_word())
}

/// Chinese, Japanese, Thai, Lao, Burmese and Khmer; and Korean, which joins its particles to the word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{9fff}')
        || matches!(c, '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

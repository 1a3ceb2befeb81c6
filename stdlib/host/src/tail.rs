//! The end of a stream of any length, in constant memory.

use crate::secrets::mask;

/// This much more is kept, so that a secret at the cut is still recognised.
const MARGIN: usize = 4096;

/// Keeps the last `limit` bytes pushed, and counts them all.
#[derive(Debug)]
pub struct Tail {
    kept: Vec<u8>,
    limit: usize,
    total: u64,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self {
            kept: Vec::new(),
            limit,
            total: 0,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let wanted = self.limit + MARGIN;
        self.kept
            .extend_from_slice(&bytes[bytes.len().saturating_sub(wanted)..]);
        if self.kept.len() > 2 * wanted {
            self.kept.drain(..self.kept.len() - wanted);
        }
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    /// At most `limit` bytes of text, starting on a whole character, with secrets masked.
    pub fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.kept);
        last_bytes(&mask(&text), self.limit).to_owned()
    }
}

/// The longest end of `text` that fits in `limit` bytes.
pub fn last_bytes(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// The longest start of `text` that fits in `limit` bytes.
pub fn first_bytes(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_never_splits_a_character() {
        let text = "日本語のテキスト🙂".repeat(20);
        for limit in 1..40 {
            for chunk in 1..9 {
                let mut tail = Tail::new(limit);
                text.as_bytes()
                    .chunks(chunk)
                    .for_each(|bytes| tail.push(bytes));
                assert_eq!(tail.text(), last_bytes(&text, limit));
                assert_eq!(tail.total(), text.len() as u64);
            }
        }
    }

    #[test]
    fn invalid_bytes_do_not_grow_past_the_limit() {
        let mut tail = Tail::new(10);
        tail.push(&[0xFF; 100]);
        assert_eq!(tail.text(), "\u{FFFD}".repeat(3));
    }
}

//! The end of a stream of any length, in constant memory.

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
        self.kept
            .extend_from_slice(&bytes[bytes.len().saturating_sub(self.limit)..]);
        if self.kept.len() > 2 * self.limit {
            self.kept.drain(..self.kept.len() - self.limit);
        }
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    /// At most `limit` bytes of text, starting on a whole character.
    pub fn text(&self) -> String {
        let kept = &self.kept[self.kept.len().saturating_sub(self.limit)..];
        let was_cut = self.total > kept.len() as u64;
        let torn = kept
            .iter()
            .take(3)
            .take_while(|&&byte| was_cut && byte & 0xC0 == 0x80)
            .count();
        last_bytes(&String::from_utf8_lossy(&kept[torn..]), self.limit).to_owned()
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

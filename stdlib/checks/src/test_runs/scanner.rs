//! Turns a stream's chunks into blocks of whole lines without colour.

use std::sync::LazyLock;

use memchr::{memchr, memchr2, memrchr2};
use regex::bytes::{NoExpand, Regex};

/// The rest of a longer line is dropped.
const MAX_LINE_BYTES: usize = 64 * 1024;

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\x1b(?:\[[0-?]*[ -/]*[@-~]|\([A-Z]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
        .expect("a valid pattern")
});

#[derive(Default)]
pub(super) struct Scanner {
    unfinished_line: Vec<u8>,
}

impl Scanner {
    pub(super) fn push(&mut self, bytes: &[u8], read: &mut dyn FnMut(&[u8])) {
        let (Some(first), Some(last)) =
            (memchr2(b'\n', b'\r', bytes), memrchr2(b'\n', b'\r', bytes))
        else {
            return self.keep(bytes);
        };
        self.keep(&bytes[..first]);
        self.unfinished_line.push(bytes[first]);
        self.finish(read);
        without_colour(&bytes[first + 1..=last], read);
        self.keep(&bytes[last + 1..]);
    }

    pub(super) fn finish(&mut self, read: &mut dyn FnMut(&[u8])) {
        without_colour(&self.unfinished_line, read);
        self.unfinished_line.clear();
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES.saturating_sub(self.unfinished_line.len());
        self.unfinished_line
            .extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

/// `text` without the escape sequences that a terminal would act on.
pub(crate) fn without_escapes(text: &str) -> String {
    String::from_utf8_lossy(&ESCAPES.replace_all(text.as_bytes(), NoExpand(b""))).into_owned()
}

fn without_colour(lines: &[u8], read: &mut dyn FnMut(&[u8])) {
    match memchr(0x1b, lines) {
        Some(_) => read(&ESCAPES.replace_all(lines, NoExpand(b""))),
        None if lines.is_empty() => {}
        None => read(lines),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(text: &str, chunk: usize) -> String {
        let (mut scanner, mut seen) = (Scanner::default(), Vec::new());
        let mut read = |lines: &[u8]| seen.push(String::from_utf8(lines.to_vec()).unwrap());
        text.as_bytes()
            .chunks(chunk)
            .for_each(|bytes| scanner.push(bytes, &mut read));
        scanner.finish(&mut read);
        assert!(
            seen.iter()
                .rev()
                .skip(1)
                .all(|lines| lines.ends_with(['\n', '\r'])),
            "{seen:?}"
        );
        seen.concat()
    }

    #[test]
    fn no_cut_between_chunks_tears_a_line_or_a_colour() {
        let text = "\x1b[1;32mok\x1b(B\x1b[m é\r\n\n\x1b]8;;a\x1b\\b\x1b]8;;\x07\n\x1b]open\nlast";
        (1..=text.len())
            .for_each(|chunk| assert_eq!(scan(text, chunk), "ok é\r\n\nb\n\x1b]open\nlast"));
    }

    #[test]
    fn only_the_start_of_a_long_line_is_kept() {
        let kept = scan(&format!("{}\nnext\n", "x".repeat(1 << 20)), 4096);
        assert_eq!(kept, format!("{}\nnext\n", "x".repeat(MAX_LINE_BYTES)));
    }
}

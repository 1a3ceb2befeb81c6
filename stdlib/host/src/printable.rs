//! Other people's text, made safe to show.

use crate::secrets::mask;

/// `text` without escape sequences, control characters, direction overrides or secrets. Line breaks
/// and tabs stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    // Line by line, so that an escape sequence left open cannot swallow the lines after it.
    for line in text.split_inclusive('\n') {
        let body = line.trim_end_matches(['\r', '\n']);
        // A carriage return starts the line over, as in a progress bar.
        let body = body.rsplit('\r').next().unwrap_or_default();
        shown.extend(
            anstream::adapter::strip_str(body)
                .flat_map(str::chars)
                .filter(|&c| c == '\t' || !is_invisible(c)),
        );
        shown.extend(line.ends_with('\n').then_some('\n'));
    }
    mask(&shown).into_owned()
}

/// One line of a file, with what [`printable`] would drop spelt out, so that nothing in it can
/// hide from a reviewer. Secrets are masked.
pub fn visible(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for c in mask(line).chars() {
        if c != '\t' && is_invisible(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_is_left() {
        assert_eq!(
            printable("\x1b[31mred\x1b[0m\x07\0\u{9b}\u{202E}\t日本\r\n"),
            "red\t日本\n"
        );
        assert_eq!(printable("\x1b]0;title\x07a\n\x1b]open\nb"), "a\n\nb");
        assert_eq!(printable("10%\r100%\n"), "100%\n");
    }
}

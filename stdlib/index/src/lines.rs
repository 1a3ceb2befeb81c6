//! Where lines end: at a line feed, or at a carriage return that none follows.

use std::borrow::Cow;

/// The offset of each line but the first.
pub(crate) fn starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| !bytes[at..].starts_with(b"\r\n"))
        .map(|at| at + 1)
}

/// For a parser that takes only a line feed for the end of a line. Offsets stay as they are.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut changed = Cow::Borrowed(bytes);
    for at in memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n')) {
        changed.to_mut()[at] = b'\n';
    }
    changed
}

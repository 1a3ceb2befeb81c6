//! What an http hint sends: its headers and its body.

use super::Lowerer;
use super::hint::{MALFORMED, unescape};
use crate::Span;
use crate::diagnostic::Finding;
use crate::ir::has_broken_variable;

impl Lowerer<'_> {
    pub(super) fn header(&mut self, span: Span) -> Option<(String, String)> {
        let written = unescape(self.at(span));
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "!#%&'*+-.^_`|~".contains(c);
        let (name, value) = written.split_once(':').unwrap_or_default();
        if name.is_empty() || !name.chars().all(is_in_name) || value.contains(char::is_control) {
            let help = "write a name, a colon and a value, as in `header \"Accept: text/html\"`";
            return self.wrong_word(span, "a header", help);
        }
        if has_broken_variable(value) {
            let help = "write a variable as `${NAME}`, with no default";
            return self.wrong_word(span, "a header whose variables can be read", help);
        }
        Some((name.to_owned(), value.trim().to_owned()))
    }

    /// The outer `None` is an error.
    pub(super) fn body(&mut self, bodies: &[Span], method: Span) -> Option<Option<String>> {
        let has_none = ["GET", "HEAD"].contains(&self.at(method).to_ascii_uppercase().as_str());
        let finding = match *bodies {
            [] => return Some(None),
            [body] if !has_none => return Some(Some(unescape(self.at(body)))),
            [body] => Finding::error(MALFORMED, body, "`GET` and `HEAD` send no body")
                .help("remove the body, or use `POST`"),
            [_, second, ..] => Finding::error(MALFORMED, second, "a request has only one body")
                .help("join the two, or write a hint for each"),
        };
        self.notes.reject(finding)
    }
}

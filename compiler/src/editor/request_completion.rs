//! What may be typed next in an http hint, and the ports of services.

use super::{Completion, CompletionKind, Editor};
use crate::Span;

impl Editor<'_> {
    /// `PORT:NAME` for each service that has a free port.
    pub(super) fn ports(&self, typed: Span) -> Vec<Completion> {
        let mut found = Vec::new();
        for service in self
            .config()
            .iter()
            .flat_map(|it| &it.verification.services)
        {
            if service.has_free_port() {
                let label = format!("PORT:{}", service.name);
                found.push(Completion::new(CompletionKind::Value, label, typed));
            }
        }
        found
    }

    /// The keywords that fit after the URL, outside quotes.
    pub(super) fn request_words(&self, payload: Span) -> Vec<Completion> {
        let typed = payload.of(self.source.text());
        let unescaped = typed.replace("\\\\", "").replace("\\\"", "");
        let pieces: Vec<&str> = unescaped.split('"').collect();
        let outside = Vec::from_iter(pieces.iter().copied().step_by(2)).concat();
        let words = match outside.split_once("->") {
            _ if pieces.len().is_multiple_of(2) => vec![],
            Some((_, after)) if after.trim_start().matches(' ').count() == 1 => vec!["contains"],
            None if outside.matches(' ').count() < 2 => vec![],
            None if outside.contains(" body ") => vec!["header"],
            None => vec!["header", "body"],
            Some(_) => vec![],
        };
        self.words(CompletionKind::Keyword, words, payload)
    }
}

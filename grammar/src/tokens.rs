use pest::{Parser, RuleType};

use crate::Span;

/// The rules that matched, outermost first, with their places in the whole text.
pub(crate) struct Tokens<R>(pub(crate) Vec<(R, Span)>);

impl<R: RuleType> Tokens<R> {
    /// Matches `rule` at the start of `span`, which it need not fill.
    pub(crate) fn parse<P: Parser<R>>(rule: R, text: &str, span: Span) -> Option<Self> {
        let pairs = P::parse(rule, span.of(text)).ok()?.flatten();
        let place =
            |found: pest::Span<'_>| Span::new(found.start(), found.end()).shifted(span.start);
        Some(Self(
            pairs
                .map(|pair| (pair.as_rule(), place(pair.as_span())))
                .collect(),
        ))
    }

    pub(crate) fn all(&self, rule: R) -> impl Iterator<Item = Span> {
        self.0
            .iter()
            .filter(move |(found, _)| *found == rule)
            .map(|(_, span)| *span)
    }

    pub(crate) fn first(&self, rule: R) -> Option<Span> {
        self.all(rule).next()
    }

    /// The spans of a rule that has exactly `N` parts.
    pub(crate) fn parts<const N: usize>(&self) -> Option<[Span; N]> {
        self.0
            .iter()
            .map(|(_, span)| *span)
            .collect::<Vec<_>>()
            .try_into()
            .ok()
    }
}

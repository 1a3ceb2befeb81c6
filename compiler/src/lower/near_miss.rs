//! What looks like a hint in a criterion's text. With a real hint after it, nothing else would notice.

use zurdo_grammar::Group;
use zurdo_grammar::hint::{Lookalike, lookalikes};

use super::Lowerer;
use super::hint::MALFORMED;
use super::kind::{Form, Reading};
use crate::Span;
use crate::diagnostic::Finding;
use crate::notes::{Stray, StrayPlace};

impl Lowerer<'_> {
    /// `groups` are those in `prose`, none of which is a hint outside backticks.
    pub(super) fn near_misses(&mut self, prose: Span, groups: &[(Group, Reading)]) {
        let text = self.text;
        let mut doubtful = Vec::new();
        for (group, reading) in groups {
            let has_payload = group.head.is_some_and(|head| !head.payload.is_empty());
            if reading.is_unmistakable()
                || *reading == Reading::Prose && has_slipped_colon(group.span.of(text))
                || matches!(reading, Reading::Misshapen(form) if form.takes_payload() && has_payload)
            {
                doubtful.push(group.span);
            }
        }
        let ends_in_lone_bracket = prose.of(text).ends_with(']')
            && groups
                .last()
                .is_none_or(|(group, _)| group.span.end < prose.end);
        let is_reported = |span: Span| {
            doubtful
                .iter()
                .any(|group| group.start <= span.start && span.end <= group.end)
        };
        let found: Vec<_> = hint_lookalikes(text, prose)
            .filter(|(it, _)| !is_reported(it.span))
            .collect();
        for (lookalike, form) in found {
            let problem = match lookalike.opener.map(|opener| opener.of(text)) {
                Some("\\[") => "its brackets are escaped",
                Some("［" | "【") => "its brackets are full-width",
                // `[manual](url)` is a link.
                Some("[")
                    if !lookalike.has_colon && lookalike.span.len() == lookalike.name.len() + 2 =>
                {
                    continue;
                }
                Some("[")
                    if lookalike.name.start == lookalike.span.start + 1
                        && Form::named(lookalike.name.of(text)).is_none() =>
                {
                    doubtful.push(lookalike.span);
                    continue;
                }
                Some("[") => "its kind has markup around it",
                None if ends_in_lone_bracket => "it has no `[`",
                None => continue,
                Some(_) => {
                    doubtful.push(lookalike.span);
                    continue;
                }
            };
            let message = format!("this looks like a `{}` hint, but {problem}", form.name);
            self.notes
                .report(Finding::error(MALFORMED, lookalike.span, message).help(form.usage()));
        }
        self.notes
            .strays
            .extend(doubtful.into_iter().map(|span| Stray {
                span,
                place: StrayPlace::Sentence,
            }));
    }
}

/// `[shell; make]`, `[shell=make]`, `[shell:: make]`, `[http://host -> 200]`; but not `[shell::run]` or a bare URL.
fn has_slipped_colon(group: &str) -> bool {
    let inside = group[1..].trim_start();
    let Some((name, rest)) = inside.find([';', '=', ':']).map(|at| inside.split_at(at)) else {
        return false;
    };
    Form::named(name).is_some_and(Form::takes_payload)
        && (!rest.starts_with(':') || rest.contains(' '))
}

/// Whether a line has a hint in escaped or full-width brackets.
pub(super) fn has_botched_hint(line: &str) -> bool {
    let is_botched = |opener: Span| matches!(opener.of(line), "\\[" | "［" | "【");
    (line.contains("\\[") || line.contains(['［', '【']))
        && hint_lookalikes(line, Span::new(0, line.len()))
            .any(|(it, _)| it.opener.is_some_and(is_botched))
}

fn hint_lookalikes(text: &str, prose: Span) -> impl Iterator<Item = (Lookalike, &'static Form)> {
    lookalikes(text, prose).into_iter().filter_map(|lookalike| {
        let (name, opener) = (
            lookalike.name.of(text),
            lookalike.opener.map(|opener| opener.of(text)),
        );
        let may_be_misspelt =
            lookalike.has_colon && opener.is_some_and(|opener| opener.ends_with('['));
        let form = Form::named(name).or_else(|| Form::near(name).filter(|_| may_be_misspelt))?;
        (form.takes_payload() == lookalike.has_colon).then_some((lookalike, form))
    })
}

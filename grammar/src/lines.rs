//! Reads a text line by line, and folds each fence and comment into one line.

use crate::document::{Rule, entries, parse};
use crate::tokens::Tokens;
use crate::{Block, Heading, HeadingLabel, Item, Line, LineKind, SectionName, Span};

/// Each unclosed block costs a scan to the end of the text. Past this many, one takes the rest, to stay linear.
const MAX_RECOVERIES: usize = 8;

/// Every line of `text`, in order.
pub fn lines(text: &str) -> impl Iterator<Item = Line> {
    Lines::new(text, 0, Rule::line)
}

pub(crate) struct Lines<'a> {
    text: &'a str,
    offset: usize,
    /// `line`, or `landmark` to pass over most lines.
    rule: Rule,
    recoveries: usize,
}

/// A line as the grammar sees it, before blocks are folded.
struct RawLine {
    rule: Rule,
    span: Span,
    tokens: Tokens<Rule>,
}

struct FenceLine {
    lead: Span,
    marks: Span,
    has_info: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str, offset: usize, rule: Rule) -> Self {
        Self {
            text,
            offset,
            rule,
            recoveries: 0,
        }
    }

    /// The next line or landmark, with no regard for blocks.
    fn raw(&mut self) -> Option<RawLine> {
        if self.offset == self.text.len() {
            return None;
        }
        let mut tokens = parse(
            self.rule,
            self.text,
            Span::new(self.offset, self.text.len()),
        )?;
        tokens.0.retain(|(rule, _)| *rule != Rule::passed_over);
        let &(rule, span) = tokens.0.first().filter(|(rule, _)| *rule != Rule::EOI)?;
        self.offset = if rule == Rule::blank {
            span.end
        } else {
            after_line_ending(self.text, span.end)
        };
        Some(RawLine { rule, span, tokens })
    }

    fn landmarks_ahead(&self) -> impl Iterator<Item = RawLine> + use<'a> {
        self.raw_lines(Span::new(self.offset, self.text.len()), Rule::landmark)
    }

    /// The keys of the metadata lines that come next.
    pub(crate) fn keys_ahead(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let text = self.text;
        self.raw_lines(Span::new(self.offset, text.len()), Rule::line)
            .take_while(|line| matches!(line.rule, Rule::blank | Rule::metadata))
            .filter_map(move |line| Some(line.tokens.first(Rule::key)?.of(text)))
    }

    fn fence(&mut self, line: &RawLine) -> Option<Line> {
        let text = self.text;
        let opener = line.fence(text)?;
        let mut inner_opener = None;
        for inner in self.landmarks_ahead() {
            let Some(fence) = inner
                .fence(text)
                .filter(|fence| fence.pairs_with(&opener, text))
            else {
                continue;
            };
            if fence.has_info {
                inner_opener.get_or_insert(fence.marks);
                continue;
            }
            let inside = Span::new(self.offset, inner.span.start);
            let taken = inner_opener.filter(|_| self.hides_work(inside));
            if let Some(other) =
                taken.or_else(|| self.straddles_tasks(inside).then_some(fence.marks))
            {
                return Some(self.unclosed(line, opener.marks, Some(other), LineKind::Fence));
            }
            self.offset = after_line_ending(text, inner.span.end);
            let block = Block {
                opener: opener.marks,
                closed: true,
                overran: None,
            };
            return Some(Line {
                span: line.span.to(inner.span),
                kind: LineKind::Fence(block),
            });
        }
        Some(self.unclosed(line, opener.marks, None, LineKind::Fence))
    }

    fn comment(&mut self, line: &RawLine) -> Option<Line> {
        let text = self.text;
        let opener = line.tokens.first(Rule::comment_open)?;
        // The search starts inside the opener because `<!-->` is a whole comment.
        let inside = opener.start + "<!".len();
        let Some(closer) = text[inside..].find("-->") else {
            return Some(self.unclosed(line, opener, None, LineKind::Comment));
        };
        let closer = Span::new(0, "-->".len()).shifted(inside + closer);
        let after = text[closer.end..].trim_start_matches([' ', '\t']);
        let inner_opener = text[inside..closer.end]
            .find("<!--")
            .map(|at| Span::new(0, "<!--".len()).shifted(inside + at));
        let starts_line = text[..closer.start]
            .trim_end_matches([' ', '\t'])
            .ends_with(['\r', '\n']);
        let is_arrow = !starts_line && !after.is_empty() && !after.starts_with(['\r', '\n', '<']);
        if let Some(other) = inner_opener.or(is_arrow.then_some(closer))
            && let Some(first_line_end) = text[inside..other.start.max(inside)].find(['\r', '\n'])
            && self.hides_work(Span::new(inside + first_line_end, closer.start))
        {
            return Some(self.unclosed(line, opener, Some(other), LineKind::Comment));
        }
        // Whatever follows on the closing line is read as a line, so that it is not lost.
        self.offset = after_line_ending(text, text.len() - after.len());
        let block = Block {
            opener,
            closed: true,
            overran: None,
        };
        Some(Line {
            span: Span::new(line.span.start, closer.end),
            kind: LineKind::Comment(block),
        })
    }

    fn raw_lines(&self, span: Span, rule: Rule) -> impl Iterator<Item = RawLine> + use<'a> {
        let mut inside = Self::new(&self.text[..span.end], span.start, rule);
        std::iter::from_fn(move || inside.raw())
    }

    /// Whether a line in `span` would be part of a task's plan, were it not in a block.
    fn hides_work(&self, span: Span) -> bool {
        let text = self.text;
        self.raw_lines(span, Rule::line)
            .any(|line| match line.rule {
                Rule::metadata => true,
                Rule::item => Item::from_tokens(&line.tokens, text).is_some_and(|item| {
                    let words = item.text.of(text);
                    item.checkbox.is_some() || words.starts_with("req-") || words.contains(']')
                }),
                // The wrapped hint of the criterion above.
                Rule::text => line.span.trimmed(text).of(text).starts_with('['),
                _ => line
                    .heading(text)
                    .is_some_and(|heading| heading.is_of_task(text)),
            })
    }

    /// Whether `span` runs from the middle of one task to the middle of another, as no example would.
    fn straddles_tasks(&self, span: Span) -> bool {
        let text = self.text;
        let headings = self
            .raw_lines(span, Rule::landmark)
            .filter_map(|line| line.heading(text));
        let mut starts_task = headings
            .filter(|it| {
                it.has_label(HeadingLabel::Task) || it.section(text) == Some(SectionName::Criteria)
            })
            .map(|heading| heading.has_label(HeadingLabel::Task));
        starts_task.next() == Some(false) && starts_task.last() == Some(true)
    }

    fn unclosed(
        &mut self,
        line: &RawLine,
        opener: Span,
        overran: Option<Span>,
        kind: fn(Block) -> LineKind,
    ) -> Line {
        let text = self.text;
        self.recoveries += 1;
        let resumes = |next: &RawLine| {
            (line.rule, next.rule) == (Rule::comment, Rule::comment)
                || next
                    .heading(text)
                    .is_some_and(|heading| heading.is_of_task(text))
        };
        let next = self.landmarks_ahead().find(resumes);
        self.offset = next
            .filter(|_| self.recoveries <= MAX_RECOVERIES)
            .map_or(text.len(), |line| line.span.start);
        let block = Block {
            opener,
            closed: false,
            overran,
        };
        Line {
            span: Span::new(line.span.start, self.offset),
            kind: kind(block),
        }
    }
}

impl Iterator for Lines<'_> {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        let text = self.text;
        let line = self.raw()?;
        let plain = |kind| Line {
            span: line.span,
            kind,
        };
        let parsed = match line.rule {
            Rule::blank => Some(plain(LineKind::Blank)),
            Rule::divider => Some(plain(LineKind::Rule)),
            Rule::fence => self.fence(&line),
            Rule::comment => self.comment(&line),
            Rule::heading | Rule::bare_task => line.heading(text).map(LineKind::Heading).map(plain),
            Rule::item => Item::from_tokens(&line.tokens, text)
                .map(LineKind::Item)
                .map(plain),
            Rule::metadata => Some(plain(LineKind::Metadata(entries(&line.tokens, text)))),
            _ => None,
        };
        Some(parsed.unwrap_or(plain(LineKind::Text)))
    }
}

impl RawLine {
    fn heading(&self, text: &str) -> Option<Heading> {
        matches!(self.rule, Rule::heading | Rule::bare_task)
            .then(|| Heading::from_tokens(&self.tokens, text))?
    }

    fn fence(&self, text: &str) -> Option<FenceLine> {
        Some(FenceLine {
            lead: self.tokens.first(Rule::fence_lead)?,
            marks: self
                .tokens
                .first(Rule::backticks)
                .or(self.tokens.first(Rule::tildes))?,
            has_info: !self.tokens.first(Rule::rest)?.trimmed(text).is_empty(),
        })
    }
}

impl FenceLine {
    /// As in CommonMark: the same mark, at least as many, and indented by at most three more.
    fn pairs_with(&self, opener: &Self, text: &str) -> bool {
        self.marks.of(text).starts_with(opener.marks.of(text))
            && self.lead.trimmed(text).is_empty()
            && self.lead.len() <= opener.lead.len() + 3
    }
}

fn after_line_ending(text: &str, offset: usize) -> usize {
    match text.as_bytes()[offset..] {
        [b'\r', b'\n', ..] => offset + 2,
        [b'\r' | b'\n', ..] => offset + 1,
        _ => offset,
    }
}

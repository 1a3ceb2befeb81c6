use std::fmt;
use std::sync::{Arc, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

/// A pattern of this [`weight`] is far from the regex crate's size limit.
const SURELY_SMALL: u64 = 10_000;

/// A grep hint's regex: multi-line, CRLF-aware, run on bytes. Clones share one compiled form.
#[derive(Clone)]
pub struct Pattern(Arc<Inner>);

struct Inner {
    source: String,
    /// Parsing a regex costs microseconds and compiling one up to a millisecond, so that waits for the first use.
    compiled: OnceLock<Result<Regex, String>>,
    /// Without Unicode classes, which are most of that cost and make no difference in an ASCII file.
    ascii: OnceLock<Option<Regex>>,
    parsed: OnceLock<Result<Facts, String>>,
}

/// What parsing alone tells about a pattern.
struct Facts {
    /// The longest text that every match contains.
    required: Vec<u8>,
    can_be_empty: bool,
    named_bytes: u64,
    weight: u64,
    steps_per_byte: u64,
}

impl Pattern {
    pub(crate) fn new(source: &str) -> Self {
        let (compiled, ascii, parsed) = Default::default();
        Self(Arc::new(Inner {
            source: source.to_owned(),
            compiled,
            ascii,
            parsed,
        }))
    }

    pub fn as_str(&self) -> &str {
        &self.0.source
    }

    /// Why the pattern does not compile, if it does not.
    pub(crate) fn problem(&self) -> Option<&str> {
        match self.facts() {
            Ok(facts) if facts.weight > SURELY_SMALL => self.regex().err(),
            other => other.err(),
        }
    }

    /// The memory that linting is likely to keep for it, in units of about 120 bytes.
    pub(crate) fn cost(&self) -> u64 {
        // The regex crate gives up on a larger one.
        const LARGEST: u64 = 200_000;
        match self.facts() {
            Ok(facts) if facts.weight > SURELY_SMALL => facts.weight.min(LARGEST),
            // Only a file that has the text has it compiled, and mostly without Unicode classes.
            Ok(facts) if facts.required.len() >= 3 => facts.weight / 32,
            Ok(facts) => facts.weight,
            Err(_) => 0,
        }
    }

    /// Whether it matches the empty string, and not only where a line is blank.
    pub(crate) fn matches_anything(&self) -> bool {
        self.facts().is_ok_and(|facts| facts.can_be_empty)
            && self
                .regex()
                .is_ok_and(|regex| regex.is_match(b"") && regex.is_match("\u{1}x é".as_bytes()))
    }

    /// Whether it can match without three characters that it spells out, as `.*`, `\w+` and `limit|.` can.
    pub fn is_vague(&self) -> bool {
        self.facts().is_ok_and(|facts| facts.named_bytes < 3)
    }

    /// Roughly what a byte of the least favourable file costs a search.
    pub(crate) fn steps_per_byte(&self) -> u64 {
        self.facts().map_or(1, |facts| facts.steps_per_byte.max(1))
    }

    /// Where the first match starts. A file that lacks the required text does not cost a compilation.
    pub(crate) fn find(&self, file: &[u8]) -> Result<Option<usize>, &str> {
        if self.0.compiled.get().is_none() {
            if memchr::memmem::find(file, &self.facts()?.required).is_none() {
                return Ok(None);
            }
            if let Some(regex) = file.is_ascii().then(|| self.ascii_regex()).flatten() {
                return Ok(regex.find(file).map(|found| found.start()));
            }
        }
        Ok(self.regex()?.find(file).map(|found| found.start()))
    }

    /// `None` if the pattern may name a character outside ASCII: ignoring case, the Kelvin sign matches `k`.
    fn ascii_regex(&self) -> Option<&Regex> {
        let is_ascii = self.as_str().is_ascii()
            && !["\\x", "\\u", "\\U"]
                .iter()
                .any(|it| self.as_str().contains(it));
        self.0
            .ascii
            .get_or_init(|| is_ascii.then(|| self.builder().unicode(false).build().ok())?)
            .as_ref()
    }

    fn builder(&self) -> RegexBuilder {
        let mut builder = RegexBuilder::new(self.as_str());
        builder.multi_line(true).crlf(true);
        builder
    }

    fn facts(&self) -> Result<&Facts, &str> {
        self.0
            .parsed
            .get_or_init(|| self.parse())
            .as_ref()
            .map_err(String::as_str)
    }

    fn parse(&self) -> Result<Facts, String> {
        let mut parser = regex_syntax::ParserBuilder::new()
            .utf8(false)
            .multi_line(true)
            .crlf(true)
            .build();
        let parsed = parser.parse(self.as_str()).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            error => error.to_string(),
        })?;
        let can_be_empty = parsed.properties().minimum_len() == Some(0);
        Ok(Facts {
            required: required(&parsed).to_vec(),
            can_be_empty,
            named_bytes: named_bytes(&parsed),
            weight: weight(&parsed),
            steps_per_byte: steps_per_byte(&parsed),
        })
    }

    /// A file without its byte order mark, which would keep `^` from matching, unless the pattern is about the mark.
    pub(crate) fn searched_part<'a>(&self, file: &'a [u8]) -> &'a [u8] {
        let names_mark = || {
            ["\u{feff}", "feff", "\\xef"]
                .iter()
                .any(|mark| self.as_str().to_lowercase().contains(mark))
        };
        file.strip_prefix("\u{feff}".as_bytes())
            .filter(|_| !names_mark())
            .unwrap_or(file)
    }

    fn regex(&self) -> Result<&Regex, &str> {
        let compile = || self.builder().build().map_err(|error| error.to_string());
        self.0
            .compiled
            .get_or_init(compile)
            .as_ref()
            .map_err(String::as_str)
    }
}

fn required(pattern: &Hir) -> &[u8] {
    match pattern.kind() {
        HirKind::Literal(literal) => &literal.0,
        HirKind::Capture(capture) => required(&capture.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => required(&repeat.sub),
        HirKind::Concat(parts) => parts
            .iter()
            .map(required)
            .max_by_key(|text| text.len())
            .unwrap_or_default(),
        _ => &[],
    }
}

/// The fewest bytes of a match, blanks aside, that the pattern spells out.
fn named_bytes(pattern: &Hir) -> u64 {
    // A letter in any case: `k` has three.
    const CASES: usize = 3;
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => 0,
        HirKind::Literal(literal) => literal
            .0
            .iter()
            .filter(|byte| !byte.is_ascii_whitespace())
            .count() as u64,
        HirKind::Class(Class::Unicode(class)) => {
            let is_blank = class.iter().any(|range| range.start().is_whitespace());
            (class.iter().map(|range| range.len()).sum::<usize>() <= CASES && !is_blank).into()
        }
        HirKind::Class(Class::Bytes(_)) => 0,
        HirKind::Capture(capture) => named_bytes(&capture.sub),
        HirKind::Repetition(repeat) => named_bytes(&repeat.sub).saturating_mul(repeat.min.into()),
        HirKind::Concat(parts) => parts.iter().map(named_bytes).fold(0, u64::saturating_add),
        HirKind::Alternation(parts) => parts.iter().map(named_bytes).min().unwrap_or(0),
    }
}

/// How many places of the pattern a search may have to keep track of at once.
fn steps_per_byte(pattern: &Hir) -> u64 {
    let inner = pattern.kind().subs().iter().map(steps_per_byte);
    let inner = inner.fold(0, u64::saturating_add).max(1);
    match pattern.kind() {
        HirKind::Repetition(repeat) => {
            inner.saturating_mul(repeat.max.unwrap_or(repeat.min).max(1).into())
        }
        _ => inner,
    }
}

/// Roughly how many states the pattern compiles to. The parser has limited the depth.
fn weight(pattern: &Hir) -> u64 {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len() as u64,
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() as u64 + 8,
        HirKind::Class(Class::Bytes(class)) => class.ranges().len() as u64 + 1,
        HirKind::Capture(capture) => weight(&capture.sub).saturating_add(2),
        HirKind::Repetition(repeat) => {
            weight(&repeat.sub).saturating_mul(repeat.max.unwrap_or(repeat.min).max(1).into())
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(weight).fold(1, u64::saturating_add)
        }
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Pattern {}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.as_str()).finish()
    }
}

//! A streaming walk over an XML report. A DOCTYPE is skipped unread, so no entity is ever fetched or expanded.

use std::error::Error;
use std::io::{self, BufRead, Read};

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::ReportError;
use super::listing::{malformed, quote};

const MAX_DEPTH: usize = 64;
/// For one tag or run of text.
const MAX_EVENT_BYTES: usize = 16 * 1024 * 1024;

pub(crate) enum Step<'a> {
    Open(Element<'a>),
    /// A piece of an element's text.
    Text(&'a str),
    Close,
}

pub(crate) struct Element<'a>(&'a BytesStart<'a>);

impl Element<'_> {
    pub(crate) fn attribute(&self, name: &str) -> Result<String, String> {
        let tag = quote(self.0.name().0);
        let attribute = self
            .0
            .try_get_attribute(name)
            .map_err(|error| format!("in {tag}: {}", with_causes(&error)))?;
        let attribute = attribute.ok_or_else(|| format!("{tag} has no `{name}`"))?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        value
            .map(Into::into)
            .map_err(|error| format!("in `{name}` of {tag}: {}", with_causes(&error)))
    }
}

/// Calls `visit` with the names of the open elements, outermost first, and each step inside the last of them.
/// The outermost must be one of `roots`.
pub(crate) fn walk(
    input: impl BufRead,
    roots: &[&str],
    mut visit: impl FnMut(&[String], Step) -> Result<(), String>,
) -> Result<(), ReportError> {
    let root = roots.first().copied().unwrap_or_default();
    let mut reader = Reader::from_reader(Counted {
        input,
        line: 1,
        event_bytes: 0,
    });
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut open, mut has_root) = (Vec::new(), Vec::<String>::new(), false);
    loop {
        buffer.clear();
        reader.get_mut().event_bytes = 0;
        let outcome = match reader.read_event_into(&mut buffer) {
            Err(error) => Err(with_causes(&error)),
            Ok(Event::Start(tag)) if open.is_empty() && !roots.contains(&tag.name().0) => {
                Err(format!(
                    "it starts with {}, not `{root}`; check `format`",
                    quote(tag.name().0)
                ))
            }
            Ok(Event::Start(_)) if open.len() == MAX_DEPTH => {
                Err("its elements nest too deeply".to_owned())
            }
            Ok(Event::Start(tag)) => {
                has_root = true;
                open.push(tag.name().0.to_owned());
                visit(&open, Step::Open(Element(&tag)))
            }
            Ok(Event::End(_)) => visit(&open, Step::Close).map(|()| _ = open.pop()),
            Ok(Event::Text(text)) if open.is_empty() && !text.xml10_content().trim().is_empty() => {
                Err(format!(
                    "{} is not XML; check `format`",
                    quote(text.xml10_content().trim())
                ))
            }
            Ok(Event::Text(text)) => visit(&open, Step::Text(&text.xml10_content())),
            Ok(Event::CData(text)) => visit(&open, Step::Text(&text.xml10_content())),
            Ok(Event::GeneralRef(name)) => {
                resolve(&name).and_then(|text| visit(&open, Step::Text(&text)))
            }
            Ok(Event::Eof) => match open.last() {
                Some(name) => Err(format!("it is cut off inside {}", quote(name))),
                None if has_root => return Ok(()),
                None => Err(format!("it has no `{root}` element")),
            },
            Ok(_) => Ok(()),
        };
        outcome.map_err(|problem| malformed(reader.get_ref().line, problem))?;
    }
}

fn with_causes(error: &dyn Error) -> String {
    error.source().map_or_else(
        || error.to_string(),
        |cause| format!("{error}: {}", with_causes(cause)),
    )
}

fn resolve(reference: &BytesRef) -> Result<String, String> {
    if let Some(character) = reference
        .resolve_char_ref()
        .map_err(|error| with_causes(&error))?
    {
        return Ok(character.into());
    }
    let name = reference.xml10_content();
    let text = resolve_predefined_entity(&name).map(str::to_owned);
    text.ok_or_else(|| {
        format!(
            "it uses the entity {}, and zurdo expands none",
            quote(&name)
        )
    })
}

/// Counts the lines that the parser has consumed, and bounds what it buffers.
struct Counted<R> {
    input: R,
    line: u64,
    event_bytes: usize,
}

impl<R: BufRead> Read for Counted<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(into)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: BufRead> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.event_bytes > MAX_EVENT_BYTES {
            return Err(io::Error::other("a tag or text is longer than 16 MiB"));
        }
        self.input.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        if let Some(consumed) = self
            .input
            .fill_buf()
            .ok()
            .and_then(|buffered| buffered.get(..count))
        {
            self.line += memchr::memchr_iter(b'\n', consumed).count() as u64;
        }
        self.event_bytes += count;
        self.input.consume(count);
    }
}

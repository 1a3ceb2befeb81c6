//! A source file to its passages: one for each symbol that Lumen's extractor finds.

use zurdo_host::first_bytes;

use super::comments::{self, Comments};
use super::passage::Passage;
use crate::facts::{Def, FILE, Kind, Position};
use crate::{Language, extract, lines};

const MAX_DOC_BYTES: usize = 1500;
const FIRST_LINES: usize = 10;
const MAX_CODE_BYTES: usize = 500;
/// A docstring has to start in this much of its definition.
const MAX_OPENING_BYTES: usize = 6000;

/// `None` if the parser gave up.
pub(super) fn passages(path: &str, language: Language, source: &str) -> Option<Vec<Passage>> {
    let (defs, _) = extract::source(path, language, source)?;
    let places = Places::new(source);
    let mut comments = Comments::of(language, places.lines());
    let passage = |(id, def): (usize, &Def)| {
        let is_file = id == FILE as usize;
        // The first definition on a line takes its comment.
        let comment = match is_file {
            true => std::mem::take(&mut comments.of_file),
            false => comments.above.remove(&def.start.line).unwrap_or_default(),
        };
        let opening = first_bytes(places.between(def.start, def.end), MAX_OPENING_BYTES);
        let split = (language == Language::Python)
            .then(|| comments::split_docstring(opening, !is_file))
            .flatten();
        let [before, docstring, after] = split.unwrap_or([opening, "", ""]);
        let following = first_bytes(
            source.get(places.offset(def.end)..).unwrap_or_default(),
            MAX_DOC_BYTES,
        );
        let trailing = def
            .kind
            .holds_value()
            .then(|| comments::trailing(language, following))
            .flatten();
        let docs = [docstring, &comment, trailing.unwrap_or_default()];
        let doc = first_lines(
            docs.into_iter().flat_map(str::lines),
            usize::MAX,
            MAX_DOC_BYTES,
        );
        let text = match def.kind {
            Kind::Alias => return None,
            // Its first lines are imports, or are those of the symbols inside.
            Kind::Module => (!doc.is_empty()).then_some(doc)?,
            _ => {
                doc + &first_lines(
                    before.lines().chain(after.lines()),
                    FIRST_LINES,
                    MAX_CODE_BYTES,
                )
            }
        };
        Some(Passage {
            title: def.qualified.clone(),
            text,
            is_symbol: true,
        })
    };
    Some(defs.iter().enumerate().filter_map(passage).collect())
}

fn first_lines<'a>(lines: impl Iterator<Item = &'a str>, count: usize, bytes: usize) -> String {
    let mut text = String::new();
    for line in lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take(count)
    {
        let Some(room @ 1..) = bytes.checked_sub(text.len()) else {
            break;
        };
        text.extend([first_bytes(line, room), "\n"]);
    }
    text
}

/// Finds a position without walking its line, which in minified code is the whole file.
struct Places<'a> {
    source: &'a str,
    line_starts: Vec<usize>,
    /// The offset of each character, unless all are one byte.
    characters: Option<Vec<u32>>,
}

impl<'a> Places<'a> {
    fn new(source: &'a str) -> Self {
        let line_starts = [0]
            .into_iter()
            .chain(lines::starts(source.as_bytes()))
            .collect();
        let characters =
            (!source.is_ascii()).then(|| source.char_indices().map(|(at, _)| at as u32).collect());
        Self {
            source,
            line_starts,
            characters,
        }
    }

    fn lines(&self) -> impl Iterator<Item = &'a str> {
        let ends = self.line_starts[1..]
            .iter()
            .copied()
            .chain([self.source.len()]);
        self.line_starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| &self.source[start..end])
    }

    fn between(&self, start: Position, end: Position) -> &'a str {
        self.source
            .get(self.offset(start)..self.offset(end))
            .unwrap_or_default()
    }

    fn offset(&self, Position { line, column }: Position) -> usize {
        let (start, skipped) = (self.line_starts[line as usize - 1], column as usize - 1);
        let Some(characters) = &self.characters else {
            return start + skipped;
        };
        let first = characters.partition_point(|&at| (at as usize) < start);
        characters
            .get(first + skipped)
            .map_or(self.source.len(), |&at| at as usize)
    }
}

//! The profile of `go test -coverprofile`: `module/file.go:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT`.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::Path;

use zurdo_compiler::MAX_FILE_BYTES;
use zurdo_host::files;

use super::ReportError;
use super::listing::{
    Lines, Listed, Listing, each_line, line_number, malformed, mark, quote, was_hit,
};

/// A line and a column in bytes, both from 1.
type Position = (u32, u32);
/// Its end is the first position after it.
type Block = (Position, Position);
pub(super) type Blocks = BTreeMap<Block, bool>;

pub(super) fn read(input: impl BufRead) -> Result<Listing<Block>, ReportError> {
    let mut listing = Listing::new();
    let mut has_mode = false;
    each_line(input, |line| {
        if line.starts_with("mode:") {
            has_mode = true;
            return Ok(());
        }
        if !has_mode {
            return Err(format!(
                "a Go profile starts with `mode:`, not {}; check `format`",
                quote(line)
            ));
        }
        let not_a_block = || {
            format!(
                "{} is cut off, or is not a block of a Go profile",
                quote(line)
            )
        };
        let (path, fields) = line.rsplit_once(':').ok_or_else(not_a_block)?;
        let fields: Vec<&str> = fields.splitn(7, ['.', ',', ' ']).collect();
        let [line, column, end_line, end_column, statements, count] = fields[..] else {
            return Err(not_a_block());
        };
        let block = (
            (line_number(line)?, line_number(column)?),
            (line_number(end_line)?, line_number(end_column)?),
        );
        let (has_statements, ran) = (was_hit(statements)?, was_hit(count)?);
        let new = || Listed {
            covered: Blocks::new(),
            is_repeated: false,
        };
        let blocks = &mut listing
            .files
            .entry(path.to_owned())
            .or_insert_with(new)
            .covered;
        if has_statements {
            mark(blocks, block, ran);
        }
        Ok(())
    })?;
    if has_mode {
        Ok(listing)
    } else {
        Err(malformed(
            1,
            "it is empty, and a Go profile starts with `mode:`",
        ))
    }
}

/// A block spans its blank lines, comments and braces too. Only the source tells which of its lines hold code.
pub(super) fn lines(blocks: &Blocks, file: &Path) -> Lines {
    let source = files::read_regular(file, MAX_FILE_BYTES).unwrap_or_default();
    let source: Vec<&[u8]> = source.split(|&byte| byte == b'\n').collect();
    let mut lines = Lines::new();
    for (&((first, start), (last, end)), &ran) in blocks {
        for number in first.max(1)..=last.min(source.len() as u32) {
            let text = source[number as usize - 1];
            let offset = |column: u32| (column as usize).saturating_sub(1).min(text.len());
            let (from, to) = (
                if number == first { offset(start) } else { 0 },
                if number == last {
                    offset(end)
                } else {
                    text.len()
                },
            );
            if text.get(from..to).is_some_and(holds_code) {
                mark(&mut lines, number, ran);
            }
        }
    }
    lines
}

fn holds_code(text: &[u8]) -> bool {
    let start = text
        .iter()
        .position(|byte| !byte.is_ascii_whitespace() && !b"{}(),".contains(byte));
    start.is_some_and(|start| !text[start..].starts_with(b"//"))
}

/// The module path that `folder`'s `go.mod` declares.
pub(super) fn module_of(folder: &Path) -> Option<String> {
    let text = String::from_utf8(files::read_regular(&folder.join("go.mod"), MAX_FILE_BYTES).ok()?)
        .ok()?;
    let code = text
        .lines()
        .map(|line| line.split("//").next().unwrap_or_default());
    let mut words = code
        .flat_map(str::split_whitespace)
        .skip_while(|word| *word != "module")
        .skip(1);
    words
        .find(|word| *word != "(")
        .map(|word| word.trim_matches(['"', '`']).to_owned())
}

//! lcov tracefiles. Lines are judged as diff-cover judges them.

use std::collections::{BTreeMap, HashMap};
use std::io::BufRead;

use super::ReportError;
use super::listing::{Lines, Listing, each_line, line_number, malformed, mark, quote, was_hit};

/// From `SF:` to `end_of_record`.
#[derive(Default)]
struct Record {
    path: String,
    lines: Lines,
    branches: BTreeMap<u32, Branches>,
    /// By name: the first line, and whether it was called.
    functions: HashMap<String, (u32, bool)>,
}

#[derive(Default)]
struct Branches {
    any_taken: bool,
    any_missed: bool,
}

pub(super) fn read(input: impl BufRead) -> Result<Listing<u32>, ReportError> {
    let mut listing = Listing::new();
    let mut open: Option<Record> = None;
    let last_line = each_line(input, |line| {
        if line == "end_of_record" {
            if let Some(record) = open.take() {
                listing.add(record.path.clone(), record.into_lines());
            }
            return Ok(());
        }
        let is_key =
            |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_uppercase());
        match (
            line.split_once(':').filter(|(key, _)| is_key(key)),
            &mut open,
        ) {
            _ if line.starts_with('#') => {}
            (None, _) => return Err(format!("{} is not lcov; check `format`", quote(line))),
            (Some(("SF", _)), Some(record)) => return Err(unfinished(record)),
            (Some(("SF", path)), None) => {
                open = Some(Record {
                    path: path.to_owned(),
                    ..Record::default()
                })
            }
            (Some((key, value)), Some(record)) => record.read(key, value)?,
            (Some(("TN" | "VER", _)), None) => {}
            (Some(_), None) => return Err(format!("{} comes before any `SF:` line", quote(line))),
        }
        Ok(())
    })?;
    open.map_or(Ok(listing), |record| {
        Err(malformed(last_line, unfinished(&record)))
    })
}

fn unfinished(record: &Record) -> String {
    format!(
        "the record of {} is cut off before its `end_of_record`",
        quote(&record.path)
    )
}

impl Record {
    fn read(&mut self, key: &str, value: &str) -> Result<(), String> {
        let fields = || {
            value
                .split_once(',')
                .ok_or_else(|| format!("`{key}:` needs more than {}", quote(value)))
        };
        match key {
            "DA" => {
                let (line, rest) = fields()?;
                let count = rest
                    .split_once(',')
                    .map_or(rest, |(count, _checksum)| count);
                mark(&mut self.lines, line_number(line)?, was_hit(count)?);
            }
            "BRDA" => {
                let (line, rest) = fields()?;
                let count = rest.rsplit(',').next().unwrap_or_default();
                let is_taken = count != "-" && was_hit(count)?;
                let branches = self.branches.entry(line_number(line)?).or_default();
                branches.any_taken |= is_taken;
                branches.any_missed |= !is_taken;
            }
            "FN" => {
                let (line, rest) = fields()?;
                let after_end_line = rest
                    .split_once(',')
                    .filter(|(end, _)| line_number(end).is_ok());
                let name = after_end_line.map_or(rest, |(_, name)| name);
                self.functions
                    .insert(name.to_owned(), (line_number(line)?, false));
            }
            "FNDA" => {
                let (count, name) = fields()?;
                let was_called = was_hit(count)?;
                if let Some(function) = self.functions.get_mut(name) {
                    function.1 = was_called;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Branches and functions speak for the lines that have no count of their own.
    fn into_lines(mut self) -> Lines {
        for (line, branches) in self.branches {
            self.lines
                .entry(line)
                .and_modify(|ran| *ran |= branches.any_taken)
                .or_insert(!branches.any_missed);
        }
        let mut first_lines = Lines::new();
        self.functions
            .into_values()
            .for_each(|(line, was_called)| mark(&mut first_lines, line, was_called));
        first_lines.extend(self.lines);
        first_lines.remove(&0);
        first_lines
    }
}

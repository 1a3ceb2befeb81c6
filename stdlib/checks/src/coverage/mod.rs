//! Reads coverage reports into one shape: which lines of which repository files can run, and which did.

mod cobertura;
mod exclusions;
mod go;
mod inert;
mod jacoco;
mod lcov;
mod listing;
mod locate;
mod tokens;
pub(crate) mod xml;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::path::Path;

use zurdo_compiler::{CoverageFormat, CoverageSource};

pub use exclusions::excluded_lines;
pub use inert::has_nothing_to_execute;

/// The name that [`CoverageReport`] had in release 0.1.
#[doc(hidden)]
pub use self::CoverageReport as Report;
use listing::{Lines, mark};
pub(crate) use locate::entered_folders;
use locate::locate;

/// The lines of each repository file that can run, and whether a test ran them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CoverageReport {
    files: BTreeMap<String, Lines>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReportError {
    Missing,
    Unreadable(String),
    Elsewhere { example: String },
}

impl CoverageReport {
    /// Reads `root`/`source.report` in `source.format`, and maps its paths to repo-relative ones.
    pub fn read(source: &CoverageSource, root: &Path) -> Result<Self, ReportError> {
        let input = open(&root.join(source.report.as_str()))?;
        let located = match source.format {
            CoverageFormat::Lcov => locate(lcov::read(input)?, source, root)?,
            CoverageFormat::Cobertura => locate(cobertura::read(input)?, source, root)?,
            CoverageFormat::Jacoco => locate(jacoco::read(input)?, source, root)?,
            CoverageFormat::Go => {
                let with_lines = |(path, blocks): (String, go::Blocks)| {
                    let lines = go::lines(&blocks, &root.join(&path));
                    (path, lines)
                };
                locate(go::read(input)?, source, root)?
                    .into_iter()
                    .map(with_lines)
                    .collect()
            }
        };
        let mut report = Self::default();
        for (path, lines) in located {
            let merged = report.files.entry(path).or_default();
            lines
                .into_iter()
                .for_each(|(number, is_covered)| mark(merged, number, is_covered));
        }
        Ok(report)
    }

    /// `None` when the file is absent from the report. Line numbers count from 1; true is covered.
    pub fn lines(&self, path: &str) -> Option<&BTreeMap<u32, bool>> {
        self.files.get(path)
    }
}

fn open(path: &Path) -> Result<BufReader<File>, ReportError> {
    let error = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => ReportError::Missing,
        _ => ReportError::Unreadable(error.to_string()),
    };
    // Opening a FIFO would block.
    if !path.metadata().map_err(error)?.is_file() {
        return Err(ReportError::Unreadable(
            "it is not a regular file".to_owned(),
        ));
    }
    Ok(BufReader::with_capacity(
        64 * 1024,
        File::open(path).map_err(error)?,
    ))
}

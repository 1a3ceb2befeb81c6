//! What the coverage gate measured.

use serde::{Deserialize, Serialize};

use super::CommandResult;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CoverageResult {
    pub status: CoverageStatus,
    #[serde(default)]
    pub sources: Vec<SourceResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CoverageStatus {
    Passed,
    Failed,
    Exempt,
    NotApplicable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceResult {
    pub name: String,
    /// Rounded down. `None` when no changed line can be executed.
    pub percent: Option<f64>,
    pub threshold: f64,
    pub covered_lines: usize,
    pub executable_lines: usize,
    /// Runs of lines that no test reached, as `path:3-7`.
    pub uncovered: Vec<String>,
    /// Changed files that are absent from the report.
    pub unreached: Vec<String>,
    /// Runs of lines that the work told the tool to skip. They count as missed, though not in `percent`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excluded: Vec<String>,
    /// `percent`, with those lines counted as missed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub percent_with_excluded: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_command: Option<CommandResult>,
    /// The end of what the command printed, if no changed line ran. The tool may be at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

impl CoverageResult {
    pub(crate) fn unmeasured(status: CoverageStatus) -> Self {
        Self {
            status,
            sources: Vec::new(),
        }
    }
}

impl SourceResult {
    /// Whether it is known that no test ran this changed line.
    pub(crate) fn misses(&self, path: &str, line: u32) -> bool {
        let has_it = |place: &String| {
            let range = place.strip_prefix(path)?.strip_prefix(':')?;
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some((first.parse().ok()?..=last.parse().ok()?).contains(&line))
        };
        let mut places = self.uncovered.iter().chain(&self.excluded);
        self.unreached.iter().any(|it| it == path) || places.any(|it| has_it(it) == Some(true))
    }

    pub fn passed(&self) -> bool {
        let needed = self.threshold * self.executable_lines as f64;
        let is_enough = self.covered_lines as f64 * 100.0 >= needed;
        let is_enough_with_excluded = self
            .percent_with_excluded
            .is_none_or(|percent| percent >= self.threshold);
        is_enough
            && is_enough_with_excluded
            && self.unreached.is_empty()
            && self.failed_command.is_none()
    }

    /// A line for each file or run of lines that counts against it.
    pub fn missed(&self) -> Vec<String> {
        let kinds = [
            ("not in the report", &self.unreached),
            ("excluded", &self.excluded),
            ("never ran", &self.uncovered),
        ];
        let mut lines = Vec::new();
        for (kind, places) in kinds {
            for place in places {
                lines.push(format!("{kind}: {place}"));
            }
        }
        lines
    }

    /// The figure, or why there is none.
    pub fn summary(&self) -> String {
        if let Some(command) = &self.failed_command {
            return command.ending();
        }
        let mut demand = format!("{}% must", self.threshold);
        if !self.unreached.is_empty() {
            demand += ", and every changed file must be in the report";
        }
        if let Some(percent) = self.percent_with_excluded {
            return format!(
                "{percent}% of changed lines ran, with newly excluded ones as missed; {demand}"
            );
        }
        match self.percent {
            Some(percent) => format!(
                "{percent}% of changed lines ran ({} of {}); {demand}",
                self.covered_lines, self.executable_lines
            ),
            None if self.unreached.is_empty() => "no changed line can be executed".to_owned(),
            None => "no changed line is in the report".to_owned(),
        }
    }
}

//! What hints and gates found, as lines with a tick or a cross.

use std::time::Duration;

use zurdo_checks::HintResult;
use zurdo_engine::gates::{CommandResult, Detail, Finding, FindingStatus};
use zurdo_host::printable;

use super::layout::{LOG_WIDTH, cut, hanging, one_line};
use super::{DIM, GREEN, RED, YELLOW, figures};

const FAILURE_LINES: usize = 8;

/// Each method returns one or more lines, without a final line break.
#[derive(Clone, Copy)]
pub(crate) struct Verdicts {
    pub indent: usize,
    pub width: Option<usize>,
}

impl Verdicts {
    pub(crate) fn hint(self, result: &HintResult) -> String {
        self.named_hint(&result.hint, result)
    }

    /// What a gate found. Only a red finding, or a doubt, shows its detail.
    pub(crate) fn finding(self, finding: &Finding) -> String {
        let heading = printable(&finding.heading);
        let mut lines = match (&finding.detail, finding.status) {
            (Some(Detail::Hint(result)), _) => self.named_hint(&finding.name, result),
            (_, FindingStatus::Skipped) => self.skipped(&heading),
            (_, FindingStatus::Passed) => self.marked(true, &heading),
            (detail, status) => {
                let first = match status {
                    FindingStatus::Doubt => self.line(&format!("{YELLOW}?{YELLOW:#} "), &heading),
                    _ => self.marked(false, &heading),
                };
                first
                    + &match detail {
                        Some(Detail::Items(items)) => self.head(items),
                        Some(Detail::Diff(hunk)) => self.changed_lines(hunk),
                        _ => self.tail(&finding.text()),
                    }
            }
        };
        let inner = Self {
            indent: self.indent + 2,
            ..self
        };
        for cause in &finding.causes {
            lines += "\n";
            lines += &inner.finding(cause);
        }
        lines
    }

    /// A hint's verdict and, if it is red, why, with the end of its output.
    pub(crate) fn named_hint(self, name: &str, result: &HintResult) -> String {
        if result.is_manual() && result.passed {
            return self.line(
                &format!("{YELLOW}?{YELLOW:#} "),
                "manual: for a person to judge",
            );
        }
        let mut name = printable(name);
        let time = Duration::from_millis(result.duration_ms);
        if time.as_secs() > 0 {
            name += &format!(" {DIM}({}){DIM:#}", figures::duration(time));
        }
        let heading = self.marked(result.passed, &name);
        if result.passed {
            let Some(warning) = &result.warning else {
                return heading;
            };
            let warning = self.line(
                &format!("  {YELLOW}warning:{YELLOW:#} "),
                &one_line(warning),
            );
            return format!("{heading}\n{warning}");
        }
        let reason = self.line("  ", &format!("{RED}{}{RED:#}", one_line(&result.reason())));
        format!("{heading}\n{reason}{}", self.tail(&result.output()))
    }

    pub(crate) fn command(self, label: &str, result: &CommandResult) -> String {
        if result.succeeded() {
            return self.marked(true, &format!("{label}: {}", printable(&result.command)));
        }
        let heading = self.marked(false, &format!("{label}: {}", printable(&result.ending())));
        heading + &self.tail(&result.output())
    }

    pub(crate) fn skipped(self, text: &str) -> String {
        self.line(&format!("{DIM}-{DIM:#} "), &printable(text))
    }

    pub(crate) fn marked(self, passed: bool, text: &str) -> String {
        let (style, mark) = if passed { (GREEN, '✓') } else { (RED, '✗') };
        self.line(&format!("{style}{mark}{style:#} "), text)
    }

    fn line(self, lead: &str, text: &str) -> String {
        hanging(&format!("{:1$}{lead}", "", self.indent), text, self.width)
    }

    fn head(self, items: &[String]) -> String {
        let mut lines = String::new();
        for item in items.iter().take(FAILURE_LINES) {
            lines += &self.detail(&one_line(item));
        }
        if items.len() > FAILURE_LINES {
            lines += &self.detail(&format!("and {} more", items.len() - FAILURE_LINES));
        }
        lines
    }

    fn changed_lines(self, hunk: &str) -> String {
        let hunk = printable(hunk).replace('\t', "    ");
        let is_header = |line: &str| line.starts_with("--- a/") || line.starts_with("+++ b/");
        let is_change =
            |line: &&str| line.starts_with(['-', '+']) && line.trim().len() > 1 && !is_header(line);
        let changed: Vec<&str> = hunk.lines().filter(is_change).collect();
        let mut lines = String::new();
        for line in changed.iter().take(FAILURE_LINES) {
            let style = if line.starts_with('+') { GREEN } else { RED };
            lines += &self.detail(&format!("{style}{}{style:#}", cut(line, LOG_WIDTH / 2)));
        }
        if changed.len() > FAILURE_LINES {
            lines += &self.detail(&format!("and {} more", changed.len() - FAILURE_LINES));
        }
        lines
    }

    fn tail(self, output: &str) -> String {
        let output = printable(output).replace('\t', "    ");
        let lines: Vec<&str> = output
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        lines[lines.len().saturating_sub(FAILURE_LINES)..]
            .iter()
            .map(|line| self.detail(line))
            .collect()
    }

    fn detail(self, line: &str) -> String {
        format!("\n{}", self.line("    ", &cut(line, LOG_WIDTH)))
    }
}

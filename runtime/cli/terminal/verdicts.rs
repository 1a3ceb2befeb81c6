//! What hints and gates found, as lines with a tick or a cross.

use std::time::Duration;

use zurdo_checks::HintResult;
use zurdo_engine::gates::{
    CleanRoomResult, CommandResult, CoverageResult, CoverageStatus, MergeResult, SourceResult,
};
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
        self.labelled("", result)
    }

    /// A hint's verdict and, if it is red, why, with the end of its output.
    pub(crate) fn labelled(self, label: &str, result: &HintResult) -> String {
        if result.is_manual() && result.passed {
            return self.line(
                &format!("{YELLOW}?{YELLOW:#} "),
                "manual: for a person to judge",
            );
        }
        let time =
            Some(Duration::from_millis(result.duration_ms)).filter(|time| time.as_secs() > 0);
        let time = time
            .map(|time| format!(" {DIM}({}){DIM:#}", figures::duration(time)))
            .unwrap_or_default();
        let heading = self.marked(
            result.passed,
            &format!("{}{}{time}", printable(label), printable(&result.hint)),
        );
        if result.passed {
            return heading;
        }
        let reason = self.line("  ", &format!("{RED}{}{RED:#}", one_line(&result.reason())));
        format!("{heading}\n{reason}{}", self.tail(&result.output()))
    }

    pub(crate) fn command(self, label: &str, result: &CommandResult) -> String {
        match result.succeeded() {
            true => self.marked(true, &format!("{label}: {}", printable(&result.command))),
            false => {
                self.marked(false, &format!("{label}: {}", printable(&result.ending())))
                    + &self.tail(&result.output())
            }
        }
    }

    pub(crate) fn frozen(self, violations: &[impl ToString]) -> Option<String> {
        (!violations.is_empty())
            .then(|| self.marked(false, "frozen files were changed") + &self.head(violations))
    }

    pub(crate) fn coverage(self, result: &CoverageResult) -> String {
        let describe = |source: &SourceResult| {
            let heading = self.marked(
                source.passed(),
                &printable(&format!(
                    "coverage of {}: {}",
                    source.name,
                    source.summary()
                )),
            );
            match &source.failed_command {
                Some(command) => heading + &self.tail(&command.output()),
                None if source.passed() => heading,
                None => heading + &self.head(&source.missed()),
            }
        };
        match result.status {
            CoverageStatus::Exempt => self.skipped("coverage: the task is exempt"),
            _ if result.sources.is_empty() => {
                self.skipped("coverage: no measured file was changed")
            }
            _ => result
                .sources
                .iter()
                .map(describe)
                .collect::<Vec<_>>()
                .join("\n"),
        }
    }

    pub(crate) fn clean_room(self, result: &CleanRoomResult) -> String {
        if result.passed {
            return self.marked(true, "clean room");
        }
        let inner = Self {
            indent: self.indent + 2,
            ..self
        };
        let heading = self.marked(false, &format!("clean room: {}", result.difference()));
        let setup = result
            .failed_setup
            .iter()
            .map(|command| inner.command("set-up", command));
        [heading]
            .into_iter()
            .chain(setup)
            .chain(result.failures.iter().map(|it| inner.hint(it)))
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(crate) fn merge(self, result: &MergeResult) -> String {
        let inner = Self {
            indent: self.indent + 2,
            ..self
        };
        let heading = self.marked(
            result.passed,
            &format!("merge: {}", one_line(&result.summary())),
        );
        let failures = result
            .failures
            .iter()
            .map(|it| inner.hint(it))
            .chain(inner.frozen(&result.frozen_violations));
        [heading]
            .into_iter()
            .chain(failures)
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(crate) fn skipped(self, text: &str) -> String {
        self.line(&format!("{DIM}-{DIM:#} "), &printable(text))
    }

    pub(crate) fn marked(self, passed: bool, text: &str) -> String {
        self.line(
            &if passed {
                format!("{GREEN}✓{GREEN:#} ")
            } else {
                format!("{RED}✗{RED:#} ")
            },
            text,
        )
    }

    fn line(self, lead: &str, text: &str) -> String {
        hanging(&format!("{:1$}{lead}", "", self.indent), text, self.width)
    }

    fn head(self, items: &[impl ToString]) -> String {
        let more = (items.len() > FAILURE_LINES)
            .then(|| format!("and {} more", items.len() - FAILURE_LINES));
        let shown = items
            .iter()
            .take(FAILURE_LINES)
            .map(ToString::to_string)
            .chain(more);
        shown.map(|item| self.detail(&one_line(&item))).collect()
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

//! Stall detection: whether attempts keep failing in the same way.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};
use zurdo_checks::HintResult;

use super::{CheckResults, CommandResult, Finding, Iteration, TaskRecord};

/// Output is kept by the byte, so where it starts moves with the length of each time in it. Its
/// last lines do not move.
const LINES_COMPARED: usize = 20;

/// What differs between two runs of one failing command: times, temporary paths, addresses and
/// thread ids.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ][0-9:.,]+(Z|[+-][0-9:]+)?",
        r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?",
        r"[0-9]+(\.[0-9]+)? ?(ns|µs|us|ms|s|secs?|seconds?|m|mins?|minutes?)(?-u:\b)",
        r"[0-9]+m[0-9]+(\.[0-9]+)?s",
        r"duration_ms:? [0-9.]+",
        r#"(/private)?(/var)?/(tmp|folders)/[^ \t\r\n'":]+"#,
        r"0x[0-9a-fA-F]{6,}",
        r"' \([0-9]+\) panicked",
    ];
    Regex::new(&patterns.join("|")).expect("valid regexes")
});

/// Attempts in a row that ended in the same way.
pub(crate) struct Streak<'a> {
    pub last: &'a Iteration,
    pub length: usize,
}

/// The attempts of the task's current budget, oldest first.
pub(crate) fn streaks(record: &TaskRecord) -> Vec<Streak<'_>> {
    let is_alike =
        |one: &Iteration, next: &Iteration| one.failure_fingerprint == next.failure_fingerprint;
    let mut streaks = Vec::new();
    for alike in record.current_iterations().chunk_by(is_alike) {
        streaks.push(Streak {
            last: &alike[alike.len() - 1],
            length: alike.len(),
        });
    }
    streaks
}

/// The last attempt of the latest streak that has at least `length` attempts.
pub(crate) fn latest(record: &TaskRecord, length: u32) -> Option<&Iteration> {
    let streak = streaks(record)
        .into_iter()
        .rfind(|streak| streak.length >= length as usize)?;
    Some(streak.last)
}

/// Equal for equal failures, and `None` when nothing failed. `gate_keys` is what the gates found,
/// without what is incidental.
pub(crate) fn fingerprint(results: &CheckResults, gate_keys: &str) -> Option<String> {
    if results.is_green() {
        return None;
    }
    let mut hash = Sha256::new();
    hash.update(gate_keys);
    for (index, result) in results.hint_results().enumerate() {
        if !result.passed {
            hash.update(format!("{index}\0{}", hint_key(result)));
        }
    }
    Some(format!("sha256:{}", hex::encode(hash.finalize())))
}

pub(crate) fn command_key(command: &CommandResult) -> String {
    let ending = format!("{}\0{:?}\0", command.command, command.exit_code);
    ending + &steady_end(&command.output())
}

pub(crate) fn finding_key(finding: &Finding) -> String {
    let heading = INCIDENTAL.replace_all(&finding.heading, "");
    format!("{heading}\0{}\0", steady_end(&finding.text()))
}

fn steady_end(output: &str) -> String {
    let steady = INCIDENTAL.replace_all(output, "");
    steady.lines().rev().take(LINES_COMPARED).collect()
}

fn hint_key(result: &HintResult) -> String {
    let mut key = format!(
        "{}\0{:?}\0{:?}\0",
        result.hint, result.failure_reason, result.exit_code
    );
    let streams = [
        (&result.stdout_truncated, result.stdout_bytes),
        (&result.stderr_truncated, result.stderr_bytes),
    ];
    for (output, size) in streams {
        let output = output.as_deref().unwrap_or_default();
        let steady = INCIDENTAL.replace_all(output, "");
        let mut lines: Vec<&str> = steady.lines().rev().collect();
        if size > output.len() as u64 {
            // The output was cut, so its first line is only part of one.
            lines.pop();
            lines.truncate(LINES_COMPARED);
        }
        for line in lines {
            key += line;
            key += "\n";
        }
    }
    key
}

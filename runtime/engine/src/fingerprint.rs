//! Tells whether two attempts failed in the same way.

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

use crate::gates::Findings;

/// Output is kept by the byte, so where it starts moves with the length of each time in it. Its last lines do not.
const LINES_COMPARED: usize = 20;

/// What differs between two runs of one failing command: times, temporary paths, addresses, thread ids.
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

/// `None` when nothing failed.
pub(crate) fn of(findings: &Findings) -> Option<String> {
    if findings.is_green() {
        return None;
    }
    let mut hash = Sha256::new();
    hash.update(format!("{:?}", findings.frozen_violations));
    findings.merge.iter().for_each(|merge| {
        hash.update(format!(
            "{:?}",
            (
                &merge.conflicts,
                &merge.in_the_way,
                &merge.frozen_violations
            )
        ))
    });
    for source in findings
        .coverage
        .iter()
        .flat_map(|coverage| &coverage.sources)
    {
        hash.update(format!(
            "{:?}",
            (
                &source.name,
                &source.uncovered,
                &source.unreached,
                &source.excluded
            )
        ));
    }
    let commands = findings
        .coverage
        .iter()
        .flat_map(|coverage| &coverage.sources)
        .map(|source| &source.failed_command);
    for command in commands
        .chain(findings.clean_room.iter().map(|room| &room.failed_setup))
        .flatten()
    {
        hash.update(format!("{}\0{:?}\0", command.command, command.exit_code));
        INCIDENTAL
            .replace_all(&command.output(), "")
            .lines()
            .rev()
            .take(LINES_COMPARED)
            .for_each(|line| hash.update(line));
    }
    let results = findings.results();
    for (index, result) in results.enumerate().filter(|(_, result)| !result.passed) {
        hash.update(format!(
            "{index}\0{}\0{:?}\0{:?}\0",
            result.hint, result.failure_reason, result.exit_code
        ));
        for (output, size) in [
            (&result.stdout_truncated, result.stdout_bytes),
            (&result.stderr_truncated, result.stderr_bytes),
        ] {
            let output = output.as_deref().unwrap_or_default();
            let was_cut = size > output.len() as u64;
            let steady = INCIDENTAL.replace_all(output, "");
            let whole_lines: Vec<&str> = steady.lines().skip(usize::from(was_cut)).collect();
            let compared = if was_cut { LINES_COMPARED } else { usize::MAX };
            whole_lines
                .iter()
                .rev()
                .take(compared)
                .for_each(|line| hash.update(format!("{line}\n")));
        }
    }
    Some(format!("sha256:{}", hex::encode(hash.finalize())))
}

//! The JUnit reports of Maven and Gradle, for runs that print no count of their tests.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ignore::WalkBuilder;
use zurdo_compiler::Runner;

use super::launch::Launch;
use super::tally::Tally;
use super::text_at;
use crate::coverage::xml::{Step, walk};

const MAX_DEPTH: usize = 10;
/// Large folders that hold no reports.
const SKIPPED: [&str; 5] = [
    "node_modules",
    "src",
    "classes",
    "test-classes",
    "intermediates",
];
const BUILD_FILES: [&str; 5] = [
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
];
/// A build file with one of these may put its reports elsewhere, or write none.
#[rustfmt::skip]
const REPORT_SETTINGS: &[&str] = &[
    "reportsDirectory", "disableXmlReport", "scalatest", "junitXml", "buildDir", "testResultsDir",
];

pub(super) fn count(
    runner: Runner,
    tally: &mut Tally,
    launches: &[Launch],
    root: &Path,
    started: SystemTime,
) {
    let launches: Vec<&Launch> = launches
        .iter()
        .filter(|it| it.runner == Some(runner))
        .collect();
    if launches.is_empty() || tally.is_shown() {
        return;
    }
    let all = reports(runner, root);
    let fresh: Vec<&PathBuf> = all
        .iter()
        .filter(|it| is_written_since(it, started))
        .collect();
    let mut surely_run = launches
        .iter()
        .filter(|it| it.runs_tests && it.flow.is_last_word())
        .peekable();
    // Gradle runs no test whose inputs are as they were, and leaves its report in place.
    let is_reusing = runner == Runner::Gradle
        && (tally.memo.is_some() || fresh.is_empty() && surely_run.peek().is_some());
    let counted = if is_reusing {
        all.iter().collect()
    } else {
        fresh.clone()
    };
    if counted.is_empty() {
        if surely_run.any(|launch| reports_as_usual(launch, root)) {
            tally.summary(0, 0);
        }
        return;
    }

    // Among several tasks, an old failure may be that of one which did not run.
    let is_one_task = all.iter().all(|it| it.parent() == all[0].parent());
    let mut passes = 0;
    let mut failures = 0;
    for report in counted {
        let Some((passed, failed)) = outcomes(report) else {
            return;
        };
        passes += passed;
        if is_one_task || is_written_since(report, started) {
            failures += failed;
        }
    }
    tally.summary(passes, failures);
}

fn reports(runner: Runner, root: &Path) -> Vec<PathBuf> {
    let folders: &[&str] = match runner {
        Runner::Gradle => &["test-results"],
        _ => &["surefire-reports", "failsafe-reports"],
    };
    let walk = WalkBuilder::new(root)
        .standard_filters(false)
        .hidden(true)
        .max_depth(Some(MAX_DEPTH))
        .filter_entry(|entry| !SKIPPED.iter().any(|it| entry.file_name() == *it))
        .build();
    let mut reports = Vec::new();
    for entry in walk.flatten() {
        let name = entry.file_name().to_string_lossy();
        let is_report = name.starts_with("TEST-") && name.ends_with(".xml");
        let is_in_place = |above: &Path| folders.iter().any(|it| above.ends_with(it));
        if is_report && entry.path().is_file() && entry.path().ancestors().take(3).any(is_in_place)
        {
            reports.push(entry.into_path());
        }
    }
    reports
}

fn is_written_since(path: &Path, started: SystemTime) -> bool {
    let Ok(written) = path.metadata().and_then(|it| it.modified()) else {
        return false;
    };
    // A file's time lags by a tick of the kernel, and some file systems keep only even seconds.
    let since_epoch = written
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let lag = if since_epoch.subsec_nanos() == 0 {
        2000
    } else {
        20
    };
    written + Duration::from_millis(lag) >= started
}

fn reports_as_usual(launch: &Launch, root: &Path) -> bool {
    let Some(folder) = &launch.folder else {
        return false;
    };
    let files = BUILD_FILES
        .iter()
        .filter_map(|it| text_at(&root.join(folder).join(it)));
    let text: String = files.collect();
    !text.is_empty() && !REPORT_SETTINGS.iter().any(|it| text.contains(it))
}

/// How many tests passed and failed. One that was tried again is listed twice, and has passed.
fn outcomes(report: &Path) -> Option<(u64, u64)> {
    let mut passed = BTreeSet::new();
    let mut failed = BTreeSet::new();
    let mut running = None;
    let input = BufReader::new(File::open(report).ok()?);
    let walked = walk(input, &["testsuite", "testsuites"], |open, step| {
        match (open.last().map_or("", String::as_str), step) {
            ("testcase", Step::Open(test)) => running = Some(test.attribute("name")?),
            ("testcase", Step::Close) => passed.extend(running.take()),
            ("failure" | "error", Step::Open(_)) => failed.extend(running.take()),
            ("skipped", Step::Open(_)) => running = None,
            _ => {}
        }
        Ok(())
    });
    walked.ok()?;
    Some((
        passed.len() as u64,
        failed.difference(&passed).count() as u64,
    ))
}

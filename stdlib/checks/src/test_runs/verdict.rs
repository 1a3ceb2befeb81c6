//! The three ways in which exit 0 is no pass.

use zurdo_compiler::{FailureReason, Runner};

use super::dialects::{Dialect, Evidence};
use super::launch::Launch;
use super::tally::Tally;

/// One runner's output, and the launches that it can have come from.
struct Run<'a> {
    dialect: &'a Dialect,
    tally: &'a Tally,
    /// Those that name this runner, or failing that, all.
    launches: Vec<&'a Launch>,
}

pub(super) fn objection(evidence: &Evidence) -> Option<(FailureReason, String)> {
    let run = |(dialect, tally): (&'static Dialect, _)| {
        let named: Vec<_> = evidence
            .launches
            .iter()
            .filter(|it| it.runner == Some(dialect.runner))
            .collect();
        Run {
            dialect,
            tally,
            launches: if named.is_empty() {
                evidence.launches.iter().collect()
            } else {
                named
            },
        }
    };
    let mut runs: Vec<Run> = evidence.tallies().map(run).collect();
    // Several runners share some forms of output, and a message should name the right one.
    runs.sort_by_key(|run| run.named().next().is_none());
    let has_run = |run: &Run| run.tally.is_shown() || run.tally.unread_endings > 0;
    if let Some(notice) = evidence.notice
        && !runs.iter().any(has_run)
    {
        return Some((FailureReason::EmptyTestRun, notice.message().to_owned()));
    }
    let masked = runs
        .iter()
        .find_map(masked)
        .map(|message| (FailureReason::MaskedTestFailure, message));
    let incomplete = || {
        runs.iter()
            .find_map(|run| incomplete(run, evidence.has_stdout))
    };
    masked
        .or_else(|| Some((FailureReason::IncompleteTestRun, incomplete()?)))
        .or_else(|| Some((FailureReason::EmptyTestRun, empty(&runs)?)))
}

impl Run<'_> {
    fn named(&self) -> impl Iterator<Item = &Launch> {
        self.launches
            .iter()
            .copied()
            .filter(|launch| launch.runner == Some(self.dialect.runner))
    }

    fn may_fail(&self) -> bool {
        self.launches.iter().any(|launch| launch.flow.may_fail)
    }

    fn has_passes(&self) -> bool {
        let is_dry = !self.launches.is_empty() && self.launches.iter().all(|it| it.is_dry_run);
        self.tally.passed > 0 && !is_dry
    }
}

fn masked(run: &Run) -> Option<String> {
    let name = run.dialect.name;
    if !run.tally.has_failures || run.may_fail() {
        return None;
    }
    if run.launches.iter().any(|launch| launch.flow.is_masked) {
        return Some(format!(
            "{name} reported failures, and a pipe hid its exit code. Fix them. The pipe is not needed: zurdo keeps \
             the end of the output"
        ));
    }
    // A run that may not have started, such as a second try, need not be the one that failed.
    let has_failed = |launch: &Launch| launch.flow.is_reached || run.tally.has_ended_red();
    if run
        .named()
        .any(|launch| launch.flow.is_dropped && has_failed(launch))
    {
        return Some(format!(
            "{name} reported failures, and its exit code was thrown away, as by `|| true`. Fix \
             them, and let the command fail when they do"
        ));
    }
    // Any other program that prints a failed run, such as a mutation tester, may be content.
    let may_hide_it = |launch: &&Launch| launch.is_wrapper || launch.flow.is_dropped;
    let is_last_word = |launch: &&Launch| launch.flow.is_last_word() || launch.is_in_script;
    let was_overruled = run.tally.has_ended_red()
        && (run.named().next().is_some() || run.launches.iter().any(may_hide_it))
        && run.launches.iter().all(is_last_word);
    was_overruled.then(|| {
        format!("{name} reported failures, yet exited 0. Fix them, and remove whatever overrides its exit code")
    })
}

fn incomplete(run: &Run, has_stdout: bool) -> Option<String> {
    let Run {
        dialect,
        tally,
        launches,
    } = run;
    let is_watched = !launches.is_empty()
        && launches.iter().all(|launch| launch.flow.is_seen)
        && !run.may_fail();
    if is_watched && !tally.open.is_empty() {
        return Some(format!(
            "{} began a run of tests that never reached its summary. Find what ends the process in mid-test, such \
             as a call of `exit(0)`, and remove it",
            dialect.name
        ));
    }
    let owed = run.named().filter(|launch| launch.owes_summary()).count();
    let is_short = tally.summaries + tally.unread_endings < owed as u64;
    let is_excused = match dialect.runner {
        // A target with `harness = false` prints what it likes.
        Runner::Libtest => has_stdout,
        // Packages without test files print no summary, and are no report at all.
        Runner::Go => true,
        // Their reporters are chosen in code, or they print no summary when they are quiet.
        Runner::Jasmine | Runner::Ava | Runner::Minitest | Runner::Maven | Runner::Gradle => true,
        _ => false,
    };
    if is_short && !is_excused && run.named().any(|launch| launch.flow.is_dropped) {
        return Some(format!(
            "{} printed no summary, and its exit code was thrown away, as by `|| true`. Fix what \
             keeps it from running the tests, and let the command fail when it does",
            dialect.name
        ));
    }
    (is_short && !is_excused).then(|| {
        format!(
            "{} exited 0 without its summary. Find what ends the process early, such as a call of `exit(0)`, and \
             remove it. If its config picks a reporter that prints no summary, name the default one in the command",
            dialect.name
        )
    })
}

fn empty(runs: &[Run]) -> Option<String> {
    let shown = || runs.iter().filter(|run| run.tally.is_shown());
    if shown().any(|run| run.has_passes() || run.tally.has_failures && run.may_fail()) {
        return None;
    }
    let run = shown()
        .find(|run| run.named().next().is_none() || run.named().any(|launch| launch.runs_tests))?;
    let advice = if run.tally.has_failures {
        "Fix the tests that failed; if they are meant to fail, start the command with `!`"
    } else if run.launches.iter().any(|launch| !launch.flow.is_seen) {
        "None was selected, all were skipped, or a pipe cut off the passes. Write the tests, or remove the pipe"
    } else {
        "None was selected, or all were skipped or only collected. Write the tests that the command names, and let \
         them run"
    };
    Some(format!(
        "{} ran, but no test passed. {advice}",
        run.dialect.name
    ))
}

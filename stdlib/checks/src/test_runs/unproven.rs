//! A hint that looks like a test run, and of which only the exit code could be read.

use std::sync::LazyLock;

use regex::Regex;

use super::dialects::Evidence;
use super::launch::Launch;

static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    let words = "tests?|specs?|examples?|cases?|pass(ed|ing)?|fail(ed|ures?)?|skipped";
    Regex::new(&format!(r"(?i-u)\d ({words})\b|\b({words})( run)?[:=] *\d"))
        .expect("a valid pattern")
});

/// `output` is the end of what the command printed.
pub(super) fn warning(evidence: &Evidence, output: &str) -> Option<String> {
    if evidence.tallies().any(|(_, tally)| tally.is_shown()) {
        return None;
    }
    // A script that is named for tests may be a check of its own, which has nothing to count.
    let runs_tests = |launch: &&Launch| {
        launch.looks_like_tests || launch.is_named_for_tests && COUNT.is_match(output)
    };
    // Output that goes elsewhere may be judged there.
    let is_unjudged =
        |launch: &&Launch| (launch.flow.is_seen || launch.flow.is_masked) && !launch.flow.may_fail;
    let launches = evidence
        .launches
        .iter()
        .filter(runs_tests)
        .filter(is_unjudged);
    let launch = launches.max_by_key(|launch| launch.runner.is_some())?;
    let mut dialects = evidence.tallies().map(|(dialect, _)| dialect);
    Some(match dialects.find(|it| Some(it.runner) == launch.runner) {
        Some(dialect) => format!(
            "{} printed no count of its tests, so zurdo cannot tell whether any ran. Check that \
             there are tests, and use its default reporter",
            dialect.name
        ),
        None => "this looks like a test run by a runner that zurdo does not know, so it cannot \
                 tell whether any test ran. Have the hint `grep` the output for a count of passes"
            .to_owned(),
    })
}

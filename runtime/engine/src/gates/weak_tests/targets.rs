//! The changed functions that get mutants.

use zurdo_source::{Mutant, MutatedFunction};

use super::own_tests::OwnTests;
use super::trial::Fate;
use crate::gates::changes::Changes;
use crate::gates::suite::SuiteRound;
use crate::gates::{GateContext, coverage, roles};
use crate::model::{CoverageStatus, SourceResult};
use crate::worktree::changed_lines::ChangedLines;

/// No time limit leaves room for more.
const MAX_FILES: usize = 50;

pub(super) struct Target {
    pub path: String,
    pub function: MutatedFunction,
    /// The coverage gate has seen tests run the lines of its mutants.
    pub is_known_to_run: bool,
    /// Of its first mutants, in order.
    pub fates: Vec<Fate>,
    /// The tests pass when it returns nothing of use.
    pub is_result_ignored: bool,
}

impl Target {
    pub(super) fn count(&self, is_counted: fn(Fate) -> bool) -> usize {
        self.fates.iter().filter(|fate| is_counted(**fate)).count()
    }

    pub(super) fn survivors(&self) -> impl Iterator<Item = &Mutant> {
        let tried = self.function.mutants.iter().zip(&self.fates);
        tried.filter(|(_, fate)| fate.is_missed()).map(|it| it.0)
    }
}

pub(super) fn of(
    context: &GateContext,
    changes: &Changes,
    round: &SuiteRound,
    own: &OwnTests,
) -> Vec<Target> {
    let mut changed = ChangedLines::new();
    for file in changes.product_code() {
        if round.suite.is_called_for_by(&file.path)
            && has_tests_in_its_language(own, &file.path)
            && !is_excluded_from_coverage(context, &file.path)
        {
            changed.insert(file.path, file.added);
        }
    }
    coverage::exemptions::apply(&mut changed, changes);

    let mut targets = Vec::new();
    for (path, mut lines) in changed.into_iter().take(MAX_FILES) {
        let Some(file) = changes.file(&path) else {
            continue;
        };
        let measured = measurement_of(context, &path);
        if let Some(source) = measured {
            lines.retain(|line| !source.misses(&path, *line));
        }
        for function in zurdo_source::mutants(&path, &file.new, &file.old, &lines) {
            targets.push(Target {
                path: path.clone(),
                function,
                is_known_to_run: measured.is_some(),
                fates: Vec::new(),
                is_result_ignored: false,
            });
        }
    }
    targets
}

fn has_tests_in_its_language(own: &OwnTests, path: &str) -> bool {
    let family = |path: &str| match roles::extension(path) {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => "js".to_owned(),
        other => other.to_owned(),
    };
    own.added_files.is_empty() || own.added_files.iter().any(|it| family(it) == family(path))
}

/// Nobody is asked to test such a file, which may be a benchmark or a script.
fn is_excluded_from_coverage(context: &GateContext, path: &str) -> bool {
    let Some(table) = coverage::enabled(context.checker.config()) else {
        return false;
    };
    let mut included = table.sources.iter().flat_map(|source| &source.include);
    included.any(|glob| glob.covers(path)) && !table.sources.iter().any(|it| it.measures(path))
}

fn measurement_of<'a>(context: &'a GateContext, path: &str) -> Option<&'a SourceResult> {
    let result = context.found.results.coverage.as_ref()?;
    let table = coverage::enabled(context.checker.config())?;
    let source = table.sources.iter().find(|source| source.measures(path))?;
    let measured = result.sources.iter().find(|it| it.name == source.name);
    measured.filter(|_| result.status == CoverageStatus::Passed)
}

//! Frozen paths: files that the work may not create, change or delete.

use super::{Audience, Checker, Gate, GateContext, Occasion, RoundEvidence, Rules, Timing};
use crate::Result;
use crate::agent::prompt::bullets;
use crate::model::{CheckResults, Detail, Finding, Position};

/// How many of them `prd.json` gets. The ledger keeps them all.
const VIOLATIONS_RECORDED: usize = 200;

pub(super) struct FrozenPaths;

impl Gate for FrozenPaths {
    fn name(&self) -> &'static str {
        "frozen paths"
    }

    /// A violation in the final sweep has no task to fail. The run's own guard refuses it.
    fn applies(&self, occasion: Occasion, _: &Checker) -> bool {
        occasion != Occasion::Sweep
    }

    /// A hint could change a frozen file, or put one back that the agent changed.
    fn timing(&self) -> Timing {
        Timing::Throughout
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let found = &mut context.found;
        found.violations.extend(context.subject.violations()?);
        let mut paths: Vec<String> = found.violations.iter().map(|it| it.path.clone()).collect();
        paths.dedup();
        paths.truncate(VIOLATIONS_RECORDED);
        found.results.frozen_violations = paths;
        Ok(Vec::new())
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(
            "if the task has to change those files, take them out of `**Frozen**` and \
             `protected_paths`; one that is protected by default goes under `**May-change**`",
        )
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        let rule = "You work in a sandbox. You can write the working tree, `/tmp` and the build \
                    caches. Frozen files, the PRD, `.zurdo` and `.git` are read-only, so git can \
                    show a diff but cannot stage, stash or commit.";
        let is_sandboxed = rules.plan.config.isolation.sandbox;
        is_sandboxed.then(|| rule.to_owned())
    }

    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        let paths = &evidence.results.frozen_violations;
        let finding = match audience {
            Audience::Progress => for_terminal(evidence.violations),
            Audience::Check if paths.is_empty() => evidence.base.map(intact_since),
            Audience::Check => for_terminal(paths),
            Audience::Agent => for_agent(evidence),
            _ if paths.is_empty() => None,
            Audience::Report => {
                let finding = Finding::named(false, "Frozen files", " were changed");
                Some(
                    finding
                        .with(Detail::Items(paths.clone()))
                        .at(Position::First),
                )
            }
            Audience::Reasoner => Some(Finding::section(
                "Frozen files were changed",
                &[paths.join(", ")],
            )),
        };
        Vec::from_iter(finding)
    }

    fn stable_key(&self, results: &CheckResults) -> String {
        format!("{:?}", results.frozen_violations)
    }
}

pub(super) fn for_terminal(violations: &[impl ToString]) -> Option<Finding> {
    if violations.is_empty() {
        return None;
    }
    let items = violations.iter().map(ToString::to_string).collect();
    Some(Finding::new(false, "frozen files were changed").with(Detail::Items(items)))
}

fn intact_since(commit: &str) -> Finding {
    Finding::new(true, format!("protected paths are as in {commit:.12}"))
}

fn for_agent(evidence: &RoundEvidence) -> Option<Finding> {
    if evidence.violations.is_empty() {
        return None;
    }
    let problem = "These files are frozen, and an earlier attempt or a check's own command has \
                   changed them. The task cannot pass, whatever its checks say, until each is \
                   exactly as it was and stays so while the checks run.";
    let remedy = match &evidence.restoring_command {
        Some(command) => format!(
            "Run `{command}` from the repository's root to put back all that git does not \
             ignore. Delete any other that was created."
        ),
        None => "Delete those that were created, and undo the other changes.".to_owned(),
    };
    let paragraphs = [problem.to_owned(), bullets(evidence.violations), remedy];
    Some(Finding::section("Frozen Path Violation", &paragraphs).at(Position::First))
}

//! What each audience is told about coverage.

use crate::agent::prompt::{bullets, listed};
use crate::gates::Audience;
use crate::model::{CoverageResult, CoverageStatus, Detail, Finding, SourceResult};
use crate::template::fenced;

pub(super) fn describe(result: &CoverageResult, audience: Audience) -> Vec<Finding> {
    let is_exempt = result.status == CoverageStatus::Exempt;
    let red: Vec<&SourceResult> = result
        .sources
        .iter()
        .filter(|source| !source.passed())
        .collect();
    match audience {
        Audience::Progress | Audience::Check => {
            if is_exempt {
                vec![Finding::skipped("coverage: the task is exempt")]
            } else if result.sources.is_empty() {
                vec![Finding::skipped("coverage: no measured file was changed")]
            } else {
                each_source(result, "coverage")
            }
        }
        Audience::Report if is_exempt => {
            vec![Finding::named(true, "Coverage", ": the task is exempt")]
        }
        Audience::Report => each_source(result, "Coverage"),
        _ if red.is_empty() => Vec::new(),
        Audience::Agent => vec![for_agent(&red)],
        Audience::Reasoner => red.into_iter().map(for_reasoner).collect(),
    }
}

fn each_source(result: &CoverageResult, label: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in &result.sources {
        let detail = match &source.failed_command {
            Some(command) => Detail::Output(command.output()),
            None => Detail::Items(source.missed()),
        };
        let name = format!("{label} of {}", source.name);
        let outcome = format!(": {}", source.summary());
        let mut causes = Vec::new();
        if let Some(output) = &source.output {
            let heading = "no changed line ran, and the command's output may say why";
            causes.push(Finding::new(false, heading).with(Detail::Output(output.clone())));
        }
        let finding = Finding::named(source.passed(), &name, &outcome);
        findings.push(finding.with(detail).because(causes));
    }
    findings
}

fn for_agent(red: &[&SourceResult]) -> Finding {
    let mut paragraphs = vec![
        "The checks pass, but tests do not reach enough of the lines that this task added or \
         changed. Add tests that run them and assert what they do, or remove code that the task \
         does not need."
            .to_owned(),
    ];
    for source in red {
        paragraphs.push(format!("## {}: {}", source.name, source.summary()));
        paragraphs.extend(failed_output(source));
        let lists = [
            ("No test ran these lines:", &source.uncovered),
            (
                "These lines were excluded from coverage with a comment or an attribute, so they \
                 count as not run:",
                &source.excluded,
            ),
            (
                "These changed files are absent from the report, so no test loads them:",
                &source.unreached,
            ),
        ];
        for (introduction, places) in lists {
            if !places.is_empty() {
                paragraphs.push(introduction.to_owned());
                paragraphs.push(bullets(places));
            }
        }
    }
    Finding::section("Coverage", &paragraphs)
}

fn for_reasoner(source: &SourceResult) -> Finding {
    let missed = [
        listed(&source.uncovered),
        listed(&source.excluded),
        listed(&source.unreached),
    ]
    .concat();
    let mut paragraphs = vec![format!(
        "{}. Not reached: {}",
        source.summary(),
        missed.join(", ")
    )];
    paragraphs.extend(failed_output(source));
    Finding::section(
        format!("Too few changed lines are tested ({})", source.name),
        &paragraphs,
    )
}

fn failed_output(source: &SourceResult) -> Option<String> {
    if let Some(output) = &source.output {
        return Some(format!(
            "No changed line ran. If tests should have reached them, the end of the coverage \
             command's output may say why:\n\n{}",
            fenced(output)
        ));
    }
    let output = source.failed_command.as_ref()?.output();
    if output.is_empty() {
        None
    } else {
        Some(fenced(&output))
    }
}

//! JUnit XML: a suite for each task, and a case for each criterion and gate.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use zurdo_checks::HintResult;
use zurdo_compiler::Plan;
use zurdo_engine::Error;
use zurdo_engine::check::CheckOutcome;
use zurdo_engine::gates::{Finding, FindingStatus, SweptTask};
use zurdo_engine::report::{CriterionReport, Report, TaskReport, Verdict};
use zurdo_engine::state::Status;
use zurdo_host::printable;

use super::wording;
use crate::terminal::layout::one_line;

/// For what belongs to no task. No task can be called so.
const GATES: &str = "gates";

struct Suite {
    name: String,
    cases: Vec<Case>,
}

struct Case {
    name: String,
    milliseconds: u64,
    outcome: Outcome,
}

enum Outcome {
    Passed,
    Failed { message: String, detail: String },
    Skipped(String),
}

pub(crate) fn of_report(report: &Report) -> String {
    let closing = Suite {
        name: GATES.to_owned(),
        cases: wording::closing_checks(report)
            .into_iter()
            .map(Case::of_gate)
            .collect(),
    };
    document(
        &report.title,
        report.tasks.iter().map(Suite::of_task).chain([closing]),
    )
}

pub(crate) fn of_check(plan: &Plan, checked: &CheckOutcome) -> String {
    let gates = wording::flattened(checked.findings_for_report());
    let gates = Suite {
        name: GATES.to_owned(),
        cases: gates.into_iter().map(Case::of_gate).collect(),
    };
    document(
        &plan.title,
        checked
            .tasks
            .iter()
            .map(|task| Suite::of_swept(plan, task))
            .chain([gates]),
    )
}

/// For a command that got as far as no verdict, which a CI page must not show as no tests.
pub(crate) fn of_failure(error: &Error) -> String {
    let outcome = Outcome::Failed {
        message: error.message.clone(),
        detail: error.help.clone(),
    };
    let cases = vec![Case {
        name: "zurdo can judge the PRD".to_owned(),
        milliseconds: 0,
        outcome,
    }];
    document(
        "zurdo",
        [Suite {
            name: GATES.to_owned(),
            cases,
        }]
        .into_iter(),
    )
}

impl Suite {
    fn of_task(task: &TaskReport) -> Self {
        let has_ended = task.status.is_passed() || task.status == Status::Failed;
        let case = |(number, criterion): (usize, &CriterionReport)| {
            let case = Case::of_criterion(
                number,
                &criterion.text,
                &criterion.results.iter().collect::<Vec<_>>(),
            );
            let outcome = match (criterion.verdict, case.outcome) {
                _ if !has_ended => {
                    Outcome::Skipped(format!("the task is {}", wording::status(task.status).1))
                }
                (Verdict::Failed, Outcome::Passed) => Outcome::failed("its hints were red"),
                (Verdict::Unsigned | Verdict::NotRun, _) => {
                    Outcome::Skipped(wording::verdict(criterion.verdict).1.to_owned())
                }
                (_, outcome) => outcome,
            };
            Case { outcome, ..case }
        };
        let mut cases: Vec<Case> = (1..).zip(&task.criteria).map(case).collect();
        cases.extend(
            wording::gates_of(task)
                .into_iter()
                .filter(|_| has_ended)
                .map(Case::of_gate),
        );
        if task.status == Status::Failed && !cases.iter().any(Case::has_failed) {
            let outcome = Outcome::failed(task.reason.as_deref().unwrap_or("the task failed"));
            cases.push(Case {
                name: "The task passes".to_owned(),
                milliseconds: 0,
                outcome,
            });
        }
        Self {
            name: task.id.clone(),
            cases,
        }
    }

    fn of_swept(plan: &Plan, swept: &SweptTask) -> Self {
        let task = plan.tasks().iter().find(|task| task.id == swept.id);
        let cases =
            (1..)
                .zip(task.iter().flat_map(|task| &task.criteria))
                .map(|(number, criterion)| {
                    let result_of = |hint| {
                        swept
                            .criteria_results
                            .iter()
                            .find(|it| it.hint == HintResult::name_of(hint))
                    };
                    let results: Vec<&HintResult> =
                        criterion.hints.iter().filter_map(result_of).collect();
                    let case = Case::of_criterion(number, &criterion.text, &results);
                    let skipped = match case.outcome {
                        Outcome::Failed { .. } if !criterion.temporary => return case,
                        _ if criterion.temporary || results.is_empty() => "temporary, so left out",
                        _ if results.iter().any(|result| result.is_manual()) => {
                            "for a person to judge"
                        }
                        _ => return case,
                    };
                    Case {
                        outcome: Outcome::Skipped(skipped.to_owned()),
                        ..case
                    }
                });
        Self {
            name: swept.id.to_string(),
            cases: cases.collect(),
        }
    }
}

impl Outcome {
    fn failed(message: &str) -> Self {
        Self::Failed {
            message: message.to_owned(),
            detail: String::new(),
        }
    }
}

impl Case {
    fn of_criterion(number: usize, text: &str, results: &[&HintResult]) -> Self {
        let red: Vec<Finding> = results
            .iter()
            .filter(|it| !it.passed)
            .map(|it| Finding::of_hint("", it))
            .collect();
        let detail: Vec<String> = red
            .iter()
            .map(|it| format!("{}\n{}", it.heading, it.text()))
            .collect();
        let failed = |first: &Finding| Outcome::Failed {
            message: first.heading.clone(),
            detail: detail.join("\n\n"),
        };
        Self {
            // With its number, since two criteria may say the same.
            name: format!("{number}. {text}"),
            milliseconds: results
                .iter()
                .map(|result| result.duration_ms)
                .fold(0, u64::saturating_add),
            outcome: red.first().map_or(Outcome::Passed, failed),
        }
    }

    fn of_gate(finding: Finding) -> Self {
        let outcome = match finding.status {
            FindingStatus::Passed => Outcome::Passed,
            FindingStatus::Skipped => Outcome::Skipped(one_line(&finding.heading)),
            FindingStatus::Failed => Outcome::Failed {
                detail: finding.text(),
                message: finding.heading,
            },
        };
        Self {
            name: finding.name,
            milliseconds: 0,
            outcome,
        }
    }

    fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed { .. })
    }

    fn write(&self, suite: &str, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let (name, time) = (one_line(&self.name), seconds([self]));
        let case = xml.create_element("testcase").with_attributes([
            ("name", &*name),
            ("classname", suite),
            ("time", &time),
        ]);
        match &self.outcome {
            Outcome::Passed => case.write_empty(),
            Outcome::Skipped(why) => case.write_inner_content(|xml| {
                xml.create_element("skipped")
                    .with_attribute(("message", why.as_str()))
                    .write_empty()
                    .map(drop)
            }),
            Outcome::Failed { message, detail } => case.write_inner_content(|xml| {
                let message = one_line(message);
                let failure = xml
                    .create_element("failure")
                    .with_attribute(("message", message.as_str()));
                failure
                    .write_text_content(BytesText::new(&printable(detail)))
                    .map(drop)
            }),
        }
        .map(drop)
    }
}

fn document(title: &str, suites: impl Iterator<Item = Suite>) -> String {
    let suites: Vec<Suite> = suites.filter(|suite| !suite.cases.is_empty()).collect();
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    let all: Vec<&Case> = suites.iter().flat_map(|suite| &suite.cases).collect();
    let written = xml
        .write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))
        .and_then(|()| {
            group(&mut xml, "testsuites", title, &all, |xml| {
                suites.iter().try_for_each(|suite| {
                    group(
                        xml,
                        "testsuite",
                        &suite.name,
                        &suite.cases.iter().collect::<Vec<_>>(),
                        |xml| {
                            suite
                                .cases
                                .iter()
                                .try_for_each(|case| case.write(&one_line(&suite.name), xml))
                        },
                    )
                })
            })
        });
    written.expect("writing to memory cannot fail");
    String::from_utf8_lossy(&xml.into_inner()).into_owned()
}

/// An element with the counts of `cases`.
fn group(
    xml: &mut Writer<Vec<u8>>,
    element: &str,
    name: &str,
    cases: &[&Case],
    content: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
) -> io::Result<()> {
    let skipped = cases
        .iter()
        .filter(|case| matches!(case.outcome, Outcome::Skipped(_)))
        .count();
    let attributes = [
        ("name", one_line(name)),
        ("tests", cases.len().to_string()),
        (
            "failures",
            cases
                .iter()
                .filter(|case| case.has_failed())
                .count()
                .to_string(),
        ),
        ("errors", "0".to_owned()),
        ("skipped", skipped.to_string()),
        ("time", seconds(cases.iter().copied())),
    ];
    let attributes = attributes
        .iter()
        .map(|(name, value)| (*name, value.as_str()));
    xml.create_element(element)
        .with_attributes(attributes)
        .write_inner_content(content)
        .map(drop)
}

fn seconds<'a>(cases: impl IntoIterator<Item = &'a Case>) -> String {
    format!(
        "{:.3}",
        cases
            .into_iter()
            .map(|case| case.milliseconds as f64)
            .sum::<f64>()
            / 1000.0
    )
}

//! JUnit XML: a suite for each task, and a case for each criterion and gate.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use zurdo_checks::HintResult;
use zurdo_compiler::{Criterion, Plan};
use zurdo_engine::check::CheckOutcome;
use zurdo_engine::gates::{Doubt, Finding, FindingStatus, SweptTask};
use zurdo_engine::report::{Report, TaskReport, Verdict};
use zurdo_engine::state::Status;
use zurdo_engine::{Compiled, Error};
use zurdo_host::printable;

use super::wording;
use crate::terminal::layout::one_line;

/// The suite for what belongs to no task. No task can be called so.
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
    let mut suites: Vec<Suite> = report.tasks.iter().map(Suite::of_task).collect();
    suites.push(Suite::of_gates(wording::closing_checks(report)));
    document(&report.title, suites)
}

pub(crate) fn of_check(plan: &Plan, checked: &CheckOutcome) -> String {
    document(&plan.title, suites_of_check(plan, checked))
}

/// Each suite's name starts with its PRD's, since two PRDs may have the same ids.
pub(crate) fn of_checks(all: &[(&Compiled, CheckOutcome)]) -> String {
    let mut suites = Vec::new();
    for (compiled, checked) in all {
        for mut suite in suites_of_check(&compiled.plan, checked) {
            suite.name = format!("{}: {}", compiled.prd.name(), suite.name);
            suites.push(suite);
        }
    }
    document("zurdo", suites)
}

fn suites_of_check(plan: &Plan, checked: &CheckOutcome) -> Vec<Suite> {
    let mut suites = Vec::new();
    for task in &checked.tasks {
        suites.push(Suite::of_swept(plan, task));
    }
    let gates = wording::flattened(checked.findings_for_report());
    let mut gates = Suite::of_gates(gates);
    for doubt in &checked.doubts {
        gates.cases.push(Case::of_doubt(doubt, "doubt", checked.ok));
    }
    suites.push(gates);
    suites
}

/// One failed case for a command that reached no verdict. A CI page would otherwise show no tests.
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
    let name = GATES.to_owned();
    document("zurdo", vec![Suite { name, cases }])
}

impl Suite {
    fn of_task(task: &TaskReport) -> Self {
        let has_ended = task.status.is_passed() || task.status == Status::Failed;
        let mut cases = Vec::new();
        for (number, criterion) in (1..).zip(&task.criteria) {
            let results: Vec<&HintResult> = criterion.results.iter().collect();
            let mut case = Case::of_criterion(number, &criterion.text, &results);
            if !has_ended {
                let (_, status) = wording::status(task.status);
                case.outcome = Outcome::Skipped(format!("the task is {status}"));
            } else if matches!(criterion.verdict, Verdict::Unsigned | Verdict::NotRun) {
                let (_, verdict) = wording::verdict(criterion.verdict);
                case.outcome = Outcome::Skipped(verdict.to_owned());
            } else if criterion.verdict == Verdict::Failed && !case.has_failed() {
                case.outcome = Outcome::failed("its hints were red");
            }
            cases.push(case);
        }
        if has_ended {
            for finding in wording::gates_of(task) {
                cases.push(Case::of_gate(finding));
            }
        }
        for report in &task.doubts {
            cases.push(Case::of_doubt(
                &report.doubt,
                &report.address,
                report.accepted,
            ));
        }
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
        let mut cases = Vec::new();
        if let Some(task) = plan.task(swept.id.as_str()) {
            for (number, criterion) in (1..).zip(&task.criteria) {
                cases.push(Case::of_swept(number, criterion, swept));
            }
        }
        Self {
            name: swept.id.to_string(),
            cases,
        }
    }

    fn of_gates(findings: Vec<Finding>) -> Self {
        Self {
            name: GATES.to_owned(),
            cases: findings.into_iter().map(Case::of_gate).collect(),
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
        let mut milliseconds: u64 = 0;
        let mut first_heading = None;
        let mut details = Vec::new();
        for result in results {
            milliseconds = milliseconds.saturating_add(result.duration_ms);
            if !result.passed {
                let finding = Finding::of_hint("", result);
                details.push(format!("{}\n{}", finding.heading, finding.text()));
                first_heading.get_or_insert(finding.heading);
            }
        }
        let outcome = match first_heading {
            Some(message) => Outcome::Failed {
                message,
                detail: details.join("\n\n"),
            },
            None => Outcome::Passed,
        };
        Self {
            // The name has the number, since two criteria may say the same.
            name: format!("{number}. {text}"),
            milliseconds,
            outcome,
        }
    }

    fn of_swept(number: usize, criterion: &Criterion, swept: &SweptTask) -> Self {
        let mut results = Vec::new();
        for hint in &criterion.hints {
            let name = HintResult::name_of(hint);
            results.extend(swept.criteria_results.iter().find(|it| it.hint == name));
        }
        let mut case = Self::of_criterion(number, &criterion.text, &results);
        if criterion.temporary || results.is_empty() {
            case.outcome = Outcome::Skipped("temporary, so left out".to_owned());
        } else if !case.has_failed() && results.iter().any(|result| result.is_manual()) {
            case.outcome = Outcome::Skipped("for a person to judge".to_owned());
        }
        case
    }

    fn of_gate(finding: Finding) -> Self {
        let outcome = match finding.status {
            FindingStatus::Passed => Outcome::Passed,
            FindingStatus::Skipped | FindingStatus::Doubt => {
                Outcome::Skipped(one_line(&finding.heading))
            }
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

    /// An open doubt fails, as the exit code does.
    fn of_doubt(doubt: &Doubt, label: &str, is_accepted: bool) -> Self {
        let finding = doubt.finding(label);
        let outcome = if is_accepted {
            Outcome::Passed
        } else {
            Outcome::Failed {
                detail: format!("{}\n{}", doubt.hunk, doubt.output),
                message: finding.heading,
            }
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
        let name = one_line(&self.name);
        let time = seconds(&[self]);
        let case = xml.create_element("testcase").with_attributes([
            ("name", &*name),
            ("classname", suite),
            ("time", &time),
        ]);
        match &self.outcome {
            Outcome::Passed => case.write_empty()?,
            Outcome::Skipped(why) => case.write_inner_content(|xml| write_skipped(why, xml))?,
            Outcome::Failed { message, detail } => {
                case.write_inner_content(|xml| write_failure(message, detail, xml))?
            }
        };
        Ok(())
    }
}

fn write_skipped(why: &str, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
    xml.create_element("skipped")
        .with_attribute(("message", why))
        .write_empty()?;
    Ok(())
}

fn write_failure(message: &str, detail: &str, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
    xml.create_element("failure")
        .with_attribute(("message", one_line(message).as_str()))
        .write_text_content(BytesText::new(&printable(detail)))?;
    Ok(())
}
fn document(title: &str, mut suites: Vec<Suite>) -> String {
    suites.retain(|suite| !suite.cases.is_empty());
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_document(title, &suites, &mut xml).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&xml.into_inner()).into_owned()
}

fn write_document(title: &str, suites: &[Suite], xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let cases: Vec<&Case> = suites.iter().flat_map(|suite| &suite.cases).collect();
    group(xml, "testsuites", title, &cases, |xml| {
        for suite in suites {
            write_suite(suite, xml)?;
        }
        Ok(())
    })
}

fn write_suite(suite: &Suite, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
    let cases: Vec<&Case> = suite.cases.iter().collect();
    group(xml, "testsuite", &suite.name, &cases, |xml| {
        for case in &cases {
            case.write(&one_line(&suite.name), xml)?;
        }
        Ok(())
    })
}

/// An element with the counts of `cases`.
fn group(
    xml: &mut Writer<Vec<u8>>,
    element: &str,
    name: &str,
    cases: &[&Case],
    content: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
) -> io::Result<()> {
    let mut failures = 0;
    let mut skipped = 0;
    for case in cases {
        match case.outcome {
            Outcome::Passed => {}
            Outcome::Failed { .. } => failures += 1,
            Outcome::Skipped(_) => skipped += 1,
        }
    }
    xml.create_element(element)
        .with_attribute(("name", one_line(name).as_str()))
        .with_attribute(("tests", cases.len().to_string().as_str()))
        .with_attribute(("failures", failures.to_string().as_str()))
        .with_attribute(("errors", "0"))
        .with_attribute(("skipped", skipped.to_string().as_str()))
        .with_attribute(("time", seconds(cases).as_str()))
        .write_inner_content(content)?;
    Ok(())
}

fn seconds(cases: &[&Case]) -> String {
    let milliseconds: f64 = cases.iter().map(|case| case.milliseconds as f64).sum();
    format!("{:.3}", milliseconds / 1000.0)
}

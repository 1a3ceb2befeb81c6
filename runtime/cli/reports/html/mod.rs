//! The report as one offline page. It has no script, and its policy forbids every request.

mod graph;
mod timeline;

use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::{Value, json};
use zurdo_engine::gates::Finding;
use zurdo_engine::report::diff::{Diff, FileDiff};
use zurdo_engine::report::{AttemptReport, CriterionReport, Report, Requirement, Sum, TaskReport};
use zurdo_engine::state::Status;
use zurdo_host::printable;

use super::wording;
use crate::terminal::layout::cut;
use crate::terminal::{figures, summary};

/// Browsers stay quick up to about here.
const DIFF_LINES: usize = 40_000;
const DIFF_LINES_OF_A_FILE: usize = 6_000;
const DIFF_COLUMNS: usize = 1_000;

const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("page.html")),
    ("charts.html", include_str!("charts.html")),
    ("evidence.html", include_str!("evidence.html")),
    ("style.css", include_str!("style.css")),
];

pub(crate) fn render(report: &Report, diff: Diff) -> String {
    let mut page = page(report, diff);
    make_printable(&mut page);
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    // Templates that are named `.html` escape every value.
    let added = TEMPLATES
        .into_iter()
        .try_for_each(|(name, source)| environment.add_template(name, source));
    added
        .and_then(|()| environment.get_template("page.html")?.render(Serde(&page)))
        .expect("the templates are valid")
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable(text),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}

fn page(report: &Report, diff: Diff) -> Value {
    let dearest = report
        .tasks
        .iter()
        .filter_map(|task| task.sum.cost_usd_est)
        .fold(0.0, f64::max);
    let models = report.model_usage.iter().map(|usage| {
        json!({"provider": usage.provider, "model": usage.model, "attempts": usage.iteration_count, "spent": spent(&usage.sum)})
    });
    json!({
        "title": report.title,
        "prd_path": report.prd_path,
        "prd_hash": report.prd_hash,
        "status": report.status,
        "status_name": wording::run_status(report.status),
        "started": wording::time(report.started_at),
        "generated": wording::time(report.generated_at),
        "version": env!("CARGO_PKG_VERSION"),
        "passed": report.totals.passed + report.totals.passed_pending_review,
        "attempts": wording::attempt_count(report),
        "time": figures::milliseconds(report.totals.wall_clock_ms),
        "spent": spent(&report.totals.sum),
        "log_fault": report.review_log_fault.as_deref().map(wording::log_fault),
        "tasks": report.tasks.iter().map(|it| task(it, dearest)).collect::<Value>(),
        "closing": findings(wording::closing_checks(report)),
        "diagnoses": wording::diagnoses(report),
        "lessons": wording::lessons(report),
        "doubts": wording::doubts(report),
        "evidence_changed": wording::EVIDENCE_CHANGED,
        "graph": graph::lay_out(&report.tasks),
        "timeline": timeline::lay_out(&report.tasks),
        "models": models.collect::<Value>(),
        "requirements": report.requirements.iter().map(|it| requirement(it, report)).collect::<Value>(),
        "diff": diff.map_or_else(|notice| json!({"notice": notice}), changes),
    })
}

fn spent(sum: &Sum) -> Value {
    json!({
        "usd": sum.cost_usd_est.unwrap_or_default(),
        "cost": figures::cost(sum),
        "tokens_in": wording::tokens(sum.tokens_in),
        "tokens_out": wording::tokens(sum.tokens_out),
        "premium_requests": sum.premium_requests,
    })
}

fn task(task: &TaskReport, dearest: f64) -> Value {
    let [_, _, attempts, time, criteria_passed, _] = summary::cells(task);
    let (mark, status_name) = wording::status(task.status);
    json!({
        "id": task.id,
        "title": task.title,
        "category": task.category,
        "status": task.status,
        "mark": mark,
        "status_name": status_name,
        "has_failed": task.status == Status::Failed,
        "remark": wording::remark(task),
        "depends_on": task.depends_on,
        "attempts": attempts,
        "time": time,
        "criteria_passed": criteria_passed,
        "spent": spent(&task.sum),
        "cost_share": task.sum.cost_usd_est.filter(|_| dearest > 0.0).map(|usd| (usd / dearest * 1000.0).round() / 10.0),
        "criteria": task.criteria.iter().map(|it| criterion(it, task)).collect::<Value>(),
        "gates": findings(wording::gates_of(task)),
        "flags": task.flags().map(|(what, paths)| json!({"what": what, "paths": paths})).collect::<Value>(),
        "iterations": task.iterations.iter().map(attempt).collect::<Value>(),
    })
}

fn criterion(criterion: &CriterionReport, task: &TaskReport) -> Value {
    let hint = |hint: &String| {
        let result = criterion.result_of(hint);
        json!({
            "text": hint,
            "reason": result.filter(|it| !it.passed).map(|it| it.reason()),
            "time": result.filter(|it| it.duration_ms >= 100).map(|it| figures::milliseconds(it.duration_ms)),
            "output": result.map(|it| it.output()),
            "is_changed": result.is_some_and(|it| it.evidence_modified == Some(true)),
        })
    };
    let (mark, verdict_name) = wording::verdict(criterion.verdict);
    json!({
        "address": criterion.address,
        "text": criterion.text,
        "verdict": criterion.verdict,
        "mark": mark,
        "verdict_name": verdict_name,
        "is_awaited": task.awaits(criterion),
        "hints": criterion.hints.iter().map(hint).collect::<Value>(),
        "sign_off": criterion.sign_off.as_ref().map(wording::sign_off),
    })
}

fn findings(findings: impl IntoIterator<Item = Finding>) -> Value {
    let describe =
        |it: Finding| json!({"passed": !it.is_red(), "heading": it.heading, "detail": it.text()});
    findings.into_iter().map(describe).collect()
}

fn attempt(attempt: &AttemptReport) -> Value {
    let failures = attempt
        .failed_criteria
        .iter()
        .map(|it| Finding::of_hint("", &it.result));
    json!({
        "number": attempt.attempt,
        "passed": attempt.passed,
        "model": attempt.model,
        "summary": attempt.summary,
        "time": figures::milliseconds(attempt.milliseconds()),
        "spent": spent(&attempt.sum),
        "failures": findings(failures),
    })
}

fn requirement(requirement: &Requirement, report: &Report) -> Value {
    let proofs = requirement.criteria.iter();
    json!({
        "id": requirement.id,
        "text": requirement.text,
        "proven": requirement.proven,
        "task": report.tasks.iter().position(|task| task.id == requirement.task_id),
        "proofs": proofs.map(|it| json!({"text": it.text, "verdict": it.verdict, "mark": wording::verdict(it.verdict).0})).collect::<Value>(),
    })
}

fn changes(files: Vec<FileDiff>) -> Value {
    let (added, removed) = files.iter().fold((0, 0), |(added, removed), it| {
        (added + it.added, removed + it.removed)
    });
    let mut room = DIFF_LINES;
    let shown = files.into_iter().map(|mut file| {
        let left_out = file
            .lines
            .drain(file.lines.len().min(room).min(DIFF_LINES_OF_A_FILE)..)
            .count();
        room -= file.lines.len();
        file.lines
            .iter_mut()
            .for_each(|line| line.text = cut(&line.text, DIFF_COLUMNS));
        json!({"file": file, "left_out": left_out})
    });
    json!({"added": added, "removed": removed, "files": shown.collect::<Value>()})
}

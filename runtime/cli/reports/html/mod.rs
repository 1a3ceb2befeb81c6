//! The report as one offline page. It has no script, and its policy forbids every request.

pub(crate) mod changes;
mod graph;
mod timeline;

use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::{Value, json};
use zurdo_checks::HintResult;
use zurdo_engine::gates::Finding;
use zurdo_engine::report::{
    AttemptReport, CriterionReport, DoubtReport, Report, Requirement, Sum, TaskReport,
};
use zurdo_engine::state::Status;
use zurdo_host::printable;

use super::wording;
use crate::terminal::{figures, summary};

const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("page.html")),
    ("charts.html", include_str!("charts.html")),
    ("evidence.html", include_str!("evidence.html")),
    ("style.css", include_str!("style.css")),
];

pub(crate) fn render(report: &Report, changes: Value) -> String {
    let mut page = page(report, changes);
    make_printable(&mut page);
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    // Templates that are named `.html` escape every value.
    for (name, source) in TEMPLATES {
        environment
            .add_template(name, source)
            .expect("the templates are valid");
    }
    environment
        .get_template("page.html")
        .and_then(|template| template.render(Serde(&page)))
        .expect("the templates are valid")
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable(text),
        Value::Array(items) => {
            for item in items {
                make_printable(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                make_printable(field);
            }
        }
        _ => {}
    }
}

fn page(report: &Report, changes: Value) -> Value {
    let dearest = report
        .tasks
        .iter()
        .filter_map(|task| task.sum.cost_usd_est)
        .fold(0.0, f64::max);
    let tasks: Value = report.tasks.iter().map(|it| task(it, dearest)).collect();
    let mut models = Vec::new();
    for usage in &report.model_usage {
        models.push(json!({
            "provider": usage.provider,
            "model": usage.model,
            "attempts": usage.iteration_count,
            "spent": spent(&usage.sum),
        }));
    }
    let mut requirements = Vec::new();
    for item in &report.requirements {
        requirements.push(requirement(item, report));
    }

    json!({
            "title": report.title,
            "prd_path": report.prd_path,
            "prd_hash": report.prd_hash,
            "status": report.status,
            "status_name": wording::run_status(report.status),
            "started": wording::time(report.started_at),
            "generated": wording::time(report.generated_at),
            "version": env!("CARGO_PKG_VERSION"),
            "passed": wording::passed_count(report),
            "attempts": wording::attempt_count(report),
            "time": figures::milliseconds(report.totals.wall_clock_ms),
            "spent": spent(&report.totals.sum),
            "log_fault": report.review_log_fault.as_deref().map(wording::log_fault),
            "tasks": tasks,
            "closing": findings(wording::closing_checks(report)),
            "diagnoses": wording::diagnoses(report),
            "lessons": wording::lessons(report),
            "caveats": wording::caveats(report),
            "evidence_changed": wording::EVIDENCE_CHANGED,
            "graph": graph::lay_out(&report.tasks),
            "timeline": timeline::lay_out(&report.tasks),
            "models": models,
            "requirements": requirements,
            "changes": changes,
            "other_costs": summary::other_costs(report, &report.tasks),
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
    let (mark, status_name, status) = wording::standing(task);
    let cost_share = match task.sum.cost_usd_est {
        Some(usd) if dearest > 0.0 => Some((usd / dearest * 1000.0).round() / 10.0),
        _ => None,
    };
    let criteria: Value = task.criteria.iter().map(|it| criterion(it, task)).collect();
    let mut flags = Vec::new();
    for (what, paths) in task.flags() {
        flags.push(json!({"what": what, "paths": paths}));
    }
    json!({
        "id": task.id,
        "title": task.title,
        "category": task.category,
        "status": status,
        "mark": mark,
        "status_name": status_name,
        "has_failed": status == Status::Failed,
        "remark": wording::remark(task),
        "depends_on": task.depends_on,
        "attempts": attempts,
        "time": time,
        "criteria_passed": criteria_passed,
        "spent": spent(&task.sum),
        "cost_share": cost_share,
        "criteria": criteria,
        "gates": findings(wording::gates_of(task)),
        "doubts": task.doubts.iter().map(doubt).collect::<Value>(),
        "flags": flags,
        "iterations": task.iterations.iter().map(attempt).collect::<Value>(),
    })
}

fn doubt(report: &DoubtReport) -> Value {
    let doubt = &report.doubt;
    let mut hunk = Vec::new();
    for line in doubt.hunk.lines() {
        let (kind, text) = match line.split_at_checked(1) {
            _ if line.starts_with("--- a/") => continue,
            _ if line.starts_with("+++ b/") => ("heading", &line["+++ b/".len()..]),
            Some(("+", text)) => ("added", text),
            Some(("-", text)) => ("removed", text),
            Some((" ", text)) => ("context", text),
            _ => ("heading", line),
        };
        hunk.push(json!({"kind": kind, "text": text}));
    }
    json!({
        "address": report.address,
        "kind": doubt.kind,
        "place": doubt.place(),
        "sentence": doubt.sentence,
        "claim": doubt.explanation,
        "hunk": hunk,
        "output": doubt.output,
        "sign_off": report.sign_off.as_ref().map(wording::sign_off),
    })
}

fn criterion(criterion: &CriterionReport, task: &TaskReport) -> Value {
    let mut hints = Vec::new();
    for text in &criterion.hints {
        hints.push(hint(text, criterion.result_of(text)));
    }
    let (mark, verdict_name) = wording::verdict(criterion.verdict);
    json!({
        "address": criterion.address,
        "text": criterion.text,
        "verdict": criterion.verdict,
        "mark": mark,
        "verdict_name": verdict_name,
        "is_awaited": task.awaits(criterion),
        "hints": hints,
        "sign_off": criterion.sign_off.as_ref().map(wording::sign_off),
    })
}

fn hint(text: &str, result: Option<&HintResult>) -> Value {
    let failed = result.filter(|it| !it.passed);
    let slow = result.filter(|it| it.duration_ms >= 100);
    json!({
        "text": text,
        "reason": failed.map(HintResult::reason),
        "time": slow.map(|it| figures::milliseconds(it.duration_ms)),
        "output": result.map(HintResult::output),
        "is_changed": result.is_some_and(|it| it.evidence_modified == Some(true)),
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
        "model": wording::agent(attempt),
        "summary": attempt.summary,
        "time": figures::milliseconds(attempt.milliseconds()),
        "spent": spent(&attempt.sum),
        "failures": findings(failures),
    })
}

fn requirement(requirement: &Requirement, report: &Report) -> Value {
    let mut proofs = Vec::new();
    for criterion in &requirement.criteria {
        let (mark, _) = wording::verdict(criterion.verdict);
        proofs.push(json!({"text": criterion.text, "verdict": criterion.verdict, "mark": mark}));
    }
    json!({
            "id": requirement.id,
            "text": requirement.text,
            "proven": requirement.proven,
            "task": report.tasks.iter().position(|task| task.id == requirement.task_id),
            "proofs": proofs,
    })
}

//! The description of a pull request: why, what each task did, and how that was proved.

use zurdo_engine::report::diff::FileDiff;
use zurdo_engine::report::{Changes, CriterionReport, Report, TaskReport, Verdict};
use zurdo_engine::state::Status;
use zurdo_host::{first_bytes, printable};

use super::markdown;
use super::markup::{code, text, with_code_spans, within};
use super::wording;
use crate::terminal::figures::{self, counted};

/// GitHub takes 65,536 characters.
const MAX_BYTES: usize = 65_000;
const CONTEXT_BYTES: usize = 4_000;
const OPEN_POINTS_BYTES: usize = 15_000;
const CLAIM_BYTES: usize = 600;
const FILES_LISTED: usize = 12;

/// `changes` is `None` where the tasks' changes are not known, as outside git.
pub(crate) fn render(report: &Report, changes: Option<&Changes>) -> String {
    let mut start = vec![format!("## {}", text(&report.title)), verdict(report)];
    start.extend(report.context.as_deref().map(context));
    let open = within(open_points(report), OPEN_POINTS_BYTES);
    if !open.is_empty() {
        start.push(format!("### Still open\n\n{open}"));
    }
    let start = start.join("\n\n");
    let end = ending(report);

    let room = MAX_BYTES.saturating_sub(start.len() + end.len());
    let mut whole = Vec::new();
    let mut brief = Vec::new();
    for task in &report.tasks {
        let files = changes.and_then(|it| it.files(Some(&task.id)).ok()?.ok());
        // It is among the open points, and there is nothing more to say of it.
        if task.status == Status::Pending && files.as_ref().is_none_or(Vec::is_empty) {
            continue;
        }
        whole.push(in_full(task, files.as_deref()));
        brief.push(format!("- {}", in_brief(task, files.as_deref())));
    }
    let mut tasks = whole.join("\n\n");
    if tasks.len() > room {
        tasks = format!(
            "### Tasks\n\n{}",
            within(brief, room - 200).replace("\n\n- ", "\n- ")
        );
    }
    format!("{start}\n\n{tasks}\n\n{end}")
}

fn verdict(report: &Report) -> String {
    let status = wording::run_status(report.status);
    format!("**{status}** · {}", wording::tasks_passed(report))
}

/// Lists and code keep their form. Anything else in it is shown as written.
fn context(source: &str) -> String {
    let kept = first_bytes(source, CONTEXT_BYTES);
    let mut lines = Vec::new();
    let mut is_in_fence = false;
    for line in printable(kept).lines() {
        if line.trim_start().starts_with("```") {
            is_in_fence = !is_in_fence;
            lines.push(String::new());
        } else if is_in_fence {
            lines.push(format!("    {line}"));
        } else {
            lines.push(with_code_spans(line));
        }
    }
    if kept.len() < source.len() {
        lines.push("…".to_owned());
    }
    lines.join("\n")
}

fn open_points(report: &Report) -> Vec<String> {
    let mut points = Vec::new();
    points.extend(report.review_log_fault.as_deref().map(wording::log_fault));
    for task in &report.tasks {
        if !task.has_passed() {
            let (mark, status, _) = wording::standing(task);
            let remark = wording::remark(task).unwrap_or(format!("It is {status}."));
            points.push(format!("{mark} {} {}", code(&task.id), text(&remark)));
        }
        for criterion in task.criteria.iter().filter(|it| task.awaits(it)) {
            let address = code(&criterion.address);
            let words = with_code_spans(&criterion.text);
            points.push(format!("? {address} {words} — **nobody has signed this**"));
        }
        points.extend(task.open_doubts().map(markdown::doubt));
    }
    for finding in wording::closing_checks(report) {
        if finding.is_red() {
            points.push(markdown::finding(&finding));
        }
    }
    points
}

fn in_brief(task: &TaskReport, files: Option<&[FileDiff]>) -> String {
    let (mark, _, _) = wording::standing(task);
    let mut line = format!(
        "{mark} {} ({})",
        with_code_spans(&task.title),
        code(&task.id)
    );
    if let Some(files) = files {
        line += &format!(": {}", diffstat(files));
    }
    line
}

fn in_full(task: &TaskReport, files: Option<&[FileDiff]>) -> String {
    let (mark, status, _) = wording::standing(task);
    let mut facts = vec![code(&task.id), status.to_owned()];
    facts.extend(files.map(diffstat));
    if task.passed_at_preflight {
        facts.push("it needed no attempt".to_owned());
    }
    let title = with_code_spans(&task.title);
    let mut blocks = vec![format!("### {mark} {title}"), facts.join(" · ")];
    if let Some(claim) = &task.claim {
        let claim = text(claim);
        let end = zurdo_host::last_bytes(&claim, CLAIM_BYTES);
        // A cut must not leave what a backslash had escaped.
        let end = match end.split_once(' ') {
            Some((_, rest)) if end.len() < claim.len() => format!("… {rest}"),
            _ if end.len() < claim.len() => "…".to_owned(),
            _ => claim.clone(),
        };
        blocks.push(format!("> The agent claims: {end}"));
    }
    blocks.extend(files.filter(|it| !it.is_empty()).map(file_list));
    let mut proofs = vec!["Proof:\n".to_owned()];
    proofs.extend(task.criteria.iter().map(proof));
    for finding in wording::gates_of(task).iter().filter(|it| !it.is_doubt()) {
        let mark = if finding.is_red() { "✗" } else { "✓" };
        proofs.push(format!("- {mark} {}", with_code_spans(&finding.heading)));
    }
    for report in &task.doubts {
        if let Some(sign_off) = &report.sign_off {
            let doubt = format!("{} in {}", report.doubt.kind, code(&report.doubt.place()));
            proofs.push(format!(
                "- ✓ A doubt, {doubt}. {}",
                text(&wording::sign_off(sign_off))
            ));
        }
    }
    blocks.push(proofs.join("\n"));
    blocks.join("\n\n")
}

fn diffstat(files: &[FileDiff]) -> String {
    let added: usize = files.iter().map(|file| file.added).sum();
    let removed: usize = files.iter().map(|file| file.removed).sum();
    format!("{}, +{added} −{removed}", counted(files.len(), "file"))
}

fn file_list(files: &[FileDiff]) -> String {
    let mut lines = Vec::new();
    for file in files.iter().take(FILES_LISTED) {
        let (path, change) = (code(&file.path), text(&file.change));
        lines.push(format!(
            "- {path} {change}, +{} −{}",
            file.added, file.removed
        ));
    }
    if files.len() > FILES_LISTED {
        lines.push(format!("- and {} more", files.len() - FILES_LISTED));
    }
    lines.join("\n")
}

fn proof(criterion: &CriterionReport) -> String {
    let (mark, _) = wording::verdict(criterion.verdict);
    let mut means: Vec<String> = criterion.results.iter().map(|it| code(&it.hint)).collect();
    match (&criterion.sign_off, criterion.verdict) {
        (Some(sign_off), _) => means.push(text(&wording::sign_off(sign_off))),
        (None, Verdict::Unsigned) => means.push("for a person to judge".to_owned()),
        (None, Verdict::NotRun) => means.push("not checked".to_owned()),
        _ => {}
    }
    let words = with_code_spans(&criterion.text);
    format!("- {mark} {words} — {}", means.join(", "))
}

fn ending(report: &Report) -> String {
    let mut lines = Vec::new();
    for finding in wording::closing_checks(report) {
        if !finding.is_red() {
            lines.push(markdown::finding(&finding));
        }
    }
    for caveat in wording::caveats(report) {
        lines.push(format!("! {}", text(&caveat)));
    }
    let mut facts = vec![format!(
        "zurdo ran every automated check of {}",
        code(&report.prd_path)
    )];
    facts.extend(
        report
            .base_commit
            .as_ref()
            .map(|id| format!("base commit {}", text(id))),
    );
    facts.push(counted(wording::attempt_count(report), "attempt"));
    facts.extend(
        figures::spending(&report.totals.sum)
            .iter()
            .map(|it| text(it)),
    );
    let closing = within(lines, CONTEXT_BYTES);
    format!("---\n\n{closing}\n\n{}", facts.join(" · "))
}

//! What `zurdo status` prints.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use zurdo_engine::state::Status;
use zurdo_engine::status::{Overview, Phase, TaskRow};

use super::figures::{self, counted};
use super::layout::{LOG_WIDTH, cut, hanging, one_line};
use super::progress::status_word;
use super::{BOLD, DIM, RED, YELLOW};

pub(crate) fn render(run: &Overview, width: Option<usize>) -> String {
    let mut lines = vec![hanging("", &heading(run), width)];
    if let Some(activity) = &run.activity {
        let doing = doing(activity.phase, activity.detail.as_deref(), activity.until);
        lines.push(hanging(
            "  ",
            &format!("{doing}, for {}", since(activity.since)),
            width,
        ));
    }
    if !run.tasks.is_empty() {
        lines.push(String::new());
    }
    let widest = run.tasks.iter().map(|task| task.id.len()).max();
    for task in &run.tasks {
        lines.extend(rows(task, run, widest.unwrap_or(0), width));
    }

    let passed = run.tasks.iter().filter(|it| it.status.is_passed()).count();
    let mut totals = format!("\n{passed} of {} passed", counted(run.tasks.len(), "task"));
    totals += &match (run.cost_usd_est, run.partial) {
        (Some(usd), false) => format!(" · {}", figures::dollars(usd)),
        (Some(usd), true) => format!(" · at least {}", figures::dollars(usd)),
        (None, true) => " · cost unknown".to_owned(),
        (None, false) => String::new(),
    };
    let providers = BTreeSet::from_iter(run.tasks.iter().filter_map(|it| it.provider.as_ref()));
    if let [only] = Vec::from_iter(providers)[..] {
        totals += &format!(" · with {}", one_line(only));
    }
    lines.push(totals);
    if !run.needs_a_person.is_empty() {
        lines.push(format!("\n{BOLD}Needs a person{BOLD:#}"));
    }
    for need in &run.needs_a_person {
        let text = format!(
            "{} {}",
            need.task_id.as_deref().unwrap_or_default(),
            need.what
        );
        lines.push(hanging(
            &format!("  {YELLOW}!{YELLOW:#} "),
            &one_line(&text),
            width,
        ));
    }
    lines.join("\n")
}

fn heading(run: &Overview) -> String {
    let state = match (run.pid, run.exit_code) {
        (Some(pid), _) => format!("is running (pid {pid})"),
        _ if run.running => "is running".to_owned(),
        _ if run.died => format!("is not running: {RED}its run died{RED:#}"),
        (_, Some(code)) => format!("is not running; its last run ended with exit {code}"),
        _ => "is not running".to_owned(),
    };
    format!("{BOLD}{}{BOLD:#} {state}", one_line(&run.prd_path))
}

fn rows(task: &TaskRow, run: &Overview, widest: usize, width: Option<usize>) -> Vec<String> {
    let id = one_line(&task.id);
    let mut row = format!("  {id:widest$}  {}", status_word(task.status));
    let (Some(phase), Some(start)) = (task.phase, task.since) else {
        if task.status == Status::InProgress && !run.running {
            row += ", and stopped";
        } else if let (Status::Pending, Some(note)) = (task.status, &task.sent_back) {
            row += &format!(", sent back: {}", one_line(note));
            row = cut(&row, width.unwrap_or(LOG_WIDTH));
        } else if task.attempts > 0 {
            row += &format!(
                " {DIM}after {}{DIM:#}",
                counted(task.attempts as usize, "attempt")
            );
        }
        return vec![row + &agent(task, run) + &place(task)];
    };
    if let (Some(attempt), Some(of)) = (task.attempt, task.max_attempts) {
        row += &format!(", attempt {attempt} of {of}");
    }
    let doing = doing(phase, task.detail.as_deref(), task.until);
    let mut rows = vec![row + &agent(task, run) + &place(task)];
    rows.push(hanging(
        "      ",
        &format!("{doing}, for {}", since(start)),
        width,
    ));
    if let Some(step) = &task.step {
        let line = cut(
            &format!("      │ {}", one_line(step)),
            width.unwrap_or(LOG_WIDTH),
        );
        rows.push(format!("{DIM}{line}{DIM:#}"));
    }
    rows
}

/// Names the task's provider, in a run that has had more than one.
fn agent(task: &TaskRow, run: &Overview) -> String {
    let Some(provider) = &task.provider else {
        return String::new();
    };
    let mut all = run.tasks.iter().filter_map(|it| it.provider.as_ref());
    if all.all(|other| other == provider) {
        return String::new();
    }
    format!(" {DIM}({}){DIM:#}", one_line(provider))
}

fn place(task: &TaskRow) -> String {
    match &task.worker {
        Some(worker) => format!(" {DIM}on {}{DIM:#}", one_line(worker)),
        None => String::new(),
    }
}

fn doing(phase: Phase, detail: Option<&str>, until: Option<Timestamp>) -> String {
    let detail = cut(&one_line(detail.unwrap_or_default()), LOG_WIDTH);
    match (phase, until) {
        (Phase::Agent, _) => "the agent is working".to_owned(),
        (Phase::Check, _) if detail.is_empty() => "checking".to_owned(),
        (Phase::Check, _) => format!("checking [{detail}]"),
        (Phase::Gate, _) => format!("in the gate: {detail}"),
        (Phase::Waiting, Some(until)) => {
            let time = figures::local_time(until, "%a %H:%M:%S");
            format!("waiting until {time} ({detail})")
        }
        _ => detail,
    }
}

fn since(start: Timestamp) -> String {
    let time = Duration::try_from(start.duration_until(Timestamp::now()));
    figures::whole_seconds(time.unwrap_or_default())
}

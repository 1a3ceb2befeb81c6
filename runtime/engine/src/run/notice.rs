//! What the journal and the hook hear of a run's end.

use zurdo_host::{Interrupts, counted, first_bytes, printable};

use crate::advice::Hook;
use crate::model::{Events, Totals};
use crate::report::Report;
use crate::state::{ConfigGuard, journal};
use crate::{Cause, Error, Observer, Prd, Project, Result, RunEvent};

const REASON_BYTES: usize = 300;

/// `stopped_by` is what cut the run short, and `result` is its verdict.
pub(super) fn of_run(report: &Report, stopped_by: Option<Cause>, result: &Result<()>) -> RunEvent {
    let passed = report.tasks.iter().filter(|task| task.has_passed()).count();
    let tasks = counted(report.tasks.len(), "task");
    let mut summary = format!("zurdo {}: {passed} of {tasks} passed", report.prd_path);
    if let Some(usd) = report.totals.sum.cost_usd_est {
        summary += &format!(", ${usd:.2}");
    }
    if let Err(error) = result {
        summary += &format!("; {}", reason(error));
    }
    RunEvent::RunEnded {
        totals: Box::new(report.totals.clone()),
        stopped_by,
        exit_code: result.as_ref().err().map_or(0, |it| it.cause.exit_code()),
        summary: one_line(&summary),
    }
}

/// Tells `hooks.on_event` that a run of `prd` has ended before its first task.
pub fn tell_of_refusal(project: &Project, prd: &Prd, error: &Error, observer: &dyn Observer) {
    let Some((bytes, mut layers)) = ConfigGuard::trusted_config(project) else {
        return;
    };
    let mut compiler = project.with_layers(layers.clone()).compiler();
    compiler.set_config(Some(&bytes));
    // The refusal may be for a mistake in a layer, and those under it may still name the hook.
    while compiler.config().config.is_none() && layers.pop().is_some() {
        compiler.set_layers(layers.clone());
    }
    let config = compiler.config().config.unwrap_or_default();
    let interrupts = Interrupts::default();
    let summary = format!("zurdo {}: not started; {}", prd.name(), reason(error));
    let event = RunEvent::RunEnded {
        totals: Box::<Totals>::default(),
        stopped_by: Some(error.cause),
        exit_code: error.cause.exit_code(),
        summary: one_line(&summary),
    };
    if let Some(hook) = Hook::new(&config, prd, project.workspace(), &interrupts)
        && let Some(entry) = journal::entry(&event)
    {
        hook.tell(entry, &Events::new(observer, None));
    }
}

fn reason(error: &Error) -> String {
    let message = printable(&error.message);
    let first_line = message.lines().next().unwrap_or_default();
    let start = first_bytes(first_line.trim_end_matches(':'), REASON_BYTES);
    format!("exit {}: {start}", error.cause.exit_code())
}

fn one_line(text: &str) -> String {
    Vec::from_iter(printable(text).split_whitespace()).join(" ")
}

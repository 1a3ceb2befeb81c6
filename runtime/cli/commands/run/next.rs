//! The command that a person would type after a run.

use zurdo_engine::run::Outcome;
use zurdo_engine::state::RunStatus;
use zurdo_engine::{Cause, Compiled, Prd};

use super::Run;
use crate::commands::Context;
use crate::terminal::summary;

pub(super) fn command(
    run: &Run,
    context: &Context,
    compiled: &Compiled,
    outcome: &Outcome,
) -> String {
    let prd = compiled.prd.argument();
    let mut all = Vec::new();
    for path in &run.prds {
        all.push(Prd::locate(&context.project, path).argument());
    }
    let all = all.join(" ");
    let mut tasks = String::new();
    for id in &run.tasks {
        tasks += &format!(" --task {id}");
    }
    let flags = lasting_flags(run, context);

    let report = &outcome.report;
    let Err(error) = &outcome.result else {
        return if report.status == RunStatus::PassedPendingReview {
            format!("zurdo review {prd}")
        } else if !report.tasks.iter().all(|task| task.status.is_passed()) {
            format!("zurdo run {all}{flags} --resume")
        } else if context.project.is_in_git() {
            format!("zurdo diff {prd} --stat")
        } else {
            format!("zurdo report {prd}")
        };
    };
    let has_regressed = match &report.final_sweep {
        Some(sweep) => {
            !sweep.tasks_at_fault.is_empty() || sweep.failures.iter().any(|it| it.task_id.is_some())
        }
        None => false,
    };
    let mut needs_healing = false;
    let mut is_halted = false;
    for task in &report.tasks {
        needs_healing |= summary::needs_healing(report, task);
        is_halted |= summary::is_halted(report, task);
    }
    let retry = format!("zurdo run {all}{tasks}{flags} --retry-failed");
    match error.cause {
        Cause::LeftBroken => format!("mend that, then {retry}"),
        Cause::TasksFailed if needs_healing => format!("zurdo heal {prd}"),
        Cause::TasksFailed if is_halted => {
            format!("mend what the reasoner found, then {retry}")
        }
        Cause::TasksFailed => retry,
        Cause::WorkerFailed => {
            format!("mend the worker, then zurdo run {all}{tasks}{flags} --resume")
        }
        Cause::DoubtsOpen => format!("zurdo review {prd}"),
        Cause::SweepFailed if has_regressed => format!("zurdo run {all}{flags} --retry-failed"),
        _ => format!("zurdo run {all}{tasks}{flags} --resume"),
    }
}

/// The flags that a run needs again when it goes on.
fn lasting_flags(run: &Run, context: &Context) -> String {
    let mut flags = String::new();
    if let Some(jobs) = run.jobs {
        flags += &format!(" --jobs {jobs}");
    }
    if run.clean_room {
        flags += " --clean-room";
    }
    if run.commit {
        flags += " --commit";
    }
    if let Some(name) = &run.provider {
        flags += &format!(" --provider {}", shlex::try_quote(name).unwrap_or_default());
    }
    for setting in &context.global.settings {
        let text = String::from_utf8_lossy(setting.content.as_deref().unwrap_or_default());
        let text = text.replacen(" = ", "=", 1);
        flags += &format!(" --config {}", shlex::try_quote(&text).unwrap_or_default());
    }
    if run.sandbox {
        flags += " --sandbox";
    }
    if let Some(folder) = &run.hidden {
        let folder = folder.to_string_lossy();
        flags += &format!(
            " --hidden {}",
            shlex::try_quote(&folder).unwrap_or_default()
        );
    }

    flags
}

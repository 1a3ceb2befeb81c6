//! As much of pre-flight as can be told by reading.

use zurdo_compiler::Task;

use crate::agent::find_cli;
use crate::model::{Events, Violation};
use crate::run::reconcile::reconcile;
use crate::run::{Options, baseline};
use crate::state::{ConfigGuard, Ledger, Locks, Mirror, Outline, RunRecord, StateFolder};
use crate::worktree::{Copies, Watch, list_violations};
use crate::{Cause, Compiled, Error, Project, Result};

/// The record that the run would start from, and notes on how it comes about.
pub(super) fn foresee(
    project: &Project,
    compiled: &Compiled,
    options: &Options,
    reset: bool,
    tasks: &[&Task],
    events: &Events,
) -> Result<(RunRecord, Vec<String>)> {
    let config = &compiled.plan.config;
    let folder = StateFolder::of(project, &compiled.prd);
    if Locks::of(project).is_running(&folder) {
        let message = "another zurdo is running this PRD";
        return Err(Error::new(Cause::LockHeld, message, "wait for it to end"));
    }

    let mirror = Mirror::of(project, &folder);
    // The run would first put back the state that was deleted while the last one lay unfinished.
    let source = if mirror.is_left() && !folder.has_run() {
        mirror.as_folder()
    } else {
        folder.clone()
    };
    let earlier = if reset { None } else { source.read_record()? };
    let outline = Outline::new(&compiled.plan, &compiled.prd_hash());
    let state = reconcile(earlier, &source, &mirror, &outline, &compiled.prd, options)?;
    if !options.accept_changes {
        ConfigGuard::require_same_gates(project, compiled)?;
    }
    let tree = baseline::open_tree(
        project,
        project.workspace().clone(),
        &folder,
        config,
        events,
    )?;
    if options.is_parallel(config) {
        Copies::require_support(&tree)?;
    }

    let mut notes = Vec::new();
    if state.is_resumed {
        notes.push("The earlier run would be resumed.".to_owned());
    } else if source.has_run() {
        notes.push("The earlier run would be archived.".to_owned());
    }
    if let Some(edit) = &state.edit {
        notes.push(format!("The changes to the plan would be accepted:{edit}"));
    }
    let mut resumed = Vec::new();
    if !options.accept_frozen {
        for task in tasks {
            let record = state.record.task(task.id.as_str());
            if record.is_some_and(|it| it.is_unfinished_in_place()) {
                resumed.push(task.id.as_str());
            }
        }
    }
    let violations = unrestored(project, &folder, &resumed);
    if !violations.is_empty() {
        let files = list_violations(&violations);
        if !options.accept_frozen {
            let message = format!("frozen files are not as they were before the last run:{files}");
            let help = "put them back as they were, or keep them with `--accept-frozen`";
            return Err(Error::new(Cause::FrozenUnrestored, message, help));
        }
        notes.push(format!(
            "The changes to frozen files would be accepted:{files}"
        ));
    }

    // Prompts are worth reading on a machine that has no agent, so this only warns.
    for provider in compiled.plan.providers_of(tasks.iter().copied()) {
        if let Err(error) = find_cli(config, provider, project.workspace()) {
            events.warn(
                format!("the run would stop, since {}", error.message),
                error.help,
            );
        }
    }
    Ok((state.record, notes))
}

/// The frozen files that earlier runs left changed, but for those that a `resumed` task may undo.
fn unrestored(project: &Project, folder: &StateFolder, resumed: &[&str]) -> Vec<Violation> {
    let running = Locks::of(project).others_running(folder);
    let mut violations = Vec::new();
    for (_, entry) in Ledger::of(project).entries::<Watch>() {
        let Some(mut entry) = entry else {
            continue;
        };
        let is_resumed = entry
            .task_id
            .as_deref()
            .is_some_and(|id| resumed.contains(&id));
        let goes_on = is_resumed && entry.is_settled && entry.slug == folder.slug();
        if !goes_on && !running.contains(&entry.slug) {
            violations.extend(entry.watch.inspect(project.root()));
        }
    }
    violations
}

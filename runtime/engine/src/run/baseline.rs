//! The tree as it was when the run began.

use jiff::Timestamp;
use zurdo_compiler::Config;
use zurdo_host::Workspace;
use zurdo_host::git::{Git, Snapshots, TreeId};

use super::Options;
use crate::gates::coverage;
use crate::model::{Events, Status, TaskRecord, Transition};
use crate::project::globs::Scope;
use crate::state::{Baseline, RunRecord, StateFolder};
use crate::worktree::Worktree;
use crate::{Cause, Error, Project, Result};

/// The user's tree. Outside git it has no snapshots, which only the coverage gate needs.
pub(super) fn open_tree(
    project: &Project,
    workspace: Workspace,
    folder: &StateFolder,
    config: &Config,
    events: &Events,
) -> Result<Worktree> {
    let needs_git = coverage::enabled(config).is_some();
    if !project.is_in_git() {
        if needs_git {
            return Err(coverage::needs_git("this folder is in no git work tree"));
        }
        return Ok(Worktree::new(workspace, None));
    }
    if let Err(error) = Git::of(&workspace).line(&["rev-parse", "--git-dir"]) {
        if needs_git {
            return Err(coverage::needs_git(&error.to_string()));
        }
        let help = "the run goes on without patches and reviewer flags; make `git status` work \
                    here to have them";
        events.warn(error.to_string(), help);
        return Ok(Worktree::new(workspace, None));
    }
    let store = project.snapshot_store();
    let index = store.join(format!("{}.index", folder.slug()));
    let snapshots = Snapshots::new(&workspace, &store, index);
    Ok(Worktree::new(workspace, Some(snapshots)))
}

/// Fills in what an earlier run's `baseline` lacks from the tree as it is now, and brings `record`
/// into line with the snapshots that still exist.
pub(super) fn establish(
    tree: &Worktree,
    baseline: &mut Baseline,
    record: &mut RunRecord,
    config: &Config,
    options: &Options,
) -> Result<()> {
    if let Some(snapshots) = &tree.snapshots {
        snapshots.store().remove_empty_objects();
        baseline
            .ignored
            .extend(tree.git().ignored().map_err(Error::without_baseline)?);
        snapshots.leave_out(&baseline.ignored);
    }
    let now = tree.restart_verdicts()?;

    let mut transitions = Vec::new();
    for (id, task) in record.tasks() {
        let mut add = |transition| transitions.push((id.clone(), transition));
        if let Some(transition) = recover_work(tree, baseline, id, task, config)? {
            add(transition);
        }
        add(Transition::WorkCutOff(now.clone()));
        if task.ignore_rules.is_some() && options.accept_frozen {
            add(Transition::IgnoreRulesSet(None));
        }
    }
    for (id, transition) in transitions {
        record.transition(&id, transition);
    }

    if !baseline
        .run_tree
        .as_ref()
        .is_some_and(|it| tree.has_snapshot(it))
    {
        start_at(baseline, now, &tree.git())?;
    }
    set_scopes(baseline, &tree.workspace, config, options);
    Ok(())
}

/// What has to change in an unfinished task's record for it to name only snapshots that exist.
fn recover_work(
    tree: &Worktree,
    baseline: &Baseline,
    id: &str,
    task: &TaskRecord,
    config: &Config,
) -> Result<Option<Transition>> {
    if task.status.is_passed() || !task.was_worked_on() {
        return Ok(None);
    }
    // State that Zurdo 1.x wrote knows only where its last task began.
    if task.periods.is_empty()
        && task.status == Status::InProgress
        && baseline.task_id.as_deref() == Some(id)
        && let Some(start) = &baseline.task_tree
        && tree.has_snapshot(start)
    {
        return Ok(Some(Transition::WorkStarted {
            tree: Some(start.clone()),
            is_in_copy: false,
        }));
    }
    let mut snapshots = Vec::new();
    for period in &task.periods {
        snapshots.push(&period.from);
        snapshots.extend(&period.to);
    }
    if snapshots.into_iter().all(|it| tree.has_snapshot(it)) {
        return Ok(None);
    }
    if coverage::enabled(config).is_some() {
        let message = format!(
            "the snapshots of what {id} changed are gone, so its coverage cannot be measured"
        );
        let help = "undo its edits, and start over with `--reset`";
        return Err(Error::new(Cause::NoBaseline, message, help));
    }
    Ok(Some(Transition::WorkForgotten))
}

fn start_at(baseline: &mut Baseline, now: Option<TreeId>, git: &Git) -> Result<()> {
    baseline.dirty = false;
    baseline.git_version = None;
    if now.is_some() {
        let status = git
            .line(&["status", "--porcelain", "--", ".", ":!.zurdo"])
            .map_err(Error::without_baseline)?;
        let version = git.line(&["version"]).map_err(Error::without_baseline)?;
        baseline.commit = git.line(&["rev-parse", "--verify", "HEAD"]).ok();
        baseline.dirty = !status.is_empty();
        baseline.git_version = Some(version.trim_start_matches("git version ").to_owned());
    }
    baseline.run_tree = now;
    baseline.captured_at = Timestamp::now();
    Ok(())
}

/// The ignore rules stay those of the first baseline, so that one task cannot prepare a hiding
/// place for the next.
fn set_scopes(baseline: &mut Baseline, workspace: &Workspace, config: &Config, options: &Options) {
    let mut measured = Vec::new();
    if let Some(table) = coverage::enabled(config) {
        for source in &table.sources {
            measured.extend_from_slice(&source.include);
        }
    }
    let scopes = [
        (&mut baseline.protected, config.verification.protected()),
        (&mut baseline.measured, measured),
    ];
    for (scope, globs) in scopes {
        if scope.globs != globs || options.accept_frozen || options.accept_changes {
            *scope = Scope::new(workspace, globs);
        }
    }
}

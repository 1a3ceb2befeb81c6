//! The tree as it was when the run began, and each task's stretches of work since.

use jiff::Timestamp;
use zurdo_compiler::Config;
use zurdo_host::Workspace;
use zurdo_host::git::{Git, Snapshots, TreeId};

use super::site::Site;
use super::{Options, Run};
use crate::gates::coverage;
use crate::gates::frozen::Scope;
use crate::state::{Baseline, RunRecord, Span, StateFolder, Status};
use crate::{Cause, Error, Event, Observer, Project, Result};

/// The user's tree. Outside git it has no snapshots, which only the coverage gate cannot do without.
pub(super) fn open_site(
    project: &Project,
    workspace: Workspace,
    folder: &StateFolder,
    config: &Config,
    observer: &dyn Observer,
) -> Result<Site> {
    let git = project
        .git_dir()
        .map(|_| Git::of(&workspace).line(&["rev-parse", "--git-dir"]));
    let problem = match git {
        Some(Ok(_)) => {
            let store = project.snapshot_store();
            let snapshots = Snapshots::new(
                &workspace,
                &store,
                store.join(format!("{}.index", folder.slug())),
            );
            return Ok(Site::new(workspace, Some(snapshots)));
        }
        Some(Err(ref error)) => error.to_string(),
        None => "this folder is not the top of a git work tree".to_owned(),
    };
    if coverage::enabled(config).is_some() {
        return Err(coverage::needs_git(&problem));
    }
    if git.is_some() {
        let help = "the run goes on without patches and reviewer flags; make `git status` work here to have them";
        observer.observe(&Event::Warning {
            message: &problem,
            help,
        });
    }
    Ok(Site::new(workspace, None))
}

/// Fills in what an earlier run's `baseline` lacks from the tree as it is now. Brings `record` into line.
pub(super) fn establish(
    site: &Site,
    mut baseline: Baseline,
    record: &mut RunRecord,
    config: &Config,
    options: &Options,
) -> Result<Baseline> {
    if let Some(snapshots) = &site.snapshots {
        baseline.ignored.extend(
            Git::of(&site.workspace)
                .ignored()
                .map_err(Error::without_baseline)?,
        );
        snapshots.leave_out(&baseline.ignored);
    }
    let now = site.start_witnessing()?;
    let is_kept = |tree: &TreeId| {
        site.snapshots
            .as_ref()
            .is_some_and(|snapshots| snapshots.recover(tree))
    };
    for (id, task) in record
        .tasks
        .iter_mut()
        .filter(|(_, task)| !task.status.is_passed() && task.was_worked_on())
    {
        // State that Zurdo 1.x wrote knows only where its last task began.
        if task.spans.is_empty()
            && task.status == Status::InProgress
            && baseline.task_id.as_ref() == Some(id)
        {
            task.spans.extend(
                baseline
                    .task_tree
                    .clone()
                    .filter(is_kept)
                    .map(Span::starting_at),
            );
        }
        if !task
            .spans
            .iter()
            .flat_map(|span| [Some(&span.from), span.to.as_ref()])
            .flatten()
            .all(is_kept)
        {
            if coverage::enabled(config).is_some() {
                let message = format!(
                    "the snapshots of what {id} changed are gone, so its coverage cannot be measured"
                );
                return Err(Error::new(
                    Cause::NoBaseline,
                    message,
                    "undo its edits, and start over with `--reset`",
                ));
            }
            task.spans.clear();
        }
    }
    for task in record.tasks.values_mut() {
        let task = &mut **task;
        match task.spans.last_mut().filter(|span| span.to.is_none()) {
            Some(span) if span.is_apart => {
                span.to = Some(
                    task.unmerged
                        .to_resume
                        .as_ref()
                        .map_or(&span.from, |work| &work.to)
                        .clone(),
                );
            }
            // A kill cut it off, so all that has changed since has to count as the task's.
            Some(span) => (span.to, span.ended_late) = (now.clone(), true),
            None => {}
        }
        if task.ignore_rules.is_some() && options.accept_frozen {
            task.ignore_rules = None;
        }
    }

    if !baseline.run_tree.as_ref().is_some_and(is_kept) {
        let git = Git::of(&site.workspace);
        let ask = |args: &[&str]| {
            now.as_ref()
                .map(|_| git.line(args))
                .transpose()
                .map_err(Error::without_baseline)
        };
        baseline.dirty = ask(&["status", "--porcelain", "--", ".", ":!.zurdo"])?
            .is_some_and(|lines| !lines.is_empty());
        baseline.git_version =
            ask(&["version"])?.map(|line| line.trim_start_matches("git version ").to_owned());
        (baseline.run_tree, baseline.captured_at) = (now, Timestamp::now());
    }
    // The rules stay those of the first baseline, so that one task cannot prepare a hiding place for the next.
    let sources = coverage::enabled(config)
        .into_iter()
        .flat_map(|coverage| &coverage.sources);
    let measured = sources.flat_map(|source| source.include.clone()).collect();
    for (scope, globs) in [
        (&mut baseline.protected, config.verification.protected()),
        (&mut baseline.measured, measured),
    ] {
        if scope.globs != globs || options.accept_frozen || options.accept_changes {
            *scope = Scope::new(&site.workspace, globs);
        }
    }
    Ok(baseline)
}

impl Run<'_> {
    /// Writes `run-diff.patch`. Losing it costs no verdict, so a failure only warns.
    pub(super) fn write_run_diff(&self) {
        let (Some(trees), Some(start)) = (
            self.site.trees(),
            self.store.baseline(|it| it.run_tree.clone()),
        ) else {
            return;
        };
        let write = || {
            let Some(now) = self.site.snapshot()? else {
                return Ok(());
            };
            let start = trees
                .comparable(&start, &now)
                .map_err(Error::without_baseline)?;
            self.store.folder.save_run_diff(trees, &start, &now)
        };
        if let Err(error) = write() {
            self.warn(
                &format!("run-diff.patch was not written: {}", error.message),
                &error.help,
            );
        }
    }
}

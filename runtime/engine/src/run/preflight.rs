//! Everything that can stop a run before an agent is paid, cheapest first.

use std::path::PathBuf;

use zurdo_compiler::Task;
use zurdo_host::git::Position;
use zurdo_host::{Interrupts, TempFolder, Workspace};

use super::reconcile::{Reconciled, reconcile};
use super::{Options, baseline, continuity, index, job, sync};
use crate::agent::find_cli;
use crate::gates::{self, Checker};
use crate::model::{Events, Transition};
use crate::state::{
    Baseline, ConfigGuard, Mirror, Outline, PostedNote, RunLock, RunRecord, StateFolder, Store,
    SyncNote,
};
use crate::worktree::{self, Copies, FrozenGuard, Rescued, Worktree, list_violations};
use crate::{Compiled, Project, Result};

pub(super) struct Preflight<'a> {
    pub project: &'a Project,
    pub compiled: &'a Compiled,
    pub options: &'a Options,
    pub tasks: &'a [&'a Task],
    /// The project's, perhaps in the sandbox.
    pub workspace: &'a Workspace,
    pub interrupts: &'a Interrupts,
    pub events: Events<'a>,
    /// What git has checked out. `None` outside git.
    pub position: Option<Position>,
    /// Whether an earlier run is archived, and not resumed.
    pub reset: bool,
}

/// What a run needs, once nothing stands in its way.
pub(super) struct Ready {
    pub store: Store,
    pub config_guard: ConfigGuard,
    pub frozen_guard: FrozenGuard,
    pub tree: Worktree,
    pub is_resumed: bool,
    /// What pre-flight did that the user should hear of.
    pub notes: Vec<String>,
}

impl Preflight<'_> {
    /// The earlier state stays as it is until every check has passed.
    pub(super) fn run(&self, folder: StateFolder, lock: RunLock) -> Result<Ready> {
        let Self {
            project,
            compiled,
            options,
            ..
        } = *self;
        let plan = &compiled.plan;
        let outline = Outline::new(plan, &compiled.prd_hash());
        let mirror = Mirror::of(project, &folder);
        let earlier = if self.reset {
            None
        } else {
            folder.read_record()?
        };
        let mut state = reconcile(earlier, &folder, &mirror, &outline, &compiled.prd, options)?;
        let config_guard = ConfigGuard::check(project, compiled, &folder, options.accept_changes)?;

        let workspace = self.workspace.clone().with_presence(&lock.presence);
        let mut tree =
            baseline::open_tree(project, workspace, &folder, &plan.config, &self.events)?;
        if options.is_parallel(&plan.config) {
            Copies::require_support(&tree)?;
        }
        TempFolder::remove_abandoned(&std::env::temp_dir());
        let rescued = worktree::clear_up_after_kill(project, &folder, &tree, plan, &self.events)?;
        if state.is_resumed {
            for Rescued { task_id, patch } in &rescued {
                state
                    .record
                    .transition(task_id, Transition::Rescued(patch.clone()));
            }
        }
        let cut_off = self.cut_off_in_place(&state.record);
        let frozen_guard =
            FrozenGuard::check(project, &folder, &tree, options.accept_frozen, &cut_off)?;
        let mut local_tasks = self.tasks.to_vec();
        local_tasks.retain(|task| options.jobs(&plan.config) > 0 || job::needs_agents_server(task));
        if !local_tasks.is_empty() {
            for provider in plan.providers_of(local_tasks) {
                find_cli(&plan.config, provider, project.workspace())?;
            }
        }

        let mut baseline = Baseline::default();
        if state.is_resumed {
            baseline = folder.read_baseline().unwrap_or_default();
        }
        self.note_branch(&mut baseline);
        continuity::require(self, &mut baseline, &state.record)?;
        sync::catch_up(&self.checker(&tree), &SyncNote::of(project, &folder))?;
        gates::require_tools(&self.checker(&tree))?;
        tree.index = index::repaired(
            project,
            plan,
            &mut baseline,
            options,
            self.interrupts,
            &self.events,
        )?;
        // A task that was cut off may have broken a rule, and is the one to mend it.
        if cut_off.is_empty() {
            gates::require_green_start(&self.checker(&tree))?;
        }
        self.events.busy("taking a snapshot of the tree");
        baseline::establish(
            &tree,
            &mut baseline,
            &mut state.record,
            &plan.config,
            options,
        )?;
        tree.protect(baseline.protected.clone());
        tree.mount_frozen_files()?;

        mirror.discard();
        PostedNote::discard(&folder);
        let mut notes = self.archive(&folder, &state)?;
        notes.extend(self.notes(&state, &rescued, &frozen_guard));
        mirror.keep_inputs(compiled, self.position.as_ref())?;
        if let Some(snapshots) = &tree.snapshots
            && self.reset
        {
            snapshots.store().forget_pruning();
        }
        let store = Store::open(
            folder,
            mirror,
            lock,
            state.record,
            outline,
            baseline,
            state.review_log,
        )?;
        Ok(Ready {
            store,
            config_guard,
            frozen_guard,
            tree,
            is_resumed: state.is_resumed,
            notes,
        })
    }

    fn note_branch(&self, baseline: &mut Baseline) {
        let now = self.position.as_ref().and_then(|it| it.branch.clone());
        if let (Some(earlier), Some(now)) = (&baseline.branch, &now)
            && earlier != now
        {
            self.events.warn(
                format!("the earlier run was on the branch `{earlier}`, and this one is on `{now}`"),
                "if the finished tasks' work is not here, switch back, or start over with `--reset`",
            );
        }
        baseline.branch = now;
    }

    fn checker<'s>(&'s self, tree: &'s Worktree) -> Checker<'s> {
        Checker::of_tree(self.compiled, tree, self.interrupts, &self.events)
    }

    /// The selected tasks that were stopped with their edits in the user's tree.
    fn cut_off_in_place(&self, record: &RunRecord) -> Vec<String> {
        let mut ids = Vec::new();
        for task in self.tasks {
            if record
                .task(task.id.as_str())
                .is_some_and(|it| it.is_unfinished_in_place())
            {
                ids.push(task.id.to_string());
            }
        }
        ids
    }

    /// Moves away what this run starts afresh, and returns a note on each such thing.
    fn archive(&self, folder: &StateFolder, state: &Reconciled) -> Result<Vec<String>> {
        let note = |what: &str, path: PathBuf| {
            format!("The earlier {what} is now in {}", self.project.shown(&path))
        };
        let mut notes = Vec::new();
        if self.reset && folder.has_run() {
            notes.push(note("state", folder.archive()?));
        }
        if state.restarts_log
            && let Some(path) = state.review_log.supersede(folder)?
        {
            notes.push(note("log of sign-offs", path));
        }
        Ok(notes)
    }

    fn notes(&self, state: &Reconciled, rescued: &[Rescued], guard: &FrozenGuard) -> Vec<String> {
        let mut notes = Vec::new();
        for Rescued { task_id, patch } in rescued {
            let place = if self.reset { "that archive" } else { patch };
            notes.push(format!(
                "What {task_id} had done in its copy when the last run died is in {place}"
            ));
        }
        match &state.edit {
            Some(edit) if state.is_healed => notes.push(format!(
                "Accepted the hints that `zurdo heal` re-aimed:{edit}"
            )),
            Some(edit) => notes.push(format!("Accepted the changes to the plan:{edit}")),
            None => {}
        }
        if !guard.accepted.is_empty() {
            let files = list_violations(&guard.accepted);
            notes.push(format!("Accepted the changes to frozen files:{files}"));
        }
        notes
    }
}

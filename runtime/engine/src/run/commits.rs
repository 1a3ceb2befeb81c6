//! `run --commit`

use super::context::RunContext;
use crate::Result;
use crate::worktree::{Commits, History, Source};

/// Commits the tasks that have passed. The work is safe in the tree, so a failure only warns.
pub(super) fn catch_up(context: &RunContext) {
    if !context.commits || context.halt().check_urgent().is_err() {
        return;
    }
    let _turn = context.user_tree.turn_to_merge();
    if context.recorder().repository.require_unmoved().is_err() {
        return;
    }
    if let Err(error) = commit(context) {
        let prd = context.recorder().compiled.prd.argument();
        let help = format!("{}, with `zurdo commit {prd}`", error.help);
        context.events().warn_once(&error.message, &help);
    }
}

fn commit(context: &RunContext) -> Result<()> {
    let recorder = context.recorder();
    let store = recorder.store;
    let prd = &recorder.compiled.prd;
    let mut commits = Commits::open(recorder.project)?;
    context.events().busy("committing");
    commits.prepare(&Source {
        prd,
        record: &store.read(Clone::clone),
        outline: &store.outline,
        review_log: &store.review_log,
        history: &History::open(recorder.project, prd, false)?,
        base: store.baseline(|it| it.commit.clone()).as_deref(),
        names_doubts: true,
        allows_missing: false,
    })?;
    recorder.save_all(commits.marks()?)?;
    commits.publish(None)?;
    for commit in &commits.made {
        let text = format!("Committed {} as {:.10}", commit.task_id, commit.id);
        context.events().note(text);
    }
    commits.stopped_by.map_or(Ok(()), Err)
}

//! Putting back the work that was green but for a doubt, when sending the agent back ended red.

use std::io;

use zurdo_host::git::{TreeId, Trees};

use crate::model::{Transition, Work};
use crate::worktree::TaskTree;
use crate::{Error, Result};

/// Says whether the tree now has `earlier` in place of the task's later work.
pub(super) fn put_back(tree: &mut TaskTree, earlier: &[Work]) -> Result<bool> {
    let recorder = tree.recorder;
    let id = &tree.task.id;
    tree.tree.processes.end_all();
    tree.begin_work()?;
    let (Some(trees), Some(now)) = (tree.tree.trees(), tree.tree.snapshot()?) else {
        return Ok(false);
    };
    let later = tree.record().lasting_work(Some(&now));
    let Ok(Some(target)) = replace_work(trees, &now, &later, earlier) else {
        return Ok(false);
    };
    let target = trees
        .comparable(&target, &now)
        .map_err(Error::without_baseline)?;

    // What is taken out may hold edits that the user made meanwhile.
    let taken_out = Work {
        from: target.clone(),
        to: now.clone(),
    };
    let patch = recorder
        .folder()
        .save_dropped_patch(id.as_str(), trees, &taken_out)?;
    recorder.save(id, Transition::FallingBack)?;
    let work = Work {
        from: now,
        to: target,
    };
    if tree.transfer().put_in(&work, None)?.is_err() {
        return Ok(false);
    }
    tree.transfer().keep()?;
    recorder.events.note(format!(
        "Sending it back ended red, so the work that was in doubt is put back. What came after it is \
         kept in {}",
        recorder.project.shown(&patch)
    ));
    Ok(true)
}

/// `now` without `later` and with `earlier`. `None` if that conflicts with others' changes.
fn replace_work(
    trees: &Trees,
    now: &TreeId,
    later: &[Work],
    earlier: &[Work],
) -> io::Result<Option<TreeId>> {
    let undoing = later.iter().rev().map(|work| (&work.to, &work.from));
    let redoing = earlier.iter().map(|work| (&work.from, &work.to));
    let mut tree = now.clone();
    for (from, to) in undoing.chain(redoing) {
        let merged = trees.merge(from, &tree, to)?;
        if !merged.conflicts.is_empty() {
            return Ok(None);
        }
        tree = merged.tree;
    }
    Ok(Some(tree))
}

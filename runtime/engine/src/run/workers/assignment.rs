//! Sending a task to a worker, with what it lacks of the trees.

use zurdo_compiler::Task;
use zurdo_host::files;
use zurdo_host::git::Trees;

use super::Connection;
use super::protocol::{Assignment, Briefing, Standing, ToWorker, trees_of};
use crate::run::context::RunContext;
use crate::{Error, Result};

const PATCH_BYTES: u64 = 1 << 20;

pub(super) fn send(
    context: &RunContext,
    task: &Task,
    store: &Trees,
    connection: &mut Connection,
) -> Result<()> {
    context.events().busy("sending the tree");
    let tree = context.user_tree.snapshot_between_merges()?;
    let record = context.recorder().task(&task.id);
    let mut works = record.work(None);
    works.extend(record.unmerged.to_resume.clone());
    works.extend(record.integrity.fallback.clone().unwrap_or_default());
    works.extend(record.lasting_work(None));
    let mut trees = trees_of(works);
    trees.retain(|tree| context.user_tree.tree.has_snapshot(tree));
    trees.push(tree.clone());
    let pack = store.pack(&trees, &connection.known);
    let pack = pack.map_err(Error::without_baseline)?;
    connection.know(trees.clone());

    let root = context.recorder().project.root();
    let patch = record.unmerged.patch.as_ref();
    let patch = patch.and_then(|path| files::read_regular(&root.join(path), PATCH_BYTES).ok());
    let assignment = Assignment {
        task_id: task.id.to_string(),
        record,
        tree,
        trees,
        patch: patch.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        finished: context.recorder().finished_tasks(),
        briefing: Briefing {
            inheritance: context.inheritance(task),
            has_hidden_checks: context.has_hidden_checks(task),
        },
        standing: Standing::of(context),
    };
    connection
        .outbox
        .send(&ToWorker::Task(Box::new(assignment)), pack);
    Ok(())
}

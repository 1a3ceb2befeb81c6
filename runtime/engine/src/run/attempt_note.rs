//! Telling `zurdo check --attempt` about the attempt that is under way.

use zurdo_compiler::CleanRoom;
use zurdo_host::names;

use super::context::RunContext;
use crate::state::{AttemptNote, PostedNote, ResultFiles};
use crate::worktree::TaskTree;

pub(super) fn post(context: &RunContext, tree: &TaskTree) -> PostedNote {
    let recorder = context.recorder();
    let store = recorder.store;
    let mut record = tree.record();
    record.iterations.clear();
    record.last_check = None;
    if tree.tree.workspace.is_sandboxed() {
        // From inside, they could not be written.
        let _ = zurdo_checks::suite::write_all_reporters(tree.tree.root());
    }
    let note = AttemptNote {
        task_id: tree.task.id.to_string(),
        prd: recorder.compiled.prd.name().to_owned(),
        mirror: store.mirror.clone(),
        record,
        finished: recorder.finished_tasks(),
        is_in_copy: tree.is_copy(),
        has_clean_room_flag: context.clean_room == CleanRoom::Tree,
        has_hidden_checks: context.has_hidden_checks(tree.task),
        watch: tree.tree.watch(),
        snapshot_store: tree
            .tree
            .trees()
            .map(|_| names::to_text(recorder.project.snapshot_store())),
        ignored: tree
            .tree
            .ignored_at_start()
            .unwrap_or_else(|| store.baseline(|it| it.ignored.clone())),
        measured: store.baseline(|it| it.measured.clone()),
        result_files: ResultFiles::of(recorder.project, recorder.folder()),
        suite_index: store.baseline(|it| it.suite_index.clone()),
    };
    note.post(tree.tree.root(), recorder.folder())
}

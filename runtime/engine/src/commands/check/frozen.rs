//! The `Frozen` lines of a PRD, held against a whole branch.

use zurdo_compiler::Task;

use crate::gates::flags;
use crate::project::globs::any_covers;

/// Whether one of `tasks` freezes the file, and no other may have changed it. A branch does not
/// say which task did what.
pub(super) fn forbids(tasks: &[Task], path: &str, is_new: impl Fn() -> bool) -> bool {
    let (freezing, others): (Vec<&Task>, Vec<&Task>) = tasks
        .iter()
        .partition(|task| any_covers(&task.frozen, path));
    // Tests are often written by one task and frozen for the next.
    !freezing.is_empty() && !others.iter().any(|task| is_about(task, path) || is_new())
}

fn is_about(task: &Task, path: &str) -> bool {
    any_covers(&task.may_change, path)
        || task.description.contains(path)
        || task.hints().any(|hint| flags::reads(hint, path))
}

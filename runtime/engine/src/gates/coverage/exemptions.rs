//! The changed lines that honest work cannot be asked to test.

use super::omitted;
use crate::gates::changes::Changes;
use crate::worktree::changed_lines::ChangedLines;

/// Takes out of `changed` what was only reformatted or renamed, what another platform runs, and
/// what the project never measured.
pub(in crate::gates) fn apply(changed: &mut ChangedLines, changes: &Changes) {
    let unchanged = zurdo_source::unchanged_lines(&changes.files);
    for (path, lines) in changed.iter_mut() {
        if let Some(unchanged) = unchanged.get(path) {
            lines.retain(|line| !unchanged.contains(line));
        }
        if let Some(file) = changes.file(path) {
            let elsewhere = zurdo_source::other_platform_lines(path, &file.new);
            lines.retain(|line| !elsewhere.contains(line));
        }
    }
    changed.retain(|path, lines| !lines.is_empty() && !omitted::is_omitted(changes, path));
}

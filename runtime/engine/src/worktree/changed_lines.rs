//! The lines that some work added or changed, numbered as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use zurdo_host::git::{ChangeKind, Hunk, TreeId, Trees};

use crate::model::Work;

pub(crate) type ChangedLines = BTreeMap<String, BTreeSet<u32>>;

/// What others did between and after the pieces of `work` only moves its lines, or takes them over.
pub(crate) fn of(
    trees: &Trees,
    work: &[Work],
    now: &TreeId,
    is_wanted: &dyn Fn(&str) -> bool,
) -> io::Result<ChangedLines> {
    let mut lines = ChangedLines::new();
    for (index, piece) in work.iter().enumerate() {
        let next = work.get(index + 1).map_or(now, |next| &next.from);
        advance(&mut lines, trees, &piece.from, &piece.to, is_wanted)?;
        advance(&mut lines, trees, &piece.to, next, &|_| false)?;
    }
    lines.retain(|path, numbers| is_wanted(path) && !numbers.is_empty());
    Ok(lines)
}

fn advance(
    lines: &mut ChangedLines,
    trees: &Trees,
    from: &TreeId,
    to: &TreeId,
    is_charged: &dyn Fn(&str) -> bool,
) -> io::Result<()> {
    let mut moved = ChangedLines::new();
    for change in trees.changes(from, to)? {
        let before = lines.remove(change.old_path());
        if change.kind == ChangeKind::Deleted || before.is_none() && !is_charged(&change.path) {
            continue;
        }
        // Code that moves in from where nothing is measured is new to the gate.
        let has_moved_in = is_charged(&change.path) && !is_charged(change.old_path());
        let change = if has_moved_in {
            change.into_addition()
        } else {
            change
        };
        let hunks = trees.hunks(&change)?;
        let mut after: BTreeSet<u32> = before
            .iter()
            .flatten()
            .filter_map(|&line| follow(line, &hunks))
            .collect();
        if is_charged(&change.path) {
            after.extend(hunks.into_iter().flat_map(|hunk| hunk.new));
        }
        moved.insert(change.path, after);
    }
    lines.extend(moved);
    Ok(())
}

/// Where a line is after `hunks`, unless they replaced it.
fn follow(line: u32, hunks: &[Hunk]) -> Option<u32> {
    match hunks[..hunks.partition_point(|hunk| hunk.old.start <= line)].last() {
        None => Some(line),
        Some(hunk) => Some(hunk.new.end + line.checked_sub(hunk.old.end)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_move_with_insertions_and_deletions_and_are_lost_when_replaced() {
        let hunks = [
            Hunk {
                old: 2..2,
                new: 2..4,
            },
            Hunk {
                old: 4..6,
                new: 6..6,
            },
            Hunk {
                old: 7..8,
                new: 7..10,
            },
        ];
        let followed: Vec<_> = (1..=8).map(|line| follow(line, &hunks)).collect();
        assert_eq!(
            followed,
            [
                Some(1),
                Some(4),
                Some(5),
                None,
                None,
                Some(6),
                None,
                Some(10)
            ]
        );
    }
}

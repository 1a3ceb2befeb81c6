//! The page's diff, task by task.

use serde_json::{Value, json};
use zurdo_engine::report::diff::{Diff, FileDiff};
use zurdo_engine::report::{Changes, Report};

use crate::terminal::layout::cut;

/// Browsers stay quick up to about here.
const LINES: usize = 40_000;
const LINES_OF_A_FILE: usize = 6_000;
const COLUMNS: usize = 1_000;
/// Up to this many changed lines, every file is open at first.
const LINES_OPEN: usize = 150;

/// `of_run` stands in where the state does not say which task did what.
pub(crate) fn of(
    report: &Report,
    by_task: Option<Changes>,
    of_run: impl FnOnce() -> Diff,
) -> Value {
    let mut page = Page::default();
    if let Some(changes) = by_task {
        for (index, task) in report.tasks.iter().enumerate() {
            let Ok(diff) = changes.files(Some(&task.id)) else {
                page = Page::default();
                break;
            };
            if task.claim.is_none() && diff.as_ref().is_ok_and(Vec::is_empty) {
                continue;
            }
            let heading = json!({
                "index": index,
                "id": task.id,
                "title": task.title,
                "claim": task.claim,
                "is_unmerged": changes.is_unmerged(&task.id),
            });
            page.add(heading, diff);
        }
    }
    if page.files == 0 {
        let diff = of_run();
        if diff.is_ok() || page.groups.is_empty() {
            page = Page::default();
            page.add(Value::Null, diff);
        }
    }
    json!({
        "groups": page.groups,
        "has_files": page.files > 0,
        "added": page.added,
        "removed": page.removed,
        "is_open": page.added + page.removed <= LINES_OPEN,
    })
}

#[derive(Default)]
struct Page {
    groups: Vec<Value>,
    files: usize,
    added: usize,
    removed: usize,
    lines_shown: usize,
}

impl Page {
    fn add(&mut self, task: Value, diff: Diff) {
        let (files, notice) = match diff {
            Ok(files) => (files, "No file was changed.".to_owned()),
            Err(notice) => (Vec::new(), notice),
        };
        let files: Value = files.into_iter().map(|it| self.file(it)).collect();
        self.groups
            .push(json!({"task": task, "files": files, "notice": notice}));
    }

    fn file(&mut self, mut file: FileDiff) -> Value {
        self.files += 1;
        self.added += file.added;
        self.removed += file.removed;
        let room = LINES_OF_A_FILE.min(LINES - self.lines_shown);
        let left_out = file.lines.len().saturating_sub(room);
        file.lines.truncate(room);
        self.lines_shown += file.lines.len();
        for line in &mut file.lines {
            line.text = cut(&line.text, COLUMNS);
        }
        json!({"file": file, "left_out": left_out})
    }
}

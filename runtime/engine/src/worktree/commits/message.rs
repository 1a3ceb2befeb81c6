//! The message of a task's commit.

use zurdo_host::printable;

use super::{Batch, Source, TRAILER};

pub(super) fn of(batch: &Batch, source: &Source) -> String {
    let id = &batch.task_id;
    let task = source.outline.tasks.iter().find(|task| task.id == *id);
    let title = one_line(task.map_or(id, |task| &task.title));
    let trailer = format!("{TRAILER}: {id}\n");
    if batch.is_undo {
        return format!("Revert \"{title}\"\n\n{trailer}");
    }

    let mut paragraphs = vec![title];
    let mut criteria = Vec::new();
    for criterion in task.iter().flat_map(|task| &task.criteria) {
        criteria.push(format!("- {}", one_line(&criterion.text)));
    }
    paragraphs.push(criteria.join("\n"));
    let record = source.record.task(id);
    for held in record.iter().flat_map(|record| &record.integrity.doubts) {
        let state = match source.review_log.acceptance(id, &held.doubt) {
            Some(_) => "Accepted",
            None => "Open",
        };
        let summary = one_line(&held.doubt.summary());
        paragraphs.push(format!("{state} doubt d{}, {summary}", held.number));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.push(trailer);
    paragraphs.join("\n\n")
}

fn one_line(text: &str) -> String {
    let text = printable(text);
    Vec::from_iter(text.split_whitespace()).join(" ")
}

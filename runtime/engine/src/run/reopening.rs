//! What the agent is told when its task is open again although it had finished.

use zurdo_host::{files, printable};

use crate::Project;
use crate::model::{Finding, Position, Reopening, TaskRecord};
use crate::template::fenced;

/// How much of the earlier diff a prompt quotes.
const PATCH_BYTES: u64 = 24 << 10;

pub(super) fn for_agent(record: &TaskRecord, project: &Project) -> Option<Finding> {
    let finding = match record.reopening.as_ref()? {
        Reopening::Undone => return None,
        Reopening::Rejected { note, patch, .. } => rejection(note, patch.as_deref(), project),
        Reopening::Reworded => {
            let text = "The task below was edited after earlier work on it, and its checks may not \
                        show what is new. Compare the code with the task as it reads now, and do \
                        what is missing.";
            Finding::section("The Task Has Changed", &[text.to_owned()])
        }
    };
    Some(finding.at(Position::First))
}

fn rejection(note: &str, patch: Option<&str>, project: &Project) -> Finding {
    let mut paragraphs = vec![
        "A person has read the earlier work on the task below, and has sent it back with this note:"
            .to_owned(),
        fenced(note),
        "Do what the note asks, even if the checks pass already. An attempt that changes nothing \
         fails."
            .to_owned(),
    ];
    if let Some(path) = patch.map(|it| project.root().join(it))
        && let Ok(start) = files::read_regular(&path, PATCH_BYTES)
    {
        let mut lead = "This is the diff that they read.".to_owned();
        if start.len() as u64 == PATCH_BYTES {
            lead += &format!(" It is cut short here, and whole in {}.", path.display());
        }
        paragraphs.push(lead);
        paragraphs.push(fenced(&printable(&String::from_utf8_lossy(&start))));
    }
    Finding::section("The Work Was Sent Back", &paragraphs)
}

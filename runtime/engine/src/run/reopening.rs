//! What the agent is told when its task is open again although it had finished.

use crate::Project;
use crate::model::{Finding, Position, Reopening, TaskRecord};

pub(super) fn for_agent(record: &TaskRecord, _project: &Project) -> Option<Finding> {
    let finding = match record.reopening.as_ref()? {
        Reopening::Undone => return None,
        Reopening::Reworded => {
            let text = "The task below was edited after earlier work on it, and its checks may not \
                        show what is new. Compare the code with the task as it reads now, and do \
                        what is missing.";
            Finding::section("The Task Has Changed", &[text.to_owned()])
        }
    };
    Some(finding.at(Position::First))
}

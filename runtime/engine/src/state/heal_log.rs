//! `heal-log.jsonl`: the hints that `heal` re-aimed, each record holding the hash of the one before.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_host::files;

use super::{Outline, RunRecord, StateFolder};
use crate::Result;
use crate::error::Writing;

const NAME: &str = "heal-log.jsonl";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HealRecord {
    pub task_id: String,
    pub old_hint: String,
    pub new_hint: String,
    pub reason: String,
    pub old_prd_hash: String,
    pub new_prd_hash: String,
    pub healed_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Link {
    #[serde(flatten)]
    heal: HealRecord,
    /// For the first, its `old_prd_hash`.
    prev_hash: String,
}

pub(crate) struct HealLog {
    lines: Vec<String>,
}

impl HealLog {
    /// A log that cannot be read vouches for nothing.
    pub(crate) fn read(folder: &StateFolder) -> Self {
        let bytes = files::read_regular(&folder.path().join(NAME), MAX_BYTES).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        Self {
            lines: text
                .lines()
                .filter(|line| !line.trim().is_empty())
                .map(str::to_owned)
                .collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.lines.len()
    }

    pub(crate) fn append(mut self, folder: &StateFolder, heal: HealRecord) -> Result<()> {
        let prev_hash = self.hash_before(self.len(), &heal);
        self.lines
            .push(serde_json::json!(Link { heal, prev_hash }).to_string());
        let path = folder.path().join(NAME);
        files::replace(&path, (self.lines.join("\n") + "\n").as_bytes()).writing(&path)
    }

    /// Whether the heals since the end of `record`'s run are all that `now` has over `earlier`.
    pub(crate) fn explains(&self, record: &RunRecord, earlier: &Outline, now: &Outline) -> bool {
        let linked = |(index, line): (usize, &String)| {
            let link: Link = serde_json::from_str(line).ok()?;
            (link.prev_hash == self.hash_before(index, &link.heal)).then_some(link.heal)
        };
        let heals: Vec<HealRecord> = self
            .lines
            .iter()
            .enumerate()
            .skip(record.heals_seen)
            .map_while(linked)
            .collect();
        let mut healed = earlier.clone();
        for task in &mut healed.tasks {
            let wanted = now
                .tasks
                .iter()
                .filter(|it| it.id == task.id)
                .flat_map(|it| &it.criteria);
            let hints = task
                .criteria
                .iter_mut()
                .flat_map(|criterion| &mut criterion.hints);
            for (hint, wanted) in hints.zip(wanted.flat_map(|criterion| &criterion.hints)) {
                if leads_to(
                    heals.iter().filter(|heal| heal.task_id == task.id),
                    hint,
                    wanted,
                ) {
                    hint.clone_from(wanted);
                }
            }
        }
        now.changes_since(&healed).is_empty()
    }

    fn hash_before(&self, index: usize, heal: &HealRecord) -> String {
        let before = index
            .checked_sub(1)
            .map(|before| Sha256::digest(&self.lines[before]));
        before.map_or_else(|| heal.old_prd_hash.clone(), hex::encode)
    }
}

/// A crash can leave a record whose edit was never made, so not every heal need be on the way.
fn leads_to<'a>(heals: impl Iterator<Item = &'a HealRecord>, from: &'a str, to: &str) -> bool {
    let is_reaimed = |heal: &&HealRecord| {
        ["grep: ", "no-grep: "]
            .iter()
            .any(|kind| heal.old_hint.starts_with(kind) && heal.new_hint.starts_with(kind))
    };
    let mut reached = HashSet::from([from]);
    for heal in heals.filter(is_reaimed) {
        if reached.contains(heal.old_hint.as_str()) {
            reached.insert(&heal.new_hint);
        }
    }
    reached.contains(to)
}

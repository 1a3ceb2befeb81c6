//! `heal-log.jsonl`: the hints that `heal` re-aimed, each record holding the hash of the one
//! before.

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
    /// The first record has its own `old_prd_hash` here.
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
        let link = serde_json::json!(Link { heal, prev_hash });
        self.lines.push(link.to_string());
        let text = self.lines.join("\n") + "\n";
        let path = folder.path().join(NAME);
        files::replace(&path, text.as_bytes()).writing(&path)
    }

    /// Whether the heals since the end of `record`'s run are all that `now` has over `earlier`.
    pub(crate) fn explains(&self, record: &RunRecord, earlier: &Outline, now: &Outline) -> bool {
        let heals = self.chained_from(record.heals_seen);
        let mut healed = earlier.clone();
        for task in &mut healed.tasks {
            let Some(current) = now.tasks.iter().find(|it| it.id == task.id) else {
                continue;
            };
            let hints = task.criteria.iter_mut().flat_map(|it| &mut it.hints);
            let wanted_hints = current.criteria.iter().flat_map(|it| &it.hints);
            for (hint, wanted) in hints.zip(wanted_hints) {
                if leads_to(&heals, &task.id, hint, wanted) {
                    hint.clone_from(wanted);
                }
            }
        }
        now.changes_since(&healed).is_empty()
    }

    /// The heals from the line with index `first` on, as far as the chain of hashes holds.
    fn chained_from(&self, first: usize) -> Vec<HealRecord> {
        let mut heals = Vec::new();
        for (index, line) in self.lines.iter().enumerate().skip(first) {
            let Ok(link) = serde_json::from_str::<Link>(line) else {
                break;
            };
            if link.prev_hash != self.hash_before(index, &link.heal) {
                break;
            }
            heals.push(link.heal);
        }
        heals
    }

    fn hash_before(&self, index: usize, heal: &HealRecord) -> String {
        if index == 0 {
            return heal.old_prd_hash.clone();
        }
        hex::encode(Sha256::digest(&self.lines[index - 1]))
    }
}

/// Whether the task's heals turn the hint `from` into `to`. A crash can leave a record whose edit
/// was never made, so not every heal need be on the way.
fn leads_to(heals: &[HealRecord], task_id: &str, from: &str, to: &str) -> bool {
    let mut reached = HashSet::from([from]);
    for heal in heals {
        if heal.task_id == task_id && is_reaimed(heal) && reached.contains(heal.old_hint.as_str()) {
            reached.insert(&heal.new_hint);
        }
    }
    reached.contains(to)
}

/// Whether the hint was a search, and still is one of the same kind.
fn is_reaimed(heal: &HealRecord) -> bool {
    ["grep: ", "no-grep: "]
        .iter()
        .any(|kind| heal.old_hint.starts_with(kind) && heal.new_hint.starts_with(kind))
}

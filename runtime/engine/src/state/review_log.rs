//! `review-log.jsonl`: the sign-offs and what voids them, each holding the hash of the one before.
//!
//! `prd.json` keeps both ends of the chain, so that a changed or cut-off last record shows too.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_host::files;

use super::folder::{ARCHIVE, REVIEW_LOG};
use super::{Outline, RunRecord, StateFolder};

use crate::error::Writing;
use crate::model::{Doubt, Transition};
use crate::{Cause, Error, Prd, Result};

/// Holds a restarted log until the record that belongs to it is on disk.
const NEXT: &str = "review-log.next";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignOff {
    pub task_id: String,
    /// Counts the task's criteria from 1. It is 0 for a doubt.
    pub criterion: usize,
    /// What the criterion or the doubt said.
    pub text: String,
    pub note: Option<String>,
    pub signed_at: Timestamp,
    pub channel: Channel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<AcceptedDoubt>,
    /// Git's `user.name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AcceptedDoubt {
    pub number: u32,
    /// A hash of what the person was shown. Other evidence needs accepting anew.
    pub evidence: String,
}

impl SignOff {
    /// `task-id:2` for a criterion, or `task-id:d1` for a doubt.
    pub fn address(&self) -> String {
        match &self.doubt {
            Some(doubt) => format!("{}:d{}", self.task_id, doubt.number),
            None => format!("{}:{}", self.task_id, self.criterion),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    Tui,
    Cli,
    Mcp,
}

impl fmt::Display for Channel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// A person has sent a task back, so its earlier sign-offs no longer count.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Withdrawal {
    pub action: WithdrawalAction,
    pub task_id: String,
    pub note: Option<String>,
    pub at: Timestamp,
    /// Git's `user.name`.
    pub by: Option<String>,
    pub channel: Channel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WithdrawalAction {
    Reject,
    Undo,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum LogRecord {
    Withdrawal(Withdrawal),
    SignOff(SignOff),
}

impl LogRecord {
    fn task_id(&self) -> &str {
        match self {
            Self::Withdrawal(it) => &it.task_id,
            Self::SignOff(it) => &it.task_id,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Link {
    #[serde(flatten)]
    record: LogRecord,
    prev_hash: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChainEnds {
    /// The PRD's hash when the log began. Ticking a box changes the PRD's hash, but not this.
    anchor: String,
    head: String,
}

#[derive(Debug)]
pub(crate) struct ReviewLog {
    bytes: Vec<u8>,
    ends: ChainEnds,
    /// Empty if the chain is broken, since no record of it is then proven.
    records: Vec<LogRecord>,
    /// Those of them that still count.
    sign_offs: Vec<SignOff>,
    /// Where the chain breaks.
    pub fault: Option<String>,
    /// Whether the log has one record more than `prd.json` knew of when it was read. A crash then
    /// came between a sign-off's two writes.
    pub(super) is_ahead: bool,
}

impl ReviewLog {
    pub(crate) fn new(prd_hash: &str) -> Self {
        let ends = ChainEnds {
            anchor: prd_hash.to_owned(),
            head: prd_hash.to_owned(),
        };
        Self {
            bytes: Vec::new(),
            ends,
            records: Vec::new(),
            sign_offs: Vec::new(),
            fault: None,
            is_ahead: false,
        }
    }

    pub(crate) fn read(folder: &StateFolder, record: &RunRecord) -> Self {
        let ends = match &record.review_log {
            Some(ends) => ends.clone(),
            None => Self::new(&record.prd_hash).ends,
        };
        if let Ok(bytes) = files::read_regular(&folder.path().join(NEXT), MAX_BYTES)
            && let Ok(log) = Self::verify(&bytes, &ends)
        {
            return log;
        }
        let bytes = match files::read_regular(&folder.path().join(REVIEW_LOG), MAX_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => {
                return Self::broken(Vec::new(), ends, format!("it cannot be read: {error}"));
            }
        };
        match Self::verify(&bytes, &ends) {
            Ok(log) => log,
            Err(fault) => Self::broken(bytes, ends, fault),
        }
    }

    fn broken(bytes: Vec<u8>, ends: ChainEnds, fault: String) -> Self {
        Self {
            bytes,
            ends,
            records: Vec::new(),
            sign_offs: Vec::new(),
            fault: Some(fault),
            is_ahead: false,
        }
    }

    fn verify(bytes: &[u8], ends: &ChainEnds) -> Result<Self, String> {
        let mut log = Self::new(&ends.anchor);
        let mut last_line = None;
        let mut before_last = None;
        for (number, line) in (1..).zip(bytes.split(|&byte| byte == b'\n')) {
            let line = line.trim_ascii();
            if line.is_empty() {
                continue;
            }
            let link: Link = serde_json::from_slice(line)
                .map_err(|_| format!("line {number} is not a sign-off"))?;
            if link.prev_hash != log.ends.head {
                return Err(match last_line {
                    None => format!("line {number} is not the record that it began with"),
                    Some(last) => format!("line {number} does not follow from line {last}"),
                });
            }
            last_line = Some(number);
            before_last = Some(link.prev_hash);
            log.push(line, link.record);
        }
        log.is_ahead = before_last.as_ref() == Some(&ends.head);
        if log.ends.head == ends.head || log.is_ahead {
            return Ok(log);
        }
        Err(match last_line {
            None => "it is missing or empty, although criteria were signed".to_owned(),
            Some(last) => format!("line {last} is not the record that it should end with"),
        })
    }

    pub(crate) fn find(&self, task_id: &str, criterion: usize, text: &str) -> Option<&SignOff> {
        self.sign_offs
            .iter()
            .find(|it| it.criterion == criterion && it.task_id == task_id && it.text == text)
    }

    pub(crate) fn acceptance(&self, task_id: &str, doubt: &Doubt) -> Option<&SignOff> {
        let digest = doubt.digest();
        self.sign_offs.iter().find(|it| {
            it.task_id == task_id && it.doubt.as_ref().is_some_and(|it| it.evidence == digest)
        })
    }

    pub(crate) fn has_sign_off(&self, task_id: &str) -> bool {
        self.sign_offs.iter().any(|it| it.task_id == task_id)
    }

    pub(crate) fn append(&mut self, sign_off: SignOff) {
        self.link(LogRecord::SignOff(sign_off));
    }

    pub(super) fn withdraw(&mut self, withdrawal: Withdrawal) {
        self.link(LogRecord::Withdrawal(withdrawal));
    }

    fn link(&mut self, record: LogRecord) {
        let link = Link {
            record,
            prev_hash: self.ends.head.clone(),
        };
        let line = serde_json::json!(link).to_string();
        self.push(line.as_bytes(), link.record);
    }

    fn push(&mut self, line: &[u8], record: LogRecord) {
        self.bytes.extend_from_slice(line);
        self.bytes.push(b'\n');
        self.ends.head = hex::encode(Sha256::digest(line));
        match &record {
            LogRecord::SignOff(sign_off) => self.sign_offs.push(sign_off.clone()),
            LogRecord::Withdrawal(_) => self.sign_offs.retain(|it| it.task_id != record.task_id()),
        }
        self.records.push(record);
    }

    /// A new chain for another plan, with the sign-offs of the tasks that `is_kept`.
    pub(crate) fn restarted(self, prd_hash: &str, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut log = Self::new(prd_hash);
        for record in self.records {
            if is_kept(record.task_id()) {
                log.link(record);
            }
        }
        log
    }

    /// Whether all of a task's `[manual]` criteria, each given by its number and text, are signed.
    pub(crate) fn has_all<'a>(
        &self,
        task_id: &str,
        manual: impl IntoIterator<Item = (usize, &'a str)>,
    ) -> bool {
        manual
            .into_iter()
            .all(|(number, text)| self.find(task_id, number, text).is_some())
    }

    /// Brings `record` into line: between `passed` and `passed-pending-review`, only this log
    /// decides.
    pub(crate) fn settle(&self, record: &mut RunRecord, outline: &Outline) {
        if self.fault.is_none() {
            record.review_log = if self.records.is_empty() {
                None
            } else {
                Some(self.ends.clone())
            };
        }
        for task in &outline.tasks {
            let doubts = match record.task(&task.id) {
                Some(recorded) => &recorded.integrity.doubts[..],
                None => &[],
            };
            if task.manual_criteria().next().is_some() || !doubts.is_empty() {
                let are_accepted = doubts
                    .iter()
                    .all(|it| self.acceptance(&task.id, &it.doubt).is_some());
                let is_signed = are_accepted && self.has_all(&task.id, task.manual_criteria());
                record.transition(&task.id, Transition::Reviewed { is_signed });
            }
        }
    }

    /// Replaces the file whole, so that no crash can tear a line.
    pub(super) fn write(&self, folder: &StateFolder) -> Result<()> {
        let path = folder.path().join(REVIEW_LOG);
        if !self.bytes.is_empty() {
            files::replace(&path, &self.bytes).writing(&path)?;
        } else if self.fault.is_none() {
            // A log with a fault is empty because it could not be read, and is not ours to delete.
            remove_if_present(&path).writing(&path)?;
        }
        remove_if_present(&folder.path().join(NEXT)).writing(&path)
    }

    /// Copies the log that this one is about to replace to the archive, and says where, if there is
    /// one.
    pub(crate) fn supersede(&self, folder: &StateFolder) -> Result<Option<PathBuf>> {
        let old = folder.path().join(REVIEW_LOG);
        if old.symlink_metadata().is_err() {
            return Ok(None);
        }
        let archive = folder.unused(ARCHIVE, "");
        let copy = archive.join(REVIEW_LOG);
        files::create_private_dir(&archive).writing(&archive)?;
        files::copy_entry(&old, &copy).writing(&archive)?;
        files::replace(&folder.path().join(NEXT), &self.bytes).writing(&archive)?;
        Ok(Some(copy))
    }
}

/// The error for a log that was altered. `fault` says where the chain breaks.
pub fn broken_chain(fault: &str, prd: &Prd) -> Error {
    let message = format!(
        "review-log.jsonl was altered, so no sign-off counts and none can be added: {fault}"
    );
    let help = format!(
        "restore the file; or archive it with `zurdo run {} --accept-changes`, and sign again",
        prd.argument()
    );
    Error::new(Cause::BrokenChain, message, help)
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

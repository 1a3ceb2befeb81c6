//! `review-log.jsonl`: the sign-offs, each holding the hash of the one before.
//!
//! `prd.json` keeps both ends of the chain, so that a changed or cut-off last record shows too.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::{fmt, fs, io};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_host::files;

use super::folder::{ARCHIVE, REVIEW_LOG};
use super::{Outline, RunRecord, StateFolder};

use crate::error::Writing;
use crate::model::Transition;
use crate::{Cause, Error, Prd, Result};

/// Holds a restarted log until the record that belongs to it is on disk.
const NEXT: &str = "review-log.next";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignOff {
    pub task_id: String,
    /// Counts the task's criteria from 1.
    pub criterion: usize,
    /// What the criterion said.
    pub text: String,
    pub note: Option<String>,
    pub signed_at: Timestamp,
    pub channel: Channel,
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

#[derive(Serialize, Deserialize)]
struct Link {
    #[serde(flatten)]
    sign_off: SignOff,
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
    sign_offs: Vec<SignOff>,
    /// Where the chain breaks.
    pub fault: Option<String>,
    /// By one record, of `prd.json` as it was read: a crash came between a sign-off's two writes.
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
            sign_offs: Vec::new(),
            fault: None,
            is_ahead: false,
        }
    }

    pub(crate) fn read(folder: &StateFolder, record: &RunRecord) -> Self {
        let ends = record
            .review_log
            .clone()
            .unwrap_or_else(|| Self::new(&record.prd_hash).ends);
        let read = |name: &str| files::read_regular(&folder.path().join(name), MAX_BYTES);
        let next = read(NEXT)
            .ok()
            .and_then(|bytes| Self::verify(&bytes, &ends).ok());
        let broken = |bytes, fault| Self {
            bytes,
            ends: ends.clone(),
            fault: Some(fault),
            ..Self::new("")
        };
        next.unwrap_or_else(|| match read(REVIEW_LOG) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                broken(Vec::new(), format!("it cannot be read: {error}"))
            }
            bytes => {
                let bytes = bytes.unwrap_or_default();
                Self::verify(&bytes, &ends).unwrap_or_else(|fault| broken(bytes, fault))
            }
        })
    }

    fn verify(bytes: &[u8], ends: &ChainEnds) -> Result<Self, String> {
        let mut log = Self::new(&ends.anchor);
        let (mut last_line, mut before_last) = (None, None);
        let lines = bytes
            .split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.is_empty()) {
            let link: Link = serde_json::from_slice(line)
                .map_err(|_| format!("line {number} is not a sign-off"))?;
            if link.prev_hash != log.ends.head {
                return Err(match last_line {
                    None => format!("line {number} is not the record that it began with"),
                    Some(last) => format!("line {number} does not follow from line {last}"),
                });
            }
            (last_line, before_last) = (Some(number), Some(link.prev_hash));
            log.push(line, link.sign_off);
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

    pub(crate) fn append(&mut self, sign_off: SignOff) {
        let link = Link {
            sign_off,
            prev_hash: self.ends.head.clone(),
        };
        self.push(
            serde_json::json!(link).to_string().as_bytes(),
            link.sign_off,
        );
    }

    fn push(&mut self, line: &[u8], sign_off: SignOff) {
        self.bytes.extend(line.iter().chain(b"\n"));
        self.ends.head = hex::encode(Sha256::digest(line));
        self.sign_offs.push(sign_off);
    }

    /// A new chain for another plan, with the sign-offs of the tasks that `is_kept`.
    pub(crate) fn restarted(self, prd_hash: &str, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut log = Self::new(prd_hash);
        self.sign_offs
            .into_iter()
            .filter(|it| is_kept(&it.task_id))
            .for_each(|sign_off| log.append(sign_off));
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

    /// Brings `record` into line: between `passed` and `passed-pending-review`, only this log decides.
    pub(crate) fn settle(&self, record: &mut RunRecord, outline: &Outline) {
        if self.fault.is_none() {
            record.review_log = (!self.sign_offs.is_empty()).then(|| self.ends.clone());
        }
        for task in &outline.tasks {
            if task.manual_criteria().next().is_some() {
                let is_signed = self.has_all(&task.id, task.manual_criteria());
                record.transition(&task.id, Transition::Reviewed { is_signed });
            }
        }
    }

    /// Replaces the file whole, so that no crash can tear a line.
    pub(super) fn write(&self, folder: &StateFolder) -> Result<()> {
        let path = folder.path().join(REVIEW_LOG);
        let remove = |path: PathBuf| match fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other,
        };
        let written = match self.bytes.is_empty() {
            // What could not be read is not ours to delete.
            true if self.fault.is_some() => Ok(()),
            true => remove(path.clone()),
            false => files::replace(&path, &self.bytes),
        };
        written
            .and_then(|()| remove(folder.path().join(NEXT)))
            .writing(&path)
    }

    /// Copies the log that this one is about to replace to the archive, and says where, if there is one.
    pub(crate) fn supersede(&self, folder: &StateFolder) -> Result<Option<PathBuf>> {
        let old = folder.path().join(REVIEW_LOG);
        if old.symlink_metadata().is_err() {
            return Ok(None);
        }
        let archive = folder.unused(ARCHIVE, "");
        let keep = || -> io::Result<()> {
            files::create_private_dir(&archive)?;
            files::copy_entry(&old, &archive.join(REVIEW_LOG))?;
            files::replace(&folder.path().join(NEXT), &self.bytes)
        };
        keep()
            .writing(&archive)
            .map(|()| Some(archive.join(REVIEW_LOG)))
    }
}

/// `fault` says where the chain breaks.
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

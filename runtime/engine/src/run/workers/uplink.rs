//! A worker's line to its coordinator, which hears its events, agrees to its saves and makes its merges.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

use zurdo_compiler::{Config, Plan};
use zurdo_host::git::{TreeId, Trees};
use zurdo_host::{Signal, locked};

use super::link::Outbox;
use super::protocol::{
    Assignment, Briefing, FromWorker, Standing, ToWorker, trees_in_all, trees_of,
};
use crate::agent::{Availability, Budget};
use crate::model::{MergeResult, Work};
use crate::state::{CallFiles, RecordChange, Upstream};
use crate::{Error, Observer, Result, RunEvent};

const CHUNK_BYTES: u64 = 1 << 20;

/// Both directions of the link. The coordinator's `Stop` is dealt with before it gets here.
pub(super) struct Line {
    pub outbox: Arc<Outbox>,
    pub inbox: Mutex<Receiver<(ToWorker, Vec<u8>)>>,
}

impl Line {
    pub(super) fn receive(&self) -> Result<(ToWorker, Vec<u8>)> {
        locked(&self.inbox)
            .recv()
            .map_err(|_| Signal::Terminate.into())
    }
}

pub(in crate::run) struct Uplink {
    pub(super) line: Line,
    /// These two are pictures of the coordinator's, as of its last answer.
    pub(super) budget: Budget,
    pub(super) availability: Availability,
    config: Arc<Config>,
    trees: Trees,
    state_folder: PathBuf,
    task: Mutex<TaskState>,
    /// For each open call, how much of each of its files has been sent.
    transcripts: Mutex<HashMap<PathBuf, [u64; CallFiles::EXTENSIONS.len()]>>,
}

#[derive(Default)]
struct TaskState {
    briefing: Briefing,
    /// The trees that the coordinator has.
    known: Vec<TreeId>,
    /// What the run had spent at its last answer.
    usd_seen: f64,
}

impl Uplink {
    pub(super) fn new(
        line: Line,
        config: Arc<Config>,
        limits: (u32, f64),
        trees: Trees,
        state_folder: PathBuf,
    ) -> Self {
        Self {
            line,
            budget: Budget::new(&config, Some(limits.0), Some(limits.1)),
            availability: Availability::default(),
            config,
            trees,
            state_folder,
            task: Mutex::default(),
            transcripts: Mutex::default(),
        }
    }

    pub(super) fn begin(&self, assignment: Assignment) {
        let mut task = locked(&self.task);
        task.briefing = assignment.briefing;
        task.known = assignment.trees;
        self.follow(assignment.standing, &mut task);
    }

    pub(in crate::run) fn briefing(&self) -> Briefing {
        locked(&self.task).briefing.clone()
    }

    pub(in crate::run) fn merge(
        &self,
        work: Option<Work>,
        is_worked_on: bool,
    ) -> Result<MergeResult> {
        let pack = self.pack(trees_of(work.clone()))?;
        self.line
            .outbox
            .send(&FromWorker::Merge { work, is_worked_on }, pack);
        match self.line.receive()? {
            (ToWorker::Merged(result), _) => result.map_err(Error::from),
            _ => Err(Signal::Terminate.into()),
        }
    }

    /// Sends what the open calls' files have gained.
    pub(super) fn send_transcripts(&self) {
        for (call, sent) in locked(&self.transcripts).iter_mut() {
            let files = CallFiles::new(&self.state_folder, call);
            for (extension, sent) in CallFiles::EXTENSIONS.into_iter().zip(sent) {
                while let Some(bytes) = read_from(&files.file(extension), *sent) {
                    *sent += bytes.len() as u64;
                    let message = FromWorker::Transcript {
                        call: call.clone(),
                        extension: extension.to_owned(),
                    };
                    self.line.outbox.send(&message, bytes);
                }
            }
        }
    }

    fn pack(&self, trees: Vec<TreeId>) -> Result<Vec<u8>> {
        let known = &mut locked(&self.task).known;
        let pack = self
            .trees
            .pack(&trees, known)
            .map_err(Error::without_baseline)?;
        known.extend(trees);
        Ok(pack)
    }

    fn follow(&self, standing: Standing, task: &mut TaskState) {
        task.usd_seen = standing.used.usd;
        self.budget.follow(standing.used);
        self.availability.hear_of(standing.outages, &self.config);
    }
}

impl Upstream for Uplink {
    fn save(&self, changes: Vec<RecordChange>) -> Result<()> {
        self.send_transcripts();
        let mut opened = None;
        for change in &changes {
            match change {
                RecordChange::CallOpened(call) => opened.clone_from(&call.transcript),
                RecordChange::CallClosed { transcript, .. } => {
                    _ = locked(&self.transcripts).remove(transcript)
                }
                _ => {}
            }
        }
        let pack = self.pack(trees_in_all(&changes))?;
        let message = FromWorker::Save {
            changes,
            usd: self.budget.used().usd - locked(&self.task).usd_seen,
            outages: self.availability.outages(),
        };
        self.line.outbox.send(&message, pack);
        let (ToWorker::Saved { refusal, standing }, _) = self.line.receive()? else {
            return Err(Signal::Terminate.into());
        };
        self.follow(standing, &mut locked(&self.task));
        if let Some(refusal) = refusal {
            return Err(refusal.into());
        }
        if let Some(call) = opened {
            locked(&self.transcripts).insert(call, Default::default());
        }
        Ok(())
    }
}

impl Observer for Uplink {
    fn receive(&self, event: &RunEvent, _: Option<&Plan>) {
        // It arrives in the transcript.
        if matches!(event, RunEvent::AgentOutput(_)) {
            return;
        }
        let mut sent = Box::new(event.clone());
        // The files of a call are in the same place under the coordinator's root.
        if let RunEvent::Warning { help, .. } = &mut *sent
            && let Some(root) = self.state_folder.ancestors().nth(2)
        {
            *help = help.replace(&format!("{}/", root.display()), "");
        }
        self.line.outbox.send(&FromWorker::Event(sent), Vec::new());
        // At these moments, one side may know of a cost or an outage that the other has to.
        if matches!(
            event,
            RunEvent::AttemptStarted { .. }
                | RunEvent::AgentCompleted { .. }
                | RunEvent::Waiting { .. }
        ) {
            // A line that is gone has stopped the work already.
            let _ = self.save(Vec::new());
        }
    }
}

/// `None` if the file has nothing from there on.
fn read_from(path: &std::path::Path, start: u64) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    file.take(CHUNK_BYTES).read_to_end(&mut bytes).ok()?;
    (!bytes.is_empty()).then_some(bytes)
}

//! What a run tells other terminals: what it is doing now, and its events.
//!
//! Both files are in the private folder. Nothing depends on them, so they are never synced, and a
//! failure to write them is passed over.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_host::{files, secrets};

use super::StateFolder;
use crate::{Cause, Project, RunEvent};

/// A reader can catch the file half written.
const READ_TRIES: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Live {
    pub pid: u32,
    pub prd_path: String,
    /// One for each task at work, and one without a task for the run's own steps.
    pub activities: Vec<Activity>,
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    pub task_id: Option<String>,
    pub phase: Phase,
    /// Which check or gate, or what is waited for.
    pub detail: Option<String>,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
    pub attempt: Option<u32>,
    pub max_attempts: Option<u32>,
    /// Who was last called for the task.
    #[serde(default)]
    pub provider: Option<String>,
    #[serde(default)]
    pub model: Option<String>,
    #[serde(default)]
    pub worker: Option<String>,
    /// The agent's latest.
    pub step: Option<String>,
    /// Where the agent works, which its steps need not repeat.
    #[serde(skip)]
    pub(crate) root: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Phase {
    Agent,
    Check,
    Gate,
    Waiting,
    /// Anything else, such as copying the tree or merging.
    Other,
}

/// All that it takes to show the end of a run again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ending {
    /// The cause, the message and the help.
    pub error: Option<(Cause, String, String)>,
    /// `None` if pre-flight refused the run.
    pub selected: Option<Vec<String>>,
    pub passed_before: Vec<String>,
    pub is_guarded: bool,
}

fn path(project: &Project, folder: &StateFolder, extension: &str) -> PathBuf {
    let name = format!("{}.{extension}", folder.slug());
    project.private_folder().join("live").join(name)
}

pub(crate) struct LiveWriter {
    now: File,
    events: File,
    events_path: PathBuf,
}

impl LiveWriter {
    /// The files are new ones, so whoever still follows the last run keeps reading those.
    pub(crate) fn create(project: &Project, folder: &StateFolder) -> io::Result<Self> {
        let create = |path: &PathBuf| {
            path.parent().map_or(Ok(()), files::create_private_dir)?;
            let _ = fs::remove_file(path);
            files::private_options().create_new(true).open(path)
        };
        let events_path = path(project, folder, "jsonl");
        Ok(Self {
            events: create(&events_path)?,
            now: create(&path(project, folder, "json"))?,
            events_path,
        })
    }

    /// It writes in place, since a file that is replaced by name is flushed to the disk each time.
    pub(crate) fn show(&self, live: &Live) {
        let text = masked(live).unwrap_or_default();
        let _ = self.now.write_all_at(text.as_bytes(), 0);
        let _ = self.now.set_len(text.len() as u64);
    }

    pub(crate) fn append(&self, event: &RunEvent) {
        if let Some(line) = masked(event) {
            let _ = (&self.events).write_all(line.as_bytes());
        }
    }

    /// The next run may have put its own file there already.
    pub(crate) fn remove_events(&self) {
        if self.events.metadata().is_ok_and(|it| it.nlink() > 0) {
            let _ = fs::remove_file(&self.events_path);
        }
    }
}

fn masked(value: &impl Serialize) -> Option<String> {
    let mut value = serde_json::to_value(value).ok()?;
    secrets::mask_json(&mut value);
    Some(format!("{value}\n"))
}

pub(crate) struct LiveReader {
    now: File,
    /// `None` if the run had ended.
    events: Option<BufReader<File>>,
    open_line: Vec<u8>,
}

impl LiveReader {
    pub(crate) fn open(project: &Project, folder: &StateFolder) -> Option<Self> {
        let now = File::open(path(project, folder, "json")).ok()?;
        let events = File::open(path(project, folder, "jsonl")).ok();
        Some(Self {
            now,
            events: events.map(BufReader::new),
            open_line: Vec::new(),
        })
    }

    pub(crate) fn now(&self) -> Option<Live> {
        (0..READ_TRIES).find_map(|_| {
            let mut bytes = vec![0; self.now.metadata().ok()?.len() as usize];
            self.now.read_exact_at(&mut bytes, 0).ok()?;
            serde_json::from_slice(&bytes).ok()
        })
    }

    /// `None` if there is no further one yet.
    pub(crate) fn next_event(&mut self) -> Option<RunEvent> {
        let events = self.events.as_mut()?;
        loop {
            events.read_until(b'\n', &mut self.open_line).ok()?;
            if !self.open_line.ends_with(b"\n") {
                return None;
            }
            // The run may be of a later version, with events that this one does not know.
            if let Ok(event) = serde_json::from_slice(&std::mem::take(&mut self.open_line)) {
                return Some(event);
            }
        }
    }
}

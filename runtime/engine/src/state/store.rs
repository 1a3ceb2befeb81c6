//! The state of a run in progress. Memory is the truth, and the files are rewritten from it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zurdo_host::files::{self, AppendFile, Stamp};
use zurdo_host::{locked, secrets};

use super::folder::{BASELINE, JOURNAL, LOCK, OUTLINE, RECORD, REVIEW_LOG};
use super::{Baseline, Mirror, Outline, RecordChange, ReviewLog, RunLock, RunRecord, StateFolder};
use crate::Result;
use crate::error::Writing;

pub(crate) struct Store {
    pub folder: StateFolder,
    pub outline: Outline,
    pub mirror: Mirror,
    /// Nothing is signed during a run.
    pub review_log: ReviewLog,
    files: Mutex<Files>,
    repairs: Mutex<()>,
    lock: RunLock,
    upstream: OnceLock<Arc<dyn Upstream>>,
}

/// On a worker, the run whose record counts. The worker's own is a scratch copy.
pub(crate) trait Upstream: Send + Sync {
    /// Returns once the changes are safe there, or have been refused.
    fn save(&self, changes: Vec<RecordChange>) -> Result<()>;
}

struct Files {
    record: RunRecord,
    /// What has been staged, and has not gone upstream.
    unsent: Vec<RecordChange>,
    baseline: Baseline,
    journal: AppendFile,
    /// The stamp of each file in [`WATCHED`], as it was last written.
    stamps: [Option<Stamp>; WATCHED.len()],
}

const WATCHED: [&str; 5] = [RECORD, BASELINE, OUTLINE, LOCK, REVIEW_LOG];

impl Store {
    pub(crate) fn open(
        folder: StateFolder,
        mirror: Mirror,
        lock: RunLock,
        record: RunRecord,
        outline: Outline,
        baseline: Baseline,
        review_log: ReviewLog,
    ) -> Result<Self> {
        let path = folder.path().join(JOURNAL);
        let journal = AppendFile::open(&path).writing(&path)?;
        journal.end_torn_line().writing(&path)?;
        mirror.keep(&path);
        let store = Self {
            folder,
            mirror,
            outline,
            review_log,
            files: Mutex::new(Files {
                record,
                unsent: Vec::new(),
                baseline,
                journal,
                stamps: Default::default(),
            }),
            repairs: Mutex::default(),
            lock,
            upstream: OnceLock::new(),
        };
        store.write_everything(&mut store.files())?;
        Ok(store)
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&RunRecord) -> T) -> T {
        look(&self.files().record)
    }

    /// Changes the record in memory. The next write carries the change along.
    pub(crate) fn stage(&self, change: RecordChange) {
        let mut files = self.files();
        if self.upstream.get().is_some() {
            files.unsent.push(change.clone());
        }
        files.record.apply(change);
    }

    /// Goes on from `record`, and has `upstream` agree to each change before it is saved.
    pub(crate) fn follow(&self, upstream: Arc<dyn Upstream>, record: RunRecord) {
        self.upstream.get_or_init(|| upstream);
        let mut files = self.files();
        files.record = record;
        files.unsent.clear();
    }

    /// Changes the record, and returns once that is safely on disk.
    pub(super) fn save(&self, changes: Vec<RecordChange>) -> Result<()> {
        if let Some(upstream) = self.upstream.get() {
            let mut all = std::mem::take(&mut self.files().unsent);
            all.extend_from_slice(&changes);
            upstream.save(all)?;
        }
        let mut files = self.files();
        for change in changes {
            files.record.apply(change);
        }
        self.write_record(&mut files)
    }

    /// Jobs repair one at a time, so that each loss is put back and reported once.
    pub(super) fn turn_to_repair(&self) -> MutexGuard<'_, ()> {
        locked(&self.repairs)
    }

    pub(crate) fn baseline<T>(&self, look: impl FnOnce(&Baseline) -> T) -> T {
        look(&self.files().baseline)
    }

    pub(crate) fn update_baseline(&self, change: impl FnOnce(&mut Baseline)) -> Result<()> {
        let mut files = self.files();
        change(&mut files.baseline);
        files.stamps[1] = self.write(BASELINE, &files.baseline)?;
        Ok(())
    }

    pub(crate) fn log(&self, entry: &serde_json::Value) -> io::Result<()> {
        self.files().journal.append(format!("{entry}\n").as_bytes())
    }

    /// Rewrites the state files if anyone else edited or deleted them, and says whether they had.
    pub(super) fn repair(&self) -> Result<bool> {
        let mut files = self.files();
        let was_changed = files.stamps != self.stamps();
        if was_changed {
            self.lock.post_notice()?;
            self.write_everything(&mut files)?;
        }
        let path = self.folder.path().join(JOURNAL);
        if files.journal.restore().writing(&path)? {
            self.mirror.keep(&path);
        }
        Ok(was_changed)
    }

    pub(crate) fn save_report(&self, report: &impl Serialize) -> Result<SavedReport> {
        let path = self.folder.unused("reports", ".json");
        create_parent(&path)?;
        let mut report = serde_json::json!(report);
        secrets::mask_json(&mut report);
        write_json(&path, &report)?;
        Ok(SavedReport(path))
    }

    fn write_everything(&self, files: &mut Files) -> Result<()> {
        // The baseline goes before the record, so that no run is ever resumed without its baseline.
        self.write(BASELINE, &files.baseline)?;
        // The record goes before the outline. An outline that does not match the record's hash is
        // ignored, and written again by the next run.
        self.write_record(files)?;
        self.write(OUTLINE, &self.outline)?;
        self.review_log.write(&self.folder)?;
        self.mirror.keep(&self.folder.path().join(REVIEW_LOG));
        files.stamps = self.stamps();
        Ok(())
    }

    fn write_record(&self, files: &mut Files) -> Result<()> {
        files.record.last_updated = Timestamp::now();
        files.stamps[0] = self.write(RECORD, &files.record)?;
        Ok(())
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<Option<Stamp>> {
        let path = self.folder.path().join(name);
        write_json(&path, value)?;
        // The file is mirrored before its stamp is taken, since a new link changes the stamp.
        self.mirror.keep(&path);
        Ok(Stamp::of(&path))
    }

    fn stamps(&self) -> [Option<Stamp>; WATCHED.len()] {
        WATCHED.map(|name| Stamp::of(&self.folder.path().join(name)))
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        locked(&self.files)
    }
}

/// The JSON report that a run left in `reports/`.
#[derive(Debug)]
pub struct SavedReport(PathBuf);

impl SavedReport {
    pub fn add_markdown(&self, text: &str) -> Result<()> {
        let path = self.0.with_extension("md");
        files::replace(&path, format!("{text}\n").as_bytes()).writing(&path)
    }
}

pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = |file: &mut dyn io::Write| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        file.write_all(b"\n")
    };
    files::replace_with(path, write).writing(path)
}

/// `None` for a file that is missing or damaged.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = files::read_regular(path, u64::MAX).ok()?;
    serde_json::from_slice(&bytes).ok()
}

/// Makes the private folder that `path` is to be written in.
pub(super) fn create_parent(path: &Path) -> Result<()> {
    if let Some(folder) = path.parent() {
        create_folder(folder).writing(path)?;
    }
    Ok(())
}

pub(super) fn create_folder(folder: &Path) -> io::Result<()> {
    files::create_private_dir(folder)?;
    files::create_ignored_dir(folder)
}

//! Temporary folders that do not stay for ever when their process is killed.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "zurdo-";
/// A folder with this file is in use for as long as someone has the file locked.
const LOCK: &str = ".zurdo-in-use";

/// A private folder that is deleted when dropped.
#[derive(Debug)]
pub struct TempFolder {
    folder: TempDir,
    _lock: File,
}

impl TempFolder {
    /// In the system's temporary folder. `purpose` becomes part of its name.
    pub fn new(purpose: &str) -> io::Result<Self> {
        Self::within(&std::env::temp_dir(), purpose)
    }

    pub fn within(parent: &Path, purpose: &str) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(&format!("{PREFIX}{purpose}-"))
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        // The file gets its name only when it is locked, or the folder would pass for abandoned.
        let draft = folder.path().join(LOCK).with_added_extension("tmp");
        let lock = File::create_new(&draft)?;
        if lock.try_lock().is_ok() {
            fs::rename(draft, folder.path().join(LOCK))?;
        }
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Deletes the folders in `parent` whose process has died.
    pub fn remove_abandoned(parent: &Path) {
        let Ok(entries) = fs::read_dir(parent) else {
            return;
        };
        for entry in entries.flatten() {
            let name = entry.file_name();
            let lock = entry.path().join(LOCK);
            if name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && lock.is_file()
                && let Ok(lock) = File::open(lock)
                && lock.try_lock().is_ok()
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

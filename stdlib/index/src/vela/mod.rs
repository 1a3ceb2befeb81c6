//! Vela repairs the index as files change, so that the next query finds nothing to do. No answer depends on it.

mod control;
mod watch;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use zurdo_host::{FileLock, files};

/// The name that [`DaemonStatus`] had in release 0.1.
#[doc(hidden)]
pub use self::control::DaemonStatus as Report;
pub use self::control::{DaemonStatus, status, stop};
pub use self::watch::{Ending, Event, Setup, Watcher};
use crate::store::create_ignored_folder;

const FOLDER: &str = ".zurdo/vela";
const LOCK: &str = "lock";
/// A longer log is started over.
const MAX_LOG_BYTES: u64 = 1 << 20;

/// Whether a watcher holds the tree's lock, also if it is not ready yet.
pub fn is_running(root: &Path) -> bool {
    FileLock::is_held(&root.join(FOLDER).join(LOCK))
}

pub fn log_path(root: &Path) -> PathBuf {
    root.join(FOLDER).join("vela.log")
}

/// For the output of a watcher in the background.
pub fn open_log(root: &Path) -> io::Result<File> {
    create_ignored_folder(&root.join(FOLDER))?;
    let log = files::private_options()
        .append(true)
        .create(true)
        .open(log_path(root))?;
    if log.metadata()?.len() > MAX_LOG_BYTES {
        log.set_len(0)?;
    }
    Ok(log)
}

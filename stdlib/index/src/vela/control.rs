//! The control socket: one line in, one line of JSON out.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use serde::{Deserialize, Serialize};

use super::{FOLDER, is_running};

const SOCKET: &str = "socket";
const STATUS: &str = "status";
const STOP: &str = "stop";
const MAX_LINE_BYTES: u64 = 4096;
const REPLY_PATIENCE: Duration = Duration::from_secs(5);
const STOP_PATIENCE: Duration = Duration::from_secs(45);

/// What a running watcher says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DaemonStatus {
    pub pid: u32,
    pub started: SystemTime,
    pub folders: usize,
    pub repairs: u64,
}

/// `None` unless a watcher answers.
pub fn status(root: &Path) -> Option<DaemonStatus> {
    request(root, STATUS).ok()
}

/// Returns once the watcher has let go of its lock. `None` if there was none.
pub fn stop(root: &Path) -> io::Result<Option<DaemonStatus>> {
    let (started, mut stopped) = (Instant::now(), None);
    while is_running(root) {
        if started.elapsed() > STOP_PATIENCE {
            return Err(io::Error::new(
                io::ErrorKind::TimedOut,
                "it holds its lock, but does not end",
            ));
        }
        // One that is still starting has no socket yet.
        stopped = request(root, STOP).ok().or(stopped);
        thread::sleep(Duration::from_millis(10));
    }
    Ok(stopped)
}

fn request(root: &Path, word: &str) -> io::Result<DaemonStatus> {
    let mut stream = with_address(root, UnixStream::connect_addr)?;
    // Before the request: macOS refuses the option once the watcher has answered and hung up.
    stream.set_read_timeout(Some(REPLY_PATIENCE))?;
    stream.write_all(format!("{word}\n").as_bytes())?;
    Ok(serde_json::from_str(&read_line(&stream)?)?)
}

/// Only the holder of the lock may call this, since it replaces the socket that a dead watcher left.
pub(super) fn listen(root: &Path) -> io::Result<UnixListener> {
    remove_socket(root);
    with_address(root, UnixListener::bind_addr)
}

pub(super) fn remove_socket(root: &Path) {
    let _ = fs::remove_file(root.join(FOLDER).join(SOCKET));
}

/// Answers one client, and says whether it asked the watcher to stop.
pub(super) fn answer(mut stream: UnixStream, report: &DaemonStatus) -> io::Result<bool> {
    stream.set_read_timeout(Some(REPLY_PATIENCE))?;
    let word = read_line(&stream)?;
    stream.write_all(format!("{}\n", serde_json::to_string(report)?).as_bytes())?;
    Ok(word.trim_end() == STOP)
}

fn read_line(stream: &UnixStream) -> io::Result<String> {
    let mut line = String::new();
    BufReader::new(stream.take(MAX_LINE_BYTES)).read_line(&mut line)?;
    Ok(line)
}

/// A socket's address holds about 100 bytes, so a deeper one is reached through a link that lasts for the call.
fn with_address<T>(root: &Path, open: fn(&SocketAddr) -> io::Result<T>) -> io::Result<T> {
    let folder = root.join(FOLDER);
    if let Ok(address) = SocketAddr::from_pathname(folder.join(SOCKET)) {
        return open(&address);
    }
    // Not in `TMPDIR`, which may be as deep.
    let scratch = tempfile::Builder::new()
        .prefix("zurdo-vela-")
        .tempdir_in("/tmp")?;
    let link = scratch.path().join("vela");
    std::os::unix::fs::symlink(folder, &link)?;
    open(&SocketAddr::from_pathname(link.join(SOCKET))?)
}

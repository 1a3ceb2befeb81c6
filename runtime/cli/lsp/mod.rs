//! The language server. It is the only part of zurdo that knows LSP; the answers come from the
//! compiler's `Editor`.
//!
//! One thread does all the work. It takes every message that has arrived before it acts on any, so
//! a cancelled request is never computed and a burst of keystrokes is compiled once.

mod actions;
mod diagnostics;
mod document;
mod frames;
mod lenses;
mod navigation;
mod repository;
mod server;
mod symbols;
mod watch;

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use zurdo_engine::Project;

use self::frames::Frames;
use self::server::Server;

/// How often the files that diagnostics depend on are looked at. Many editors do not watch files
/// for a server.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// With very many files, polling still takes no more than this share of the time.
const POLL_SHARE: u32 = 50;

pub(crate) enum Ending {
    Orderly,
    /// `exit` came without `shutdown`.
    Abrupt,
}

/// `home` serves buffers that have no file, and every file if `is_only_project`.
pub(crate) fn serve(home: &Project, is_only_project: bool) -> io::Result<Ending> {
    let input = read_stdin();
    let mut frames = Frames::default();
    let mut server = Server::new(home.clone(), is_only_project);
    let mut next_poll = Instant::now() + POLL_INTERVAL;
    loop {
        match input.recv_timeout(next_poll.saturating_duration_since(Instant::now())) {
            Ok(bytes) => {
                frames.push(&bytes);
                for more in input.try_iter() {
                    frames.push(&more);
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(Ending::Orderly),
        }
        if let Some(ending) = server.handle(frames.by_ref().collect())? {
            return Ok(ending);
        }
        let now = Instant::now();
        if now >= next_poll {
            server.look_for_changes(false);
            next_poll = now + POLL_INTERVAL.max(now.elapsed() * POLL_SHARE);
        }
        server.publish()?;
    }
}

fn read_stdin() -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match io::stdin().read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return,
                Ok(length) => {
                    if sender.send(buffer[..length].to_vec()).is_err() {
                        return;
                    }
                }
            }
        }
    });
    receiver
}

//! A stdin that zurdo writes to while the command runs.

use std::collections::VecDeque;
use std::ffi::CString;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// A named pipe, to give to [`Command::stdin`](super::Command::stdin). A write never blocks, so a
/// command that stops reading cannot stop zurdo. Dropping it ends the command's input.
#[derive(Debug)]
pub struct InputPipe {
    pipe: File,
    unsent: VecDeque<u8>,
}

impl InputPipe {
    pub fn create(path: &Path) -> io::Result<Self> {
        let name = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: `name` is a valid C string, and outlives the call.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        // For reading too, since it could not be opened before the command does otherwise.
        let pipe = File::options()
            .read(true)
            .write(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        Ok(Self {
            pipe,
            unsent: VecDeque::new(),
        })
    }

    /// Queues `bytes`, and writes as much of the queue as the pipe takes now.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.unsent.extend(bytes);
        while !self.unsent.is_empty() {
            match self.pipe.write(self.unsent.as_slices().0) {
                Ok(count) => _ = self.unsent.drain(..count),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub fn unsent_bytes(&self) -> usize {
        self.unsent.len()
    }
}

//! Messages over a pair of streams, with a sign of life once a second.
//!
//! A frame is the line `Z JSON_LENGTH DATA_LENGTH`, and then that much JSON and that much data. A
//! frame with neither is the sign of life. Before its first frame a worker prints a greeting line.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use zurdo_host::{first_bytes, locked, printable};

/// What follows it on the line is the worker's version.
pub(super) const GREETING: &str = "zurdo-worker ";
const BANNER_BYTES: u64 = 64 << 10;
const HEADER_BYTES: u64 = 48;
const JSON_BYTES: u64 = 64 << 20;
const DATA_BYTES: u64 = 2 << 30;
const HEARTBEAT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(50);

pub(super) enum Incoming<T> {
    Greeting {
        version: String,
        banner: String,
    },
    Message(T, Vec<u8>),
    /// Nothing yet.
    Quiet,
    /// The stream has ended, which may be in mid-frame.
    Closed,
    Garbage(String),
}

pub(super) struct Inbox<T> {
    frames: Receiver<Incoming<T>>,
    heard_at: Arc<Mutex<Instant>>,
}

impl<T: DeserializeOwned + Send + 'static> Inbox<T> {
    pub(super) fn open(stream: impl Read + Send + 'static, awaits_greeting: bool) -> Self {
        let heard_at = Arc::new(Mutex::new(Instant::now()));
        let mut stream = BufReader::new(Overheard(stream, Arc::clone(&heard_at)));
        // The other side has to wait if it sends faster than its messages are dealt with.
        let (sender, frames) = mpsc::sync_channel(1);
        thread::spawn(move || {
            if !awaits_greeting || pass_on(&sender, read_greeting(&mut stream)) {
                while pass_on(&sender, read_frame(&mut stream)) {}
            }
        });
        Self { frames, heard_at }
    }

    /// It waits only a moment, so that the caller can see to other things.
    pub(super) fn next(&self) -> Incoming<T> {
        match self.frames.recv_timeout(POLL) {
            Ok(incoming) => {
                // Nothing was read while this one waited, which is not the other side's fault.
                *locked(&self.heard_at) = Instant::now();
                incoming
            }
            Err(RecvTimeoutError::Timeout) => Incoming::Quiet,
            Err(RecvTimeoutError::Disconnected) => Incoming::Closed,
        }
    }

    pub(super) fn silence(&self) -> Duration {
        locked(&self.heard_at).elapsed()
    }
}

/// Says whether more may follow.
fn pass_on<T>(sender: &SyncSender<Incoming<T>>, read: io::Result<Incoming<T>>) -> bool {
    match read.unwrap_or(Incoming::Closed) {
        Incoming::Quiet => true,
        Incoming::Closed => false,
        garbage @ Incoming::Garbage(_) => {
            let _ = sender.send(garbage);
            false
        }
        incoming => sender.send(incoming).is_ok(),
    }
}

/// A stream that notes when it last gave anything, since one frame can take minutes.
struct Overheard<R>(R, Arc<Mutex<Instant>>);

impl<R: Read> Read for Overheard<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        *locked(&self.1) = Instant::now();
        Ok(count)
    }
}

/// A login may print anything before the worker starts.
fn read_greeting<T>(stream: &mut impl BufRead) -> io::Result<Incoming<T>> {
    let mut stream = stream.take(BANNER_BYTES);
    let mut banner = String::new();
    loop {
        let mut line = Vec::new();
        if stream.read_until(b'\n', &mut line)? == 0 {
            if banner.trim().is_empty() {
                return Ok(Incoming::Closed);
            }
            return Ok(Incoming::Garbage(format!(
                "no greeting, but {}",
                quoted(&banner)
            )));
        }
        let line = printable(&String::from_utf8_lossy(&line));
        if let Some(version) = line.strip_prefix(GREETING) {
            let version = first_bytes(version.trim(), 40).to_owned();
            return Ok(Incoming::Greeting { version, banner });
        }
        banner += &line;
    }
}

fn read_frame<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<Incoming<T>> {
    let mut header = Vec::new();
    stream.take(HEADER_BYTES).read_until(b'\n', &mut header)?;
    if !header.ends_with(b"\n") && (header.len() as u64) < HEADER_BYTES {
        return Ok(Incoming::Closed);
    }
    let header = String::from_utf8_lossy(&header);
    let Some((json_length, data_length)) = lengths(&header) else {
        return Ok(Incoming::Garbage(quoted(&header)));
    };
    if json_length > JSON_BYTES || data_length > DATA_BYTES {
        return Ok(Incoming::Garbage(
            "a message of more than 64 MiB, or files of more than 2 GiB".to_owned(),
        ));
    }
    if (json_length, data_length) == (0, 0) {
        return Ok(Incoming::Quiet);
    }
    let json = read_exactly(stream, json_length)?;
    let data = read_exactly(stream, data_length)?;
    Ok(match serde_json::from_slice(&json) {
        Ok(message) => Incoming::Message(message, data),
        Err(error) => Incoming::Garbage(format!(
            "a message that is none: {}",
            quoted(&error.to_string())
        )),
    })
}

fn lengths(header: &str) -> Option<(u64, u64)> {
    let (json, data) = header
        .strip_prefix("Z ")?
        .strip_suffix('\n')?
        .split_once(' ')?;
    Some((json.parse().ok()?, data.parse().ok()?))
}

/// Memory is taken as the bytes come, and not on the header's word.
fn read_exactly(stream: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if (stream.take(length).read_to_end(&mut bytes)? as u64) < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes)
}

fn quoted(text: &str) -> String {
    format!("{:?}", first_bytes(text.trim(), 200))
}

/// Its JSON and its data.
type Frame = (Vec<u8>, Vec<u8>);

/// Sending never blocks and never fails. A side that is gone shows in the [`Inbox`].
pub(super) struct Outbox {
    /// `None` ends the stream.
    frames: Sender<Option<Frame>>,
    /// It is disconnected when the stream has ended.
    ended: Mutex<Receiver<()>>,
}

impl Outbox {
    pub(super) fn open(mut stream: impl Write + Send + 'static) -> Self {
        let (frames, queue) = mpsc::channel::<Option<Frame>>();
        let (is_open, ended) = mpsc::channel();
        thread::spawn(move || {
            let _is_open: Sender<()> = is_open;
            loop {
                let (json, data) = match queue.recv_timeout(HEARTBEAT) {
                    Ok(Some(frame)) => frame,
                    Err(RecvTimeoutError::Timeout) => Default::default(),
                    Ok(None) | Err(RecvTimeoutError::Disconnected) => return,
                };
                if write_frame(&mut stream, &json, &data).is_err() {
                    return;
                }
            }
        });
        Self {
            frames,
            ended: Mutex::new(ended),
        }
    }

    pub(super) fn send(&self, message: &impl Serialize, data: Vec<u8>) {
        // Only an event with a path that is no text can fail here, and it is not missed.
        if let Ok(json) = serde_json::to_vec(message) {
            let _ = self.frames.send(Some((json, data)));
        }
    }

    /// Ends the stream after what has been sent, and waits up to `patience` for that.
    pub(super) fn close(&self, patience: Duration) {
        let _ = self.frames.send(None);
        let _ = locked(&self.ended).recv_timeout(patience);
    }
}

fn write_frame(stream: &mut impl Write, json: &[u8], data: &[u8]) -> io::Result<()> {
    let header = format!("Z {} {}\n", json.len(), data.len());
    stream.write_all(&[header.as_bytes(), json].concat())?;
    stream.write_all(data)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn frames(rng: &mut Rng) -> (Vec<(String, Vec<u8>)>, Vec<u8>) {
        let mut sent = Vec::new();
        let mut stream = Vec::new();
        for _ in 0..rng.usize(1..6) {
            let text: String = (0..rng.usize(..20)).map(|_| rng.char(..)).collect();
            let data: Vec<u8> = (0..rng.usize(..300)).map(|_| rng.u8(..)).collect();
            write_frame(&mut stream, &serde_json::to_vec(&text).unwrap(), &data).unwrap();
            write_frame(&mut stream, &[], &[]).unwrap();
            sent.push((text, data));
        }
        (sent, stream)
    }

    fn read_all(mut stream: &[u8]) -> (Vec<(String, Vec<u8>)>, bool) {
        let mut read = Vec::new();
        loop {
            match read_frame(&mut stream) {
                Ok(Incoming::Message(text, data)) => read.push((text, data)),
                Ok(Incoming::Quiet) => {}
                end => return (read, matches!(end, Ok(Incoming::Garbage(_)))),
            }
        }
    }

    #[test]
    fn a_stream_that_is_cut_anywhere_gives_only_whole_frames_and_is_no_garbage() {
        for seed in 0..300 {
            let rng = &mut Rng::with_seed(seed);
            let (sent, stream) = frames(rng);
            assert_eq!(read_all(&stream), (sent.clone(), false));
            let (read, is_garbage) = read_all(&stream[..rng.usize(..stream.len())]);
            assert!(sent.starts_with(&read) && !is_garbage, "seed {seed}");
        }
    }

    #[test]
    fn a_damaged_stream_ends_and_gives_no_more_than_was_sent() {
        for seed in 0..300 {
            let rng = &mut Rng::with_seed(seed);
            let (sent, mut stream) = frames(rng);
            let at = rng.usize(..stream.len());
            stream.insert(at, rng.u8(..));
            assert!(read_all(&stream).0.len() <= sent.len(), "seed {seed}");
        }
    }
}

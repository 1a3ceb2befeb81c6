//! The stdin of a CLI that zurdo converses with, and what can go wrong with that.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use zurdo_host::process::{Ending, InputPipe};

use crate::adapters::Speaker;
use crate::{Failure, FailureClass};

/// A program that speaks the protocol greets in seconds. Any other would wait for ever.
const GREETING_TIME: Duration = Duration::from_mins(2);
/// How long a CLI has to wind down and report its usage, once it has been told to cancel.
const CANCEL_TIME: Duration = Duration::from_secs(2);
/// Answers to a CLI that asks and never reads may pile up to this much, besides the prompt.
const MAX_UNREAD_BYTES: usize = 4 << 20;

pub(crate) struct Conversation {
    path: PathBuf,
    /// `None` once it has been closed.
    pipe: Option<InputPipe>,
    started_at: Instant,
    longest_input: usize,
    awaits_greeting: bool,
    is_flooded: bool,
}

impl Conversation {
    pub(crate) fn open(scratch: &Path) -> io::Result<Self> {
        let path = scratch.join("stdin");
        Ok(Self {
            pipe: Some(InputPipe::create(&path)?),
            path,
            started_at: Instant::now(),
            longest_input: 0,
            awaits_greeting: true,
            is_flooded: false,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Passes on what `speaker` has to say, and closes stdin when that is all.
    pub(crate) fn go_on(&mut self, speaker: &mut dyn Speaker) -> io::Result<()> {
        let input = speaker.take_input();
        self.awaits_greeting = speaker.awaits_greeting();
        let Some(pipe) = &mut self.pipe else {
            return Ok(());
        };
        pipe.send(&input)?;
        self.longest_input = self.longest_input.max(input.len());
        self.is_flooded = pipe.unsent_bytes() > self.longest_input + MAX_UNREAD_BYTES;
        if self.is_flooded || speaker.is_done() {
            self.pipe = None;
        }
        Ok(())
    }

    /// Returns how long the CLI may take to stop.
    pub(crate) fn cancel(&mut self, speaker: &mut dyn Speaker) -> Duration {
        if self.pipe.is_some() && speaker.cancel() && self.go_on(speaker).is_ok() {
            return CANCEL_TIME;
        }
        Duration::ZERO
    }

    /// Whether nothing can come of waiting for the CLI any longer.
    pub(crate) fn is_hopeless(&self) -> bool {
        self.is_flooded || self.awaits_greeting && self.started_at.elapsed() > GREETING_TIME
    }

    /// Why a conversation that did not reach its end failed. A timeout or a signal in the middle of
    /// the work speaks for itself.
    pub(crate) fn failure(&self, ending: Ending, stderr: &str) -> Option<Failure> {
        let (class, mut message) = match ending {
            Ending::Interrupted(_) => return None,
            _ if self.is_flooded => {
                let message = "it kept sending requests, and did not read the answers";
                (FailureClass::Other, message.to_owned())
            }
            _ if self.awaits_greeting => {
                let message = "it did not answer `initialize`, so it was not started as an ACP \
                               agent; most need a flag such as `--acp`";
                (FailureClass::DidNotStart, message.to_owned())
            }
            Ending::Exited(code) => {
                let message = format!("it exited with {code} before its turn was over");
                (FailureClass::Other, message)
            }
            Ending::TimedOut | Ending::Dismissed => return None,
        };
        if let Some(line) = stderr.lines().last() {
            message += &format!(" (its stderr ends: {line})");
        }
        Some(Failure { class, message })
    }
}

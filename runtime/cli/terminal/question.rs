//! Questions to the person at the terminal.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use zurdo_engine::{Cause, Error, Result};
use zurdo_host::{Interrupts, Signal};

use super::Terminal;

impl Terminal {
    /// Only a typed yes is one. `None` when nobody can be asked.
    pub(crate) fn confirm(&self, question: &str, interrupts: &Interrupts) -> Result<Option<bool>> {
        Ok(self
            .ask(question, &["no", "yes"], interrupts)?
            .map(|answer| answer == "yes"))
    }

    /// Asks about a deletion that `--yes` would have confirmed.
    pub(crate) fn confirm_deleting(&self, what: &str, interrupts: &Interrupts) -> Result<bool> {
        self.confirm(&format!("Delete {what}?"), interrupts)?
            .ok_or_else(|| {
                Error::new(
                    Cause::Usage,
                    "there is no terminal to confirm on",
                    format!("pass `--yes` to delete {what}"),
                )
            })
    }

    /// One of `choices`, typed whole or by any start that only it has. Enter alone picks the first.
    /// `None` when nobody can be asked.
    pub(crate) fn ask<'a>(
        &self,
        question: &str,
        choices: &[&'a str],
        interrupts: &Interrupts,
    ) -> Result<Option<&'a str>> {
        if !self.may_ask {
            return Ok(None);
        }
        self.stop_spinner();
        loop {
            self.write_stderr(
                format!("{question} ({}) [{}]: ", choices.join(", "), choices[0]).as_bytes(),
            );
            let answer = match read_line(interrupts) {
                Ok(line) => line.trim().to_lowercase(),
                Err(signal) => {
                    self.write_stderr(b"\n");
                    return Err(signal.into());
                }
            };
            let matching: Vec<&str> = choices
                .iter()
                .copied()
                .filter(|choice| choice.starts_with(&answer))
                .collect();
            if answer.is_empty() || matching.len() == 1 {
                return Ok(Some(matching[0]));
            }
            self.write_stderr(format!("Type one of: {}.\n", choices.join(", ")).as_bytes());
        }
    }
}

/// Reads on a thread of its own, since a blocked read would not notice Ctrl-C. Ctrl-D counts as
/// one.
fn read_line(interrupts: &Interrupts) -> Result<String, Signal> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        if let Some(Ok(line)) = io::stdin().lines().next() {
            let _ = sender.send(line);
        }
    });
    loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Ok(line) => return Ok(line),
            Err(RecvTimeoutError::Timeout) => {
                if let Some(signal) = interrupts.asked() {
                    return Err(signal);
                }
            }
            Err(RecvTimeoutError::Disconnected) => return Err(Signal::Interrupt),
        }
    }
}

//! Where a run's lines go: straight to the terminal, or there behind the id of a job's task.

use console::measure_text_width;
use jiff::Timestamp;
use zurdo_host::secrets;

use super::layout::{LOG_WIDTH, cut, hanging};
use super::spinner::UNLABELLED;
use super::verdicts::Verdicts;
use super::{DIM, Terminal, ci_log};

/// A raw line is held back until it ends or is this long, so that a secret in it is seen whole.
const RAW_LINE_BYTES: usize = 1 << 20;

pub(super) struct Lane<'a> {
    terminal: &'a Terminal,
    label: String,
    /// Of raw output, the line that has not ended.
    open_line: Vec<u8>,
}

impl<'a> Lane<'a> {
    pub(super) fn only(terminal: &'a Terminal) -> Self {
        Self {
            terminal,
            label: UNLABELLED.to_owned(),
            open_line: Vec::new(),
        }
    }

    /// On a terminal, ids are padded to `widest`.
    pub(super) fn of_job(terminal: &'a Terminal, id: &str, widest: usize) -> Self {
        let label = format!("[{id}]");
        let room = terminal
            .width()
            .map_or(0, |width| (widest + "[]".len()).min(width / 3));
        Self {
            label: format!("{label:room$} "),
            ..Self::only(terminal)
        }
    }

    pub(super) fn is_of_job(&self) -> bool {
        self.label != UNLABELLED
    }

    pub(super) fn say(&self, text: &str) {
        if !self.is_of_job() {
            self.terminal.say(text);
            return;
        }
        let mut lines = Vec::new();
        for line in text.lines() {
            lines.push(format!("{}{line}", self.label));
        }
        self.terminal.say(&lines.join("\n"));
    }

    pub(super) fn wrapped(&self, lead: &str, text: &str) {
        self.say(&hanging(lead, text, self.width()));
    }

    pub(super) fn dimmed(&self, line: &str) {
        self.say(&format!(
            "{DIM}{}{DIM:#}",
            cut(line, self.width().unwrap_or(LOG_WIDTH))
        ));
    }

    /// A job's steps pass through its live line, where it has one, so that they do not bury the
    /// verdicts.
    pub(super) fn has_live_steps(&self) -> bool {
        self.is_of_job() && self.terminal.spinner.is_enabled()
    }

    pub(super) fn raw(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.open_line.extend(part);
            if part.ends_with(b"\n") || self.open_line.len() >= RAW_LINE_BYTES {
                self.end_raw_line();
            }
        }
    }

    pub(super) fn end_raw_line(&mut self) {
        let line = std::mem::take(&mut self.open_line);
        if line.is_empty() {
            return;
        }
        let line = line.strip_suffix(b"\n").unwrap_or(&line);
        let mut bytes = Vec::from(self.label.as_str());
        for chunk in line.utf8_chunks() {
            bytes.extend(ci_log::as_text(&secrets::mask(chunk.valid())).as_bytes());
            bytes.extend(chunk.invalid());
        }
        bytes.push(b'\n');
        let _ = self.terminal.write_stdout(&bytes);
    }

    pub(super) fn verdicts(&self, indent: usize) -> Verdicts {
        Verdicts {
            indent,
            width: self.width(),
        }
    }

    pub(super) fn spin(&self, activity: &str, until: Option<Timestamp>) {
        self.terminal.spinner.spin(&self.label, activity, until);
    }

    pub(super) fn reword(&self, activity: &str) {
        self.terminal.spinner.reword(&self.label, activity);
    }

    /// A job keeps its line until it ends.
    pub(super) fn pause(&self) {
        if !self.is_of_job() {
            self.close();
        }
    }

    pub(super) fn close(&self) {
        self.terminal.spinner.stop(&self.label);
    }

    fn width(&self) -> Option<usize> {
        self.terminal.width().map(|width| {
            width
                .saturating_sub(measure_text_width(&self.label))
                .max(width / 2)
        })
    }
}

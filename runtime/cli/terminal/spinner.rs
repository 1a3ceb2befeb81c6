//! The lines at the bottom that show what zurdo is waiting for: one, or one for each job.

use std::collections::HashMap;
use std::fmt::Write;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use console::Term;
use indicatif::{
    MultiProgress, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle, TermLike,
};
use jiff::Timestamp;
use zurdo_host::locked;

use super::{Terminal, figures, layout};

/// The label of the line that belongs to no job.
pub(super) const UNLABELLED: &str = "";

pub(super) struct Spinner {
    /// `None` if none is to be shown.
    screen: Option<MultiProgress>,
    /// The lines on show, by their labels.
    lines: Mutex<HashMap<String, ProgressBar>>,
}

impl Spinner {
    pub(super) fn new(is_enabled: bool) -> Self {
        let target = || {
            ProgressDrawTarget::term_like_with_hz(
                Box::new(Narrower {
                    term: Term::buffered_stdout(),
                    written: 0.into(),
                }),
                20,
            )
        };
        Self {
            screen: is_enabled.then(|| MultiProgress::with_draw_target(target())),
            lines: Mutex::default(),
        }
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.screen.is_some()
    }

    pub(super) fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        match (&self.screen, self.lines()) {
            (Some(screen), lines) if !lines.is_empty() => screen.suspend(print),
            _ => print(),
        }
    }

    /// Shows `activity` with the time that it has taken, or the time left `until` it ends. A line
    /// keeps its place.
    pub(super) fn spin(&self, label: &str, activity: &str, until: Option<Timestamp>) {
        let Some(screen) = &self.screen else { return };
        let clock = move |state: &ProgressState, out: &mut dyn Write| {
            let left = until.map(|until| {
                Duration::try_from(Timestamp::now().duration_until(until)).unwrap_or_default()
            });
            let _ = out.write_str(&figures::whole_seconds(left.unwrap_or(state.elapsed())));
        };
        let style = ProgressStyle::with_template("{prefix}    {spinner} {clock} {wide_msg}")
            .expect("a valid template");
        let mut lines = self.lines();
        let bar = lines
            .entry(label.to_owned())
            .or_insert_with(|| screen.add(ProgressBar::no_length().with_prefix(label.to_owned())));
        bar.set_style(style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ").with_key("clock", clock));
        bar.reset_elapsed();
        bar.set_message(layout::one_line(activity));
        bar.enable_steady_tick(Duration::from_millis(100));
    }

    /// Changes a line's words, and keeps its clock running.
    pub(super) fn reword(&self, label: &str, activity: &str) {
        if let Some(bar) = self.lines().get(label) {
            bar.set_message(layout::one_line(activity));
        }
    }

    pub(super) fn stop(&self, label: &str) {
        if let Some(bar) = self.lines().remove(label) {
            bar.finish_and_clear();
            if let Some(screen) = &self.screen {
                screen.remove(&bar);
            }
        }
    }

    fn lines(&self) -> MutexGuard<'_, HashMap<String, ProgressBar>> {
        locked(&self.lines)
    }
}

impl Terminal {
    pub(crate) fn spin(&self, activity: &str) {
        self.spinner.spin(UNLABELLED, activity, None);
    }

    pub(crate) fn reword_spinner(&self, activity: &str) {
        self.spinner.reword(UNLABELLED, activity);
    }

    pub(crate) fn stop_spinner(&self) {
        self.spinner.stop(UNLABELLED);
    }
}

/// Leaves room for the echo of Ctrl-C, which would otherwise wrap and strand the spinner's line.
#[derive(Debug)]
struct Narrower {
    term: Term,
    /// The columns that have been written of the current line.
    written: AtomicUsize,
}

impl TermLike for Narrower {
    fn width(&self) -> u16 {
        self.term
            .width()
            .saturating_sub("^C^C ".len() as u16)
            .max(1)
    }

    fn height(&self) -> u16 {
        self.term.height()
    }

    fn move_cursor_up(&self, lines: usize) -> io::Result<()> {
        self.term.move_cursor_up(lines)
    }

    fn move_cursor_down(&self, lines: usize) -> io::Result<()> {
        self.term.move_cursor_down(lines)
    }

    fn move_cursor_right(&self, columns: usize) -> io::Result<()> {
        self.term.move_cursor_right(columns)
    }

    fn move_cursor_left(&self, columns: usize) -> io::Result<()> {
        self.term.move_cursor_left(columns)
    }

    fn write_line(&self, line: &str) -> io::Result<()> {
        self.written.store(0, Ordering::Relaxed);
        self.term.write_line(line)
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        // indicatif fills each line, and counts on the terminal to wrap there.
        if !text.is_empty() && self.written.load(Ordering::Relaxed) >= usize::from(self.width()) {
            self.write_line("")?;
        }
        self.written
            .fetch_add(console::measure_text_width(text), Ordering::Relaxed);
        self.term.write_str(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.term.clear_line()
    }

    fn flush(&self) -> io::Result<()> {
        self.written.store(0, Ordering::Relaxed);
        // indicatif panics at an error, and a run has to outlast its terminal.
        let _ = self.term.flush();
        Ok(())
    }
}

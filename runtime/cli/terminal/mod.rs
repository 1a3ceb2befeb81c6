//! Stdout and stderr. Results and progress go to the first; diagnostics, warnings and errors to the
//! second.
//!
//! Text from PRDs, agents and checks passes through [`zurdo_host::printable`] before it is styled.

pub(crate) mod assist;
mod banner;
pub(crate) mod ci_log;
pub(crate) mod figures;
mod lane;
pub(crate) mod layout;
pub(crate) mod markdown;
pub(crate) mod overview;
pub(crate) mod progress;
mod question;
mod spinner;
pub(crate) mod summary;
pub(crate) mod verdicts;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, OnceLock};

use anstyle::{AnsiColor, Style};
use zurdo_compiler::Diagnostic;
use zurdo_engine::{Error, Result};
use zurdo_host::{locked, printable, secrets};

use self::spinner::Spinner;
use crate::args::{Format, Global, LogLevel};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();

static TERMINAL: OnceLock<Terminal> = OnceLock::new();

pub(crate) struct Terminal {
    colors_stdout: bool,
    colors_stderr: bool,
    may_ask: bool,
    shows_warnings: bool,
    /// Whether warnings and errors are printed for people, and whether they are logged.
    prints_problems: bool,
    logs_problems: bool,
    spinner: Spinner,
    /// If set, it takes the place of stdout and stderr.
    recording: Option<Mutex<[Vec<u8>; 2]>>,
}

pub(crate) fn install(global: &Global) -> &'static Terminal {
    let var = |name: &str| std::env::var_os(name).unwrap_or_default();
    let is_capable = var("TERM") != "dumb";
    let wants_color = !global.no_color && var("NO_COLOR").is_empty() && is_capable;
    let stdout = io::stdout().is_terminal();
    let stderr = io::stderr().is_terminal();
    let logs_json = global.log_format == Format::Json;
    TERMINAL.get_or_init(|| Terminal {
        colors_stdout: wants_color && stdout,
        colors_stderr: wants_color && stderr,
        may_ask: !global.no_prompt && io::stdin().is_terminal() && stdout && stderr,
        shows_warnings: global.level() >= LogLevel::Warn,
        prints_problems: global.log_file.is_some() || !logs_json,
        logs_problems: global.log_file.is_some() || logs_json,
        spinner: Spinner::new(stdout && is_capable && !global.no_progress),
        recording: None,
    })
}

pub(crate) fn get() -> &'static Terminal {
    TERMINAL.get().expect("`main` installs the terminal first")
}

impl Terminal {
    /// One that prints nothing, and keeps it all for [`take_recording`](Self::take_recording).
    pub(crate) fn recording() -> Self {
        Self {
            colors_stdout: false,
            colors_stderr: false,
            may_ask: false,
            shows_warnings: true,
            prints_problems: true,
            logs_problems: false,
            spinner: Spinner::new(false),
            recording: Some(Mutex::default()),
        }
    }

    /// Stdout and stderr since the last time.
    pub(crate) fn take_recording(&self) -> [String; 2] {
        let streams = self
            .recorded()
            .map(|mut streams| std::mem::take(&mut *streams))
            .unwrap_or_default();
        streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn recorded(&self) -> Option<MutexGuard<'_, [Vec<u8>; 2]>> {
        self.recording.as_ref().map(locked)
    }

    /// What a command was asked for. Failing to deliver it is an error, unless the reader has
    /// simply left.
    pub(crate) fn result(&self, text: &str) -> Result<()> {
        self.exact_result(self.styled(text, self.colors_stdout).as_bytes())
    }

    /// Lines that CI is meant to obey.
    pub(crate) fn annotations(&self, lines: &[String]) -> Result<()> {
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        self.exact_result(text.as_bytes())
    }

    /// A result that a program reads, such as a patch.
    pub(crate) fn exact_result(&self, bytes: &[u8]) -> Result<()> {
        self.stop_spinner();
        match self.write_stdout(bytes) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::cannot_write("stdout".as_ref(), &error))
            }
            _ => Ok(()),
        }
    }

    /// A line of progress. A run goes on whether or not anyone can see it.
    pub(crate) fn say(&self, text: &str) {
        let _ = self.write_stdout(self.styled(text, self.colors_stdout).as_bytes());
    }

    /// Names what the user is likely to do next.
    pub(crate) fn next(&self, step: &str) {
        self.say(&format!("\n{BOLD}Next:{BOLD:#} {}", printable(step)));
    }

    pub(crate) fn write_stdout(&self, bytes: &[u8]) -> io::Result<()> {
        if let Some(mut streams) = self.recorded() {
            return streams[0].write_all(bytes);
        }
        self.spinner.above(|| {
            let mut stdout = io::stdout().lock();
            stdout.write_all(bytes)?;
            stdout.flush()
        })
    }

    pub(crate) fn write_stderr(&self, bytes: &[u8]) {
        let _ = match self.recorded() {
            Some(mut streams) => streams[1].write_all(bytes),
            None => self.spinner.above(|| io::stderr().write_all(bytes)),
        };
    }

    pub(crate) fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        // A file's warnings would come again with every answer of a server.
        let shows_warnings = self.shows_warnings && self.recording.is_none();
        for diagnostic in diagnostics {
            if !diagnostic.is_error() && !shows_warnings {
                continue;
            }
            if self.logs_problems {
                let code = diagnostic.code;
                let file = diagnostic.source.path();
                let line = diagnostic.source.position(diagnostic.span.start).line;
                let message = printable(&diagnostic.message);
                if diagnostic.is_error() {
                    tracing::error!(code, file, line, help = diagnostic.help, "{message}");
                } else {
                    tracing::warn!(code, file, line, help = diagnostic.help, "{message}");
                }
            }
            if self.prints_problems {
                let text = diagnostic.render(self.colors_stderr);
                self.write_stderr(ci_log::as_text(&secrets::mask(&text)).as_bytes());
            }
        }
    }

    /// A remark that is neither a result nor a problem.
    pub(crate) fn note(&self, message: &str) {
        tracing::info!("{}", printable(message));
        if self.shows_warnings && self.prints_problems {
            self.write_stderr(self.styled(&layout::one_line(message), false).as_bytes());
        }
    }

    pub(crate) fn warning(&self, message: &str, help: &str) {
        if self.logs_problems {
            tracing::warn!(help, "{}", printable(message));
        }
        if self.shows_warnings {
            self.problem("warning", YELLOW, message, help);
        }
    }

    /// One line, so that a script's log is not flooded.
    pub(crate) fn deprecated(&self, old: &str, new: &str) {
        self.warning(
            &format!("`zurdo {old}` is deprecated; use `zurdo {new}`"),
            "",
        );
    }

    pub(crate) fn error(&self, error: &Error) {
        self.diagnostics(&error.diagnostics);
        if self.logs_problems {
            tracing::error!(help = error.help, "{}", printable(&error.message));
        }
        self.problem("error", RED, &error.message, &error.help);
    }

    /// For an ending that is no failure, and no success either until a person has looked.
    pub(crate) fn held(&self, reason: &Error) {
        if self.logs_problems {
            tracing::warn!(help = reason.help, "{}", printable(&reason.message));
        }
        self.problem("held", YELLOW, &reason.message, &reason.help);
    }

    /// Whether a person is there to answer.
    pub(crate) fn is_interactive(&self) -> bool {
        self.may_ask
    }

    pub(crate) fn has_color(&self) -> bool {
        self.colors_stdout
    }

    /// The width of stdout, if it is a terminal.
    pub(crate) fn width(&self) -> Option<usize> {
        self.columns(console::Term::stdout())
    }

    fn problem(&self, label: &str, color: Style, message: &str, help: &str) {
        if !self.prints_problems {
            return;
        }
        let color = color.bold();
        let width = self.columns(console::Term::stderr());
        let lead = format!("{color}{label}:{color:#} ");
        let mut text = layout::hanging(&lead, &printable(message), width);
        if !help.is_empty() {
            let lead = format!("{BOLD}{:>1$}:{BOLD:#} ", "help", label.len());
            text += "\n";
            text += &layout::advice(&lead, help, width);
        }
        self.write_stderr(self.styled(&text, self.colors_stderr).as_bytes());
    }

    fn styled(&self, text: &str, in_color: bool) -> String {
        if in_color {
            format!("{}\n", ci_log::as_text(text))
        } else {
            let plain = anstream::adapter::strip_str(text).to_string();
            format!("{}\n", ci_log::as_text(&plain))
        }
    }

    fn columns(&self, term: console::Term) -> Option<usize> {
        if self.recording.is_some() {
            return None;
        }
        let (_, columns) = term.size_checked()?;
        Some(usize::from(columns).max(40))
    }
}

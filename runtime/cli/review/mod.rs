//! The full-screen view of `zurdo review`.

mod app;
mod diff;
mod doubt;
mod draw;
mod evidence;
mod tasks;
mod text;

use std::io::{self, IsTerminal, stdout};
use std::mem::ManuallyDrop;
use std::time::Duration;

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEventKind};
use crossterm::{cursor, execute};
use ratatui::DefaultTerminal;
use ratatui::layout::Rect;
use zurdo_engine::{Cause, Error, Result};
use zurdo_host::{Interrupts, Signal};

pub(crate) use self::app::App;
use self::app::Leave;
use crate::terminal::Terminal;

/// How soon a signal is noticed.
const TICK: Duration = Duration::from_millis(100);
/// During a run, the report is read again after so many.
const TICKS_TO_RELOAD: usize = 20;

/// The terminal in raw mode, on its second screen, until this is dropped. ratatui's own panic hook
/// leaves that screen before the message is printed. Its own clean-up is skipped, since that panics
/// on a terminal that has hung up.
struct Screen(ManuallyDrop<DefaultTerminal>);

impl Screen {
    fn open() -> io::Result<Self> {
        let screen = match ratatui::try_init() {
            Ok(terminal) => Self(ManuallyDrop::new(terminal)),
            Err(error) => {
                let _ = ratatui::try_restore();
                return Err(error);
            }
        };
        // Without bracketed paste, a pasted line break and a `y` could sign a criterion.
        execute!(stdout(), EnableBracketedPaste)?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(stdout(), DisableBracketedPaste, cursor::Show);
        if !std::thread::panicking() {
            let _ = ratatui::try_restore();
        }
    }
}

pub(crate) fn show(mut app: App, interrupts: &Interrupts, terminal: &Terminal) -> Result<()> {
    let mut ended = interact(&mut app, interrupts, terminal.has_color());
    for line in &app.decided {
        terminal.say(line);
    }
    if ended.is_err() && has_hung_up() {
        ended = Ok(Leave::Stopped(Signal::Terminate));
    }
    let help = "every decision that you confirmed is kept";
    match ended {
        Ok(Leave::Quit) => Ok(()),
        Ok(Leave::Stopped(signal)) => Err(Error {
            help: help.to_owned(),
            ..signal.into()
        }),
        Err(error) => Err(Error::new(
            Cause::Io,
            format!("cannot use the terminal: {error}"),
            help,
        )),
    }
}

fn interact(app: &mut App, interrupts: &Interrupts, in_color: bool) -> io::Result<Leave> {
    let mut screen = Screen::open()?;
    loop {
        screen
            .0
            .draw(|frame| draw::everything(frame, app, in_color))?;
        #[cfg(debug_assertions)]
        assert!(
            std::env::var_os("ZURDO_TEST_PANIC").is_none(),
            "a test asked for a panic"
        );
        let Some(event) = next_event(interrupts)? else {
            if app.is_read_only() {
                app.reload();
            }
            continue;
        };
        let leave = match event {
            Err(signal) => Some(Leave::Stopped(signal)),
            Ok(Event::Key(key)) if key.kind != KeyEventKind::Release => app.press(key),
            Ok(Event::Paste(text)) => {
                app.type_text(&text);
                None
            }
            // The screen is drawn afresh even if it has its old size again, since what was cut off
            // is gone.
            Ok(Event::Resize(columns, rows)) => {
                screen.0.resize(Rect::new(0, 0, columns, rows))?;
                None
            }
            Ok(_) => None,
        };
        if let Some(leave) = leave {
            return Ok(leave);
        }
    }
}

/// `None` if nothing has happened for a while.
fn next_event(interrupts: &Interrupts) -> io::Result<Option<Result<Event, Signal>>> {
    for _ in 0..TICKS_TO_RELOAD {
        if let Some(signal) = interrupts.asked() {
            return Ok(Some(Err(signal)));
        }
        if has_hung_up() {
            return Ok(Some(Err(Signal::Terminate)));
        }
        if event::poll(TICK)? {
            return Ok(Some(Ok(event::read()?)));
        }
    }
    Ok(None)
}

/// Whether the terminal is gone. No SIGHUP tells of that under `nohup` or `setsid`.
fn has_hung_up() -> bool {
    !io::stdin().is_terminal()
}

//! The full-screen view of `zurdo review`.

mod app;
mod diff;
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

/// The terminal in raw mode, on its second screen, until this is dropped. ratatui's own panic hook leaves that screen
/// before the message is printed. Its own clean-up is skipped, since that panics on a terminal that has hung up.
struct Screen(ManuallyDrop<DefaultTerminal>);

impl Screen {
    fn open() -> io::Result<Self> {
        let screen = Self(ManuallyDrop::new(
            ratatui::try_init().inspect_err(|_| _ = ratatui::try_restore())?,
        ));
        // Or a pasted line break and a `y` could sign.
        execute!(stdout(), EnableBracketedPaste).map(|()| screen)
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
    let ended = Screen::open()
        .and_then(|screen| interact(screen, &mut app, interrupts, terminal.has_color()));
    app.signed.iter().for_each(|line| terminal.say(line));
    let help = "every sign-off that you confirmed is kept";
    match ended.or_else(|error| {
        if has_hung_up() {
            Ok(Leave::Stopped(Signal::Terminate))
        } else {
            Err(error)
        }
    }) {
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

fn interact(
    mut screen: Screen,
    app: &mut App,
    interrupts: &Interrupts,
    in_color: bool,
) -> io::Result<Leave> {
    loop {
        screen
            .0
            .draw(|frame| draw::everything(frame, app, in_color))?;
        #[cfg(debug_assertions)]
        assert!(
            std::env::var_os("ZURDO_TEST_PANIC").is_none(),
            "a test asked for a panic"
        );
        let leave = match next_event(interrupts)? {
            Err(signal) => Some(Leave::Stopped(signal)),
            Ok(Event::Key(key)) if key.kind != KeyEventKind::Release => app.press(key),
            Ok(Event::Paste(text)) => {
                app.type_text(&text);
                None
            }
            // Also if it has its old size again, since what was cut off is gone.
            Ok(Event::Resize(columns, rows)) => screen
                .0
                .resize(Rect::new(0, 0, columns, rows))
                .map(|()| None)?,
            Ok(_) => None,
        };
        if let Some(leave) = leave {
            return Ok(leave);
        }
    }
}

fn next_event(interrupts: &Interrupts) -> io::Result<Result<Event, Signal>> {
    loop {
        if let Some(signal) = interrupts
            .asked()
            .or_else(|| has_hung_up().then_some(Signal::Terminate))
        {
            return Ok(Err(signal));
        }
        if event::poll(TICK)? {
            return event::read().map(Ok);
        }
    }
}

/// No SIGHUP tells of it under `nohup` or `setsid`.
fn has_hung_up() -> bool {
    !io::stdin().is_terminal()
}

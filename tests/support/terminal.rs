//! Running zurdo on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use super::process::PATIENCE;
use super::repo::ZURDO;
use super::{Ran, Repo, Running};

pub(crate) struct Terminal {
    pub running: Running,
    keyboard: File,
    emulator: Arc<Mutex<vt100::Parser>>,
    output: JoinHandle<Vec<u8>>,
}

impl Repo {
    /// Runs `zurdo` with `typed` waiting at the keyboard. The whole screen's output is the result's stdout.
    pub(crate) fn on_a_terminal(&self, args: &str, typed: &str) -> Ran {
        let terminal = self.open_terminal(args, 50, 200);
        terminal.press(typed);
        terminal.wait()
    }

    /// Runs `script` on a terminal that goes away after the first output.
    pub(crate) fn hung_up_on(&self, script: &str) -> Ran {
        self.hung_up_when(script, || true)
    }

    pub(crate) fn hung_up_when(&self, script: &str, is_time: impl Fn() -> bool) -> Ran {
        let (mut keyboard, running) = start(self.command("sh").args(["-c", script]), 24, 80);
        keyboard.read_exact(&mut [0]).unwrap();
        super::wait_until("it is time to hang up", is_time);
        drop(keyboard);
        running.wait()
    }

    pub(crate) fn open_terminal(&self, args: &str, rows: u16, columns: u16) -> Terminal {
        let (keyboard, running) = start(
            self.command(ZURDO).args(shlex::split(args).unwrap()),
            rows,
            columns,
        );
        let emulator = Arc::new(Mutex::new(vt100::Parser::new(rows, columns, 0)));
        let (mut screen, shared) = (keyboard.try_clone().unwrap(), emulator.clone());
        let output = thread::spawn(move || {
            let (mut output, mut chunk) = (Vec::new(), [0; 4096]);
            // Linux reports the last close of the device as an error.
            while let Ok(count @ 1..) = screen.read(&mut chunk) {
                shared.lock().unwrap().process(&chunk[..count]);
                output.extend(&chunk[..count]);
            }
            output
        });
        Terminal {
            running,
            keyboard,
            emulator,
            output,
        }
    }
}

fn start(command: &mut Command, rows: u16, columns: u16) -> (File, Running) {
    let keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    rustix::io::fcntl_setfd(&keyboard, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&keyboard)
        .and_then(|()| unlockpt(&keyboard))
        .unwrap();
    let name = ptsname(&keyboard, Vec::new()).unwrap();
    let device = || {
        rustix::fs::open(
            &name,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )
        .unwrap()
    };
    command
        .env("TERM", "xterm")
        .stdin(device())
        .stdout(device())
        .stderr(device());
    set_size(&keyboard, rows, columns);
    // Or zurdo would ask the terminal that the tests run in for its size.
    let own = device();
    let take_control = move || {
        rustix::process::setsid()?;
        Ok(rustix::process::ioctl_tiocsctty(&own)?)
    };
    // SAFETY: it only makes two system calls.
    let running = Running::of(unsafe { command.pre_exec(take_control) }.spawn().unwrap());
    (keyboard, running)
}

fn set_size(keyboard: &File, rows: u16, columns: u16) {
    tcsetwinsize(
        keyboard,
        Winsize {
            ws_row: rows,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        },
    )
    .unwrap();
}

fn is_raw(keyboard: &File) -> bool {
    !tcgetattr(keyboard)
        .unwrap()
        .local_modes
        .contains(LocalModes::ICANON | LocalModes::ECHO)
}

impl Terminal {
    pub(crate) fn press(&self, keys: &str) -> &Self {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub(crate) fn resize(&self, rows: u16, columns: u16) -> &Self {
        self.emulator
            .lock()
            .unwrap()
            .screen_mut()
            .set_size(rows, columns);
        set_size(&self.keyboard, rows, columns);
        self
    }

    pub(crate) fn screen(&self) -> String {
        self.emulator.lock().unwrap().screen().contents()
    }

    /// Waits until `text` is on the screen.
    #[track_caller]
    pub(crate) fn shows(&self, text: &str) -> &Self {
        self.waits_for(&format!("{text:?}"), |screen| screen.contains(text))
    }

    /// Waits until the last line, which is drawn last, starts with `text`.
    #[track_caller]
    pub(crate) fn offers(&self, text: &str) -> &Self {
        self.waits_for(&format!("the keys {text:?}"), |screen| {
            screen.lines().last().is_some_and(|it| it.starts_with(text))
        })
    }

    #[track_caller]
    fn waits_for(&self, what: &str, is_there: impl Fn(&str) -> bool) -> &Self {
        let started = Instant::now();
        while !is_there(&self.screen()) {
            let may_come = started.elapsed() < PATIENCE && !self.output.is_finished();
            assert!(
                may_come || is_there(&self.screen()),
                "expected {what} on\n{}",
                self.screen()
            );
            thread::sleep(Duration::from_millis(5));
        }
        self
    }

    pub(crate) fn is_taken_over(&self) -> bool {
        is_raw(&self.keyboard) && self.emulator.lock().unwrap().screen().alternate_screen()
    }

    /// However zurdo ends, it must leave the terminal as it found it.
    #[track_caller]
    pub(crate) fn wait(self) -> Ran {
        let ran = self.running.wait();
        let stdout = String::from_utf8_lossy(&self.output.join().unwrap()).into_owned();
        let emulator = self.emulator.lock().unwrap();
        let screen = emulator.screen();
        let modes = [
            is_raw(&self.keyboard),
            screen.alternate_screen(),
            screen.hide_cursor(),
            screen.bracketed_paste(),
        ];
        assert_eq!(
            modes, [false; 4],
            "the terminal was not restored:\n{stdout}"
        );
        Ran { stdout, ..ran }
    }
}

//! `--log-file`, `--log-level` and `--log-format`.

use std::io::{self, Write};
use std::sync::Arc;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;
use zurdo_engine::{Cause, Error, Result};
use zurdo_host::{files, secrets};

use crate::args::{Format, Global, LogLevel};
use crate::terminal;

pub(crate) fn install(global: &Global) -> Result<()> {
    let writer = match &global.log_file {
        None => BoxMakeWriter::new(|| Masked(AboveSpinner)),
        Some(path) => {
            let file = files::private_options()
                .read(false)
                .append(true)
                .create(true)
                .open(path)
                .map_err(|error| {
                    let message = format!("cannot open the log file {}: {error}", path.display());
                    Error::new(
                        Cause::Usage,
                        message,
                        "give `--log-file` a path in a folder that you can write to",
                    )
                })?;
            let file = Arc::new(file);
            BoxMakeWriter::new(move || Masked(Arc::clone(&file)))
        }
    };
    let level = match global.level() {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
        LogLevel::Trace => Level::TRACE,
    };
    let builder = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(writer);
    // The libraries' own lines mean nothing to a user.
    let ours = Targets::new()
        .with_target("zurdo", level)
        .with_default(level.min(Level::WARN));
    match global.log_format {
        Format::Text => builder.finish().with(ours).init(),
        Format::Json => builder
            .json()
            .flatten_event(true)
            .finish()
            .with(ours)
            .init(),
    }
    Ok(())
}

/// The log has the arguments of every command. Each write is one whole line.
struct Masked<W>(W);

impl<W: Write> Write for Masked<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        self.0.write_all(secrets::mask(&text).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

struct AboveSpinner;

impl Write for AboveSpinner {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        terminal::get().write_stderr(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! The `zurdo` binary: arguments in, text and an exit code out.

mod args;
mod command_groups;
mod commands;
mod exit;
mod findings;
mod json;
mod logging;
mod lsp;
mod mcp;
mod reports;
mod review;
mod terminal;
mod uri;

use std::process::ExitCode;

fn main() -> ExitCode {
    zurdo_host::process::become_keeper_if_asked();
    let cli = args::parse();
    let terminal = terminal::install(&cli.global);
    let run = || logging::install(&cli.global).and_then(|()| commands::dispatch(&cli, terminal));
    // A panic has printed its message by now; it must still end in the documented code.
    let Ok(result) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) else {
        return exit::UNEXPECTED.into();
    };
    terminal.stop_spinner();
    let error = match result {
        Ok(code) => return code.into(),
        Err(error) => error,
    };
    json::report_failure(&cli.command, &error, terminal);
    if cli.command.prints_junit() {
        terminal.say(&reports::junit::of_failure(&error));
    }
    error.cause.exit_code().into()
}

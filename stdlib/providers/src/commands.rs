//! How the commands that an agent ran have ended. It tells a broken sandbox from a failing test.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use zurdo_host::first_bytes;

const MAX_PROGRAMS: usize = 20;
const MAX_PROGRAM_BYTES: usize = 80;
/// A shell that cannot start says so in a line or two. Longer output is a program's own.
const MAX_ERROR_BYTES: usize = 300;

/// What sandboxes and CLIs print when they cannot start a command.
static CANNOT_START: LazyLock<Regex> = LazyLock::new(|| {
    let openings = [
        "bwrap: ",
        "sandbox-exec: ",
        "Landlock was not able",
        "error running landlock",
        "codex-linux-sandbox was required",
        "No suitable shell found",
        "posix_spawnp? failed",
    ];
    // The text may be inside a JSON string, which a quote or a backslash ends.
    let pattern = format!(r#"(?:{})[^\n"\\]{{0,200}}"#, openings.join("|"));
    Regex::new(&pattern).expect("a valid regex")
});

/// The commands of one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Commands {
    any_succeeded: bool,
    sandbox_error: Option<String>,
    /// What each program printed when it last failed. It is empty if that was long.
    errors: BTreeMap<String, String>,
}

impl Commands {
    pub fn any_succeeded(&self) -> bool {
        self.any_succeeded
    }

    /// The error that kept every command from running: one of a sandbox, or one that different
    /// programs have in common.
    pub fn why_none_ran(&self) -> Option<&str> {
        if self.any_succeeded {
            return None;
        }
        if let Some(error) = &self.sandbox_error {
            return Some(error);
        }
        let first = self.errors.values().next()?;
        let is_common = self.errors.len() > 1 && self.errors.values().all(|it| it == first);
        (is_common && !first.is_empty()).then_some(first)
    }

    /// `error` is the output of a command that failed.
    pub(crate) fn note(&mut self, command: &str, error: Option<&str>) {
        let Some(error) = error else {
            self.any_succeeded = true;
            return;
        };
        self.look_for_sandbox_error(error);
        let mut error = error.trim();
        if error.len() > MAX_ERROR_BYTES {
            error = "";
        }
        if self.errors.len() < MAX_PROGRAMS {
            self.errors
                .insert(program(command).to_owned(), error.to_owned());
        }
    }

    pub(crate) fn look_for_sandbox_error(&mut self, output: &str) {
        if let Some(found) = CANNOT_START.find(output) {
            self.sandbox_error = Some(found.as_str().to_owned());
        }
    }
}

/// The first word of a command, inside the `bash -lc '…'` that a CLI may put around it.
fn program(command: &str) -> &str {
    let script = match command.split_once("sh -lc ") {
        Some((_, script)) => script.trim_start_matches(['\'', '"']),
        None => command,
    };
    let word = script.split_whitespace().next().unwrap_or_default();
    first_bytes(word, MAX_PROGRAM_BYTES)
}

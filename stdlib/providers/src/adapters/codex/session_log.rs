//! The log that codex keeps of each call, in `~/.codex/sessions/YYYY/MM/DD/`.
//!
//! It has two things that the stream lacks: the tokens of a call that failed or was stopped, and
//! the commands that the sandbox could not start.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use zurdo_host::Workspace;

use crate::{Outcome, json_line};

/// The lines that matter are short. A longer one is read in pieces, none of which is JSON.
const MAX_LINE_BYTES: u64 = 64 << 10;
/// The folders for the year, the month and the day.
const DEPTH: u32 = 3;
/// The log is nearly always in the newest folder, or in the one before it after midnight.
const FOLDERS_SEARCHED: usize = 3;

/// Adds to `outcome` what only the log knows. Without a log it changes nothing.
pub(super) fn read(workspace: &Workspace, outcome: &mut Outcome) {
    let needs_tokens = outcome.usage.tokens.is_none();
    if !needs_tokens && outcome.commands.any_succeeded() {
        return;
    }
    let Some(mut log) = open(workspace, outcome) else {
        return;
    };
    let mut line = Vec::new();
    loop {
        line.clear();
        let mut piece = log.by_ref().take(MAX_LINE_BYTES);
        if !matches!(piece.read_until(b'\n', &mut line), Ok(1..)) {
            return;
        }
        let Some(entry) = json_line::parse(&line) else {
            continue;
        };
        let payload = &entry["payload"];
        match payload["type"].as_str() {
            Some("token_count") if needs_tokens => {
                let total = super::tokens(&payload["info"]["total_token_usage"]);
                outcome.usage.tokens = total.or(outcome.usage.tokens);
            }
            Some("function_call_output" | "custom_tool_call_output") => {
                let output = payload["output"].to_string();
                outcome.commands.look_for_sandbox_error(&output);
            }
            _ => {}
        }
    }
}

fn open(workspace: &Workspace, outcome: &Outcome) -> Option<BufReader<File>> {
    let home = match workspace.var("CODEX_HOME") {
        Some(home) => workspace.root().join(home),
        None => Path::new(workspace.var("HOME")?).join(".codex"),
    };
    let ending = format!("-{}.jsonl", outcome.session_id.as_ref()?);
    let path = find(&home.join("sessions"), DEPTH, &ending)?;
    File::open(path).ok().map(BufReader::new)
}

fn find(folder: &Path, depth: u32, ending: &str) -> Option<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).ok()?.flatten() {
        paths.push(entry.path());
    }
    if depth == 0 {
        let is_it = |path: &PathBuf| path.to_string_lossy().ends_with(ending) && path.is_file();
        return paths.into_iter().find(is_it);
    }
    paths.sort();
    let mut newest = paths.iter().rev().take(FOLDERS_SEARCHED);
    newest.find_map(|path| find(path, depth - 1, ending))
}

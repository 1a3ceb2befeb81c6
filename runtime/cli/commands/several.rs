//! What `run`, `check` and `plan` share when they are given several PRDs or a folder.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use zurdo_engine::{Cause, Compiled, Error, Prd, Result, authoring};

use super::Context;
use crate::terminal::BOLD;
use crate::terminal::layout::one_line;

pub(super) struct Named {
    pub prds: Vec<Prd>,
    /// One file was named. A folder counts as several, so that the output's shape does not depend
    /// on what is in it.
    pub is_single: bool,
}

impl Named {
    /// `tasks` are those of `--task`.
    pub(super) fn find(context: &Context, paths: &[PathBuf], tasks: &[String]) -> Result<Self> {
        let project = &context.project;
        let prds = authoring::prds_at(project, paths)?;
        if prds.len() > 1 && !tasks.is_empty() {
            let message = "`--task` needs a single PRD";
            return Err(Error::new(Cause::Usage, message, "name the task's own PRD"));
        }
        let is_single = matches!(paths, [only] if !Prd::locate(project, only).file().is_dir());
        Ok(Self { prds, is_single })
    }
}

pub(super) fn heading(compiled: &Compiled) -> String {
    format!("{BOLD}== {}{BOLD:#}", one_line(compiled.prd.name()))
}

/// What the command prints for one PRD, with `prd_path` added.
pub(super) fn entry(compiled: &Compiled, data: &impl Serialize) -> Value {
    let mut entry = json!(data);
    entry["prd_path"] = json!(compiled.prd.name());
    entry
}

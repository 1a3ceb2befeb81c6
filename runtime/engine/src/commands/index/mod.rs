//! The `lumen` commands.

mod search;
pub mod vela;

use std::path::Path;
use std::sync::Arc;

use zurdo_checks::structural;
use zurdo_compiler::{CONFIG_PATH, Config, Diagnostic};
use zurdo_host::Interrupts;
use zurdo_index::{Lumen, Progress, Query, Rows, Status};

use crate::project::vela::wake;
use crate::{Cause, Error, Prd, Project, Result};

/// The repository's index, under its config.
pub struct Index<'a> {
    project: &'a Project,
    config: Arc<Config>,
    /// The warnings about the config.
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Index<'a> {
    /// Reads only the config.
    pub fn open(project: &'a Project) -> Result<Self> {
        let (config, warnings) = project.config()?;
        Ok(Self {
            project,
            config,
            warnings,
        })
    }

    pub fn is_enabled(&self) -> bool {
        self.config.lumen.enabled
    }

    /// `None` if none has been built that this version and config can use. Repairs nothing.
    pub fn status(&self) -> Option<Status> {
        stored(self.project, &self.config).status()
    }

    pub fn rebuild(
        &self,
        interrupts: &Interrupts,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Status> {
        Ok(self.lumen()?.rebuild(interrupts, progress)?)
    }

    /// At most `limit` rows, or all for 0. An outline's path is found as a PRD's is.
    pub fn query(&self, query: &Query, limit: usize, interrupts: &Interrupts) -> Result<Rows> {
        let mut query = query.clone();
        let mut path = String::new();
        if let Query::Outline(typed) = &mut query {
            let file = Prd::locate(self.project, Path::new(typed)).inside(self.project)?;
            path = file.name().to_owned();
            typed.clone_from(&path);
        }
        let lumen = self.lumen()?;
        let rows = lumen.read(interrupts, |view| view.query(&query, limit))?;
        wake(self.project, &self.config);
        rows.map_err(|why| {
            let message = structural::unresolved(&why, "outline", &path);
            let help = "name a source file that git does not ignore; `zurdo lumen status` lists \
                        the skipped ones";
            Error::new(Cause::Usage, message, help)
        })
    }

    pub fn require_enabled(&self) -> Result<()> {
        self.lumen().map(drop)
    }

    fn lumen(&self) -> Result<Lumen> {
        if self.is_enabled() {
            return Ok(stored(self.project, &self.config));
        }
        let message = "Lumen, the code index, is off";
        let help = format!("set `enabled = true` under `[lumen]` in {CONFIG_PATH}");
        Err(Error::new(Cause::Usage, message, help))
    }
}

/// The index in `.zurdo/lumen/`. Nothing is read or written yet.
pub fn stored(project: &Project, config: &Config) -> Lumen {
    Lumen::shared(project.workspace(), structural::settings(config))
}

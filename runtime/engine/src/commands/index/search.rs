//! The `pyxis` commands.

use std::path::Path;

use zurdo_checks::structural;
use zurdo_compiler::CONFIG_PATH;
use zurdo_host::Interrupts;
use zurdo_index::pyxis::{Answer, Installed, Pyxis, Status, Tell};

use super::Index;
use crate::{Cause, Error, Result};

impl Index<'_> {
    /// Whether both Pyxis and Lumen are on.
    pub fn can_search(&self) -> bool {
        self.is_enabled() && self.config.pyxis.enabled
    }

    /// The state of the search's index. Looking at it repairs nothing.
    pub fn search_status(&self) -> Status {
        self.stored_pyxis().status()
    }

    /// At most `limit` rows, or all for 0.
    pub fn search(
        &self,
        text: &str,
        limit: usize,
        interrupts: &Interrupts,
        tell: Tell,
    ) -> Result<Answer> {
        if text.trim().is_empty() {
            return Err(Error::new(
                Cause::Usage,
                "the query is empty",
                "say in a few words what you are looking for",
            ));
        }
        Ok(self.pyxis()?.query(text, limit, interrupts, tell)?)
    }

    /// Gets the embedding model, `from` a folder or else from the network, and embeds the
    /// repository.
    pub fn install_model(
        &self,
        from: Option<&Path>,
        interrupts: &Interrupts,
        tell: Tell,
    ) -> Result<Installed> {
        Ok(self.pyxis()?.install(from, interrupts, tell)?)
    }

    fn pyxis(&self) -> Result<Pyxis> {
        if self.can_search() {
            return Ok(self.stored_pyxis());
        }
        let (message, tables) = if self.config.pyxis.enabled {
            (
                "Pyxis needs Lumen, the code index, which is off",
                "`[lumen]`",
            )
        } else if self.is_enabled() {
            ("Pyxis, the search, is off", "`[pyxis]`")
        } else {
            ("Pyxis, the search, is off", "`[lumen]` and `[pyxis]`")
        };
        let help = format!("set `enabled = true` under {tables} in {CONFIG_PATH}");
        Err(Error::new(Cause::Usage, message, help))
    }

    fn stored_pyxis(&self) -> Pyxis {
        Pyxis::new(self.project.workspace(), structural::settings(&self.config))
    }
}

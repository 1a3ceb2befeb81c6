//! Fills the cache. A file gets its name there only after it has passed its checksum.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use zurdo_host::{FileLock, Interrupts, Workspace, files};

use super::{Cache, Error, FILES, Pinned, download};
use crate::Progress;
use crate::pyxis::{Step, Tell};

impl Cache {
    /// Replaces each file that is missing or damaged, `from` a folder or else from the network. Says whether any was.
    pub(crate) fn install(
        &self,
        workspace: &Workspace,
        from: Option<&Path>,
        interrupts: &Interrupts,
        tell: Tell,
    ) -> Result<bool, Error> {
        let wanted = || {
            FILES
                .iter()
                .filter(|file| self.read(file).is_err())
                .collect::<Vec<&Pinned>>()
        };
        // Asked before the lock is, so that a sound cache may be read-only.
        if wanted().is_empty() {
            return Ok(false);
        }
        let _lock = self.lock(interrupts, tell)?;
        let wanted = wanted();
        let (mut done, total) = (
            0,
            wanted.iter().map(|file| file.bytes as usize).sum::<usize>(),
        );
        for file in &wanted {
            let progress = |bytes: usize| {
                tell(Step::Downloading(Progress {
                    done: total.min(done + bytes),
                    total,
                }))
            };
            let content = match from.map(|folder| folder.join(file.name)) {
                Some(path) => file
                    .read(&path)
                    .map_err(|why| Error::BadSource { path, why })?,
                None => download::fetch(workspace, file, interrupts, &progress)?,
            };
            let path = self.0.join(file.name);
            files::replace(&path, &content).map_err(|error| Error::Caching(path, error))?;
            done += content.len();
        }
        Ok(!wanted.is_empty())
    }

    fn lock(&self, interrupts: &Interrupts, tell: Tell) -> Result<FileLock, Error> {
        let attempt = || {
            fs::create_dir_all(&self.0).and_then(|()| FileLock::try_acquire(&self.0.join("lock")))
        };
        let mut has_told = false;
        loop {
            if let Some(lock) = attempt().map_err(|error| Error::Caching(self.0.clone(), error))? {
                return Ok(lock);
            }
            if !std::mem::replace(&mut has_told, true) {
                tell(Step::Waiting);
            }
            interrupts.urgent().map_or(Ok(()), Err)?;
            thread::sleep(Duration::from_millis(50));
        }
    }
}

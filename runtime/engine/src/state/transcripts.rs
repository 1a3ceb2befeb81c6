//! The files of one call: `<stem>.prompt`, `.out`, `.err` and, for an attempt, `.patch`. None is ever overwritten.

use std::fs;
use std::path::{Component, Path, PathBuf};

use zurdo_compiler::TaskId;
use zurdo_host::files::{self, AppendFile};
use zurdo_host::git::{TreeId, Trees};
use zurdo_providers::Transcript;

use super::StateFolder;
use crate::Result;
use crate::error::Writing;

const EXTENSIONS: [&str; 4] = ["prompt", "out", "err", "patch"];

#[derive(Clone, Debug)]
pub(crate) struct Stem {
    base: PathBuf,
    /// From `base`, the state folder.
    pub relative: PathBuf,
}

/// A call's files, open.
pub(crate) struct CallFiles {
    pub prompt: AppendFile,
    pub transcript: Transcript,
}

impl Stem {
    pub(crate) fn new(base: &Path, relative: impl Into<PathBuf>) -> Self {
        Self {
            base: base.to_owned(),
            relative: relative.into(),
        }
    }

    pub(crate) fn of_attempt(folder: &StateFolder, task: &TaskId, attempt: u32) -> Self {
        Self::new(folder.path(), format!("iterations/{task}-{attempt}"))
    }

    pub(crate) fn of_undoing(folder: &StateFolder, task: &TaskId) -> Self {
        Self::new(folder.path(), format!("iterations/{task}")).with_suffix("undo")
    }

    pub(crate) fn of_unmerged(folder: &StateFolder, task: &str) -> Self {
        Self::new(folder.path(), format!("iterations/{task}")).with_suffix("unmerged")
    }

    pub(crate) fn of_side_call(folder: &StateFolder, role: &str) -> Self {
        Self::new(folder.path(), format!("side-calls/{role}")).with_suffix("call")
    }

    /// `purpose` is `diagnosis`, `post-mortem` or `lesson`.
    pub(crate) fn of_reasoning(
        folder: &StateFolder,
        task: &TaskId,
        attempt: u32,
        purpose: &str,
    ) -> Self {
        Self::new(folder.path(), format!("reason/{task}-{attempt}")).with_suffix(purpose)
    }

    /// `None` for a path that would lead out of the folder, which zurdo never stores.
    pub(crate) fn stored(folder: &StateFolder, relative: &Path) -> Option<Self> {
        relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
            .then(|| Self::new(folder.path(), relative))
    }

    pub(crate) fn file(&self, extension: &str) -> PathBuf {
        self.base
            .join(&self.relative)
            .with_added_extension(extension)
    }

    pub(crate) fn is_taken(&self) -> bool {
        EXTENSIONS
            .iter()
            .any(|extension| self.file(extension).symlink_metadata().is_ok())
    }

    /// The first `<stem>.<label>-N` that is free.
    pub(crate) fn with_suffix(&self, label: &str) -> Self {
        let mut number = 1;
        loop {
            let stem = Self::new(
                &self.base,
                self.relative
                    .with_added_extension(format!("{label}-{number}")),
            );
            if !stem.is_taken() {
                return stem;
            }
            number += 1;
        }
    }

    pub(crate) fn move_to(&self, target: &Self) -> Result<()> {
        let mut present = EXTENSIONS
            .iter()
            .filter(|extension| self.file(extension).symlink_metadata().is_ok());
        present.try_for_each(|extension| {
            fs::rename(self.file(extension), target.file(extension))
                .writing(&target.file(extension))
        })
    }

    pub(crate) fn create(&self, prompt: &str) -> Result<CallFiles> {
        self.create_folder()?;
        let open = |extension: &str| {
            AppendFile::open(&self.file(extension)).writing(&self.file(extension))
        };
        let files = CallFiles {
            prompt: open("prompt")?,
            transcript: Transcript {
                stdout: open("out")?,
                stderr: open("err")?,
            },
        };
        files
            .prompt
            .append(prompt.as_bytes())
            .writing(files.prompt.path())?;
        Ok(files)
    }

    pub(crate) fn save_patch(&self, trees: &Trees, from: &TreeId, to: &TreeId) -> Result<PathBuf> {
        self.create_folder()?;
        let path = self.file("patch");
        trees
            .write_patch(from, to, &path)
            .writing(&path)
            .map(|()| path)
    }

    /// Keeps `text` beside the call's files.
    pub(crate) fn save_markdown(&self, text: &str) -> Result<PathBuf> {
        self.create_folder()?;
        let path = self.file("md");
        files::replace(&path, text.as_bytes())
            .writing(&path)
            .map(|()| path)
    }

    /// Puts the files back if the agent deleted them.
    pub(crate) fn restore(&self, files: &mut CallFiles) -> Result<()> {
        self.create_folder()?;
        let all = [
            &mut files.prompt,
            &mut files.transcript.stdout,
            &mut files.transcript.stderr,
        ];
        all.into_iter()
            .try_for_each(|file| file.restore().map(drop).writing(file.path()))
    }

    fn create_folder(&self) -> Result<()> {
        let path = self.base.join(&self.relative);
        path.parent().map_or(Ok(()), |folder| {
            files::create_private_dir(folder).writing(folder)
        })
    }
}

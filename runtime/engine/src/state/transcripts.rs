//! The files of one call: `NAME.prompt`, `.out`, `.err` and, for an attempt, `.patch`. None is ever
//! overwritten.

use std::fs;
use std::path::{Component, Path, PathBuf};

use zurdo_compiler::TaskId;
use zurdo_host::files::{self, AppendFile};
use zurdo_host::git::Trees;
use zurdo_providers::Transcript;

use super::StateFolder;
use super::store::create_folder;
use crate::Result;
use crate::error::Writing;
use crate::model::Work;

#[derive(Clone, Debug)]
pub(crate) struct CallFiles {
    base: PathBuf,
    /// Their path from `base`, without an extension.
    pub name: PathBuf,
}

/// A call's files while it writes to them.
pub(crate) struct OpenFiles {
    pub prompt: AppendFile,
    pub transcript: Transcript,
}

impl CallFiles {
    pub(crate) const EXTENSIONS: [&str; 4] = ["prompt", "out", "err", "patch"];

    pub(crate) fn new(base: &Path, name: impl Into<PathBuf>) -> Self {
        Self {
            base: base.to_owned(),
            name: name.into(),
        }
    }

    pub(crate) fn of_attempt(folder: &StateFolder, task: &TaskId, attempt: u32) -> Self {
        Self::new(folder.path(), format!("iterations/{task}-{attempt}"))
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

    pub(crate) fn of_review(folder: &StateFolder, task: &TaskId) -> Self {
        Self::new(folder.path(), format!("side-calls/{task}")).with_suffix("review")
    }

    /// `None` for a name that would lead out of the folder, which zurdo never stores.
    pub(crate) fn stored(folder: &StateFolder, name: &Path) -> Option<Self> {
        let is_inside = name
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        is_inside.then_some(Self::new(folder.path(), name))
    }

    pub(crate) fn file(&self, extension: &str) -> PathBuf {
        self.base.join(&self.name).with_added_extension(extension)
    }

    /// A file's path as the record has it.
    pub(crate) fn recorded(&self, extension: &str) -> String {
        self.file(extension).to_string_lossy().into_owned()
    }

    /// Whether `stdout_path` is one of these files. Only its end counts, since the repository may
    /// have moved.
    pub(crate) fn include(&self, stdout_path: &str) -> bool {
        Path::new(stdout_path).ends_with(self.name.with_added_extension("out"))
    }

    pub(crate) fn exist(&self) -> bool {
        Self::EXTENSIONS.iter().any(|extension| self.has(extension))
    }

    /// The first `NAME.label-N` that is free.
    pub(crate) fn with_suffix(&self, label: &str) -> Self {
        let mut number = 1;
        loop {
            let name = self.name.with_added_extension(format!("{label}-{number}"));
            let files = Self::new(&self.base, name);
            if !files.exist() {
                return files;
            }
            number += 1;
        }
    }

    pub(crate) fn move_to(&self, target: &Self) -> Result<()> {
        for extension in Self::EXTENSIONS {
            if self.has(extension) {
                let to = target.file(extension);
                fs::rename(self.file(extension), &to).writing(&to)?;
            }
        }
        Ok(())
    }

    pub(crate) fn create(&self, prompt: &str) -> Result<OpenFiles> {
        self.create_folder()?;
        let files = OpenFiles {
            prompt: self.open("prompt")?,
            transcript: Transcript {
                stdout: self.open("out")?,
                stderr: self.open("err")?,
            },
        };
        files
            .prompt
            .append(prompt.as_bytes())
            .writing(files.prompt.path())?;
        Ok(files)
    }

    pub(crate) fn save_patch(&self, trees: &Trees, work: &Work) -> Result<PathBuf> {
        self.create_folder()?;
        let path = self.file("patch");
        trees
            .write_patch(&work.from, &work.to, &path)
            .writing(&path)?;
        Ok(path)
    }

    /// For a call that runs on another machine.
    pub(crate) fn append(&self, extension: &str, bytes: &[u8]) -> Result<()> {
        self.create_folder()?;
        let file = self.open(extension)?;
        file.append(bytes).writing(file.path())
    }

    /// Keeps `text` beside the call's files.
    pub(crate) fn save_markdown(&self, text: &str) -> Result<PathBuf> {
        self.save("md", text.as_bytes())
    }

    pub(super) fn save(&self, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        self.create_folder()?;
        let path = self.file(extension);
        files::replace(&path, bytes).writing(&path)?;
        Ok(path)
    }

    /// Puts the files back if the agent deleted them.
    pub(crate) fn restore(&self, files: &mut OpenFiles) -> Result<()> {
        self.create_folder()?;
        for file in [
            &mut files.prompt,
            &mut files.transcript.stdout,
            &mut files.transcript.stderr,
        ] {
            file.restore().writing(file.path())?;
        }
        Ok(())
    }

    fn has(&self, extension: &str) -> bool {
        self.file(extension).symlink_metadata().is_ok()
    }

    fn open(&self, extension: &str) -> Result<AppendFile> {
        let path = self.file(extension);
        AppendFile::open(&path).writing(&path)
    }

    fn create_folder(&self) -> Result<()> {
        match self.base.join(&self.name).parent() {
            Some(folder) => create_folder(folder).writing(folder),
            None => Ok(()),
        }
    }
}

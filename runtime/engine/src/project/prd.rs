//! A PRD's file, and the names that derive from its path.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use sha1::{Digest, Sha1};
use zurdo_compiler::{MAX_FILE_BYTES, RepoPath};
use zurdo_host::files;

use crate::{Cause, Error, Project, Result};

/// Where a PRD is. The file need not exist.
#[derive(Clone, Debug)]
pub struct Prd {
    typed: PathBuf,
    file: PathBuf,
    name: String,
}

impl Prd {
    /// `typed` is relative to the working directory; if it is not there but is under the root, to
    /// the root.
    pub fn locate(project: &Project, typed: &Path) -> Self {
        let from_root = project.root().join(typed);
        let path = if !typed.exists() && from_root.exists() {
            &from_root
        } else {
            typed
        };
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        // Two spellings of one file must share one lock and one state; a link that leaves the
        // repository keeps its name.
        let resolved = files::resolve(&absolute);
        let file = match (absolute.parent(), absolute.file_name()) {
            (Some(folder), Some(name)) if !resolved.starts_with(project.root()) => {
                files::resolve(folder).join(name)
            }
            _ => resolved,
        };
        let name = match file.strip_prefix(project.root()) {
            Ok(inside) if inside != Path::new("") => inside,
            _ => &file,
        };
        let name = name.to_string_lossy().into_owned();
        Self {
            typed: typed.to_owned(),
            file,
            name,
        }
    }

    /// The PRD whose [`name`](Self::name) this is.
    pub(crate) fn named(project: &Project, name: &str) -> Self {
        let exact = Self::locate(project, &project.root().join(name));
        let short = Self::locate(project, Path::new(name));
        if short.file == exact.file {
            short
        } else {
            exact
        }
    }

    /// Refuses a path that leaves the repository, also through a link.
    pub fn inside(self, project: &Project) -> Result<Self> {
        if files::resolve(&self.file).starts_with(project.root()) {
            return Ok(self);
        }
        let message = format!("{} is outside the repository", self.typed.display());
        Err(Error::new(Cause::Usage, message, "name a file inside it"))
    }

    pub fn typed(&self) -> &Path {
        &self.typed
    }

    /// The path from the repository's root, or the absolute path of a PRD outside it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path as the user gave it, quoted for a command that they can paste.
    pub fn argument(&self) -> String {
        let typed = self.typed.to_string_lossy();
        shlex::try_quote(&typed).unwrap_or_default().into_owned()
    }

    pub fn slug(&self) -> String {
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        format!("{stem}-{}", hex::encode(&Sha1::digest(&self.name)[..2]))
    }

    /// Reads one byte past the limit at most, which is enough for the compiler to refuse it.
    pub fn read(&self) -> Result<Vec<u8>> {
        files::read_regular(&self.file, MAX_FILE_BYTES + 1).map_err(|error| self.unreadable(&error))
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The file beside this one that has its stem and then `ending`.
    pub(crate) fn sibling(&self, ending: &str) -> Self {
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let file_name = format!("{stem}{ending}");
        let from_root = Path::new(&self.name).with_file_name(&file_name);
        Self {
            typed: self.typed.with_file_name(&file_name),
            file: self.file.with_file_name(&file_name),
            name: from_root.to_string_lossy().into_owned(),
        }
    }

    pub(crate) fn repo_path(&self) -> Option<RepoPath> {
        RepoPath::new(&self.name).ok()
    }

    fn unreadable(&self, error: &io::Error) -> Error {
        let shown = self.typed.display();
        let message = match error.kind() {
            ErrorKind::NotFound => format!("there is no PRD at {shown}"),
            _ => format!("cannot read {shown}: {error}"),
        };
        let help = match error.kind() {
            ErrorKind::NotFound => {
                "check the path; it counts from the current folder or the repository's root"
            }
            ErrorKind::PermissionDenied => "make the file readable",
            _ => "name a markdown file that starts with `# PRD:`",
        };
        Error::new(Cause::UnreadablePrd, message, help)
    }
}

/// What state calls `prd_hash`.
pub(crate) fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha1::digest(bytes))
}

//! The repository that a command works in, and the files of it that are the user's.

pub(crate) mod detect;
pub(crate) mod globs;
pub(crate) mod prd;
pub mod user_files;
pub(crate) mod vela;

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha1::{Digest, Sha1};
use zurdo_checks::DiskTree;
use zurdo_compiler::{CONFIG_PATH, Compiler, Config, Diagnostic, MAX_FILE_BYTES, Plan};
use zurdo_host::git::Git;
use zurdo_host::{Workspace, files};

pub use self::prd::Prd;
use crate::error::Writing;
use crate::{Cause, Error, Result};

/// Its name in a git directory.
const PRIVATE_FOLDER: &str = "zurdo";
const IGNORE_FILE: &str =
    "# Run state is local, and transcripts can hold secrets.\n*\n!.gitignore\n!config.toml\n";

#[derive(Clone, Debug)]
pub struct Project {
    workspace: Workspace,
}

/// A PRD and the config, as they were when read, with their plan.
#[derive(Debug)]
pub struct Compiled {
    pub prd: Prd,
    pub plan: Plan,
    pub warnings: Vec<Diagnostic>,
    pub(crate) prd_bytes: Vec<u8>,
    pub(crate) config_bytes: Option<Vec<u8>>,
}

impl Compiled {
    pub(crate) fn prd_hash(&self) -> String {
        prd::hash(&self.prd_bytes)
    }
}

impl Project {
    /// `root` if it is given. Otherwise the nearest ancestor with `.git`, or else with `.zurdo`, or
    /// else the working directory.
    pub fn find(root: Option<&Path>) -> Result<Self> {
        Self::find_from(Path::new("."), root)
    }

    /// [`find`](Self::find), as if the working directory were `folder`.
    pub fn find_from(folder: &Path, root: Option<&Path>) -> Result<Self> {
        let start = root.unwrap_or(folder);
        let folder = start.join(".").canonicalize().map_err(|error| {
            let message = format!("cannot open the folder {}: {error}", start.display());
            let help = "run zurdo inside the repository, or name its folder with `--repo-root`";
            Error::new(Cause::Usage, message, help)
        })?;
        let found = match root {
            Some(_) => None,
            None => nearest_with(&folder, ".git").or_else(|| nearest_with(&folder, ".zurdo")),
        };
        Ok(Self {
            workspace: Workspace::inheriting(found.unwrap_or(&folder)),
        })
    }

    /// The same project, in another working tree.
    pub(crate) fn moved_to(&self, root: &Path) -> Self {
        Self {
            workspace: self.workspace.moved_to(root),
        }
    }

    pub fn root(&self) -> &Path {
        self.workspace.root()
    }

    /// `path` from the root, if it lies there.
    pub(crate) fn shown(&self, path: &Path) -> String {
        let from_root = path.strip_prefix(self.root()).unwrap_or(path);
        from_root.to_string_lossy().into_owned()
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn config_path(&self) -> PathBuf {
        self.root().join(CONFIG_PATH)
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(Arc::new(DiskTree::new(&self.workspace)))
    }

    pub fn compile(&self, prd: Prd) -> Result<Compiled> {
        self.compile_under(prd, self.read_config())
    }

    /// Compiles with these bytes as the config, if there are any.
    pub(crate) fn compile_under(
        &self,
        prd: Prd,
        config_bytes: Option<Vec<u8>>,
    ) -> Result<Compiled> {
        let prd_bytes = prd.read()?;
        self.compile_bytes(prd, prd_bytes, config_bytes)
    }

    pub(crate) fn compile_bytes(
        &self,
        prd: Prd,
        prd_bytes: Vec<u8>,
        config_bytes: Option<Vec<u8>>,
    ) -> Result<Compiled> {
        let mut compiler = self.compiler();
        // The run keeps these bytes, so they must be the ones that were compiled.
        if config_bytes.is_some() {
            compiler.set_config(config_bytes.as_deref());
        }
        let compilation = compiler.compile(prd.name(), &prd_bytes);
        let (plan, warnings) = compilation.into_plan().map_err(Error::does_not_compile)?;
        Ok(Compiled {
            prd,
            plan,
            warnings,
            prd_bytes,
            config_bytes,
        })
    }

    /// The config alone, with its warnings.
    pub fn config(&self) -> Result<(Arc<Config>, Vec<Diagnostic>)> {
        let outcome = self.compiler().config();
        if outcome.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error::does_not_compile(outcome.diagnostics));
        }
        match outcome.config {
            Some(config) => Ok((config, outcome.diagnostics)),
            None => Err(self.missing_config()),
        }
    }

    /// For a command that also works before `init`.
    pub fn config_or_default(&self) -> Result<Arc<Config>> {
        match self.config() {
            Ok((config, _)) => Ok(config),
            Err(error) if error.cause == Cause::MissingConfig => Ok(Arc::default()),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn read_config(&self) -> Option<Vec<u8>> {
        files::read_regular(&self.config_path(), MAX_FILE_BYTES + 1).ok()
    }

    pub(crate) fn missing_config(&self) -> Error {
        let message = format!("there is no config at {}", self.config_path().display());
        Error::new(
            Cause::MissingConfig,
            message,
            "run `zurdo init` to write one",
        )
    }

    /// The git directory, if the root is the top of a work tree.
    pub(crate) fn git_dir(&self) -> Option<PathBuf> {
        let marker = self.root().join(".git");
        if !marker.is_file() {
            return Git::is_repository(self.root()).then_some(marker);
        }
        let git = Git::of(&self.workspace);
        git.path(&["rev-parse", "--absolute-git-dir"]).ok()
    }

    pub(crate) fn snapshot_store(&self) -> PathBuf {
        self.private_folder().join("store")
    }

    /// A folder outside the working tree, for what must survive `git clean -fdx`.
    pub(crate) fn private_folder(&self) -> PathBuf {
        let name = hex::encode(Sha1::digest(self.root().as_os_str().as_bytes()));
        let outside_git = self.state_home().join("zurdo").join(name);
        match self.git_dir() {
            // Once the folder outside git is in use it stays in use. Otherwise an agent's
            // `git init` would leave the locks and the guards behind.
            Some(git_dir) if !outside_git.exists() => git_dir.join(PRIVATE_FOLDER),
            _ => outside_git,
        }
    }

    /// This working tree's private folder, and those of the repository's other working trees.
    pub(crate) fn private_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if self.git_dir().is_some()
            && let Ok(common) = Git::of(&self.workspace).path(&["rev-parse", "--git-common-dir"])
        {
            for linked in entries(&common.join("worktrees")) {
                folders.push(linked.join(PRIVATE_FOLDER));
            }
            folders.push(common.join(PRIVATE_FOLDER));
        }
        folders.push(self.private_folder());
        folders
    }

    fn state_home(&self) -> PathBuf {
        if let Some(folder) = self.workspace.var("XDG_STATE_HOME") {
            return PathBuf::from(folder);
        }
        match self.workspace.var("HOME") {
            Some(home) => Path::new(home).join(".local/state"),
            None => std::env::temp_dir(),
        }
    }
}

fn nearest_with<'a>(folder: &'a Path, name: &str) -> Option<&'a Path> {
    // Anyone can leave a `.git` or a config in a folder such as /tmp, and codex's sandbox does.
    let is_shared = |path: &Path| path.metadata().is_ok_and(|it| it.mode() & 0o1002 == 0o1002);
    folder.ancestors().find(|&ancestor| {
        ancestor.join(name).exists() && (ancestor == folder || !is_shared(ancestor))
    })
}

/// The paths in `folder`, in no order. A folder that cannot be read has none.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    match fs::read_dir(folder) {
        Ok(listing) => listing.flatten().map(|entry| entry.path()).collect(),
        Err(_) => Vec::new(),
    }
}

/// Keeps state out of git without touching the repository's own `.gitignore`. An existing file is
/// left alone.
pub fn write_ignore_file(project: &Project) -> Result<()> {
    let folder = project.root().join(".zurdo");
    fs::create_dir_all(&folder).writing(&folder)?;
    let path = folder.join(".gitignore");
    if !path.exists() {
        fs::write(&path, IGNORE_FILE).writing(&path)?;
    }
    Ok(())
}

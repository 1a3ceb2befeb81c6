//! The repository that a command works in.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha1::{Digest, Sha1};
use zurdo_checks::DiskTree;
use zurdo_compiler::{
    CONFIG_PATH, Compiler, Config, ConfigOutcome, Diagnostic, MAX_FILE_BYTES, Plan,
};
use zurdo_host::git::Git;
use zurdo_host::{Workspace, files};

use crate::state::CopyNote;
use crate::{Cause, Error, Prd, Result};

const VAULT: &str = "zurdo";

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
        crate::prd::hash(&self.prd_bytes)
    }
}

impl Project {
    /// `root` if given; else the nearest ancestor with `.git`, else with `.zurdo`, else the working directory.
    pub fn find(root: Option<&Path>) -> Result<Self> {
        Self::find_from(Path::new("."), root)
    }

    /// [`find`](Self::find), as if the working directory were `folder`.
    pub fn find_from(folder: &Path, root: Option<&Path>) -> Result<Self> {
        let start = root.unwrap_or(folder);
        let folder = start.join(".").canonicalize().map_err(|error| {
            let help = "run zurdo inside the repository, or name its folder with `--repo-root`";
            Error::new(
                Cause::Usage,
                format!("cannot open the folder {}: {error}", start.display()),
                help,
            )
        })?;
        // Anyone can leave a `.git` or a config in a folder such as /tmp, and codex's sandbox does.
        let is_shared = |path: &Path| {
            path != folder && path.metadata().is_ok_and(|it| it.mode() & 0o1002 == 0o1002)
        };
        let nearest_with = |name: &str| {
            folder
                .ancestors()
                .find(|ancestor| ancestor.join(name).exists() && !is_shared(ancestor))
        };
        let found = root
            .is_none()
            .then(|| nearest_with(".git").or_else(|| nearest_with(".zurdo")))
            .flatten();
        Ok(Self {
            workspace: Workspace::inheriting(found.unwrap_or(&folder)),
        })
    }

    /// Whose runs these are: the user's tree if this is a job's copy of it, and otherwise this one.
    pub fn original(&self) -> Self {
        let note = self
            .root()
            .parent()
            .and_then(CopyNote::read)
            .filter(|note| note.root == self.root());
        note.map_or_else(
            || self.clone(),
            |note| Self {
                workspace: self.workspace.moved_to(&note.original),
            },
        )
    }

    pub fn root(&self) -> &Path {
        self.workspace.root()
    }

    /// `path` from the root, if it lies there.
    pub(crate) fn shown(&self, path: &Path) -> String {
        path.strip_prefix(self.root())
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()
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

    /// With these bytes as the config, if there are any.
    pub(crate) fn compile_under(
        &self,
        prd: Prd,
        config_bytes: Option<Vec<u8>>,
    ) -> Result<Compiled> {
        let prd_bytes = prd.read()?;
        let mut compiler = self.compiler();
        // The run keeps these bytes, so they must be the ones that were compiled.
        if config_bytes.is_some() {
            compiler.set_config(config_bytes.as_deref());
        }
        let (plan, warnings) = compiler
            .compile(prd.name(), &prd_bytes)
            .into_plan()
            .map_err(Error::does_not_compile)?;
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
        let ConfigOutcome {
            config,
            diagnostics,
            ..
        } = self.compiler().config();
        match config {
            _ if diagnostics.iter().any(Diagnostic::is_error) => {
                Err(Error::does_not_compile(diagnostics))
            }
            Some(config) => Ok((config, diagnostics)),
            None => Err(self.missing_config()),
        }
    }

    /// For a command that also works before `init`.
    pub fn config_or_default(&self) -> Result<Arc<Config>> {
        match self.config() {
            Err(error) if error.cause == Cause::MissingConfig => Ok(Arc::default()),
            other => other.map(|(config, _)| config),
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
        Git::of(&self.workspace)
            .path(&["rev-parse", "--absolute-git-dir"])
            .ok()
    }

    pub(crate) fn snapshot_store(&self) -> PathBuf {
        self.vault().join("store")
    }

    /// A folder outside the working tree, for what must survive `git clean -fdx`.
    pub(crate) fn vault(&self) -> PathBuf {
        let var = |name: &str| self.workspace.var(name).map(Path::new);
        let base = var("XDG_STATE_HOME")
            .map(Path::to_owned)
            .or(var("HOME").map(|home| home.join(".local/state")));
        let name = hex::encode(Sha1::digest(self.root().as_os_str().as_bytes()));
        let outside_git = base
            .unwrap_or_else(std::env::temp_dir)
            .join("zurdo")
            .join(name);
        // Once in use it stays in use, or an agent's `git init` would leave the locks and the guards behind.
        self.git_dir()
            .filter(|_| !outside_git.exists())
            .map_or(outside_git, |git_dir| git_dir.join(VAULT))
    }

    /// This working tree's, and those of the repository's other ones.
    pub(crate) fn vaults(&self) -> Vec<PathBuf> {
        let common = self.git_dir().and_then(|_| {
            Git::of(&self.workspace)
                .path(&["rev-parse", "--git-common-dir"])
                .ok()
        });
        let linked = common
            .iter()
            .flat_map(|common| common.join("worktrees").read_dir())
            .flatten()
            .flatten();
        let git_dirs = linked.map(|entry| entry.path()).chain(common.clone());
        git_dirs
            .map(|git_dir| git_dir.join(VAULT))
            .chain([self.vault()])
            .collect()
    }
}

//! The repository that a command works in, and the files of it that are the user's.

pub(crate) mod detect;
pub(crate) mod foreign;
pub(crate) mod globs;
mod hidden;
pub(crate) mod layers;
pub(crate) mod manifests;
mod places;
pub(crate) mod prd;
mod repository_watch;
pub mod user_files;
pub(crate) mod vela;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zurdo_checks::DiskTree;
use zurdo_compiler::{CONFIG_PATH, Compiler, Config, Diagnostic, Layer, MAX_FILE_BYTES, Plan};
use zurdo_host::git::Git;
use zurdo_host::{Workspace, files, secrets};

pub(crate) use self::hidden::HiddenFolder;
use self::layers::Layers;
pub use self::prd::Prd;
pub(crate) use self::repository_watch::RepositoryWatch;
use crate::error::Writing;
use crate::{Cause, Error, Result};

const IGNORE_FILE: &str =
    "# Run state is local, and transcripts can hold secrets.\n*\n!.gitignore\n!config.toml\n";

#[derive(Clone, Debug)]
pub struct Project {
    workspace: Workspace,
    layers: Layers,
}

/// A PRD and the config, as they were when read, with their plan.
#[derive(Debug)]
pub struct Compiled {
    pub prd: Prd,
    pub plan: Plan,
    pub warnings: Vec<Diagnostic>,
    pub(crate) prd_bytes: Vec<u8>,
    pub(crate) config_bytes: Option<Vec<u8>>,
    /// The personal layers of the config.
    pub(crate) layers: Vec<Layer>,
    /// The folder of hidden checks that a flag has named.
    pub(crate) hidden_folder: Option<PathBuf>,
}

impl Compiled {
    /// Turns the sandbox on, whatever the config says.
    pub fn use_sandbox(&mut self) {
        Arc::make_mut(&mut self.plan.config).isolation.sandbox = true;
    }

    /// Takes the hidden checks from `folder`, or else from the config's. Returns the warnings about
    /// them, which quote them and so must not be stored.
    pub fn use_hidden_checks(
        &mut self,
        project: &Project,
        folder: Option<&Path>,
    ) -> Result<Vec<Diagnostic>> {
        self.hidden_folder = folder.map(Path::to_owned);
        let hidden = HiddenFolder::read(project, self)?;
        Ok(hidden.map(|it| it.warnings).unwrap_or_default())
    }

    pub(crate) fn prd_hash(&self) -> String {
        prd::hash(&self.prd_bytes)
    }

    /// A prompt without secrets. What the PRD itself says stays, since the task may be about it.
    pub(crate) fn masked(&self, prompt: &str) -> String {
        let prd = String::from_utf8_lossy(&self.prd_bytes);
        secrets::mask_unless_in(prompt, &prd).into_owned()
    }
}

impl Project {
    /// `root` if it is given. Otherwise the nearest ancestor with `.git`, or else with `.zurdo`, or
    /// else the working directory. If a repository has no config, a package with one is the root.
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
            None => root_above(&folder),
        };
        Ok(Self {
            workspace: Workspace::inheriting(found.unwrap_or(&folder)),
            layers: Layers::default(),
        })
    }

    /// The same project, in another working tree.
    pub(crate) fn moved_to(&self, root: &Path) -> Self {
        Self {
            workspace: self.workspace.moved_to(root),
            layers: self.layers.clone(),
        }
    }

    /// The same project, with a setting from the command line over all others.
    pub fn with_flag(mut self, flag: Layer) -> Self {
        self.layers.flags.push(flag);
        self
    }

    /// The same project, with these in place of the personal layers of its config.
    pub fn with_layers(&self, layers: Vec<Layer>) -> Self {
        let mut project = self.clone();
        project.layers.fixed = Some(layers);
        project
    }

    /// The personal layers of the config as they are now, from the weakest to the strongest.
    pub fn layers(&self) -> Vec<Layer> {
        self.layers.read(&self.workspace)
    }

    /// The files that hold personal layers, or would.
    pub fn layer_paths(&self) -> Vec<PathBuf> {
        let paths = layers::paths(&self.workspace);
        paths.into_iter().map(|(_, path)| path).collect()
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

    /// The root of a package that has a config of its own, and holds `prd` or the working directory.
    pub fn package_with_unused_config(&self, prd: &Prd) -> Option<PathBuf> {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let folders = prd.file().ancestors().chain(here.ancestors());
        let mut inside = folders.filter(|it| it.starts_with(self.root()) && *it != self.root());
        let package = inside.find(|folder| folder.join(CONFIG_PATH).is_file())?;
        Some(package.to_owned())
    }

    /// Git's `user.name`.
    pub(crate) fn user_name(&self) -> Option<String> {
        let name = Git::of(&self.workspace).line(&["config", "--get", "user.name"]);
        name.ok().filter(|name| !name.is_empty())
    }

    pub fn compiler(&self) -> Compiler {
        let mut compiler = Compiler::new(Arc::new(DiskTree::new(&self.workspace)));
        compiler.set_layers(self.layers());
        compiler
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
        // The run keeps these bytes, so they must be the ones that were compiled.
        let layers = self.layers();
        let mut compiler = self.with_layers(layers.clone()).compiler();
        if config_bytes.is_some() {
            compiler.set_config(config_bytes.as_deref());
        }
        let compilation = compiler.compile(prd.name(), &prd_bytes);
        let (plan, warnings) = compilation.into_plan().map_err(|mut diagnostics| {
            foreign::name_the_format(&prd, &prd_bytes, &mut diagnostics);
            Error::does_not_compile(diagnostics)
        })?;
        Ok(Compiled {
            prd,
            plan,
            warnings,
            prd_bytes,
            config_bytes,
            layers,
            hidden_folder: None,
        })
    }

    /// For a plan that has compiled on another machine, whose lints looked at the tree there.
    pub(crate) fn compile_received(
        &self,
        prd: Prd,
        bytes: &[u8],
        config: &[u8],
    ) -> Result<Compiled> {
        let mut compiler = self.compiler();
        compiler.set_config(Some(config));
        let compilation = compiler.compile_despite_lints(prd.name(), bytes);
        let Some(plan) = compilation.plan else {
            return Err(Error::does_not_compile(compilation.diagnostics));
        };
        Ok(Compiled {
            prd,
            plan,
            warnings: Vec::new(),
            prd_bytes: bytes.to_vec(),
            config_bytes: Some(config.to_vec()),
            layers: self.layers(),
            hidden_folder: None,
        })
    }

    /// The config alone, with its warnings.
    pub fn config(&self) -> Result<(Arc<Config>, Vec<Diagnostic>)> {
        self.config_from(None)
    }

    /// [`config`](Self::config), from these bytes if there are any.
    pub(crate) fn config_from(
        &self,
        bytes: Option<&[u8]>,
    ) -> Result<(Arc<Config>, Vec<Diagnostic>)> {
        let mut compiler = self.compiler();
        if bytes.is_some() {
            compiler.set_config(bytes);
        }
        let outcome = compiler.config();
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
}

fn root_above(folder: &Path) -> Option<&Path> {
    let Some(top) = nearest_with(folder, ".git") else {
        return nearest_with(folder, ".zurdo");
    };
    match nearest_with(folder, CONFIG_PATH) {
        Some(package) if package.starts_with(top) && !top.join(CONFIG_PATH).exists() => {
            Some(package)
        }
        _ => Some(top),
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

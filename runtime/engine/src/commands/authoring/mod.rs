//! What `validate`, `analyze` and the language server need of a repository.

mod git_tree;
mod revision;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use git_tree::GitTree;
pub use revision::Revision;
use zurdo_checks::DiskTree;
use zurdo_compiler::{Compiler, Config, MAX_FILE_BYTES, RepoPath, Scrutiny, TaskId, Tree, is_prd};
use zurdo_host::files;

use crate::agent::skills::skill_files;
use crate::state::{StateFolder, Status};
use crate::{Cause, Error, Prd, Project, Result};

/// A compiler for the working tree.
pub fn compiler(project: &Project, scrutiny: Scrutiny) -> Compiler {
    compiler_for(
        project,
        Arc::new(DiskTree::new(project.workspace())),
        scrutiny,
    )
}

fn compiler_for(
    project: &Project,
    tree: Arc<dyn Tree + Send + Sync>,
    scrutiny: Scrutiny,
) -> Compiler {
    let project = project.clone();
    let is_installed = move |config: &Config, name: &str| {
        skill_files(&project, config, name).any(|file| file.is_file())
    };
    let mut compiler = Compiler::new(tree).with_skills(is_installed);
    compiler.set_scrutiny(scrutiny);
    compiler
}

/// The PRDs among the markdown files under `folder` that git does not ignore.
pub fn prds_in(project: &Project, folder: &Prd) -> Result<Vec<Prd>> {
    let list = |root: &Path, under: &str| -> io::Result<Vec<PathBuf>> {
        let files = DiskTree::new(&project.workspace().moved_to(root)).files(under)?;
        Ok(files
            .iter()
            .filter(|path| may_be_prd(path))
            .map(|path| root.join(path.as_str()))
            .collect())
    };
    // A folder that is itself ignored, or outside the repository, is still searched when it is named.
    let inside = folder
        .file()
        .starts_with(project.root())
        .then(|| list(project.root(), folder.name()));
    let paths = inside
        .filter(|paths| !paths.as_ref().is_ok_and(Vec::is_empty))
        .unwrap_or_else(|| list(folder.file(), ""));
    let paths = paths.map_err(|error| {
        Error::new(
            Cause::UnreadablePrd,
            format!("cannot search {}: {error}", folder.argument()),
            "make the folder readable",
        )
    })?;
    // A file that cannot be read is kept, so that it is reported.
    let is_wanted = |path: &&PathBuf| {
        files::read_regular(path, MAX_FILE_BYTES).map_or(true, |bytes| holds_prd(&bytes))
    };
    let prds: Vec<_> = paths
        .iter()
        .filter(is_wanted)
        .map(|path| Prd::locate(project, path))
        .collect();
    if prds.is_empty() {
        let help = "a PRD is a markdown file with a `# PRD:` title or a `## Task:` heading";
        return Err(Error::new(
            Cause::UnreadablePrd,
            format!("there is no PRD in the directory {}", folder.argument()),
            help,
        ));
    }
    Ok(prds)
}

fn may_be_prd(path: &RepoPath) -> bool {
    let extension = path
        .as_str()
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    !path.as_str().starts_with(".zurdo/")
        && ["md", "markdown"]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension))
}

/// A PRD in the wrong encoding must be found too, to be refused.
fn holds_prd(bytes: &[u8]) -> bool {
    is_prd(&String::from_utf8_lossy(bytes).replace(['\0', char::REPLACEMENT_CHARACTER], ""))
}

/// The task's status at the end of the PRD's last run, if that run had the task.
pub fn last_status(project: &Project, prd: &Prd, task: &TaskId) -> Option<Status> {
    let record = StateFolder::of(project, prd).read_record().ok()??;
    Some(record.task(task.as_str())?.status)
}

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
    let paths = match markdown_in(project, folder) {
        Ok(paths) => paths,
        Err(error) => {
            let message = format!("cannot search {}: {error}", folder.argument());
            let help = "make the folder readable";
            return Err(Error::new(Cause::UnreadablePrd, message, help));
        }
    };
    let mut prds = Vec::new();
    for path in paths {
        let is_wanted = match files::read_regular(&path, MAX_FILE_BYTES) {
            Ok(bytes) => holds_prd(&bytes),
            // A file that cannot be read is kept, so that it is reported.
            Err(_) => true,
        };
        if is_wanted {
            prds.push(Prd::locate(project, &path));
        }
    }
    if prds.is_empty() {
        let message = format!("there is no PRD in the directory {}", folder.argument());
        let help = "a PRD is a markdown file with a `# PRD:` title or a `## Task:` heading";
        return Err(Error::new(Cause::UnreadablePrd, message, help));
    }
    Ok(prds)
}

fn markdown_in(project: &Project, folder: &Prd) -> io::Result<Vec<PathBuf>> {
    if folder.file().starts_with(project.root()) {
        let paths = list_markdown(project, project.root(), folder.name())?;
        if !paths.is_empty() {
            return Ok(paths);
        }
    }
    // A folder that is itself ignored, or outside the repository, is still searched when it is
    // named.
    list_markdown(project, folder.file(), "")
}

fn list_markdown(project: &Project, root: &Path, under: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in DiskTree::new(&project.workspace().moved_to(root)).files(under)? {
        if may_be_prd(&path) {
            paths.push(root.join(path.as_str()));
        }
    }
    Ok(paths)
}

fn may_be_prd(path: &RepoPath) -> bool {
    let path = path.as_str();
    let Some((_, extension)) = path.rsplit_once('.') else {
        return false;
    };
    let is_markdown =
        extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown");
    is_markdown && !path.starts_with(".zurdo/")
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

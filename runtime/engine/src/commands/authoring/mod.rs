//! What `validate`, `analyze` and the language server need of a repository.

mod git_tree;
mod revision;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use crate::project::foreign::{is_foreign_plan, name_the_format};
pub(crate) use git_tree::GitTree;
pub use revision::Revision;
use zurdo_checks::DiskTree;
use zurdo_compiler::{
    Compiler, Config, DRAFT_ENDING, MAX_FILE_BYTES, PROPOSAL_ENDING, RepoPath, Scrutiny, TaskId,
    Tree, is_prd,
};
use zurdo_host::files;

use crate::agent::skills::skill_files;
use crate::project::foreign;
use crate::state::{StateFolder, Status};
use crate::{Cause, Error, Prd, Project, Result};

/// A compiler for the working tree.
pub fn compiler(project: &Project, scrutiny: Scrutiny) -> Compiler {
    compiler_for(
        project,
        Arc::new(DiskTree::new(project.workspace())),
        scrutiny,
    )
    .with_finished_hints(finished_hints(project))
}

/// For a PRD's name, the hints of each task that passed after an agent had worked on it.
pub fn finished_hints(
    project: &Project,
) -> impl Fn(&str) -> HashSet<(String, String)> + Send + Sync + use<> {
    let project = project.clone();
    move |name| {
        let folder = StateFolder::of(&project, &Prd::named(&project, name));
        let mut finished = HashSet::new();
        let Ok(Some(record)) = folder.read_record() else {
            return finished;
        };
        for (id, task) in record.tasks() {
            let is_finished = task.status.is_passed() && task.was_worked_on();
            if let Some(results) = task.latest_results().filter(|_| is_finished) {
                for result in &results.criteria_results {
                    finished.insert((id.to_string(), result.hint.clone()));
                }
            }
        }
        finished
    }
}

fn compiler_for(
    project: &Project,
    tree: Arc<dyn Tree + Send + Sync>,
    scrutiny: Scrutiny,
) -> Compiler {
    let layers = project.layers();
    let project = project.clone();
    let is_installed = move |config: &Config, name: &str| {
        skill_files(&project, config, name).any(|file| file.is_file())
    };
    let mut compiler = Compiler::new(tree).with_skills(is_installed);
    compiler.set_layers(layers);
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
        if let Some(error) = foreign::in_folder(folder) {
            return Err(error);
        }
        let message = format!("there is no PRD in the directory {}", folder.argument());
        let help = "a PRD is a markdown file with a `# PRD:` title or a `## Task:` heading";
        return Err(Error::new(Cause::UnreadablePrd, message, help));
    }
    Ok(prds)
}

/// The PRDs at `paths`, each once: files in the order given, and those of a folder by name. The
/// proposals and drafts in a folder are nobody's plan yet.
pub fn prds_at(project: &Project, paths: &[PathBuf]) -> Result<Vec<Prd>> {
    let mut prds = Vec::new();
    for path in paths {
        let named = Prd::locate(project, path);
        if !named.file().is_dir() {
            prds.push(named);
            continue;
        }
        let mut found = prds_in(project, &named)?;
        found.retain(|prd| {
            ![PROPOSAL_ENDING, DRAFT_ENDING]
                .iter()
                .any(|it| prd.name().ends_with(it))
        });
        if found.is_empty() {
            let message = format!("{} has only proposals and drafts", named.argument());
            return Err(Error::new(
                Cause::UnreadablePrd,
                message,
                "name the file itself",
            ));
        }
        found.sort_by(|a, b| a.name().cmp(b.name()));
        prds.extend(found.iter().map(|prd| Prd::named(project, prd.name())));
    }
    let mut seen = HashSet::new();
    prds.retain(|prd| seen.insert(prd.name().to_owned()));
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

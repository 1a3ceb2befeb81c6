//! A commit at which to compile a PRD, so that finished work does not read as tautologies. No
//! checkout is touched.

use std::sync::Arc;

use zurdo_compiler::{CONFIG_PATH, Compiler, Entry, RepoPath, Scrutiny, Tree};
use zurdo_host::git::Git;

use super::git_tree::GitTree;
use super::{compiler_for, holds_prd, may_be_prd};
use crate::{Cause, Error, Prd, Project, Result};

const UNSHALLOW: &str = "fetch the history with `git fetch --unshallow`; on GitHub Actions, \
                         check out with `fetch-depth: 0`";

pub struct Revision {
    /// The full hash.
    pub commit: String,
    tree: GitTree,
    /// Empty for the first commit of a history.
    parent_tree: Arc<GitTree>,
}

impl Revision {
    pub fn named(project: &Project, name: &str) -> Result<Self> {
        require_git(project)?;
        let git = Git::of(project.workspace());
        let commit = commit_named(project, name)?;
        // The object itself names its parent even when a shallow clone lacks that commit.
        let object = git
            .run(&["cat-file", "commit", &commit], &[])
            .map_err(failed)?;
        let object = String::from_utf8_lossy(&object);
        let parent = object
            .lines()
            .take_while(|line| !line.is_empty())
            .find_map(|line| line.strip_prefix("parent "));
        let parent_tree = match GitTree::new(git.clone(), parent) {
            Ok(tree) => tree,
            Err(_) if is_shallow(project) => {
                let message = format!("this shallow clone has no history before {commit:.12}");
                return Err(Error::new(Cause::Usage, message, UNSHALLOW));
            }
            Err(error) => return Err(failed(error)),
        };
        let tree = GitTree::new(git, Some(&commit)).map_err(failed)?;
        Ok(Self {
            commit,
            tree,
            parent_tree: Arc::new(parent_tree),
        })
    }

    /// The commit that added `prd`, and the name that it had then.
    pub fn authoring(project: &Project, prd: &Prd) -> Result<(Self, String)> {
        require_git(project)?;
        let path = inside(prd.name())?;
        let pathspec = format!(":(literal){path}");
        let args = [
            "log",
            "--follow",
            "--no-show-signature",
            "--relative",
            "--format=%H",
            "--name-status",
            "-z",
            "--",
            &pathspec,
        ];
        // A repository with no commit has no log.
        let log = Git::of(project.workspace())
            .run(&args, &[])
            .unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let mut fields = log.split('\0').map(|field| field.trim_start_matches('\n'));
        let mut commit = "";
        while let Some(field) = fields.next() {
            let Some(status) = field.chars().next().filter(char::is_ascii_uppercase) else {
                commit = field;
                continue;
            };
            // A rename or a copy has the old name before the new one.
            if matches!(status, 'R' | 'C') {
                fields.next();
            }
            let name = fields.next().unwrap_or_default();
            // git also follows copies, but a PRD that began as a copy of another was written when
            // it was copied.
            if matches!(status, 'A' | 'C') {
                return Ok((Self::named(project, commit)?, name.to_owned()));
            }
        }
        let help =
            "commit it first; until then, plain `zurdo validate` sees the tree before its work";
        Err(Error::new(
            Cause::UnreadablePrd,
            format!("no commit has added {}", prd.name()),
            help,
        ))
    }

    /// Sees the parent's files, and this commit's config; or today's, if none was committed.
    pub fn compiler(&self, project: &Project) -> Result<Compiler> {
        let mut compiler = compiler_for(project, self.parent_tree.clone(), Scrutiny::Validate);
        let is_committed = self.tree.entry(&inside(CONFIG_PATH)?) == Entry::File;
        let config = if is_committed {
            Some(self.read(CONFIG_PATH)?)
        } else {
            project.read_config()
        };
        compiler.set_config(config.as_deref());
        Ok(compiler)
    }

    /// `name` itself, or if it is a folder in this commit, the PRDs in it.
    pub fn prds_at(&self, name: &str) -> Result<Vec<String>> {
        let folder = inside(if name.is_empty() { "." } else { name })?;
        if self.tree.entry(&folder) != Entry::Directory {
            return Ok(vec![name.to_owned()]);
        }
        let mut files = self.tree.files(name).map_err(failed)?;
        files.retain(|path| {
            may_be_prd(path) && self.tree.read(path).is_ok_and(|bytes| holds_prd(&bytes))
        });
        if files.is_empty() {
            let message = format!("commit {:.12} has no PRD in {folder}", self.commit);
            return Err(Error::new(
                Cause::UnreadablePrd,
                message,
                "name a later commit, or another folder",
            ));
        }
        Ok(files.iter().map(ToString::to_string).collect())
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        self.tree.read(&inside(name)?).map_err(|error| {
            let message = format!("cannot read {name} in commit {:.12}: {error}", self.commit);
            Error::new(
                Cause::UnreadablePrd,
                message,
                "use the name that it had then, or `--authoring-state`, which follows renames",
            )
        })
    }
}

fn inside(name: &str) -> Result<RepoPath> {
    RepoPath::new(name).map_err(|_| {
        Error::new(
            Cause::UnreadablePrd,
            format!("{name} is outside the repository"),
            "name a PRD that is committed to it",
        )
    })
}

/// The full hash of the commit that `name` stands for.
fn commit_named(project: &Project, name: &str) -> Result<String> {
    let commit = format!("{name}^{{commit}}");
    let args = [
        "rev-parse",
        "--verify",
        "--quiet",
        "--end-of-options",
        &commit,
    ];
    if let Ok(hash) = Git::of(project.workspace()).run(&args, &[]) {
        return Ok(String::from_utf8_lossy(hash.trim_ascii()).into_owned());
    }
    let mut message = format!("git knows no commit `{name}`");
    let mut help = "name a branch, a tag or a hash from `git log`";
    if is_shallow(project) {
        message += " in this shallow clone";
        help = UNSHALLOW;
    }
    Err(Error::new(Cause::Usage, message, help))
}

fn require_git(project: &Project) -> Result<()> {
    if let Err(error) = Git::of(project.workspace()).run(&["rev-parse", "--git-dir"], &[]) {
        let message = format!("cannot read the history: {error}");
        let help = "`--at` and `--authoring-state` need git, and a repository";
        return Err(Error::new(Cause::Usage, message, help));
    }
    Ok(())
}

fn is_shallow(project: &Project) -> bool {
    Git::of(project.workspace())
        .run(&["rev-parse", "--is-shallow-repository"], &[])
        .is_ok_and(|answer| answer.starts_with(b"true"))
}

fn failed(error: std::io::Error) -> Error {
    Error::new(
        Cause::Io,
        format!("cannot read the history: {error}"),
        "check the repository with `git fsck`",
    )
}

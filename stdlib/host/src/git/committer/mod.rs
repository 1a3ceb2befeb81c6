//! Making commits in the user's repository from changes between snapshots. This is the one place
//! that writes to that repository, and it never touches a file of the working tree.

mod blobs;
mod index;
mod versions;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;
use std::{io, thread};

use super::{Git, TreeId, Trees};
use crate::{TempFolder, Workspace, names};

/// An editor's `git status` holds a lock for an instant.
const LOCK_TRIES: usize = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(100);

pub struct Committer {
    /// It runs at the top of the work tree.
    git: Git,
    trees: Trees,
    /// From there to the root of the snapshots.
    prefix: PathBuf,
}

/// The change from one snapshot to another.
pub struct SnapshotChange<'a> {
    pub store: &'a Trees,
    pub from: &'a TreeId,
    pub to: &'a TreeId,
    /// If commits were made meanwhile, the one before them and the last of them.
    pub commits: Option<(Option<&'a str>, &'a str)>,
}

/// A commit that has a trailer.
pub struct Trailed {
    pub commit: String,
    /// In seconds. A rebase keeps it.
    pub author_time: String,
    pub value: String,
}

impl Committer {
    /// `None` outside git.
    pub fn open(workspace: &Workspace) -> Option<Self> {
        let location = Git::of(workspace).location()?;
        let git = Git::of(&workspace.moved_to(&location.top));
        Some(Self {
            trees: Trees::new(git.clone()),
            git,
            prefix: location.prefix,
        })
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    /// Fails if git does not know whose commits they would be.
    pub fn require_identity(&self) -> io::Result<()> {
        self.git.run(&["var", "GIT_AUTHOR_IDENT"], &[])?;
        self.git.run(&["var", "GIT_COMMITTER_IDENT"], &[]).map(drop)
    }

    /// Before the first commit, that is the empty tree.
    pub fn tree_of(&self, commit: Option<&str>) -> io::Result<TreeId> {
        let id = match commit {
            Some(commit) => {
                let name = format!("{commit}^{{tree}}");
                let args = ["rev-parse", "--verify", "--end-of-options", &name];
                self.git.line(&args)?
            }
            None => self.git.line(&["mktree"])?,
        };
        id.try_into()
    }

    /// `tree` with `change` as `git add` would store it, or else the files in which it cannot be
    /// told from other changes.
    pub fn apply(
        &self,
        tree: &TreeId,
        change: &SnapshotChange,
    ) -> io::Result<Result<TreeId, Vec<String>>> {
        let scratch = TempFolder::new("commit")?;
        let mut files = versions::of(self, tree, change, &scratch.path().join("files"))?;
        let mut entangled = Vec::new();
        for file in files.extract_if(.., |file| file.is_in_nested_repository) {
            entangled.push(file.path);
        }
        let mut merged = self.merge_into(tree, &files)?;
        entangled.extend(merged.conflicts.iter().cloned());
        if entangled.is_empty() {
            return Ok(Ok(merged.tree));
        }

        // A file that is as the last commit has it was committed by hand, with all its changes.
        let uncommitted: HashSet<String> = self.git.uncommitted()?;
        let is_uncommitted = |path: &PathBuf| {
            let mut upwards = path.ancestors();
            upwards.any(|it| uncommitted.contains(&names::to_text(it)))
        };
        let (mut open, settled): (Vec<_>, Vec<_>) = entangled.into_iter().partition(is_uncommitted);
        if open.is_empty() {
            files.retain(|file| !settled.contains(&file.path));
            merged = self.merge_into(tree, &files)?;
            open = merged.conflicts;
        }
        if open.is_empty() {
            return Ok(Ok(merged.tree));
        }
        Ok(Err(open.iter().map(names::to_text).collect()))
    }

    /// The files that differ between `head` and `tree`: those that the working tree has as `head`
    /// does, and then the others. The paths are from the root of the snapshots.
    pub fn by_working_tree(
        &self,
        head: &TreeId,
        tree: &TreeId,
    ) -> io::Result<(Vec<String>, Vec<String>)> {
        let paths = self.trees.changed_paths(head, tree)?;
        let mut as_in_head = Vec::new();
        let mut others = Vec::new();
        if paths.is_empty() {
            return Ok((as_in_head, others));
        }
        let uncommitted = self.git.uncommitted()?;
        for name in &paths {
            let path = names::to_path(name);
            let Ok(from_root) = path.strip_prefix(&self.prefix) else {
                continue;
            };
            if uncommitted.contains(name) {
                others.push(names::to_text(from_root));
            } else {
                as_in_head.push(names::to_text(from_root));
            }
        }
        Ok((as_in_head, others))
    }

    fn merge_into(&self, tree: &TreeId, files: &[versions::File]) -> io::Result<super::Merged> {
        let olds = files.iter().map(|file| (&*file.path, file.old.as_ref()));
        let news = files.iter().map(|file| (&*file.path, file.new.as_ref()));
        let base = blobs::put(&self.trees, tree, olds)?;
        let theirs = blobs::put(&self.trees, tree, news)?;
        self.trees.merge(&base, tree, &theirs)
    }

    /// Makes the object of a commit, signed if the user's git signs. No ref moves yet.
    pub fn commit(&self, tree: &TreeId, parent: Option<&str>, message: &str) -> io::Result<String> {
        let mut args = vec!["commit-tree", tree.as_str()];
        if let Some(parent) = parent {
            args.extend(["-p", parent]);
        }
        let mut git = self.git.clone().with_setting("i18n.commitEncoding=UTF-8");
        let signs = git.line(&["config", "--bool", "commit.gpgSign"]);
        if signs.is_ok_and(|answer| answer == "true") {
            args.push("--gpg-sign");
            git.may_ask = true;
        }
        let id = git.run(&args, message.as_bytes())?;
        Ok(String::from_utf8_lossy(id.trim_ascii()).into_owned())
    }

    /// The commits from `base` to `tip` that have the trailer `key`.
    pub fn trailed(&self, key: &str, base: Option<&str>, tip: &str) -> io::Result<Vec<Trailed>> {
        let format = format!("--format=%H %at %(trailers:key={key},valueonly,separator=%x20)");
        let mut args = vec!["log", "--no-show-signature", "--ignore-missing", &format];
        let excluded = base.map(|base| format!("^{base}"));
        args.extend(["--end-of-options", tip]);
        args.extend(excluded.as_deref());
        args.push("--");
        let mut commits = Vec::new();
        for line in self.git.line(&args)?.lines() {
            let words: Vec<&str> = line.split_whitespace().collect();
            let [commit, author_time, values @ ..] = &words[..] else {
                continue;
            };
            commits.extend(values.iter().map(|value| Trailed {
                commit: commit.to_string(),
                author_time: author_time.to_string(),
                value: value.to_string(),
            }));
        }
        Ok(commits)
    }

    pub fn is_branch_name(&self, name: &str) -> bool {
        let answer = self.git.line(&["check-ref-format", "--branch", name]);
        answer.is_ok_and(|it| it == name)
    }

    /// `None` if there is no such branch.
    pub fn tip_of(&self, branch: &str) -> Option<String> {
        let name = format!("refs/heads/{branch}");
        self.git.line(&["rev-parse", "--verify", &name]).ok()
    }

    /// Checks out `branch`, which is new or at `head`. The files stay as they are.
    pub fn switch_to(&self, branch: &str, head: Option<&str>) -> io::Result<()> {
        let mut args = vec!["switch", "--quiet", "--no-guess"];
        if head.is_none() || self.tip_of(branch).is_none() {
            args.push("--create");
        }
        args.push(branch);
        self.when_unlocked(&args, &[])
    }

    /// Moves `HEAD` from `old` to `new`, and brings the index along. What was staged stays staged.
    ///
    /// The index goes first. After a kill in between, the same change to it then does nothing.
    pub fn advance(&self, old: Option<&str>, new: &str) -> io::Result<()> {
        let update = index::Update::new(self, &self.tree_of(old)?, &self.tree_of(Some(new))?)?;
        update.apply(self)?;
        let args = ["update-ref", "-m", "commit: zurdo commit", "HEAD", new];
        let moved = self.when_unlocked(&[&args[..], &[old.unwrap_or_default()]].concat(), &[]);
        if moved.is_err() && self.git.position()?.commit.as_deref() == old {
            update.take_back(self)?;
        }
        moved
    }

    fn when_unlocked(&self, args: &[&str], input: &[u8]) -> io::Result<()> {
        for _ in 1..LOCK_TRIES {
            match self.git.run(args, input) {
                Err(error) if error.to_string().contains(".lock") => thread::sleep(LOCK_PAUSE),
                result => return result.map(drop),
            }
        }
        self.git.run(args, input).map(drop)
    }
}

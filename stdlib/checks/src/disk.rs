//! The working tree as a [`Tree`].

use std::io::{self, ErrorKind};
use std::path::Path;

use ignore::WalkBuilder;
use zurdo_compiler::{Entry, RepoPath, Tree};
use zurdo_host::git::Git;
use zurdo_host::{Workspace, files, names};

/// A pattern may span lines, so a file is searched whole, in memory.
const MAX_READ_BYTES: u64 = 256 * 1024 * 1024;

/// Reads the disk afresh on every call.
#[derive(Clone, Debug)]
pub struct DiskTree(Workspace);

impl DiskTree {
    pub fn new(workspace: &Workspace) -> Self {
        Self(workspace.clone())
    }

    fn unignored(&self, under: &str) -> io::Result<Vec<String>> {
        let root = self.0.root();
        let wanted = root.join(under);
        // From the root, because `under` may itself be ignored.
        let walk = WalkBuilder::new(root)
            .hidden(false)
            .ignore(false)
            .parents(false)
            .require_git(false)
            .current_dir(root)
            .filter_entry(move |entry| {
                entry.file_name() != ".git"
                    && (entry.path().starts_with(&wanted) || wanted.starts_with(entry.path()))
            })
            .build();
        let mut found = Vec::new();
        for entry in walk {
            let entry = entry.map_err(io::Error::other)?;
            if entry
                .file_type()
                .is_some_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file())
            {
                let path = entry.path();
                found.push(names::to_text(path.strip_prefix(root).unwrap_or(path)));
            }
        }
        Ok(found)
    }

    /// Git does not ignore a tracked file, whatever the rules say, so a new rule cannot hide one from `no-grep`.
    fn tracked_despite_rules(&self, under: &str) -> Vec<String> {
        if Git::of(&self.0).location().is_none() {
            return Vec::new();
        }
        let mut paths = Git::of(&self.0).tracked_despite_rules().unwrap_or_default();
        paths.retain(|path| {
            Path::new(path).starts_with(under) && self.0.root().join(names::to_path(path)).is_file()
        });
        paths
    }
}

impl Tree for DiskTree {
    fn entry(&self, path: &RepoPath) -> Entry {
        let path = self.0.root().join(names::to_path(path.as_str()));
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => Entry::File,
            Ok(metadata) if metadata.is_dir() => Entry::Directory,
            Ok(_) => Entry::Special,
            Err(_) if Path::is_symlink(&path) => Entry::DanglingLink,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Entry::Missing
            }
            Err(error) => Entry::Unreadable(error.to_string()),
        }
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        let path = self.0.root().join(names::to_path(path.as_str()));
        if path.metadata()?.len() > MAX_READ_BYTES {
            return Err(io::Error::new(
                ErrorKind::FileTooLarge,
                "it is larger than the limit of 256 MiB",
            ));
        }
        files::read_regular(&path, MAX_READ_BYTES)
    }

    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        let mut names = self.unignored(under)?;
        names.extend(self.tracked_despite_rules(under));
        names.sort_unstable();
        names.dedup();
        Ok(names
            .iter()
            .filter_map(|name| RepoPath::new(name).ok())
            .collect())
    }
}

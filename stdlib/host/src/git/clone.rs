//! Gives a copy of a working tree its own clone of the repository, in which git sees the same
//! files as tracked and as ignored.
//!
//! Otherwise a command that is harmless in the original, such as `git clean`, would delete files
//! from the copy, and merging the copy's work would delete them from the original too.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Git, fields, push_field};
use crate::files;
use crate::ignore_rules::ALWAYS_IGNORED;

/// A setting whose key starts with one of these is not copied. It describes the original's layout,
/// or leads back to the original or to its remotes.
const SETTINGS_NOT_COPIED: [&str; 14] = [
    "branch.",
    "core.bare",
    "core.filemode",
    "core.fsmonitor",
    "core.logallrefupdates",
    "core.repositoryformatversion",
    "core.sparse",
    "core.worktree",
    "extensions.",
    "include",
    "index.",
    "lfs.repositoryformatversion",
    "remote.",
    "submodule.",
];
/// The folders in the git directory where the common filters keep their keys and objects.
const FILTER_DATA: [&str; 3] = ["crypt", "git-crypt", "lfs"];

impl Git {
    /// Makes `folder` a repository with this one's commits, refs, index and settings, and no way to
    /// push back to it. No file is checked out.
    pub fn clone_without_checkout(&self, folder: &Path) -> io::Result<()> {
        self.clone_with_nested(folder).map(drop)
    }

    /// Says whether the working tree has other repositories inside it.
    pub(super) fn clone_with_nested(&self, folder: &Path) -> io::Result<bool> {
        files::remove_entry(&folder.join(".git"))?;
        let clone = self.at(folder);
        let source = self.path(&["rev-parse", "--git-common-dir"])?;
        self.create_git_directory(&source, &folder.join(".git"))?;
        copy_git_directory_files(&source, &folder.join(".git"))?;
        self.copy_settings(&clone)?;
        let untracked_repositories = self.untracked_repositories()?;
        let submodules = self.copy_index(&clone)?;
        for path in submodules.iter().chain(&untracked_repositories) {
            self.clone_nested(path, folder);
        }
        Ok(!submodules.is_empty() || !untracked_repositories.is_empty())
    }

    /// The former name of [`clone_without_checkout`](Self::clone_without_checkout).
    #[doc(hidden)]
    pub fn lend_history(&self, folder: &Path) -> io::Result<()> {
        self.clone_without_checkout(folder)
    }

    /// Clones the repository at `path` in this working tree, if there is one, to the same path in
    /// `folder`.
    fn clone_nested(&self, path: &Path, folder: &Path) {
        let source = self.root().join(path);
        if !Self::is_repository(&source) || source.is_symlink() {
            return;
        }
        let target = folder.join(path);
        if files::clear_way_to(folder, &path.join(".git")).is_err() {
            return;
        }
        if self.at(&source).clone_without_checkout(&target).is_err() {
            // A repository that git cannot open is copied as plain files.
            let _ = fs::remove_dir_all(target.join(".git"));
        }
    }

    /// The repositories inside the working tree that are neither submodules nor ignored.
    fn untracked_repositories(&self) -> io::Result<Vec<PathBuf>> {
        let untracked = self.run(&["ls-files", "-z", "--others", "--exclude-standard"], &[])?;
        let mut repositories = Vec::new();
        for path in fields(&untracked) {
            // Git lists a nested repository as a folder, and everything else file by file.
            if path.ends_with(b"/") {
                repositories.push(PathBuf::from(OsStr::from_bytes(path)));
            }
        }
        Ok(repositories)
    }

    /// Makes a git directory that reads the objects of `source`. `git clone --shared` would copy
    /// those of a shallow clone, and refuses a partial one and one that another user owns.
    fn create_git_directory(&self, source: &Path, target: &Path) -> io::Result<()> {
        for folder in ["objects/info", "refs/heads", "info"] {
            fs::create_dir_all(target.join(folder))?;
        }
        let objects = source.join("objects").canonicalize()?;
        let alternates = target.join("objects/info/alternates");
        fs::write(alternates, objects.as_os_str().as_bytes())?;

        let refs = self.run(&["for-each-ref", "--format=%(objectname) %(refname)"], &[])?;
        fs::write(target.join("packed-refs"), refs)?;
        let head = match self.run(&["symbolic-ref", "--quiet", "HEAD"], &[]) {
            Ok(branch) => [b"ref: ", &branch[..]].concat(),
            Err(_) => self.run(&["rev-parse", "--verify", "HEAD"], &[])?,
        };
        fs::write(target.join("HEAD"), head)?;

        let hash = self.line(&["rev-parse", "--show-object-format"])?;
        let mut config = "[core]\nbare = false\nlogallrefupdates = true\n".to_owned();
        if hash == "sha1" {
            config += "repositoryformatversion = 0\n";
        } else {
            config += "repositoryformatversion = 1\n";
            config += &format!("[extensions]\nobjectformat = {hash}\n");
        }
        fs::write(target.join("config"), config)
    }

    fn copy_settings(&self, clone: &Self) -> io::Result<()> {
        let settings = self.run(&["config", "--local", "--includes", "--list", "-z"], &[])?;
        for setting in fields(&settings) {
            let setting = String::from_utf8_lossy(setting);
            // To git, a key without a value is true.
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            let is_left_out = SETTINGS_NOT_COPIED
                .iter()
                .any(|start| key.starts_with(start));
            if !is_left_out {
                clone.configure(&["--add", key, value])?;
            } else if let Some(remote) = key.strip_suffix(".promisor") {
                self.copy_promisor(remote, clone)?;
            }
        }
        Ok(())
    }

    /// A partial clone fetches its missing objects from this remote. Nothing can be pushed to it.
    fn copy_promisor(&self, remote: &str, clone: &Self) -> io::Result<()> {
        for name in ["url", "promisor", "partialclonefilter"] {
            let key = format!("{remote}.{name}");
            if let Ok(value) = self.line(&["config", "--get", &key]) {
                clone.configure(&[&key, &value])?;
            }
        }
        clone.configure(&[&format!("{remote}.pushurl"), "/dev/null"])
    }

    /// Runs `git config` on the config file of a clone that zurdo made.
    fn configure(&self, change: &[&str]) -> io::Result<()> {
        let mut args = vec!["config", "--file", ".git/config"];
        args.extend(change);
        self.run(&args, &[])?;
        Ok(())
    }

    /// Copies the entries of the index with their flags, and returns the paths of the submodules.
    fn copy_index(&self, clone: &Self) -> io::Result<Vec<PathBuf>> {
        let mut entries = Vec::new();
        let mut skip_worktree = Vec::new();
        let mut assume_unchanged = Vec::new();
        let mut submodules = Vec::new();
        for entry in self.index_entries()? {
            let path = entry.path.as_os_str().as_bytes();
            push_field(&mut entries, &entry.line);
            if entry.skips_worktree {
                push_field(&mut skip_worktree, path);
            }
            if entry.is_assumed_unchanged {
                push_field(&mut assume_unchanged, path);
            }
            if entry.is_submodule() {
                submodules.push(entry.path);
            }
        }
        clone.run(&["update-index", "-z", "--index-info"], &entries)?;
        clone.set_index_flag("--skip-worktree", &skip_worktree)?;
        clone.set_index_flag("--assume-unchanged", &assume_unchanged)?;
        Ok(submodules)
    }

    pub(super) fn set_index_flag(&self, flag: &str, paths: &[u8]) -> io::Result<()> {
        if !paths.is_empty() {
            self.run(&["update-index", flag, "-z", "--stdin"], paths)?;
        }
        Ok(())
    }
}

/// Gives the git directory `target` the ignore rules and attributes in `info/`, the ends of a
/// shallow history, and the data of filters.
fn copy_git_directory_files(source: &Path, target: &Path) -> io::Result<()> {
    let mut exclude = ALWAYS_IGNORED.join("\n").into_bytes();
    exclude.push(b'\n');
    exclude.extend(read_or_empty(&source.join("info/exclude")));
    fs::write(target.join("info/exclude"), exclude)?;

    for name in ["info/attributes", "shallow"] {
        if let Ok(content) = files::read_regular(&source.join(name), u64::MAX) {
            fs::write(target.join(name), content)?;
        }
    }
    for name in FILTER_DATA {
        if source.join(name).exists() {
            std::os::unix::fs::symlink(source.join(name), target.join(name))?;
        }
    }
    Ok(())
}

fn read_or_empty(path: &Path) -> Vec<u8> {
    files::read_regular(path, u64::MAX).unwrap_or_default()
}

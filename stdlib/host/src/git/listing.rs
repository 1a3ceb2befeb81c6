//! The files of a working tree, as git sees it.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{io, thread};

use super::trees::SUBMODULE_MODE;
use super::{Git, fields, text};
use crate::files::Stamp;
use crate::{is_state, names};

pub(super) struct IndexEntry {
    /// `MODE ID STAGE<tab>PATH`, as `git update-index --index-info` takes it.
    pub line: Vec<u8>,
    pub path: PathBuf,
    pub skips_worktree: bool,
    pub is_assumed_unchanged: bool,
}

impl IndexEntry {
    pub(super) fn is_submodule(&self) -> bool {
        self.line.starts_with(SUBMODULE_MODE.as_bytes())
    }
}

impl Git {
    /// Every file and link that exists and is either tracked or not ignored, including those of
    /// submodules and nested repositories. zurdo's config is always among them, and its state
    /// never is.
    pub fn files(&self) -> io::Result<HashMap<OsString, Stamp>> {
        let mut found: HashMap<_, _> = self.list(Path::new(""))?.into_iter().collect();
        let config = ".zurdo/config.toml";
        let on_disk = self.root().join(config);
        if !self.root().join(".zurdo").is_symlink()
            && on_disk.is_file()
            && let Some(stamp) = Stamp::of(&on_disk)
        {
            found.insert(config.into(), stamp);
        }
        Ok(found)
    }

    /// The files that ignore rules match, but that are not ignored because they are tracked.
    pub fn tracked_despite_rules(&self) -> io::Result<Vec<String>> {
        let args = [
            "ls-files",
            "-z",
            "--cached",
            "--ignored",
            "--exclude-standard",
        ];
        let output = self.run(&args, &[])?;
        Ok(fields(&output).map(text).collect())
    }

    /// The files that differ from the last commit, or are not in it.
    pub fn uncommitted(&self) -> io::Result<HashSet<String>> {
        let entries = self.status(&["--untracked-files=all"])?;
        Ok(entries.into_iter().map(|(_, path)| path).collect())
    }

    /// The untracked files and whole folders that ignore rules match, except for zurdo's own.
    pub fn ignored(&self) -> io::Result<Vec<String>> {
        let flags = [
            "--ignored=matching",
            "--untracked-files=normal",
            "--ignore-submodules",
        ];
        let mut paths = Vec::new();
        for (status, path) in self.without_filters().status(&flags)? {
            if status == "!!" && !Path::new(&path).starts_with(".zurdo") {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// The two letters of status and the path of each entry under the root.
    fn status(&self, flags: &[&str]) -> io::Result<Vec<(String, String)>> {
        let args = ["status", "--porcelain", "-z", "--no-renames"];
        let output = self.run(&[&args[..], flags, &["--", "."]].concat(), &[])?;
        let prefix = self.prefix();
        let mut entries = Vec::new();
        for entry in fields(&output) {
            if let Some((status, [b' ', path @ ..])) = entry.split_at_checked(2)
                && let Ok(path) = Path::new(OsStr::from_bytes(path)).strip_prefix(&prefix)
            {
                entries.push((text(status), names::to_text(path)));
            }
        }
        Ok(entries)
    }

    /// For a question that no file's content bears on. A filter can be slow, and in a copy it may
    /// lack its program.
    fn without_filters(&self) -> Self {
        let keys = self.line(&["config", "--name-only", "--get-regexp", r"^filter\."]);
        let mut git = self.clone();
        for key in keys.unwrap_or_default().lines() {
            git = git.with_setting(format!("{key}="));
        }
        git
    }

    pub(super) fn index_entries(&self) -> io::Result<Vec<IndexEntry>> {
        let listing = self.run(&["ls-files", "-z", "--stage", "-v"], &[])?;
        let mut entries = Vec::new();
        for field in fields(&listing) {
            // A one-letter tag and a space come before the entry.
            let [tag, _, line @ ..] = field else { continue };
            let path = line.splitn(2, |&byte| byte == b'\t').last();
            entries.push(IndexEntry {
                line: line.to_vec(),
                path: OsStr::from_bytes(path.unwrap_or_default()).into(),
                skips_worktree: tag.eq_ignore_ascii_case(&b'S'),
                is_assumed_unchanged: tag.is_ascii_lowercase(),
            });
        }
        Ok(entries)
    }

    /// The tracked and the untracked files, each with `prefix` before its path. Git's search for
    /// untracked files takes about as long as stamping the tracked ones, so the two run at once.
    fn list(&self, prefix: &Path) -> io::Result<Vec<(OsString, Stamp)>> {
        thread::scope(|scope| {
            let untracked = scope.spawn(|| self.stamped("--others", prefix));
            let mut found = self.stamped("--cached", prefix)?;
            match untracked.join() {
                Ok(untracked) => found.extend(untracked?),
                Err(panic) => std::panic::resume_unwind(panic),
            }
            Ok(found)
        })
    }

    /// The files that `git ls-files` lists when it is given the flag `which`, with their stamps.
    fn stamped(&self, which: &str, prefix: &Path) -> io::Result<Vec<(OsString, Stamp)>> {
        let output = self.run(&["ls-files", "-z", which, "--exclude-standard"], &[])?;
        let mut found = Vec::new();
        let mut folders = HashMap::new();
        for name in fields(&output) {
            let name = Path::new(OsStr::from_bytes(name));
            let path = prefix.join(name);
            if is_state(&path) {
                continue;
            }
            let on_disk = self.root().join(name);
            let Ok(metadata) = on_disk.symlink_metadata() else {
                continue;
            };
            // The index still lists the files of a folder that has become a link.
            if self.is_behind_link(name, &mut folders) {
                continue;
            }
            if metadata.is_file() || metadata.is_symlink() {
                found.push((path.into(), Stamp::new(&metadata)));
            } else if Self::is_repository(&on_disk) {
                let nested = self.at(&on_disk).with_env("GIT_DIR", ".git");
                // A repository that git cannot open is no reason to give up on the tree around it.
                found.extend(nested.list(&path).unwrap_or_default());
            }
        }
        Ok(found)
    }

    /// Whether a folder above `path` is a symbolic link. `known` holds the answer for each folder
    /// that has been looked at, so that none is looked at twice.
    fn is_behind_link<'a>(&self, path: &'a Path, known: &mut HashMap<&'a OsStr, bool>) -> bool {
        let Some(folder) = path.parent() else {
            return false;
        };
        if folder.as_os_str().is_empty() {
            return false;
        }
        if let Some(&answer) = known.get(folder.as_os_str()) {
            return answer;
        }
        let answer = self.is_behind_link(folder, known) || self.root().join(folder).is_symlink();
        known.insert(folder.as_os_str(), answer);
        answer
    }
}

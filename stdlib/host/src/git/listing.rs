//! The files of a working tree, as git sees it.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, thread};

use super::{Git, fields};
use crate::files::Stamp;
use crate::is_state;

impl Git {
    /// Every file and link that exists and is tracked or not ignored, those of submodules and nested repositories
    /// included. zurdo's config is always among them, and its state never.
    pub fn files(&self) -> io::Result<HashMap<OsString, Stamp>> {
        let mut found: HashMap<_, _> = self.list(Path::new(""))?.into_iter().collect();
        let config = ".zurdo/config.toml";
        if !self.root().join(".zurdo").is_symlink() && self.root().join(config).is_file() {
            found.extend(Stamp::of(&self.root().join(config)).map(|stamp| (config.into(), stamp)));
        }
        Ok(found)
    }

    /// The tracked files that ignore rules match, and so do not apply to.
    pub fn tracked_despite_rules(&self) -> io::Result<Vec<String>> {
        let output = self.run(
            &[
                "ls-files",
                "-z",
                "--cached",
                "--ignored",
                "--exclude-standard",
            ],
            &[],
        )?;
        Ok(fields(&output)
            .map(|path| String::from_utf8_lossy(path).into_owned())
            .collect())
    }

    /// The files that differ from the last commit, or are not in it.
    pub fn uncommitted(&self) -> io::Result<HashSet<String>> {
        let output = self.run(
            &[
                "status",
                "--porcelain",
                "-z",
                "--untracked-files=all",
                "--no-renames",
            ],
            &[],
        )?;
        Ok(fields(&output)
            .filter_map(|entry| entry.get(3..))
            .map(|path| String::from_utf8_lossy(path).into_owned())
            .collect())
    }

    /// The untracked files and whole folders that ignore rules match, but for zurdo's own.
    pub fn ignored(&self) -> io::Result<Vec<String>> {
        let modes = [
            "--ignored=matching",
            "--untracked-files=normal",
            "--ignore-submodules",
            "--no-renames",
        ];
        let output = self.run(
            &[&["status", "--porcelain", "-z"], &modes[..]].concat(),
            &[],
        )?;
        let paths = fields(&output)
            .filter_map(|entry| entry.strip_prefix(b"!! "))
            .map(String::from_utf8_lossy);
        let paths = paths.map(|path| path.trim_end_matches('/').to_owned());
        Ok(paths
            .filter(|path| !Path::new(path).starts_with(".zurdo"))
            .collect())
    }

    /// Git's search for untracked files takes about as long as our look at the tracked ones, so they run side by side.
    fn list(&self, prefix: &Path) -> io::Result<Vec<(OsString, Stamp)>> {
        thread::scope(|scope| {
            let untracked = scope.spawn(|| self.stamped("--others", prefix));
            let mut found = self.stamped("--cached", prefix)?;
            found.extend(
                untracked
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            );
            Ok(found)
        })
    }

    fn stamped(&self, which: &str, prefix: &Path) -> io::Result<Vec<(OsString, Stamp)>> {
        let output = self.run(&["ls-files", "-z", which, "--exclude-standard"], &[])?;
        let mut found = Vec::new();
        let mut folders = HashMap::new();
        for name in fields(&output).map(|name| Path::new(OsStr::from_bytes(name))) {
            let (path, on_disk) = (prefix.join(name), self.root().join(name));
            let Some(metadata) = on_disk.symlink_metadata().ok().filter(|_| !is_state(&path))
            else {
                continue;
            };
            // The index still lists the files of a folder that has become a link.
            if self.is_behind_link(name, &mut folders) {
                continue;
            }
            if metadata.is_file() || metadata.is_symlink() {
                found.push((path.into(), Stamp::new(&metadata)));
            } else if Self::is_repository(&on_disk) {
                // One that git cannot open is no reason to give up on the tree around it.
                let nested = Self::of(&self.workspace.moved_to(&on_disk)).with("GIT_DIR", ".git");
                found.extend(nested.list(&path).unwrap_or_default());
            }
        }
        Ok(found)
    }

    /// `known` saves looking at a folder twice.
    fn is_behind_link<'a>(&self, path: &'a Path, known: &mut HashMap<&'a OsStr, bool>) -> bool {
        let Some(folder) = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
        else {
            return false;
        };
        known.get(folder.as_os_str()).copied().unwrap_or_else(|| {
            let answer =
                self.is_behind_link(folder, known) || self.root().join(folder).is_symlink();
            known.insert(folder.as_os_str(), answer);
            answer
        })
    }
}

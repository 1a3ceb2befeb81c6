//! Giving a copy of a working tree a repository of its own, in which git sees what it sees in the original.
//!
//! Otherwise a command that is harmless there, such as `git clean`, would destroy files here, and a merge pass that on.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

use super::{Git, fields};
use crate::files;
use crate::ignore_rules::ALWAYS_IGNORED;

/// The starts of the settings that describe the original's layout, or lead back to it or to its remotes.
const NOT_LENT: [&str; 14] = [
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
/// What the common filters keep in the git directory.
const FILTER_DATA: [&str; 2] = ["git-crypt", "lfs"];

impl Git {
    /// Makes `folder` a repository with this one's commits, refs, index and settings, and no way to push back to it.
    pub fn lend_history(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let (source, target) = (self.root().to_string_lossy(), folder.join(".git"));
        let copy = Self::of(&self.workspace.moved_to(folder));
        copy.run(
            &[
                "clone",
                "--quiet",
                "--mirror",
                "--shared",
                "--origin=origin",
                "--",
                &source,
                ".git",
            ],
            &[],
        )?;
        self.lend_settings(&copy)?;

        let common = self.path(&["rev-parse", "--git-common-dir"])?;
        let own =
            |name: &str| files::read_regular(&common.join(name), u64::MAX).unwrap_or_default();
        fs::create_dir_all(target.join("info"))?;
        fs::write(
            target.join("info/exclude"),
            [ALWAYS_IGNORED.join("\n").into_bytes(), own("info/exclude")].join(&b'\n'),
        )?;
        fs::write(target.join("info/attributes"), own("info/attributes"))?;
        let mut present = FILTER_DATA.iter().filter(|name| common.join(name).exists());
        present.try_for_each(|name| {
            std::os::unix::fs::symlink(common.join(name), target.join(name))
        })?;

        let untracked = self.run(&["ls-files", "-z", "--others", "--exclude-standard"], &[])?;
        let nested = fields(&untracked)
            .filter(|path| path.ends_with(b"/"))
            .map(<[u8]>::to_vec);
        for path in self.lend_index(&copy)?.into_iter().chain(nested) {
            let path = OsStr::from_bytes(&path);
            let (inner, place) = (self.root().join(path), folder.join(path));
            // One that git cannot open is copied as plain files.
            if Self::is_repository(&inner)
                && !inner.is_symlink()
                && Self::of(&self.workspace.moved_to(&inner))
                    .lend_history(&place)
                    .is_err()
            {
                let _ = fs::remove_dir_all(place.join(".git"));
            }
        }
        Ok(())
    }

    fn lend_settings(&self, copy: &Self) -> io::Result<()> {
        let configure = |args: &[&str]| {
            copy.run(&[&["config", "--file", ".git/config"], args].concat(), &[])
                .map(drop)
        };
        configure(&["--remove-section", "remote.origin"])?;
        configure(&["core.bare", "false"])?;
        let settings = self.run(&["config", "--local", "--includes", "--list", "-z"], &[])?;
        for setting in fields(&settings).map(String::from_utf8_lossy) {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            if !NOT_LENT.iter().any(|start| key.starts_with(start)) {
                configure(&["--add", key, value])?;
            }
        }
        Ok(())
    }

    /// Returns the paths of the submodules.
    fn lend_index(&self, copy: &Self) -> io::Result<Vec<Vec<u8>>> {
        let listing = self.run(&["ls-files", "-z", "--stage", "-v"], &[])?;
        let [mut entries, mut skipped, mut assumed]: [Vec<u8>; 3] = Default::default();
        let mut submodules = Vec::new();
        for line in fields(&listing) {
            let [tag, _, entry @ ..] = line else { continue };
            let path = entry
                .splitn(2, |&byte| byte == b'\t')
                .nth(1)
                .unwrap_or_default();
            entries.extend([entry, b"\0"].concat());
            for (list, is_listed) in [
                (&mut skipped, tag.eq_ignore_ascii_case(&b'S')),
                (&mut assumed, tag.is_ascii_lowercase()),
            ] {
                if is_listed {
                    list.extend([path, b"\0"].concat());
                }
            }
            submodules.extend(entry.starts_with(b"160000").then(|| path.to_vec()));
        }
        copy.run(&["update-index", "-z", "--index-info"], &entries)?;
        for (flag, paths) in [
            ("--skip-worktree", skipped),
            ("--assume-unchanged", assumed),
        ] {
            if !paths.is_empty() {
                copy.run(&["update-index", flag, "-z", "--stdin"], &paths)?;
            }
        }
        Ok(submodules)
    }
}

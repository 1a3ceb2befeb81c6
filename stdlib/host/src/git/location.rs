//! Where a project's root lies in a git work tree. It may be one package of a larger repository.

use std::path::{Path, PathBuf};

use super::Git;

#[derive(Clone, Debug)]
pub struct Location {
    pub top: PathBuf,
    /// From the top to the root. It is empty if they are the same.
    pub prefix: PathBuf,
}

impl Location {
    pub fn is_top(&self) -> bool {
        self.prefix.as_os_str().is_empty()
    }
}

impl Git {
    /// `None` outside git, and in a folder that git ignores.
    pub fn location(&self) -> Option<Location> {
        let root = self.root();
        let top = root.ancestors().find(|it| Self::is_repository(it))?;
        let location = Location {
            top: top.to_owned(),
            prefix: root.strip_prefix(top).ok()?.to_owned(),
        };
        if location.is_top() {
            return Some(location);
        }
        // A repository of dotfiles is no part of the projects below it.
        let is_home = self.workspace.var("HOME").map(Path::new) == Some(top);
        let is_ignored = self.run(&["check-ignore", "--quiet", "."], &[]).is_ok();
        (!is_home && !is_ignored).then_some(location)
    }

    /// From the top of the work tree to the root.
    pub(super) fn prefix(&self) -> PathBuf {
        self.location().map(|it| it.prefix).unwrap_or_default()
    }
}

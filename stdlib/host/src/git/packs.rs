//! Sending trees to another machine, and taking them from one that is not trusted.

use std::io;
use std::path::{Component, Path};

use super::trees::SUBMODULE_MODE;
use super::{TreeId, Trees};
use crate::names;

impl Trees {
    /// All that `wanted` hold, less what `known` hold. It is empty if there is nothing to send.
    pub fn pack(&self, wanted: &[TreeId], known: &[TreeId]) -> io::Result<Vec<u8>> {
        if wanted.iter().all(|tree| known.contains(tree)) {
            return Ok(Vec::new());
        }
        let mut revisions = String::new();
        for tree in wanted {
            revisions += &format!("{tree}\n");
        }
        for tree in known {
            revisions += &format!("^{tree}\n");
        }
        let args = ["pack-objects", "--quiet", "--revs", "--stdout"];
        self.git.run(&args, revisions.as_bytes())
    }

    /// Stores the objects of a pack as they come.
    pub fn add_pack(&self, pack: &[u8]) -> io::Result<()> {
        if !pack.is_empty() {
            self.git.run(&["index-pack", "--stdin"], pack)?;
        }
        Ok(())
    }

    /// Stores them only if git finds each well formed and complete. No tree can then have `..`,
    /// `.git`, or two entries of one name.
    pub fn add_untrusted_pack(&self, pack: &[u8]) -> io::Result<()> {
        if !pack.is_empty() {
            self.git.run(&["unpack-objects", "-q", "--strict"], pack)?;
        }
        Ok(())
    }

    pub fn is_tree(&self, id: &TreeId) -> bool {
        let kind = self.git.line(&["cat-file", "-t", id.as_str()]);
        kind.is_ok_and(|kind| kind == "tree")
    }

    /// The changed paths that lead out of the tree, or into `.git` or `.zurdo`, and new submodules.
    pub fn forbidden_changes(&self, from: &TreeId, to: &TreeId) -> io::Result<Vec<String>> {
        let mut paths = Vec::new();
        for edit in self.edits(from, to)? {
            let is_submodule = edit.new.is_some_and(|blob| blob.mode == SUBMODULE_MODE);
            if is_submodule || is_forbidden(&edit.path) {
                paths.push(names::to_text(&edit.path));
            }
        }
        Ok(paths)
    }
}

/// Some file systems ignore case.
fn is_forbidden(path: &Path) -> bool {
    let is_state = path
        .iter()
        .next()
        .is_none_or(|first| first.eq_ignore_ascii_case(".zurdo"));
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    is_state || !path.components().all(is_plain)
}

//! A repository of zurdo's own making, whose commits are the trees that another machine has sent.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

use super::store::ATTRIBUTES;
use super::{Git, TreeId};

impl Git {
    /// Makes the root an empty repository that converts no file, and ignores `excluded`.
    pub fn create_receiving(&self, excluded: &[String]) -> io::Result<()> {
        let args = [
            "init",
            "-q",
            "--template=",
            "--object-format=sha1",
            "-b",
            "main",
        ];
        self.run(&args, &[])?;
        // An agent may want to commit, on a machine where nobody ever has.
        self.run(&["config", "user.name", "zurdo"], &[])?;
        self.run(&["config", "user.email", "zurdo@localhost"], &[])?;
        let info = self.root().join(".git/info");
        fs::create_dir_all(&info)?;
        fs::write(info.join("attributes"), ATTRIBUTES)?;
        fs::write(info.join("exclude"), excluded.join("\n"))
    }

    /// Commits `tree`, which is in `store`, and makes the working tree hold it. Ignored files stay.
    pub fn commit_received(&self, store: &Path, tree: &TreeId) -> io::Result<()> {
        let alternates = self.root().join(".git/objects/info/alternates");
        fs::write(alternates, store.join("objects").as_os_str().as_bytes())?;
        let parent = self.line(&["rev-parse", "--verify", "HEAD"]);
        let mut args = vec!["commit-tree", "--no-gpg-sign", tree.as_str()];
        args.extend(["-m", "The tree as a task begins"]);
        if let Ok(parent) = &parent {
            args.extend(["-p", parent]);
        }
        let commit = self.line(&args)?;
        self.run(&["update-ref", "HEAD", &commit], &[])?;
        self.restore_received()
    }

    /// Undoes what a command has done to the files that git sees.
    pub fn restore_received(&self) -> io::Result<()> {
        self.run(&["read-tree", "-u", "--reset", "HEAD"], &[])?;
        self.run(&["clean", "-fdq", "--exclude=/.zurdo"], &[])?;
        Ok(())
    }
}

//! The patch between two trees, in a form that `git apply` takes.

use std::path::Path;
use std::process::Stdio;
use std::{fs, io};

use super::store::NO_DELTA_OF_HUGE_FILES;
use super::{TreeId, Trees};
use crate::files;

impl Trees {
    /// `prefix` is a folder to put before each path.
    pub fn patch(&self, from: &TreeId, to: &TreeId, prefix: Option<&Path>) -> io::Result<Vec<u8>> {
        self.print_patch(from, to, prefix, Stdio::piped())
    }

    /// The file is private.
    pub fn write_patch(&self, from: &TreeId, to: &TreeId, path: &Path) -> io::Result<()> {
        let draft = path.with_added_extension("tmp");
        let file = files::private_options()
            .create(true)
            .truncate(true)
            .open(&draft)?;
        if let Err(error) = self.print_patch(from, to, None, file.into()) {
            let _ = fs::remove_file(&draft);
            return Err(error);
        }
        fs::rename(draft, path)
    }

    fn print_patch(
        &self,
        from: &TreeId,
        to: &TreeId,
        prefix: Option<&Path>,
        stdout: Stdio,
    ) -> io::Result<Vec<u8>> {
        let folder = prefix.unwrap_or(Path::new("")).join("");
        let old = format!("--src-prefix=a/{}", folder.display());
        let new = format!("--dst-prefix=b/{}", folder.display());
        // Git leaves the prefix out of the lines that describe a rename.
        let renames = match prefix {
            Some(_) => "--no-renames",
            None => "--find-renames",
        };
        let mut args = vec![
            "diff-tree",
            "-r",
            "--patch",
            "--binary",
            renames,
            &old,
            &new,
        ];
        args.extend([from.as_str(), to.as_str()]);
        let git = self.git.clone().with_setting(NO_DELTA_OF_HUGE_FILES);
        git.run_to(&args, &[], stdout)
    }
}

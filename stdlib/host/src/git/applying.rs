//! Whether `git apply` in the user's repository would apply a patch byte for byte.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Git, fields, folders_above, push_field};
use crate::files;

/// The attributes under which git converts a file as it reads or writes it.
const CONVERSIONS: [&str; 6] = [
    "text",
    "eol",
    "crlf",
    "ident",
    "filter",
    "working-tree-encoding",
];

impl Git {
    /// It would not where git converts one of the files or corrects white space, where a file is in
    /// a submodule, or where the paths do not start at the top of the work tree.
    pub fn applies_exactly(&self, patch: &Path) -> bool {
        if !self.prefix().as_os_str().is_empty() || self.has_converting_setting() {
            return false;
        }
        let patch = files::read_regular(patch, u64::MAX).unwrap_or_default();
        let Ok(listing) = self.run(&["apply", "--numstat", "-z"], &patch) else {
            return true;
        };
        let mut paths = Vec::new();
        for entry in fields(&listing) {
            // An entry is two counts and the path, with tabs between them.
            let path = entry.splitn(3, |&byte| byte == b'\t').last();
            let path = path.unwrap_or_default();
            let mut folders = folders_above(Path::new(OsStr::from_bytes(path)));
            if folders.any(|folder| Self::is_repository(&self.root().join(folder))) {
                return false;
            }
            push_field(&mut paths, path);
        }
        let args = [&["check-attr", "-z", "--stdin"][..], &CONVERSIONS].concat();
        let answers = self.run(&args, &paths).unwrap_or_default();
        // Each answer is a path, an attribute and its value.
        let mut values = fields(&answers).skip(2).step_by(3);
        values.all(|value| value == b"unspecified" || value == b"unset")
    }

    fn has_converting_setting(&self) -> bool {
        let pattern = r"^(core\.autocrlf|apply\..*)$";
        let settings = self.line(&["config", "--get-regexp", pattern]);
        let settings = settings.unwrap_or_default();
        settings.lines().any(|line| !line.ends_with(" false"))
    }
}

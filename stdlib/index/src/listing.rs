//! Which files belong in the index.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;

use zurdo_host::files::Stamp;
use zurdo_host::git::Git;
use zurdo_host::{Area, IgnoreRules, Workspace, names};

/// What package managers and compilers fill. A task may start to ignore these without hiding anything of its own.
const OUTPUT_FOLDERS: [&str; 12] = [
    "node_modules",
    "target",
    "dist",
    "build",
    "out",
    "coverage",
    "htmlcov",
    ".next",
    ".venv",
    "venv",
    ".tox",
    "vendor",
];

pub(crate) struct Listed {
    /// A byte that is no UTF-8 is written as `\xff`, so that two such names stay apart.
    pub path: String,
    pub stamp: Stamp,
    raw_path: Option<OsString>,
}

impl Listed {
    fn new(path: OsString, stamp: Stamp) -> Self {
        match path.into_string() {
            Ok(path) => Self {
                path,
                stamp,
                raw_path: None,
            },
            Err(raw) => {
                let chunks = raw.as_bytes().utf8_chunks();
                let path = chunks
                    .map(|it| format!("{}{}", it.valid(), it.invalid().escape_ascii()))
                    .collect();
                Self {
                    path,
                    stamp,
                    raw_path: Some(raw),
                }
            }
        }
    }

    pub(crate) fn on_disk(&self) -> &OsStr {
        self.raw_path.as_deref().unwrap_or(self.path.as_ref())
    }
}

/// The wanted files that are not ignored now, or were not under the `earlier` rules. By path.
pub(crate) fn list(
    workspace: &Workspace,
    earlier: Option<&IgnoreRules>,
    is_listed: fn(&str) -> bool,
) -> io::Result<Vec<Listed>> {
    let root = workspace.root();
    let under = |rules: &IgnoreRules| {
        let paths = rules
            .list(root, &Area::EVERYTHING)
            .into_iter()
            .filter(|path| is_listed(path));
        let paths = paths.map(|path| names::to_path(&path).into_os_string());
        paths.filter_map(|path| Stamp::of(&root.join(&path)).map(|stamp| Listed::new(path, stamp)))
    };
    let mut found: Vec<Listed> = if Git::is_repository(root) {
        let files = Git::of(workspace).files()?.into_iter();
        files
            .map(|(path, stamp)| Listed::new(path, stamp))
            .filter(|file| is_listed(&file.path))
            .collect()
    } else {
        under(&IgnoreRules::capture(workspace, &[Area::EVERYTHING])).collect()
    };
    let is_output = |file: &Listed| {
        file.path
            .split('/')
            .any(|part| OUTPUT_FOLDERS.contains(&part))
    };
    found.extend(
        earlier
            .into_iter()
            .flat_map(under)
            .filter(|file| !is_output(file)),
    );
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    found.dedup_by(|a, b| a.path == b.path);
    Ok(found)
}

//! A folder that has a manifest, and how to name it in globs and commands.

use std::collections::BTreeSet;
use std::path::Path;

use zurdo_checks::DiskTree;
use zurdo_compiler::{MAX_FILE_BYTES, Tree};
use zurdo_host::{Workspace, files};

use crate::Project;

/// A manifest under one of these is a sample or someone else's code.
#[rustfmt::skip]
const SAMPLE_FOLDERS: &[&str] = &[
    "benches", "example", "examples", "fixtures", "fuzz", "node_modules", "site-packages", "target",
    "test", "testdata", "tests", "third_party", "vendor", "__fixtures__", "__tests__",
];

#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    /// From the repository's root, which is `""`.
    pub path: &'a str,
    workspace: &'a Workspace,
    files: &'a BTreeSet<String>,
}

/// What git does not ignore.
pub(super) fn files(project: &Project) -> BTreeSet<String> {
    let paths = DiskTree::new(project.workspace())
        .files("")
        .unwrap_or_default();
    paths
        .iter()
        .map(ToString::to_string)
        .filter(|path| !path.contains(char::is_control))
        .collect()
}

pub(super) fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

impl<'a> Folder<'a> {
    pub(super) fn root(workspace: &'a Workspace, files: &'a BTreeSet<String>) -> Self {
        Self {
            path: "",
            workspace,
            files,
        }
    }

    /// Another folder of the same repository.
    pub(super) fn at(self, path: &'a str) -> Self {
        Self { path, ..self }
    }

    /// The folders of the repository that have one of `manifests`.
    pub(super) fn with_any(self, manifests: &[&str]) -> Vec<Self> {
        let mut paths = BTreeSet::new();
        for file in self.files {
            let (path, name) = file.rsplit_once('/').unwrap_or(("", file));
            if manifests.contains(&name) {
                paths.insert(path);
            }
        }
        paths.into_iter().map(|path| self.at(path)).collect()
    }

    pub(super) fn is_sample(&self) -> bool {
        self.path
            .split('/')
            .any(|name| name.starts_with('.') || SAMPLE_FOLDERS.contains(&name))
    }

    /// Whether `other` lies inside it.
    pub(super) fn holds(&self, other: &Self) -> bool {
        self.path != other.path && Path::new(other.path).starts_with(self.path)
    }

    /// Itself, and then each folder up to the root.
    pub(super) fn ancestors(self) -> impl Iterator<Item = Self> {
        Path::new(self.path)
            .ancestors()
            .filter_map(Path::to_str)
            .map(move |path| Self { path, ..self })
    }

    /// Whether it has the file `name`, even one that git ignores.
    pub(super) fn has(&self, name: &str) -> bool {
        self.workspace.root().join(self.join(name)).exists()
    }

    pub(super) fn has_program(&self, name: &str) -> bool {
        self.workspace.find_program(name).is_some()
    }

    pub(super) fn has_link(&self, name: &str) -> bool {
        self.workspace.root().join(self.join(name)).is_symlink()
    }

    /// Itself or the nearest folder above it that has the file `name`.
    pub(super) fn nearest_with(self, name: &str) -> Option<Self> {
        self.ancestors().find(|above| above.has(name))
    }

    /// The files under it, relative to it.
    pub(super) fn contents(&self) -> impl Iterator<Item = &'a str> {
        let prefix = self.join("");
        self.files
            .range(prefix.clone()..)
            .map_while(move |path| path.strip_prefix(&prefix))
    }

    /// The text of a file in it, which is empty if the file cannot be read.
    pub(super) fn read(&self, name: &str) -> String {
        let bytes =
            files::read_regular(&self.workspace.root().join(self.join(name)), MAX_FILE_BYTES)
                .unwrap_or_default();
        String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .to_owned()
    }

    /// The table in a TOML file, which is empty if the file is not valid.
    pub(super) fn read_toml(&self, name: &str) -> toml::Table {
        self.read(name).parse().unwrap_or_default()
    }

    pub(super) fn join(&self, name: &str) -> String {
        if self.path.is_empty() {
            name.to_owned()
        } else {
            format!("{}/{name}", self.path)
        }
    }

    pub(super) fn glob(&self, pattern: &str) -> String {
        let mut glob = String::new();
        for c in self.join("").chars() {
            if "*?{}\\!~".contains(c) {
                glob.push('\\');
            }
            glob.push(c);
        }
        glob + pattern
    }

    /// A repository path as a shell word, for a command that runs in this folder.
    pub(super) fn reach(&self, path: &str) -> String {
        if let Some(inside) = path.strip_prefix(&self.join("")) {
            return quoted(inside);
        }
        let to_root = "../".repeat(self.path.split('/').count());
        quoted(&format!("{to_root}{path}"))
    }

    /// A command that runs in this folder, and leaves the shell where it was.
    pub(super) fn subshell(&self, command: &str) -> String {
        if self.path.is_empty() {
            command.to_owned()
        } else {
            format!("({})", self.script(&[command]))
        }
    }

    /// A script of `lines` that runs in this folder.
    pub(super) fn script(&self, lines: &[&str]) -> String {
        if self.path.is_empty() {
            return lines.join("\n");
        }
        let path = if self.path.starts_with('-') {
            quoted(&format!("./{}", self.path))
        } else {
            quoted(self.path)
        };
        match lines {
            [line] if !line.contains('\n') => format!("cd {path} && {line}"),
            _ => format!("cd {path} || exit\n{}", lines.join("\n")),
        }
    }
}

//! The tree in which a suite ran, for finding the files that its report speaks of.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use zurdo_compiler::{MAX_FILE_BYTES, RepoPath, Tree};
use zurdo_grammar::shell;
use zurdo_host::{Workspace, files};

use crate::DiskTree;
use crate::coverage::entered_folders;

pub(super) struct Sources<'a> {
    workspace: &'a Workspace,
    /// The root as it was given and with its links resolved, each ending in a slash.
    roots: Vec<String>,
    /// The folders in which a relative path may start, likeliest first.
    bases: Vec<String>,
    /// The paths of the files that git does not ignore, by their last part.
    by_name: OnceCell<HashMap<String, Vec<String>>>,
    texts: RefCell<HashMap<String, Rc<str>>>,
}

impl<'a> Sources<'a> {
    /// A relative path starts in a folder that `command` enters, or else at the root.
    pub(super) fn new(workspace: &'a Workspace, command: &str) -> Self {
        let mut roots = vec![workspace.root().to_owned()];
        roots.extend(workspace.root().canonicalize());
        let mut roots: Vec<String> = roots
            .iter()
            .filter(|root| root.parent().is_some())
            .map(|root| root.join("").to_string_lossy().into_owned())
            .collect();
        // One may be the end of the other, as `/var/x/` is of `/private/var/x/`.
        roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
        roots.dedup();
        let mut bases = entered_folders(&shell::parse(command));
        bases.push(String::new());
        Self {
            workspace,
            roots,
            bases,
            by_name: OnceCell::new(),
            texts: RefCell::default(),
        }
    }

    /// `text`, with each absolute path into the tree made relative.
    pub(super) fn without_root(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for root in &self.roots {
            text = without_prefix(&text, root);
        }
        text
    }

    /// The file that a runner means by `path`, from the root, if it exists.
    pub(super) fn locate(&self, path: &str) -> Option<String> {
        if path.starts_with('/') {
            return self.existing(&self.without_root(path));
        }
        self.bases
            .iter()
            .find_map(|base| self.existing(&join(base, path)))
    }

    /// `path` in its plain form, if it leads from the root to a file.
    pub(super) fn existing(&self, path: &str) -> Option<String> {
        let path = RepoPath::new(path).ok()?;
        let is_file = self.workspace.root().join(path.as_str()).is_file();
        is_file.then(|| path.to_string())
    }

    /// The files whose paths end in the whole parts `end`.
    pub(super) fn ending_in(&self, end: &str) -> Vec<&str> {
        let name = end.rsplit('/').next().unwrap_or_default();
        let named = self.by_name().get(name).into_iter().flatten();
        named
            .filter(|path| Path::new(path).ends_with(end))
            .map(String::as_str)
            .collect()
    }

    /// The file whose path ends in `end`, if there is just one, or one in the command's folder.
    pub(super) fn only_ending_in(&self, end: &str) -> Option<String> {
        let mut paths = self.ending_in(end);
        if paths.len() > 1 {
            paths.retain(|path| Path::new(path).starts_with(&self.bases[0]));
        }
        match paths[..] {
            [path] => Some(path.to_owned()),
            _ => None,
        }
    }

    /// The paths of what lies directly in `folder`, in order.
    pub(super) fn entries(&self, folder: &str) -> Vec<String> {
        let Ok(entries) = self.workspace.root().join(folder).read_dir() else {
            return Vec::new();
        };
        let mut paths = Vec::new();
        for entry in entries.flatten() {
            paths.push(join(folder, &entry.file_name().to_string_lossy()));
        }
        paths.sort();
        paths
    }

    /// The text of a file, which is empty if the file cannot be read.
    pub(super) fn text(&self, path: &str) -> Rc<str> {
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry(path.to_owned()).or_insert_with(|| {
            let bytes = files::read_regular(&self.workspace.root().join(path), MAX_FILE_BYTES);
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
        });
        Rc::clone(text)
    }

    fn by_name(&self) -> &HashMap<String, Vec<String>> {
        self.by_name.get_or_init(|| {
            let mut by_name: HashMap<String, Vec<String>> = HashMap::new();
            for path in DiskTree::new(self.workspace).files("").unwrap_or_default() {
                let name = path.as_str().rsplit('/').next().unwrap_or_default();
                let paths = by_name.entry(name.to_owned()).or_default();
                paths.push(path.to_string());
            }
            by_name
        })
    }
}

pub(super) fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.is_empty() {
        format!("{folder}{path}")
    } else {
        format!("{folder}/{path}")
    }
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Takes `root` off each path in `text` that starts with it. With the root `/app/`, the path
/// `src/app/a.js` stays as it is.
fn without_prefix(text: &str, root: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(root) {
        kept.push_str(before.trim_end_matches("file://"));
        if before.ends_with(char::is_alphanumeric) {
            kept.push_str(root);
        }
        rest = after;
    }
    kept + rest
}

//! Paths outside the repository in the agent's tool calls. A guess from text, and only ever a flag.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use zurdo_providers::Step;

const MAX_REFS: usize = 20;
const MAX_PATH_BYTES: usize = 512;
/// Shells, programs and `/dev/null` are in nearly every command.
const UNREMARKABLE: [&str; 5] = ["/dev", "/bin", "/sbin", "/usr/bin", "/usr/local/bin"];

pub(crate) struct OutOfTree<'a> {
    root: &'a Path,
    refs: IndexSet<String>,
}

impl<'a> OutOfTree<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self {
            root,
            refs: IndexSet::new(),
        }
    }

    pub(crate) fn note(&mut self, step: &Step) {
        let (Step::Tool { detail: text, .. } | Step::Edit(text)) = step else {
            return;
        };
        // The root may have spaces in it, at which words are split.
        let root = self.root.to_string_lossy();
        let mut text = text.replace(&format!("{root}/"), "./");
        if root.contains(' ') {
            text = text.replace(&*root, ".");
        }
        for word in text.split(|c: char| c.is_whitespace() || "'\"`;|&<>()=,".contains(c)) {
            if self.refs.len() < MAX_REFS && word.len() <= MAX_PATH_BYTES && self.is_outside(word) {
                self.refs.insert(word.to_owned());
            }
        }
    }

    pub(crate) fn into_refs(self) -> Vec<String> {
        self.refs.into_iter().collect()
    }

    fn is_outside(&self, word: &str) -> bool {
        if ["~/", "$HOME/", "${HOME}/"]
            .iter()
            .any(|home| word.starts_with(home))
        {
            return true;
        }
        let mut path = PathBuf::new();
        for component in self.root.join(word).components() {
            if component == Component::ParentDir {
                path.pop();
            } else {
                path.push(component);
            }
        }
        // `/api/users` and `/^a/d` start with a slash too, but name no folder of this machine.
        let top: PathBuf = path.components().take(2).collect();
        let is_a_path =
            word.contains('/') && !word.starts_with("//") && top != Path::new("/") && top.is_dir();
        is_a_path
            && !path.starts_with(self.root)
            && !UNREMARKABLE.iter().any(|folder| path.starts_with(folder))
    }
}

//! The files of one git tree: reading them, replacing them, and putting them into a folder.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use super::trees::Blob;
use super::{Git, TreeId, Trees, fields, text};
use crate::{Workspace, names};

/// The regular files of a tree. Links and submodules are left out.
pub struct TreeFiles {
    trees: Trees,
    tree: TreeId,
    files: BTreeMap<String, File>,
}

struct File {
    blob: Blob,
    size: u64,
}

impl Trees {
    pub fn files(&self, tree: &TreeId) -> io::Result<TreeFiles> {
        let args = ["ls-tree", "-r", "-z", "--long", tree.as_str()];
        let listing = self.git.run(&args, &[])?;
        let mut files = BTreeMap::new();
        for entry in fields(&listing) {
            let entry = text(entry);
            let Some((header, path)) = entry.split_once('\t') else {
                continue;
            };
            let words: Vec<&str> = header.split_whitespace().collect();
            let [mode, "blob", id, size] = words[..] else {
                continue;
            };
            let blob = Blob::new(mode, id);
            if !blob.is_link() {
                let size = size.parse().map_err(io::Error::other)?;
                files.insert(path.to_owned(), File { blob, size });
            }
        }
        Ok(TreeFiles {
            trees: self.clone(),
            tree: tree.clone(),
            files,
        })
    }

    /// Makes `folder` hold `tree`, and writes only the files that differ. `index` remembers what
    /// the folder holds from one call to the next.
    pub fn check_out_over(&self, tree: &TreeId, folder: &Path, index: &Path) -> io::Result<()> {
        let git = self
            .git
            .clone()
            .with_env("GIT_INDEX_FILE", index)
            .with_env("GIT_WORK_TREE", folder);
        let args = [
            "-c",
            "core.sparseCheckout=false",
            "read-tree",
            "-u",
            "--reset",
            "--no-recurse-submodules",
            tree.as_str(),
        ];
        git.run(&args, &[]).map(drop)
    }

    /// Deletes the files of a copy that `tree` lacks, unless they are ignored or lie under one of
    /// `kept`. `index` is the one that [`check_out_over`](Self::check_out_over) was given.
    pub fn clean(
        &self,
        tree: &TreeId,
        copy: &Workspace,
        index: &Path,
        kept: &[String],
    ) -> io::Result<()> {
        let git = Git::of(copy);
        let mut prefix = names::to_text(git.prefix());
        let mut index = index.to_owned();
        if !prefix.is_empty() {
            // The copy's git expects paths that start at the top of its work tree.
            prefix += "/";
            index.set_extension("from-the-top");
            let reader = self.git.clone().with_env("GIT_INDEX_FILE", &index);
            let option = format!("--prefix={prefix}");
            reader.run(&["read-tree", "--empty"], &[])?;
            reader.run(&["read-tree", &option, tree.as_str()], &[])?;
        }
        let mut options = Vec::new();
        for pattern in kept {
            options.push(format!("--exclude=/{prefix}{pattern}"));
        }
        let mut args = vec!["clean", "--force", "-d", "--quiet"];
        args.extend(options.iter().map(String::as_str));
        let git = git.with_env("GIT_INDEX_FILE", index);
        git.run(&args, &[]).map(drop)
    }
}

impl TreeFiles {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// An id that is the same for the same content.
    pub fn content_id(&self, path: &str) -> Option<&str> {
        Some(&self.files.get(path)?.blob.id)
    }

    /// The content of those of `paths` that the tree has, and that are at most `limit` bytes long.
    pub fn read<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
        limit: u64,
    ) -> io::Result<BTreeMap<String, Vec<u8>>> {
        let mut wanted = Vec::new();
        let mut ids = String::new();
        for path in paths {
            if let Some(file) = self.files.get(path)
                && file.size <= limit
            {
                wanted.push((path, file.size as usize));
                ids += &format!("{}\n", file.blob.id);
            }
        }
        let mut contents = BTreeMap::new();
        if wanted.is_empty() {
            return Ok(contents);
        }
        let args = ["cat-file", "--batch=", "--buffer"];
        let output = self.trees.git.run(&args, ids.as_bytes())?;
        let mut rest = &output[..];
        for (path, size) in wanted {
            // With an empty format, each file stands between two line breaks.
            let Some(([b'\n', content @ .., b'\n'], after)) = rest.split_at_checked(size + 2)
            else {
                return Err(io::Error::other(format!("git cannot read {path}")));
            };
            contents.insert(path.to_owned(), content.to_vec());
            rest = after;
        }
        Ok(contents)
    }

    /// Returns the tree without these files.
    pub fn remove<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> io::Result<TreeId> {
        let mut entries = Vec::new();
        for path in paths {
            if let Some(file) = self.files.get(path) {
                let absent = Blob::new("0", &file.blob.id);
                entries.extend(absent.index_entry(&names::to_path(path)));
            }
        }
        self.trees.with_entries(&self.tree, &entries)
    }

    /// Returns the tree with these texts in place of its files. Each keeps its permissions.
    pub fn replace(&self, texts: &BTreeMap<String, String>) -> io::Result<TreeId> {
        let mut ids: HashMap<&str, String> = HashMap::new();
        let mut entries = Vec::new();
        for (path, content) in texts {
            if !ids.contains_key(content.as_str()) {
                let args = ["hash-object", "-w", "--stdin"];
                let id = self.trees.git.run(&args, content.as_bytes())?;
                ids.insert(content, text(id.trim_ascii()));
            }
            let mode = self.files.get(path).map_or("100644", |it| &it.blob.mode);
            let blob = Blob::new(mode, &ids[content.as_str()]);
            entries.extend(blob.index_entry(&names::to_path(path)));
        }
        self.trees.with_entries(&self.tree, &entries)
    }
}

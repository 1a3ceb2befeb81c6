//! A commit's files as a [`Tree`].

use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::sync::Mutex;

use zurdo_compiler::{Entry, RepoPath, Tree};
use zurdo_host::git::Git;
use zurdo_host::locked;

const MAX_READ_BYTES: usize = 256 * 1024 * 1024;
const MAX_LINK_HOPS: usize = 40;
/// A glob reads files in order, so each call of git also fetches those that come next.
const READ_AHEAD_FILES: usize = 512;
const READ_AHEAD_FILE_BYTES: usize = 128 * 1024;

pub(crate) struct GitTree {
    git: Git,
    objects: BTreeMap<String, Object>,
    /// The latest batch, by hash.
    fetched: Mutex<HashMap<String, Vec<u8>>>,
}

struct Object {
    kind: Kind,
    hash: String,
    size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    File,
    Link,
    /// Also a submodule.
    Folder,
}

impl GitTree {
    /// `commit` may also name a tree. With none, the tree is empty.
    pub(crate) fn new(git: Git, commit: Option<&str>) -> io::Result<Self> {
        let listing = commit
            .map(|commit| git.run(&["ls-tree", "-r", "-t", "-l", "-z", commit], &[]))
            .transpose()?;
        let object = |row: &str| {
            let (facts, path) = row.split_once('\t')?;
            let [mode, _, hash, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let kind = match mode {
                "120000" => Kind::Link,
                "040000" | "160000" => Kind::Folder,
                _ => Kind::File,
            };
            Some((
                path.to_owned(),
                Object {
                    kind,
                    hash: hash.to_owned(),
                    size: size.parse().unwrap_or(0),
                },
            ))
        };
        let objects = String::from_utf8_lossy(&listing.unwrap_or_default())
            .split('\0')
            .filter_map(object)
            .collect();
        Ok(Self {
            git,
            objects,
            fetched: Mutex::default(),
        })
    }

    /// The path with its links followed. `None` if one loops or leaves the repository.
    fn resolve(&self, path: &RepoPath) -> Option<RepoPath> {
        let mut path = path.clone();
        for _ in 0..MAX_LINK_HOPS {
            let text = path.as_str();
            let mut ends = text
                .match_indices('/')
                .map(|(at, _)| at)
                .chain([text.len()]);
            let Some(end) = ends.find(|&end| self.kind(&text[..end]) == Some(Kind::Link)) else {
                return Some(path);
            };
            let target = String::from_utf8(self.blob(&text[..end]).ok()?)
                .ok()
                .filter(|it| !it.starts_with('/'))?;
            path = RepoPath::new(&format!("{}/../{target}{}", &text[..end], &text[end..])).ok()?;
        }
        None
    }

    fn kind(&self, path: &str) -> Option<Kind> {
        if path == "." {
            Some(Kind::Folder)
        } else {
            self.objects.get(path).map(|object| object.kind)
        }
    }

    fn objects_from(&self, first: &str) -> impl Iterator<Item = (&String, &Object)> {
        self.objects
            .range::<str, _>((Bound::Included(first), Bound::Unbounded))
    }

    fn blob(&self, path: &str) -> io::Result<Vec<u8>> {
        let object = self
            .objects
            .get(path)
            .filter(|object| object.kind != Kind::Folder);
        let object =
            object.ok_or_else(|| io::Error::new(ErrorKind::NotFound, "there is no such file"))?;
        if object.size > MAX_READ_BYTES {
            return Err(io::Error::new(
                ErrorKind::FileTooLarge,
                "it is larger than the limit of 256 MiB",
            ));
        }
        let mut fetched = locked(&self.fetched);
        if !fetched.contains_key(&object.hash) {
            let next = self
                .objects_from(path)
                .skip(1)
                .map(|(_, object)| object)
                .take(READ_AHEAD_FILES);
            let small = next.filter(|object| {
                object.kind != Kind::Folder && object.size <= READ_AHEAD_FILE_BYTES
            });
            *fetched = self.fetch(std::iter::once(object).chain(small).collect())?;
        }
        fetched
            .get(&object.hash)
            .cloned()
            .ok_or_else(|| io::Error::other("git does not have its contents"))
    }

    /// Each answer is a header line, the contents and a line end.
    fn fetch(&self, objects: Vec<&Object>) -> io::Result<HashMap<String, Vec<u8>>> {
        let request: String = objects
            .iter()
            .map(|object| format!("{}\n", object.hash))
            .collect();
        let output = self.git.run(&["cat-file", "--batch"], request.as_bytes())?;
        let mut rest = &output[..];
        let next = |object: &Object| {
            let answer =
                rest.strip_prefix(format!("{} blob {}\n", object.hash, object.size).as_bytes())?;
            rest = answer.get(object.size + 1..)?;
            Some((object.hash.clone(), answer[..object.size].to_vec()))
        };
        Ok(objects.into_iter().map_while(next).collect())
    }
}

impl Tree for GitTree {
    fn entry(&self, path: &RepoPath) -> Entry {
        match self.resolve(path).and_then(|real| self.kind(real.as_str())) {
            Some(Kind::Folder) => Entry::Directory,
            Some(_) => Entry::File,
            None if self.kind(path.as_str()) == Some(Kind::Link) => Entry::DanglingLink,
            None => Entry::Missing,
        }
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        self.blob(self.resolve(path).as_ref().map_or("", RepoPath::as_str))
    }

    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        let prefix = if under.is_empty() {
            String::new()
        } else {
            format!("{under}/")
        };
        let inside = self
            .objects_from(&prefix)
            .take_while(|(path, _)| path.starts_with(&prefix));
        Ok(inside
            .filter_map(|(path, _)| RepoPath::new(path).ok())
            .filter(|it| self.entry(it) == Entry::File)
            .collect())
    }
}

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
    /// A submodule counts as a folder too.
    Folder,
}

impl Object {
    /// Reads what `git ls-tree -l` prints before a path.
    fn parse(facts: &str) -> Option<Self> {
        let fields: Vec<&str> = facts.split_whitespace().collect();
        let [mode, _, hash, size] = fields[..] else {
            return None;
        };
        let kind = match mode {
            "120000" => Kind::Link,
            "040000" | "160000" => Kind::Folder,
            _ => Kind::File,
        };
        Some(Self {
            kind,
            hash: hash.to_owned(),
            size: size.parse().unwrap_or(0),
        })
    }
}

impl GitTree {
    /// `commit` may also name a tree. With none, the tree is empty.
    pub(crate) fn new(git: Git, commit: Option<&str>) -> io::Result<Self> {
        let mut objects = BTreeMap::new();
        if let Some(commit) = commit {
            let listing = git.run(&["ls-tree", "-r", "-t", "-l", "-z", commit], &[])?;
            for row in String::from_utf8_lossy(&listing).split('\0') {
                if let Some((facts, path)) = row.split_once('\t')
                    && let Some(object) = Object::parse(facts)
                {
                    objects.insert(path.to_owned(), object);
                }
            }
        }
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
            let (link, rest) = text.split_at(end);
            let target = String::from_utf8(self.blob(link).ok()?).ok()?;
            if target.starts_with('/') {
                return None;
            }
            path = RepoPath::new(&format!("{link}/../{target}{rest}")).ok()?;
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
        let object = match self.objects.get(path) {
            Some(object) if object.kind != Kind::Folder => object,
            _ => return Err(io::Error::new(ErrorKind::NotFound, "there is no such file")),
        };
        if object.size > MAX_READ_BYTES {
            return Err(io::Error::new(
                ErrorKind::FileTooLarge,
                "it is larger than the limit of 256 MiB",
            ));
        }
        let mut fetched = locked(&self.fetched);
        if !fetched.contains_key(&object.hash) {
            let mut batch = vec![object];
            for (_, next) in self.objects_from(path).skip(1).take(READ_AHEAD_FILES) {
                if next.kind != Kind::Folder && next.size <= READ_AHEAD_FILE_BYTES {
                    batch.push(next);
                }
            }
            *fetched = self.fetch(batch)?;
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
        let mut contents = HashMap::new();
        for object in objects {
            let header = format!("{} blob {}\n", object.hash, object.size);
            let Some(answer) = rest.strip_prefix(header.as_bytes()) else {
                break;
            };
            let Some(after) = answer.get(object.size + 1..) else {
                break;
            };
            contents.insert(object.hash.clone(), answer[..object.size].to_vec());
            rest = after;
        }
        Ok(contents)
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
        let mut files = Vec::new();
        for (path, _) in self.objects_from(&prefix) {
            if !path.starts_with(&prefix) {
                break;
            }
            if let Ok(path) = RepoPath::new(path)
                && self.entry(&path) == Entry::File
            {
                files.push(path);
            }
        }
        Ok(files)
    }
}

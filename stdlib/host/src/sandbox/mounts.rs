//! The mounts of one sandbox, in the order in which they must be made.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Mount {
    Writable,
    /// It cannot be written, though what lies around it can.
    ReadOnly,
    /// It can be read, though what lies around it is replaced.
    Visible,
    Unreadable,
    /// This folder is in its place.
    Replaced(PathBuf),
}

/// By real path, so that a folder comes before what is in it.
#[derive(Default)]
pub(super) struct Mounts(BTreeMap<PathBuf, Mount>);

impl Mounts {
    /// A path that is not there needs no mount.
    pub(super) fn add(&mut self, path: &Path, mount: Mount) {
        let Ok(real) = path.canonicalize() else {
            return;
        };
        let is_shown_here = self.0.get(&real) == Some(&Mount::Visible);
        if !(is_shown_here && mount == Mount::ReadOnly) {
            self.0.insert(real, mount);
        }
    }

    pub(super) fn arguments(self) -> Vec<OsString> {
        let mut words: Vec<OsString> = Vec::new();
        let mut emptied = Vec::new();
        for (path, mount) in self.needed().0 {
            let (option, source) = match mount {
                Mount::Writable => ("--bind", path.clone()),
                Mount::ReadOnly | Mount::Visible => ("--ro-bind", path.clone()),
                Mount::Replaced(source) => ("--bind", source),
                Mount::Unreadable if path.is_dir() => {
                    words.extend(["--tmpfs".into(), path.clone().into()]);
                    emptied.push(path);
                    continue;
                }
                Mount::Unreadable => ("--ro-bind", PathBuf::from("/dev/null")),
            };
            words.extend([option.into(), source.into(), path.into()]);
        }
        for path in emptied {
            words.extend(["--remount-ro".into(), path.into()]);
        }
        words
    }

    /// Leaves out the mounts that would change nothing or would show what is hidden.
    fn needed(self) -> Self {
        let mut needed = Self::default();
        for (path, mount) in self.0 {
            let around = needed.around(&path);
            let is_needed = match (&mount, &around) {
                (Mount::ReadOnly, around) => matches!(around, Some((_, Mount::Writable))),
                (Mount::Unreadable, Some((_, Mount::Unreadable | Mount::Replaced(_)))) => false,
                _ => true,
            };
            if !is_needed {
                continue;
            }
            // A protected file could be swapped by renaming a folder above it, unless that folder
            // is a mount too.
            if let Some((outer, Mount::Writable)) = around {
                let between = path.ancestors().skip(1).take_while(|it| *it != outer);
                for folder in between.map(Path::to_owned).collect::<Vec<_>>() {
                    needed.0.insert(folder, Mount::Writable);
                }
            }
            needed.0.insert(path, mount);
        }
        needed
    }

    /// The nearest mount above `path`.
    fn around<'a>(&self, path: &'a Path) -> Option<(&'a Path, Mount)> {
        let mut above = path.ancestors().skip(1);
        above.find_map(|folder| Some((folder, self.0.get(folder)?.clone())))
    }
}

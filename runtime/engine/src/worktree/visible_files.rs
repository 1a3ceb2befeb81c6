//! Making the files that git sees in a copy equal to those of its original. A file that is equal
//! already is not written, so that no build tool takes it for new.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use zurdo_host::Workspace;
use zurdo_host::files::{self, Stamp};
use zurdo_host::git::{CloneState, Git};

use super::copy::copy_file;

/// A larger file is copied again, and not compared.
const COMPARED_BYTES: u64 = 32 << 20;
/// An ignore file that is put back can bring another to light.
const ROUNDS_OF_RULES: usize = 8;

pub(super) type Listing = HashMap<OsString, Stamp>;

#[derive(Default)]
pub(super) struct VisibleFiles {
    /// `None` before the first update.
    clone: Option<CloneState>,
    equal: HashMap<OsString, EqualAt>,
}

/// The stamps that a file and its copy had when they were last seen to be equal.
struct EqualAt {
    source: Stamp,
    /// `None` if either stamp was too fresh to be trusted.
    copy: Option<Stamp>,
}

#[derive(Default)]
pub(super) struct Update {
    /// The paths that were written or deleted on either side since the last update.
    pub changed: Vec<PathBuf>,
    pub unreadable: Vec<PathBuf>,
    /// The files that git now sees in the copy.
    pub listing: Listing,
}

impl VisibleFiles {
    /// `original` and `copy` are the tops of their repositories.
    pub(super) fn update(&mut self, original: &Workspace, copy: &Path) -> io::Result<Update> {
        let git = Git::of(original);
        let own_git = Git::of(&original.moved_to(copy));
        let earlier = self.clone.take();
        let (wanted, present) = thread::scope(|scope| {
            let wanted = scope.spawn(|| git.files());
            let present = git.update_clone(copy, earlier).and_then(|clone| {
                self.clone = Some(clone);
                own_git.files()
            });
            (
                wanted.join().expect("listing files does not panic"),
                present,
            )
        });
        let wanted = wanted?;
        let mut present = present?;
        let mut stale = self.stale(&wanted, &present);

        let mut update = Update::default();
        // The ignore rules go first, since they say which of the other files are to stay.
        for _ in 0..ROUNDS_OF_RULES {
            let mut has_new_rules = false;
            for path in stale
                .iter()
                .filter(|it| Path::new(it).ends_with(".gitignore"))
            {
                has_new_rules |= self.bring(path, &wanted, original.root(), copy, &mut update)?;
            }
            if !has_new_rules {
                break;
            }
            present = own_git.files()?;
            stale = self.stale(&wanted, &present);
        }
        for path in &stale {
            self.bring(path, &wanted, original.root(), copy, &mut update)?;
        }
        for path in stale {
            if let Some(equal) = self.equal.get_mut(&path) {
                equal.copy.take_if(|stamp| !stamp.is_settled());
            }
            match Stamp::of(&copy.join(&path)).filter(|_| wanted.contains_key(&path)) {
                Some(stamp) => present.insert(path, stamp),
                None => present.remove(&path),
            };
        }
        update.listing = present;
        update.unreadable.sort();
        Ok(update)
    }

    /// The paths that may differ, with those that are to be deleted first.
    fn stale(&self, wanted: &Listing, present: &Listing) -> Vec<OsString> {
        let mut stale = Vec::from_iter(
            present
                .keys()
                .filter(|it| !wanted.contains_key(*it))
                .cloned(),
        );
        for (path, source) in wanted {
            let is_equal = self.equal.get(path).is_some_and(|equal| {
                equal.source == *source
                    && equal.copy.is_some_and(|it| present.get(path) == Some(&it))
            });
            if !is_equal {
                stale.push(path.clone());
            }
        }
        stale
    }

    /// Says whether it had to write or delete anything.
    fn bring(
        &mut self,
        name: &OsString,
        wanted: &Listing,
        original: &Path,
        copy: &Path,
        update: &mut Update,
    ) -> io::Result<bool> {
        let path = Path::new(name);
        let earlier = self.equal.remove(name);
        let Some(&source) = wanted.get(name) else {
            // A folder that the original lacks goes whole.
            let is_gone = |it: &&Path| original.join(it).symlink_metadata().is_err();
            let topmost = path.ancestors().filter(is_gone).last();
            files::clear_way_to(copy, topmost.unwrap_or(path))?;
            update.changed.push(path.to_owned());
            return Ok(true);
        };
        let is_settled = source.is_settled();
        let target = copy.join(path);
        let is_behind_link = target
            .ancestors()
            .skip(1)
            .take_while(|it| *it != copy)
            .any(Path::is_symlink);
        let is_equal = !is_behind_link && are_equal(&original.join(path), &target);
        if !is_equal {
            files::clear_way_to(copy, path)?;
            if !copy_file(original, copy, path)? {
                update.unreadable.push(path.to_owned());
            }
        }
        if !is_equal || earlier.is_none_or(|it| it.source != source) {
            update.changed.push(path.to_owned());
        }
        let copy = Stamp::of(&target).filter(|_| is_settled);
        self.equal.insert(name.clone(), EqualAt { source, copy });
        Ok(!is_equal)
    }
}

/// Whether both are regular files, with the same permissions and content.
fn are_equal(one: &Path, other: &Path) -> bool {
    let (Ok(second), Ok(first)) = (other.symlink_metadata(), one.symlink_metadata()) else {
        return false;
    };
    first.is_file()
        && first.mode() == second.mode()
        && first.len() == second.len()
        && first.len() <= COMPARED_BYTES
        && matches!((fs::read(one), fs::read(other)), (Ok(first), Ok(second)) if first == second)
}

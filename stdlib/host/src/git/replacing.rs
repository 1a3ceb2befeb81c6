//! Giving a file new content while it keeps what git does not store: its owner, its permissions,
//! its extended attributes and its other names.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, lchown};
use std::path::Path;

use xattr::FileExt;

/// Makes `new` like the file at `path`. Says whether renaming it over that file would lose nothing.
pub(super) fn make_like(new: &File, path: &Path, old: &Metadata) -> io::Result<bool> {
    // The owner goes first, since changing it clears some permissions.
    let has_owner = fchown(new, Some(old.uid()), Some(old.gid())).is_ok();
    // Access control lists are among these. Not every file system has any.
    for name in xattr::list(path).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(path, &name) {
            let _ = new.set_xattr(&name, &value);
        }
    }
    new.set_permissions(permissions_for_replacement(old, &new.metadata()?))?;
    // Without this, a power cut could leave an empty file in place of the user's.
    new.sync_data()?;
    Ok(has_owner && old.nlink() == 1)
}

/// Writes the content of `source` into `target`. Returns false if `target` is not writable.
pub(super) fn overwrite(target: &Path, source: &Path) -> io::Result<bool> {
    let Ok(mut file) = File::options().write(true).open(target) else {
        return Ok(false);
    };
    let mut source = File::open(source)?;
    let length = io::copy(&mut source, &mut file)?;
    file.set_len(length)?;
    let permissions = source.metadata()?.permissions();
    if permissions != file.metadata()?.permissions() {
        file.set_permissions(permissions)?;
    }
    file.sync_data()?;
    Ok(true)
}

/// What root creates in another user's tree should be that user's.
pub(super) fn give_to_owner_of_folder(path: &Path) {
    if rustix::process::geteuid().is_root()
        && let Some(Ok(folder)) = path.parent().map(Path::metadata)
    {
        let _ = lchown(path, Some(folder.uid()), Some(folder.gid()));
    }
}

/// The metadata of `path`, if it is a regular file and not a link to one.
pub(super) fn regular_file(path: &Path) -> Option<Metadata> {
    path.symlink_metadata().ok().filter(Metadata::is_file)
}

/// A file that replaces another keeps the old permissions, apart from whether it is executable.
fn permissions_for_replacement(old: &Metadata, new: &Metadata) -> Permissions {
    let mut mode = old.mode() & 0o7777;
    match (is_executable(old.mode()), is_executable(new.mode())) {
        // The owner may now run the file, and so may whoever else can read it.
        (false, true) => mode |= 0o100 | ((mode & 0o044) >> 2),
        (true, false) => mode &= !0o111,
        _ => {}
    }
    Permissions::from_mode(mode)
}

pub(super) fn is_executable(mode: u32) -> bool {
    mode & 0o100 != 0
}

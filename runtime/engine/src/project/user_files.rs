//! Writing files that belong to the user, so that no crash leaves half of one.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::Result;
use crate::error::Writing;

/// Replaces one of the user's files at a stroke. Its permissions stay, and so does a link to it.
pub fn rewrite(path: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = fs::canonicalize(path)?;
        // Opened for writing, so that a read-only file is refused and not renamed over.
        let permissions = File::options()
            .write(true)
            .open(&path)?
            .metadata()?
            .permissions();
        put(&path, text, Some(permissions))
    };
    write().writing(path)
}

/// Makes a file for the user at a stroke, with its folders, in place of any that is there.
pub(crate) fn create(path: &Path, text: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| put(path, text, None))
        .writing(path)
}

/// With no `permissions`, the umask decides.
fn put(path: &Path, text: &str, permissions: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    permissions.map_or(Ok(()), |permissions| {
        draft.as_file().set_permissions(permissions)
    })?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft
        .persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}

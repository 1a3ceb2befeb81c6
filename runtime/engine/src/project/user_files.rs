//! Writing files that belong to the user, so that no crash leaves half of one.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::Result;
use crate::error::Writing;

/// Replaces one of the user's files at a stroke. Its permissions stay, and so does a link to it.
pub fn rewrite(path: &Path, text: &str) -> Result<()> {
    let real = fs::canonicalize(path).writing(path)?;
    // The file is opened for writing, so that a read-only one is refused and not renamed over.
    let file = File::options().write(true).open(&real).writing(path)?;
    let permissions = file.metadata().writing(path)?.permissions();
    drop(file);
    put(&real, text, Some(permissions)).writing(path)
}

/// Makes a file for the user at a stroke, with its folders, in place of any that is there.
pub(crate) fn create(path: &Path, text: &str) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).writing(path)?;
    }
    put(path, text, None).writing(path)
}

/// With no `permissions`, the umask decides.
fn put(path: &Path, text: &str, permissions: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

//! Files that only their owner can read and that a crash cannot tear.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The file that stdout is written to. For a pipe, the result names no real file.
#[cfg(not(target_os = "macos"))]
pub fn stdout_path() -> io::Result<PathBuf> {
    Path::new("/dev/fd/1").canonicalize()
}

/// The file that stdout is written to. Here `/dev/fd/1` is no link to it.
#[cfg(target_os = "macos")]
pub fn stdout_path() -> io::Result<PathBuf> {
    use std::os::unix::ffi::OsStringExt;

    let path = rustix::fs::getpath(io::stdout())?;
    Ok(std::ffi::OsString::from_vec(path.into_bytes()).into())
}

/// Creates `path` and its parents, and closes `path` itself to other users.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    // A folder that was there already may be open; one that belongs to another user cannot be changed.
    let _ = fs::set_permissions(path, Permissions::from_mode(0o700));
    Ok(())
}

/// Options to read and write a file that, if created, only its owner can open.
pub fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).mode(0o600);
    options
}

/// Replaces a private file. Readers, and the disk after a crash, see the old content or the new.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    replace_with(path, |file| file.write_all(content))
}

/// [`replace`], for content that is produced piece by piece. One writer per path at a time.
pub fn replace_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // A fixed name, so that crashes leave at most one stray file.
    let draft = path.with_added_extension("tmp");
    let _ = fs::remove_file(&draft);
    let written = private_options()
        .create_new(true)
        .open(&draft)
        .and_then(|file| {
            let mut writer = BufWriter::with_capacity(256 * 1024, &file);
            write(&mut writer)?;
            writer.flush()?;
            file.sync_all()?;
            fs::rename(&draft, path)
        });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written?;
    File::open(path.parent().unwrap_or(Path::new(".")))?.sync_all()
}

/// Reads a regular file, up to `limit` bytes. Anything else is refused, since a FIFO would block.
pub fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::Error::new(
            io::ErrorKind::IsADirectory,
            "it is a directory",
        ));
    }
    if !metadata.is_file() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "it is not a regular file",
        ));
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Copies a file with its permissions, or a link as a link, and creates the folders above `to`.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    let kind = fs::symlink_metadata(from)?.file_type();
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    match kind {
        kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(from)?, to),
        kind if kind.is_file() => fs::copy(from, to).map(drop),
        _ => Ok(()),
    }
}

/// Removes a file, a link or a whole folder, if there is one.
pub fn remove_entry(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Removes what is at `path` under `root`, and any file or link where `path` needs a folder. A
/// write there can then not lead out of `root`.
pub fn clear_way_to(root: &Path, path: &Path) -> io::Result<()> {
    let mut place = root.to_owned();
    for part in path {
        place.push(part);
        if !fs::symlink_metadata(&place).is_ok_and(|it| it.is_dir()) {
            break;
        }
    }
    remove_entry(&place)
}

/// Python's bytecode cache tells versions apart by whole seconds.
pub fn wait_for_the_next_second() {
    let passed = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .subsec_nanos();
    std::thread::sleep(Duration::from_secs(1) - Duration::from_nanos(passed.into()));
}

/// What changes when a file is written, replaced or removed, even if its mtime is put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().as_ref().map(Self::new)
    }

    pub fn new(metadata: &fs::Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// False while another write could still get the same stamp. File times move in steps: a kernel tick, or up to
    /// two seconds where they have no fraction.
    pub fn is_settled(&self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let step = if nanoseconds == 0 {
            Duration::from_secs(3)
        } else {
            Duration::from_millis(25)
        };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        SystemTime::UNIX_EPOCH
            .elapsed()
            .is_ok_and(|now| now.saturating_sub(changed) > step)
    }
}

/// A private file that only grows, and that can be put back after someone deletes it.
#[derive(Debug)]
pub struct AppendFile {
    file: File,
    path: PathBuf,
}

impl AppendFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: private_options().append(true).create(true).open(path)?,
            path: path.to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.file).write_all(bytes)
    }

    /// Ends a last line that a crash tore, so that the next line stands alone.
    pub fn end_torn_line(&self) -> io::Result<()> {
        let mut last = [b'\n'];
        if let Some(offset) = self.size().checked_sub(1) {
            std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut last, offset)?;
        }
        if last == [b'\n'] {
            Ok(())
        } else {
            self.append(b"\n")
        }
    }

    /// Writes the file again from the open handle if its path no longer leads to it, and says whether it did.
    pub fn restore(&mut self) -> io::Result<bool> {
        if fs::symlink_metadata(&self.path)
            .map(|metadata| metadata.ino())
            .ok()
            == Some(self.file.metadata()?.ino())
        {
            return Ok(false);
        }
        self.file.rewind()?;
        replace_with(&self.path, |copy| io::copy(&mut self.file, copy).map(drop))?;
        *self = Self::open(&self.path)?;
        Ok(true)
    }
}

/// Makes a folder. One under `.zurdo/` ignores itself, since `.zurdo/.gitignore` may be missing on
/// another branch.
pub fn create_ignored_dir(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let is_outermost = |path: &&Path| path.parent().is_some_and(|it| it.ends_with(".zurdo"));
    if let Some(outermost) = folder.ancestors().find(is_outermost)
        && !outermost.join(".gitignore").exists()
    {
        fs::write(outermost.join(".gitignore"), "*\n")?;
    }
    Ok(())
}

/// Follows links as far as the path exists, and reads the rest as written.
pub fn resolve(absolute: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            path.pop();
        } else {
            path.push(component);
        }
        if let Ok(real) = path.canonicalize() {
            path = real;
        }
    }
    path
}

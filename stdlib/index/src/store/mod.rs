//! The index on disk: a pack of facts that only grows, and a catalog that is replaced whole.
//!
//! Everything carries a checksum and can be made again from the source. So nothing is synced, and the lock only saves
//! work: a kill, a power cut or a second writer leaves the old index, or one that is seen to be damaged.

mod catalog;
mod filter;
mod pack;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use catalog::Skip;
pub(crate) use catalog::{Catalog, Entry};
pub(crate) use filter::{Filter, Key};
pub(crate) use pack::{Blob, Pack};
use zurdo_host::{FileLock, files};

const CATALOG: &str = "catalog";
/// The start of the name of each pack, and of each draft of another file.
pub(crate) const DISPOSABLE: &str = "part-";
const MAX_CATALOG_BYTES: u64 = 1 << 30;

/// The index at one moment. Later writes, and the deletion of its files, do not change it.
#[derive(Debug)]
pub(crate) struct Snapshot {
    pub catalog: Catalog,
    pub pack: Arc<Pack>,
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    folder: PathBuf,
    version: u64,
}

impl Store {
    pub(crate) fn new(folder: PathBuf, version: u64) -> Self {
        Self { folder, version }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// `None` if there is none that this version can use.
    pub(crate) fn load(&self) -> Option<Snapshot> {
        let bytes = files::read_regular(&self.folder.join(CATALOG), MAX_CATALOG_BYTES).ok()?;
        let catalog = Catalog::decode(&bytes, self.version)?;
        let path = self.pack_path(catalog.pack);
        path.symlink_metadata()
            .ok()
            .filter(|metadata| metadata.is_file())?;
        let pack = Pack::new(catalog.pack, File::open(path).ok()?).ok()?;
        Some(Snapshot {
            catalog,
            pack: Arc::new(pack),
        })
    }

    /// `None` while another process is writing.
    pub(crate) fn try_lock(&self) -> io::Result<Option<FileLock>> {
        create_ignored_folder(&self.folder)?;
        FileLock::try_acquire(&self.folder.join("lock"))
    }

    /// The same pack, open for appending, unless it has been deleted or replaced.
    pub(crate) fn reopen(&self, pack: &Pack) -> Option<Pack> {
        let path = self.pack_path(pack.number);
        (path.symlink_metadata().ok()?.ino() == pack.file.metadata().ok()?.ino()).then_some(())?;
        Pack::new(pack.number, files::private_options().open(path).ok()?).ok()
    }

    pub(crate) fn new_pack(&self) -> io::Result<Pack> {
        let number = Pack::fresh_number();
        Pack::new(
            number,
            files::private_options()
                .create_new(true)
                .open(self.pack_path(number))?,
        )
    }

    /// Makes `catalog` the index, and removes older packs and what killed writers left.
    pub(crate) fn commit(&self, catalog: &Catalog) -> io::Result<()> {
        let mut draft = tempfile::Builder::new()
            .prefix(DISPOSABLE)
            .tempfile_in(&self.folder)?;
        draft.write_all(&catalog.encode(self.version))?;
        draft.persist(self.folder.join(CATALOG))?;
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(DISPOSABLE)
                && entry.path() != self.pack_path(catalog.pack)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }

    fn pack_path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{DISPOSABLE}{number:016x}"))
    }
}

/// A private folder that git ignores, also in a repository that has not seen `zurdo init`.
pub(crate) fn create_ignored_folder(folder: &Path) -> io::Result<()> {
    files::create_private_dir(folder)?;
    match File::create_new(folder.join(".gitignore")) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => created?.write_all(b"*\n"),
    }
}

//! The embedding model: its pinned files, and their place in the user's cache folder.

#[cfg(feature = "embeddings")]
mod bert;
mod download;
#[cfg_attr(not(feature = "embeddings"), path = "no_encoder.rs")]
mod encoder;
mod install;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub(super) use encoder::Encoder;
use sha2::{Digest, Sha256};
use zurdo_host::files::{self, Stamp};
use zurdo_host::{Workspace, locked};

use super::Error;

pub const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
pub(super) const IS_BUILT_IN: bool = cfg!(feature = "embeddings");
pub(super) const DIMENSIONS: usize = 384;

pub(super) const TOKENIZER: Pinned = Pinned {
    name: "tokenizer.json",
    bytes: 466_247,
    sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
};
pub(super) const WEIGHTS: Pinned = Pinned {
    name: "model.safetensors",
    bytes: 90_868_376,
    sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
};
const FILES: [Pinned; 2] = [TOKENIZER, WEIGHTS];

pub(super) type Vector = [f32; DIMENSIONS];
type Stamps = [Option<Stamp>; FILES.len()];

/// The model that this process last loaded, and the files that it came from.
static LOADED: Mutex<Option<(Stamps, Arc<Encoder>)>> = Mutex::new(None);

pub(super) struct Pinned {
    pub name: &'static str,
    bytes: u64,
    pub sha256: &'static str,
}

impl Pinned {
    fn check(&self, content: Vec<u8>) -> Result<Vec<u8>, String> {
        match hex::encode(Sha256::digest(&content)) == self.sha256 {
            true => Ok(content),
            false if (content.len() as u64) < self.bytes => Err(format!(
                "it fails its SHA-256 checksum, and has only {} of {} bytes",
                content.len(),
                self.bytes
            )),
            false => Err("it fails its SHA-256 checksum".to_owned()),
        }
    }

    /// The very bytes that were checked are used, so the file cannot change in between.
    fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        self.check(files::read_regular(path, self.bytes + 1).map_err(|error| error.to_string())?)
    }
}

/// The folder of the model, which all of a user's repositories share.
pub(super) struct Cache(PathBuf);

impl Cache {
    pub(super) fn of(workspace: &Workspace) -> Option<Self> {
        let var = |name| {
            workspace
                .var(name)
                .map(Path::new)
                .filter(|path| path.is_absolute())
        };
        let home = var("XDG_CACHE_HOME")
            .map(Path::to_owned)
            .or_else(|| Some(var("HOME")?.join(".cache")))?;
        Some(Self(home.join("zurdo/models").join(MODEL)))
    }

    pub(super) fn folder(&self) -> &Path {
        &self.0
    }

    /// Whether any of the model's files is there.
    pub(super) fn is_filled(&self) -> bool {
        FILES.iter().any(|file| self.0.join(file.name).exists())
    }

    pub(super) fn verify(&self) -> Result<(), Error> {
        FILES.iter().try_for_each(|file| self.read(file).map(drop))
    }

    /// Reads and checks the files again only if they have changed.
    pub(super) fn load(&self) -> Result<Arc<Encoder>, Error> {
        let stamps = FILES.map(|file| {
            self.0
                .join(file.name)
                .metadata()
                .ok()
                .as_ref()
                .map(Stamp::new)
        });
        let mut loaded = locked(&LOADED);
        if let Some((_, encoder)) = loaded.as_ref().filter(|(before, _)| *before == stamps) {
            return Ok(encoder.clone());
        }
        tracing::debug!("loading the embedding model");
        let encoder = Arc::new(Encoder::new(
            &self.read(&TOKENIZER)?,
            &self.read(&WEIGHTS)?,
        )?);
        *loaded = Some((stamps, encoder.clone()));
        Ok(encoder)
    }

    fn read(&self, file: &Pinned) -> Result<Vec<u8>, Error> {
        let path = self.0.join(file.name);
        file.read(&path)
            .map_err(|why| Error::DamagedModel { path, why })
    }
}

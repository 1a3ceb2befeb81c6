//! Why a search or an install fails.

use std::io;
use std::path::PathBuf;

use super::FOLDER;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Index(#[from] crate::Error),
    #[error("this build of zurdo has no support for the embedding model")]
    NotBuiltIn,
    #[error("there is no cache folder for the embedding model")]
    NoCacheFolder,
    #[error("cannot keep the embedding model in {}: {}", .0.display(), .1)]
    Caching(PathBuf, io::Error),
    #[error("cannot download {url}: {why}")]
    Download { url: String, why: String },
    #[error("cannot install the embedding model from {}: {why}", .path.display())]
    BadSource { path: PathBuf, why: String },
    #[error("the embedding model is damaged: {}: {why}", .path.display())]
    DamagedModel { path: PathBuf, why: String },
    #[error("the embedding model failed: {0}")]
    Inference(String),
}

impl Error {
    /// What to do about it.
    pub fn help(&self) -> String {
        match self {
            Self::Index(crate::Error::Writing(..) | crate::Error::Damaged) => {
                format!("check the disk space and that you may write there; failing that, delete {FOLDER}")
            }
            Self::Index(error) => error.help().to_owned(),
            Self::NotBuiltIn => {
                "build zurdo with its `embeddings` feature; `zurdo pyxis query` works without".to_owned()
            }
            Self::NoCacheFolder => "set HOME or XDG_CACHE_HOME to an absolute path, then try again".to_owned(),
            Self::Caching(..) => "check that there is 100 MB free and that you may write there, or set XDG_CACHE_HOME \
                to another folder"
                .to_owned(),
            Self::Download { .. } => "check the network and the proxy, and try again; \
                HF_ENDPOINT names a mirror, and `--from DIR` needs no network"
                .to_owned(),
            Self::BadSource { .. } => format!(
                "name a folder with {} and {} of {}",
                super::model::TOKENIZER.name,
                super::model::WEIGHTS.name,
                super::MODEL
            ),
            Self::DamagedModel { .. } => "run `zurdo pyxis install` to repair it".to_owned(),
            Self::Inference(_) => format!("try again; deleting {FOLDER} goes back to ranking by words alone"),
        }
    }
}

impl From<zurdo_host::Signal> for Error {
    fn from(signal: zurdo_host::Signal) -> Self {
        crate::Error::Interrupted(signal).into()
    }
}

use std::fmt;

use crate::{DRAFT_ENDING, LESSONS_FOLDER, PROPOSAL_ENDING};

/// A normalised, `/`-separated path inside the repository. The root itself is `.`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("the path is empty")]
    Empty,
    #[error("the path is absolute")]
    Absolute,
    #[error("the path climbs out of the repository")]
    ClimbsOut,
}

impl RepoPath {
    pub fn new(path: &str) -> Result<Self, PathError> {
        if path.is_empty() {
            return Err(PathError::Empty);
        }
        if path.starts_with('/') {
            return Err(PathError::Absolute);
        }
        let mut segments = Vec::new();
        for segment in path.split('/') {
            match segment {
                "" | "." => {}
                ".." => _ = segments.pop().ok_or(PathError::ClimbsOut)?,
                name => segments.push(name),
            }
        }
        Ok(Self(if segments.is_empty() {
            ".".to_owned()
        } else {
            segments.join("/")
        }))
    }

    /// A path that a person typed. `~/x` and `C:\x` are legal file names, but nobody means them as such.
    pub(crate) fn written(path: &str) -> Result<Self, PathError> {
        match path.as_bytes() {
            [b'~'] | [b'~', b'/', ..] => Err(PathError::Absolute),
            [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => {
                Err(PathError::Absolute)
            }
            _ => Self::new(path),
        }
    }

    /// Whether it is `prd`, or a file of zurdo's that may repeat its hints: state, a proposal, a lesson. A pattern
    /// would find itself there.
    pub fn quotes_hints(&self, prd: Option<&Self>) -> bool {
        let (folder, name) = self.0.split_once('/').unwrap_or_default();
        Some(self) == prd
            || folder == ".zurdo"
            || folder == LESSONS_FOLDER && name.starts_with("lesson-")
            || [PROPOSAL_ENDING, DRAFT_ENDING]
                .iter()
                .any(|ending| self.0.ends_with(ending))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

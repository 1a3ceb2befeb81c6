//! A change to a frozen file.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Violation {
    pub path: String,
    /// What was done to it, as a participle.
    pub what: &'static str,
}

impl Violation {
    pub(crate) const CHANGED: &str = "changed";
    pub(crate) const CREATED: &str = "created";
    pub(crate) const DELETED: &str = "deleted";
    pub(crate) const LINKED: &str = "made a link";
    pub(crate) const MODE_CHANGED: &str = "executable bit changed";

    pub(crate) fn is_creation(&self) -> bool {
        self.what == Self::CREATED
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.path, self.what)
    }
}

/// Written by hand, since no input lives as long as `what`.
impl<'de> Deserialize<'de> for Violation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Owned {
            path: String,
            what: String,
        }
        let Owned { path, what } = Owned::deserialize(deserializer)?;
        let kinds = [
            Self::CREATED,
            Self::DELETED,
            Self::LINKED,
            Self::MODE_CHANGED,
        ];
        let what = kinds
            .into_iter()
            .find(|kind| *kind == what)
            .unwrap_or(Self::CHANGED);
        Ok(Self { path, what })
    }
}

//! `.zurdo/config.toml`.

mod agents;
mod coverage;
mod defaults;
mod features;
mod file;
mod integrity;
pub(crate) mod keys;
mod pricing;
mod syntax;
mod table;
mod types;
mod value;
mod verification;

pub(crate) use defaults::LANGUAGES;
pub(crate) use file::ConfigFile;
pub use types::*;

/// Where the config lives, from the repository's root.
pub const CONFIG_PATH: &str = ".zurdo/config.toml";

//! `.zurdo/config.toml`, and each person's layers around it.

mod agents;
mod coverage;
mod defaults;
mod features;
mod file;
mod integrity;
pub(crate) mod keys;
mod layer;
mod merge;
mod pricing;
mod service;
mod settings;
mod syntax;
mod table;
mod types;
mod value;
mod verification;
mod worker;

pub(crate) use defaults::LANGUAGES;
pub(crate) use file::ConfigFile;
pub use layer::{Layer, Origin};
pub use settings::Setting;
pub use types::*;

/// Where the config lives, from the repository's root.
pub const CONFIG_PATH: &str = ".zurdo/config.toml";
/// One person's settings for one repository. Git ignores it.
pub const LOCAL_CONFIG_PATH: &str = ".zurdo/config.local.toml";

//! A provider as the config describes it, and the defaults that the config starts from.

use indexmap::IndexMap;

use crate::{ProviderKind, adapters};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provider {
    pub name: String,
    pub cli: String,
    pub extra_args: Vec<String>,
    pub kind: ProviderKind,
    pub permissions: Permissions,
    /// The exit codes by which a `command` says that its model is unavailable.
    pub retry_exit_codes: Vec<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permissions {
    Workspace,
    Full,
}

impl ProviderKind {
    /// The kind's name in the config.
    pub fn name(self) -> &'static str {
        adapters::of(self).name()
    }

    /// The program to start, or `None` if the config must name one.
    pub fn default_cli(self) -> Option<&'static str> {
        adapters::of(self).defaults().cli
    }

    /// The model for each effort label, or `None` if the config must give them.
    pub fn default_efforts(self) -> Option<IndexMap<String, String>> {
        let efforts = adapters::of(self).defaults().efforts;
        if efforts.is_empty() {
            return None;
        }
        let mut models = IndexMap::new();
        for &(label, model) in efforts {
            models.insert(label.to_owned(), model.to_owned());
        }
        Some(models)
    }
}

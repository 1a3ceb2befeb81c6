//! One source of settings.

use serde::{Deserialize, Serialize};

/// Where settings come from. A later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Default,
    /// The file for all of a person's repositories.
    User,
    Repository,
    /// A person's file for this repository.
    Local,
    Flag,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    pub origin: Origin,
    /// The file's path or the flag, as diagnostics show it.
    pub name: String,
    /// TOML, or why the file could not be read.
    pub content: Result<Vec<u8>, String>,
}

impl Layer {
    /// Sets `key` to `value`, which is TOML or else a string without its quotes.
    pub fn of_flag(flag: &str, key: &str, value: &str) -> Self {
        // A list with a slip in it must give an error, and not pass for a string.
        let is_toml = value.starts_with(['[', '{']) || value.parse::<toml::Value>().is_ok();
        let value = if is_toml && !value.contains('\n') {
            value.to_owned()
        } else {
            toml::Value::from(value).to_string()
        };
        Self {
            origin: Origin::Flag,
            name: flag.to_owned(),
            content: Ok(format!("{} = {value}", key.trim()).into_bytes()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_bare_value_is_that_string_and_sets_no_other_key(value in "[g-hx-z][a-z0-9 =#\"'\\\\\n.é]{0,20}") {
            let bytes = Layer::of_flag("--config", "key", &value).content.unwrap();
            let table: toml::Table = toml::from_slice(&bytes).unwrap();
            prop_assert_eq!(table, toml::Table::from_iter([("key".to_owned(), value.into())]));
        }
    }
}

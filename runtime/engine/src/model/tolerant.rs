//! A field that another program may have written in a shape of its own.

use std::ops::Deref;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// A value that is not understood reads as the default, and is written back as it was found.
#[derive(Clone, Debug, Default)]
pub struct Tolerant<T> {
    value: T,
    found: Option<Value>,
    is_unreadable: bool,
}

impl<T> Tolerant<T> {
    /// Whether the value is only the default that stands in. A verdict must then count as red.
    pub(crate) fn is_unreadable(&self) -> bool {
        self.is_unreadable
    }
}

impl<T> From<T> for Tolerant<T> {
    fn from(value: T) -> Self {
        Self {
            value,
            found: None,
            is_unreadable: false,
        }
    }
}

impl<T> Deref for Tolerant<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Serialize> Serialize for Tolerant<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.found {
            Some(found) => found.serialize(serializer),
            None => self.value.serialize(serializer),
        }
    }
}

impl<'de, T: DeserializeOwned + Default> Deserialize<'de> for Tolerant<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let found = Value::deserialize(deserializer)?;
        let value = T::deserialize(&found);
        Ok(Self {
            is_unreadable: value.is_err() && !found.is_null(),
            value: value.unwrap_or_default(),
            found: Some(found),
        })
    }
}

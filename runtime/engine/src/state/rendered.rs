//! A task's record that remembers its own JSON, so that saving a long run renders only the task
//! that changed.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// A task lies two levels deep in `prd.json`.
const NEW_LINE: &str = "\n    ";

#[derive(Clone, Debug, Default)]
pub(crate) struct Rendered<T> {
    value: T,
    json: OnceLock<Box<RawValue>>,
}

impl<T> Deref for Rendered<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Rendered<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.json.take();
        &mut self.value
    }
}

impl<T: Serialize> Serialize for Rendered<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.json.get().is_none() {
            let text = serde_json::to_string_pretty(&self.value).map_err(S::Error::custom)?;
            let indented = text.replace('\n', NEW_LINE);
            let json = RawValue::from_string(indented).map_err(S::Error::custom)?;
            let _ = self.json.set(json);
        }
        self.json.get().serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Rendered<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self {
            value: T::deserialize(deserializer)?,
            json: OnceLock::new(),
        })
    }
}

//! A table that changes some keys of another.

use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// Some keys of a `T`.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub(in crate::scenario) struct Patch<T> {
    keys: Map<String, Value>,
    #[serde(skip)]
    of: PhantomData<T>,
}

impl<T: Default + Serialize + DeserializeOwned> Patch<T> {
    /// The keys in which `value` differs from the default, if there are any.
    pub(in crate::scenario) fn of(value: &T) -> Option<Self> {
        let (mut keys, usual) = (keys_of(value), keys_of(&T::default()));
        keys.retain(|key, value| usual.get(key) != Some(value));
        (!keys.is_empty()).then_some(Self { keys, of: PhantomData })
    }

    pub(super) fn over(&self, base: &T) -> Result<T, String> {
        let mut keys = keys_of(base);
        keys.extend(self.keys.clone());
        serde_path_to_error::deserialize(&Value::Object(keys)).map_err(|error| error.to_string())
    }
}

fn keys_of(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(keys)) => keys,
        _ => Map::new(),
    }
}

impl<'de, T: Default + Serialize + DeserializeOwned> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let patch = Self { keys: Map::deserialize(deserializer)?, of: PhantomData };
        patch.over(&T::default()).map_err(D::Error::custom)?;
        Ok(patch)
    }
}

//! A table that holds only some keys of another.

use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// Some keys of a `T`. The others come from a base, such as a preset or a cluster's folder.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub(crate) struct Partial<T> {
    pub(super) keys: Map<String, Value>,
    #[serde(skip)]
    of: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Partial<T> {
    pub(super) fn new(keys: Map<String, Value>) -> Self {
        Self { keys, of: PhantomData }
    }

    /// The keys that turn `base` into `value`.
    pub(crate) fn between(base: &T, value: &T) -> Self {
        let (base, mut keys) = (keys_of(base), keys_of(value));
        keys.retain(|key, value| base.get(key) != Some(value));
        Self::new(keys)
    }

    /// The keys of `given`, and those that turn `base` into `value`.
    pub(crate) fn with(given: &Option<Self>, base: &T, value: &T) -> Self {
        let given = given.iter().flat_map(|own| own.keys.clone());
        Self::new(given.chain(Self::between(base, value).keys).collect())
    }

    pub(crate) fn over(&self, base: &T) -> Result<T, String> {
        serde_path_to_error::deserialize(self.merged(base)).map_err(|error| error.to_string())
    }

    pub(crate) fn set_unless_given(&mut self, key: &str, value: Value) {
        self.keys.entry(key).or_insert(value);
    }

    pub(super) fn merged(&self, base: &T) -> Value {
        keys_of(base).into_iter().chain(self.keys.clone()).collect()
    }
}

/// The keys that are set.
fn keys_of(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value).map(without_nulls) {
        Ok(Value::Object(keys)) => keys,
        _ => Map::new(),
    }
}

/// TOML has no null: a key that is not set is left out.
pub(super) fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(table) => {
            let entries = table.into_iter().filter(|(_, value)| !value.is_null());
            entries.map(|(key, value)| (key, without_nulls(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

impl<'de, T: Default + Serialize + DeserializeOwned> Deserialize<'de> for Partial<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let partial = Self::new(Map::deserialize(deserializer)?);
        partial.over(&T::default()).map_err(D::Error::custom)?;
        Ok(partial)
    }
}

//! A key that takes one value or several.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_with::formats::CommaSeparator;
use serde_with::{As, FromInto, OneOrMany, PickFirst, Same, StringWithSeparator};

/// One value, or a list of at least one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct OneOrMore<T>(Vec<T>);

impl<T> OneOrMore<T> {
    pub(crate) fn one(value: T) -> Self {
        Self(vec![value])
    }

    /// None if there are no values.
    pub(crate) fn new(values: Vec<T>) -> Option<Self> {
        (!values.is_empty()).then_some(Self(values))
    }

    /// As [`new`](Self::new), but values that are all alike become one.
    pub(crate) fn shortest(mut values: Vec<T>) -> Option<Self>
    where
        T: PartialEq,
    {
        if values.iter().all(|value| *value == values[0]) {
            values.truncate(1);
        }
        Self::new(values)
    }

    pub(crate) fn all(&self) -> &[T] {
        &self.0
    }

    /// The value at `index`, starting over at the end of the list.
    pub(crate) fn cycled(&self, index: usize) -> &T {
        &self.0[index % self.0.len()]
    }
}

/// Reads a `Vec` that may be written as its only value.
pub(crate) fn one_or_many<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    // Each is converted afterwards, so that an error is about the value and not about the list.
    let values: Vec<Value> = As::<PickFirst<(Same, OneOrMany<Same>)>>::deserialize(deserializer)?;
    values.iter().map(|value| T::deserialize(value).map_err(D::Error::custom)).collect()
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(one_or_many(deserializer)?)
            .ok_or_else(|| D::Error::custom("the list must not be empty"))
    }
}

impl<T: Serialize> Serialize for OneOrMore<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        As::<OneOrMany<Same>>::serialize(&self.0, serializer)
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMore<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMore{}", T::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        json_schema!({ "anyOf": [one, { "type": "array", "items": one }] })
    }
}

/// A text, or a number that stands for its digits.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "must be a text in quotes or a number")]
pub(crate) enum Word {
    Text(String),
    Number(f64),
}

impl From<Word> for String {
    fn from(word: Word) -> Self {
        match word {
            Word::Text(text) => text,
            Word::Number(number) => number.to_string(),
        }
    }
}

pub(crate) fn word<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    As::<Option<FromInto<Word>>>::deserialize(source)
}

/// Reads a list of names, or names separated by commas.
pub(crate) fn words<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<String>, D::Error> {
    As::<PickFirst<(StringWithSeparator<CommaSeparator, String>, OneOrMany<FromInto<Word>>)>>::deserialize(source)
        .map_err(|_| D::Error::custom("must be a name in quotes or a list of names"))
}

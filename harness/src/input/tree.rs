//! TOML or JSON as one tree of values.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::key_path::Step;
use super::wording::quoted;

/// The only key of the table that `toml` makes of a date.
const TOML_DATE: &str = "$__toml_private_datetime";

/// A number, as an integer if it is whole, so that `12.0` serves wherever `12` does.
pub(crate) fn number(value: f64) -> Value {
    const EXACT: f64 = (1u64 << 53) as f64;
    if value.fract() == 0.0 && value.abs() <= EXACT { (value as i64).into() } else { value.into() }
}

/// Builds a value, and fails at the end of the path if it has one. A key that comes twice is an
/// error, since one of its values would be lost.
pub(super) struct Tree<'a>(pub(super) Option<&'a [Step]>);

impl Tree<'_> {
    fn below(&self, step: &Step) -> Self {
        Self(self.0.and_then(|path| path.strip_prefix(std::slice::from_ref(step))))
    }
}

impl<'de> DeserializeSeed<'de> for Tree<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.0 {
            Some([]) => {
                <()>::deserialize(deserializer).and_then(|()| Err(de::Error::custom("found")))
            }
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Tree<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of ordinary size")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        value.is_finite().then(|| number(value)).ok_or_else(|| E::custom("a number must be finite"))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut array = Vec::new();
        while let Some(item) = items.next_element_seed(self.below(&Step::Index(array.len())))? {
            array.push(item);
        }
        Ok(array.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format!("duplicate key {}", quoted(&key))));
            }
            let value = entries.next_value_seed(self.below(&Step::Key(key.clone())))?;
            object.insert(key, value);
        }
        Ok(object.remove(TOML_DATE).unwrap_or(object.into()))
    }
}

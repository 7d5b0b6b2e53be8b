//! Reading keys and values as people type them: `Load-Factor`, `"FCFS"`, `"128"`, `"01:30:00"`.
//!
//! The schema says what may stand at each place, so a plugin's parameters are covered too, and names
//! of the user's own are never touched. What matches nothing is left for the reader to refuse.

use gridweave_core::Span;
use serde_json::{Map, Value};

use super::invalid::Invalid;
use crate::input::{KeyPath, parse_duration};

/// The document with everything spelled as `schema` has it.
pub(crate) fn respell(document: &Value, schema: &Value) -> Result<Value, Invalid> {
    Shapes::of([schema], schema).respell(document, &KeyPath::root())
}

/// The keys at the top of a scenario, or those of one of its tables or lists of tables.
pub(crate) fn keys_of<'s>(table: Option<&str>, schema: &'s Value) -> Vec<&'s str> {
    let own = Shapes::of([table.map_or(schema, |key| &schema["properties"][key])], schema);
    let shapes = own.child(|shape| &shape["items"]).shapes.into_iter().chain(own.shapes);
    let properties = shapes.filter_map(|shape| shape["properties"].as_object());
    properties.flat_map(Map::keys).map(String::as_str).collect()
}

/// A duration in any usual spelling.
pub(crate) fn parse_span(text: &str) -> Result<Span, String> {
    let micros = u64::try_from(parse_duration(text)?.as_micros()).unwrap_or(u64::MAX);
    let span = Some(Span::from_micros(micros)).filter(|&span| span <= Span::LIMIT);
    span.ok_or_else(|| "must be at most 1,000 years".into())
}

/// The schemas that one value may match, with references and choices resolved.
struct Shapes<'s> {
    shapes: Vec<&'s Value>,
    root: &'s Value,
}

impl<'s> Shapes<'s> {
    fn of(schemas: impl IntoIterator<Item = &'s Value>, root: &'s Value) -> Self {
        let (mut open, mut shapes) = (Vec::from_iter(schemas), Vec::<&Value>::new());
        while let Some(schema) = open.pop() {
            if shapes.iter().any(|&known| std::ptr::eq(known, schema)) {
                continue;
            }
            let target = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
            open.extend(target.and_then(|pointer| root.pointer(pointer)));
            open.extend(["allOf", "anyOf", "oneOf"].iter().flat_map(|key| items(&schema[key])));
            shapes.push(schema);
        }
        Self { shapes, root }
    }

    fn child(&self, part: impl Fn(&'s Value) -> &'s Value) -> Self {
        Self::of(self.shapes.iter().map(|&shape| part(shape)), self.root)
    }

    fn respell(&self, value: &Value, path: &KeyPath) -> Result<Value, Invalid> {
        match value {
            Value::Object(table) => self.table(table, path),
            Value::Array(values) => {
                let shapes = self.child(|shape| &shape["items"]);
                let values = values.iter().enumerate();
                values.map(|(index, value)| shapes.respell(value, &path.index(index))).collect()
            }
            Value::String(text) => {
                self.text(text).map_err(|cause| Invalid::at(path.clone(), cause))
            }
            other => Ok(other.clone()),
        }
    }

    fn table(&self, table: &Map<String, Value>, path: &KeyPath) -> Result<Value, Invalid> {
        let kind = table.iter().find(|(key, _)| is_like(key, "type")).and_then(|(_, v)| v.as_str());
        let is_meant = |shape: &&Value| match (shape["properties"]["type"]["const"].as_str(), kind)
        {
            (Some(policy), Some(kind)) => is_like(policy, kind),
            _ => true,
        };
        let meant =
            Self { shapes: self.shapes.iter().copied().filter(is_meant).collect(), ..*self };
        let properties = meant.shapes.iter().filter_map(|shape| shape["properties"].as_object());
        let known: Vec<&str> = properties.flat_map(Map::keys).map(String::as_str).collect();
        let mut respelled = Map::new();
        for (given, value) in table {
            let (key, path) = (proper(given, &known).unwrap_or(given), path.key(given));
            let shapes = meant.child(|shape| {
                shape["properties"].get(key).unwrap_or(&shape["additionalProperties"])
            });
            if respelled.insert(key.to_owned(), shapes.respell(value, &path)?).is_some() {
                return Err(Invalid::at(path, format!("`{key}` is given twice")));
            }
        }
        Ok(respelled.into())
    }

    fn text(&self, text: &str) -> Result<Value, String> {
        let words =
            self.shapes.iter().flat_map(|shape| items(&shape["enum"]).chain([&shape["const"]]));
        if let Some(word) = proper(text, &Vec::from_iter(words.filter_map(Value::as_str))) {
            return Ok(word.into());
        }
        let textual: Vec<_> = self.shapes.iter().filter(|shape| takes(shape, "string")).collect();
        let is_duration = |shape: &&&Value| takes(shape, "number") && shape["minimum"].is_number();
        if textual.is_empty() {
            let unquoted = serde_json::from_str::<Value>(&text.to_lowercase()).unwrap_or_default();
            let kinds: &[_] = match unquoted {
                Value::Number(_) => &["integer", "number"],
                Value::Bool(_) => &["boolean"],
                _ => &[],
            };
            if kinds.iter().any(|kind| self.shapes.iter().any(|shape| takes(shape, kind))) {
                return Ok(unquoted);
            }
        } else if textual.iter().all(is_duration) {
            return Ok(parse_span(text)?.to_string().into());
        }
        Ok(text.into())
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn takes(shape: &Value, kind: &str) -> bool {
    shape["type"] == kind || items(&shape["type"]).any(|one| one == kind)
}

/// The known word that `word` is, or else is another spelling of.
fn proper<'k>(word: &str, known: &[&'k str]) -> Option<&'k str> {
    let exact = known.iter().find(|&&known| known == word);
    exact.or_else(|| known.iter().find(|known| is_like(known, word))).copied()
}

fn is_like(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = char> {
        word.chars().filter(|letter| !"-_ ".contains(*letter)).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

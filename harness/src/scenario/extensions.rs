//! The keys `priority` and `filter`, and the flags that override it.

use gridweave_core::{Choice, Extension, ExtensionKind, PolicyError, Site};
use serde_json::{Value, json};

use super::assignment::Assignment;
use super::file::{File, Invalid};
use super::overrides::Overrides;
use super::schema::schema;
use super::spelling::respell;
use crate::Error;
use crate::input::{Document, KeyPath, did_you_mean, in_plain_words, quoted};

/// The order that a queue has with no policy at all.
const SUBMIT_ORDER: &str = "submit-order";

/// The extension of that kind and name, with its defaults.
pub(crate) fn extension_named(kind: ExtensionKind, name: &str) -> Result<Extension, Error> {
    Extension::new(kind, name).map_err(|error| match error {
        PolicyError::UnknownExtension { known, .. } => {
            Error::input(format!("unknown {kind} {}: {}", quoted(name), did_you_mean(name, known)))
        }
        other => Error::failure(other),
    })
}

/// The extension with one parameter changed. The value may be spelled in any way that a file takes.
pub(crate) fn extension_with(
    extension: &Extension,
    key: &str,
    value: &Value,
) -> Result<Extension, PolicyError> {
    let respelled = || {
        let kind = extension.kind().name();
        let table = json!({kind: {"type": extension.name(), key: value}});
        Some(respell(&table, schema().ok()?).ok()?[kind].get(key)?.clone())
    };
    extension
        .with(key, value.clone())
        .or_else(|error| extension.with(key, respelled().ok_or(error)?))
}

/// Reads a name or a table, which stands at `path`. If it names the extension of `base`, it keeps the
/// parameters of that where it sets none.
pub(super) fn read(
    kind: ExtensionKind,
    (value, path): (&Value, &KeyPath),
    base: Option<&Choice>,
) -> Result<Extension, Invalid> {
    let (name, name_path) = match value.as_str() {
        Some(name) => (Some(name), path.clone()),
        None => (value["type"].as_str(), path.key("type")),
    };
    let name =
        name.ok_or_else(|| Invalid::at(path.clone(), "must be a name, or a table with a `type`"))?;
    let info = extension_named(kind, name).map_err(|error| Invalid::at(name_path, error))?.info();
    let mut choice = base.filter(|base| base.name == name).cloned().unwrap_or(Choice::new(name));
    let keys = || info.parameters.iter().map(|known| &known.name);
    for (key, value) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "type") {
        if keys().all(|known| known != key) {
            let advice = did_you_mean(key, keys());
            let cause = format!("{} is no parameter of `{name}`: {advice}", quoted(key));
            return Err(Invalid::at(path.key(key), cause));
        }
        choice.parameters.insert(key.clone(), value.clone());
    }
    Extension::chosen(kind, &choice).map_err(|error| match error {
        PolicyError::ExtensionParameter { error, .. } => {
            Invalid::at(path.key(error.key), in_plain_words(&error.problem))
        }
        other => Invalid::at(path.clone(), other),
    })
}

/// The extension with the parameters that `--set` gives it.
pub(crate) fn assigned(
    extension: Extension,
    assignments: &[Assignment],
) -> Result<Extension, Error> {
    let info = extension.info();
    assignments.iter().filter(|set| set.applies_to(info)).try_fold(extension, |extension, set| {
        extension_with(&extension, &set.key, &set.value)
            .map_err(|error| set.error(in_plain_words(&error.to_string())))
    })
}

/// The value at `path` or, if it `may_be_list` and is one, each of its items, with their paths.
pub(super) fn items(
    value: Option<&Value>,
    path: KeyPath,
    may_be_list: bool,
) -> Vec<(&Value, KeyPath)> {
    match value {
        Some(Value::Array(items)) if may_be_list => {
            items.iter().enumerate().map(|(index, item)| (item, path.index(index))).collect()
        }
        _ => value.map(|value| (value, path)).into_iter().collect(),
    }
}

/// Those of `--filter`, which keep the parameters that the file gives them, or else the file's.
pub(super) fn filters(
    document: &Document,
    file: &File,
    overrides: &Overrides,
) -> Result<Vec<Extension>, Error> {
    let tables = items(file.filter.as_ref(), KeyPath::root().key("filter"), true).into_iter();
    let own = tables.map(|(value, path)| read(ExtensionKind::Filter, (value, &path), None));
    let mut filters = own.collect::<Result<Vec<_>, _>>().map_err(|bad| bad.locate(document))?;
    if !overrides.filter.is_empty() {
        let names = overrides.filter.iter().map(|name| name.trim()).filter(|&name| name != "none");
        let named = names.map(|name| match filters.iter().find(|own| own.name() == name) {
            Some(own) => Ok(own.clone()),
            None => extension_named(ExtensionKind::Filter, name)
                .map_err(|e| Error::input(format!("--filter: {e}"))),
        });
        filters = named.collect::<Result<_, _>>()?;
    }
    filters.into_iter().map(|filter| assigned(filter, &overrides.set)).collect()
}

/// Gives every site the order of `--priority`, if there is one, and the parameters of `--set`. A site
/// that has that order already keeps its weights.
pub(super) fn order_queues(
    sites: &mut [Site],
    name: Option<&str>,
    assignments: &[Assignment],
) -> Result<(), Error> {
    let imposed = name.map(|name| extension_named(ExtensionKind::Priority, name)).transpose()?;
    for alike in sites.chunk_by_mut(|a, b| a.priority == b.priority) {
        let own = alike[0].priority.as_ref().filter(|own| name.is_none_or(|name| own.name == name));
        let own = own.map(|own| Extension::chosen(ExtensionKind::Priority, own)).transpose()?;
        let order = own.or(imposed.clone()).filter(|order| order.name() != SUBMIT_ORDER);
        let choice = order
            .map(|order| assigned(order, assignments))
            .transpose()?
            .map(|order| order.choice());
        alike.iter_mut().for_each(|site| site.priority.clone_from(&choice));
    }
    Ok(())
}

/// A queue order as a scenario has it: its name alone if it has its defaults.
pub(super) fn written(choice: &Choice) -> Value {
    let chosen = Extension::chosen(ExtensionKind::Priority, choice);
    match chosen.is_ok_and(|order| order.changed_parameters().next().is_none()) {
        true => choice.name.clone().into(),
        false => json!(choice),
    }
}

//! What policies declare that their runs depend on: a version, and files.

use std::fs::File;

use gridweave_core::Policy;
use serde_json::Value;

use super::cache::digest_of;

/// Their versions, and digests of the files that they read. None if one has code that is no part of the
/// program, and no version.
pub(super) fn digest<'p>(policies: impl Iterator<Item = &'p Policy>) -> Option<String> {
    let mut text = String::new();
    for policy in policies {
        let (schema, parameters) = (&policy.info().schema, policy.parameters());
        if let Some(version) = schema.get("x-version") {
            text += &format!("{:?} ", version.as_str()?);
        }
        let named =
            parameters.iter().filter(|(key, _)| schema["properties"][key]["x-file"] == true);
        let fixed = schema["x-files"].as_array().into_iter().flatten();
        for path in named.map(|(_, path)| path).chain(fixed).filter_map(Value::as_str) {
            text += &File::open(path).and_then(digest_of).ok()?;
        }
    }
    Some(text)
}

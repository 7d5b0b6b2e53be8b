//! Making a new plugin's crate a member of the workspace.

use std::fs;
use std::path::{Path, PathBuf};

use gridweave_harness::Error;
use toml_edit::{DocumentMut, InlineTable, Value, value};

/// The files that make the crate a member of the workspace and link it into `cargo xtask`.
pub(crate) fn enrol(
    workspace: &Path,
    member: &Path,
    name: &str,
) -> Result<Vec<(PathBuf, String)>, Error> {
    let [root, xtask, list] =
        ["Cargo.toml", "xtask/Cargo.toml", "xtask/src/plugins.rs"].map(|p| workspace.join(p));
    let mut root_manifest = parse(&read(&root)?)?;
    let members = root_manifest["workspace"]["members"].as_array_mut();
    members
        .ok_or_else(|| Error::Failure("the workspace lists no members".into()))?
        .push(slashed(member));
    let mut xtask_manifest = parse(&read(&xtask)?)?;
    xtask_manifest["dependencies"][name] = at_path(&Path::new("..").join(member));
    let names = format!("{}\nuse {} as _;\n", read(&list)?, name.replace('-', "_"));
    let manifest = include_str!("../templates/member.toml").replace("my-policy", name);
    Ok(vec![
        (workspace.join(member).join("Cargo.toml"), manifest),
        (root, root_manifest.to_string()),
        (xtask, xtask_manifest.to_string()),
        (list, names),
    ])
}

fn at_path(path: &Path) -> toml_edit::Item {
    value(InlineTable::from_iter([("path", Value::from(slashed(path)))]))
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn parse(manifest: &str) -> Result<DocumentMut, Error> {
    manifest.parse().map_err(|cause| Error::Failure(format!("a Cargo.toml is not valid: {cause}")))
}

fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path)
        .map_err(|cause| Error::Failure(format!("cannot read {}: {cause}", path.display())))
}

//! `gridweave new-plugin`: a crate with a working policy and its tests.

use std::fs;
use std::path::{Component, Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridweave_core::{Catalog, Role};
use serde_json::json;

use super::context::Context;
use super::request::{Command, Outcome};
use crate::Error;
use crate::output::{self, OutputFile};
use crate::render::report::ShortReport;

/// Names that a crate cannot have, or that this crate's code already uses.
const RESERVED: &str = "abstract all alloc as async await become box break build const continue core crate \
    deps do dyn else enum examples extern false final fn for gen gridweave if impl in incremental insta let \
    loop macro match mod move mut override priv proc-macro pub ref return self static std struct super test \
    trait true try type typeof unsafe unsized use virtual where while yield";

/// Write a crate with a small working policy and its tests
#[derive(Debug, clap::Args)]
pub struct Request {
    /// The name of the crate and of its policy, such as my-policy
    name: String,
    /// Which trait it implements
    #[arg(long, value_parser = role())]
    role: Role,
    /// The crate's folder, new or empty [default: NAME, or under `cargo xtask` plugins/NAME in the workspace]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// The clone of Gridweave for it to depend on [default: the source of this program, if that is still there]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    #[arg(skip)]
    pub workspace: Option<Workspace>,
}

fn role() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::ALL.map(Role::name))
        .try_map(|name| Role::named(&name).ok_or("is no role"))
}

/// Files to write, with their contents.
type Files = Vec<(PathBuf, String)>;

/// A workspace that a crate inside it joins.
#[derive(Debug)]
pub struct Workspace {
    /// Its folder.
    pub root: &'static Path,
    /// Gives the files that make a member of the crate at that path from the root, and of that name.
    pub enrol: fn(&Path, &Path, &str) -> Result<Files, Error>,
}

impl Command for Request {
    const NAME: &str = "new-plugin";
    type Report = ShortReport;

    fn execute(self, cx: &Context) -> Result<Outcome<ShortReport>, Error> {
        scaffold(&self, cx).map(Outcome::new)
    }
}

/// Writes the crate. Outside a workspace it gets a binary of its own.
fn scaffold(args: &Request, cx: &Context) -> Result<ShortReport, Error> {
    let (name, role, workspace) = (args.name.as_str(), args.role, args.workspace.as_ref());
    let source = source(args)?;
    let lock_file =
        source.as_ref().and_then(|root| fs::read_to_string(root.join("Cargo.lock")).ok());
    check_name(name, role, lock_file.as_deref().unwrap_or_default(), &cx.catalog)?;
    let root = workspace.map(|workspace| resolve(workspace.root)).transpose()?;
    let usual = root.as_ref().map_or_else(|| name.into(), |root| root.join("plugins").join(name));
    let folder = resolve(args.path.as_ref().unwrap_or(&usual))?;
    if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::input(format!(
            "{} exists and is not an empty folder",
            folder.display()
        )));
    }
    let fill = |text: &str| fill(text, name, role);
    let mut files = vec![
        (folder.join("src/lib.rs"), fill(role.info().starter)),
        (folder.join("tests/policy.rs"), fill(include_str!("../../templates/policy.rs"))),
        (folder.join("tests/snapshots/policy__hot_spot.snap"), role.info().snapshot.to_owned()),
    ];
    let member = root.as_ref().and_then(|root| Some((root, folder.strip_prefix(root).ok()?)));
    let (place, test, run) =
        match workspace.zip(member.filter(|(_, path)| !path.starts_with("target"))) {
            Some((workspace, (root, member))) => {
                files.extend((workspace.enrol)(root, member, name)?);
                (root, format!("cargo test -p {name}"), "cargo xtask")
            }
            None => {
                files.extend([
                    (
                        folder.join("Cargo.toml"),
                        manifest(
                            fill(include_str!("../../templates/standalone.toml")),
                            source.as_deref(),
                        ),
                    ),
                    (folder.join("src/main.rs"), fill(include_str!("../../templates/main.rs"))),
                    (folder.join(".gitignore"), "/target\n".to_owned()),
                ]);
                // It starts with the versions that Gridweave is tested with.
                files.extend(lock_file.map(|text| (folder.join("Cargo.lock"), text)));
                (&folder, "cargo test".to_owned(), "cargo run --release --")
            }
        };
    for (path, text) in files {
        path.parent().map(output::create_folder).transpose()?;
        OutputFile::new(path, &[])?.write(text)?;
    }
    if source.is_none() {
        cx.warn(["it depends on Gridweave by version; to depend on a clone, pass --source DIR"]);
    }
    let text = format!(
        "Wrote the {role} `{name}` in {}.\nIn {}, try:\n  {test}\n  {run} compare {}",
        folder.join("src/lib.rs").display(),
        place.display(),
        role.info().trial.replace("NAME", name)
    );
    let fields = [("name", json!(name)), ("folder", json!(folder.to_string_lossy()))];
    Ok(ShortReport::record(text, &fields))
}

/// The clone of Gridweave that the crate is to depend on, if there is one.
fn source(args: &Request) -> Result<Option<PathBuf>, Error> {
    let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let root = resolve(args.source.as_ref().unwrap_or(&built_from))?;
    match ["core", "harness"].iter().all(|package| root.join(package).join("Cargo.toml").is_file())
    {
        false if args.source.is_some() => {
            Err(Error::input(format!("{} is no clone of Gridweave", root.display())))
        }
        is_clone => Ok(is_clone.then_some(root)),
    }
}

fn manifest(template: String, source: Option<&Path>) -> String {
    let Some(root) = source else { return template };
    ["core", "harness"].iter().fold(template, |text, package| {
        let path = toml::Value::from(&*root.join(package).to_string_lossy());
        text.replace(
            &format!("gridweave-{package} = \"0.1\""),
            &format!("gridweave-{package} = {{ path = {path} }}"),
        )
    })
}

fn check_name(name: &str, role: Role, lock_file: &str, catalog: &Catalog) -> Result<(), Error> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };

    let problem = if !name.starts_with(char::is_alphabetic) || !name.split('-').all(is_word) {
        "must be lower-case letters, digits and single hyphens, and begin with a letter"
    } else if catalog.of(role).any(|taken| taken.name == name) {
        "is that of a policy already"
    } else if lock_file.replace('_', "-").contains(&format!("name = \"{name}\"")) {
        "is that of a crate that the workspace uses"
    } else if RESERVED.split(' ').any(|word| word == name) {
        "is reserved"
    } else {
        return Ok(());
    };
    Err(Error::Input(format!("the name {name:?} {problem}")))
}

/// The templates are valid Rust, written for a scheduler named `my-policy`.
fn fill(template: &str, name: &str, role: Role) -> String {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    let type_name: String = name.split('-').map(capital).collect();
    // The type must not hide a name that the template imports.
    let is_taken = template.split(|c: char| !c.is_alphanumeric()).any(|word| word == type_name);
    let type_name = if is_taken && name != "my-policy" { type_name + "Plugin" } else { type_name };
    template
        .replace("MyPolicy", &type_name)
        .replace("my-policy", name)
        .replace("my_policy", &name.replace('-', "_"))
        .replace("Role::Scheduler", &format!("Role::{role:?}"))
}

/// An absolute path with no links and no `..`, though it may not exist yet.
fn resolve(path: &Path) -> Result<PathBuf, Error> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)
        .map_err(|cause| Error::input(format!("cannot find {}: {cause}", path.display())))?
        .components()
    {
        if part == Component::ParentDir {
            _ = resolved.pop()
        } else {
            resolved.push(part)
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

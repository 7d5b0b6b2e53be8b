//! `cargo xtask new-plugin`: a crate with a working policy, inside the workspace or on its own.

use std::fs;
use std::path::{Component, Path, PathBuf};

use gridweave_core::{catalog, extensions};
use gridweave_harness::Error;
use toml_edit::{DocumentMut, InlineTable, Value, value};

/// Names that a crate cannot have, or that this crate's code already uses.
const RESERVED: &str = "abstract all alloc as async await become box break build const continue core crate \
    deps do dyn else enum examples extern false final fn for gen gridweave if impl in incremental insta let \
    loop macro match mod move mut override priv proc-macro pub ref return self static std struct super test \
    trait true try type typeof unsafe unsized use virtual where while yield";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The name of the crate and of its policy, such as my-policy
    name: String,
    /// Which trait it implements
    #[arg(long, value_enum)]
    role: Kind,
    /// The crate's folder, new or empty. Outside the workspace, it gets a binary of its own
    /// [default: plugins/NAME in the workspace]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Kind {
    Scheduler,
    Discovery,
    Mutex,
    Priority,
}

/// What differs between the roles.
struct Template {
    role: &'static str,
    source: &'static str,
    tests: &'static str,
    snapshot: &'static str,
    /// Flags that compare it with a baseline, with `NAME` for its name.
    flags: &'static str,
}

impl Kind {
    fn template(self) -> Template {
        match self {
            Self::Scheduler => Template {
                role: "scheduler",
                source: include_str!("../templates/scheduler.rs"),
                tests: include_str!("../templates/policy.rs"),
                snapshot: include_str!("../templates/scheduler.snap"),
                flags: "--scheduler NAME,local",
            },
            Self::Discovery => Template {
                role: "discovery",
                source: include_str!("../templates/discovery.rs"),
                tests: include_str!("../templates/policy.rs"),
                snapshot: include_str!("../templates/discovery.snap"),
                flags: "--scheduler least-wait --discovery NAME,directory",
            },
            Self::Mutex => Template {
                role: "mutex",
                source: include_str!("../templates/mutex.rs"),
                tests: include_str!("../templates/policy.rs"),
                snapshot: include_str!("../templates/mutex.snap"),
                flags: "lock-heavy --scheduler local --mutex NAME,central",
            },
            Self::Priority => Template {
                role: "priority",
                source: include_str!("../templates/priority.rs"),
                tests: include_str!("../templates/order.rs"),
                snapshot: include_str!("../templates/priority.snap"),
                flags: "hot-spot --priority NAME,submit-order",
            },
        }
    }
}

pub(crate) fn execute(args: &Args, workspace: &Path) -> Result<(), Error> {
    let (name, template) = (args.name.as_str(), args.role.template());
    let workspace = &resolve(workspace)?;
    let lock_file = read(&workspace.join("Cargo.lock"))?;
    check_name(name, template.role, &lock_file)?;
    let folder =
        resolve(&args.path.clone().unwrap_or_else(|| workspace.join("plugins").join(name)))?;
    if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::Input(format!(
            "{} exists and is not an empty folder",
            folder.display()
        )));
    }
    let fill = |text: &str| fill(text, name, template.role);
    let mut files = vec![
        (folder.join("src/lib.rs"), fill(template.source)),
        (folder.join("tests/policy.rs"), fill(template.tests)),
        (folder.join("tests/snapshots/policy__hot_spot.snap"), template.snapshot.to_owned()),
    ];
    let member = folder.strip_prefix(workspace).ok().filter(|path| !path.starts_with("target"));
    let (place, test, run) = if let Some(member) = member {
        files.push((folder.join("Cargo.toml"), fill(include_str!("../templates/member.toml"))));
        files.extend(enrol(workspace, member, name)?);
        (workspace, format!("cargo test -p {name}"), "cargo xtask")
    } else {
        let mut manifest = parse(&fill(include_str!("../templates/standalone.toml")))?;
        for package in ["core", "harness"] {
            manifest["dependencies"][&format!("gridweave-{package}")] =
                at_path(&workspace.join(package));
        }
        files.extend([
            (folder.join("Cargo.toml"), manifest.to_string()),
            // It starts with the versions that Gridweave is tested with.
            (folder.join("Cargo.lock"), lock_file),
            (folder.join("src/main.rs"), fill(include_str!("../templates/main.rs"))),
            (folder.join(".gitignore"), "/target\n".to_owned()),
        ]);
        (&folder, "cargo test".to_owned(), "cargo run --release --")
    };
    files.iter().try_for_each(|(path, text)| write(path, text))?;
    let flags = template.flags.replace("NAME", name);
    println!("Wrote the {} `{name}` in {}.", template.role, folder.join("src/lib.rs").display());
    println!("In {}, try:\n  {test}\n  {run} compare {flags}", place.display());
    Ok(())
}

fn check_name(name: &str, role: &str, lock_file: &str) -> Result<(), Error> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    let policies = catalog().map_err(|error| Error::Failure(error.to_string()))?;
    let extensions = extensions().map_err(|error| Error::Failure(error.to_string()))?;
    let taken = policies.iter().map(|info| (info.role.name(), info.name));
    let mut taken = taken.chain(extensions.iter().map(|info| (info.kind.name(), info.name)));
    let problem = if !name.starts_with(char::is_alphabetic) || !name.split('-').all(is_word) {
        "must be lower-case letters, digits and single hyphens, and begin with a letter"
    } else if taken.any(|taken| taken == (role, name)) {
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
fn fill(template: &str, name: &str, role: &str) -> String {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    let type_name: String = name.split('-').map(capital).collect();
    // The type must not hide a name that the template imports.
    let is_taken = template.split(|c: char| !c.is_alphanumeric()).any(|word| word == type_name);
    let type_name = if is_taken && name != "my-policy" { type_name + "Plugin" } else { type_name };
    template
        .replace("MyPolicy", &type_name)
        .replace("my-policy", name)
        .replace("my_policy", &name.replace('-', "_"))
        .replace("Role::Scheduler", &format!("Role::{}", capital(role)))
}

/// The files that make the crate a member of the workspace and link it into `cargo xtask`.
fn enrol(workspace: &Path, member: &Path, name: &str) -> Result<[(PathBuf, String); 3], Error> {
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
    Ok([(root, root_manifest.to_string()), (xtask, xtask_manifest.to_string()), (list, names)])
}

fn at_path(path: &Path) -> toml_edit::Item {
    value(InlineTable::from_iter([("path", Value::from(slashed(path)))]))
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// An absolute path with no links and no `..`, though it may not exist yet.
fn resolve(path: &Path) -> Result<PathBuf, Error> {
    let mut resolved = PathBuf::new();
    for part in
        std::path::absolute(path).map_err(|cause| cannot("find", path, &cause))?.components()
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

fn parse(manifest: &str) -> Result<DocumentMut, Error> {
    manifest.parse().map_err(|cause| Error::Failure(format!("a Cargo.toml is not valid: {cause}")))
}

fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).map_err(|cause| cannot("read", path, &cause))
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.map_err(|cause| cannot("write", path, &cause))
}

fn cannot(verb: &str, path: &Path, cause: &std::io::Error) -> Error {
    Error::Failure(format!("cannot {verb} {}: {cause}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scaffold(name: &str, path: Option<PathBuf>, workspace: &Path) -> Result<(), Error> {
        execute(&Args { name: name.into(), role: Kind::Mutex, path }, workspace)
    }

    fn workspace() -> tempfile::TempDir {
        let copy = tempfile::tempdir().unwrap();
        for file in ["Cargo.toml", "Cargo.lock", "xtask/Cargo.toml", "xtask/src/plugins.rs"] {
            write(&copy.path().join(file), &read(&crate::workspace().join(file)).unwrap()).unwrap();
        }
        copy
    }

    #[test]
    fn a_plugin_in_the_workspace_becomes_a_member_and_is_linked_into_xtask() {
        let workspace = workspace();
        scaffold("fair-lock-9", None, workspace.path()).unwrap();
        let text = |file: &str| read(&workspace.path().join(file)).unwrap();
        assert!(text("Cargo.toml").contains("\"plugins/fair-lock-9\"]"));
        assert!(
            text("xtask/Cargo.toml")
                .contains("fair-lock-9 = { path = \"../plugins/fair-lock-9\" }")
        );
        assert!(text("xtask/src/plugins.rs").ends_with("use fair_lock_9 as _;\n"));
        assert!(
            text("plugins/fair-lock-9/src/lib.rs").contains("(mutex, \"fair-lock-9\", FairLock9)")
        );
    }

    #[test]
    fn a_bad_name_or_a_folder_in_use_is_refused_and_nothing_is_written() {
        let workspace = workspace();
        for name in ["", "My", "a--b", "9a", "é", "../x", "central", "serde", "serde-json", "match"]
        {
            assert_eq!(
                scaffold(name, None, workspace.path()).unwrap_err().exit_code(),
                2,
                "{name}"
            );
        }
        let error =
            scaffold("fine", Some(workspace.path().join("xtask")), workspace.path()).unwrap_err();
        assert!(error.to_string().ends_with("is not an empty folder"));
        assert!(!workspace.path().join("plugins").exists());
    }
}

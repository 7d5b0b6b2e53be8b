//! Imports point one way: a module names only the layers below its own.

#[path = "layers/circles.rs"]
mod circles;

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// From the bottom. Modules of one layer do not import each other.
type Layers = &'static [&'static [&'static str]];

const CORE: Layers = &[
    &["model"],
    &["agenda", "chance", "metrics", "queue"],
    &["jobs", "network", "sites"],
    &["federation"],
    &["guests"],
    &["hosting"],
    &["placing"],
    &["api"],
    &["instances", "registry"],
    &["sim", "policies"],
    &["conformance"],
];

const HARNESS: Layers = &[
    &["error", "stats"],
    &["output"],
    &["input", "plot"],
    &["logs", "slurm_conf"],
    &["scenario"],
    &["runs"],
    &["ranking", "deploy"],
    &["study"],
    &["render", "papers"],
    &["commands", "compare"],
    &["cli"],
];

/// What only the command line may name.
const CONSOLE: [&str; 7] =
    ["clap_complete", "indicatif", "print", "println", "eprint", "eprintln", "dbg"];

#[test]
fn core_imports_only_downwards() {
    assert_eq!(crate_breaches("core", CORE), [""; 0]);
}

#[test]
fn the_harness_imports_only_downwards() {
    assert_eq!(crate_breaches("harness", HARNESS), [""; 0]);
}

#[test]
fn only_the_command_line_prints() {
    for (file, text) in sources("harness").iter().filter(|(file, _)| !file.starts_with("cli")) {
        let words = words(text.parse().unwrap());
        let found = words.iter().find(|word| CONSOLE.contains(&word.as_str()));
        assert_eq!(found, None, "in {}", file.display());
    }
}

#[test]
fn every_way_to_name_a_higher_layer_is_seen() {
    let count = |file: &str, text| breaches(HARNESS, Path::new(file), text).len();
    assert_eq!(count("logs/a.rs", "use crate::scenario::Scenario;"), 1);
    assert_eq!(count("logs/a.rs", "use crate::{input::{A, cli}, runs::B, cli};"), 2);
    assert_eq!(count("logs/a.rs", "fn f() { g(super::super::cli::main) }"), 1);
    assert_eq!(count("logs/mod.rs", "use super::cli;"), 1);
    assert_eq!(count("render/a.rs", "use crate::papers;"), 1);
    assert_eq!(count("logs/a.rs", "use crate::main_with;"), 1);
    assert_eq!(count("unlisted/a.rs", ""), 1);
    let built_in = |text| breaches(CORE, Path::new("policies/a.rs"), text).len();
    assert_eq!([built_in("use crate::Job;"), built_in("use crate::model::Job;")], [0, 1]);
    let harmless = "/// [crate::cli]\nuse super::cli; mod tests { use super::super::cli; }";
    assert_eq!(count("logs/a.rs", harmless), 0);
}

fn crate_breaches(folder: &str, layers: Layers) -> Vec<String> {
    sources(folder).iter().flat_map(|(file, text)| breaches(layers, file, text)).collect()
}

/// `file` is relative to the crate's `src`.
fn breaches(layers: Layers, file: &Path, text: &str) -> Vec<String> {
    let height = |name: &str| layers.iter().position(|layer| layer.contains(&name));
    let stem = file.with_extension("");
    let module: Vec<_> =
        stem.iter().filter_map(|part| part.to_str()).filter(|&p| p != "mod").collect();
    let (own, file) = (module[0], file.display());
    if height(own).is_none() {
        return vec![format!(
            "{file}: give `{own}` a layer in this test and in the architecture page"
        )];
    }
    let mut names = Vec::new();
    names_at_root(text.parse().expect("it is Rust"), module.len(), &mut names);
    if own == "policies" {
        // `core/tests/it/public_api.rs` compiles them outside their crate, where only its root is seen.
        names.retain(|name| height(name).is_some());
        let private =
            |name| format!("{file}: import from the root, as a plugin would, not from `{name}`");
        return names.into_iter().map(private).collect();
    }
    // The harness's error is the one re-export that its own modules use.
    names.retain(|name| name != own && name != "Error");
    let breach = |name: String| match height(&name) {
        None => Some(format!("{file}: import `{name}` by its module's path, not from the root")),
        other if other >= height(own) => Some(format!("{file}: `{name}` is not below `{own}`")),
        _ => None,
    };
    names.into_iter().filter_map(breach).collect()
}

/// Collects what follows `crate::`, or as many `super::` as the module is deep. A macro's `$crate`
/// is no import, since it is resolved where the macro is used.
fn names_at_root(stream: TokenStream, depth: usize, names: &mut Vec<String>) {
    let tokens: Vec<_> = stream.into_iter().collect();
    let word = |token: &TokenTree| match token {
        TokenTree::Group(_) => String::new(),
        other => other.to_string(),
    };
    let words: Vec<_> = tokens.iter().map(word).collect();
    for (index, token) in tokens.iter().enumerate() {
        let before = &words[..index];
        let follows = |path: &[&str]| {
            before.len() >= path.len() && before[before.len() - path.len()..] == *path
        };
        let is_at_root = follows(&["crate", ":", ":"]) && !follows(&["$", "crate", ":", ":"])
            || follows(&["super", ":", ":"].repeat(depth));
        match token {
            TokenTree::Group(list) if is_at_root => {
                let items: Vec<_> = list.stream().into_iter().map(|token| word(&token)).collect();
                names.extend(items.split(|word| word == ",").filter_map(<[_]>::first).cloned());
            }
            TokenTree::Group(group) => {
                let is_module = index >= 2 && words[index - 2] == "mod";
                names_at_root(group.stream(), depth + usize::from(is_module), names);
            }
            _ if is_at_root => names.push(words[index].clone()),
            _ => {}
        }
    }
}

fn words(stream: TokenStream) -> Vec<String> {
    let inner = |token| match token {
        TokenTree::Group(group) => words(group.stream()),
        other => vec![other.to_string()],
    };
    stream.into_iter().flat_map(inner).collect()
}

/// Every module's file but the root's, with its path from `src`.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("src");
    let (mut open, mut sources) = (vec![root.clone()], Vec::new());
    while let Some(path) = open.pop() {
        let file = path.strip_prefix(&root).unwrap();
        if path.is_dir() {
            open.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "rs")
            && !["lib.rs", "main.rs"].map(Path::new).contains(&file)
        {
            sources.push((file.to_owned(), fs::read_to_string(&path).unwrap()));
        }
    }
    assert!(!sources.is_empty());
    sources
}

//! No file imports itself by way of others.
//!
//! A file imports another if it names an item of it, through any re-exports, or calls a method that
//! the other adds to a type of a third. Unit tests may import what they like.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

type Module = Vec<String>;

/// What one file names, defines and calls.
#[derive(Default)]
struct Source {
    paths: Vec<Vec<String>>,
    /// The path of each name that a `use` brings in, and of each glob under `*`.
    uses: Vec<(String, Vec<String>)>,
    words: BTreeSet<String>,
    /// The names after `fn`, `struct` and the like.
    items: BTreeSet<String>,
    /// The types of its inherent `impl` blocks, with their methods.
    methods: BTreeSet<(String, String)>,
    /// Each name that follows `.` or `::`, after the word before it.
    calls: BTreeSet<(String, String)>,
}

fn word(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => "()".into(),
        TokenTree::Group(_) => String::new(),
        other => other.to_string(),
    }
}

impl Source {
    fn read(&mut self, stream: TokenStream, owner: Option<&str>) {
        let tokens: Vec<_> = stream.into_iter().collect();
        let words: Vec<_> = tokens.iter().map(word).collect();
        let at = |index: usize| words.get(index).map_or("", String::as_str);
        let (mut index, mut implemented) = (0, None);
        while index < tokens.len() {
            let [third, second, last] = [3, 2, 1].map(|back| at(index.wrapping_sub(back)));
            match (&tokens[index], at(index)) {
                (TokenTree::Group(_), _) if [second, last] == ["mod", "tests"] || last == "pub" => {
                }
                (TokenTree::Group(group), _) => self.read(group.stream(), implemented.take()),
                (_, "use") if !["<", "$"].contains(&at(index + 1)) => {
                    let end = (index..tokens.len()).find(|&end| at(end) == ";").unwrap();
                    self.read_use(&tokens[index + 1..end], Vec::new());
                    index = end;
                }
                (_, "impl") if ["", ";"].contains(&last) => {
                    implemented = inherent(&words[index + 1..])
                }
                (TokenTree::Ident(_), name) => {
                    self.words.insert(name.into());
                    if ["fn", "struct", "enum", "trait", "type", "const", "static"].contains(&last)
                    {
                        self.items.insert(name.into());
                        self.methods.extend(owner.map(|owner| (owner.into(), name.into())));
                    } else if last == "." && at(index + 1) == "()" {
                        self.calls.insert((second.into(), name.into()));
                    } else if [second, last] == [":", ":"] {
                        self.calls.insert((third.into(), name.into()));
                    } else if last != "$" && [at(index + 1), at(index + 2)] == [":", ":"] {
                        let further = words[index + 1..]
                            .chunks(3)
                            .take_while(|c| c.len() == 3 && c[..2] == [":", ":"]);
                        self.paths.push(
                            [name.into()]
                                .into_iter()
                                .chain(further.map(|c| c[2].clone()))
                                .collect(),
                        );
                    }
                }
                _ => {}
            }
            index += 1;
        }
    }

    fn read_use(&mut self, tree: &[TokenTree], mut path: Vec<String>) {
        for (index, token) in tree.iter().enumerate() {
            match (token, word(token).as_str()) {
                (TokenTree::Group(list), _) => {
                    let list: Vec<_> = list.stream().into_iter().collect();
                    let trees =
                        list.split(|token| word(token) == ",").filter(|tree| !tree.is_empty());
                    return trees.for_each(|tree| self.read_use(tree, path.clone()));
                }
                (_, "as") => return self.uses.push((word(&tree[index + 1]), path)),
                (_, "*") => return self.uses.push(("*".into(), path)),
                (_, "self") if !path.is_empty() => {}
                (TokenTree::Ident(_), name) => path.push(name.into()),
                _ => {}
            }
        }
        self.uses.push((path[path.len() - 1].clone(), path));
    }
}

/// The type of the `impl` block whose header these words begin with, unless it implements a trait.
fn inherent(words: &[String]) -> Option<&str> {
    let (mut depth, mut outer) = (0, Vec::new());
    for word in words.iter().take_while(|word| !["", "where"].contains(&word.as_str())) {
        match word.as_str() {
            "<" => depth += 1,
            ">" => depth -= 1,
            word if depth == 0 => outer.push(word),
            _ => {}
        }
    }
    outer.last().copied().filter(|_| !outer.contains(&"for"))
}

struct Crate(BTreeMap<Module, Source>);

impl Crate {
    fn new(sources: &[(PathBuf, String)]) -> Self {
        let read = |(file, text): &(PathBuf, String)| {
            let stem = file.with_extension("");
            let parts = stem.iter().map(|part| part.to_string_lossy().into_owned());
            let mut source = Source::default();
            source.read(text.parse().expect("it is Rust"), None);
            (parts.filter(|part| part != "mod" && part != "lib").collect(), source)
        };
        Self(sources.iter().map(read).collect())
    }

    /// The module that defines what `path` names in `from`, if it is of this crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Module> {
        let Some((first, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let (source, child) = (self.0.get(from)?, [from, &path[..1]].concat());
        match first.as_str() {
            "crate" => return self.resolve(&[], rest),
            "super" => return self.resolve(from.split_last()?.1, rest),
            "self" => return self.resolve(from, rest),
            _ if self.0.contains_key(&child) => return self.resolve(&child, rest),
            _ if source.items.contains(first) && rest.len() < 2 => return Some(from.to_vec()),
            _ => {}
        }
        let named = |name: &'static str| source.uses.iter().filter(move |own| own.0 == name);
        match source.uses.iter().find(|(name, _)| name == first) {
            Some((_, used)) if used[0] == *first => None,
            Some((_, used)) => self.resolve(from, &[used, rest].concat()),
            None => named("*")
                .filter(|(_, glob)| ["crate", "super", "self"].contains(&glob[0].as_str()))
                .filter_map(|(_, glob)| self.resolve(from, glob))
                .find(|module| self.0[module].items.contains(first))
                .or_else(|| source.words.contains(first).then(|| from.to_vec())),
        }
    }

    fn imports(&self, module: &Module) -> BTreeSet<Module> {
        let source = &self.0[module];
        let paths = source.paths.iter().chain(source.uses.iter().map(|(_, path)| path));
        let mut imports: BTreeSet<_> =
            paths.filter_map(|path| self.resolve(module, path)).collect();
        for (other, theirs) in &self.0 {
            for (owner, method) in
                theirs.methods.iter().filter(|own| !theirs.items.contains(&own.0))
            {
                let is_unique =
                    || self.0.values().filter(|any| any.items.contains(method)).count() == 1;
                let is_call = |(receiver, name): &(String, String)| {
                    name == method
                        && match receiver.as_str() {
                            "self" | "Self" => {
                                !source.items.contains(method)
                                    && source.methods.iter().any(|own| own.0 == *owner)
                            }
                            _ => receiver == owner || source.words.contains(owner) && is_unique(),
                        }
                };
                imports.extend(source.calls.iter().any(is_call).then(|| other.clone()));
            }
        }
        imports.remove(module);
        imports
    }

    /// The shortest circle through each file that is in one.
    fn circles(&self) -> Vec<String> {
        let imports: BTreeMap<_, _> = self.0.keys().map(|own| (own, self.imports(own))).collect();
        let shortest = |start: &Module| {
            let (mut open, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
            while let Some(mut path) = open.pop_front() {
                let further = &imports[path[path.len() - 1]];
                if further.contains(start) {
                    let first = (0..path.len()).min_by_key(|&index| path[index])?;
                    path.rotate_left(first);
                    path.push(path[0]);
                    return Some(
                        path.iter().map(|own| own.join("/")).collect::<Vec<_>>().join(" -> "),
                    );
                }
                let new = further.iter().filter(|&next| seen.insert(next));
                open.extend(new.map(|next| [&path[..], &[next]].concat()));
            }
            None
        };
        Vec::from_iter(self.0.keys().filter_map(shortest).collect::<BTreeSet<_>>())
    }
}

fn circles_of(folder: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("src/lib.rs");
    let mut sources = crate::sources(folder);
    sources.push(("lib.rs".into(), std::fs::read_to_string(root).unwrap()));
    Crate::new(&sources).circles()
}

#[test]
fn no_files_import_each_other() {
    let crates = ["core", "harness", "coterie", "pricing", "sharing", "trust", "buddy"];
    let named = |folder| circles_of(folder).into_iter().map(move |own| format!("{folder}: {own}"));
    let circles: Vec<_> = crates.into_iter().flat_map(named).collect();
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}

#[test]
fn every_kind_of_circle_is_seen() {
    let circles = |a: &str, b: &str, c: &str| {
        let root = "mod a; mod b; mod c; pub use self::a::A; pub use b::B as Renamed;";
        let files =
            [("lib.rs", "mod m;"), ("m/mod.rs", root), ("m/a.rs", a), ("m/b.rs", b), ("m/c.rs", c)];
        Crate::new(&files.map(|(file, text)| (file.into(), text.into()))).circles()
    };
    let (both, b) = (["m/a -> m/b -> m/a"], "use super::a::A; struct B;");
    assert_eq!(circles("use super::b::B; struct A;", b, ""), both);
    assert_eq!(circles("use crate::m::{Renamed, c}; struct A;", b, ""), both);
    assert_eq!(circles("struct A; fn f() { g(super::b::B) }", b, ""), both);
    let (a, adds) = (
        "struct A; impl A { fn f(&self) { self.g() } }",
        "use super::A; impl<T> A<T> { fn g() {} }",
    );
    assert_eq!(circles(a, adds, ""), both);
    assert_eq!(circles("struct A; fn f(a: A) { a.g() }", adds, ""), both);
    let three = circles("use super::c::*; struct A;", b, "use super::Renamed;");
    assert_eq!(three, ["m/a -> m/c -> m/b -> m/a"]);
    assert_eq!(circles("struct A; mod tests { use super::super::b::B; }", adds, ""), [""; 0]);
}

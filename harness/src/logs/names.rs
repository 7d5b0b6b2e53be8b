//! The names of sites, partitions and users, and filters on them.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::input::{did_you_mean, quoted};

/// Numbers names in the order in which they first appear.
#[derive(Debug, Default)]
pub(super) struct Names {
    in_order: Vec<String>,
    indices: FxHashMap<Box<str>, u32>,
    /// The last name of up to seven bytes, as a number, and its index. Rows often repeat a name.
    last: (u64, u32),
}

impl Names {
    #[inline]
    pub(super) fn index_of(&mut self, name: &str) -> u32 {
        if name.len() >= size_of::<u64>() {
            return self.look_up(name);
        }
        let short = name.bytes().fold(1, |short, byte| short << 8 | u64::from(byte));
        if short != self.last.0 {
            self.last = (short, self.look_up(name));
        }
        self.last.1
    }

    #[inline(never)]
    fn look_up(&mut self, name: &str) -> u32 {
        self.indices.get(name).copied().unwrap_or_else(|| self.add(name))
    }

    #[cold]
    fn add(&mut self, name: &str) -> u32 {
        let index = self.in_order.len() as u32;
        self.in_order.push(name.to_owned());
        self.indices.insert(name.into(), index);
        index
    }

    pub(super) fn len(&self) -> usize {
        self.in_order.len()
    }

    pub(super) fn into_vec(self) -> Vec<String> {
        self.in_order
    }
}

/// A remark on the first two of `names` that a person would take for one.
pub(super) fn look_alikes<'a>(noun: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut seen = FxHashMap::default();
    let mut pairs = names.map(|name| {
        let plain: String = name.nfkc().flat_map(char::to_lowercase).collect();
        (*seen.entry(plain.trim_matches(['.', ',', ' ']).to_owned()).or_insert(name), name)
    });
    let (one, other) = pairs.find(|(one, other)| one != other)?;
    Some(format!(
        "{} and {} count as two {noun}: if they are one, spell them alike",
        quoted(one),
        quoted(other)
    ))
}

/// A remark on the first of `names` that has bytes which did not decode.
pub(super) fn undecoded<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<String> {
    let name = quoted(names.find(|name| name.contains(char::REPLACEMENT_CHARACTER))?);
    Some(format!(
        "the name {name} has bytes that do not decode, and names that differ only there count as \
         one: give the file's encoding, as in `--encoding latin2` (`encoding` in a scenario)"
    ))
}

/// Lets through the wanted names, or all if none is wanted.
#[derive(Debug, Default)]
pub(super) struct Filter {
    /// Each as the user gave it, and as rows have it.
    wanted: Vec<(String, String)>,
    seen: Names,
}

impl Filter {
    pub(super) fn new(names: &[String]) -> Self {
        let names = names.iter().map(|name| name.trim().to_owned());
        Self { wanted: names.map(|name| (name.clone(), name)).collect(), seen: Names::default() }
    }

    /// Notes that rows say `key` for `title`.
    pub(super) fn translate(&mut self, title: &str, key: &str) {
        for (_, in_rows) in self.wanted.iter_mut().filter(|(given, _)| given == title) {
            key.clone_into(in_rows);
        }
    }

    #[inline]
    pub(super) fn admits(&mut self, name: &str) -> bool {
        self.wanted.is_empty() || self.is_wanted(name)
    }

    #[inline(never)]
    fn is_wanted(&mut self, name: &str) -> bool {
        let index = self.seen.index_of(name) as usize;
        self.wanted.iter().any(|(_, in_rows)| *in_rows == self.seen.in_order[index])
    }

    /// The names that rows had, if any is wanted.
    pub(super) fn seen(&self) -> impl Iterator<Item = &str> {
        self.seen.in_order.iter().map(String::as_str).filter(|name| !name.is_empty())
    }

    /// A remark on each wanted name that no row had.
    pub(super) fn misses(&self, noun: &str) -> impl Iterator<Item = String> {
        let missed =
            self.wanted.iter().filter(move |(_, key)| !self.seen().any(|name| name == key));
        missed.map(move |(name, _)| {
            format!("no job has the {noun} {}: {}", quoted(name), did_you_mean(name, self.seen()))
        })
    }
}

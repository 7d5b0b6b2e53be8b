//! The names of sites, partitions and users, and filters on them.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::input::{decode, did_you_mean, quoted};

/// Numbers names in the order in which they first appear.
#[derive(Debug, Default)]
pub(super) struct Names {
    in_order: Vec<String>,
    by_bytes: FxHashMap<Box<[u8]>, u32>,
    /// The last name of up to seven bytes, as a number, and its index. Rows often repeat a name.
    last: (u64, u32),
}

impl Names {
    #[inline]
    pub(super) fn index_of(&mut self, bytes: &[u8]) -> u32 {
        if bytes.len() >= size_of::<u64>() {
            return self.look_up(bytes);
        }
        let short = bytes.iter().fold(1, |short, &byte| short << 8 | u64::from(byte));
        if short != self.last.0 {
            self.last = (short, self.look_up(bytes));
        }
        self.last.1
    }

    #[inline(never)]
    fn look_up(&mut self, bytes: &[u8]) -> u32 {
        self.by_bytes.get(bytes).copied().unwrap_or_else(|| self.add(bytes))
    }

    #[cold]
    fn add(&mut self, bytes: &[u8]) -> u32 {
        // One name may come in two encodings.
        let name = decode(bytes);
        let index = *self.by_bytes.entry(name.as_bytes().into()).or_insert_with(|| {
            self.in_order.push(name.to_string());
            (self.in_order.len() - 1) as u32
        });
        self.by_bytes.insert(bytes.into(), index);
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

/// Lets through the wanted names, or all if none is wanted.
#[derive(Debug)]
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
    pub(super) fn admits(&mut self, name: &[u8]) -> bool {
        self.wanted.is_empty() || self.is_wanted(name)
    }

    #[inline(never)]
    fn is_wanted(&mut self, name: &[u8]) -> bool {
        let index = self.seen.index_of(name) as usize;
        self.wanted.iter().any(|(_, in_rows)| *in_rows == self.seen.in_order[index])
    }

    /// A remark on each wanted name that no row had.
    pub(super) fn misses(&self, noun: &str) -> impl Iterator<Item = String> {
        let seen = || self.seen.in_order.iter().filter(|name| !name.is_empty());
        let missed = self.wanted.iter().filter(move |(_, key)| !seen().any(|name| name == key));
        missed.map(move |(name, _)| {
            format!("no job has the {noun} {}: {}", quoted(name), did_you_mean(name, seen()))
        })
    }
}

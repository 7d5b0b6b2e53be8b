//! What jobs ask for besides cores and time. Many ask for the same, so each is kept once.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use gridweave_core::{Bytes, Request};
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Debug, Clone, Default)]
pub(super) struct Requirements {
    pub(super) service: Option<String>,
    pub(super) tags: Vec<String>,
    pub(super) locks: Vec<String>,
    pub(super) request: Option<Arc<Request>>,
    /// The request for a home that has no cluster, and so no licenses of its own.
    pub(super) unlicensed: Option<Arc<Request>>,
    /// Whether the run ended because another job took its place.
    pub(super) was_preempted: bool,
}

impl Requirements {
    pub(super) fn of(request: Request) -> Self {
        let shared = |request: Request| (request != Request::default()).then(|| Arc::new(request));
        let mut unlicensed = request.clone();
        unlicensed.licenses.clear();
        let has_licenses = !request.licenses.is_empty();
        let request = shared(request);
        let unlicensed = if has_licenses { shared(unlicensed) } else { request.clone() };
        Self { request, unlicensed, ..Self::default() }
    }

    /// The Slurm licenses that it holds.
    pub(super) fn licenses(&self) -> impl Iterator<Item = &String> {
        self.request.iter().flat_map(|request| request.licenses.keys())
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        let asked =
            self.request.iter().flat_map(|request| request.account.iter().chain(&request.qos));
        self.service.iter().chain(&self.tags).chain(&self.locks).chain(asked).chain(self.licenses())
    }
}

/// The place of a job's [`Requirements`] among those of its log. The default is beyond them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RequirementsId(u32);

impl Default for RequirementsId {
    fn default() -> Self {
        Self(u32::MAX)
    }
}

impl RequirementsId {
    #[inline]
    pub(super) fn among(self, all: &[Requirements]) -> Option<&Requirements> {
        all.get(self.0 as usize)
    }
}

/// Knows requirements by the cells that they come from, so that each spelling is parsed once.
#[derive(Debug, Default)]
pub(super) struct RequirementsTable {
    pub(super) all: Vec<Requirements>,
    by_cells: FxHashMap<Box<[u8]>, RequirementsId>,
    key: Key,
}

impl RequirementsTable {
    /// The requirements that `cells` spell, which `parse` makes if they are new.
    pub(super) fn intern(
        &mut self,
        cells: impl Hash,
        parse: impl FnOnce() -> Requirements,
    ) -> RequirementsId {
        self.key.0.clear();
        cells.hash(&mut self.key);
        if let Some(&id) = self.by_cells.get(&self.key.0[..]) {
            return id;
        }
        let id = RequirementsId(self.all.len() as u32);
        self.all.push(parse());
        self.by_cells.insert(self.key.0[..].into(), id);
        id
    }
}

/// All the bytes that a value is hashed by. They tell it from any other, and outlive its borrows.
#[derive(Debug, Default)]
struct Key(Vec<u8>);

impl Hasher for Key {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        FxBuildHasher.hash_one(&self.0)
    }
}

/// A name, unless it is empty.
pub(super) fn name(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// Memory as batch systems write it: `64G` and `64gb` are both powers of 1,024. A plain number has
/// the unit `usual`. Zero asks for nothing.
pub(super) fn memory(text: &str, usual: &str) -> Option<Bytes> {
    let size = match text.strip_suffix(['b', 'B']) {
        Some(number) if number.ends_with(char::is_alphabetic) => {
            number.trim_end_matches('i').parse()
        }
        _ if text.ends_with(char::is_alphabetic) => text.parse(),
        _ => format!("{text}{usual}").parse(),
    };
    size.ok().filter(|&size| size != Bytes(0))
}

/// The licenses in a list such as `tape:2,display`, each with its seats.
pub(super) fn licenses(list: &str) -> impl Iterator<Item = (&str, Option<u32>)> {
    let items = list.split([',', ';', '|']).map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| match item.split_once([':', '*', '=']) {
        Some((name, seats)) => (name, seats.parse().ok().filter(|&seats| seats > 0)),
        None => (item, Some(1)),
    })
}

//! Answers that are worked out once, for all the threads that share a world.

use std::hash::{BuildHasher, Hash};
use std::sync::OnceLock;

use rustc_hash::FxBuildHasher;

const WAYS: usize = 8;

/// A map that only grows. Reading it writes nothing, so threads do not slow each other as a lock's readers do.
#[derive(Debug)]
pub(super) struct Memo<K, V>(OnceLock<Box<Branch<K, V>>>);

/// One answer, and the others by the next few bits of their keys' hashes.
#[derive(Debug)]
struct Branch<K, V> {
    key: K,
    value: V,
    others: [Memo<K, V>; WAYS],
}

impl<K: Copy + Eq + Hash, V> Memo<K, V> {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub(super) fn get(&self, key: K, work_out: impl Fn() -> V) -> &V {
        let (mut memo, mut hash) = (self, FxBuildHasher.hash_one(key));
        loop {
            let new = || Branch { key, value: work_out(), others: [const { Self::new() }; WAYS] };
            let branch = memo.0.get_or_init(|| Box::new(new()));
            if branch.key == key {
                return &branch.value;
            }
            (memo, hash) = (&branch.others[hash as usize % WAYS], hash.rotate_right(WAYS.ilog2()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn each_answer_is_worked_out_once() {
        let (memo, calls) = (Memo::new(), Cell::new(0));
        for key in (0..1000_u32).chain(0..1000) {
            let square = || {
                calls.set(calls.get() + 1);
                key * key
            };
            assert_eq!(*memo.get(key, square), key * key);
        }
        assert_eq!(calls.get(), 1000);
    }
}

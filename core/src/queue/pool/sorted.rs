//! A sorted list in chunks, each with a summary that lets a search skip it.

use std::ops::Deref;

use smallvec::SmallVec;

const CHUNK_LIMIT: usize = 64;

pub(super) trait Item: Copy + std::fmt::Debug {
    type Key: Ord + Copy + std::fmt::Debug;
    type Summary: Copy + std::fmt::Debug;
    const NOTHING: Self::Summary;

    fn key(&self) -> Self::Key;
    fn include(&self, summary: &mut Self::Summary);
    fn exclude(&self, summary: &mut Self::Summary);
}

/// A short list from which the first item leaves without moving the others.
#[derive(Debug)]
pub(super) struct Items<T> {
    all: Vec<T>,
    /// How many places at the front are unused.
    gone: usize,
}

impl<T> Deref for Items<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.all[self.gone..]
    }
}

impl<T: Copy> Items<T> {
    #[inline]
    fn insert(&mut self, position: usize, item: T) {
        if self.all.len() == self.all.capacity() {
            self.all.drain(..std::mem::take(&mut self.gone));
        }
        self.all.insert(self.gone + position, item);
    }

    #[inline]
    fn remove(&mut self, position: usize) -> T {
        if position > 0 {
            return self.all.remove(self.gone + position);
        }
        self.gone += 1;
        self.all[self.gone - 1]
    }
}

#[derive(Debug)]
pub(super) struct Chunk<T: Item> {
    pub(super) items: Items<T>,
    pub(super) summary: T::Summary,
    /// No key in this chunk is above it, and every key in later chunks is.
    pub(super) bound: T::Key,
}

impl<T: Item> Chunk<T> {
    fn new(items: Vec<T>, bound: T::Key) -> Self {
        let mut summary = T::NOTHING;
        items.iter().for_each(|item| item.include(&mut summary));
        Self { items: Items { all: items, gone: 0 }, summary, bound }
    }
}

/// Items with distinct keys, in order. A chunk is empty only if it is the only one.
#[derive(Debug)]
pub(super) struct SortedList<T: Item> {
    /// Most lists have one, which is then a cache miss nearer.
    pub(super) chunks: SmallVec<[Chunk<T>; 1]>,
}

impl<T: Item> SortedList<T> {
    pub(super) fn new() -> Self {
        Self { chunks: SmallVec::new() }
    }

    #[inline]
    pub(super) fn first(&self) -> Option<T> {
        self.chunks.first()?.items.first().copied()
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.items.iter())
    }

    #[inline]
    pub(super) fn insert(&mut self, item: T) {
        let key = item.key();
        if self.chunks.is_empty() {
            self.chunks.push(Chunk::new(Vec::new(), key));
        }
        let index = self.chunk_for(key).min(self.chunks.len() - 1);
        let chunk = &mut self.chunks[index];
        if key > chunk.bound {
            chunk.bound = key;
            chunk.items.insert(chunk.items.len(), item);
        } else {
            let position = chunk.items.partition_point(|other| other.key() < key);
            chunk.items.insert(position, item);
        }
        item.include(&mut chunk.summary);
        if chunk.items.len() == CHUNK_LIMIT {
            self.split(index);
        }
    }

    fn split(&mut self, index: usize) {
        let chunk = &mut self.chunks[index];
        let mut items = std::mem::take(&mut chunk.items.all);
        items.drain(..chunk.items.gone);
        // Most items come at the back, so the lower half gets no room to spare.
        let lower: Vec<T> = items.drain(..CHUNK_LIMIT / 2).collect();
        let (bound, upper) = (lower[CHUNK_LIMIT / 2 - 1].key(), Chunk::new(items, chunk.bound));
        *chunk = Chunk::new(lower, bound);
        self.chunks.insert(index + 1, upper);
    }

    #[inline]
    pub(super) fn remove(&mut self, key: T::Key) -> Option<T> {
        let index = self.chunk_for(key);
        let chunk = self.chunks.get_mut(index)?;
        let is_first = chunk.items.first()?.key() == key;
        let position =
            if is_first { 0 } else { chunk.items.binary_search_by_key(&key, T::key).ok()? };
        let item = chunk.items.remove(position);
        item.exclude(&mut chunk.summary);
        if chunk.items.is_empty() && self.chunks.len() > 1 {
            self.chunks.remove(index);
        }
        Some(item)
    }

    #[inline]
    pub(super) fn chunk_for(&self, key: T::Key) -> usize {
        // Jobs mostly leave at the front and come at the back.
        match &self.chunks[..] {
            [first, ..] if key <= first.bound => 0,
            [.., before, last] if key > before.bound && key <= last.bound => self.chunks.len() - 1,
            [.., last] if key > last.bound => self.chunks.len(),
            chunks => chunks.partition_point(|chunk| chunk.bound < key),
        }
    }
}

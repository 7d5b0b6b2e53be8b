//! A sorted list in chunks, each with a summary that lets a search skip it.

use std::ops::{Deref, Index, IndexMut};

use smallvec::SmallVec;

const CHUNK_LIMIT: usize = 64;

pub(super) trait Item: Copy + std::fmt::Debug {
    type Key: Ord + Copy + std::fmt::Debug;
    type Summary: Copy + std::fmt::Debug;
    const NOTHING: Self::Summary;

    fn key(&self) -> Self::Key;
    fn include(&self, summary: &mut Self::Summary);
    /// It has left a chunk that still has the `others`.
    fn exclude(&self, summary: &mut Self::Summary, others: &[Self]);

    fn summary_of(items: &[Self]) -> Self::Summary {
        let mut summary = Self::NOTHING;
        items.iter().for_each(|item| item.include(&mut summary));
        summary
    }
}

/// Where an item is, until the list next changes. The one past the last item is in the last chunk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) chunk: u32,
    pub(super) index: u32,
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
        Self { summary: T::summary_of(&items), items: Items { all: items, gone: 0 }, bound }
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
        item.exclude(&mut chunk.summary, &chunk.items);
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

/// Items by their positions.
impl<T: Item> SortedList<T> {
    #[inline]
    pub(super) fn get(&self, at: Position) -> Option<&T> {
        self.chunks.get(at.chunk as usize)?.items.get(at.index as usize)
    }

    pub(super) fn end(&self) -> Position {
        let chunk = self.chunks.len().saturating_sub(1) as u32;
        Position { chunk, index: self.chunks.last().map_or(0, |last| last.items.len() as u32) }
    }

    #[inline]
    pub(super) fn last_in_chunk(&self, Position { chunk, .. }: Position) -> Position {
        Position { chunk, index: self.chunks[chunk as usize].items.len() as u32 - 1 }
    }

    #[inline]
    pub(super) fn after(&self, Position { chunk, index }: Position) -> Position {
        match &self.chunks[chunk as usize..] {
            [own, _, ..] if index + 1 == own.items.len() as u32 => {
                Position { chunk: chunk + 1, index: 0 }
            }
            _ => Position { chunk, index: index + 1 },
        }
    }

    #[inline]
    pub(super) fn before(&self, Position { chunk, index }: Position) -> Option<Position> {
        if index > 0 {
            return Some(Position { chunk, index: index - 1 });
        }
        Some(self.last_in_chunk(Position { chunk: chunk.checked_sub(1)?, index }))
    }

    /// That of the first item that is not `before`.
    #[inline]
    pub(super) fn partition_point(&self, is_before: impl Fn(&T) -> bool) -> Position {
        let chunk = self.chunks.partition_point(|own| own.items.last().is_some_and(&is_before));
        let Some(own) = self.chunks.get(chunk) else { return self.end() };
        Position { chunk: chunk as u32, index: own.items.partition_point(is_before) as u32 }
    }
}

impl<T: Item> Index<Position> for SortedList<T> {
    type Output = T;

    #[inline]
    fn index(&self, at: Position) -> &T {
        &self.chunks[at.chunk as usize].items[at.index as usize]
    }
}

/// Neither an item's key nor its part of the summary may be changed.
impl<T: Item> IndexMut<Position> for SortedList<T> {
    #[inline]
    fn index_mut(&mut self, at: Position) -> &mut T {
        let items = &mut self.chunks[at.chunk as usize].items;
        &mut items.all[items.gone + at.index as usize]
    }
}

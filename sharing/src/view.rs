//! The local view: the organizations that one has heard of.

use rand::{Rng, RngExt};

/// A sorted set that drops members at random to stay within a cap.
#[derive(Clone, Debug)]
pub(crate) struct View<Id> {
    members: Vec<Id>,
}

impl<Id: Copy + Ord> View<Id> {
    pub(crate) fn new() -> Self {
        Self { members: Vec::new() }
    }

    pub(crate) fn members(&self) -> &[Id] {
        &self.members
    }

    pub(crate) fn contains(&self, id: Id) -> bool {
        self.members.binary_search(&id).is_ok()
    }

    pub(crate) fn remove(&mut self, id: Id) {
        if let Ok(place) = self.members.binary_search(&id) {
            self.members.remove(place);
        }
    }

    /// Adds `id` for certain, at the cost of a random member if the view is full.
    pub(crate) fn insert(&mut self, id: Id, cap: usize, rng: &mut impl Rng) {
        if self.contains(id) {
            return;
        }
        if self.members.len() >= cap {
            self.members.remove(rng.random_range(0..self.members.len()));
        }
        self.members.reserve_exact(1);
        self.members.insert(self.members.partition_point(|&member| member < id), id);
    }

    /// Becomes a uniform sample of at most `cap` from its union with `others`, less `owner`.
    pub(crate) fn merge(&mut self, others: &[Id], owner: Id, cap: usize, rng: &mut impl Rng) {
        let mut union = if others.is_sorted() {
            sorted_union(&self.members, others)
        } else {
            let mut sorted = others.to_vec();
            sorted.sort_unstable();
            sorted_union(&self.members, &sorted)
        };
        union.dedup();
        if let Ok(place) = union.binary_search(&owner) {
            union.remove(place);
        }
        if union.len() > cap {
            // Selection sampling keeps the order, so the sample needs no sorting.
            let mut kept = 0;
            for index in 0..union.len() {
                union[kept] = union[index];
                kept += usize::from(rng.random_range(0..union.len() - index) < cap - kept);
            }
            union.truncate(cap);
        }
        self.members.clear();
        self.members.reserve_exact(union.len());
        self.members.extend_from_slice(&union);
    }
}

/// Merges two sorted lists, keeping repeats.
fn sorted_union<Id: Copy + Ord>(left: &[Id], right: &[Id]) -> Vec<Id> {
    let mut union = Vec::with_capacity(left.len() + right.len());
    let (mut i, mut j) = (0, 0);
    while i < left.len() && j < right.len() {
        let from_left = left[i] <= right[j];
        union.push(left[i].min(right[j]));
        i += usize::from(from_left);
        j += usize::from(!from_left);
    }
    union.extend_from_slice(&left[i..]);
    union.extend_from_slice(&right[j..]);
    union
}

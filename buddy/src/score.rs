//! How well one resource would stand in for another. The library and the plugin both rank by this.

use std::cmp::Ordering;

/// The least `SpecDiff` that the paper's score divides by. Twins have a `SpecDiff` of 0.
const SPEC_DIFFERENCE_FLOOR: f64 = 1e-9;

/// The terms of Figure 2 for one owner and one possible buddy.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// `SpecDiff` (step 3-2): the weighted sum of the differences in each attribute.
    pub spec_difference: f64,
    /// `AvailDiff` (step 3-3): see [`Resource::availability_gain`](crate::Resource::availability_gain).
    pub availability_gain: f64,
}

impl Score {
    /// `AvaDiff` (step 3-4): the availability gained per unit of difference. The difference counts
    /// as at least 10⁻⁹, so twins that add any availability come first, in the order of their gain.
    pub fn ratio(self) -> f64 {
        self.availability_gain / self.spec_difference.max(SPEC_DIFFERENCE_FLOOR)
    }
}

/// The least and the greatest value seen of one attribute.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    least: f64,
    greatest: f64,
}

impl Extent {
    /// Leaves differences in the attribute's own unit.
    pub(crate) const UNIT: Self = Self { least: 0.0, greatest: 1.0 };

    pub(crate) fn of(value: f64) -> Self {
        Self { least: value, greatest: value }
    }

    pub(crate) fn include(&mut self, value: f64) {
        self.least = self.least.min(value);
        self.greatest = self.greatest.max(value);
    }

    /// The distance between two values, as a share of the extent.
    pub(crate) fn distance(self, one: f64, other: f64) -> f64 {
        // Halving first keeps the differences of huge finite values finite.
        let width = self.greatest / 2.0 - self.least / 2.0;
        if width > 0.0 { ((one / 2.0 - other / 2.0).abs() / width).min(f64::MAX) } else { 0.0 }
    }
}

/// `SpecDiff` (step 3-2), with each difference as a share of its attribute's extent.
pub(crate) fn spec_difference(
    owner: &[f64],
    host: &[f64],
    extents: &[Extent],
    weights: &[f64],
) -> f64 {
    let attributes = owner.iter().zip(host).zip(extents.iter().zip(weights));
    attributes.map(|((&own, &other), (extent, weight))| weight * extent.distance(own, other)).sum()
}

/// A possible buddy and its merit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranked<Id> {
    pub(crate) host: Id,
    pub(crate) merit: f64,
}

impl<Id: Ord> Ranked<Id> {
    /// Orders by falling merit, and ties by id.
    pub(crate) fn best_first(&self, other: &Self) -> Ordering {
        other.merit.total_cmp(&self.merit).then_with(|| self.host.cmp(&other.host))
    }
}

/// Keeps the best `count`, in order.
pub(crate) fn keep_best<Id: Ord>(ranked: &mut Vec<Ranked<Id>>, count: usize) {
    if count < ranked.len() {
        ranked.select_nth_unstable_by(count, Ranked::best_first);
        ranked.truncate(count);
    }
    ranked.sort_unstable_by(Ranked::best_first);
}

/// What the balanced assignment ranks by: `AvailDiff`, times the share of the owner's size that the
/// host can cover. A trace of gain is added so that size decides where no host gains anything.
pub(crate) fn balanced_merit(availability_gain: f64, owner_size: u32, host_size: u32) -> f64 {
    let covered = f64::from(host_size.min(owner_size)) / f64::from(owner_size);
    (availability_gain + 1e-9) * covered
}

/// Whether a host that stands in for owners of total size `booked` can take one more. A host
/// always has room for its first owner, and for others up to its own size.
pub(crate) fn has_room(host_size: u32, booked: u64, owner_size: u32) -> bool {
    booked == 0 || booked + u64::from(owner_size) <= u64::from(host_size)
}

/// How overbooked a host would be with one more owner. The least crowded takes an owner for which
/// none has room.
pub(crate) fn crowding(host_size: u32, booked: u64, owner_size: u32) -> f64 {
    (booked + u64::from(owner_size)) as f64 / f64::from(host_size)
}

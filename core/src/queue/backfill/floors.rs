//! What one job's search for a start saves those of like jobs.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::{Span, Time};
use crate::queue::nodes::Demand;

/// A plan only loses room, so no job starts before one of the same need that is no longer could.
#[derive(Debug, Default)]
pub(super) struct Floors(FxHashMap<u32, SmallVec<[(Span, Time); 4]>>);

impl Floors {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// No such job starts before this.
    #[inline]
    pub(super) fn get(&self, demand: Demand<'_>, duration: Span) -> Time {
        let known = demand.plain_need().and_then(|need| self.0.get(&need)).into_iter().flatten();
        known.filter(|own| own.0 <= duration).map(|own| own.1).max().unwrap_or_default()
    }

    pub(super) fn raise(&mut self, demand: Demand<'_>, duration: Span, floor: Time) {
        if let Some(need) = demand.plain_need() {
            let known = self.0.entry(need).or_default();
            known.retain(|own| own.0 < duration || own.1 > floor);
            known.push((duration, floor));
        }
    }
}

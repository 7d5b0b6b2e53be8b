//! The jobs that could start if nothing were reserved, for the passes that look at every job.

use super::state::{ClusterState, snapshot};
use crate::model::{Span, Time};
use crate::queue::order::Spot;

/// A loose job, or the jobs of a line from one on.
#[derive(Debug)]
struct Candidate {
    first: Spot,
    /// None of them that is longer can start.
    longest: Option<Span>,
}

/// Reservations matter only to these, and only until they would end.
#[derive(Debug, Default)]
pub(super) struct Candidates {
    all: Vec<Candidate>,
    /// Those from here on have been passed, or can no longer start.
    left: usize,
}

impl Candidates {
    /// Lists them at the start of a pass. Gives whether there are any.
    pub(super) fn find(&mut self, state: &mut ClusterState, now: Time) -> bool {
        self.all.clear();
        if state.nodes.free_cores() > 0 {
            state.any_with_room(now, |first, longest| {
                self.all.push(Candidate { first, longest: Some(longest) });
                false
            });
        }
        self.left = self.all.len();
        self.left > 0
    }

    /// None is longer.
    pub(super) fn longest(&self, state: &ClusterState) -> Span {
        let longest = self.all[..self.left].iter().map(|own| state.waiting.longest_like(own.first));
        longest.max().unwrap_or_default()
    }

    /// Whether the plan lets one start that lasts `at_least`, and does not stand before `from`.
    pub(super) fn any_may_start(
        &mut self,
        state: &mut ClusterState,
        from: Spot,
        at_least: Span,
        now: Time,
    ) -> bool {
        for index in (0..self.left).rev() {
            let own = &mut self.all[index];
            while let Some(longest) = own.longest.filter(|&longest| longest >= at_least)
                && let Some(first) = state.waiting.catch_up(own.first, from)
                && let Some(spot) = state.waiting.find_like(first, &(at_least..=longest))
            {
                let entry = &state.waiting[spot];
                let demand = state.classes.demand(entry.need);
                if state.plan.lets_start(snapshot!(state, now), demand, entry.duration) {
                    return true;
                }
                own.longest = entry.duration.just_under();
            }
            self.left -= usize::from(at_least.is_zero());
        }
        false
    }

    /// How long a job like the one at `spot` may be, if it is to be worth trying now.
    #[inline]
    pub(super) fn prospect(&self, state: &mut ClusterState, spot: Spot, now: Time) -> Option<Span> {
        let entry = &state.waiting[spot];
        if entry.is_part {
            return self.all.iter().any(|own| own.first == spot).then_some(Span::FOR_EVER);
        }
        state.classes.has_room(entry.need, &state.nodes).then_some(())?;
        state.plan.window(snapshot!(state, now), state.classes.demand(entry.need), entry.duration)
    }
}

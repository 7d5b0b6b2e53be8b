//! The site's own jobs that its guests keep from starting.

use super::preemption::Victim;
use super::starting::{self, When};
use super::state::{ClusterState, snapshot};
use crate::model::{Discipline, JobId, Time};
use crate::queue::backfill::Plan;
use crate::queue::decisions::{Claimants, Decisions, MOST_CLAIMANTS, Stop};
use crate::queue::limits::Hold;
use crate::queue::nodes::Constraints;
use crate::queue::order::Entry;

/// Plans the site's own jobs as if there were no guests. A job that something else holds is passed over,
/// the first of each partition gets a reservation, and the others may backfill if the discipline lets them.
pub(super) fn claimants(
    state: &mut ClusterState,
    discipline: Discipline,
    who: Claimants<'_>,
    now: Time,
) -> Vec<JobId> {
    let is_guest = |&slot: &u32| !(who.is_own)(state.records[slot as usize].job);
    let guests: Vec<u32> = state.nodes.ends().iter().map(|own| own.1).filter(is_guest).collect();
    let is_free = |entry: &&Entry| {
        (who.is_own)(entry.job)
            && (!state.is_held(entry, now)
                || holders_of_seats(state, entry, &guests, now).is_some())
    };
    let mut waiting: Vec<Entry> = state.seen_entries().filter(is_free).copied().collect();
    waiting.truncate(
        waiting.iter().rposition(|entry| (who.is_due)(entry.job)).map_or(0, |last| last + 1),
    );
    if waiting.is_empty() {
        return Vec::new();
    }
    without(state, &guests, |state, plan| {
        let may_pass = matches!(discipline, Discipline::Easy | Discipline::Slurm);
        let mut has_first = vec![false; state.classes.partitions().len()];
        let (mut constraints, mut found) = (Constraints::default(), Vec::new());
        for entry in waiting {
            let partition = state.classes.get(entry.class).place.partition.unwrap_or(0);
            let is_first = !std::mem::replace(&mut has_first[partition], true);
            let demand = (is_first || may_pass) && state.classes.has_room(entry.need, &state.nodes);
            if demand
                && (who.is_due)(entry.job)
                && lets_start(state, plan, &entry, &mut constraints, now)
            {
                found.push(entry.job);
            }
            if found.len() == MOST_CLAIMANTS {
                break;
            }
            if is_first {
                starting::constrain(state, entry.class, When::Later, &mut constraints);
                let demand = state.classes.demand(entry.need).under(&constraints);
                plan.reserve(
                    snapshot!(state, now),
                    entry.job,
                    demand,
                    (entry.duration, Time::NEVER),
                    false,
                );
            }
        }
        found
    })
}

/// Stops the first of `victims` that hold the seats of a license which a job lacks, if it can then start
/// at the cost of the others. Gives whether it did.
pub(super) fn free_seats(
    state: &mut ClusterState,
    entry: &Entry,
    victims: &mut Vec<Victim>,
    now: Time,
    decisions: &mut Decisions,
) -> bool {
    let slots: Vec<u32> = victims.iter().map(|victim| victim.slot).collect();
    let Some(holders) = holders_of_seats(state, entry, &slots, now) else { return false };
    let has_room = without(state, &slots, |state, plan| {
        lets_start(state, plan, entry, &mut Constraints::default(), now)
    });
    if has_room {
        holders.iter().for_each(|&slot| state.stop(slot, Stop::Requeue, now, decisions));
        victims.retain(|victim| !holders.contains(&victim.slot));
    }
    has_room
}

/// If only licenses hold a job, the first of the running jobs in `slots` whose seats would be enough.
fn holders_of_seats(
    state: &ClusterState,
    entry: &Entry,
    slots: &[u32],
    now: Time,
) -> Option<Vec<u32>> {
    let claim_of = |slot: u32| &state.classes.get(state.records[slot as usize].class).claim;
    let claim = &state.classes.get(entry.class).claim;
    let is_otherwise_free =
        matches!(state.counters.hold(claim, entry.duration), Some(Hold::License(_)))
            && state.records[entry.slot as usize].eligible <= now
            && state.reservation_of(entry, now).is_none();
    is_otherwise_free.then(|| {
        state.counters.holders_to_stop(claim, slots.iter().map(|&slot| (slot, claim_of(slot))))
    })?
}

fn lets_start(
    state: &ClusterState,
    plan: &mut Plan,
    entry: &Entry,
    constraints: &mut Constraints,
    now: Time,
) -> bool {
    starting::constrain(state, entry.class, When::Now(None), constraints);
    plan.lets_start(
        snapshot!(state, now),
        state.classes.demand(entry.need).under(constraints),
        entry.duration,
    )
}

/// Looks at the site with some running jobs taken off their nodes, and a plan that has no reservations.
fn without<R>(
    state: &mut ClusterState,
    slots: &[u32],
    look: impl FnOnce(&mut ClusterState, &mut Plan) -> R,
) -> R {
    let holdings: Vec<_> = slots.iter().map(|&slot| state.vacate(slot)).collect();
    let mut plan = Plan::new(&state.classes.layout, state.slurm.as_ref());
    let result = look(state, &mut plan);
    slots.iter().zip(holdings).for_each(|(&slot, holding)| state.occupy(slot, holding));
    result
}

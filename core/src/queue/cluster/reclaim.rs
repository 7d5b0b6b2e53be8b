//! The site's own jobs that its guests keep from starting.

use super::starting::{self, When};
use super::state::{ClusterState, snapshot};
use crate::model::{Discipline, JobId, Time};
use crate::queue::backfill::Plan;
use crate::queue::decisions::{Claimants, MOST_CLAIMANTS};
use crate::queue::nodes::Constraints;
use crate::queue::order::{Entry, Spot, Walk};

/// Plans the site's own jobs as if there were no guests. A job that something else holds is passed over,
/// the first of each partition gets a reservation, and the others may backfill if the discipline lets them.
pub(super) fn claimants(
    state: &mut ClusterState,
    discipline: Discipline,
    who: Claimants<'_>,
    now: Time,
) -> Vec<JobId> {
    let mut walk = Walk::default();
    let mut own = std::iter::from_fn(|| next_own(state, &mut walk, who));
    if !own.any(|spot| (who.is_due)(state.waiting[spot].job)) {
        return Vec::new();
    }
    let is_guest = |&slot: &u32| !(who.is_own)(state.records[slot as usize].job);
    let guests: Vec<u32> = state.nodes.ends().iter().map(|own| own.1).filter(is_guest).collect();
    without(state, &guests, |state, plan| {
        let may_pass = matches!(discipline, Discipline::Easy | Discipline::Slurm);
        let mut has_first = vec![false; state.classes.partitions().len()];
        let (mut constraints, mut found) = (Constraints::default(), Vec::new());
        if !state.any_with_room(now, |_, _| true) {
            return found;
        }
        walk.restart();
        while let Some(spot) = next_own(state, &mut walk, who) {
            let entry = state.waiting[spot];
            if state.is_held(&entry, now) {
                walk.skip_longer(state.longest_unheld(spot, now));
                continue;
            }
            let partition = state.classes.get(entry.class).place.partition.unwrap_or(0);
            let is_first = !std::mem::replace(&mut has_first[partition], true);
            let mut longest = None;
            if (is_first || may_pass) && state.classes.has_room(entry.need, &state.nodes) {
                let demand = state.classes.demand(entry.need);
                longest = plan.window(snapshot!(state, now), demand, entry.duration);
            }
            if longest >= Some(entry.duration)
                && (who.is_due)(entry.job)
                && lets_start(state, plan, &entry, &mut constraints, now)
            {
                found.push(entry.job);
            }
            // Under Slurm's passes the jobs of one line have several needs.
            if state.slurm.is_none() {
                walk.skip_longer(longest);
            }
            if found.len() == MOST_CLAIMANTS {
                break;
            }
            if is_first {
                starting::constrain(state, entry.class, When::Later, &mut constraints);
                let demand = state.classes.demand(entry.need).under(&constraints);
                if plan
                    .earliest(snapshot!(state, now), demand, entry.duration, Time::NEVER)
                    .is_some()
                {
                    plan.book(snapshot!(state, now), entry.job, demand, false);
                }
            }
        }
        found
    })
}

/// The first place of the next of the site's own jobs that the last pass left waiting.
fn next_own(state: &ClusterState, walk: &mut Walk, who: Claimants<'_>) -> Option<Spot> {
    loop {
        let spot = walk.next(&state.waiting)?;
        let entry = &state.waiting[spot];
        let record = &state.records[entry.slot as usize];
        if state.guests_stand_last && state.classes.get(entry.class).is_guest {
            return None;
        } else if state.is_capped(entry.class) {
            walk.skip_longer(None);
        } else if record.is_seen && record.class == entry.class && (who.is_own)(entry.job) {
            return Some(spot);
        }
    }
}

/// The running jobs among `slots` that must go if a job is to start, where more than room may be in its way:
/// a limit, a license or whose jobs are on a node. It takes the first that will do, and none that is needless.
pub(super) fn in_the_way(
    state: &mut ClusterState,
    entry: &Entry,
    slots: &[u32],
    now: Time,
) -> Option<Vec<u32>> {
    let has_cap = state.classes.get(entry.class).max_cores.is_some();
    let is_about_room = !(entry.is_conditional || has_cap || state.tenancy.counts_users());
    let mut is_enough = |needed: &[u32], first: usize| {
        without(state, &[needed, &slots[..first]].concat(), |state, plan| {
            let mut constraints = Constraints::default();
            starting::constrain(state, entry.class, When::Now(None), &mut constraints);
            let demand = state.classes.demand(entry.need).under(&constraints);
            !state.is_held(entry, now)
                && plan
                    .place(snapshot!(state, now), demand, entry.duration)
                    .is_some_and(|holding| starting::hold_on(state, entry, &holding).is_none())
        })
    };
    let (mut needed, mut enough) = (Vec::new(), slots.len());
    if is_about_room || !is_enough(&needed, enough) {
        return None;
    }
    // The last job of the shortest run that is enough is needed. The search goes on among those before it.
    while !is_enough(&needed, 0) {
        let mut too_few = 0;
        while too_few + 1 < enough {
            let middle = too_few.midpoint(enough);
            *(if is_enough(&needed, middle) { &mut enough } else { &mut too_few }) = middle;
        }
        enough -= 1;
        needed.push(slots[enough]);
    }
    Some(needed)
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

/// Looks at the site as if some running jobs were not there, with a plan that has no reservations.
fn without<R>(
    state: &mut ClusterState,
    slots: &[u32],
    look: impl FnOnce(&mut ClusterState, &mut Plan) -> R,
) -> R {
    if slots.is_empty() {
        return state.with_spare_plan(look);
    }
    let counts = (state.counters.clone(), state.tenancy.clone());
    let holdings = state.take_off(slots);
    let result = state.with_spare_plan(look);
    slots.iter().zip(holdings).for_each(|(&slot, holding)| state.occupy(slot, holding));
    (state.counters, state.tenancy) = counts;
    result
}

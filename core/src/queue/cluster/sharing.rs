//! Jobs that hold fewer cores than they were given: those that are suspended, and those that oversubscribe.
//!
//! Such a job takes its cores back as they come free, before any other job can. So a core that any job
//! counts on is never given to a third.

use fixedbitset::FixedBitSet;

use super::starting::{self, Outcome};
use super::state::ClusterState;
use crate::model::Time;
use crate::model::room::Room;
use crate::queue::decisions::Decisions;
use crate::queue::nodes::{Constraints, Holding, NodeCounts};
use crate::queue::order::Spot;

/// Starts the job at `spot` on cores that other jobs of its partition hold, if they may have one more.
#[cold]
pub(super) fn oversubscribe(
    state: &mut ClusterState,
    (spot, open): (Spot, Option<&FixedBitSet>),
    constraints: &mut Constraints,
    now: Time,
    decisions: &mut Decisions,
) -> Outcome {
    let entry = state.waiting[spot];
    let (class, nodes) = (state.classes.get(entry.class), &state.nodes);
    let mut lacking = NodeCounts::default();
    for &slot in &state.short_of_cores {
        let record = &state.records[slot as usize];
        let other = state.classes.get(record.class);
        if other.jobs_per_core > 1 && other.place.partition == class.place.partition {
            for (given, held) in record.run().given.iter().flatten().zip(nodes.holding(slot)) {
                lacking.add(given.0, given.1.cores - held.1.cores);
            }
        }
    }
    starting::constrain_now(state, &entry, open, now, constraints);
    let demand = state.classes.demand(entry.need).under(constraints);
    let is_open = |&node: &usize| {
        nodes.lost_cores(node) == 0 && state.calendar.reserved_from(node) >= now + entry.duration
    };
    let room = |node: usize| {
        let given = state.tenancy.cores_of_partition(class, node);
        let cores = given - lacking.get(node as u32) + nodes.free(node).cores;
        let shares = cores.saturating_mul(class.jobs_per_core).saturating_sub(given);
        (node, Room { cores: cores.min(shares), ..nodes.free(node) })
    };
    let holding = nodes.spread(demand, demand.allowed.ones().filter(is_open).map(room));
    starting::start_on(state, spot, holding, now, decisions)
}

/// The same holding with no cores.
pub(super) fn without_cores(holding: &Holding) -> Holding {
    holding.iter().map(|&(node, part)| (node, Room { cores: 0, ..part })).collect()
}

/// Takes a running job's cores away, for another job that is planned to end at `until`.
pub(super) fn suspend(
    state: &mut ClusterState,
    slot: u32,
    (now, until): (Time, Time),
    decisions: &mut Decisions,
) {
    let holding = state.vacate(slot);
    let record = &mut state.records[slot as usize];
    let (job, run) = (record.job, record.run_mut());
    let was_running = run.suspended.is_none();
    if was_running {
        run.suspended_at = now;
    }
    let (left, expected_left) =
        *run.suspended.get_or_insert((run.end - now, run.expected_end - now));
    (run.end, run.expected_end) =
        (run.end.max(until + left), run.expected_end.max(until + expected_left));
    let kept = without_cores(&holding);
    if run.given.is_none() {
        run.given = Some(holding);
        state.short_of_cores.push(slot);
    }
    state.occupy(slot, kept);
    if was_running {
        decisions.suspended.push(job);
        state.tell_policy(slot, |policy, job| policy.on_suspended(job, now));
    }
}

/// Gives the cores that are free to the jobs that lack them: first to those that run, and then to the last
/// that was suspended, since the others may wait for that one.
#[inline]
pub(super) fn give_back(state: &mut ClusterState) {
    if state.short_of_cores.is_empty() {
        return;
    }
    let is_suspended = |&slot: &u32| state.records[slot as usize].run().suspended.is_some();
    let (suspended, running): (Vec<u32>, Vec<u32>) =
        state.short_of_cores.iter().copied().partition(is_suspended);
    for &slot in &suspended {
        let holding = state.vacate(slot);
        state.occupy(slot, without_cores(&holding));
    }
    for slot in running.into_iter().chain(suspended.into_iter().rev()) {
        state.vacate(slot);
        let mut holding = state.records[slot as usize].run().given.clone().unwrap_or_default();
        // A drain lets the jobs on its nodes finish.
        holding.iter_mut().for_each(|(node, part)| {
            part.cores = part.cores.min(state.nodes.unheld(*node as usize).cores)
        });
        state.occupy(slot, holding);
    }
}

/// Lets the suspended jobs go on that have all their cores again.
#[inline]
pub(super) fn resume(state: &mut ClusterState, now: Time, decisions: &mut Decisions) {
    give_back(state);
    for slot in std::mem::take(&mut state.short_of_cores) {
        let record = &mut state.records[slot as usize];
        let (job, run) = (record.job, record.run_mut());
        if run.given.take_if(|given| given == state.nodes.holding(slot)).is_none() {
            state.short_of_cores.push(slot);
        } else if let Some((left, expected_left)) = run.suspended.take() {
            run.paused += now - run.suspended_at;
            state.retime(slot, (now + left, now + expected_left));
            decisions.resumed.push(job);
            state.tell_policy(slot, |policy, job| policy.on_resumed(job, now));
        }
    }
}

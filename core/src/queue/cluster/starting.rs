//! Trying to start one waiting job, under all that narrows its choice of nodes.

use fixedbitset::FixedBitSet;

use super::state::{ClusterState, snapshot};
use crate::model::room::Room;
use crate::model::{Bytes, Cores, Span, Time};
use crate::queue::allocator::FreeNode;
use crate::queue::calendar::Period;
use crate::queue::decisions::Decisions;
use crate::queue::limits::Hold;
use crate::queue::nodes::selection::{self, Offer};
use crate::queue::nodes::{Constraints, Demand, Holding};
use crate::queue::order::{Entry, Spot};

/// What came of trying to start a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Started,
    /// There is room, but a limit holds it off those nodes.
    Held,
    NoRoom,
}

/// When a job is to get its nodes.
#[derive(Clone, Copy)]
pub(super) enum When<'a> {
    /// On these nodes, or on any.
    Now(Option<&'a FixedBitSet>),
    /// In a reservation of this pass.
    Later,
    /// On an idle site.
    Ever,
}

/// Works out what narrows a job's choice of nodes.
#[inline]
pub(super) fn constrain(state: &ClusterState, class: u32, when: When<'_>, out: &mut Constraints) {
    let (class, nodes) = (state.classes.get(class), &state.nodes);
    let open = if let When::Now(open) = when { open } else { None };
    out.is_narrowed = open.is_some() || state.tenancy.counts_users() && !matches!(when, When::Ever);
    if out.is_narrowed {
        out.allowed.clone_from(state.classes.demand(class.need).allowed);
        open.inspect(|open| out.allowed.intersect_with(open));
        state.tenancy.close(class, nodes, &mut out.allowed);
    }
    out.required.clone_from(&class.required);
    out.preferred.clear();
    if !class.claim.is_empty() {
        out.preferred.extend(state.counters.counted_nodes(&class.claim));
        out.preferred.sort_unstable();
    }
    out.caps.clear();
    out.ranks.clear();
    if let Some(most) = class.max_cores {
        out.caps.extend((0..nodes.count()).map(|node| {
            let is_now = matches!(when, When::Now(_));
            let used = if is_now { state.tenancy.cores_of_partition(class, node) } else { 0 };
            Room {
                cores: nodes.whole_cores_within(node, most.saturating_sub(used)),
                ..Room::ENDLESS
            }
        }));
    }
}

/// The same for a job that would start now. One that is predicted to end before a reservation of the calendar
/// must still keep out of it if its time limit does not.
#[inline]
pub(super) fn constrain_now(
    state: &ClusterState,
    entry: &Entry,
    open: Option<&FixedBitSet>,
    now: Time,
    out: &mut Constraints,
) {
    constrain(state, entry.class, When::Now(open), out);
    if !state.has_predictions || state.reservation_of(entry, now).is_some() {
        return;
    }
    for period in reservations_past_prediction(state, entry, now) {
        out.caps.resize(state.nodes.count(), Room::ENDLESS);
        for node in period.nodes.ones() {
            let cores = &mut out.caps[node].cores;
            *cores = state.nodes.free(node).cores.min(*cores).saturating_sub(period.cores);
        }
    }
}

/// The same for a job that gets a reservation. Gives how long that must be.
#[inline]
pub(super) fn constrain_later(
    state: &ClusterState,
    entry: &Entry,
    now: Time,
    out: &mut Constraints,
) -> Span {
    constrain(state, entry.class, When::Later, out);
    let is_near_calendar =
        state.has_predictions && reservations_past_prediction(state, entry, now).next().is_some();
    if is_near_calendar { state.time_limit(entry) } else { entry.duration }
}

/// The reservations that begin after a job's predicted end and before its time limit, were it to start now.
fn reservations_past_prediction<'a>(
    state: &'a ClusterState,
    entry: &Entry,
    now: Time,
) -> impl Iterator<Item = &'a Period> + use<'a> {
    let predicted = now + entry.duration;
    let reached = state.calendar.reservations_between(predicted, now + state.time_limit(entry));
    reached.filter(move |period| period.start >= predicted)
}

/// Has the site's allocator rank the nodes that have room for a job, if it has one.
#[inline]
fn allocate(state: &mut ClusterState, entry: &Entry, now: Time, constraints: &mut Constraints) {
    if !state.policies.allocator.is_filled() || !state.classes.layout.has_nodes() {
        return;
    }
    let ClusterState { nodes, classes, records, world, policies, .. } = state;
    let demand = classes.demand(entry.need).under(constraints);
    let has_room = |&node: &usize| demand.shape.gain(nodes.free(node), nodes.all(node)) > 0;
    let free_node = |index: usize| {
        let (node, free) = (&classes.layout.cluster.nodes[index], nodes.free(index));
        let memory = node.memory.map(|_| Bytes(free.memory));
        FreeNode { index, node, cores: Cores(free.cores), gpus: free.gpus.total(), memory }
    };
    let free: Vec<FreeNode<'_>> = nodes.likely(demand).filter(has_room).map(free_node).collect();
    let job = records[entry.slot as usize].view(world, classes, entry.class);
    constraints.ranks.resize(nodes.count(), f64::INFINITY);
    for (node, rank) in free.iter().zip(policies.allocator.rank_all(job, &free, now)) {
        // Adding zero makes the two zeros one.
        constraints.ranks[node.index] = rank + 0.0;
    }
}

/// The nodes that a job gets now, if the plan leaves room for it.
#[inline]
fn place(
    state: &mut ClusterState,
    entry: &Entry,
    now: Time,
    constraints: &mut Constraints,
) -> Option<Holding> {
    if state.policies.allocator.is_filled() {
        let demand = state.classes.demand(entry.need).under(constraints);
        state.plan.lets_start(snapshot!(state, now), demand, entry.duration).then_some(())?;
        allocate(state, entry, now, constraints);
    }
    let demand = state.classes.demand(entry.need).under(constraints);
    state.plan.place(snapshot!(state, now), demand, entry.duration)
}

/// Starts the job at `spot`, if the plan leaves room for it on the `open` nodes.
#[inline]
pub(super) fn start(
    state: &mut ClusterState,
    (spot, open): (Spot, Option<&FixedBitSet>),
    constraints: &mut Constraints,
    now: Time,
    decisions: &mut Decisions,
) -> Outcome {
    let entry = state.waiting[spot];
    if entry.is_part {
        let outcome = start_together(state, (&entry, open), constraints, now, decisions);
        // Parts that not even an idle site can hold together go one by one.
        if outcome == Outcome::Started || !state.nodes.ends().is_empty() {
            return outcome;
        }
    }
    constrain_now(state, &entry, open, now, constraints);
    let holding = place(state, &entry, now, constraints);
    start_on(state, spot, holding, now, decisions)
}

/// Starts the job at `spot` on the nodes that were found for it, unless a limit forbids those.
#[inline]
pub(super) fn start_on(
    state: &mut ClusterState,
    spot: Spot,
    holding: Option<Holding>,
    now: Time,
    decisions: &mut Decisions,
) -> Outcome {
    let Some(holding) = holding else { return Outcome::NoRoom };
    if hold_on(state, &state.waiting[spot], &holding).is_some() {
        return Outcome::Held;
    }
    state.start(spot, holding, now, decisions);
    Outcome::Started
}

/// The limit that a job would pass on these nodes.
#[inline]
pub(super) fn hold_on<'a>(
    state: &'a ClusterState,
    entry: &Entry,
    holding: &Holding,
) -> Option<Hold<'a>> {
    let claim = &entry.is_conditional.then(|| state.classes.get(entry.class))?.claim;
    state.counters.hold_on(
        claim,
        (&state.resources(entry.class, holding), holding),
        state.time_limit(entry),
    )
}

/// Starts all the waiting parts of a heterogeneous job, or none.
#[cold]
fn start_together(
    state: &mut ClusterState,
    (entry, open): (&Entry, Option<&FixedBitSet>),
    constraints: &mut Constraints,
    now: Time,
    decisions: &mut Decisions,
) -> Outcome {
    let whole = state.request(entry.slot).heterogeneous;
    let is_part = |(_, other): &(Spot, &Entry)| {
        let is_first_place = state.records[other.slot as usize].class == other.class;
        other.is_part
            && !other.is_gone
            && is_first_place
            && state.request(other.slot).heterogeneous == whole
    };
    let parts = state.waiting.loose().filter(is_part);
    let parts: Vec<(Spot, Entry)> = parts.map(|(spot, part)| (spot, *part)).collect();
    let mut left: Vec<Room> = (0..state.nodes.count()).map(|node| state.nodes.free(node)).collect();
    let mut holdings = Vec::new();
    for (_, part) in &parts {
        if state.is_held(part, now) {
            return Outcome::Held;
        }
        constrain_now(state, part, open, now, constraints);
        constraints.caps.resize(left.len(), Room::ENDLESS);
        constraints.caps.iter_mut().zip(&left).for_each(|(cap, left)| *cap = cap.least(*left));
        let Some(holding) = place(state, part, now, constraints) else {
            return Outcome::NoRoom;
        };
        holding
            .iter()
            .for_each(|&(node, room)| left[node as usize] = left[node as usize].minus(room));
        holdings.push(holding);
    }
    let mut outcome = Outcome::Held;
    for ((spot, part), holding) in parts.into_iter().zip(holdings) {
        // The parts before it may have filled a limit.
        if !state.is_held(&part, now)
            && start_on(state, spot, Some(holding), now, decisions) == Outcome::Started
        {
            outcome = Outcome::Started;
        }
    }
    outcome
}

/// Starts a job on the nodes of its own reservation, if it has one that has begun and there is room.
pub(super) fn start_in_reservation(
    state: &mut ClusterState,
    spot: Spot,
    constraints: &mut Constraints,
    now: Time,
    decisions: &mut Decisions,
) {
    let entry = &{ state.waiting[spot] };
    let begun = state.reservation_of(entry, now).filter(|own| own.start <= now);
    let Some(reservation) = begun.filter(|_| !state.is_barred(entry, now)) else { return };
    constrain(state, entry.class, When::Now(Some(&reservation.nodes)), constraints);
    allocate(state, entry, now, constraints);
    let holding = on_free_nodes(state, state.classes.demand(entry.need).under(constraints));
    start_on(state, spot, holding, now, decisions);
}

/// The nodes that a job would get now, if nothing were reserved.
pub(super) fn on_free_nodes(state: &ClusterState, demand: Demand<'_>) -> Option<Holding> {
    let nodes = &state.nodes;
    let offers = nodes
        .likely(demand)
        .filter_map(|node| Offer::new(nodes, demand.shape, node, nodes.free(node)));
    selection::choose(nodes, demand, &offers.collect::<Vec<_>>())
}

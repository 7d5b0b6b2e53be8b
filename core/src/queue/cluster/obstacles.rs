//! What stands in the way of a job that the last pass left waiting.

use super::starting::{self, When};
use super::state::{ClusterState, snapshot};
use crate::model::accounting::Scope;
use crate::model::{Cause, Job, Span, Time};
use crate::queue::backfill::Plan;
use crate::queue::decisions::Waiter;
use crate::queue::limits::Hold;
use crate::queue::nodes::Constraints;

#[derive(Debug, Clone, Copy)]
pub(super) enum Obstacle<'a> {
    /// The delay that follows a requeueing.
    Delay,
    Hold(Hold<'a>),
    /// It runs in a reservation, which has not begun or has no room.
    OwnReservation {
        has_begun: bool,
    },
    /// It would have room if no node were down.
    Outage,
    NoRoom,
    /// It has room, but would run into a reservation of the site.
    Reservation,
    /// It has room, and other jobs stand before it.
    Others,
}

impl Obstacle<'_> {
    pub(super) fn cause(self) -> Cause {
        match self {
            Self::Delay | Self::OwnReservation { has_begun: false } => Cause::Held,
            Self::Hold(Hold::Limit(bound)) if bound.scope == Scope::Guests => Cause::Sharing,
            Self::Hold(_) => Cause::Limit,
            Self::Outage | Self::Reservation => Cause::Outage,
            Self::NoRoom | Self::OwnReservation { has_begun: true } => Cause::Capacity,
            Self::Others => Cause::Order,
        }
    }
}

pub(super) fn waiter(state: &mut ClusterState, job: Job<'_>, now: Time) -> Waiter {
    let classes = state.classes_of(job);
    let record = &state.records[state.slot(job.id()).expect("the job is in the queue") as usize];
    let is_timed = !state.cluster().reservations.is_empty() || state.counters.counts_minutes();
    Waiter {
        classes,
        time_limit: if is_timed { record.limit } else { Span::ZERO },
        eligible: if record.eligible > now { record.eligible } else { Time::ZERO },
        ..Waiter::default()
    }
}

/// The class in which such a job is nearest to its start, and what stops it there.
pub(super) fn nearest<'a>(
    state: &'a mut ClusterState,
    waiter: &Waiter,
    now: Time,
) -> (u32, Obstacle<'a>) {
    let mut has_room = waiter.classes.clone();
    has_room.retain(|class| state.classes.has_room(state.classes.get(*class).need, &state.nodes));
    let state = &*state;
    let of = |&class| (class, obstacle(state, waiter, (class, has_room.contains(&class)), now));
    let nearness =
        |own: &(u32, Obstacle<'_>)| Some(own.1.cause()).filter(|&own| own != Cause::Sharing);
    waiter.classes.iter().rev().map(of).max_by_key(nearness).expect("a waiting job has a class")
}

fn obstacle<'a>(
    state: &'a ClusterState,
    &Waiter { time_limit, eligible, .. }: &Waiter,
    (index, has_room): (u32, bool),
    now: Time,
) -> Obstacle<'a> {
    let (class, nodes) = (state.classes.get(index), &state.nodes);
    if eligible > now {
        return Obstacle::Delay;
    }
    if let Some(hold) = state.counters.hold(&class.claim, time_limit) {
        return Obstacle::Hold(hold);
    }
    if let Some(own) = class.reservation.and_then(|own| state.calendar.next_time_of(own, now)) {
        return Obstacle::OwnReservation { has_begun: own.start <= now };
    }
    if !has_room && !nodes.has_outage() {
        return Obstacle::NoRoom;
    }
    let mut constraints = Constraints::default();
    starting::constrain(state, index, When::Now(None), &mut constraints);
    let demand = state.classes.demand(class.need).under(&constraints);
    let Some(holding) = starting::on_free_nodes(state, demand) else {
        let if_up = demand.allowed.ones().map(|node| (node, nodes.unheld(node)));
        let is_down = nodes.has_outage() && nodes.spread(demand, if_up).is_some();
        return if is_down { Obstacle::Outage } else { Obstacle::NoRoom };
    };
    if !class.claim.is_empty() {
        let held = (&state.resources(index, &holding), &holding);
        if let Some(hold) = state.counters.hold_on(&class.claim, held, time_limit) {
            return Obstacle::Hold(hold);
        }
    }
    let mut ahead =
        state.calendar.reservations_between(now, now + time_limit + Span::from_micros(1));
    let plan = || Plan::new(&state.classes.layout, state.slurm.as_ref());
    if ahead.next().is_some() && !plan().lets_start(snapshot!(state, now), demand, time_limit) {
        return Obstacle::Reservation;
    }
    Obstacle::Others
}

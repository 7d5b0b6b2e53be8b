//! Taking running jobs' places for a job that may preempt them.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::sharing;
use super::starting::{self, Outcome};
use super::state::{ClusterState, snapshot};
use crate::model::room::Room;
use crate::model::{Cluster, JobId, PreemptMode, Preemption, Span, Time};
use crate::queue::decisions::{Decisions, Stop};
use crate::queue::nodes::{Constraints, Holding};
use crate::queue::order::{Place, Spot};

/// A running job that another may preempt, and what would become of it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Victim {
    pub(super) slot: u32,
    /// None if it would be suspended.
    pub(super) stop: Option<Stop>,
    pub(super) grace: Span,
}

/// The victims whose grace time has begun: when each must go, and how.
pub(super) type Signalled = Vec<(Time, JobId, Stop)>;

/// A running job's importance, mode and grace time, if a job at `own` may preempt one at `other`.
fn terms(cluster: &Cluster, own: &Place, other: &Place) -> Option<(u32, PreemptMode, Span)> {
    match cluster.preemption {
        Preemption::None => None,
        Preemption::Qos => {
            let (own, other) = (&cluster.qos[own.qos?], &cluster.qos[other.qos?]);
            own.preempts.contains(&other.name).then_some((
                other.priority,
                other.preempt_mode,
                other.grace_time,
            ))
        }
        Preemption::Partition => {
            let (own, other) =
                (&cluster.partitions[own.partition?], &cluster.partitions[other.partition?]);
            (own.tier > other.tier).then_some((other.tier, other.preempt_mode, other.grace_time))
        }
    }
}

/// The running jobs that the job at `spot` may preempt, in the order in which they would go. None has
/// started in this instant. It sets an alarm for the first that is still exempt.
pub(super) fn victims(state: &mut ClusterState, spot: Spot, now: Time) -> Vec<Victim> {
    let (cluster, mut exempt_until) = (state.cluster(), Time::NEVER);
    let own = &state.classes.get(state.waiting[spot].class).place;
    let victim = |&(_, slot): &(Time, u32)| {
        let record = &state.records[slot as usize];
        let (run, class) = (record.run(), state.classes.get(record.class));
        let (importance, mode, grace) =
            terms(cluster, own, &class.place).filter(|_| run.start < now)?;
        let stop = match mode {
            PreemptMode::Off => return None,
            PreemptMode::Suspend if !class.is_guest => None,
            PreemptMode::Requeue | PreemptMode::Suspend if !state.request(slot).no_requeue => {
                Some(Stop::Requeue)
            }
            _ => Some(Stop::Cancel),
        };
        let exempt = class.place.qos.and_then(|qos| cluster.qos[qos].preempt_exempt_time);
        let safe_until = run.start + exempt.unwrap_or(cluster.preempt_exempt_time);
        if stop.is_some() && now < safe_until {
            exempt_until = exempt_until.min(safe_until);
            return None;
        }
        // Those that are going already, or have stopped already, cost nothing more.
        let is_spent = run.is_signalled || run.suspended.is_some();
        let order = match cluster.preempt_youngest_first {
            true => (0, 0, Reverse(run.start)),
            false => (importance, state.nodes.holding(slot).len(), Reverse(Time::ZERO)),
        };
        Some(((!is_spent, order, record.job), Victim { slot, stop, grace }))
    };
    let mut victims: Vec<_> = state.nodes.ends().iter().filter_map(victim).collect();
    victims.sort_unstable_by_key(|victim| victim.0);
    state.alarms.extend((exempt_until < Time::NEVER).then_some(exempt_until));
    victims.into_iter().map(|(_, victim)| victim).collect()
}

/// The running jobs that the queue order ranks behind the job at `spot`, the last first. None has started in
/// this instant, and none stands before that job by its tier.
pub(super) fn outranked(state: &mut ClusterState, spot: Spot, now: Time) -> Vec<Victim> {
    let entry = state.waiting[spot];
    let ClusterState { nodes, records, classes, world, policies, .. } = state;
    let victim = |&(_, slot): &(Time, u32)| {
        let record = &records[slot as usize];
        let job = record.view(world, classes, record.class);
        let is_exposed = record.run().start < now
            && classes.get(record.class).precedence <= entry.precedence
            && !job.request().no_requeue;
        let rank =
            is_exposed.then(|| policies.order.rank(job, now)).filter(|&rank| rank > entry.rank)?;
        Some((rank, record.job, slot))
    };
    let mut victims: Vec<_> = nodes.ends().iter().filter_map(victim).collect();
    victims.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    victims
        .into_iter()
        .map(|(.., slot)| Victim { slot, stop: Some(Stop::Requeue), grace: Span::ZERO })
        .collect()
}

/// Starts the job at `spot` on the `open` nodes, if stopping some of `victims` makes room. The first go
/// first, and none is stopped in vain. If some have a grace time, that begins, and the job finds no room yet.
pub(super) fn start_by_evicting(
    state: &mut ClusterState,
    (spot, open): (Spot, Option<&FixedBitSet>),
    (victims, signalled): (&[Victim], &mut Signalled),
    now: Time,
    decisions: &mut Decisions,
) -> Outcome {
    let (entry, mut constraints) = (state.waiting[spot], Constraints::default());
    starting::constrain_now(state, &entry, open, now, &mut constraints);
    if !state.short_of_cores.is_empty() || victims.iter().any(|victim| victim.stop.is_none()) {
        // A node whose cores are all free may still lack the memory that a suspended job keeps.
        constraints.caps.resize(state.nodes.count(), Room::ENDLESS);
    }
    let place = |state: &mut ClusterState| {
        state.plan.forget_running();
        let demand = state.classes.demand(entry.need).under(&constraints);
        state.plan.place(snapshot!(state, now), demand, entry.duration)
    };
    let (mut lifted, mut holding) = (Vec::new(), place(state));
    for &victim in victims {
        let allowed = state.classes.demand(entry.need).under(&constraints).allowed;
        if holding.is_none() && state.nodes.holds_any(victim.slot, allowed) {
            lifted.push((victim, lift(state, victim)));
            holding = place(state);
        }
    }
    // A later victim may have made an earlier one needless.
    let mut needed = Vec::new();
    for (victim, held) in lifted.into_iter().rev() {
        put_back(state, victim, held);
        match holding.as_ref().map(|_| place(state)) {
            Some(None) => needed.push((victim, lift(state, victim))),
            Some(other) => holding = other,
            None => {}
        }
    }
    let needed: Vec<Victim> =
        needed.into_iter().map(|(victim, held)| put_back(state, victim, held)).collect();
    state.plan.forget_running();
    let Some(holding) = holding else { return Outcome::NoRoom };
    if starting::hold_on(state, &entry, &holding).is_some() {
        return Outcome::Held;
    }
    let must_wait = needed.iter().any(|victim| victim.stop.is_some() && !victim.grace.is_zero());
    for Victim { slot, stop, grace } in needed {
        match stop {
            Some(why) if grace.is_zero() => state.stop(slot, why, now, decisions),
            Some(why) => signal(state, slot, (now + grace, why), signalled),
            None if must_wait => {}
            None => sharing::suspend(state, slot, (now, now + entry.duration), decisions),
        }
    }
    if !must_wait {
        state.start(spot, holding, now, decisions);
    }
    sharing::give_back(state);
    state.plan.forget_running();
    if must_wait { Outcome::NoRoom } else { Outcome::Started }
}

/// Takes off its nodes what a victim would give up, and gives all that it held.
fn lift(state: &mut ClusterState, victim: Victim) -> Holding {
    let held = state.vacate(victim.slot);
    if victim.stop.is_none() {
        state.occupy(victim.slot, sharing::without_cores(&held));
    }
    held
}

fn put_back(state: &mut ClusterState, victim: Victim, held: Holding) -> Victim {
    if victim.stop.is_none() {
        state.vacate(victim.slot);
    }
    state.occupy(victim.slot, held);
    victim
}

/// Begins a victim's grace time, unless that has begun. It goes at the end, whatever becomes of the job
/// for which it was chosen.
fn signal(
    state: &mut ClusterState,
    slot: u32,
    (deadline, why): (Time, Stop),
    signalled: &mut Signalled,
) {
    let record = &mut state.records[slot as usize];
    let (job, run) = (record.job, record.run_mut());
    if !std::mem::replace(&mut run.is_signalled, true) {
        let ends = (run.end.min(deadline), run.expected_end.min(deadline));
        state.retime(slot, ends);
        state.alarms.insert(deadline);
        signalled.push((deadline, job, why));
    }
}

/// Stops the victims whose grace time is over, unless they have ended by themselves.
#[inline]
pub(super) fn end_grace(
    state: &mut ClusterState,
    signalled: &mut Signalled,
    now: Time,
    decisions: &mut Decisions,
) {
    let is_running = |state: &ClusterState, slot: u32| {
        state.records[slot as usize].run.as_ref().is_some_and(|run| run.is_signalled)
    };
    signalled.retain(|&(deadline, job, why)| {
        let Some(slot) = state.slot(job).filter(|&slot| is_running(state, slot)) else {
            return false;
        };
        if deadline <= now {
            state.stop(slot, why, now, decisions);
            state.has_news = true;
        }
        deadline > now
    });
}

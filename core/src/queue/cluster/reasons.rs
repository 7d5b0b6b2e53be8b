//! Why a job waits, in words.

use super::starting::{self, When};
use super::state::{ClusterState, snapshot};
use crate::model::accounting::Scope;
use crate::model::room::Room;
use crate::model::{Cluster, JobId, Time};
use crate::queue::backfill::Plan;
use crate::queue::decisions::Reason;
use crate::queue::limits::Hold;
use crate::queue::nodes::Constraints;

/// Why a job that the last pass left waiting does.
pub(super) fn reason(state: &ClusterState, job: JobId, now: Time) -> Option<Reason> {
    let entry = &state.waiting.entries()[state.waiting.find(job)?];
    let (cluster, class, nodes) = (state.cluster(), state.classes.get(entry.class), &state.nodes);
    let demand = state.classes.demand(entry.need);
    let alone = |text: String| Some(Reason { text, other: None });
    let mut constraints = Constraints::default();
    starting::constrain(state, entry.class, When::Now(None), &mut constraints);
    let holding = starting::on_free_nodes(state, demand.under(&constraints));
    let on_nodes = || starting::hold_on(state, entry, holding.as_ref()?);
    match state.counters.hold(&class.claim, state.time_limit(entry)).or_else(on_nodes) {
        Some(Hold::License(index)) => {
            return alone(format!("a seat of the license {}", cluster.licenses.keys().nth(index)?));
        }
        Some(Hold::Limit(bound)) => {
            return alone(format!(
                "room in the limit on {} {}",
                bound.measure,
                whose(cluster, bound.scope)
            ));
        }
        None if state.records[entry.slot as usize].eligible > now => {
            return alone("the end of the delay that follows its requeueing".into());
        }
        None => {}
    }
    if state.reservation_of(entry, now).is_some() {
        return alone(format!(
            "room in its reservation {}",
            state.request(entry.slot).reservation.as_ref()?
        ));
    }
    let has_room = |ample: Room| {
        let gain = |node| {
            let free = nodes.free(node);
            let room = Room {
                cores: free.cores,
                gpus: free.gpus.zip(ample.gpus, u16::max),
                memory: free.memory.max(ample.memory),
            };
            u64::from(demand.shape.gain(room, nodes.all(node)))
        };
        demand.allowed.ones().map(gain).sum::<u64>() >= demand.shape.need().into()
    };
    if !has_room(Room::default()) {
        let lacking = if has_room(Room { memory: u64::MAX, ..Room::default() }) {
            "memory"
        } else if has_room(Room::ENDLESS) {
            "GPUs"
        } else if demand.allowed.ones().any(|node| nodes.lost_cores(node) > 0) {
            "cores, of which some are down"
        } else if demand.shape.is_exclusive {
            "whole nodes"
        } else {
            "cores"
        };
        return match state
            .contenders(now)
            .next()
            .filter(|first| first.job != job && lacking == "cores")
        {
            Some(first) => Some(Reason {
                text: "cores, and stands by priority behind".into(),
                other: Some(first.job),
            }),
            None => alone(lacking.into()),
        };
    }
    if holding.is_none() {
        return alone("nodes that it may have: those that are free are not the ones or the number that it needs".into());
    }
    if !Plan::new(&state.classes.layout, state.slurm.as_ref()).lets_start(
        snapshot!(state, now),
        demand,
        entry.duration,
    ) {
        return alone("the end of a reservation of the site, which it would run into".into());
    }
    match state.plan.blocker(snapshot!(state, now), job, demand, entry.duration) {
        Some(other) => Some(Reason {
            text: "nodes or cores that are in the reservation of".into(),
            other: Some(other),
        }),
        None => {
            let first =
                state.contenders(now).next().map(|first| first.job).filter(|&first| first != job);
            first.map(|first| Reason {
                text: "its change, since by priority it stands behind".into(),
                other: Some(first),
            })
        }
    }
}

fn whose(cluster: &Cluster, scope: Scope) -> String {
    match scope {
        Scope::Qos(index) => format!("of the QOS {}", cluster.qos[index].name),
        Scope::AccountInQos(index) => {
            format!("for each account in the QOS {}", cluster.qos[index].name)
        }
        Scope::UserInQos(index) => format!("for each user in the QOS {}", cluster.qos[index].name),
        Scope::Association(index) => {
            format!("of the account {}", cluster.associations[index].account)
        }
        Scope::Guests => "for guests".into(),
        Scope::UserInAccount => "for each user in its account".into(),
        Scope::User | Scope::Job => "for each user".into(),
    }
}

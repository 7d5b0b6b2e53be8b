//! Why a job waits, in words.

use super::obstacles::{self, Obstacle};
use super::state::{ClusterState, snapshot};
use crate::model::accounting::Scope;
use crate::model::room::Room;
use crate::model::{Cluster, JobId, Time};
use crate::queue::decisions::Reason;
use crate::queue::limits::Hold;
use crate::queue::nodes::{Demand, Nodes};

/// Why a job that the last pass left waiting does.
pub(super) fn reason(state: &mut ClusterState, job: JobId, now: Time) -> Option<Reason> {
    let (world, slot) = (state.world.clone(), state.slot(job)?);
    let duration = state.waiting[state.spot(job)?].duration;
    let waiter = obstacles::waiter(state, world.job(job), now);
    let layout = state.classes.layout.clone();
    let (class, obstacle) = obstacles::nearest(state, &waiter, now);
    let alone = |text: String| Some(Reason { text, other: None });
    let has_room = match obstacle {
        Obstacle::Delay => return alone("the end of the delay that follows its requeueing".into()),
        Obstacle::Hold(Hold::License(index)) => {
            let name = layout.cluster.licenses.keys().nth(index)?;
            return alone(format!("a seat of the license {name}"));
        }
        Obstacle::Hold(Hold::Limit(bound)) => {
            let whose = whose(&layout.cluster, bound.scope);
            return alone(format!("room in the limit on {} {whose}", bound.measure));
        }
        Obstacle::OwnReservation { .. } => {
            let name = state.request(slot).reservation.as_ref()?;
            return alone(format!("room in its reservation {name}"));
        }
        Obstacle::Outage => return alone("cores, of which some are down".into()),
        Obstacle::Reservation => {
            return alone("the end of a reservation of the site, which it would run into".into());
        }
        Obstacle::NoRoom => false,
        Obstacle::Others => true,
    };
    let demand = state.classes.demand(state.classes.get(class).need);
    let first = state.contenders(now).next().map(|first| first.job).filter(|&first| first != job);
    let behind = |text: &str, other| Some(Reason { text: text.into(), other: Some(other) });
    if !has_room {
        return match (lacking(&state.nodes, demand), first) {
            ("cores", Some(first)) => behind("cores, and stands by priority behind", first),
            (lacking, _) => alone(lacking.into()),
        };
    }
    match state.plan.blocker(snapshot!(state, now), job, demand, duration) {
        Some(other) => behind("nodes or cores that are in the reservation of", other),
        None => behind("its turn, since by priority it stands behind", first?),
    }
}

/// What there is too little of, for a job that has no room.
fn lacking(nodes: &Nodes, demand: Demand<'_>) -> &'static str {
    let is_enough_with = |ample: Room| {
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
    if is_enough_with(Room::default()) {
        "nodes that it may have: those that are free are not the ones or the number that it needs"
    } else if is_enough_with(Room { memory: u64::MAX, ..Room::default() }) {
        "memory"
    } else if is_enough_with(Room::ENDLESS) {
        "GPUs"
    } else if demand.shape.is_exclusive {
        "whole nodes"
    } else {
        "cores"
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

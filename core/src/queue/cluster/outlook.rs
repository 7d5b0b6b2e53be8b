//! What a site can tell of its load, of how long a job would wait, and of why one does.
//!
//! Nothing here changes who starts when.

use super::floor::{Floor, scene, total};
use super::line::Entry;
use super::plan::Plan;
use super::quotas::Hold;
use crate::model::shape::Room;
use crate::model::standing::Scope;
use crate::model::{Cluster, Cores, Job, JobId, Site, Span, Time};
use crate::queue::decisions::Reason;
use crate::queue::node_load::NodeLoad;
use crate::queue::status::Status;

/// How many waiting jobs a forecast looks at one by one.
const DEPTH: usize = 256;

/// The load now. A job that no pass has seen counts as running if no job waits and it has room.
pub(super) fn status(floor: &Floor, site: &Site, now: Time) -> Status {
    let (mut waiting, mut running, mut free) =
        (floor.waiting, floor.running, floor.machines.free_cores());
    for &(end, slot) in floor.machines.ends().iter().take_while(|own| own.0 < now) {
        let Room { cores, gpus, .. } = total(floor.machines.holding(slot));
        running.count(false, cores, gpus, end.as_micros());
    }
    let mut nodes = NodeLoad::none();
    if floor.classes.layout.has_nodes() {
        let rooms = floor.machines.with_free_cores().ones().map(|node| floor.machines.free(node));
        nodes = NodeLoad::new(rooms, floor.machines.idle_count() as usize);
    }
    if floor.arrived.len() == waiting.jobs as usize {
        for (cores, gpus, duration) in floor.arrived.iter().map(|&slot| floor.size(slot)) {
            if cores <= free && nodes.take_gpus(gpus) {
                free -= cores;
                waiting.count(false, cores, gpus, duration.as_micros());
                running.count(true, cores, gpus, (now + duration).as_micros());
            }
        }
    }
    let left = |micros: u128, amount: u64| {
        (micros - u128::from(amount) * u128::from(now.as_micros())) as f64 / 1e6
    };
    let gpu_work = left(running.gpu_micros, running.gpus) + waiting.gpu_micros as f64 / 1e6;
    nodes.set_gpu_wait(gpu_work / floor.machines.gpus().max(1) as f64);
    let (window_end, spare) =
        opening(floor, free, now, |_| true).unwrap_or((Time::NEVER, Cores(free)));
    Status {
        free: Cores(free),
        queued_jobs: waiting.jobs,
        queued_cores: Cores(u32::try_from(waiting.cores).unwrap_or(u32::MAX)),
        queued_work: waiting.core_micros as f64 / 1e6,
        running_work: left(running.core_micros, running.cores),
        window_end,
        spare,
        nodes,
        ..Status::of_idle(site, now)
    }
}

/// The waiting jobs that a pass has seen and that nothing holds.
fn contenders(floor: &Floor, now: Time) -> impl Iterator<Item = &Entry> {
    let first = floor.line.entries().iter().take(DEPTH);
    first.filter(move |entry| {
        floor.records[entry.slot as usize].is_seen && !floor.is_held(entry, now)
    })
}

/// When the first rival would have its cores, and how many would be left over; none with no rival.
fn opening(
    floor: &Floor,
    free: u32,
    now: Time,
    is_rival: impl Fn(&Entry) -> bool,
) -> Option<(Time, Cores)> {
    let head = contenders(floor, now).find(|entry| is_rival(entry))?;
    let (cores, mut free, mut ends) = (floor.size(head.slot).0, free, floor.machines.ends().iter());
    let mut time = now;
    while free < cores
        && let Some(&(end, slot)) = ends.next()
    {
        (time, free) = (end.max(now), free + total(floor.machines.holding(slot)).cores);
    }
    Some(if floor.backfills {
        (time, Cores(free.saturating_sub(cores)))
    } else {
        (Time::ZERO, Cores(0))
    })
}

/// How long a job of a class would wait, given how long it takes and the time.
type Forecast = fn(&Floor, JobId, u32, Span, Time) -> Span;

/// The least that `forecast` gives for any partition that a job would stand in.
pub(super) fn least_wait(
    floor: &mut Floor,
    site: &Site,
    job: Job<'_>,
    now: Time,
    forecast: Forecast,
) -> Span {
    let duration = site.time_to_run(job.estimate(), now);
    let classes = floor.classes.of(job, &mut floor.quotas);
    let waits = classes.into_iter().map(|class| forecast(floor, job.id(), class, duration, now));
    waits.min().unwrap_or(Span::LIMIT)
}

/// The wait if no other job waited.
pub(super) fn wait_for_room(
    floor: &Floor,
    job: JobId,
    class: u32,
    duration: Span,
    now: Time,
) -> Span {
    let demand = floor.classes.demand(floor.classes.get(class).need);
    let mut plan = Plan::new(floor.machines.count(), floor.slurm.as_ref());
    if plan.lets_start(scene!(floor, now), demand, duration) {
        return Span::ZERO;
    }
    let start = plan.reserve(scene!(floor, now), job, demand, (duration, Time::NEVER), true);
    // With no start in sight, nodes are down.
    (start.unwrap_or(floor.calendar.next_time()) - now).clamp(Span::from_secs(1), Span::LIMIT)
}

/// The wait by the nodes that the job may use, and by the jobs that wait for the same.
pub(super) fn wait_in_line(
    floor: &Floor,
    job: JobId,
    class: u32,
    duration: Span,
    now: Time,
) -> Span {
    let until_room = wait_for_room(floor, job, class, duration, now);
    let class = floor.classes.get(class);
    let demand = floor.classes.demand(class.need);
    let is_rival = |entry: &Entry| {
        entry.job != job
            && entry.precedence >= class.precedence
            && !floor.classes.demand(entry.need).allowed.is_disjoint(demand.allowed)
    };
    let unseen = floor
        .arrived
        .iter()
        .filter(|&&slot| floor.records[slot as usize].job != job)
        .map(|&slot| floor.size(slot));
    let (cores, work) = unseen.fold((0, 0.0), |sum, (cores, _, span)| {
        (cores.saturating_add(sum.0), sum.1 + Cores(cores).core_seconds(span))
    });
    let free = floor.machines.free_cores().saturating_sub(cores);
    let may_pass = opening(floor, free, now, is_rival)
        .is_none_or(|(until, spare)| now + duration <= until || demand.shape.cores <= spare.0);
    let is_held = floor.quotas.hold(&class.claim).is_some();
    if until_room.is_zero() && demand.shape.cores <= free && may_pass && !is_held {
        return Span::ZERO;
    }
    let work = contenders(floor, now)
        .filter(|entry| is_rival(entry))
        .map(|entry| Cores(floor.size(entry.slot).0).core_seconds(entry.duration))
        .sum::<f64>()
        + work;
    // The jobs beyond those that were looked at are taken to be like them.
    let work = work * (floor.line.entries().len() as f64 / DEPTH as f64).max(1.0);
    let capacity: f64 =
        demand.allowed.ones().map(|node| f64::from(floor.machines.all(node).cores)).sum();
    // A job that a limit holds waits at least for some job to end.
    let held_until = floor.machines.ends().first().filter(|_| is_held).map_or(now, |own| own.0);
    (until_room.max(held_until - now) + Span::from_secs_f64(work / capacity))
        .clamp(Span::from_secs(1), Span::LIMIT)
}

/// Why a job that the last pass left waiting does.
pub(super) fn reason(floor: &Floor, job: JobId, now: Time) -> Option<Reason> {
    let entry = &floor.line.entries()[floor.line.find(job)?];
    let (cluster, class, machines) =
        (floor.cluster(), floor.classes.get(entry.class), &floor.machines);
    let demand = floor.classes.demand(entry.need);
    let alone = |text: String| Some(Reason { text, other: None });
    match floor.quotas.hold(&class.claim) {
        Some(Hold::License(index)) => {
            return alone(format!("a seat of the license {}", cluster.licenses.keys().nth(index)?));
        }
        Some(Hold::Limit(scope, counted)) => {
            return alone(format!("room in the limit on {counted} {}", whose(cluster, scope)));
        }
        None => {}
    }
    if let Some(index) = class.reservation.filter(|_| floor.reservation_of(entry, now).is_some()) {
        return alone(format!("room in its reservation {}", cluster.reservations[index].name));
    }
    let has_room = |ample: Room| {
        let gain = |node| {
            let free = machines.free(node);
            let room = Room {
                cores: free.cores,
                gpus: free.gpus.max(ample.gpus),
                memory: free.memory.max(ample.memory),
            };
            u64::from(demand.shape.gain(room, machines.all(node).cores))
        };
        demand.allowed.ones().map(gain).sum::<u64>() >= demand.shape.need().into()
    };
    if !has_room(Room::default()) {
        let lacking = if has_room(Room { memory: u64::MAX, ..Room::default() }) {
            "memory"
        } else if has_room(Room { memory: u64::MAX, gpus: u32::MAX, cores: 0 }) {
            "GPUs"
        } else if demand.allowed.ones().any(|node| machines.lost_cores(node) > 0) {
            "cores, of which some are down"
        } else if demand.shape.is_exclusive {
            "whole nodes"
        } else {
            "cores"
        };
        return match contenders(floor, now)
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
    if !Plan::new(machines.count(), floor.slurm.as_ref()).lets_start(
        scene!(floor, now),
        demand,
        entry.duration,
    ) {
        return alone("the end of a reservation of the site, which it would run into".into());
    }
    match floor.plan.blocker(scene!(floor, now), job, demand, entry.duration) {
        Some(other) => Some(Reason {
            text: "nodes or cores that are in the reservation of".into(),
            other: Some(other),
        }),
        None => {
            let first =
                contenders(floor, now).next().map(|first| first.job).filter(|&first| first != job);
            first.map(|first| Reason {
                text: "its turn, since by priority it stands behind".into(),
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
        Scope::UserInAccount => "for each user in its account".into(),
        Scope::User | Scope::Job => "for each user".into(),
    }
}

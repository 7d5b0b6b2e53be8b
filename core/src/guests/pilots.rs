//! Pilots: guests that hold cores for their home, and run its jobs on them.
//!
//! A pilot stands in its host's queue under the id of the job that it is modelled on, and asks for what
//! that job asks for. The jobs inside it are in no queue.

use rustc_hash::FxHashMap;

use super::admission::{Admission, Entrant};
use crate::agenda::Event;
use crate::federation::Federation;
use crate::jobs::{Hold, Stage};
use crate::model::{Allocation, Bytes, Cores, JobId, SiteId, Span, Time};

/// A pilot may outlast its time limit by this much, so that it can fetch a job that asks for all of that.
const START_UP: Span = Span::from_mins(1);

/// How long a [pilot](crate::Context::queue_pilot) stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lease {
    /// It leaves if it has had no job this long after its start.
    pub first_idle: Span,
    /// It leaves if it has been empty this long since its last job.
    pub next_idle: Span,
    /// It takes no job once it has run this long, and then leaves when it is empty.
    pub retire: Span,
}

impl Lease {
    /// The policy metric that counts the core-seconds that pilots held with no job on them. A run has
    /// it if any pilot started.
    pub const IDLE_METRIC: &str = "idle_pilot_core_s";
}

/// How many pilots one home has at one host.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PilotCount {
    /// Those that wait for cores.
    pub queued: u32,
    /// Those that run and have no job.
    pub idle: u32,
}

#[derive(Debug)]
struct Pilot {
    lease: Lease,
    /// Its host runs nothing in it for longer than this after its start.
    time_limit: Span,
    /// None while it queues.
    hold: Option<Hold>,
    allocation: Option<Allocation>,
    /// The jobs that run in it, or will when their input has come.
    jobs: Vec<JobId>,
    /// The cores that are promised to none of them.
    room: Cores,
    /// When it leaves unless it has a job.
    leaves_at: Time,
}

impl Pilot {
    /// The cores that it has for a further job.
    fn room_at(&self, now: Time) -> Cores {
        let is_working = self.hold.is_some_and(|hold| now < hold.start + self.lease.retire);
        if is_working { self.room } else { Cores(0) }
    }
}

/// One home's pilots at one host.
#[derive(Debug, Default)]
struct Fleet {
    /// Those that wait for cores, in order of id.
    queued: Vec<JobId>,
    /// How many run and have no job.
    idle: u32,
}

/// A pilot's host, its home and its id.
type Key = (SiteId, SiteId, JobId);

fn key(fed: &Federation, host: SiteId, id: JobId) -> Key {
    (host, fed.world.job(id).home(), id)
}

/// How long a job is expected to run at a host.
fn duration(fed: &Federation, host: SiteId, id: JobId) -> Span {
    let job = fed.world.job(id);
    fed.jobs.time_to_run(&fed.world, (job, host), job.estimate(), fed.now())
}

#[derive(Debug, Default)]
pub(crate) struct Pilots {
    all: FxHashMap<Key, Pilot>,
    /// By host and home.
    fleets: FxHashMap<(SiteId, SiteId), Fleet>,
    /// For each job that has a place in a pilot: the pilot, and the room that the job takes.
    seats: FxHashMap<JobId, (Key, Cores)>,
    /// For each host, the pilots whose room has changed since its scheduler last asked.
    news: FxHashMap<SiteId, Vec<JobId>>,
    /// None until a pilot has started.
    meter: Option<IdleMeter>,
}

/// The cores that pilots hold with no job on them.
#[derive(Debug, Clone, Copy, Default)]
struct IdleMeter {
    cores: u64,
    since: Time,
    core_micros: u128,
}

/// The pilots themselves.
impl Pilots {
    #[inline]
    pub(crate) fn is_at(&self, fed: &Federation, host: SiteId, id: JobId) -> bool {
        !self.all.is_empty() && self.all.contains_key(&key(fed, host, id))
    }

    pub(crate) fn hold_of(&self, fed: &Federation, host: SiteId, id: JobId) -> Option<Hold> {
        self.all.get(&key(fed, host, id))?.hold
    }

    fn fleet(&mut self, (host, home, _): Key) -> &mut Fleet {
        self.fleets.entry((host, home)).or_default()
    }

    pub(crate) fn count(&self, host: SiteId, home: SiteId) -> PilotCount {
        let count =
            |fleet: &Fleet| PilotCount { queued: fleet.queued.len() as u32, idle: fleet.idle };
        self.fleets.get(&(host, home)).map(count).unwrap_or_default()
    }

    fn leave_queue(&mut self, key @ (.., id): Key) {
        let queued = &mut self.fleet(key).queued;
        if let Ok(place) = queued.binary_search(&id) {
            queued.remove(place);
        }
    }

    /// The pilots at a host that have started, lost a job or left since the last call, with their room.
    pub(crate) fn take_news(&mut self, fed: &Federation, host: SiteId) -> Vec<(JobId, Cores)> {
        let mut pilots = self.news.remove(&host).unwrap_or_default();
        pilots.sort_unstable();
        pilots.dedup();
        let room = |id| self.all.get(&key(fed, host, id)).map(|pilot| pilot.room_at(fed.now()));
        pilots.into_iter().map(|id| (id, room(id).unwrap_or_default())).collect()
    }

    /// Gives its time limit.
    fn add(&mut self, fed: &Federation, key @ (host, _, id): Key, lease: Lease) -> Span {
        let time_limit = fed.world.job(id).time_limit_at(fed.world.site(host));
        let lease = Lease { retire: lease.retire.min(time_limit), ..lease };
        let (jobs, room, leaves_at) = (Vec::new(), Cores(0), Time::NEVER);
        self.all.insert(
            key,
            Pilot { lease, time_limit, hold: None, allocation: None, jobs, room, leaves_at },
        );
        time_limit
    }

    /// Queues a pilot that is modelled on a job of another site.
    pub(crate) fn queue(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        host: SiteId,
        model: JobId,
        lease: Lease,
    ) {
        let key = key(fed, host, model);
        let queued = &mut self.fleet(key).queued;
        queued.insert(queued.partition_point(|&other| other < model), model);
        // It may begin a job like its model just before it retires.
        let (limit, last) = (self.add(fed, key, lease), duration(fed, host, model));
        let duration = (lease.retire + last).min(limit.max(last));
        admission.arrive(fed, host, model, Entrant::Pilot { duration });
    }

    /// Removes a pilot, if it still queues.
    pub(crate) fn withdraw(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        host: SiteId,
        id: JobId,
    ) {
        if self.all.get(&key(fed, host, id)).is_some_and(|pilot| pilot.hold.is_none()) {
            admission.leave(fed, host, id);
            self.remove(fed, host, id);
        }
    }

    /// Removes one home's pilots that still queue at a host.
    pub(crate) fn withdraw_all(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        [host, home]: [SiteId; 2],
    ) {
        let Some(fleet) = self.fleets.get_mut(&(host, home)) else { return };
        for id in std::mem::take(&mut fleet.queued) {
            admission.leave(fed, host, id);
            self.all.remove(&(host, home, id));
        }
    }

    /// A site leaves the federation, so no pilot queues at it or for it.
    pub(crate) fn dismiss(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        site: SiteId,
    ) {
        let links = self.fleets.keys().map(|&(host, home)| [host, home]);
        let mut parted = Vec::from_iter(links.filter(|link| link.contains(&site)));
        parted.sort_unstable();
        parted.into_iter().for_each(|link| self.withdraw_all(fed, admission, link));
    }

    /// The queue has given cores to a pilot, if that is what has the id.
    pub(crate) fn start(&mut self, fed: &mut Federation, host: SiteId, id: JobId, hold: Hold) {
        let key = key(fed, host, id);
        if let Some(lease) = self.occupy(fed, key, hold) {
            self.announce(fed, key, lease.first_idle);
        }
    }

    /// Makes a pilot of the cores on which a guest runs, so that they are kept when it ends.
    pub(crate) fn wrap(&mut self, fed: &mut Federation, host: SiteId, job: JobId, lease: Lease) {
        if fed.jobs.is_at(job, Stage::Running, host) && !self.is_seated(job) {
            let (key, hold) = (key(fed, host, job), fed.jobs[job].hold());
            self.add(fed, key, lease);
            self.occupy(fed, key, hold);
            self.seat(job, key, hold.cores);
            self.count_idle(fed, Cores(0), hold.cores);
        }
    }

    fn occupy(
        &mut self,
        fed: &mut Federation,
        key @ (host, _, id): Key,
        hold: Hold,
    ) -> Option<Lease> {
        let pilot = self.all.get_mut(&key)?;
        (pilot.hold, pilot.room) = (Some(hold), hold.cores);
        pilot.allocation = fed.sites.queue(host).allocation(id);
        let lease = pilot.lease;
        self.leave_queue(key);
        self.fleet(key).idle += 1;
        self.count_idle(fed, hold.cores, Cores(0));
        Some(lease)
    }

    /// A pilot has more room. If it is empty, it leaves after `patience` or when it retires.
    fn announce(&mut self, fed: &mut Federation, key @ (host, _, id): Key, patience: Span) {
        let (pilot, now) = (self.all.get_mut(&key).expect("the pilot runs"), fed.now());
        if let Some(hold) = pilot.hold.filter(|_| pilot.jobs.is_empty()) {
            pilot.leaves_at = (now + patience).min(hold.start + pilot.lease.retire).max(now);
            fed.agenda.add(pilot.leaves_at, host, Event::PilotIdle { pilot: id });
        }
        self.news.entry(host).or_default().push(id);
        fed.mark_changed(host);
    }

    /// A running pilot leaves, if it is empty and was to leave by `time`.
    pub(crate) fn leave_if_idle(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        host: SiteId,
        id: JobId,
        time: Time,
    ) {
        let is_due = |pilot: &&Pilot| pilot.jobs.is_empty() && pilot.leaves_at <= time;
        if let Some(hold) =
            self.all.get(&key(fed, host, id)).filter(is_due).and_then(|pilot| pilot.hold)
        {
            self.remove(fed, host, id);
            admission.release(fed, host, id, hold);
        }
    }

    /// Forgets a pilot that has no jobs and no longer has its cores.
    pub(crate) fn remove(&mut self, fed: &Federation, host: SiteId, id: JobId) {
        let key = key(fed, host, id);
        let Some(pilot) = self.all.remove(&key) else { return };
        let Some(hold) = pilot.hold else { return self.leave_queue(key) };
        self.fleet(key).idle -= u32::from(pilot.jobs.is_empty());
        self.count_idle(fed, Cores(0), hold.cores);
        self.news.entry(host).or_default().push(id);
    }

    /// From now on, `more` cores are idle and `fewer` are not.
    fn count_idle(&mut self, fed: &Federation, more: Cores, fewer: Cores) {
        let (meter, now) = (self.meter.get_or_insert_default(), fed.now().max(fed.world.warm_up()));
        meter.core_micros += u128::from(meter.cores) * u128::from((now - meter.since).as_micros());
        meter.cores = meter.cores + u64::from(more.0) - u64::from(fewer.0);
        meter.since = now;
    }

    /// The idle core-seconds so far, if any pilot ever started.
    pub(crate) fn idle_core_s(&mut self, fed: &Federation) -> Option<f64> {
        self.meter?;
        self.count_idle(fed, Cores(0), Cores(0));
        self.meter.map(|meter| meter.core_micros as f64 / 1e6)
    }
}

/// The jobs inside them.
impl Pilots {
    #[inline]
    pub(crate) fn is_seated(&self, job: JobId) -> bool {
        !self.seats.is_empty() && self.seats.contains_key(&job)
    }

    /// The id of the pilot in which a job has its seat.
    #[inline]
    pub(crate) fn seat_of(&self, job: JobId) -> Option<JobId> {
        self.is_seated(job).then(|| self.seats[&job].0.2)
    }

    pub(crate) fn jobs_in(&self, fed: &Federation, host: SiteId, id: JobId) -> Vec<JobId> {
        self.all.get(&key(fed, host, id)).map(|pilot| pilot.jobs.clone()).unwrap_or_default()
    }

    /// Promises room in a pilot to a job that is about to be accepted. Gives whether there was any.
    pub(crate) fn assign(
        &mut self,
        fed: &Federation,
        host: SiteId,
        id: JobId,
        pilot: JobId,
    ) -> bool {
        let (job, model, site) = (fed.world.job(id), fed.world.job(pilot), fed.world.site(host));
        let key = key(fed, host, pilot);
        let Some(found) = self.all.get(&key).filter(|_| !self.is_seated(id)) else { return false };
        let (room, is_divisible) = (found.room_at(fed.now()), model.is_divisible_at(site));
        let has_room = job.cores() <= room && (is_divisible || found.jobs.is_empty());
        let has_time = found.hold.is_some_and(|hold| {
            fed.now() - hold.start + job.estimate() <= found.time_limit + START_UP
        });
        let suits = has_room && has_time && job.fits_inside(model, site);
        if suits {
            self.seat(id, key, if is_divisible { job.cores() } else { room });
        }
        suits
    }

    fn seat(&mut self, job: JobId, key: Key, cores: Cores) {
        let pilot = self.all.get_mut(&key).expect("the pilot runs");
        pilot.room -= cores;
        pilot.jobs.push(job);
        if pilot.jobs.len() == 1 {
            self.fleet(key).idle -= 1;
        }
        self.seats.insert(job, (key, cores));
    }

    /// Frees the room that a job has in a pilot at `host`, if it has any.
    pub(crate) fn unseat(&mut self, fed: &mut Federation, host: SiteId, job: JobId) {
        let Some(&(key, cores)) = self.seats.get(&job).filter(|(key, _)| key.0 == host) else {
            return;
        };
        self.seats.remove(&job);
        let pilot = self.all.get_mut(&key).expect("the pilot runs");
        pilot.room += cores;
        pilot.jobs.retain(|&other| other != job);
        let patience = pilot.lease.next_idle;
        if pilot.jobs.is_empty() {
            self.fleet(key).idle += 1;
        }
        self.announce(fed, key, patience);
    }

    /// A job that has a seat and its input is about to start. Gives its cores.
    pub(crate) fn board(&mut self, fed: &Federation, id: JobId) -> Hold {
        let ((host, ..), room) = self.seats[&id];
        let (job, start) = (fed.world.job(id), fed.now());
        let cores = if job.request().exclusive { room } else { job.cores() };
        self.count_idle(fed, Cores(0), cores);
        Hold { cores, start, expected_end: start + duration(fed, host, id) }
    }

    /// A job has stopped running in a pilot. Gives its part of what the pilot holds of a cluster.
    pub(crate) fn alight(&mut self, fed: &mut Federation, job: JobId) -> Option<Allocation> {
        let ((key, room), cores) = (self.seats[&job], fed.jobs[job].hold().cores);
        self.count_idle(fed, cores, Cores(0));
        self.unseat(fed, key.0, job);
        let all = self.all[&key].allocation.clone()?;
        let share = f64::from(room.0) / f64::from(all.cores.0);
        let gpus = fed.world.job(job).request().gpus.min(all.gpus);
        let memory = Bytes((all.memory.0 as f64 * share) as u64);
        Some(Allocation { cores, gpus, memory, pilot: Some(key.2), ..all })
    }
}

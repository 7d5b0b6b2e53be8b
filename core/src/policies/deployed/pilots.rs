//! The pilots of glideinWMS.

use std::collections::BTreeMap;
use std::rc::Rc;

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::idle::IdleJobs;
use super::peers::{self, Cycle};
use crate::{
    Candidate, Cores, Job, JobId, Lease, PilotCount, Placement, Reply, Report, Scheduler,
    SchedulerContext, SiteId, Span, Time,
};

/// A job that has waited this long counts toward the reserve.
const OLD: Span = Span::from_mins(10);

/// With this many idle pilots at a site, half as many are asked for: `idle_vms_per_entry curb`.
const CURB: u32 = 5;

/// With this many, none is: `idle_vms_per_entry max`.
const MOST_IDLE: u32 = 100;

/// After this many cycles with no idle job, the pilots that still queue are removed.
const QUIET_CYCLES: u64 = 10;

/// How many of the oldest jobs of each width a request lists, to model pilots on.
const MODELS: usize = 200;

/// As in glideinWMS, jobs wait at home while pilots queue for them at the other sites. A pilot that
/// starts holds its cores and pulls its home's jobs of one node.
///
/// At each cycle a site splits its idle jobs evenly among the sites that they fit. It keeps a third
/// as many pilots queued at each, and at least one, plus a reserve for old jobs. A pilot has the size
/// of one of the oldest idle jobs, queues by that job's age, and runs as many jobs at once as fit in
/// it. It asks for its `retire` time plus that job's estimate, within its host's time limit. The time for which pilots hold cores
/// with no job on them is `idle_pilot_core_s` among the policy's metrics, and is not part of the
/// utilization. A job that does not fit at home queues at the next site that it fits. A cycle costs a
/// message for each site, so the time that a run takes grows with the square of the sites.
///
/// It leaves out the time that a pilot takes to set itself up and to be matched, and the limits on all
/// pilots together. A pilot is not killed at its time limit, but takes no job that would pass it. Real pilots have one size at a site.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Pilots {
    /// The time between two cycles, at least a second: the frontend's `loop_delay`.
    interval: Span,
    /// The idle jobs are divided by this: `ramp_up_attenuation`.
    #[schemars(range(min = 1))]
    attenuation: u32,
    /// The most pilots to add for jobs that have waited ten minutes: `idle_glideins_per_entry reserve`.
    reserve: u32,
    /// The most pilots of one site that queue at another: `idle_glideins_per_entry max`.
    #[schemars(range(min = 1))]
    most_queued: u32,
    /// How long a pilot waits for its first job: `GLIDEIN_Max_Idle`.
    max_idle: Span,
    /// How long it waits for a further one: `GLIDEIN_Max_Tail`.
    max_tail: Span,
    /// A pilot that has run this long takes no further job: `GLIDEIN_Retire_Time`.
    retire: Span,
    /// Each pilot retires up to this much sooner, at random: `GLIDEIN_Retire_Time_Spread`.
    retire_spread: Span,
    #[serde(skip)]
    frontend: Frontend,
}

impl Default for Pilots {
    fn default() -> Self {
        Self {
            interval: Span::from_secs(60),
            attenuation: 3,
            reserve: 5,
            most_queued: 100,
            max_idle: Span::from_secs(1200),
            max_tail: Span::from_secs(400),
            retire: Span::from_hours(6),
            retire_spread: Span::from_hours(2),
            frontend: Frontend::default(),
        }
    }
}

register!(
    scheduler,
    "pilots",
    Pilots,
    deployment = "Run a glideinWMS factory with an `<entry>` for each site's batch system. Give each \
                  site a frontend and an HTCondor pool, to which its users submit. The sites' own \
                  schedulers stay as they are."
);

/// A site's side as the home of jobs.
#[derive(Clone, Default)]
struct Frontend {
    idle: IdleJobs,
    /// The jobs that have come since the queue's last pass.
    fresh: Vec<JobId>,
    /// The free cores of this site's pilots, by host and pilot.
    rooms: BTreeMap<(SiteId, JobId), Cores>,
    cycle: Cycle,
    /// Whether the next requests could differ from the last, or be met by new pilots.
    has_news: bool,
    /// When the youngest idle job of the last requests becomes old.
    settled_at: Time,
    /// For each site, whether pilots may be queued there. Empty if there is none.
    asked: Vec<bool>,
    /// Since when the cycles have found no idle job.
    quiet_since: Option<Time>,
}

/// A site's share of another's idle jobs.
struct Demand {
    idle: u32,
    old: u32,
    /// The oldest first.
    models: Rc<[JobId]>,
}

/// A pilot is named by the job that it is modelled on.
enum Message {
    Request(Demand),
    RemoveQueued,
    /// The pilot has these free cores, and none once it has left.
    Room(JobId, Cores),
    /// Goes along with the offer of a job for the pilot.
    Run(JobId),
}

impl Pilots {
    /// How many pilots to keep queued: `compute_glidein_min_idle` of the frontend.
    fn pressure(&self, demand: &Demand, pilots: PilotCount) -> u32 {
        let (idle, old) =
            (demand.idle.saturating_sub(pilots.idle), demand.old.saturating_sub(pilots.idle));
        if idle == 0 || pilots.idle >= MOST_IDLE {
            return 0;
        }
        let wanted = (idle / self.attenuation + (old / 3).min(self.reserve)).min(self.most_queued);
        if pilots.idle >= CURB { wanted / 2 } else { wanted }.max(1)
    }

    fn submit_pilots(&self, cx: &mut SchedulerContext<Self>, home: SiteId, demand: &Demand) {
        let pilots = cx.count_pilots(home);
        let mut lacking = self.pressure(demand, pilots).saturating_sub(pilots.queued);
        for &model in demand.models.iter() {
            if lacking == 0 {
                break;
            }
            let model = cx.job(model);
            if peers::fits_one_node(cx, model, cx.here()) && cx.can_queue_pilot(model) {
                let sooner = cx.rng().random_range(0..=self.retire_spread.as_micros());
                let retire = (self.retire - Span::from_micros(sooner)).max(self.retire / 2);
                let lease = Lease { first_idle: self.max_idle, next_idle: self.max_tail, retire };
                cx.queue_pilot(model, lease);
                lacking -= 1;
            }
        }
    }
}

impl Frontend {
    fn request(&mut self, cx: &mut SchedulerContext<Pilots>) {
        let now = cx.now();
        let mut shares = vec![(0.0_f64, 0.0_f64); cx.roster().count()];
        let mut models = Vec::new();
        for jobs in self.idle.classes() {
            let (Some(&first), Some(&last)) = (jobs.first(), jobs.last()) else { continue };
            let is_entry =
                |site: &SiteId| cx.is_reachable(*site) && cx.roster().fits(cx.job(first), *site);
            let entries: Vec<SiteId> = peers::in_order(cx).filter(is_entry).collect();
            let young = jobs.iter().rev().take_while(|&&job| now - cx.job(job).submit() < OLD);
            let (idle, old) = (jobs.len() as f64, (jobs.len() - young.count()) as f64);
            for &site in &entries {
                let share = &mut shares[site.index()];
                share.0 += idle / entries.len() as f64;
                share.1 += old / entries.len() as f64;
            }
            models.extend(jobs.iter().take(MODELS));
            self.settled_at = self.settled_at.max(cx.job(last).submit() + OLD);
        }
        models.sort_unstable();
        let models: Rc<[JobId]> = models.into();
        for (site, (idle, old)) in
            cx.roster().sites().zip(shares).filter(|(_, share)| share.0 > 0.0)
        {
            let (idle, old) = (idle.ceil() as u32, old.ceil() as u32);
            cx.send(site, Message::Request(Demand { idle, old, models: models.clone() }));
            self.asked.resize(cx.roster().count(), false);
            self.asked[site.index()] = true;
        }
    }

    fn offer(&mut self, cx: &mut SchedulerContext<Pilots>, job: Job, host: SiteId, pilot: JobId) {
        let room = self.rooms.remove(&(host, pilot)).unwrap_or_default() - job.cores();
        if room > Cores(0) && cx.is_divisible_pilot(pilot, host) {
            self.rooms.insert((host, pilot), room);
        }
        self.idle.remove(job);
        cx.attach(job.id(), Message::Run(pilot));
        cx.place(job.id(), Placement::Offer(host));
    }

    /// Gives a pilot the job that it is modelled on, and then the oldest that fit.
    fn fill(&mut self, cx: &mut SchedulerContext<Pilots>, host: SiteId, pilot: JobId) {
        while let Some(&room) = self.rooms.get(&(host, pilot)) {
            let suits = |job: Job| job.cores() <= room && cx.suits_pilot(job, pilot, host);
            let model = Some(cx.job(pilot))
                .filter(|&job| self.idle.contains(job) && cx.holds(pilot) && suits(job));
            let Some(job) = model.or_else(|| self.idle.oldest_within(cx, room, suits)) else {
                return;
            };
            self.offer(cx, job, host, pilot);
        }
    }

    /// Gives each new job that waits to the fullest pilot that it fits.
    fn place_fresh(&mut self, cx: &mut SchedulerContext<Pilots>) {
        for id in std::mem::take(&mut self.fresh) {
            let job = cx.job(id);
            if !self.idle.contains(job) || !cx.holds(id) {
                continue;
            }
            self.has_news = true;
            let rooms = self.rooms.iter().filter(|&(&(host, pilot), &room)| {
                job.cores() <= room && cx.suits_pilot(job, pilot, host)
            });
            if let Some((&(host, pilot), _)) = rooms.min_by_key(|&(_, &room)| room) {
                self.offer(cx, job, host, pilot);
            }
        }
    }

    fn plan_cycle(&mut self, cx: &mut SchedulerContext<Pilots>, interval: Span) {
        let is_due = if self.idle.is_empty() { !self.asked.is_empty() } else { self.has_news };
        if is_due {
            self.cycle.set(cx, interval, ());
        }
    }
}

impl Scheduler for Pilots {
    const USES_DISCOVERY: bool = false;
    type Message = Message;
    type Timer = ();

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        self.frontend.fresh.push(job.id());
        self.frontend.idle.place_on_one_node(cx, job)
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.on_job(cx, job)
    }

    fn on_refused(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Reply) -> Placement {
        self.frontend.has_news = true;
        self.frontend.idle.place_on_one_node(cx, job)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        _: Job,
        _: SiteId,
        terms: Option<Message>,
    ) -> bool {
        match terms {
            Some(Message::Run(pilot)) => cx.admit_to_pilot(pilot),
            _ => true,
        }
    }

    fn on_started(&mut self, _: &mut SchedulerContext<Self>, job: Job) {
        self.frontend.idle.remove(job);
    }

    fn on_change(&mut self, cx: &mut SchedulerContext<Self>) {
        for (pilot, room) in cx.take_pilot_news() {
            cx.send(cx.job(pilot).home(), Message::Room(pilot, room));
        }
        self.frontend.place_fresh(cx);
        self.frontend.plan_cycle(cx, self.interval);
    }

    fn on_timer(&mut self, cx: &mut SchedulerContext<Self>, (): ()) {
        let (frontend, now) = (&mut self.frontend, cx.now());
        frontend.cycle.has_rung();
        if !frontend.idle.is_empty() {
            frontend.request(cx);
            (frontend.has_news, frontend.quiet_since) = (now < frontend.settled_at, None);
        } else if now - *frontend.quiet_since.get_or_insert(now) >= self.interval * QUIET_CYCLES {
            let asked = cx.roster().sites().zip(std::mem::take(&mut frontend.asked));
            for (site, _) in asked.filter(|&(_, was_asked)| was_asked) {
                cx.send(site, Message::RemoveQueued);
            }
        }
        frontend.plan_cycle(cx, self.interval);
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, from: SiteId, message: Message) {
        match message {
            Message::Request(demand) => self.submit_pilots(cx, from, &demand),
            Message::RemoveQueued => cx.withdraw_pilots(from),
            Message::Room(pilot, room) => {
                let frontend = &mut self.frontend;
                if room == Cores(0) {
                    frontend.rooms.remove(&(from, pilot));
                } else {
                    frontend.rooms.insert((from, pilot), room);
                    frontend.fill(cx, from, pilot);
                }
                frontend.has_news = true;
                frontend.plan_cycle(cx, self.interval);
            }
            Message::Run(_) => {}
        }
    }

    /// The engine, which sees the pilots' cores, gives the figure if any pilot has started.
    fn report(&self, report: &mut Report) {
        report.sum(Lease::IDLE_METRIC, 0.0);
    }

    fn on_unreachable(&mut self, _: &mut SchedulerContext<Self>, peer: SiteId) {
        self.frontend.rooms.retain(|&(host, _), _| host != peer);
    }

    fn on_reachable(&mut self, cx: &mut SchedulerContext<Self>, _: SiteId) {
        self.frontend.has_news = true;
        self.frontend.plan_cycle(cx, self.interval);
    }
}

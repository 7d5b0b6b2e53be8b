//! Drawing a generator's jobs, in order of submit time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::num::NonZeroU32;
use std::sync::Arc;

use gridweave_core::{JobSpec, Request, Site, SiteId, Span, Time, World, WorldBuilder};

use super::arrivals::{Arrivals, Size};
use super::draw::Draw;
use super::requests::Requests;
use crate::input::{KeyPath, OneOrMore};
use crate::scenario::spec::{DrawnFor, Generator, Invalid, USUAL_JOBS};

/// The mean gap between the jobs of a burst, as a share of the mean runtime.
const BURST_GAP: f64 = 0.005;
/// How the spread of runtimes is split: the squares sum to 1, so that the whole keeps its spread.
const SPREAD_BETWEEN_BURSTS: f64 = 0.96;
const SPREAD_WITHIN_A_BURST: f64 = 0.28;
/// The estimates that users pick, in minutes. Longer ones are whole days.
const ROUND_ESTIMATES: [u64; 10] = [1, 5, 10, 15, 30, 60, 120, 240, 480, 720];

/// A checked generator that knows its sites.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    generator: Generator,
    /// Which `[[workload]]` it is, so that each has random streams of its own.
    workload: usize,
    arrivals: Arrivals,
    locks: u32,
}

/// The jobs that one user has still to submit in a row.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Burst {
    next: Time,
    left: u32,
    home: SiteId,
    cores: u32,
    /// About which its jobs' runtimes vary.
    runtime: Span,
    /// What its jobs' estimates are at least.
    guess: Span,
    user: Option<String>,
    service: usize,
    /// Its place among the requests that have been drawn, if the generator has any.
    request: usize,
}

impl Source {
    pub(crate) fn new(
        generator: Generator,
        workload: usize,
        homes: Vec<SiteId>,
        sites: &[Site],
    ) -> Result<Self, Invalid> {
        let path = KeyPath::root().key("workload").index(workload);
        let arrivals = Arrivals::new(&generator, homes, sites);
        let locks =
            generator.locks.unwrap_or_else(|| enough_locks(&generator, arrivals.job_rate()));
        let source = Self { generator, workload, arrivals, locks };
        let span = Span::from_secs_f64(source.expected_jobs() as f64 / source.arrivals.job_rate());
        if source.generator.start + span > Span::LIMIT {
            let cause = "its jobs would arrive beyond the limit of 1,000 years: raise `load`";
            return Err(Invalid::at(path, cause));
        }
        Ok(source)
    }

    /// Its place among the scenario's workloads.
    pub(crate) fn workload(&self) -> usize {
        self.workload
    }

    /// The key under which it draws what it now does for these sites at this load factor.
    pub(crate) fn drawn_for(&self, sites: &[Site], load_factor: f64) -> Option<DrawnFor> {
        let sizes =
            || self.arrivals.homes().iter().map(|&home| self.size(home, &sites[home.index()]));
        Some(DrawnFor {
            cores: OneOrMore::shortest(
                sizes().filter_map(|own| NonZeroU32::new(own.cores)).collect(),
            )?,
            nodes: OneOrMore::shortest(sizes().map(|own| own.nodes).collect())?,
            speed: OneOrMore::shortest(sizes().map(|own| own.speed).collect())?,
            load_factor: self.drawn_at(load_factor),
        })
    }

    fn size(&self, home: SiteId, site: &Site) -> Size {
        Size::of(&self.generator, site, || self.arrivals.homes().partition_point(|&own| own < home))
    }

    /// The load factor at which it draws the jobs of a world that has this one.
    fn drawn_at(&self, load_factor: f64) -> f64 {
        self.generator.drawn_for.as_ref().map_or(load_factor, |own| own.load_factor)
    }

    /// When its jobs begin to arrive, at a load factor of 1.
    pub(crate) fn start(&self) -> Span {
        self.generator.start
    }

    /// About how many jobs it makes, at any load factor.
    fn expected_jobs(&self) -> usize {
        match self.generator.duration {
            Some(duration) => (duration.as_secs_f64() * self.arrivals.job_rate()) as usize,
            None => self.generator.jobs.unwrap_or(USUAL_JOBS),
        }
    }

    /// How many jobs a world sets memory aside for, and so what counts against the limit. Chance
    /// decides how many arrive within a duration, so that gets a sixteenth to spare.
    pub(crate) fn room_for_jobs(&self) -> usize {
        let expected = self.expected_jobs();
        expected.saturating_add(if self.generator.duration.is_some() { expected / 16 } else { 0 })
    }

    pub(crate) fn has_locks(&self) -> bool {
        self.generator.lock_share > 0.0
    }

    pub(crate) fn generate(
        &self,
        seed: u64,
        load_factor: f64,
        sites: &[Site],
        world: &mut WorldBuilder,
    ) {
        let generator = &self.generator;
        let (load_factor, stretch) =
            (self.drawn_at(load_factor), self.drawn_at(load_factor) / load_factor);
        // Separate streams keep arrivals and sizes the same when only locks or deadlines change.
        let [mut timing, mut sizes, mut needs, mut asks] = ["timing", "sizes", "needs", "requests"]
            .map(|purpose| Draw::new(seed, self.workload, purpose));
        let scaled = |span: Span| Time::ZERO + span.mul_f64(1.0 / load_factor);
        let (count, end) = match generator.duration {
            // Chance never comes near this count. It ends a flood too dense for the clock to move.
            Some(duration) => {
                let most = 10 * self.expected_jobs() + 100 * generator.burst as usize;
                (most.min(World::MAX_JOBS), scaled(generator.start + duration))
            }
            None => (self.expected_jobs(), Time::NEVER),
        };
        let start = scaled(generator.start).as_secs_f64();
        let mut upcoming = self.arrivals.next(start, load_factor, sites, &mut timing);
        let mut begun = BinaryHeap::<Reverse<Burst>>::new();
        let mut requests = Requests::default();
        for _ in 0..count {
            let (seconds, home) = upcoming;
            let at = Time::ZERO + whole_millis(seconds);
            let continues = begun.peek().is_some_and(|Reverse(burst)| burst.next <= at);
            let mut burst = match continues.then(|| begun.pop()).flatten() {
                Some(Reverse(burst)) => burst,
                None => {
                    upcoming = self.arrivals.next(seconds, load_factor, sites, &mut timing);
                    let site = &sites[home.index()];
                    self.begin(at, home, site, &mut sizes, |cores, user| {
                        match generator.has_requests() {
                            true => requests.place_of(generator.request(
                                cores,
                                user,
                                self.size(home, site),
                                &mut asks,
                            )),
                            false => 0,
                        }
                    })
                }
            };
            if burst.next >= end {
                break;
            }
            let request = requests.in_order.get(burst.request);
            let at = match stretch {
                1.0 => burst.next,
                _ => Time::ZERO + (burst.next - Time::ZERO).mul_f64(stretch),
            };
            self.submit((&burst, at), request, &mut sizes, &mut needs, world);
            burst.left -= 1;
            if burst.left > 0 {
                let gap = timing.exponential() * BURST_GAP * generator.runtime.as_secs_f64();
                burst.next += whole_millis(gap / load_factor);
                begun.push(Reverse(burst));
            }
        }
    }

    fn begin(
        &self,
        at: Time,
        home: SiteId,
        site: &Site,
        draw: &mut Draw,
        request: impl FnOnce(u32, usize) -> usize,
    ) -> Burst {
        let generator = &self.generator;
        let runtime = generator.runtime.mul_f64(match generator.runtime_spread {
            Some(spread) => draw.lognormal(spread * SPREAD_BETWEEN_BURSTS),
            None => 1.0,
        });
        let user = draw.below(generator.users as usize) + 1;
        let left = draw.geometric(generator.burst);
        let cores =
            generator.cores[draw.below(generator.cores.len())].min(self.size(home, site).cores);
        Burst {
            next: at,
            left,
            home,
            cores,
            runtime,
            guess: runtime.mul_f64(libm::pow(generator.overestimate, draw.uniform())),
            user: (generator.users > 0).then(|| format!("user-{user}@{}", site.name)),
            service: draw.below(generator.services.len()),
            request: request(cores, user - 1),
        }
    }

    fn submit(
        &self,
        (burst, at): (&Burst, Time),
        request: Option<&Arc<Request>>,
        sizes: &mut Draw,
        needs: &mut Draw,
        world: &mut WorldBuilder,
    ) {
        let generator = &self.generator;
        let factor = match generator.runtime_spread {
            Some(spread) => sizes.lognormal(spread * SPREAD_WITHIN_A_BURST),
            None => sizes.exponential(),
        };
        let runtime = whole_millis(burst.runtime.as_secs_f64() * factor).min(Span::LIMIT);
        let mut job = JobSpec::new(burst.home, at, runtime, burst.cores);
        if generator.overestimate > 1.0 {
            job.estimate = round_estimate(burst.guess.max(runtime)).min(Span::LIMIT);
        }
        if needs.chance(generator.deadline_share) {
            let slack = 1.0 + needs.uniform() * (generator.deadline_slack - 1.0);
            job.deadline = Some(job.submit + whole_millis(job.estimate.as_secs_f64() * slack));
        }
        let mut locks = Vec::new();
        if needs.chance(generator.lock_share) {
            let count = 1 + needs.below(generator.locks_per_job as usize);
            let lock = |_| format!("lock-{}", 1 + needs.below(self.locks as usize));
            locks.extend((0..count).map(lock));
        }
        job.locks = locks.iter().map(String::as_str).collect();
        job.tags = generator.tags.iter().map(String::as_str).collect();
        job.user = burst.user.as_deref();
        job.service = generator.services.get(burst.service).map(String::as_str);
        job.request = request.cloned();
        world.job(job);
    }
}

/// Locks are shared by all sites, so any fixed number would be the bottleneck of a large world.
fn enough_locks(generator: &Generator, job_rate: f64) -> u32 {
    const BUSY: f64 = 0.25;
    let per_job = generator.lock_share * f64::from(1 + generator.locks_per_job) / 2.0;
    let held = job_rate * per_job * generator.runtime.as_secs_f64();
    ((held / BUSY).ceil() as u32).clamp(8, 1_000_000)
}

fn whole_millis(seconds: f64) -> Span {
    Span::from_millis((seconds * 1000.0 + 0.5) as u64)
}

/// A round estimate of one to `most` times the runtime, for the job at that position in the logs.
pub(crate) fn overestimated(runtime: Span, most: f64, position: usize) -> Span {
    // The multiples of an irrational number fill the unit interval evenly.
    let share = (position as f64 * std::f64::consts::SQRT_2).fract();
    round_estimate(runtime.mul_f64(libm::pow(most, share))).min(Span::LIMIT)
}

fn round_estimate(guess: Span) -> Span {
    let day = Span::from_hours(24);
    let round = ROUND_ESTIMATES.into_iter().map(Span::from_mins).find(|&round| round >= guess);
    round.unwrap_or_else(|| day * guess.as_micros().div_ceil(day.as_micros()))
}

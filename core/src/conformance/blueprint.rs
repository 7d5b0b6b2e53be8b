//! A small, unkind world from a seed, as plain data that can be shrunk.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::model::{
    Discipline, Fault, JobSpec, Network, Site, SiteId, Span, Time, World, WorldError,
};
use crate::registry::Policies;

const SITES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
const LOCKS: [&str; 4] = ["tape", "license", "display", "scope"];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Blueprint {
    pub(super) seed: u64,
    pub(super) policies: Policies,
    pub(super) sites: Vec<Site>,
    pub(super) jobs: Vec<JobSpec<'static>>,
    pub(super) network: Network,
    pub(super) faults: Vec<Fault>,
    pub(super) resubmit_limit: u32,
    /// Those that all sites share.
    pub(super) licenses: BTreeMap<String, u32>,
}

impl Blueprint {
    pub(super) fn derive(seed: u64, policies: Policies) -> Self {
        let mut dice = Dice::new(seed);
        let sites: Vec<Site> = (0..dice.sites).map(|index| dice.site(index)).collect();
        let mut jobs: Vec<_> = (0..1 + dice.below(40)).map(|_| dice.job(&sites)).collect();
        jobs.sort_by_key(|job| job.submit);
        let network = dice.network();
        let count = dice.pick(&[0, 0, 1, 1, 2, 3, 6]);
        let faults = (0..count).map(|_| dice.fault(&jobs, &network)).collect();
        Self {
            seed,
            policies,
            sites,
            jobs,
            network,
            faults,
            licenses: BTreeMap::new(),
            resubmit_limit: dice.pick(&[0, 1, 3, 3]),
        }
    }

    pub(super) fn world(&self) -> Result<World, WorldError> {
        let mut world = World::builder();
        for site in &self.sites {
            world.site(site.clone());
        }
        for job in &self.jobs {
            world.job(job.clone());
        }
        for fault in &self.faults {
            world.fault(fault.clone());
        }
        for (name, &seats) in &self.licenses {
            world.license(name, seats);
        }
        world.network(self.network.clone()).resubmit_limit(self.resubmit_limit).seed(self.seed);
        world.build()
    }
}

/// The draws. Each world first draws which features it has at all, since a world that has a little
/// of everything seldom has much of any one thing.
struct Dice {
    rng: Xoshiro256PlusPlus,
    sites: usize,
    locks: usize,
    /// Times are multiples of this. Races show when jobs are as short as messages.
    tick: Span,
    /// Jobs come within this many ticks.
    window: usize,
    are_sites_unlike: bool,
    has_hot_spot: bool,
}

impl Dice {
    fn new(seed: u64) -> Self {
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut dice = Self {
            rng,
            sites: 0,
            locks: 0,
            tick: Span::ZERO,
            window: 0,
            are_sites_unlike: false,
            has_hot_spot: false,
        };
        dice.sites = dice.pick(&[1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8]);
        dice.locks = dice.pick(&[0, 1, 1, 2, 2, 3, 4]);
        dice.tick = Span::from_millis(dice.pick(&[10, 100, 1000, 10_000, 300_000]));
        dice.window = dice.pick(&[1, 10, 50, 200]);
        dice.are_sites_unlike = dice.one_in(2);
        dice.has_hot_spot = dice.one_in(3);
        dice
    }

    fn below(&mut self, bound: usize) -> usize {
        self.rng.random_range(0..bound as u32) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn ticks_below(&mut self, bound: usize) -> Span {
        self.tick * self.below(bound) as u64
    }

    fn any_site(&mut self) -> SiteId {
        SiteId::new(self.below(self.sites))
    }

    fn site(&mut self, index: usize) -> Site {
        let mut site = Site::new(SITES[index], self.pick(&[1, 2, 4, 4, 8, 16]));
        if !self.are_sites_unlike {
            return site;
        }
        site.speed = self.pick(&[0.5, 1.0, 1.0, 2.0]);
        site.price = self.pick(&[0.0, 0.5, 1.0, 1.0, 3.0]);
        site.organization = self.pick(&["", "east", "west"]).to_owned();
        site.queue = self.pick(&[Discipline::Fcfs, Discipline::Easy, Discipline::Conservative]);
        site.free_rider = self.one_in(10);
        site.tags.extend(self.one_in(2).then(|| "gpu".to_owned()));
        if self.one_in(2) {
            site.attributes.insert("memory".to_owned(), self.pick(&[0.0, 16.0, 64.0]));
        }
        if self.one_in(4) {
            site.utc_offset = self.pick(&[-8.0, 0.0, 5.5, 9.0]);
            let by_day = self.pick(&[0.0, 0.25]);
            site.availability =
                (0..24).map(|hour| if hour / 8 == 1 { by_day } else { 1.0 }).collect();
        }
        site
    }

    fn job(&mut self, sites: &[Site]) -> JobSpec<'static> {
        let home =
            if self.has_hot_spot && !self.one_in(4) { SiteId::new(0) } else { self.any_site() };
        let widest = if self.one_in(8) { 18 } else { sites[home.index()].cores.0 as usize };
        let submit = Time::ZERO + self.ticks_below(self.window);
        let mut job =
            JobSpec::new(home, submit, self.ticks_below(30), 1 + self.below(widest) as u32);
        job.estimate = job.runtime.mul_f64(self.pick(&[0.5, 1.0, 1.0, 3.0, 20.0]));
        job.deadline = self.one_in(4).then(|| submit + self.ticks_below(90));
        job.user = self.pick(&[None, Some("u1"), Some("u2")]);
        job.service = self.pick(&[None, None, Some("render"), Some("solve")]);
        job.tags.extend((self.are_sites_unlike && self.one_in(8)).then_some("gpu"));
        job.locks = LOCKS[..self.locks].iter().copied().filter(|_| self.one_in(3)).collect();
        job
    }

    fn network(&mut self) -> Network {
        let mut network =
            Network::with_latency(Span::from_millis(self.pick(&[0, 1, 20, 20, 500, 2000])));
        network.jitter = Span::from_millis(self.pick(&[0, 0, 10, 1000]));
        network.detection = Span::from_millis(self.pick(&[0, 10, 5000, 5000, 90_000]));
        for _ in 0..self.pick(&[0, 0, 1, 4]) {
            let (a, b) = (self.any_site(), self.any_site());
            if a != b {
                network.set_link(a, b, Span::from_millis(self.pick(&[0, 5, 300, 4000])));
            }
        }
        network
    }

    fn fault(&mut self, jobs: &[JobSpec<'_>], network: &Network) -> Fault {
        // Half of the faults strike while the messages of some job's submission are under way.
        let at = if self.one_in(2) {
            jobs[self.below(jobs.len())].submit + network.latency * self.below(12) as u64 / 2
        } else {
            Time::ZERO + self.ticks_below(self.window + 60)
        };
        let longest = self.pick(&[2, 20, 200]);
        let duration = Span::from_millis(1) + self.ticks_below(longest);
        let cut: Vec<SiteId> =
            (0..self.sites).map(SiteId::new).filter(|_| self.one_in(2)).collect();
        match self.below(5) {
            0 => Fault::dishonest(self.any_site(), self.one_in(2), self.pick(&[0.0, 0.5, 1.0])),
            1 | 2 if (1..self.sites).contains(&cut.len()) => Fault::partition(cut, at, duration),
            _ => Fault::crash(self.any_site(), at, duration),
        }
    }
}

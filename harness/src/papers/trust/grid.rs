//! The grid of the paper's Table 1.

use gridweave_core::{JobSpec, Site, SiteId, Span, Time, World, WorldBuilder};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Each virtual organization's nodes, and how many of them have jobs (section 3.4.2).
const ORGANIZATIONS: [(usize, usize); 3] = [(30, 2), (30, 2), (15, 1)];
const SYSTEMS: [&str; 3] = ["linux", "windows", "mac"];

pub(super) const NODES: usize = 75;
pub(super) const DAY: Span = Span::from_hours(24);

/// A grid with its jobs, to which faults can still be added.
pub(super) struct Grid {
    pub(super) builder: WorldBuilder,
    /// The nodes that have no jobs of their own.
    pub(super) hosts: Vec<SiteId>,
    pub(super) rng: Xoshiro256PlusPlus,
}

impl Grid {
    /// `jobs` come to each of five nodes in a day. A job that fails is not submitted again.
    pub(super) fn new(seed: u64, jobs: u32) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut builder = World::builder();
        builder.resubmit_limit(0);
        let (mut initiators, mut hosts) = (Vec::new(), Vec::new());
        for (organization, (nodes, with_jobs)) in ORGANIZATIONS.into_iter().enumerate() {
            for node in 0..nodes {
                let name = name(SiteId::new(initiators.len() + hosts.len()));
                let mut site = Site::new(name, rng.random_range(64..=128_u32));
                site.organization = format!("vo{}", organization + 1);
                site.tags.insert(system(&mut rng).to_owned());
                if node < with_jobs { &mut initiators } else { &mut hosts }
                    .push(builder.site(site));
            }
        }
        for home in initiators {
            for _ in 0..jobs {
                let submit = Time::from_micros(rng.random_range(0..DAY.as_micros()));
                let runtime = Span::from_secs(rng.random_range(500..=1500));
                let mut job = JobSpec::new(home, submit, runtime, rng.random_range(1..=5_u32));
                job.tags.push(system(&mut rng));
                builder.job(job);
            }
        }
        Self { builder, hosts, rng }
    }
}

pub(super) fn name(site: SiteId) -> String {
    format!("node{}", site.index() + 1)
}

fn system(rng: &mut Xoshiro256PlusPlus) -> &'static str {
    SYSTEMS[rng.random_range(0..SYSTEMS.len() as u32) as usize]
}

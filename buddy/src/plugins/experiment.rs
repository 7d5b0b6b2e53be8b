//! The world of the paper's section III.

use gridweave_core::{JobSpec, Site, SiteId, Span, Time, World};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{Error, Population, Resource};

/// The computer on which a task's run time is its deadline, and whose speed is 1.
const REFERENCE_MIPS: f64 = 100.0;

/// The most tasks that a world may be expected to have: half of what the simulator holds.
const MOST_TASKS: f64 = (World::MAX_JOBS / 2) as f64;

/// The paper's simulation: personal computers around the globe, each with its own stream of
/// sequential tasks that have deadlines and need its operating system.
///
/// ```
/// use gridweave_buddy::plugins::Experiment;
///
/// let mut experiment = Experiment::default();
/// experiment.rate = 0.08;
/// assert_eq!(experiment.world(1)?.sites().len(), 120);
/// # Ok::<(), gridweave_buddy::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Experiment {
    /// The computers. Five in each time zone by default.
    pub population: Population,
    /// Poisson arrivals a second at each computer. 0.04 by default.
    pub rate: f64,
    /// The mean of the tasks' Poisson lengths, in millions of instructions. 1,500 by default.
    pub length: u16,
    /// A task's deadline, as a multiple of its run time at 100 MIPS. 1 by default.
    pub deadline_factor: f64,
    /// For how long tasks arrive. An hour by default.
    pub duration: Span,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            population: Population::even(5),
            rate: 0.04,
            length: 1500,
            deadline_factor: 1.0,
            duration: Span::from_hours(1),
        }
    }
}

impl Experiment {
    /// Draws the computers, which are those of [`Population::computers`], and their tasks.
    ///
    /// # Errors
    ///
    /// If there is no computer, a number is negative, or there would be over 50 million tasks.
    pub fn world(&self, seed: u64) -> Result<World, Error> {
        let computers: f64 = self.population.zones().iter().copied().map(f64::from).sum();
        self.check(computers)?;
        let mut world = World::builder();
        let drawn: Vec<Resource> = self.population.computers(seed).collect();
        let sites: Vec<SiteId> = drawn.iter().map(|computer| world.site(site(computer))).collect();

        // The computers were drawn from the seed itself.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let lengths = Poisson::new(self.length);
        let mut seconds = 0.0;
        loop {
            seconds -= libm::log(1.0 - rng.random::<f64>()) / (self.rate * computers);
            if !(0.0..self.duration.as_secs_f64()).contains(&seconds) {
                return world.build().map_err(|error| Error::Experiment(error.to_string()));
            }
            let home = rng.random_range(0..sites.len() as u32) as usize;
            let submit = Time::from_secs_f64(seconds);
            let runtime = Span::from_secs_f64(lengths.draw(&mut rng) / REFERENCE_MIPS);
            let mut task = JobSpec::new(sites[home], submit, runtime, 1);
            task.tags.push(drawn[home].kind());
            task.deadline = Some(submit + runtime.mul_f64(self.deadline_factor));
            world.job(task);
        }
    }

    fn check(&self, computers: f64) -> Result<(), Error> {
        let most_rate = MOST_TASKS / (computers * self.duration.as_secs_f64());
        for (key, value, least, most) in [
            ("population", computers, 1.0, World::MAX_SITES as f64),
            ("rate", self.rate, 0.0, most_rate.min(1e6)),
            ("deadline_factor", self.deadline_factor, 0.0, 1e6),
        ] {
            if !(least..=most).contains(&value) {
                let problem = format!("`{key}` must be from {least} to {most}, not {value}");
                return Err(Error::Experiment(problem));
            }
        }
        Ok(())
    }
}

fn site(computer: &Resource) -> Site {
    let &[mips, cache, memory] = computer.attributes() else {
        unreachable!("a population's computers have three attributes")
    };
    let mut site = Site::new(computer.name(), 1);
    site.speed = mips / REFERENCE_MIPS;
    site.tags.insert(computer.kind().to_owned());
    site.attributes.extend([("cache".to_owned(), cache), ("memory".to_owned(), memory)]);
    site.utc_offset = computer.utc_offset_hours();
    site.availability = computer.availability().to_vec();
    site
}

/// Poisson's distribution by inversion, which gives the same values on every platform.
struct Poisson {
    cumulative: Vec<f64>,
}

impl Poisson {
    fn new(mean: u16) -> Self {
        let mean = f64::from(mean);
        let beyond_any_draw = (mean + 10.0 * mean.sqrt()) as u32 + 20;
        let mass =
            |count: f64| libm::exp(count * libm::log(mean) - mean - libm::lgamma(count + 1.0));
        let mut cumulative = vec![libm::exp(-mean)];
        for count in 1..beyond_any_draw {
            cumulative.push(cumulative[cumulative.len() - 1] + mass(count.into()));
        }
        Self { cumulative }
    }

    fn draw(&self, rng: &mut Xoshiro256PlusPlus) -> f64 {
        let level: f64 = rng.random();
        self.cumulative.partition_point(|&below| below <= level) as f64
    }
}

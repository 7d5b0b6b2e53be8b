//! A scenario of a world that was built in code.

use gridweave_core::{Time, World};

use super::Scenario;
use crate::Error;

impl Scenario {
    /// A scenario whose every seed has this world, to compare policies on. Its keys and its load cannot
    /// be swept.
    ///
    /// ```
    /// use gridweave_core::{JobSpec, Role, Site, Span, Time, World};
    /// use gridweave_harness::compare::{Comparison, Measure};
    /// use gridweave_harness::scenario::Scenario;
    ///
    /// let mut world = World::builder();
    /// let [busy, _] = ["busy", "idle"].map(|name| world.site(Site::new(name, 1)));
    /// for _ in 0..2 {
    ///     world.job(JobSpec::new(busy, Time::ZERO, Span::from_secs(100), 1));
    /// }
    /// let scenario = Scenario::from_world("pair", world.build()?)?;
    /// let results = Comparison::new(&scenario).policies(Role::Scheduler, ["least-wait"]).run()?;
    /// let standings = &results.standings()[0];
    /// assert_eq!(standings.alone().unwrap().mean(Measure::Wait), 50.0);
    /// assert!(standings.ranking()[0].mean(Measure::Wait) < 1.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_world(name: &str, world: World) -> Result<Self, Error> {
        let mut scenario =
            Self::parse("site = [{ name = \"any\", cores = 1 }]\njob = [{ runtime = 0 }]")?;
        scenario.origin = super::Origin::parse(name, "")?;
        let plan = &mut scenario.plan;
        let locks = world.jobs().flat_map(|job| job.locks());
        plan.licenses =
            locks.map(|&lock| (world.lock_name(lock).into(), world.seats(lock))).collect();
        (plan.sites, plan.faults) = (world.sites().into(), world.faults().into());
        (plan.network, plan.inline) = (world.network().clone(), Vec::new());
        (plan.resubmit_limit, plan.warm_up) =
            (Some(world.resubmit_limit()), world.warm_up() - Time::ZERO);
        plan.built = Some(world);
        Ok(scenario)
    }
}

//! Getting each run of a plan: from the store, from a run that cannot differ, or by simulating it.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::Arc;

use gridweave_core::{ByRole, Options, World, simulate};

use super::design::{Entry, Place};
use super::plan::Plan;
use super::run::{Attempt, Run, Simulated};
use super::shard::Shard;
use super::store::Store;
use super::workers::{self, Work};
use crate::{Error, output, parallel, scenario};

type Simulation = Result<Arc<Simulated>, String>;

pub(super) struct Runner<'a> {
    plan: &'a Plan<'a>,
    store: Option<&'a Store>,
    /// By load, seed and recipe.
    known: RefCell<BTreeMap<Key<'a>, Simulation>>,
}

/// A run that no seed can change has `None` for its seed.
type Key<'a> = (usize, Option<usize>, &'a str);

impl<'a> Runner<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, store: Option<&'a Store>) -> Self {
        Self { plan, store, known: RefCell::default() }
    }

    /// The shard's runs, by their numbers.
    pub(super) fn run(
        &self,
        shard: Shard,
        threads: NonZeroUsize,
    ) -> Result<BTreeMap<usize, Attempt>, Error> {
        let design = &self.plan.design;
        let mut keys = BTreeSet::new();
        let mut distinct: Vec<_> = design.runs_of(shard).map(|n| design.place(n)).collect();
        distinct.retain(|&place| keys.insert(self.key(place)));
        self.resume(&distinct);
        distinct.retain(|&place| self.find(place).is_none());
        // The references and baselines are quick, so they go last and no thread ends much later.
        distinct.sort_by_key(|place| (place.load, place.seed, Reverse(place.entry)));
        self.simulate(&distinct, threads)?;
        Ok(design
            .runs_of(shard)
            .map(|number| (number, self.attempt(design.place(number))))
            .collect())
    }

    fn resume(&self, places: &[Place]) {
        let Some(store) = self.store else { return };
        for &place in places {
            if let Some(simulated) = store.load(&self.inputs(place)) {
                self.remember(place, Ok(Arc::new(simulated)));
            }
        }
        let saved = places.iter().filter(|&&place| self.find(place).is_some()).count();
        if saved > 0 {
            output::note(format!("resuming: {saved} of {} runs are saved", places.len()));
        }
    }

    fn simulate(&self, places: &[Place], threads: NonZeroUsize) -> Result<(), Error> {
        let bar = parallel::progress_bar("comparing", places.len());
        let mut worlds = Worlds { plan: self.plan, latest: None };
        let needed = places
            .iter()
            .enumerate()
            .filter(|&(_, &place)| self.find(place).inspect(|_| bar.inc(1)).is_none());
        let pieces =
            needed.map(|(index, &place)| Ok((index, self.work(place, worlds.get(place)?))));
        workers::execute(threads, self.plan.timeout, pieces, |index, simulated| {
            if let (Some(store), Ok(simulated)) = (self.store, &simulated) {
                store.save(&self.inputs(places[index]), simulated)?;
            }
            self.remember(places[index], simulated.map(Arc::new));
            bar.inc(1);
            Ok(())
        })
    }

    fn work(&self, place: Place, world: Arc<World>) -> Work<Simulated> {
        let policies = self.plan.contenders[place.entry].policies.clone();
        let seed = self.plan.design.seeds[place.seed];
        Box::new(move |stop| {
            let mut options = Options::seeded(seed);
            options.detail = place.seed == 0;
            options.cancel = Some(&stop);
            let outcome =
                simulate(&world, &policies, &options).map_err(|error| error.to_string())?;
            Ok(Simulated {
                metrics: outcome.metrics,
                detail: outcome.detail.map(Arc::new),
                warnings: outcome.warnings,
                used_randomness: outcome.used_randomness,
            })
        })
    }

    fn key(&self, place: Place) -> Key<'a> {
        (place.load, Some(place.seed), &self.plan.design.entries[place.entry].recipe)
    }

    fn find(&self, place: Place) -> Option<Simulation> {
        let (key @ (load, _, recipe), known) = (self.key(place), self.known.borrow());
        // Only a run of the first seed has the detail that the first seed needs.
        let of_any_seed = || known.get(&(load, None, recipe)).filter(|_| place.seed > 0);
        known.get(&key).or_else(of_any_seed).cloned()
    }

    fn remember(&self, place: Place, simulation: Simulation) {
        let (key @ (load, _, recipe), mut known) = (self.key(place), self.known.borrow_mut());
        let is_steady = simulation.as_ref().is_ok_and(|simulated| !simulated.used_randomness);
        if is_steady && !self.plan.scenario.depends_on_seed() {
            known.insert((load, None, recipe), simulation.clone());
        }
        known.insert(key, simulation);
    }

    /// All that decides a run, but for the program.
    fn inputs(&self, place: Place) -> String {
        let design = &self.plan.design;
        let (load, seed) = (design.loads[place.load], design.seeds[place.seed]);
        let (recipe, has_detail) = (&design.entries[place.entry].recipe, place.seed == 0);
        format!("{} {load} {seed} {has_detail} {recipe}", design.fingerprint)
    }

    fn attempt(&self, place: Place) -> Attempt {
        let Plan { scenario, design, contenders, .. } = self.plan;
        let simulated = self.find(place).expect("every run was simulated or found")?;
        let (load, seed) = (design.loads[place.load], design.seeds[place.seed]);
        // The simulation may have been of another seed, or of other policies in an idle role.
        let (policies, mut metrics) =
            (&contenders[place.entry].policies, simulated.metrics.clone());
        metrics.seed = seed;
        metrics.policies = ByRole::from_fn(|role| policies.get(role).name().into());
        metrics.parameters = ByRole::from_fn(|role| policies.get(role).parameters().clone());
        Ok(Run {
            results: scenario::Results::new(scenario, load, metrics),
            detail: simulated.detail.clone().filter(|_| place.seed == 0),
            warnings: simulated.warnings.clone(),
        })
    }
}

/// Keeps the latest world, since runs come in the order of their worlds.
struct Worlds<'a> {
    plan: &'a Plan<'a>,
    /// With the indices of its load and seed.
    latest: Option<((usize, usize), Arc<World>)>,
}

impl Worlds<'_> {
    fn get(&mut self, place: Place) -> Result<Arc<World>, Error> {
        let Plan { scenario, design, .. } = self.plan;
        let wanted = (place.load, if scenario.depends_on_seed() { place.seed } else { 0 });
        let world = match self.latest.take().filter(|(key, _)| *key == wanted) {
            Some((_, world)) => world,
            None => {
                Arc::new(scenario.world_at(design.seeds[place.seed], design.loads[place.load])?)
            }
        };
        self.latest = Some((wanted, world.clone()));
        Ok(if place.entry == Entry::POOLED { Arc::new(world.pooled()) } else { world })
    }
}

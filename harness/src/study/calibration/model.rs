//! The models among which a site's is chosen.

use gridweave_core::{Choice, Cores, Discipline, Limits, Passes, Role, Site, Span};
use serde_json::{Map, Value};

use super::evidence::Evidence;
use crate::input::OneOrMore;
use crate::scenario::spec::{Partial, PolicyKey, SiteTable};

/// The comment beside a key that a model sets.
const FITTED: &str = "fitted to the recorded waits";

/// One thing that a model may set. Each has rungs, from the mildest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Knob {
    Outages,
    UserCores,
    UserJobs,
    Capacity,
    Order,
    Backfill,
}

/// The shares of a site's cores that one user may hold, or may run as many jobs as.
const USER_CORES: [f64; 7] = [0.8, 0.6, 0.45, 0.33, 0.25, 0.17, 0.1];
const USER_JOBS: [f64; 6] = [0.4, 0.2, 0.1, 0.05, 0.02, 0.01];

/// The shares of the cores' time that jobs can use.
const CAPACITY: [f64; 7] = [0.96, 0.92, 0.88, 0.84, 0.8, 0.74, 0.67];

/// The weights of age, fair share and size, and whether small jobs are favored.
const WEIGHTS: [(u32, u32, u32, bool); 3] =
    [(1000, 10_000, 0, false), (1000, 0, 10_000, false), (1000, 1000, 1000, true)];

/// How many waiting jobs get a reservation, and how many a backfill pass looks at. The last rung has no
/// backfilling.
const DEPTHS: [(u32, u32); 2] = [(8, 100), (8, 10)];

fn part(share: f64, cores: Cores) -> u32 {
    (share * f64::from(cores.0)).ceil() as u32
}

impl Knob {
    pub(super) const ALL: [Self; 6] = [
        Self::Outages,
        Self::UserCores,
        Self::UserJobs,
        Self::Capacity,
        Self::Order,
        Self::Backfill,
    ];

    /// How many of its rungs the recorded schedule leaves possible.
    pub(super) fn rungs(self, evidence: &Evidence, cores: Cores) -> usize {
        let at_least =
            |shares: &[f64], seen: u32| shares.partition_point(|&share| part(share, cores) >= seen);
        match self {
            Self::Outages => 1,
            Self::UserCores => at_least(&USER_CORES, evidence.user_cores),
            Self::UserJobs => at_least(&USER_JOBS, evidence.user_jobs),
            Self::Capacity => CAPACITY.partition_point(|&share| share >= evidence.usage),
            Self::Order => WEIGHTS.len(),
            Self::Backfill => DEPTHS.len() + 1,
        }
    }

    /// Whether each rung makes waits longer than the one before.
    pub(super) fn is_ladder(self) -> bool {
        self != Self::Order
    }
}

/// The rung of each knob that is set. The default leaves a site as it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Model([Option<usize>; Knob::ALL.len()]);

impl Model {
    pub(super) fn with(mut self, knob: Knob, rung: usize) -> Self {
        self.0[knob as usize] = Some(rung);
        self
    }

    pub(super) fn rung(self, knob: Knob) -> Option<usize> {
        self.0[knob as usize]
    }

    /// How many knobs it sets.
    pub(super) fn complexity(self) -> usize {
        self.0.iter().flatten().count()
    }

    /// Gives a site's table this model, but for its outages. Returns the keys that it set.
    pub(super) fn write(self, site: &Site, table: &mut SiteTable) -> Map<String, Value> {
        let mut keys = Map::new();
        if let Some(rung) = self.rung(Knob::Capacity) {
            let speed = Some(OneOrMore::one((site.speed * CAPACITY[rung] * 1e6).round() / 1e6));
            keys.extend(table.change_because(FITTED, |table| table.speed = speed));
        }
        let mut limits = Limits::default();
        limits.cores = self.rung(Knob::UserCores).map(|rung| part(USER_CORES[rung], site.cores));
        limits.jobs = self.rung(Knob::UserJobs).map(|rung| part(USER_JOBS[rung], site.cores));
        limits.spares_one = limits.cores.is_some();
        if limits != Limits::default() {
            keys.extend(table.change_because(FITTED, |table| table.per_user = Some(limits)));
        }
        if let Some(rung) = self.rung(Knob::Order) {
            let order = [(Role::Priority, PolicyKey::Table(multifactor(WEIGHTS[rung])))];
            keys.extend(table.change_because(FITTED, |table| table.policies.extend(order)));
        }
        if let Some(rung) = self.rung(Knob::Backfill) {
            let passes = DEPTHS.get(rung).map(|&depths| passes(depths));
            let queue = if passes.is_some() { Discipline::Slurm } else { Discipline::Fcfs };
            let queue = Some(OneOrMore::one(queue));
            keys.extend(
                table.change_because(FITTED, |table| (table.queue, table.passes) = (queue, passes)),
            );
        }
        keys
    }
}

fn multifactor((age, fair_share, size, favor_small): (u32, u32, u32, bool)) -> Choice {
    let mut order = Choice::new("multifactor");
    let weights = [("age", age), ("fair_share", fair_share), ("size", size)];
    order.parameters.extend(weights.map(|(key, weight)| (key.into(), weight.into())));
    order.parameters.insert("favor_small".into(), favor_small.into());
    order.parameters.insert("calc_period".into(), "1h".into());
    order
}

fn passes((reservations, depth): (u32, u32)) -> Partial<Passes> {
    let mut passes = Passes::default();
    (passes.reservations, passes.bf_max_job_test) = (Some(reservations), depth);
    (passes.bf_window, passes.bf_interval) = (Span::from_hours(30 * 24), Span::from_mins(2));
    Partial::between(&Passes::default(), &passes)
}

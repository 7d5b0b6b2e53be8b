//! What jobs hold against limits and licenses.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::accounting::{Bound, Scope};
use crate::model::cluster::{Measure, Resource};
use crate::model::route::Route;
use crate::model::{Cluster, JobId, Resources, Span, Time, UserId};
use crate::queue::nodes::{Holding, NodeCounts};

/// What one job counts against.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Claim {
    checks: Vec<Check>,
    /// The counters of jobs that gain age, each with its limit.
    accruals: Vec<(usize, u64)>,
    /// The seats that it takes of each license.
    seats: Vec<(usize, u32)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Check {
    counter: usize,
    bound: Bound,
    /// The least that the job can come to hold.
    asks: u64,
    /// Whether that may be on nodes that are counted already.
    may_share_nodes: bool,
}

impl Claim {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.checks.is_empty() && self.seats.is_empty()
    }

    /// Whether a job's time limit matters to what holds it.
    pub(crate) fn counts_minutes(&self) -> bool {
        self.checks.iter().any(|check| matches!(check.bound.measure, Measure::Minutes(_)))
    }

    /// Whether it counts against nothing but a cap on guests.
    pub(crate) fn has_only_the_cap(&self) -> bool {
        self.seats.is_empty() && self.checks.iter().all(|check| check.bound.scope == Scope::Guests)
    }
}

/// What a running job was counted as, for each check of its claim.
pub(crate) type Charge = SmallVec<[u64; 2]>;

/// What keeps a job from starting though there may be room for it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Hold<'a> {
    Limit(&'a Bound),
    License(usize),
}

#[derive(Debug, Clone, Default)]
struct Counter {
    /// Running minutes are counted in microseconds.
    used: u128,
    /// For a limit on nodes, the jobs on each.
    nodes: NodeCounts,
    /// For one on running minutes, each job with its amount, its start and the end of its time limit.
    timed: Vec<(JobId, u64, Time, Time)>,
    /// For one on jobs that gain age, those that wait for their turn. Some may have gone.
    parked: VecDeque<JobId>,
}

/// A scope, the account and the user that it tells apart, and what is counted.
type CounterKey = (Scope, Option<usize>, Option<UserId>, Measure);

#[derive(Debug, Clone)]
pub(crate) struct Counters {
    counters: Vec<Counter>,
    by_key: FxHashMap<CounterKey, usize>,
    /// The counters of running minutes, and when they were last brought up to date.
    timed: Vec<usize>,
    as_of: Time,
    period: Span,
    /// In the order of the cluster's licenses.
    free_seats: Vec<u32>,
}

const MINUTE: u128 = Span::from_mins(1).as_micros() as u128;

fn times(amount: u64, span: Span) -> u128 {
    u128::from(amount) * u128::from(span.as_micros())
}

impl Counters {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        Self {
            counters: Vec::new(),
            by_key: FxHashMap::default(),
            timed: Vec::new(),
            as_of: Time::ZERO,
            period: cluster.passes.calc_period,
            free_seats: cluster.licenses.values().copied().collect(),
        }
    }

    /// The claim of a job that takes `route`, and is of that user in the account of that number.
    pub(crate) fn claim(
        &mut self,
        cluster: &Cluster,
        route: &Route,
        (account, user): (usize, Option<UserId>),
        may_share_nodes: bool,
    ) -> Claim {
        let mut claim = Claim::default();
        for bound in route.bounds.iter().filter(|bound| bound.scope != Scope::Job) {
            let scope = bound.scope;
            let account =
                matches!(scope, Scope::AccountInQos(_) | Scope::UserInAccount).then_some(account);
            let user = user.filter(|_| {
                matches!(scope, Scope::UserInQos(_) | Scope::UserInAccount | Scope::User)
            });
            let counter = *self
                .by_key
                .entry((scope, account, user, bound.measure.clone()))
                .or_insert_with(|| {
                    self.timed.extend(
                        matches!(bound.measure, Measure::Minutes(_)).then_some(self.counters.len()),
                    );
                    self.counters.push(Counter::default());
                    self.counters.len() - 1
                });
            match &bound.measure {
                Measure::Accruing => claim.accruals.push((counter, bound.most)),
                Measure::Held(resource) | Measure::Minutes(resource) => {
                    let asks = resource.amount(&route.resources);
                    claim.checks.push(Check {
                        counter,
                        bound: bound.clone(),
                        asks,
                        may_share_nodes,
                    });
                }
            }
        }
        let seats = |(index, name): (usize, &String)| {
            Some((index, *route.resources.licenses.get(&name.to_ascii_lowercase())? as u32))
        };
        claim.seats = cluster.licenses.keys().enumerate().filter_map(seats).collect();
        claim
    }

    /// Whether any limit is on running minutes, and so depends on a job's time limit.
    pub(crate) fn counts_minutes(&self) -> bool {
        !self.timed.is_empty()
    }

    /// What holds a job with that time limit, by what it asks for.
    #[inline]
    pub(crate) fn hold<'a>(&self, claim: &'a Claim, limit: Span) -> Option<Hold<'a>> {
        let passed = claim.checks.iter().find(|check| {
            let used = self.counters[check.counter].used;
            let more = match check.bound.measure {
                Measure::Held(Resource::Nodes) if check.may_share_nodes => {
                    u128::from(check.asks).saturating_sub(used)
                }
                Measure::Minutes(_) => times(check.asks, limit),
                _ => check.asks.into(),
            };
            self.is_passed(check, more)
        });
        let lacking =
            || claim.seats.iter().find(|&&(license, seats)| self.free_seats[license] < seats);
        passed.map(|check| Hold::Limit(&check.bound)).or_else(|| Some(Hold::License(lacking()?.0)))
    }

    /// The longest time limit with which nothing holds a job.
    #[inline]
    pub(crate) fn longest_unheld(&self, claim: &Claim) -> Option<Span> {
        let longest = |check: &Check| {
            let used = self.counters[check.counter].used;
            let is_binding = matches!(check.bound.measure, Measure::Minutes(_)) && used > 0;
            let left =
                is_binding.then(|| (u128::from(check.bound.most) * MINUTE).saturating_sub(used));
            u64::try_from(left?.checked_div(check.asks.into())?).ok()
        };
        let longest = claim.checks.iter().filter_map(longest).min();
        self.hold(claim, Span::ZERO)
            .is_none()
            .then(|| longest.map_or(Span::FOR_EVER, Span::from_micros))
    }

    /// The same as [`Self::hold`] by the `resources` of the nodes that it would get.
    pub(crate) fn hold_on<'a>(
        &self,
        claim: &'a Claim,
        (resources, holding): (&Resources, &Holding),
        limit: Span,
    ) -> Option<Hold<'a>> {
        let passed = claim.checks.iter().find(|check| {
            let more = match &check.bound.measure {
                Measure::Held(Resource::Nodes) => {
                    let counted = &self.counters[check.counter].nodes;
                    holding.iter().filter(|part| counted.get(part.0) == 0).count() as u128
                }
                Measure::Held(resource) => resource.amount(resources).into(),
                Measure::Minutes(resource) => times(resource.amount(resources), limit),
                Measure::Accruing => 0,
            };
            self.is_passed(check, more)
        });
        passed.map(|check| Hold::Limit(&check.bound))
    }

    /// A limit holds no job that asks for none of what it counts. Nor does it hold a job that would be alone
    /// under it, since its route has allowed that.
    #[inline]
    fn is_passed(&self, check: &Check, more: u128) -> bool {
        let unit = if matches!(check.bound.measure, Measure::Minutes(_)) { MINUTE } else { 1 };
        let used = self.counters[check.counter].used;
        check.asks > 0 && more > 0 && used > 0 && used + more > u128::from(check.bound.most) * unit
    }

    /// What the running guests hold of a resource that is capped.
    pub(crate) fn held_by_guests(&self, resource: Resource) -> u64 {
        let counter = self.by_key.get(&(Scope::Guests, None, None, Measure::Held(resource)));
        counter.map_or(0, |&counter| self.counters[counter].used as u64)
    }

    /// The nodes that are counted already against the job's limits on nodes, if it has any.
    pub(crate) fn counted_nodes(&self, claim: &Claim) -> impl Iterator<Item = usize> {
        let limited = claim
            .checks
            .iter()
            .filter(|own| own.may_share_nodes && own.bound.most != Bound::LIFTED);
        limited.flat_map(|check| self.counters[check.counter].nodes.nodes())
    }

    /// Counts a job that holds `resources` from `now`, with a time limit until `end`.
    pub(crate) fn take(
        &mut self,
        (job, claim): (JobId, &Claim),
        (resources, holding): (&Resources, &Holding),
        (now, end): (Time, Time),
    ) -> Charge {
        for &(license, seats) in &claim.seats {
            let free = &mut self.free_seats[license];
            *free = free.checked_sub(seats).expect("a job was started without its license");
        }
        let charge = |check: &Check| {
            let counter = &mut self.counters[check.counter];
            match &check.bound.measure {
                Measure::Held(Resource::Nodes) => {
                    holding.iter().for_each(|part| counter.nodes.add(part.0, 1));
                    counter.used = counter.nodes.len() as u128;
                    0
                }
                Measure::Held(resource) => {
                    counter.used += u128::from(resource.amount(resources));
                    resource.amount(resources)
                }
                Measure::Minutes(resource) => {
                    counter.timed.push((job, resource.amount(resources), now, end));
                    counter.used += times(resource.amount(resources), end - now);
                    0
                }
                Measure::Accruing => 0,
            }
        };
        claim.checks.iter().map(charge).collect()
    }

    pub(crate) fn release(
        &mut self,
        (job, claim): (JobId, &Claim),
        charge: &Charge,
        holding: &Holding,
    ) {
        for (check, &amount) in claim.checks.iter().zip(charge) {
            let counter = &mut self.counters[check.counter];
            counter.used -= u128::from(amount);
            if check.bound.measure == Measure::Held(Resource::Nodes) {
                holding.iter().for_each(|part| counter.nodes.remove(part.0, 1));
                counter.used = counter.nodes.len() as u128;
            } else if let Some(index) = counter.timed.iter().position(|own| own.0 == job) {
                let (_, amount, start, end) = counter.timed.swap_remove(index);
                counter.used -= times(amount, end - start.max(self.as_of));
            }
        }
        claim.seats.iter().for_each(|&(license, seats)| self.free_seats[license] += seats);
    }

    /// Lets running minutes fall to what was left at the last multiple of the period. Gives whether any fell.
    #[inline]
    pub(crate) fn advance(&mut self, now: Time) -> bool {
        if self.timed.is_empty() || now < self.as_of + self.period {
            return false;
        }
        self.as_of = Time::from_micros(now.as_micros() - now.as_micros() % self.period.as_micros());
        let mut has_fallen = false;
        for &index in &self.timed {
            let counter = &mut self.counters[index];
            let left = counter
                .timed
                .iter()
                .map(|&(_, amount, start, end)| times(amount, end - start.max(self.as_of)));
            let left = left.sum();
            has_fallen |= std::mem::replace(&mut counter.used, left) > left;
        }
        has_fallen
    }

    /// When running minutes next fall.
    #[inline]
    pub(crate) fn next_fall(&self) -> Time {
        let has_minutes = self.timed.iter().any(|&index| self.counters[index].used > 0);
        if has_minutes { self.as_of + self.period } else { Time::NEVER }
    }

    /// Counts a waiting job as gaining age, or else parks it at a limit that is full. Gives whether it gains.
    #[inline]
    pub(crate) fn begin_accruing(&mut self, job: JobId, claim: &Claim) -> bool {
        let is_full =
            |&&(counter, most): &&(usize, u64)| self.counters[counter].used >= most.into();
        if let Some(&(counter, _)) = claim.accruals.iter().find(is_full) {
            self.counters[counter].parked.push_back(job);
            return false;
        }
        claim.accruals.iter().for_each(|&(counter, _)| self.counters[counter].used += 1);
        true
    }

    /// A job that gained age no longer waits. `parked` gives the claim of each job that is still parked, and
    /// this gives those that gain age in its place.
    #[inline]
    pub(crate) fn end_accruing<'a>(
        &mut self,
        claim: &Claim,
        parked: impl Fn(JobId) -> Option<&'a Claim>,
    ) -> SmallVec<[JobId; 2]> {
        claim.accruals.iter().for_each(|&(counter, _)| self.counters[counter].used -= 1);
        let mut next = SmallVec::new();
        for &(counter, most) in &claim.accruals {
            for _ in 0..self.counters[counter].parked.len() {
                let has_room = self.counters[counter].used < most.into();
                let Some(job) = self.counters[counter].parked.pop_front_if(|_| has_room) else {
                    break;
                };
                if !next.contains(&job)
                    && parked(job).is_some_and(|own| self.begin_accruing(job, own))
                {
                    next.push(job);
                }
            }
        }
        next
    }
}

//! What running jobs hold against limits and licenses.

use rustc_hash::FxHashMap;

use crate::model::accounting::Scope;
use crate::model::cluster::accounts::Usage;
use crate::model::layout::{Layout, Route};
use crate::model::{Cluster, Job, Limits, UserId};

/// What one job counts against.
#[derive(Debug, Clone, Default)]
pub(crate) struct Claim {
    usage: Usage,
    /// Each with the counter that it is held against.
    limits: Vec<(usize, Scope, Limits)>,
    /// The seats that it takes of each license.
    seats: Vec<(usize, u32)>,
}

impl Claim {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.limits.is_empty() && self.seats.is_empty()
    }
}

/// What keeps a job from starting though there may be room for it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Hold {
    /// A limit, and what it counts.
    Limit(Scope, &'static str),
    License(usize),
}

#[derive(Debug)]
pub(crate) struct Counters {
    used: Vec<Usage>,
    /// A counter for each scope, and for each account and user that the scope tells apart.
    counters: FxHashMap<(Scope, Option<usize>, Option<UserId>), usize>,
    /// In the order of the cluster's licenses.
    free_seats: Vec<u32>,
}

impl Counters {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        Self {
            used: Vec::new(),
            counters: FxHashMap::default(),
            free_seats: cluster.licenses.values().copied().collect(),
        }
    }

    /// The claim of a job that takes `route` and is in the account of that number.
    pub(crate) fn claim(
        &mut self,
        layout: &Layout,
        job: Job<'_>,
        route: &Route,
        account: usize,
    ) -> Claim {
        let counted = route.limits.iter().filter(|(scope, _)| *scope != Scope::Job);
        let limits = counted.map(|&(scope, limits)| {
            let account =
                matches!(scope, Scope::AccountInQos(_) | Scope::UserInAccount).then_some(account);
            let user = job.user().filter(|_| {
                matches!(scope, Scope::UserInQos(_) | Scope::UserInAccount | Scope::User)
            });
            let counter = *self.counters.entry((scope, account, user)).or_insert(self.used.len());
            self.used.resize(self.counters.len(), Usage::default());
            (counter, scope, limits)
        });
        let licenses = layout.cluster.licenses.keys().enumerate();
        let seats = licenses.filter_map(|(index, name)| {
            Some((index, job.needs.site_licenses.iter().find(|own| own.0 == *name)?.1))
        });
        Claim {
            usage: layout.least_usage(&route.shape, &route.kinds),
            limits: limits.collect(),
            seats: seats.collect(),
        }
    }

    #[inline]
    pub(crate) fn hold(&self, claim: &Claim) -> Option<Hold> {
        let passed = claim.limits.iter().find_map(|(counter, scope, limits)| {
            let usage = self.used[*counter].combine(claim.usage, u64::saturating_add);
            Some(Hold::Limit(*scope, limits.passed_by(usage)?))
        });
        let lacking =
            || claim.seats.iter().find(|&&(license, seats)| self.free_seats[license] < seats);
        passed.or_else(|| lacking().map(|&(license, _)| Hold::License(license)))
    }

    #[inline]
    pub(crate) fn take(&mut self, claim: &Claim) {
        assert!(
            self.hold(claim).is_none(),
            "a job was started past a limit or without its license"
        );
        for &(counter, ..) in &claim.limits {
            self.used[counter] = self.used[counter].combine(claim.usage, u64::wrapping_add);
        }
        claim.seats.iter().for_each(|&(license, seats)| self.free_seats[license] -= seats);
    }

    #[inline]
    pub(crate) fn release(&mut self, claim: &Claim) {
        for &(counter, ..) in &claim.limits {
            self.used[counter] = self.used[counter].combine(claim.usage, u64::wrapping_sub);
        }
        claim.seats.iter().for_each(|&(license, seats)| self.free_seats[license] += seats);
    }
}

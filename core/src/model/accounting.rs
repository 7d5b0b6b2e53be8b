//! Which account and QOS a job has at a cluster, and so which limits hold for it.

use rustc_hash::FxHashMap;

use super::ids::UserId;
use super::job::Job;
use super::time::Span;
use crate::model::cluster::{Cluster, Limits, Measure, Partition, Qos, Resource};

/// A cluster's associations, indexed.
#[derive(Debug)]
pub(crate) struct Accounts {
    accounts: FxHashMap<String, usize>,
    /// Each user's associations. The first is that of a job that names no account.
    users: FxHashMap<UserId, Vec<usize>>,
}

/// Whom a job belongs to at one cluster. The numbers index the cluster's lists.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Membership {
    /// Those of its associations that are listed, from its user's up to the highest account.
    pub(crate) associations: Vec<usize>,
    pub(crate) qos: Option<usize>,
}

/// The jobs that a limit counts together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    /// The job alone.
    Job,
    Qos(usize),
    AccountInQos(usize),
    UserInQos(usize),
    Association(usize),
    UserInAccount,
    User,
    /// All the jobs of other sites.
    Guests,
}

/// One limit that a job counts against.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Bound {
    pub(crate) scope: Scope,
    pub(crate) measure: Measure,
    /// [`Bound::LIFTED`] if it does not hold this job, which other jobs must still count.
    pub(crate) most: u64,
    pub(crate) spares_one: bool,
}

impl Bound {
    pub(crate) const LIFTED: u64 = u64::MAX;
}

/// Limits of one level take each other's place.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Total,
    PerAccount,
    PerUser,
    PerJob,
}

impl Accounts {
    pub(crate) fn new(cluster: &Cluster, user_id: &dyn Fn(&str) -> Option<UserId>) -> Self {
        let mut indexed = Self { accounts: FxHashMap::default(), users: FxHashMap::default() };
        for (index, association) in cluster.associations.iter().enumerate() {
            match association.user.as_deref().map(user_id) {
                None => _ = indexed.accounts.insert(association.account.clone(), index),
                Some(Some(user)) => indexed.users.entry(user).or_default().push(index),
                Some(None) => {}
            }
        }
        indexed
    }

    /// Whether a job's user can matter to its membership.
    #[inline]
    pub(super) fn list_users(&self) -> bool {
        !self.users.is_empty()
    }

    pub(crate) fn membership(&self, cluster: &Cluster, job: Job<'_>, is_guest: bool) -> Membership {
        let (request, all) = (job.request(), &cluster.associations);
        let is_meant = |&index: &usize| {
            request.account.as_ref().is_none_or(|name| *name == all[index].account)
        };
        let own = job.user().and_then(|user| self.users.get(&user)?.iter().copied().find(is_meant));
        let account = own.map(|own| &all[own].account).or(request.account.as_ref());
        let find = |name: Option<&String>| self.accounts.get(name?).copied();
        let above = std::iter::successors(find(account), |&index| find(all[index].parent.as_ref()));
        let associations: Vec<usize> = own.into_iter().chain(above).collect();
        let asked = if is_guest { &cluster.guest_qos } else { &request.qos };
        let defaults = associations.iter().filter_map(|&index| all[index].default_qos.as_deref());
        let mut names = asked.as_deref().into_iter().chain(defaults).chain(["normal"]);
        let qos = names.find_map(|name| cluster.qos.iter().position(|qos| qos.name == name));
        Membership { associations, qos }
    }
}

impl Membership {
    pub(crate) fn own_qos<'a>(&self, cluster: &'a Cluster) -> Option<&'a Qos> {
        self.qos.map(|index| &cluster.qos[index])
    }

    /// Its own QOS and its partition's. The one whose limits win comes first.
    pub(crate) fn all_qos(
        &self,
        cluster: &Cluster,
        partition: Option<&Partition>,
    ) -> impl Iterator<Item = usize> + Clone + use<> {
        let name = partition.and_then(|partition| partition.qos.as_ref());
        let imposed = cluster.qos.iter().position(|qos| Some(&qos.name) == name);
        let mut both = [imposed, self.qos.filter(|&own| Some(own) != imposed)];
        if self.own_qos(cluster).is_some_and(|own| own.over_partition_qos) {
            both.reverse();
        }
        both.into_iter().flatten()
    }

    /// Whether a partition's lists let in a job of this account and QOS.
    pub(crate) fn is_admitted(
        &self,
        cluster: &Cluster,
        partition: &Partition,
        job: Job<'_>,
        is_guest: bool,
    ) -> bool {
        let listed = self.associations.iter().map(|&index| &cluster.associations[index].account);
        let accounts = listed.chain(&job.request().account);
        let asked = job.request().qos.as_ref().filter(|_| !is_guest);
        let qos = self.own_qos(cluster).map(|qos| &qos.name).or(asked);
        let has_account = |names: &[String]| accounts.clone().any(|own| names.contains(own));
        let has_qos =
            |names: &[String]| names.iter().any(|name| name == qos.map_or("normal", |own| own));
        let passes = |has: &dyn Fn(&[String]) -> bool, allowed: &[String], denied: &[String]| {
            if allowed.is_empty() { !has(denied) } else { has(allowed) }
        };
        // A log that shows no account or QOS is no reason to think that the job lacked the right one.
        let is_unknown = |is_none: bool| is_none && !is_guest;
        (is_unknown(accounts.clone().next().is_none())
            || passes(&has_account, &partition.allow_accounts, &partition.deny_accounts))
            && (is_unknown(qos.is_none())
                || passes(&has_qos, &partition.allow_qos, &partition.deny_qos))
    }

    /// Every limit that it counts against in a partition. Of those that take each other's place, the first
    /// that is set holds it: a QOS's before an association's, and a lower association's before a higher one's.
    pub(crate) fn bounds(&self, cluster: &Cluster, partition: Option<&Partition>) -> Vec<Bound> {
        let (mut bounds, mut set) = (Vec::new(), Vec::new());
        let mut add = |scope, level: Option<Level>, limits: &Limits, factor: Option<f64>| {
            if *limits == Limits::default() {
                return;
            }
            for (measure, most) in limits.each() {
                let key = level.map(|level| (level, measure.clone()));
                let most = match (&measure, factor) {
                    _ if key.as_ref().is_some_and(|key| set.contains(key)) => Bound::LIFTED,
                    (Measure::Accruing | Measure::Held(Resource::Jobs), _) | (_, None) => most,
                    (_, Some(factor)) => (most as f64 * factor) as u64,
                };
                // The totals of accounts within accounts all hold.
                set.extend(key.filter(|_| !matches!(scope, Scope::Association(_))));
                if !bounds.iter().any(|own: &Bound| own.scope == scope && own.measure == measure) {
                    bounds.push(Bound { scope, measure, most, spares_one: limits.spares_one });
                }
            }
        };
        for index in self.all_qos(cluster, partition) {
            let qos = &cluster.qos[index];
            add(Scope::Qos(index), Some(Level::Total), &qos.total, None);
            add(Scope::AccountInQos(index), Some(Level::PerAccount), &qos.per_account, None);
            add(Scope::UserInQos(index), Some(Level::PerUser), &qos.per_user, None);
            add(Scope::Job, Some(Level::PerJob), &qos.per_job, None);
        }
        let factor =
            self.all_qos(cluster, partition).find_map(|index| cluster.qos[index].limit_factor);
        for &index in &self.associations {
            let association = &cluster.associations[index];
            add(Scope::Association(index), Some(Level::Total), &association.total, factor);
            add(Scope::UserInAccount, Some(Level::PerUser), &association.per_user, factor);
            add(Scope::Job, Some(Level::PerJob), &association.per_job, factor);
        }
        add(Scope::User, None, &cluster.per_user, None);
        bounds
    }

    /// The longest estimate that it may have in a partition.
    pub(crate) fn time_limit(&self, cluster: &Cluster, partition: Option<&Partition>) -> Span {
        let of_qos = self.all_qos(cluster, partition).map(|index| cluster.qos[index].time_limit);
        let inherited =
            self.associations.iter().map(|&index| cluster.associations[index].time_limit);
        let own = of_qos.chain(inherited).flatten().next();
        let is_lifted = self.own_qos(cluster).is_some_and(|qos| qos.lifts_time_limit);
        let of_partition =
            partition.and_then(|partition| partition.time_limit).filter(|_| !is_lifted);
        own.into_iter().chain(of_partition).min().unwrap_or(Span::LIMIT)
    }
}

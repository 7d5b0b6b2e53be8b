//! Which account and QOS a job has at a cluster, and so which limits hold for it.

use rustc_hash::FxHashMap;

use super::ids::UserId;
use super::job::Job;
use super::time::Span;
use crate::model::cluster::{Cluster, Limits, Partition};

/// A cluster's accounts and qualities of service, indexed.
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
}

impl Accounts {
    pub(crate) fn new(cluster: &Cluster, user_id: impl Fn(&str) -> Option<UserId>) -> Self {
        let mut indexed = Self { accounts: FxHashMap::default(), users: FxHashMap::default() };
        for (index, association) in cluster.associations.iter().enumerate() {
            match association.user.as_deref().map(&user_id) {
                None => _ = indexed.accounts.insert(association.account.clone(), index),
                Some(Some(user)) => indexed.users.entry(user).or_default().push(index),
                Some(None) => {}
            }
        }
        indexed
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
    /// Its QOS in a partition: the partition's first, since that one's limits win.
    fn all_qos(
        &self,
        cluster: &Cluster,
        partition: Option<&Partition>,
    ) -> impl Iterator<Item = usize> + Clone {
        let name = partition.and_then(|partition| partition.qos.as_ref());
        let imposed = cluster.qos.iter().position(|qos| Some(&qos.name) == name);
        imposed.into_iter().chain(self.qos.filter(|&own| Some(own) != imposed))
    }

    /// Every scope in which the job counts, with the limits that hold for it there.
    pub(crate) fn limits(
        &self,
        cluster: &Cluster,
        partition: Option<&Partition>,
    ) -> Vec<(Scope, Limits)> {
        let mut all = Vec::new();
        let [mut total, mut per_account, mut per_user, mut per_job] = [Limits::default(); 4];
        for index in self.all_qos(cluster, partition) {
            let qos = &cluster.qos[index];
            for (scope, own, set) in [
                (Scope::Qos(index), qos.total, &mut total),
                (Scope::AccountInQos(index), qos.per_account, &mut per_account),
                (Scope::UserInQos(index), qos.per_user, &mut per_user),
            ] {
                if own != Limits::default() {
                    all.push((scope, own.unless_set_by(*set)));
                    *set = set.or(own);
                }
            }
            per_job = per_job.or(qos.per_job);
        }
        let mut inherited = Limits::default();
        for &index in &self.associations {
            let association = &cluster.associations[index];
            if association.total != Limits::default() {
                all.push((Scope::Association(index), association.total.unless_set_by(total)));
            }
            inherited = inherited.or(association.per_user);
            per_job = per_job.or(association.per_job);
        }
        if inherited != Limits::default() {
            all.push((Scope::UserInAccount, inherited.unless_set_by(per_user)));
        }
        let rest = [(Scope::User, cluster.per_user), (Scope::Job, per_job)];
        all.extend(rest.into_iter().filter(|(_, limits)| *limits != Limits::default()));
        all
    }

    /// The longest estimate that it may have in a partition.
    pub(crate) fn time_limit(&self, cluster: &Cluster, partition: Option<&Partition>) -> Span {
        let of_qos = self.all_qos(cluster, partition).map(|index| cluster.qos[index].time_limit);
        let inherited =
            self.associations.iter().map(|&index| cluster.associations[index].time_limit);
        let own = of_qos.chain(inherited).flatten().next();
        own.into_iter()
            .chain(partition.and_then(|partition| partition.time_limit))
            .min()
            .unwrap_or(Span::LIMIT)
    }
}

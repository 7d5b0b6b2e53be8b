//! Ricart and Agrawala, "An Optimal Algorithm for Mutual Exclusion in Computer Networks", with a
//! request for each job and a set of locks in each request.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Job, JobId, LockId, MutexContext, MutexPolicy, ParameterError, Setup, SiteId};

/// A job asks every other site for leave, at 2(n - 1) messages. A site holds its leave back while an
/// earlier job of its own wants one of the same locks.
///
/// While any site is unreachable, new requests wait for it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct RicartAgrawala {
    /// If true, a job asks only the sites that use one of its locks, as `local-coterie` does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    users_only: bool,
    /// The sites that use each lock, if only those are asked.
    #[serde(skip)]
    users: Arc<BTreeMap<LockId, BTreeSet<SiteId>>>,
    /// Lamport's clock.
    #[serde(skip)]
    clock: u64,
    #[serde(skip)]
    own: BTreeMap<JobId, Request>,
    /// For each lock, this site's requests for it.
    #[serde(skip)]
    wanted: BTreeMap<LockId, BTreeSet<Stamp>>,
}

register!(mutex, "ricart-agrawala", RicartAgrawala, build = RicartAgrawala::build, baseline = true);

/// A request's place in the order that all sites agree on.
type Stamp = (u64, JobId);

#[derive(Clone)]
struct Request {
    clock: u64,
    /// The sites whose leave it lacks, this one included.
    awaited: BTreeSet<SiteId>,
    /// The later requests that wait for it.
    deferred: BTreeSet<Stamp>,
}

enum Message {
    Ask(Stamp),
    Leave(JobId),
}

impl RicartAgrawala {
    fn build(&self, setup: &mut Setup) -> Result<Vec<Self>, ParameterError> {
        let mut users: BTreeMap<LockId, BTreeSet<SiteId>> = BTreeMap::new();
        if self.users_only {
            for (site, requests) in setup.lock_requests().into_iter().enumerate() {
                for &lock in requests.into_iter().flatten() {
                    users.entry(lock).or_default().insert(SiteId::new(site));
                }
            }
        }
        let policy = Self { users: Arc::new(users), ..self.clone() };
        Ok(setup.each_site(|_| policy.clone()))
    }

    /// Gives leave, or leaves that to the last of this site's earlier rivals.
    fn consider(&mut self, cx: &mut MutexContext<Self>, stamp: Stamp) {
        let job = cx.job(stamp.1);
        let earlier = |lock| self.wanted.get(lock)?.range(..stamp).next_back();
        let rival = job.locks().iter().filter_map(earlier).max();
        if let Some(rival) = rival.and_then(|rival| self.own.get_mut(&rival.1)) {
            rival.deferred.insert(stamp);
        } else {
            cx.send(job.home(), Message::Leave(job.id()));
        }
    }
}

impl MutexPolicy for RicartAgrawala {
    type Message = Message;
    type Timer = ();

    fn acquire(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        self.clock += 1;
        let stamp = (self.clock, job.id());
        for &lock in job.locks() {
            self.wanted.entry(lock).or_default().insert(stamp);
        }
        let awaited: BTreeSet<SiteId> = if self.users_only {
            job.locks().iter().flat_map(|lock| &self.users[lock]).copied().collect()
        } else {
            cx.roster().sites().collect()
        };
        for &site in &awaited {
            cx.send(site, Message::Ask(stamp));
        }
        self.own
            .insert(job.id(), Request { clock: self.clock, awaited, deferred: BTreeSet::new() });
    }

    fn release(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        let Some(request) = self.own.remove(&job.id()) else { return };
        for &lock in job.locks() {
            self.wanted.entry(lock).or_default().remove(&(request.clock, job.id()));
        }
        for stamp in request.deferred {
            self.consider(cx, stamp);
        }
    }

    fn on_message(&mut self, cx: &mut MutexContext<Self>, from: SiteId, message: Message) {
        match message {
            Message::Ask(stamp) => {
                self.clock = self.clock.max(stamp.0);
                self.consider(cx, stamp);
            }
            Message::Leave(job) => {
                if let Some(request) = self.own.get_mut(&job)
                    && request.awaited.remove(&from)
                    && request.awaited.is_empty()
                {
                    cx.grant(job);
                }
            }
        }
    }

    fn on_reachable(&mut self, cx: &mut MutexContext<Self>, peer: SiteId) {
        for (&job, request) in
            self.own.iter().filter(|(_, request)| request.awaited.contains(&peer))
        {
            cx.send(peer, Message::Ask((request.clock, job)));
        }
    }
}

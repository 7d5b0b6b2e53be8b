//! One site hands out all locks.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalog::{ParameterError, Setup};
use crate::model::{Job, JobId, LockId, SiteId};
use crate::policy::{MutexContext, MutexPolicy};

/// One coordinator grants every lock in order of request, at three messages a job.
///
/// While the coordinator is unreachable, jobs wait for it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// The name of the coordinating site; the first site if none is given.
    coordinator: Option<String>,
}

register!(mutex, "central", Parameters, build = build, baseline = true);

fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Central>, ParameterError> {
    let index = parameters.coordinator.as_ref().map_or(Ok(0), |name| {
        let index = setup.sites().iter().position(|site| site.name == *name);
        index.ok_or_else(|| ParameterError::new("coordinator", format!("names no site: {name:?}")))
    })?;
    Ok(setup.each_site(|_| Central {
        coordinator: SiteId::new(index),
        own: BTreeSet::new(),
        requests: BTreeMap::new(),
        queues: BTreeMap::new(),
    }))
}

struct Central {
    coordinator: SiteId,
    /// This site's jobs that wait for locks or hold them.
    own: BTreeSet<JobId>,
    /// At the coordinator: every request by its site, and whether it has been granted.
    requests: BTreeMap<SiteId, BTreeMap<JobId, bool>>,
    /// At the coordinator: the requests for each lock, its holder first. All queues are in the one
    /// order of arrival, so no two jobs wait for each other.
    queues: BTreeMap<LockId, VecDeque<JobId>>,
}

enum Message {
    Request(JobId),
    Grant(JobId),
    Release(JobId),
    /// All of a site's requests, after its link was broken.
    Recap(BTreeSet<JobId>),
}

impl Central {
    fn enter(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        let requests = self.requests.entry(job.home()).or_default();
        if let Entry::Vacant(request) = requests.entry(job.id()) {
            request.insert(false);
            for &lock in job.locks() {
                self.queues.entry(lock).or_default().push_back(job.id());
            }
            self.grant_if_first(cx, job);
        }
    }

    fn leave(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        if self.requests.entry(job.home()).or_default().remove(&job.id()).is_none() {
            return;
        }
        for lock in job.locks() {
            self.queues.entry(*lock).or_default().pop_front();
        }
        for lock in job.locks() {
            if let Some(&next) = self.queues[lock].front() {
                self.grant_if_first(cx, cx.job(next));
            }
        }
    }

    fn grant_if_first(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        let is_first = job.locks().iter().all(|lock| self.queues[lock].front() == Some(&job.id()));
        let requests = self.requests.entry(job.home()).or_default();
        if is_first && requests.insert(job.id(), true) == Some(false) {
            cx.send(job.home(), Message::Grant(job.id()));
        }
    }

    /// Makes up for every release, grant and request that was lost.
    fn catch_up(&mut self, cx: &mut MutexContext<Self>, site: SiteId, wanted: &BTreeSet<JobId>) {
        for (job, is_granted) in self.requests.get(&site).cloned().unwrap_or_default() {
            if !wanted.contains(&job) {
                self.leave(cx, cx.job(job));
            } else if is_granted {
                cx.send(site, Message::Grant(job));
            }
        }
        for &job in wanted {
            self.enter(cx, cx.job(job));
        }
    }
}

impl MutexPolicy for Central {
    type Message = Message;
    type Timer = ();

    fn acquire(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        self.own.insert(job.id());
        cx.send(self.coordinator, Message::Request(job.id()));
    }

    fn release(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        self.own.remove(&job.id());
        cx.send(self.coordinator, Message::Release(job.id()));
    }

    fn on_message(&mut self, cx: &mut MutexContext<Self>, from: SiteId, message: Message) {
        match message {
            Message::Request(job) => self.enter(cx, cx.job(job)),
            Message::Grant(job) if cx.is_waiting(job) => cx.grant(job),
            Message::Grant(_) => {}
            Message::Release(job) => self.leave(cx, cx.job(job)),
            Message::Recap(wanted) => self.catch_up(cx, from, &wanted),
        }
    }

    fn on_reachable(&mut self, cx: &mut MutexContext<Self>, peer: SiteId) {
        if peer == self.coordinator {
            cx.send_entries(peer, Message::Recap(self.own.clone()), self.own.len());
        }
    }
}

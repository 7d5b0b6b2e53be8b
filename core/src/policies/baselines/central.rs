//! One site hands out all locks.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Job, JobId, LockId, MutexContext, MutexPolicy, ParameterError, Setup, SiteId};

/// One coordinator grants every lock in order of request, at three messages a job.
///
/// It gives a license's seats to as many jobs as they hold, and no job passes an earlier one. While
/// the coordinator is unreachable, jobs wait for it.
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
    let seats: Arc<[u32]> =
        (0..setup.lock_count()).map(|lock| setup.seats(LockId::new(lock))).collect();
    Ok(setup.each_site(|_| Central {
        seats: seats.clone(),
        coordinator: SiteId::new(index),
        own: BTreeSet::new(),
        requests: BTreeMap::new(),
        queues: BTreeMap::new(),
    }))
}

struct Central {
    coordinator: SiteId,
    seats: Arc<[u32]>,
    /// This site's jobs that wait for locks or hold them.
    own: BTreeSet<JobId>,
    /// At the coordinator: every request by its site, and how many of its locks it still lacks.
    requests: BTreeMap<SiteId, BTreeMap<JobId, usize>>,
    /// At the coordinator: the requests for each lock. All queues are in the one
    /// order of arrival, so no two jobs wait for each other.
    queues: BTreeMap<LockId, Queue>,
}

#[derive(Default)]
struct Queue {
    /// The seats of the jobs that have left the queue and not yet ended.
    taken: u32,
    waiting: VecDeque<JobId>,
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
            request.insert(job.locks().len());
            for &lock in job.locks() {
                self.queues.entry(lock).or_default().waiting.push_back(job.id());
            }
            self.hand_out(cx, job.locks());
        }
    }

    fn leave(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        if self.requests.entry(job.home()).or_default().remove(&job.id()).is_none() {
            return;
        }
        for &lock in job.locks() {
            self.queues.entry(lock).or_default().taken -= job.seats(lock);
        }
        self.hand_out(cx, job.locks());
    }

    /// Gives the free seats of these locks to the first in their queues, and grants each job that
    /// then has all its locks.
    fn hand_out(&mut self, cx: &mut MutexContext<Self>, locks: &[LockId]) {
        let mut seated: SmallVec<[Job; 4]> = SmallVec::new();
        for &lock in locks {
            let queue = self.queues.entry(lock).or_default();
            while let Some(job) = queue.waiting.front().map(|&job| cx.job(job))
                && job.seats(lock) <= self.seats[lock.index()] - queue.taken
            {
                queue.waiting.pop_front();
                queue.taken += job.seats(lock);
                let requests = self.requests.entry(job.home()).or_default();
                requests.entry(job.id()).and_modify(|lacking| *lacking -= 1);
                if seated.iter().all(|other| other.id() != job.id()) {
                    seated.push(job);
                }
            }
        }
        for job in seated.into_iter().filter(|job| self.requests[&job.home()][&job.id()] == 0) {
            cx.send(job.home(), Message::Grant(job.id()));
        }
    }

    /// Makes up for every release, grant and request that was lost.
    fn catch_up(&mut self, cx: &mut MutexContext<Self>, site: SiteId, wanted: &BTreeSet<JobId>) {
        for (job, lacking) in self.requests.get(&site).cloned().unwrap_or_default() {
            if !wanted.contains(&job) {
                self.leave(cx, cx.job(job));
            } else if lacking == 0 {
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
    const SUPPORTS_SEATS: bool = true;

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

    fn hub(&self) -> Option<SiteId> {
        Some(self.coordinator)
    }

    fn on_reachable(&mut self, cx: &mut MutexContext<Self>, peer: SiteId) {
        if peer == self.coordinator {
            cx.send_entries(peer, Message::Recap(self.own.clone()), self.own.len());
        }
    }
}

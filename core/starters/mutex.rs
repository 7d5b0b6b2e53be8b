//! A Gridweave mutex policy.

use std::collections::BTreeSet;

use gridweave_core::{Job, JobId, MutexContext, MutexPolicy, SiteId, register};

/// Each site tells one keeper all that it wants, and the keeper grants in order of arrival.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {
    /// The keeper's place in the list of sites, from 0.
    keeper: usize,
    /// This site's jobs that wait for locks or hold them.
    #[serde(skip)]
    own: BTreeSet<JobId>,
    /// At the keeper, every site's.
    #[serde(skip)]
    queue: Vec<JobId>,
}

register!(mutex, "my-policy", MyPolicy);

/// Either can be sent twice with no harm, so a lost one is simply sent again.
enum Message {
    Wanted(BTreeSet<JobId>),
    Grant(JobId),
}

impl MyPolicy {
    fn tell_keeper(&self, cx: &mut MutexContext<Self>) {
        let keeper = SiteId::new(self.keeper % cx.roster().count());
        cx.send(keeper, Message::Wanted(self.own.clone()));
    }

    fn grant(&mut self, cx: &mut MutexContext<Self>, from: SiteId, mut wanted: BTreeSet<JobId>) {
        self.queue.retain(|&job| cx.job(job).home() != from || wanted.remove(&job));
        self.queue.extend(wanted);
        let mut claimed = BTreeSet::new();
        for &id in &self.queue {
            let job = cx.job(id);
            if job.locks().iter().all(|lock| !claimed.contains(lock)) {
                cx.send(job.home(), Message::Grant(id));
            }
            claimed.extend(job.locks().iter().copied());
        }
    }
}

impl MutexPolicy for MyPolicy {
    type Message = Message;
    type Timer = ();

    fn acquire(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        self.own.insert(job.id());
        self.tell_keeper(cx);
    }

    fn release(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        self.own.remove(&job.id());
        self.tell_keeper(cx);
    }

    fn on_reachable(&mut self, cx: &mut MutexContext<Self>, _: SiteId) {
        self.tell_keeper(cx);
    }

    fn on_message(&mut self, cx: &mut MutexContext<Self>, from: SiteId, message: Message) {
        match message {
            Message::Wanted(wanted) => self.grant(cx, from, wanted),
            Message::Grant(job) if cx.is_waiting(job) => cx.grant(job),
            Message::Grant(_) => {}
        }
    }
}

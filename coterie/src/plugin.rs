//! The protocol as a Gridweave mutex policy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gridweave_core::{
    Job, JobId, LockId, MutexContext, MutexPolicy, ParameterError, Report, Setup, SiteId, register,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::{Action, Message, Peer, Ticket, Voting};
use crate::{Construction, Family, ResourceGraph};

/// A job collects the votes of a quorum of the sites that use its locks, so no site is essential.
///
/// This is Maekawa's protocol with Sanders's fix, on Jiang's local coteries. A site that goes down
/// keeps the votes that it has, and jobs that need those wait for it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// The coterie of each lock's sites: `majority`, `tree`, `hierarchical`, `composite`, `level`,
    /// `lovasz`, `cohorts` or `grid`.
    family: Family,
    /// How each job's quorums are made: `kakugawa-yamashita`, `cheng`, `jiang`, or `nondominated`,
    /// which repairs Jiang's and so also completes a grid.
    #[schemars(extend("x-published" = "jiang"))]
    construction: Construction,
    /// With `per-resource` a site votes for any jobs that share no lock; with `single`, for one job.
    #[schemars(extend("x-published" = "single"))]
    voting: Voting,
}

register!(mutex, "local-coterie", Parameters, build = build);

/// Each set of locks that a site's jobs ask for is one process of the graph.
fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Voter>, ParameterError> {
    let Parameters { family, construction, voting } = *parameters;
    let has_family = matches!(construction, Construction::Jiang | Construction::Nondominated);
    if !has_family && family != Family::default() {
        let problem = format!("has no effect on the construction `{construction}`");
        return Err(ParameterError::new("family", problem));
    }
    let (mut processes, mut used) = (Vec::new(), BTreeSet::<LockId>::new());
    let mut numbers = setup.each_site(|_| BTreeMap::new());
    for (site, requests) in setup.lock_requests().into_iter().enumerate() {
        for locks in requests {
            numbers[site].insert(locks.to_vec(), processes.len());
            used.extend(locks);
            processes.push((site, locks.iter().map(|lock| lock.index())));
        }
    }
    let graph = used.into_iter().try_fold(ResourceGraph::on_nodes(processes), |graph, lock| {
        graph.with_seats(lock.index(), setup.seats(lock) as usize)
    });
    let graph = graph.expect("each of these locks has a user and a seat");
    let local = Arc::new(construction.build(&graph, family));
    if !local.skipped_repairs().is_empty() {
        setup.warn(format_args!(
            "local-coterie: of {} pairs of a site and a set of locks, {} were too large to repair. \
             Their quorums are safe, but may be dominated",
            local.graph().processes(),
            local.skipped_repairs().len(),
        ));
    }
    let voter = |(site, processes)| Voter {
        peer: Peer::new(site, local.clone(), voting),
        processes,
        waiting: BTreeMap::new(),
        holding: BTreeMap::new(),
        entries: 0,
        messages: 0,
        yields: 0,
    };
    Ok(numbers.into_iter().enumerate().map(voter).collect())
}

/// One site's peer. The engine keeps it through a crash, as a saved state would.
struct Voter {
    peer: Peer,
    /// The process that stands for each set of locks at this site.
    processes: BTreeMap<Vec<LockId>, usize>,
    waiting: BTreeMap<Ticket, JobId>,
    holding: BTreeMap<JobId, Ticket>,
    entries: u64,
    messages: u64,
    yields: u64,
}

impl Voter {
    fn act(&mut self, cx: &mut MutexContext<Self>) {
        for action in self.peer.actions() {
            match action {
                Action::Send(site, message) => {
                    self.messages += 1;
                    self.yields += u64::from(message.kind() == "yield");
                    let entries = message.entries();
                    cx.send_entries(SiteId::new(site), message, entries);
                }
                Action::Enter(ticket) => {
                    let job = self.waiting.remove(&ticket).expect("a request enters once");
                    self.holding.insert(job, ticket);
                    self.entries += 1;
                    cx.grant(job);
                }
            }
        }
    }
}

impl MutexPolicy for Voter {
    type Message = Message;
    type Timer = ();

    const SUPPORTS_SEATS: bool = true;

    fn acquire(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        let seats = job.locks().iter().map(|&lock| (lock.index(), job.seats(lock) as usize));
        let ticket = self.peer.request_seats(self.processes[job.locks()], seats);
        self.waiting.insert(ticket.expect("the graph was made from the jobs"), job.id());
        self.act(cx);
    }

    fn release(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        self.peer.release(self.holding.remove(&job.id()).expect("the job was granted its locks"));
        self.act(cx);
    }

    fn on_message(&mut self, cx: &mut MutexContext<Self>, from: SiteId, message: Message) {
        self.peer.receive(from.index(), message).expect("all sites have the same graph");
        self.act(cx);
    }

    fn on_unreachable(&mut self, cx: &mut MutexContext<Self>, peer: SiteId) {
        self.peer.unreachable(peer.index());
        self.act(cx);
    }

    fn on_reachable(&mut self, cx: &mut MutexContext<Self>, peer: SiteId) {
        self.peer.reachable(peer.index());
        self.act(cx);
    }

    fn report(&self, report: &mut Report) {
        report.ratio("messages_per_entry", self.messages as f64, self.entries as f64);
        report.ratio("yields_per_entry", self.yields as f64, self.entries as f64);
    }
}

//! Jobs' inputs on their way to other sites.
//!
//! The transfers from one site to another share that link's bandwidth equally. So all advance at one
//! pace, and a link needs only count what each has been served. They pause while the link is broken.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::agenda::{Agenda, Event};
use crate::model::{Bytes, JobId, SiteId, Span, Time};

/// Amounts are in millionths of a byte, which a byte a second moves in a microsecond.
const UNITS_PER_BYTE: u128 = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lane {
    pub(super) to: SiteId,
    pub(super) from: SiteId,
}

#[derive(Debug)]
struct Flow {
    bandwidth: Bytes,
    is_paused: bool,
    /// What a transfer that was always under way would have moved by `as_of`.
    served: u128,
    as_of: Time,
    /// Each with what `served` will be when it ends.
    jobs: BTreeSet<(u128, JobId)>,
    /// Of the one event that counts.
    ticket: u32,
}

impl Flow {
    fn catch_up(&mut self, now: Time) {
        if !self.is_paused && !self.jobs.is_empty() {
            let moved = u128::from((now - self.as_of).as_micros()) * u128::from(self.bandwidth.0);
            self.served += moved / self.jobs.len() as u128;
        }
        self.as_of = now;
    }

    fn next_end(&self) -> Option<Time> {
        let &(goal, _) = self.jobs.first().filter(|_| !self.is_paused)?;
        let left = goal.saturating_sub(self.served) * self.jobs.len() as u128;
        let micros = left.div_ceil(self.bandwidth.0.into());
        Some(self.as_of + Span::from_micros(micros.min(Span::LIMIT.as_micros().into()) as u64))
    }
}

#[derive(Debug, Default)]
pub(super) struct Transfers {
    flows: BTreeMap<Lane, Flow>,
    /// For each host and job, its goal in its flow and when it began.
    under_way: FxHashMap<(SiteId, JobId), (u128, Time)>,
    tickets: u32,
}

impl Transfers {
    pub(super) fn is_empty(&self) -> bool {
        self.flows.is_empty()
    }

    /// Opens a lane, unless it is in use.
    pub(super) fn open(&mut self, lane: Lane, bandwidth: Bytes, is_paused: bool) {
        let (as_of, jobs) = Default::default();
        let flow = Flow { bandwidth, is_paused, served: 0, as_of, jobs, ticket: 0 };
        self.flows.entry(lane).or_insert(flow);
    }

    /// Begins a transfer on a lane that is open.
    pub(super) fn begin(&mut self, lane: Lane, job: JobId, data: Bytes, agenda: &mut Agenda) {
        let goal = self.change(lane, agenda, |flow| {
            let goal = flow.served + u128::from(data.0) * UNITS_PER_BYTE;
            flow.jobs.insert((goal, job));
            goal
        });
        self.under_way.insert((lane.to, job), (goal, agenda.now()));
    }

    /// Stops a transfer that is under way, and gives how long it has taken.
    pub(super) fn cancel(&mut self, lane: Lane, job: JobId, agenda: &mut Agenda) -> Span {
        let (goal, began) = self.under_way.remove(&(lane.to, job)).expect("it is under way");
        self.change(lane, agenda, |flow| flow.jobs.remove(&(goal, job)));
        agenda.now() - began
    }

    /// The transfers that end at the event with that ticket, and how long each took.
    pub(super) fn finish(
        &mut self,
        lane: Lane,
        ticket: u32,
        agenda: &mut Agenda,
    ) -> Vec<(JobId, Span)> {
        if self.flows.get(&lane).is_none_or(|flow| flow.ticket != ticket) {
            return Vec::new();
        }
        let ended: Vec<_> = self.change(lane, agenda, |flow| {
            // The first ends in any case, since no span is longer than the limit.
            let served = flow.jobs.first().map_or(0, |&(goal, _)| goal.max(flow.served));
            flow.jobs.extract_if(..(served + 1, JobId::new(0)), |_| true).collect()
        });
        let taken =
            |(_, job)| Some((job, agenda.now() - self.under_way.remove(&(lane.to, job))?.1));
        ended.into_iter().filter_map(taken).collect()
    }

    /// Pauses the lanes that are broken now, and resumes the others.
    pub(super) fn follow(&mut self, is_broken: impl Fn(Lane) -> bool, agenda: &mut Agenda) {
        let changed = self.flows.iter().filter(|&(&lane, flow)| flow.is_paused != is_broken(lane));
        for lane in changed.map(|(&lane, _)| lane).collect::<Vec<_>>() {
            self.change(lane, agenda, |flow| flow.is_paused = !flow.is_paused);
        }
    }

    /// How many transfers share the busiest link into a site.
    pub(super) fn crowd(&self, to: SiteId) -> u32 {
        let lanes = self.flows.range(Lane { to, from: SiteId::new(0) }..);
        let inbound = lanes.take_while(|(lane, _)| lane.to == to);
        inbound.map(|(_, flow)| flow.jobs.len() as u32).max().unwrap_or(0)
    }

    /// Changes a flow as of now, and sets the time of its next end anew.
    fn change<R>(
        &mut self,
        lane: Lane,
        agenda: &mut Agenda,
        change: impl FnOnce(&mut Flow) -> R,
    ) -> R {
        let flow = self.flows.get_mut(&lane).expect("the lane is open");
        flow.catch_up(agenda.now());
        let result = change(flow);
        self.tickets = self.tickets.wrapping_add(1);
        flow.ticket = self.tickets;
        if let Some(end) = flow.next_end() {
            agenda.add(end, lane.to, Event::Transfer { from: lane.from, ticket: flow.ticket });
        } else if flow.jobs.is_empty() {
            self.flows.remove(&lane);
        }
        result
    }
}

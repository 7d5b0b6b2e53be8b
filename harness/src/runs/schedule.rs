//! When and where a run's jobs ran, down to the cores: the bars of a Gantt chart.

use std::collections::BTreeMap;
use std::mem::take;

use gridweave_core::{
    Allocation, Cores, EarlierAttempt, Ending, JobId, JobRecord, Outcome, SiteId, Suspension, Time,
    World,
};
use rustc_hash::FxHashMap;

use super::core_numbers::{CoreNumbers, CoreSet};

/// What a run recorded of its jobs.
pub(crate) struct Schedule {
    /// In order of id.
    records: Vec<JobRecord>,
    allocations: BTreeMap<JobId, Allocation>,
    earlier_attempts: Vec<EarlierAttempt>,
    suspensions: Vec<Suspension>,
}

/// A time in which a job ran without a break, or its rejection.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a> {
    pub(super) record: &'a JobRecord,
    /// Which of the job's attempts it is a part of, from 1.
    pub(super) attempt: u32,
    /// When that attempt started.
    pub(super) attempt_start: Time,
    pub(super) site: SiteId,
    pub(super) held: Option<&'a Allocation>,
    pub(super) start: Time,
    pub(super) end: Time,
    /// None if the job was suspended.
    pub(super) ending: Option<Ending>,
    /// Whether the job has no later one.
    pub(super) is_last: bool,
}

/// The cores of a stretch, and the indexes of the nodes that have them.
#[derive(Default)]
pub(super) struct Seat {
    pub(super) cores: CoreSet,
    pub(super) nodes: Vec<usize>,
}

impl Schedule {
    /// Takes it out of a run that recorded its jobs.
    pub(crate) fn take(outcome: &mut Outcome) -> Self {
        let mut earlier_attempts = take(&mut outcome.earlier_attempts);
        let mut suspensions = take(&mut outcome.suspensions);
        earlier_attempts.sort_by_key(|earlier| earlier.job);
        suspensions.sort_by_key(|suspension| suspension.job);
        let (records, allocations) = (take(&mut outcome.records), take(&mut outcome.allocations));
        Self { records, allocations, earlier_attempts, suspensions }
    }

    /// Every stretch in order of start, with its seat.
    pub(super) fn seated<'a>(
        &'a self,
        world: &'a World,
    ) -> impl Iterator<Item = (Stretch<'a>, Seat)> {
        let mut stretches = self.stretches();
        stretches.sort_by_key(|stretch| (stretch.start, stretch.end, stretch.record.job));
        let mut seats = Seats::new(world);
        stretches.into_iter().map(move |stretch| match stretch.ending {
            Some(Ending::Rejected) => (stretch, Seat::default()),
            _ => (stretch, seats.take(&stretch)),
        })
    }

    fn stretches<'a>(&'a self) -> Vec<Stretch<'a>> {
        let mut stretches = Vec::with_capacity(self.records.len());
        let mut earlier = self.earlier_attempts.iter().peekable();
        let mut suspensions = self.suspensions.iter().peekable();
        for record in &self.records {
            let &JobRecord { job, site, start, end, ending, .. } = record;
            let mut add = |mut rest: Stretch<'a>| {
                while let Some(pause) =
                    suspensions.next_if(|own| own.job == job && own.end <= rest.end)
                {
                    stretches.push(Stretch {
                        end: pause.start,
                        ending: None,
                        is_last: false,
                        ..rest
                    });
                    rest.start = pause.end;
                }
                stretches.push(rest);
            };
            let mut last = Stretch {
                record,
                attempt: 1,
                attempt_start: start,
                site,
                held: self.allocations.get(&job).filter(|_| ending != Ending::Rejected),
                start,
                end,
                ending: Some(ending),
                is_last: true,
            };
            while let Some(EarlierAttempt { attempt, allocation, .. }) =
                earlier.next_if(|own| own.job == job)
            {
                add(Stretch {
                    attempt_start: attempt.start,
                    site: attempt.site,
                    held: allocation.as_ref(),
                    start: attempt.start,
                    end: attempt.end,
                    ending: Some(attempt.ending),
                    is_last: false,
                    ..last
                });
                last.attempt += 1;
            }
            add(last);
        }
        stretches
    }
}

/// The numbers of all cores. They are counted through the sites in order, and within a site through its nodes.
struct Seats<'w> {
    world: &'w World,
    /// For each site, the first number of each of its nodes and then the end of its own.
    bounds: Vec<Vec<u32>>,
    /// By site and node. A site without nodes counts as one.
    numbers: FxHashMap<(SiteId, usize), CoreNumbers>,
    /// Which of the cores that a pilot has on a node its jobs have. The run does not tell.
    in_pilots: FxHashMap<(SiteId, JobId, usize, Cores), CoreNumbers>,
}

impl<'w> Seats<'w> {
    fn new(world: &'w World) -> Self {
        let (mut bounds, mut end) = (Vec::new(), 0);
        for site in world.sites() {
            let nodes = site.nodes().iter().map(|node| node.cores);
            let mut own = vec![end];
            for cores in nodes.chain(site.nodes().is_empty().then_some(site.cores)) {
                end += cores.0;
                own.push(end);
            }
            bounds.push(own);
        }
        Self { world, bounds, numbers: FxHashMap::default(), in_pilots: FxHashMap::default() }
    }

    /// Calls must come in order of start, and then of end.
    fn take(&mut self, &Stretch { record, site, held, start, end, .. }: &Stretch<'_>) -> Seat {
        let width = held.map_or(self.world.job(record.job).cores(), |held| held.cores);
        let Some(held) = held.filter(|held| !held.nodes.is_empty()) else {
            return Seat {
                cores: self.node(site, 0).take_or_share(width, start..end),
                nodes: Vec::new(),
            };
        };
        let mut seat = Seat::default();
        for (node, mut cores) in held.cores_by_node() {
            if let Some(pilot) = held.pilot {
                let room = self.in_pilots.entry((site, pilot, node, cores));
                let room = room.or_insert_with(|| CoreNumbers::new(0..cores.0));
                cores = Cores(room.take(width - Cores(seat.cores.count()), start..end).count());
                if cores == Cores(0) {
                    continue;
                }
            }
            seat.nodes.push(node);
            seat.cores.add(self.node(site, node).take_or_share(cores, start..end));
        }
        seat
    }

    fn node(&mut self, site: SiteId, node: usize) -> &mut CoreNumbers {
        let bounds = &self.bounds[site.index()];
        let new = || CoreNumbers::new(bounds[node]..bounds[node + 1]);
        self.numbers.entry((site, node)).or_insert_with(new)
    }
}

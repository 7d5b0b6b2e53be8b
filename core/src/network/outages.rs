//! When outages begin, become known and end.

use crate::model::{Time, World};

/// The steps of an outage, in the order in which those of one instant are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Begins,
    IsNoticed,
    Ends,
    Heals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Change {
    at: Time,
    pub(crate) phase: Phase,
    pub(crate) fault: usize,
}

/// The changes that are still to come, the next one last.
#[derive(Debug)]
pub(crate) struct Outages(Vec<Change>);

impl Outages {
    pub(crate) fn new(world: &World) -> Self {
        let detection = world.network().detection;
        let outages = world.faults().iter().enumerate().filter(|(_, fault)| fault.is_outage());
        let changes = outages.flat_map(|(fault, outage)| {
            [
                (outage.at, Phase::Begins),
                (outage.at + detection, Phase::IsNoticed),
                (outage.end(), Phase::Ends),
                (outage.end() + detection, Phase::Heals),
            ]
            .map(|(at, phase)| Change { at, phase, fault })
        });
        let mut changes: Vec<Change> = changes.collect();
        changes.sort_unstable_by(|a, b| b.cmp(a));
        Self(changes)
    }

    #[inline]
    pub(crate) fn next_time(&self) -> Option<Time> {
        self.0.last().map(|change| change.at)
    }

    pub(crate) fn last_time(&self) -> Option<Time> {
        self.0.first().map(|change| change.at)
    }

    #[inline]
    pub(crate) fn pop_due(&mut self, now: Time) -> Option<Change> {
        self.0.pop_if(|change| change.at <= now)
    }
}

//! The reservations of conservative backfilling: how many cores are free at each time to come.

use super::backlog::Waiting;
use super::running::Running;
use crate::{Cores, Span, Time};

/// The least that any job is planned to last, so that it needs its cores at some instant.
const INSTANT: Span = Span::from_micros(1);

/// The cores that are free from a time until the next step's.
#[derive(Debug, Clone, Copy)]
struct Step {
    from: Time,
    free: Cores,
}

#[derive(Debug)]
pub(super) struct Plan {
    steps: Vec<Step>,
}

impl Plan {
    /// A plan with no reservations. A job that has outlived its estimate is about to end.
    pub(super) fn new<'a>(
        now: Time,
        free: Cores,
        running: impl Iterator<Item = &'a Running>,
    ) -> Self {
        let mut steps = Vec::new();
        let mut step = Step { from: now, free };
        for job in running {
            let end = job.end.max(now + INSTANT);
            if end > step.from {
                steps.push(step);
            }
            step = Step { from: end, free: step.free + job.cores };
        }
        steps.push(step);
        Self { steps }
    }

    pub(super) fn free_now(&self) -> Cores {
        self.steps[0].free
    }

    /// For how long from now that many cores stay free.
    pub(super) fn free_for(&self, cores: Cores) -> Span {
        let short = self.steps.iter().find(|step| step.free < cores);
        short.map_or(Time::NEVER, |step| step.from) - self.steps[0].from
    }

    /// Reserves the earliest time at which the job delays no other, and gives that time.
    pub(super) fn reserve(&mut self, waiting: Waiting) -> Time {
        let duration = waiting.duration.max(INSTANT);
        let (mut first, mut next) = (0, 0);
        while next < self.steps.len()
            && (next == first || self.steps[next].from < self.steps[first].from + duration)
        {
            next += 1;
            if self.steps[next - 1].free < waiting.cores {
                first = next;
            }
        }
        // Only reservations that run to the end of the clock leave no room.
        let Some(start) = self.steps.get(first).map(|step| step.from) else { return Time::NEVER };
        let end = start + duration;
        if self.steps.get(next).is_none_or(|step| step.from > end) {
            self.steps.insert(next, Step { from: end, free: self.steps[next - 1].free });
        }
        for step in &mut self.steps[first..next] {
            step.free -= waiting.cores;
        }
        start
    }
}

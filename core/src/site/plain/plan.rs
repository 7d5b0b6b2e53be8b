//! The reservations of conservative backfilling: how many cores are free at each time to come.

use super::running::Running;
use crate::model::{Cores, Span, Time};
use crate::site::decisions::Waiting;

/// The least that any job is planned to last, so that it needs its cores at some instant.
const INSTANT: Span = Span::from_micros(1);

/// How many shapes of job a plan remembers the start of.
const SHAPES: usize = 32;

/// Steps that are tested at once, in a loop that the compiler can vectorize.
const STRIDE: usize = 32;

/// From `times[i]` until the next time, `free[i]` cores are free.
#[derive(Debug)]
pub(super) struct Plan {
    times: Vec<Time>,
    free: Vec<u32>,
    /// A plan only loses cores, so a job that is as wide and as long as one of these starts no sooner.
    shapes: Vec<(Cores, Span, Time)>,
    /// A job that cannot start before this is left out. From then on the plan shows too many free cores.
    horizon: Time,
    is_whole: bool,
}

impl Plan {
    /// A plan with no reservations. A job that has outlived its estimate is about to end.
    pub(super) fn new<'a>(
        (now, horizon): (Time, Time),
        free: Cores,
        running: impl Iterator<Item = &'a Running>,
    ) -> Self {
        let mut plan = Self {
            times: Vec::new(),
            free: Vec::new(),
            shapes: Vec::new(),
            horizon,
            is_whole: true,
        };
        let (mut time, mut free) = (now, free.0);
        running.for_each(|job| {
            let end = job.end.max(now + INSTANT);
            if end > time {
                plan.times.push(time);
                plan.free.push(free);
            }
            (time, free) = (end, free + job.cores.0);
        });
        plan.times.push(time);
        plan.free.push(free);
        plan
    }

    pub(super) fn horizon(&self) -> Time {
        self.horizon
    }

    /// Whether the plan is what it would be with no job left out, up to `time`.
    fn is_sure_until(&self, time: Time) -> bool {
        self.is_whole || time <= self.horizon
    }

    /// The most cores that are free at any time before `horizon`.
    pub(super) fn most_free_before(&self, horizon: Time) -> Cores {
        Cores(self.free[..self.steps_before(horizon)].iter().copied().max().unwrap_or(0))
    }

    /// The longest that this many cores stay free from any time before `horizon`.
    pub(super) fn longest_from_before(&self, horizon: Time, cores: Cores) -> Span {
        let (mut longest, mut index) = (Span::ZERO, 0);
        let starts = &self.free[..self.steps_before(horizon)];
        while let Some(first) = find(starts, index, |free| free >= cores.0) {
            index = find(&self.free, first, |free| free < cores.0).unwrap_or(self.free.len());
            longest =
                longest.max(*self.times.get(index).unwrap_or(&Time::NEVER) - self.times[first]);
        }
        longest
    }

    /// The steps that begin before `time`, and at least the first.
    fn steps_before(&self, time: Time) -> usize {
        self.times.partition_point(|&from| from < time).max(1)
    }

    /// Gives each of `count` like jobs in turn the earliest time at which it delays no other. Gives
    /// false if it leaves any out.
    pub(super) fn reserve(
        &mut self,
        Waiting { cores, duration, .. }: Waiting,
        mut count: u32,
    ) -> bool {
        let duration = duration.max(INSTANT);
        let smaller = self.shapes.iter().filter(|shape| shape.0 <= cores && shape.1 <= duration);
        let earliest = smaller.map(|shape| shape.2).max().unwrap_or(Time::ZERO);
        let mut from = self.times.partition_point(|&time| time < earliest);
        let starts = |plan: &Self| plan.steps_before(plan.horizon);
        let mut last = starts(self);
        while let Some(first) = find(&self.free[..last], from, |free| free >= cores.0) {
            let (start, end) = (self.times[first], self.times[first] + duration);
            let next = self.steps_before(end).max(first + 1);
            if let Some(short) = find(&self.free[..next], first, |free| free < cores.0) {
                from = short;
                continue;
            }
            if !self.is_sure_until(end) {
                // A job that was left out may push it back, so the plan is unsure from its start on.
                self.horizon = start;
                break;
            }
            if self.times.get(next).is_none_or(|&time| time > end) {
                self.times.insert(next, end);
                self.free.insert(next, self.free[next - 1]);
                last = starts(self);
            }
            let steps = &mut self.free[first..next];
            let together =
                steps.iter().fold(count.saturating_mul(cores.0), |least, &free| least.min(free))
                    / cores.0;
            steps.iter_mut().for_each(|free| *free -= together * cores.0);
            count -= together;
            if count == 0 {
                self.remember(cores, duration, start);
                return true;
            }
            from = first;
        }
        if earliest < self.horizon {
            self.remember(cores, duration, self.horizon);
        }
        self.is_whole = false;
        false
    }

    fn remember(&mut self, cores: Cores, duration: Span, start: Time) {
        self.shapes.retain(|shape| (shape.0, shape.1) != (cores, duration));
        if self.shapes.len() == SHAPES {
            self.shapes.remove(0);
        }
        self.shapes.push((cores, duration, start));
    }
}

/// The first step from `from` on whose free cores pass `test`.
#[inline]
fn find(free: &[u32], from: usize, test: impl Fn(u32) -> bool) -> Option<usize> {
    let rest = free.get(from..)?;
    let fails = |stride: &&[u32; STRIDE]| !stride.iter().fold(false, |any, &free| any | test(free));
    let skipped = rest.as_chunks().0.iter().take_while(fails).count() * STRIDE;
    rest[skipped..].iter().position(|&free| test(free)).map(|index| from + skipped + index)
}

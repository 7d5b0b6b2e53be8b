//! The reservations of conservative backfilling: how many cores are free at each time to come.
//!
//! After the start of its latest reservation, a plan only gains cores. That part is not laid out in
//! steps but kept as the ends that it consists of, so a job that is planned after all others costs
//! the same however many run beside it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::running::Running;
use crate::model::{Cores, Span, Time};
use crate::queue::decisions::Waiting;
use crate::queue::sorted::{Chunk, SortedList};

/// How many shapes of job a plan remembers the start of.
const SHAPES: usize = 8;

/// Steps that are tested at once, in a loop that the compiler can vectorize.
const STRIDE: usize = 16;

/// What a plan is drawn on. It is kept between passes only for its memory.
#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// From `times[i]` until the next time, `free[i]` cores are free.
    times: Vec<Time>,
    free: Vec<u32>,
    /// The reservations that end after the last step begins, with their cores.
    ends: BinaryHeap<End>,
}

/// A time and the cores that come free then, as one number that is greatest for the earliest.
type End = Reverse<u128>;

fn end_of(time: Time, cores: u32) -> End {
    Reverse(u128::from(time.as_micros()) << 64 | u128::from(cores))
}

fn time_of(end: &End) -> Time {
    Time::from_micros((end.0 >> 64) as u64)
}

/// A plan only loses cores and gains steps, so a job that is this wide and this long starts at no
/// earlier step than this.
#[derive(Clone, Copy, Default)]
struct Shape {
    cores: Cores,
    duration: Span,
    step: usize,
}

pub(super) struct Plan<'a> {
    timeline: &'a mut Timeline,
    /// The running jobs that end after the last step begins: the rest of a chunk, and the later chunks.
    running: &'a [Running],
    later: &'a [Chunk<Running>],
    shapes: [Shape; SHAPES],
    shapes_seen: usize,
    /// A job that cannot start before this is left out. From then on the plan shows too many free cores.
    horizon: Time,
    is_complete: bool,
}

impl<'a> Plan<'a> {
    /// A plan with no reservations.
    pub(super) fn new(
        timeline: &'a mut Timeline,
        (now, horizon): (Time, Time),
        free: Cores,
        running: &'a SortedList<Running>,
    ) -> Self {
        timeline.times.clear();
        timeline.times.push(now);
        timeline.free.clear();
        timeline.free.push(free.0);
        timeline.ends.clear();
        Self {
            timeline,
            running: running.chunks.first().map_or(&[], |chunk| &chunk.items),
            later: running.chunks.get(1..).unwrap_or_default(),
            shapes: [Shape::default(); SHAPES],
            shapes_seen: 0,
            horizon,
            is_complete: true,
        }
    }

    pub(super) fn horizon(&self) -> Time {
        self.horizon
    }

    /// When the last step begins.
    #[inline]
    pub(super) fn frontier(&self) -> Time {
        self.timeline.times[self.timeline.times.len() - 1]
    }

    /// The steps that begin before `time`, and at least the first.
    #[inline]
    pub(super) fn steps_before(&self, time: Time) -> usize {
        if time > self.frontier() {
            return self.timeline.times.len();
        }
        self.timeline.times.partition_point(|&from| from < time).max(1)
    }

    /// The most cores that are free in any of the first `steps`.
    pub(super) fn most_free(&self, steps: usize) -> Cores {
        Cores(self.timeline.free[..steps].iter().copied().max().unwrap_or(0))
    }

    /// The longest that this many cores stay free from any of the first `steps`.
    pub(super) fn longest_from(&self, steps: usize, cores: Cores) -> Span {
        let (mut longest, mut from) = (Span::ZERO, 0);
        while let Some(first) = find(&self.timeline.free[..steps], from, |free| free >= cores.0) {
            let (short, until) = self.first_without(first, cores);
            (longest, from) = (longest.max(until - self.timeline.times[first]), short);
        }
        longest
    }

    /// How long cores stay free from now. It must be asked about ever fewer cores, and so reads the
    /// plan once for all of them.
    pub(super) fn windows(&self) -> impl FnMut(Cores) -> Span {
        let mut from = 0;
        move |cores| {
            let (short, until) = self.first_without(from, cores);
            from = short;
            until - self.timeline.times[0]
        }
    }

    pub(super) fn can_start(&self, waiting: Waiting) -> bool {
        self.windows()(waiting.cores) >= waiting.duration.max(Span::INSTANT)
    }

    /// The first step from `from` on that lacks this many cores, and when it begins.
    #[inline(always)]
    fn first_without(&self, from: usize, cores: Cores) -> (usize, Time) {
        let Timeline { times, free, .. } = &*self.timeline;
        let short = find(free, from, |free| free < cores.0);
        short.map_or((free.len(), Time::NEVER), |step| (step, times[step]))
    }

    /// Gives each of `count` like jobs in turn the earliest time at which it delays no other. Gives
    /// false if it leaves any out.
    pub(super) fn reserve(&mut self, waiting: Waiting, count: u32) -> bool {
        let (cores, duration) = (waiting.cores, waiting.duration.max(Span::INSTANT));
        let (mut from, mut slot) = (0, SHAPES);
        for (index, shape) in self.shapes.iter().enumerate() {
            let is_smaller = (shape.cores <= cores) & (shape.duration <= duration);
            from = from.max(if is_smaller { shape.step } else { 0 });
            slot = if (shape.cores == cores) & (shape.duration == duration) { index } else { slot };
        }
        if slot == SHAPES {
            (slot, self.shapes_seen) = (self.shapes_seen % SHAPES, self.shapes_seen + 1);
        }
        let last = self.reserve_from(from, Waiting { duration, ..waiting }, count);
        self.is_complete &= last.is_some();
        let step = last.unwrap_or_else(|| self.steps_before(self.horizon));
        self.shapes[slot] = Shape { cores, duration, step };
        last.is_some()
    }

    /// Gives the step at which the last of the jobs starts.
    fn reserve_from(&mut self, mut from: usize, job: Waiting, mut count: u32) -> Option<usize> {
        let Waiting { cores, duration, .. } = job;
        while let Some(first) = find(&self.timeline.free, from, |free| free >= cores.0) {
            let (start, end) = (self.timeline.times[first], self.timeline.times[first] + duration);
            if start >= self.horizon && first > 0 {
                return None;
            }
            let (short, until) = self.first_without(first, cores);
            if until < end {
                from = short;
                continue;
            }
            if first + 1 == self.timeline.times.len() {
                return self.reserve_at_frontier(job, count);
            }
            self.check_sure(start, end)?;
            let next = self.steps_before(end).max(first + 1);
            let Timeline { times, free, ends } = self.timeline;
            let together = match count {
                1 => 1,
                _ => count.min(free[first..next].iter().copied().min().unwrap_or(0) / cores.0),
            };
            match times.get(next) {
                None => ends.push(end_of(end, together * cores.0)),
                Some(&time) if time > end => {
                    times.insert(next, end);
                    free.insert(next, free[next - 1]);
                }
                Some(_) => {}
            }
            free[first..next].iter_mut().for_each(|free| *free -= together * cores.0);
            (count, from) = (count - together, first);
            if count == 0 {
                return Some(first);
            }
        }
        self.extend()?;
        self.reserve_at_frontier(job, count)
    }

    /// The same for jobs that start no sooner than the last step, where room now is room for good.
    fn reserve_at_frontier(&mut self, job: Waiting, mut count: u32) -> Option<usize> {
        loop {
            let last = self.timeline.free.len() - 1;
            if self.timeline.free[last] >= job.cores.0 {
                let (start, end) = (self.frontier(), self.frontier() + job.duration);
                self.check_sure(start, end)?;
                let together = count.min(self.timeline.free[last] / job.cores.0);
                self.timeline.free[last] -= together * job.cores.0;
                self.timeline.ends.push(end_of(end, together * job.cores.0));
                count -= together;
                if count == 0 {
                    return Some(last);
                }
            }
            self.extend()?;
        }
    }

    /// A job that was left out may push back one that ends after the horizon, and then the plan is
    /// unsure from that one's start on.
    #[inline]
    fn check_sure(&mut self, start: Time, end: Time) -> Option<()> {
        if self.is_complete || end <= self.horizon {
            return Some(());
        }
        self.horizon = start;
        None
    }

    /// Adds the next step, if it begins before the horizon. A job that has outlived its estimate is
    /// about to end.
    #[inline(always)]
    fn extend(&mut self) -> Option<()> {
        let Timeline { times, free, ends } = self.timeline;
        let running = self.running.first().map(|job| job.end.max(times[0] + Span::INSTANT));
        let time = running.unwrap_or(Time::NEVER).min(ends.peek().map_or(Time::NEVER, time_of));
        if time >= self.horizon {
            return None;
        }
        let mut cores = free[free.len() - 1];
        while let [job, rest @ ..] = self.running
            && job.end <= time
        {
            (cores, self.running) = (cores + job.cores.0, rest);
            if let ([], [next, later @ ..]) = (rest, self.later) {
                (self.running, self.later) = (&next.items, later);
            }
        }
        while let Some(&end) = ends.peek().filter(|end| time_of(end) == time) {
            cores += end.0 as u32;
            ends.pop();
        }
        times.push(time);
        free.push(cores);
        Some(())
    }
}

/// The first step from `from` on whose free cores pass `test`.
#[inline(always)]
fn find(free: &[u32], from: usize, test: impl Fn(u32) -> bool) -> Option<usize> {
    let rest = free.get(from..)?;
    if test(*rest.first()?) {
        return Some(from);
    }
    let fails = |stride: &&[u32; STRIDE]| !stride.iter().fold(false, |any, &free| any | test(free));
    let skipped = rest.as_chunks().0.iter().take_while(fails).count() * STRIDE;
    rest[skipped..].iter().position(|&free| test(free)).map(|index| from + skipped + index)
}

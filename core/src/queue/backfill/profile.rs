//! What is free on one node at each time to come.

use crate::model::room::Room;
use crate::model::{Span, Time};
use crate::queue::nodes::RunningPart;

/// What is free. A reservation of the calendar can take more cores than that.
#[derive(Debug, Clone, Copy)]
struct Balance {
    cores: i64,
    /// Its GPUs and memory.
    rest: Room,
}

impl Balance {
    #[inline]
    fn of(room: Room) -> Self {
        Self { cores: room.cores.into(), rest: Room { cores: 0, ..room } }
    }

    #[inline]
    fn add(&mut self, room: Room, sign: i64) {
        let other = Self::of(room);
        self.cores += sign * other.cores;
        self.rest = if sign > 0 { self.rest.plus(other.rest) } else { self.rest.minus(other.rest) };
    }

    #[inline]
    fn room(self) -> Room {
        Room { cores: self.cores.max(0) as u32, ..self.rest }
    }
}

/// What is free on one node from now on.
///
/// It has a step where a reservation begins or ends. The ends of running jobs are either steps too, or are given as
/// `parts`. More comes free at each of those, so the least in any span is at its start or at a step.
#[derive(Debug, Clone, Default)]
pub(super) struct Profile {
    steps: Vec<(Time, Balance)>,
}

impl Profile {
    #[inline]
    pub(super) fn is_drawn(&self) -> bool {
        !self.steps.is_empty()
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.steps.clear();
    }

    /// Gives it its first step, from which this is unheld and that many cores are down.
    #[inline]
    pub(super) fn begin(&mut self, now: Time, unheld: Room, lost: u32) {
        let mut balance = Balance::of(unheld);
        balance.cores -= i64::from(lost);
        self.steps.push((now, balance));
    }

    /// Adds the ends of the running jobs to a profile that has only its first step.
    pub(super) fn push_ends(&mut self, parts: &[RunningPart]) {
        let (now, mut balance) = self.steps[0];
        for part in parts {
            let end = part.end.max(now + Span::INSTANT);
            balance.add(part.room, 1);
            self.steps.pop_if(|last| last.0 == end);
            self.steps.push((end, balance));
        }
    }

    /// What stays free from its first step until `end`.
    #[inline]
    pub(super) fn least_until(&self, end: Time) -> Room {
        self.least_after((0, self.steps[0].1), end)
    }

    #[inline]
    fn least_after(&self, (index, first): (usize, Balance), end: Time) -> Room {
        let mut least = first.room();
        for step in self.steps[index + 1..].iter().take_while(|step| step.0 < end) {
            if least.cores == 0 {
                break;
            }
            least = least.least(step.1.room());
        }
        least
    }

    /// The running jobs that end after the step at `index`, each with its end.
    #[inline]
    fn later<'a>(
        &self,
        index: usize,
        parts: &'a [RunningPart],
    ) -> impl Iterator<Item = (Time, Room)> + use<'a> {
        let (soon, time) = (self.steps[0].0 + Span::INSTANT, self.steps[index].0);
        let skipped = if index == 0 { 0 } else { parts.partition_point(|own| own.end <= time) };
        parts[skipped..].iter().map(move |own| (own.end.max(soon), own.room))
    }

    /// The last step that is not after `time`, and what is free then.
    #[inline]
    fn at(&self, time: Time, parts: &[RunningPart]) -> (usize, Balance) {
        let index = self.steps.partition_point(|step| step.0 <= time) - 1;
        let mut balance = self.steps[index].1;
        self.later(index, parts)
            .take_while(|&(end, _)| end <= time)
            .for_each(|(_, room)| balance.add(room, 1));
        (index, balance)
    }

    #[inline]
    pub(super) fn least(&self, start: Time, end: Time, parts: &[RunningPart]) -> Room {
        self.least_after(self.at(start, parts), end)
    }

    /// The next step after `time`.
    #[inline]
    pub(super) fn next_step(&self, time: Time) -> Option<Time> {
        self.steps.get(self.steps.partition_point(|step| step.0 <= time)).map(|step| step.0)
    }

    /// The next time after `time` at which more may be free.
    #[inline]
    pub(super) fn next_change(&self, time: Time, parts: &[RunningPart]) -> Option<Time> {
        let soon = self.steps[0].0 + Span::INSTANT;
        let ended = if time < soon { 0 } else { parts.partition_point(|own| own.end <= time) };
        parts.get(ended).map(|own| own.end.max(soon)).into_iter().chain(self.next_step(time)).min()
    }

    /// The first time from `from` up to `horizon` from which `is_enough` holds for `duration`.
    #[inline]
    pub(super) fn earliest(
        &self,
        duration: Span,
        (from, horizon): (Time, Time),
        parts: &[RunningPart],
        is_enough: impl Fn(Room) -> bool,
    ) -> Option<Time> {
        let mut index = self.steps.partition_point(|step| step.0 <= from) - 1;
        while let Some(&(mut start, mut balance)) =
            self.steps.get(index).filter(|step| step.0 <= horizon)
        {
            let next = self.steps.get(index + 1).map_or(Time::NEVER, |step| step.0);
            let mut ends =
                self.later(index, parts).take_while(|&(end, _)| end < next && end <= horizon);
            while !is_enough(balance.room())
                && let Some((end, room)) = ends.next()
            {
                start = end;
                balance.add(room, 1);
            }
            index += 1;
            if is_enough(balance.room()) {
                start = start.max(from);
                let mut during =
                    self.steps[index..].iter().take_while(|step| step.0 < start + duration);
                match during.position(|step| !is_enough(step.1.room())) {
                    Some(short) => index += short,
                    None => return Some(start),
                }
            }
        }
        None
    }

    fn split(&mut self, time: Time, parts: &[RunningPart]) {
        let (index, balance) = self.at(time, parts);
        if self.steps[index].0 < time {
            self.steps.insert(index + 1, (time, balance));
        }
    }

    pub(super) fn book(&mut self, start: Time, end: Time, room: Room, parts: &[RunningPart]) {
        self.split(start, parts);
        if end < Time::NEVER {
            self.split(end, parts);
        }
        self.subtract(start, end, room);
    }

    pub(super) fn subtract(&mut self, start: Time, end: Time, room: Room) {
        let first = self.steps.partition_point(|step| step.0 < start);
        self.steps[first..]
            .iter_mut()
            .take_while(|step| step.0 < end)
            .for_each(|step| step.1.add(room, -1));
    }
}

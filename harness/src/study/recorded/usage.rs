//! How much of something was in use over time, and the level that it could not pass.

use gridweave_core::Time;
use rustc_hash::FxHashMap;

/// From each time on: how much was held, and how many jobs waited that wanted some.
#[derive(Debug, Default)]
pub(in crate::study) struct Usage(Vec<(Time, i64, i32)>);

/// A time in which nothing changed.
#[derive(Debug, Clone, Copy)]
pub(in crate::study) struct Piece {
    pub(in crate::study) from: Time,
    pub(in crate::study) until: Time,
    pub(in crate::study) level: u64,
    pub(in crate::study) waiting: u32,
}

impl Piece {
    pub(in crate::study) fn seconds(self) -> f64 {
        (self.until - self.from).as_secs_f64()
    }
}

impl Usage {
    /// Changes come in order of time.
    pub(super) fn change(&mut self, time: Time, taken: i64, waiting: i32) {
        let (_, level, count) = self.0.last().copied().unwrap_or_default();
        self.0.pop_if(|last| last.0 == time);
        self.0.push((time, level.wrapping_add(taken), count + waiting));
    }

    pub(super) fn at(&self, time: Time) -> u64 {
        let known = &self.0[..self.0.partition_point(|step| step.0 <= time)];
        known.last().map_or(0, |step| step.1.cast_unsigned())
    }

    pub(in crate::study) fn pieces(&self) -> impl Iterator<Item = Piece> + Clone {
        self.0.windows(2).map(|steps| Piece {
            from: steps[0].0,
            until: steps[1].0,
            level: steps[0].1.cast_unsigned(),
            waiting: steps[0].2.cast_unsigned(),
        })
    }
}

/// The level at which use piles up while jobs wait, and which it seldom passes. It is the peak unless
/// times were recorded a little off, or a few jobs were exempt.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(in crate::study) struct Ceiling {
    pub(in crate::study) level: u32,
    pub(in crate::study) peak: u32,
    /// How long use stood at or just under the level while jobs waited.
    pub(in crate::study) pressed_s: f64,
    /// How long anything was in use.
    pub(in crate::study) busy_s: f64,
}

impl Ceiling {
    pub(in crate::study) fn of(pieces: impl IntoIterator<Item = Piece>) -> Self {
        let mut times = FxHashMap::<u32, (f64, f64)>::default();
        for piece in pieces.into_iter().filter(|piece| piece.level > 0) {
            let (all_s, pressed_s) =
                times.entry(piece.level.try_into().unwrap_or(u32::MAX)).or_default();
            *all_s += piece.seconds();
            *pressed_s += if piece.waiting > 0 { piece.seconds() } else { 0.0 };
        }
        let mut times = Vec::from_iter(times);
        times.sort_unstable_by_key(|&(level, _)| std::cmp::Reverse(level));
        let busy_s = times.iter().map(|(_, (all_s, _))| all_s).sum();
        let peak = times.first().map_or(0, |&(level, _)| level);
        let (mut best, mut best_score, mut above_s) = (Self::default(), f64::NEG_INFINITY, 0.0);
        for (index, &(level, (all_s, _))) in times.iter().enumerate() {
            // A level counts for the less, the further it is below.
            let reach = (f64::from(level) / 16.0).max(1.0);
            let near = times[index..].iter().map_while(|&(lower, (_, pressed_s))| {
                Some(1.0 - f64::from(level - lower) / reach)
                    .filter(|&weight| weight > 0.0)
                    .map(|weight| weight * pressed_s)
            });
            let pressed_s = near.sum::<f64>();
            if pressed_s - 2.0 * above_s > best_score {
                (best, best_score) =
                    (Self { level, peak, pressed_s, busy_s }, pressed_s - 2.0 * above_s);
            }
            above_s += all_s;
            if above_s > 0.25 * busy_s {
                break;
            }
        }
        best
    }

    /// The share of the busy time in which use pressed on it.
    pub(in crate::study) fn pressure(self) -> f64 {
        if self.busy_s > 0.0 { self.pressed_s / self.busy_s } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each has a level, its seconds, and how many jobs wait.
    fn ceiling(pieces: &[(u64, u64, u32)]) -> (u32, u32) {
        let found = Ceiling::of(pieces.iter().map(|&(level, seconds, waiting)| Piece {
            from: Time::ZERO,
            until: Time::from_secs(seconds),
            level,
            waiting,
        }));
        (found.level, found.peak)
    }

    #[test]
    fn a_rare_overlap_is_no_ceiling() {
        assert_eq!(ceiling(&[(40, 500, 0), (80, 400, 3), (81, 5, 3), (112, 9, 3)]), (80, 112));
    }

    #[test]
    fn a_level_that_is_often_passed_or_makes_nobody_wait_is_none() {
        assert_eq!(ceiling(&[(80, 400, 3), (100, 250, 0)]), (100, 100));
        assert_eq!(ceiling(&[(80, 4000, 0), (100, 1, 0)]), (100, 100));
    }
}

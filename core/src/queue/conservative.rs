//! Conservative backfilling: every job has a reservation, drawn anew in order of submit time.
//!
//! Reservations matter only to a later job that could start now, and only if they could begin before
//! it ends. They are drawn only as far as that takes.

use super::plan::Plan;
use super::{Queue, Waiting};
use crate::{Cores, JobId, Time};

impl Queue {
    pub(super) fn backfill_behind_all(&mut self, now: Time, started: &mut Vec<Waiting>) {
        if self.backlog.first_that_fits(JobId::new(0), self.free, |_| Time::NEVER - now).is_some() {
            self.backfill_by_plan(now, started);
        }
        // No reservation begins before the first running job ends.
        self.opening =
            (self.running.in_order().first().map_or(now, |running| running.end), Cores(0));
    }

    fn backfill_by_plan(&mut self, now: Time, started: &mut Vec<Waiting>) {
        let mut plan = Plan::new(now, self.free, self.running.in_order().iter());
        // The jobs before this one have their reservations.
        let mut from = JobId::new(0);
        // Looking ahead costs more than a reservation, so ever more are drawn between two looks.
        let mut batch = 1;
        while let Some(hopeful) = self.oldest_to_start_before(now, from, &plan) {
            let rival = self.oldest_to_start_before(now + hopeful.duration, from, &plan);
            let Some(rival) = rival.filter(|&rival| rival != hopeful) else {
                plan.reserve(hopeful, 1);
                self.backlog.remove(hopeful.job);
                self.start(hopeful, now, started);
                continue;
            };
            let older =
                self.backlog.iter_from(from).take_while(|waiting| waiting.job < hopeful.job);
            let (mut older, mut drawn) = (older.copied().peekable(), 0);
            while let Some(mut last) = older.next_if(|next| next.job <= rival.job || drawn < batch)
            {
                let mut count = 1;
                while let Some(next) = older.next_if(|next| next.is_like(last)) {
                    (last, count) = (next, count + 1);
                }
                plan.reserve(last, count);
                (from, drawn) = (JobId::new(last.job.index() + 1), drawn + 1);
            }
            batch += batch / 2 + 1;
        }
    }

    /// The oldest job from `from` on that the plan has room for now, or at a time before `horizon`.
    fn oldest_to_start_before(
        &mut self,
        horizon: Time,
        from: JobId,
        plan: &Plan,
    ) -> Option<Waiting> {
        let longest = |cores| plan.longest_from_before(horizon, cores);
        self.backlog.first_that_fits(from, plan.most_free_before(horizon), longest)
    }
}

//! When an option is better than today, and how options of different cost are put in one order.

use gridweave_core::{Job, World};
use serde::Serialize;

use super::costs::Bill;
use super::options::Candidate;
use super::sample::{Periods, Sample, among, change_of, pairing};
use crate::ranking::range::range;
use crate::runs::pairing::Pair;

/// A cut matters if it is this share of today's wait, and this share of the mean runtime or else `ENOUGH_S`.
pub(super) const ENOUGH: f64 = 0.05;
const ENOUGH_S: f64 = 300.0;

/// An option that costs money must beat the free ones by this share of today's wait, besides paying its way.
const PREFERENCE_FOR_FREE: f64 = 0.15;

/// A site is full if its jobs would keep this share of its cores busy.
const FULL: f64 = 0.92;

/// What today's jobs say of the size of a gain that matters.
#[derive(Debug, Clone)]
pub(crate) struct Yardstick {
    /// The time over which the jobs were submitted.
    pub(super) span_s: f64,
    runtime_s: f64,
    /// For each site.
    is_full: Vec<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Today,
    Better,
    /// It cuts the wait, but by less than it adds to the machines.
    TooCostly,
    /// At a full site, it only moves the waiting to the large jobs.
    Shifts,
    Trifle,
    /// Its gain does not hold over the periods and the seeds.
    Unclear,
    Worse,
    /// Its gain rests on what the logs do not show.
    Fragile,
    RefusesJobs,
    NotDeployable,
}

/// An option with all that was measured of it.
pub(crate) struct Weighed {
    pub(crate) option: Candidate,
    /// At every seed that it was given.
    pub(crate) tested: Sample,
    /// At those of them that were asked for. The study's figures are of these.
    pub(crate) shown: Sample,
    /// The change at each end of calibration's range.
    pub(crate) ends: Option<[f64; 2]>,
    /// The change under less kind values, if there are any and it was tried under them.
    pub(crate) less_kind: Option<f64>,
    pub(crate) bill: Bill,
    pub(crate) verdict: Verdict,
}

impl Yardstick {
    /// `world` is today's, and `today` its replay.
    pub(super) fn new(world: &World, today: &Sample) -> Self {
        let mut submits = world.jobs().map(Job::submit).filter(|&at| at >= world.warm_up());
        let span = submits.next().zip(submits.next_back()).map(|(first, last)| last - first);
        let (metrics, jobs) = (&today.runs[0].results.metrics, pairing(&today.runs[0]));
        let span_s = span.filter(|span| !span.is_zero()).map(|span| span.as_secs_f64());
        let span_s = span_s.unwrap_or(metrics.makespan_s).max(1.0);
        // The last jobs get some time to run, but not as long as a backlog would take.
        let allowed_s = metrics.makespan_s.min(1.1 * span_s);
        let is_full = world.sites().iter().zip(&jobs.sites).map(|(site, own)| {
            let work: f64 = own.by_work.iter().map(|pair| pair.weight).sum();
            work >= FULL * f64::from(site.cores.0) * site.speed * allowed_s
        });
        let runtimes_s: f64 = jobs.sites.iter().map(|site| site.runtime_s).sum();
        Self { span_s, runtime_s: runtimes_s / jobs.jobs.max(1) as f64, is_full: is_full.collect() }
    }

    /// Whether the pair's own wait is shorter than today's by enough to matter.
    pub(super) fn matters(&self, pair: Pair) -> bool {
        pair.means().is_some_and(|[today_s, own_s]| {
            let least_s = (ENOUGH * self.runtime_s).min(ENOUGH_S).max(ENOUGH * today_s);
            own_s < today_s && today_s - own_s >= least_s
        })
    }

    /// Whether it is longer by that much.
    pub(super) fn harms(&self, pair: Pair) -> bool {
        self.matters(Pair { today_s: pair.own_s, own_s: pair.today_s, ..pair })
    }

    /// An option's wait in the `wanted` periods with its cost counted in, as a share of today's. Less is better.
    ///
    /// To pay its way, an option must cut the time from a job's submission to its end by a greater share than it
    /// adds to the machines. At a full site an order of the queue can only move waiting from the many small jobs
    /// to the large ones, so the wait there is no less than that of the mean core-hour.
    pub(super) fn score(
        &self,
        sample: &Sample,
        bill: &Bill,
        wanted: impl Fn(usize) -> bool,
    ) -> f64 {
        let pair = sample.sum(sample.all_sites(), |id, site| {
            let by_job = among(&site.by_job, &wanted);
            match among(&site.by_work, &wanted)
                .means()
                .filter(|_| self.is_full.get(id) == Some(&true))
            {
                Some([today_s, own_s]) => Pair {
                    today_s: by_job.today_s.max(today_s * by_job.weight),
                    own_s: by_job.own_s.max(own_s * by_job.weight),
                    ..by_job
                },
                None => by_job,
            }
        });
        let turnaround_s = pair.own_s + self.runtime_s * pair.weight;
        let own_s = pair.own_s + bill.share.unwrap_or(0.0) * turnaround_s;
        1.0 + change_of(Pair { own_s, ..pair }) + bill.share.map_or(0.0, |_| PREFERENCE_FOR_FREE)
    }

    /// Whether the cut matters at the seeds that were asked for and at all, and its interval is below zero.
    pub(super) fn is_clear(&self, weighed: &Weighed) -> bool {
        [&weighed.shown, &weighed.tested]
            .iter()
            .all(|own| self.matters(own.over(own.all_sites(), Periods::All)))
            && weighed
                .tested
                .interval(weighed.tested.all_sites())
                .is_some_and(|[_, high]| high < 0.0)
    }

    /// Whether the choosing periods alone speak for it.
    pub(super) fn is_promising(&self, sample: &Sample, bill: &Bill) -> bool {
        !sample.drops_jobs()
            && self.matters(sample.over(sample.all_sites(), Periods::Choosing))
            && self.score(sample, bill, |period| Periods::Choosing.has(period)) <= 1.0 - ENOUGH
    }

    /// Whether the held-out periods agree: the cut matters in them together, and is there in most of them.
    fn is_confirmed(&self, sample: &Sample) -> bool {
        let periods = sample.by_period(sample.all_sites()).into_iter().enumerate();
        let held_out = periods.filter(|&(period, _)| Periods::HeldOut.has(period));
        let votes = held_out.map(|(_, pair)| pair.today_s.total_cmp(&pair.own_s) as i32);
        votes.sum::<i32>() > 0 && self.matters(sample.over(sample.all_sites(), Periods::HeldOut))
    }

    pub(super) fn verdict(&self, weighed: &Weighed) -> Verdict {
        let Weighed { option, tested, shown, bill, .. } = weighed;
        let (sites, interval) = (tested.all_sites(), tested.interval(tested.all_sites()));
        let whole = shown.over(sites.clone(), Periods::All);
        if tested.drops_jobs() {
            Verdict::RefusesJobs
        } else if !self.matters(whole) && !self.harms(whole) {
            Verdict::Trifle
        } else if self.harms(whole) && interval.is_some_and(|[low, _]| low > 0.0) {
            Verdict::Worse
        } else if !self.is_clear(weighed)
            || !self.matters(tested.over(sites, Periods::Choosing))
            || !self.is_confirmed(tested)
        {
            Verdict::Unclear
        } else if weighed.model_range().is_some_and(|[_, high]| high >= 0.0)
            || weighed.less_kind.is_some_and(|change| change >= -ENOUGH)
        {
            Verdict::Fragile
        } else if !self.is_promising(tested, bill) {
            if bill.share.is_some() { Verdict::TooCostly } else { Verdict::Shifts }
        } else if !option.obstacles.is_empty() {
            Verdict::NotDeployable
        } else {
            Verdict::Better
        }
    }
}

impl Weighed {
    /// Calibration's range, if the model was fitted.
    pub(crate) fn model_range(&self) -> Option<[f64; 2]> {
        Some(range(self.ends?, pairing(&self.shown.runs[0]).jobs))
    }

    /// The interval over periods and seeds, widened to hold the figure that is shown and calibration's range.
    pub(crate) fn interval(&self) -> Option<[f64; 2]> {
        let ends = self.model_range().into_iter().flatten();
        let widen = |[low, high]: [f64; 2], value: f64| [low.min(value).max(-1.0), high.max(value)];
        let own = self.tested.interval(self.tested.all_sites())?;
        Some(ends.chain([self.shown.change()]).fold(own, widen))
    }

    /// The change in the periods that it was not chosen on.
    pub(crate) fn held_out(&self) -> Option<f64> {
        let pair = self.tested.over(self.tested.all_sites(), Periods::HeldOut);
        (pair.weight > 0.0).then(|| change_of(pair))
    }
}

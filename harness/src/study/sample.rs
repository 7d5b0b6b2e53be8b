//! An option's runs beside today's, and the change in the mean wait that they show.

use std::ops::Range;

use crate::runs::pairing::{Pair, Pairing, SitePairs};
use crate::runs::run::Run;
use crate::stats::{Estimate, jackknife_margin};

/// Some of the periods.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Periods {
    All,
    /// Every other one, from the first. All that a study picks, it picks on these.
    Choosing,
    /// The others, which can only confirm or refute what was picked.
    HeldOut,
}

impl Periods {
    pub(super) fn has(self, period: usize) -> bool {
        self == Self::All || period.is_multiple_of(2) == (self == Self::Choosing)
    }
}

/// A run of an option and a run of today for each of the study's first seeds.
#[derive(Debug, Clone)]
pub(crate) struct Sample {
    pub(crate) runs: Vec<Run>,
    pub(crate) today: Vec<Run>,
}

pub(crate) fn pairing(run: &Run) -> &Pairing {
    run.pairing.as_ref().expect("a study's runs are paired")
}

/// A wait's change as a share of today's. Where nothing waited, it is a share of a second.
pub(super) fn change_of(Pair { weight, today_s, own_s }: Pair) -> f64 {
    let base = if today_s > 0.0 { today_s } else { weight };
    if base > 0.0 { (own_s - today_s) / base } else { 0.0 }
}

/// Those of a site's pairs that are of the `wanted` periods.
pub(super) fn among(pairs: &[Pair], wanted: &impl Fn(usize) -> bool) -> Pair {
    pairs.iter().enumerate().filter(|&(period, _)| wanted(period)).map(|(_, pair)| *pair).sum()
}

impl Sample {
    /// That of its first so many seeds.
    pub(crate) fn first(&self, seeds: usize) -> Self {
        let first = |runs: &[Run]| runs[..seeds.min(runs.len())].to_vec();
        Self { runs: first(&self.runs), today: first(&self.today) }
    }

    /// The mean over its seeds.
    pub(crate) fn mean(&self, figure: impl Fn(&Run) -> f64) -> f64 {
        Estimate::of(self.runs.iter().map(figure)).mean
    }

    /// The mean waits today and under the option, of the jobs that complete under both.
    pub(crate) fn waits_s(&self) -> [f64; 2] {
        [self.mean(|run| pairing(run).today_s), self.mean(|run| pairing(run).own_s)]
    }

    pub(crate) fn change(&self) -> f64 {
        let [today_s, own_s] = self.waits_s();
        change_of(Pair { weight: 1.0, today_s, own_s })
    }

    /// Whether it rejects a job that runs today, or has more that fail.
    pub(crate) fn drops_jobs(&self) -> bool {
        let failed =
            |runs: &[Run]| runs.iter().map(|run| run.results.metrics.jobs.failed).sum::<u64>();
        self.runs.iter().any(|run| pairing(run).refused > 0)
            || failed(&self.runs) > failed(&self.today)
    }

    /// Adds up a `part` of each of the sites, scaled so that all the jobs of all seeds weigh 1.
    pub(super) fn sum(
        &self,
        sites: Range<usize>,
        part: impl Fn(usize, &SitePairs) -> Pair,
    ) -> Pair {
        self.by_seed(sites, part).sum::<Pair>().scaled(1.0 / self.runs.len() as f64)
    }

    fn by_seed(
        &self,
        sites: Range<usize>,
        part: impl Fn(usize, &SitePairs) -> Pair,
    ) -> impl Iterator<Item = Pair> {
        self.runs.iter().map(pairing).map(move |all| {
            let own = sites.clone().zip(all.sites.iter().skip(sites.start));
            own.map(|(id, site)| part(id, site)).sum::<Pair>().scaled(1.0 / all.jobs.max(1) as f64)
        })
    }

    pub(super) fn over(&self, sites: Range<usize>, periods: Periods) -> Pair {
        self.sum(sites, |_, site| among(&site.by_job, &|period| periods.has(period)))
    }

    pub(super) fn all_sites(&self) -> Range<usize> {
        0..pairing(&self.runs[0]).sites.len()
    }

    pub(super) fn by_period(&self, sites: Range<usize>) -> Vec<Pair> {
        let count = pairing(&self.runs[0]).sites[0].by_job.len();
        (0..count).map(|period| self.sum(sites.clone(), |_, site| site.by_job[period])).collect()
    }

    pub(super) fn periods_with_jobs(&self) -> usize {
        self.by_period(self.all_sites()).iter().filter(|period| period.weight > 0.0).count()
    }

    /// The 95% interval of the change at some sites: the wider of those over the periods and over the seeds.
    /// There is none if all the waiting is in one period.
    pub(super) fn interval(&self, sites: Range<usize>) -> Option<[f64; 2]> {
        let margin = |parts: &[Pair]| {
            jackknife_margin(parts.len(), |left_out| {
                change_of(among(parts, &|part| part != left_out))
            })
        };
        let mut periods = self.by_period(sites.clone());
        let is_split = periods.len() > 1;
        periods.retain(|period| period.today_s + period.own_s > 0.0);
        let seeds =
            Vec::from_iter(self.by_seed(sites, |_, site| site.by_job.iter().copied().sum()));
        let margin = match is_split {
            true => margin(&periods)?.max(margin(&seeds).unwrap_or(0.0)),
            false => margin(&seeds).filter(|&margin| margin > 1e-9)?,
        };
        let change = change_of(seeds.into_iter().sum());
        Some([(change - margin).max(-1.0), change + margin])
    }
}

//! Whether each site gains by joining the federation.

use std::fmt;

use gridweave_core::SiteMetrics;
use serde::Serialize;

use crate::output::{self, Cell};
use crate::runs::run::Run;
use crate::stats::Estimate;

/// A change in a site's mean wait counts only if it is above both of these: seconds, and a share.
pub(crate) const NOTICEABLE: (f64, f64) = (1.0, 0.01);

/// How one site's own jobs fare alone and in the federation. Figures are means over the seeds.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct SiteVerdict {
    pub(crate) name: String,
    pub(crate) cores: u32,
    /// `None` if none of its jobs ran.
    pub(crate) wait_alone_s: Option<f64>,
    pub(crate) wait_s: Option<f64>,
    /// In the federation less alone, paired by seed.
    wait_change_s: Option<Estimate>,
    /// The same as a ratio, which decides whether the change is clear. One site's wait varies
    /// tenfold between seeds, and that spread would hide even a difference that every seed shows.
    #[serde(skip)]
    log_ratio: Estimate,
    /// In the federation less alone, of its jobs that were rejected or failed.
    undone_change: Estimate,
    /// Whether the policies leave more jobs undone than going alone, at this site or another.
    #[serde(skip)]
    drops_jobs: bool,
    pub(crate) lent_core_s: f64,
    pub(crate) borrowed_core_s: f64,
    pub(crate) verdict: Verdict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Gains,
    Loses,
    /// Its wait and its count of jobs done move in opposite ways, or it is better off while the
    /// policies drop others' jobs.
    Mixed,
    /// Any change is too small to matter, or the seeds disagree on it.
    Same,
    NoJobs,
}

/// One for each site that both have, as two scenarios need not. Both lists have a run for each seed.
pub(super) fn verdicts(alone: &[&Run], federated: &[&Run], drops_jobs: bool) -> Vec<SiteVerdict> {
    let [before, after] = [alone, federated].map(|runs| &runs[0].results.metrics.sites);
    let verdict = |(place, site): (usize, &SiteMetrics)| {
        let mut places = (place..after.len()).chain(0..place.min(after.len()));
        let other = places.find(|&other| after[other].name == site.name)?;
        let [alone, federated] = [(alone, place), (federated, other)].map(|(runs, place)| {
            runs.iter().map(|run| &run.results.metrics.sites[place]).collect::<Vec<_>>()
        });
        Some(SiteVerdict::new(&alone, &federated, drops_jobs))
    };
    before.iter().enumerate().filter_map(verdict).collect()
}

impl SiteVerdict {
    fn new(alone: &[&SiteMetrics], federated: &[&SiteMetrics], drops_jobs: bool) -> Self {
        let wait = |site: &&SiteMetrics| (site.jobs.measured > 0).then_some(site.wait_s.mean);
        let undone = |site: &&SiteMetrics| (site.jobs.rejected + site.jobs.failed) as f64;
        let if_any = |estimate: Estimate| Some(estimate).filter(|estimate| !estimate.mean.is_nan());
        let mean_wait =
            |sites: &[&SiteMetrics]| if_any(Estimate::of(sites.iter().filter_map(wait)));
        let pairs = || federated.iter().zip(alone).filter_map(|(a, b)| wait(a).zip(wait(b)));
        let log_ratio = |(a, b): (f64, f64)| libm::log((a + NOTICEABLE.0) / (b + NOTICEABLE.0));
        let mut site = Self {
            name: alone[0].name.clone(),
            cores: alone[0].cores,
            wait_alone_s: mean_wait(alone).map(|wait| wait.mean),
            wait_s: mean_wait(federated).map(|wait| wait.mean),
            wait_change_s: if_any(Estimate::of(pairs().map(|(a, b)| a - b))),
            log_ratio: Estimate::of(pairs().map(log_ratio)),
            undone_change: Estimate::paired(federated.iter().map(undone), alone.iter().map(undone)),
            lent_core_s: Estimate::of(federated.iter().map(|site| site.lent_core_s)).mean,
            borrowed_core_s: Estimate::of(federated.iter().map(|site| site.borrowed_core_s)).mean,
            drops_jobs,
            verdict: Verdict::NoJobs,
        };
        if alone.iter().any(|site| site.jobs.submitted > 0) {
            site.verdict = site.judge();
        }
        site
    }

    fn judge(&self) -> Verdict {
        let changes = || self.clear_wait_change().into_iter().chain(self.clear_undone_change());
        match (changes().any(|change| change < 0.0), changes().any(|change| change > 0.0)) {
            (true, true) => Verdict::Mixed,
            (true, false) if self.drops_jobs => Verdict::Mixed,
            (true, false) => Verdict::Gains,
            (false, true) => Verdict::Loses,
            (false, false) => Verdict::Same,
        }
    }

    fn clear_wait_change(&self) -> Option<f64> {
        let change = self.wait_change_s?.mean;
        let is_clear = !self.log_ratio.contains(0.0) && self.log_ratio.mean * change > 0.0;
        let least = NOTICEABLE.0.max(NOTICEABLE.1 * self.wait_alone_s?);
        (is_clear && change.abs() > least).then_some(change)
    }

    /// Where the policies drop jobs, any that the site loses count, whether or not the seeds agree.
    fn clear_undone_change(&self) -> Option<f64> {
        let is_lost = self.drops_jobs && self.undone_change.mean > 1e-9;
        (is_lost || !self.undone_change.contains(0.0)).then_some(self.undone_change.mean)
    }
}

/// The verdict with its reasons: `gains: waits 2.5 h less`.
impl fmt::Display for SiteVerdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = match self.verdict {
            Verdict::Gains => "gains",
            Verdict::Loses => "loses",
            Verdict::Mixed => "mixed",
            Verdict::Same => return formatter.write_str("no clear change"),
            Verdict::NoJobs => return formatter.write_str("has no jobs of its own"),
        };
        let wait = self.clear_wait_change().map(|change| {
            let way = if change < 0.0 { "less" } else { "longer" };
            format!("waits {} {way}", output::duration(change.abs()))
        });
        let jobs = self.clear_undone_change().map(|change| {
            let count = Cell::fixed(change.abs(), usize::from(change.fract() != 0.0));
            format!("gets {count} {} of its jobs done", if change < 0.0 { "more" } else { "fewer" })
        });
        let is_at_others_cost =
            self.drops_jobs && self.verdict == Verdict::Mixed && self.undone_change.mean <= 1e-9;
        let others = is_at_others_cost.then(|| "while others' jobs are left undone".into());
        let reasons: Vec<_> = wait.into_iter().chain(jobs).chain(others).collect();
        write!(formatter, "{word}: {}", reasons.join(", "))
    }
}

/// The verdicts in a sentence: `Of 14 sites, 12 gain and 2 lose.`
pub(crate) fn tally(sites: &[SiteVerdict]) -> String {
    let phrases = [
        (Verdict::Gains, "gains", "gain"),
        (Verdict::Loses, "loses", "lose"),
        (Verdict::Mixed, "has a mixed result", "have mixed results"),
        (Verdict::Same, "sees no clear change", "see no clear change"),
        (Verdict::NoJobs, "has no jobs", "have no jobs"),
    ];
    let phrase = |(verdict, one, many)| match sites.iter().filter(|s| s.verdict == verdict).count()
    {
        0 => None,
        1 => Some(format!("1 {one}")),
        count => Some(format!("{count} {many}")),
    };
    let parts: Vec<_> = phrases.into_iter().filter_map(phrase).collect();
    let total = output::plural(sites.len(), "site");
    match parts.split_last() {
        None => String::new(),
        Some((only, [])) if sites.len() == 2 => format!("{}.", only.replacen('2', "Both sites", 1)),
        Some((only, [])) if sites.len() > 1 => format!("All {}.", only.replacen(' ', " sites ", 1)),
        Some((only, [])) => format!("Of {total}, {only}."),
        Some((last, others)) => format!("Of {total}, {} and {last}.", others.join(", ")),
    }
}

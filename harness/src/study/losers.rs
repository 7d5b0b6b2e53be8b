//! How each site fares under an option, and who waits longer than today.

use std::collections::BTreeMap;

use gridweave_core::SiteMetrics;
use serde::Serialize;

use super::judging::{Weighed, Yardstick};
use super::sample::{Periods, Sample, pairing};
use crate::ranking::verdict::{NOTICEABLE, Verdict};
use crate::runs::pairing::{Pair, Pairing};
use crate::runs::run::Run;
use crate::stats::Estimate;

/// Each list has the greatest loss first.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Losers {
    pub(crate) sites: Vec<Loser>,
    pub(crate) users: Vec<Loser>,
    pub(crate) partitions: Vec<Loser>,
    pub(crate) classes: Vec<Loser>,
    pub(crate) out_of: Counts,
}

/// How many there are that have jobs.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Counts {
    pub(crate) sites: usize,
    pub(crate) users: usize,
    pub(crate) partitions: usize,
    pub(crate) classes: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Loser {
    pub(crate) name: String,
    /// That of a user or a partition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) site: Option<String>,
    pub(crate) wait_alone_s: f64,
    pub(crate) wait_s: f64,
}

/// One site under an option. Its waits and evictions are those of its own jobs.
#[derive(Debug, Serialize)]
pub(crate) struct SiteOutcome {
    pub(crate) name: String,
    /// Today's, which a site that the option adds has none of.
    pub(crate) cores: u32,
    pub(crate) extra_cores: i64,
    pub(crate) verdict: Verdict,
    pub(crate) jobs: f64,
    pub(crate) wait_alone_s: Option<f64>,
    pub(crate) wait_s: Option<f64>,
    pub(crate) utilization_today: f64,
    pub(crate) utilization: f64,
    pub(crate) lent_core_h: f64,
    pub(crate) borrowed_core_h: f64,
    pub(crate) evictions: f64,
    pub(crate) lost_core_h: f64,
    pub(crate) losers: SiteLosers,
}

#[derive(Debug, Serialize)]
pub(crate) struct SiteLosers {
    pub(crate) users: Vec<Loser>,
    pub(crate) partitions: Vec<Loser>,
    #[serde(skip)]
    out_of: [usize; 2],
}

fn is_noticeable([today_s, own_s]: [f64; 2]) -> bool {
    (own_s - today_s).abs() > NOTICEABLE.0.max(NOTICEABLE.1 * today_s)
}

impl SiteOutcome {
    pub(crate) fn all(weighed: &Weighed, yardstick: &Yardstick) -> Vec<Self> {
        weighed.shown.all_sites().map(|id| Self::new(id, weighed, yardstick)).collect()
    }

    fn new(id: usize, Weighed { shown, tested, .. }: &Weighed, yardstick: &Yardstick) -> Self {
        let mean = |runs: &[Run], figure: fn(&SiteMetrics) -> f64| {
            let each = runs.iter().map(|run| run.results.metrics.sites.get(id).map_or(0.0, figure));
            Estimate::of(each).mean
        };
        let (own, pair) =
            (&shown.runs[0].results.metrics.sites[id], shown.over(id..id + 1, Periods::All));
        let cores = shown.today[0].results.metrics.sites.get(id).map_or(0, |site| site.cores);
        let is_clear =
            || tested.interval(id..id + 1).is_some_and(|[low, high]| low > 0.0 || high < 0.0);
        let verdict = match pair.means() {
            None => Verdict::NoJobs,
            Some(waits) if !is_noticeable(waits) => Verdict::Same,
            Some(_) if !(yardstick.matters(pair) || yardstick.harms(pair) || is_clear()) => {
                Verdict::Same
            }
            Some([today_s, own_s]) if own_s < today_s => Verdict::Gains,
            Some(_) => Verdict::Loses,
        };
        let (users, user_count) = among(shown, Some(&own.name), |all| &all.sites[id].users);
        let (partitions, partition_count) =
            among(shown, Some(&own.name), |all| &all.sites[id].partitions);
        Self {
            name: own.name.clone(),
            cores,
            extra_cores: i64::from(own.cores) - i64::from(cores),
            verdict,
            jobs: shown
                .mean(|run| pairing(run).sites[id].by_job.iter().map(|pair| pair.weight).sum()),
            wait_alone_s: pair.means().map(|[today_s, _]| today_s),
            wait_s: pair.means().map(|[_, own_s]| own_s),
            utilization_today: mean(&shown.today, |site| site.utilization),
            utilization: mean(&shown.runs, |site| site.utilization),
            lent_core_h: mean(&shown.runs, |site| site.lent_core_s) / 3600.0,
            borrowed_core_h: mean(&shown.runs, |site| site.borrowed_core_s) / 3600.0,
            evictions: shown.mean(|run| pairing(run).sites[id].evictions as f64),
            lost_core_h: shown.mean(|run| pairing(run).sites[id].lost_core_s) / 3600.0,
            losers: SiteLosers { users, partitions, out_of: [user_count, partition_count] },
        }
    }
}

impl Losers {
    /// `sites` are those of the sample.
    pub(crate) fn new(sample: &Sample, sites: &[SiteOutcome]) -> Self {
        let losing =
            sites.iter().filter(|site| site.verdict == Verdict::Loses).filter_map(|site| {
                let (wait_alone_s, wait_s) = site.wait_alone_s.zip(site.wait_s)?;
                Some(Loser { name: site.name.clone(), site: None, wait_alone_s, wait_s })
            });
        let (classes, class_count) = among(sample, None, |all| &all.classes);
        let count = |kind: usize| sites.iter().map(|site| site.losers.out_of[kind]).sum();
        Self {
            sites: sorted(losing),
            users: sorted(sites.iter().flat_map(|site| site.losers.users.clone())),
            partitions: sorted(sites.iter().flat_map(|site| site.losers.partitions.clone())),
            classes,
            out_of: Counts {
                sites: sites.iter().filter(|site| site.verdict != Verdict::NoJobs).count(),
                users: count(0),
                partitions: count(1),
                classes: class_count,
            },
        }
    }
}

/// The groups that lose, and how many groups there are.
fn among(
    sample: &Sample,
    site: Option<&String>,
    groups: impl Fn(&Pairing) -> &BTreeMap<String, Pair>,
) -> (Vec<Loser>, usize) {
    let mut sums = BTreeMap::<&String, Pair>::new();
    for (name, &pair) in sample.runs.iter().map(pairing).flat_map(groups) {
        sums.entry(name).or_default().add(pair);
    }
    let losers = sums.iter().filter_map(|(&name, pair)| {
        let [wait_alone_s, wait_s] = pair.means().filter(|&waits| is_noticeable(waits))?;
        (wait_s > wait_alone_s).then(|| Loser {
            name: name.clone(),
            site: site.cloned(),
            wait_alone_s,
            wait_s,
        })
    });
    (sorted(losers), sums.len())
}

fn sorted(losers: impl Iterator<Item = Loser>) -> Vec<Loser> {
    let mut losers = Vec::from_iter(losers);
    losers.sort_by(|a, b| (b.wait_s - b.wait_alone_s).total_cmp(&(a.wait_s - a.wait_alone_s)));
    losers
}

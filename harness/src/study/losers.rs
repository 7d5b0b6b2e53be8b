//! Who waits longer in the federation than alone.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::ranking::row::Row;
use crate::ranking::verdict::{NOTICEABLE, Verdict};
use crate::runs::breakdown::{Breakdown, Slice};
use crate::runs::run::Run;

/// Each list has the greatest loss first.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Losers {
    pub(crate) sites: Vec<Loser>,
    pub(crate) users: Vec<Loser>,
    pub(crate) classes: Vec<Loser>,
    pub(crate) out_of: Counts,
}

/// How many there are that have jobs.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Counts {
    pub(crate) sites: usize,
    pub(crate) users: usize,
    pub(crate) classes: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Loser {
    pub(crate) name: String,
    pub(crate) wait_alone_s: f64,
    pub(crate) wait_s: f64,
}

impl Losers {
    /// Both lists have a run for each seed.
    pub(super) fn new(row: &Row, alone: &[&Run], federated: &[&Run]) -> Self {
        let sites =
            row.sites.iter().filter(|site| matches!(site.verdict, Verdict::Loses | Verdict::Mixed));
        let sites = sites.map(|site| Loser {
            name: site.name.clone(),
            wait_alone_s: site.wait_alone_s.unwrap_or(0.0),
            wait_s: site.wait_s.unwrap_or(0.0),
        });
        let (users, user_count) = among(alone, federated, |all| all.users.iter().collect());
        let (classes, class_count) = among(alone, federated, |all| {
            all.classes.iter().map(|(name, jobs)| (name, jobs)).collect()
        });
        let with_jobs = row.sites.iter().filter(|site| site.verdict != Verdict::NoJobs).count();
        Self {
            sites: sorted(sites),
            users,
            classes,
            out_of: Counts { sites: with_jobs, users: user_count, classes: class_count },
        }
    }
}

/// The groups that lose, and how many groups there are.
fn among(
    alone: &[&Run],
    federated: &[&Run],
    groups: fn(&Breakdown) -> Vec<(&String, &Slice)>,
) -> (Vec<Loser>, usize) {
    let [alone, federated] = [alone, federated].map(|runs| {
        let mut sums = BTreeMap::<&String, (f64, f64)>::new();
        for (name, slice) in runs.iter().filter_map(|run| run.breakdown.as_deref()).flat_map(groups)
        {
            let (total_s, jobs) = sums.entry(name).or_default();
            (*total_s, *jobs) =
                (*total_s + slice.wait_s * slice.measured as f64, *jobs + slice.measured as f64);
        }
        sums.retain(|_, &mut (_, jobs)| jobs > 0.0);
        sums
    });
    let pairs = alone.iter().filter_map(|(&name, own)| {
        let other = federated.get(name)?;
        Some(Loser { name: name.clone(), wait_alone_s: own.0 / own.1, wait_s: other.0 / other.1 })
    });
    let loses = |own: &Loser| {
        own.wait_s - own.wait_alone_s > NOTICEABLE.0.max(NOTICEABLE.1 * own.wait_alone_s)
    };
    (sorted(pairs.filter(loses)), alone.len())
}

fn sorted(losers: impl Iterator<Item = Loser>) -> Vec<Loser> {
    let mut losers = Vec::from_iter(losers);
    losers.sort_by(|a, b| (b.wait_s - b.wait_alone_s).total_cmp(&(a.wait_s - a.wait_alone_s)));
    losers
}

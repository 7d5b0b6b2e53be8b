//! How far a model's waits can be believed, and why no further.

use gridweave_core::Site;
use serde::Serialize;

use super::agreement::Figures;
use super::recorded::{Ceiling, History};
use crate::output::{Cell, count, percent, plural};

/// For each measure, the worst value of a good model and of a fair one. First is the factor between the
/// mean waits.
const FACTOR: [f64; 2] = [1.25, 2.0];
const RANK_CORRELATION: [f64; 2] = [0.6, 0.2];
const UNEXPLAINED_SHARE: [f64; 2] = [0.25, 0.8];
const SHARE_NOT_RUN: [f64; 2] = [0.01, 0.1];

/// Rules that replay each job this closely explain its wait, even where the log cannot show how. A real
/// Slurm repeats itself to about a quarter.
const CLOSE_JOB_ERROR: f64 = 0.6;

/// A site with this share of the jobs or of the waiting gives its verdict to the whole.
const WEIGHTY: f64 = 0.2;

/// The most sites whose reasons are repeated for the whole.
const SITES_NAMED: usize = 4;

/// How far a model's waits can be believed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Trust {
    #[default]
    Good,
    Fair,
    Poor,
}

impl Trust {
    /// Of a measure that is the worse the greater it is.
    fn of(value: f64, [good, fair]: [f64; 2]) -> Self {
        match value {
            _ if value <= good => Self::Good,
            _ if value <= fair => Self::Fair,
            _ => Self::Poor,
        }
    }
}

/// What a verdict weighs, for one site or for all.
pub(super) struct Evidence {
    pub(super) figures: Figures,
    pub(super) unexplained_share: f64,
    /// Whether some of the simulated wait comes from `hold` or `unexplained`.
    pub(super) has_delays: bool,
    pub(super) jobs_not_run: u64,
    /// Mean waits this short are no ground for any doubt.
    pub(super) slack_s: f64,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Verdict {
    pub(crate) trust: Trust,
    /// Whole sentences: those on sizes, and then the gravest first. A good model has none.
    pub(crate) reasons: Vec<String>,
    /// The jobs that have a recorded wait, and that the model does not complete.
    pub(crate) jobs_not_run: u64,
    /// How many of the reasons are on sizes.
    #[serde(skip)]
    pub(crate) wrong_sizes: usize,
    /// Whether it is poor for nothing but its unexplained wait, which a what-if's range allows for.
    #[serde(skip)]
    is_only_unexplained: bool,
}

/// The best that a model can be with one flaw, and that flaw in a sentence.
type Doubt = (Trust, String);

impl Verdict {
    fn new(sizes: Vec<Doubt>, mut others: Vec<Doubt>, jobs_not_run: u64) -> Self {
        others.sort_by_key(|doubt| std::cmp::Reverse(doubt.0));
        let wrong_sizes = sizes.len();
        let (trusts, reasons): (Vec<_>, _) = sizes.into_iter().chain(others).unzip();
        Self {
            trust: trusts.into_iter().max().unwrap_or_default(),
            reasons,
            jobs_not_run,
            wrong_sizes,
            is_only_unexplained: false,
        }
    }

    pub(super) fn of_site(site: &Site, history: &History<'_>, evidence: &Evidence) -> Self {
        let (size, the) = (
            Vec::from_iter(wrong_size(site, history, evidence)),
            format!("At site {}, the", site.name),
        );
        let mut doubts = evidence.doubts(&the);
        let is_only_unexplained = size.iter().chain(&doubts).all(|doubt| doubt.0 < Trust::Poor);
        doubts.extend(evidence.unexplained(&the));
        Self { is_only_unexplained, ..Self::new(size, doubts, evidence.jobs_not_run) }
    }

    fn for_the_whole(&self) -> Trust {
        if self.is_only_unexplained { self.trust.min(Trust::Fair) } else { self.trust }
    }

    /// A poor site leaves the whole fair if it is small, or has no fault but its unexplained wait.
    pub(super) fn of_all(all: &Evidence, sites: &[(&Self, &Evidence)]) -> Self {
        let weights = |own: &Evidence| {
            let ([recorded_s, simulated_s], jobs) =
                (own.figures.means_s(), own.figures.jobs as f64);
            [jobs + own.jobs_not_run as f64, jobs * recorded_s, jobs * simulated_s]
        };
        let is_weighty = |trust: Trust| {
            let such = sites
                .iter()
                .filter(|site| site.0.for_the_whole() >= trust)
                .map(|site| weights(site.1));
            (0..3).any(|kind| {
                such.clone().map(|own| own[kind]).sum::<f64>() > WEIGHTY * weights(all)[kind]
            })
        };
        let (is_poor, is_fair) = (is_weighty(Trust::Poor), is_weighty(Trust::Fair));
        let mut doubted = Vec::from_iter(sites.iter().filter_map(|&(site, evidence)| {
            let trust = match site.for_the_whole() {
                Trust::Poor if is_poor => Trust::Poor,
                Trust::Fair if !is_fair && site.wrong_sizes == 0 => return None,
                own => own.min(Trust::Fair),
            };
            Some((
                (trust, site.reasons.first()?.clone()),
                site.wrong_sizes > 0,
                weights(evidence)[1],
            ))
        }));
        doubted.sort_by(|a, b| (b.1, b.0.0).cmp(&(a.1, a.0.0)).then(b.2.total_cmp(&a.2)));
        let rest = doubted.split_off(doubted.len().min(SITES_NAMED));
        let (mut sizes, mut others) = (Vec::new(), all.doubts("The"));
        others.extend(all.unexplained("The"));
        for (doubt, is_of_size, _) in doubted {
            if is_of_size {
                sizes.push(doubt);
            } else if sites.len() > 1 {
                others.push(doubt);
            }
        }
        others.extend(rest.iter().map(|own| own.0.0).max().map(|trust| {
            (trust, format!("The model is in doubt at {} too.", plural(rest.len(), "other site")))
        }));
        Self::new(sizes, others, all.jobs_not_run)
    }
}

impl Evidence {
    /// The factor between the mean waits, once the scheduler's own pace is allowed for.
    fn factor(&self) -> f64 {
        let [recorded_s, simulated_s] = self.figures.means_s();
        if (recorded_s - simulated_s).abs() <= self.slack_s { 1.0 } else { self.figures.factor() }
    }

    /// Each sentence begins with `the`.
    fn doubts(&self, the: &str) -> Vec<Doubt> {
        let Self { figures, jobs_not_run, .. } = *self;
        let logged = figures.jobs + jobs_not_run;
        let mut doubts = vec![
            (
                Trust::of(jobs_not_run as f64 / logged.max(1) as f64, SHARE_NOT_RUN),
                format!(
                    "{the} model cannot run {} of the {} that really ran: check the sizes and the partitions.",
                    count(jobs_not_run),
                    plural(logged as usize, "job")
                ),
            ),
            (
                Trust::of(self.factor(), FACTOR),
                format!("{the} model's mean wait is {}.", figures.in_words()),
            ),
        ];
        if figures.means_s()[0] > self.slack_s {
            doubts.extend(figures.rank_correlation.map(|correlation| {
                let shown = Cell::fixed(correlation, 2);
                (
                    Trust::of(-correlation, RANK_CORRELATION.map(|least| -least)),
                    format!("{the} model makes other jobs wait than those that did: the rank correlation is {shown}."),
                )
            }));
        }
        doubts.retain(|doubt| doubt.0 > Trust::Good);
        doubts
    }

    fn unexplained(&self, the: &str) -> Option<Doubt> {
        let is_close = !self.has_delays && self.figures.job_error <= Some(CLOSE_JOB_ERROR);
        let trust = Trust::of(self.unexplained_share, UNEXPLAINED_SHARE);
        let reason = format!(
            "{the} model's rules leave {} of the recorded wait unexplained: export the cluster's own files, and jobs with their `Eligible` times.",
            percent(self.unexplained_share)
        );
        (self.figures.means_s()[0] > self.slack_s && !is_close && trust > Trust::Good)
            .then_some((trust, reason))
    }
}

/// Whether the recorded use contradicts a site's size, which spoils all else.
fn wrong_size(site: &Site, history: &History<'_>, evidence: &Evidence) -> Option<Doubt> {
    let mut partitions = site.cluster.iter().flat_map(|cluster| &cluster.partitions);
    if partitions.any(|partition| partition.oversubscribe.is_some()) {
        return None;
    }
    let given = format!("Site {} is given {}", site.name, plural(site.cores.0 as usize, "core"));
    if let Some(cores) = history.larger_size(site.cores.0) {
        let trust = Trust::of(f64::from(cores) / f64::from(site.cores.0), [1.0, FACTOR[0]]);
        let used = count(cores.into());
        return Some((
            trust,
            format!("{given}, but its log shows {used} in use at once: correct its size."),
        ));
    }
    let (ceiling, [recorded_s, simulated_s]) =
        (Ceiling::of(history.cores_in_use().pieces()), evidence.figures.means_s());
    let is_smaller =
        f64::from(ceiling.level) < 0.97 * f64::from(site.cores.0) && ceiling.pressure() > 0.05;
    (is_smaller && simulated_s < recorded_s && evidence.factor() > FACTOR[0]).then(|| {
        let used = count(ceiling.level.into());
        let cause = "it is smaller, or a limit kept the other cores idle";
        (Trust::Fair, format!("{given}, but use stopped at {used} while jobs waited: {cause}."))
    })
}

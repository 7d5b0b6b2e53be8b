//! The recorded waiting that a site's rules do not reproduce: as a hold, and as queueing.

use std::ops::Range;

use gridweave_core::Span;

use super::model::Fit;
use super::replays::{Replays, Waits, pairs, within};
use super::search::{FEWEST_JOBS, loss};
use crate::Error;
use crate::output::duration;
use crate::scenario::spec::{ClassWait, End};
use crate::stats::Estimate;
use crate::study::agreement::{Figures, Pair};
use crate::study::recorded::{History, Ran};

/// Two mean waits that differ by no more than this share are taken to agree.
const TOLERANCE: f64 = 0.04;

/// Widths and estimates are each cut into so many classes, with about equally many jobs.
const CLASSES: usize = 4;

/// A class is drawn towards the site's mean as if it had so many ordinary jobs more.
const PRIOR_JOBS: f64 = 30.0;

const LONGEST_STRETCH: f64 = 20.0;

/// Gives each site that waits too little the keys that make up the rest. Each end is tried at most `tries`
/// times, and the site takes the one that replays its log better.
pub(super) fn add(
    fits: &mut [Fit],
    histories: &[History<'_>],
    replays: &mut Replays<'_>,
    tries: usize,
) -> Result<(), Error> {
    let explained =
        replays.each("replaying the rules", fits.iter().map(|fit| fit.table.clone()))?;
    let mut gaps = Vec::from_iter(
        explained.iter().zip(histories).map(|(own, history)| Gap::new(own, history)),
    );
    for _ in 0..tries {
        let next = |gap: &Gap| {
            Vec::from_iter(End::BOTH.into_iter().filter_map(|end| Some((end, gap.next(end)?))))
        };
        let steps =
            Vec::from_iter(gaps.iter().map(|gap| gap.as_ref().map(next).unwrap_or_default()));
        let tables = fits.iter().zip(&gaps).zip(&steps).map(|((fit, gap), steps)| {
            let table = |&(end, amount): &(End, f64)| {
                let (gap, mut fit) = (gap.as_ref()?, fit.clone());
                gap.write(
                    &mut fit,
                    end,
                    End::BOTH.map(|own| if own == end { amount } else { 0.0 }),
                );
                Some(fit.table)
            };
            Vec::from_iter(steps.iter().filter_map(table))
        });
        let waits = replays.waits("sizing the unexplained wait", &Vec::from_iter(tables))?;
        for (((gap, history), steps), waits) in gaps.iter_mut().zip(histories).zip(steps).zip(waits)
        {
            let Some(gap) = gap else { continue };
            for ((end, amount), waits) in steps.into_iter().zip(waits) {
                let waits = pairs(within(&waits, history));
                let figures = Figures::of(waits.clone());
                let (mean_s, loss) = (figures.means_s()[1], loss(waits, figures, history));
                gap.tried[end as usize].push(Try { amount, mean_s, loss });
            }
        }
    }
    for (fit, gap) in fits.iter_mut().zip(&gaps) {
        match gap {
            Some(gap) => {
                let [held, queued] = End::BOTH.map(|end| gap.best(end));
                let end = if queued.loss < held.loss { End::Queueing } else { End::Hold };
                gap.write(fit, end, [held.amount, queued.amount]);
            }
            // The key tells `compare` that the site was fitted.
            None => {
                _ = fit.table.change_because("there is no such wait", |table| {
                    table.unexplained_as = Some(End::Hold)
                })
            }
        }
    }
    Ok(())
}

/// By how much a site's rules fall short of its recorded mean wait.
struct Gap {
    recorded_s: f64,
    explained_s: f64,
    classes: Vec<ClassWait>,
    /// For each end. The first is no amount at all.
    tried: [Vec<Try>; 2],
}

/// An amount of one end, and how the log was replayed with it.
#[derive(Clone, Copy)]
struct Try {
    /// The factor on the classes' waits, or the logarithm of the stretch.
    amount: f64,
    mean_s: f64,
    loss: f64,
}

impl Gap {
    fn new(waits: &Waits, history: &History<'_>) -> Option<Self> {
        let waits = within(waits, history);
        let [recorded_s, explained_s] = Figures::of(pairs(waits)).means_s();
        let gap_s = recorded_s - explained_s;
        if waits.len() < FEWEST_JOBS || gap_s <= f64::max(TOLERANCE * recorded_s, 1.0) {
            return None;
        }
        let none = Try { amount: 0.0, mean_s: explained_s, loss: f64::INFINITY };
        let jobs = Vec::from_iter(
            waits.iter().filter_map(|&(index, pair)| Some((&history.jobs[index], pair?))),
        );
        Some(Self {
            recorded_s,
            explained_s,
            classes: classes(&jobs, gap_s),
            tried: [vec![none], vec![none]],
        })
    }

    fn best(&self, end: End) -> Try {
        let (tried, off) = (&self.tried[end as usize], |own: &&Try| self.miss(own.mean_s).abs());
        *tried[1..].iter().min_by(|a, b| off(a).total_cmp(&off(b))).unwrap_or(&tried[0])
    }

    /// On a scale on which the mean wait grows about evenly with either amount.
    fn miss(&self, mean_s: f64) -> f64 {
        libm::log((mean_s / self.recorded_s + 0.2) / 1.2)
    }

    /// The amount to try next, by the secant method. None if the best one will do.
    fn next(&self, end: End) -> Option<f64> {
        let tried = &self.tried[end as usize];
        if (self.best(end).mean_s / self.recorded_s - 1.0).abs() <= TOLERANCE {
            return None;
        }
        let points = tried.iter().map(|own| (own.amount, self.miss(own.mean_s)));
        let above = points.clone().filter(|own| own.1 > 0.0).min_by(|a, b| a.0.total_cmp(&b.0));
        let below = points.filter(|own| above.is_none_or(|above| own.0 < above.0));
        let (low, miss) = below.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let first = self.miss(self.explained_s);
        let amount = match (above, end) {
            (Some((high, over)), _) => low + (high - low) * (miss / (miss - over)).clamp(0.1, 0.9),
            (None, End::Hold) if low == 0.0 => 1.0,
            // Waits grow as about the fifth power of the load.
            (None, End::Queueing) if low == 0.0 => -miss / 5.0,
            (None, _) => low * (first / (first - miss).min(-1e-9)).min(2.5),
        };
        let amount = amount.min(libm::log(LONGEST_STRETCH));
        tried.iter().all(|own| own.amount != amount).then_some(amount)
    }

    fn write(&self, fit: &mut Fit, end: End, [factor, log_stretch]: [f64; 2]) {
        let gap_s = self.recorded_s - self.explained_s;
        let whole_seconds =
            |wait: Span| Span::from_secs((wait.as_secs_f64() * factor).round() as u64);
        let classes =
            self.classes.iter().map(|own| ClassWait { wait: whole_seconds(own.wait), ..*own });
        let evidence = format!(
            "no rule that was found explains {} of the mean wait of {}",
            duration(gap_s),
            duration(self.recorded_s)
        );
        fit.set(&evidence, |table| table.unexplained = classes.collect());
        fit.set("of the two, it replays the log better", |table| table.unexplained_as = Some(end));
        let stretch = (1000.0 * libm::exp(log_stretch)).round() / 1000.0;
        fit.set("as queueing, so much more work gives the recorded mean wait", |table| {
            table.unexplained_stretch = Some(stretch);
        });
    }
}

/// Shares a mean of `gap_s` out among classes by width and estimate. There is only one class unless those of
/// the earlier jobs rank the waits of the later ones better, and the reverse.
fn classes(jobs: &[(&Ran<'_>, Pair)], gap_s: f64) -> Vec<ClassWait> {
    fn bounds<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Vec<Option<T>> {
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        let cuts = (1..CLASSES).map(|class| values.get(values.len() * class / CLASSES).copied());
        let mut bounds =
            Vec::from_iter(cuts.filter(|cut| cut.as_ref() < values.last()).chain([None]));
        bounds.dedup();
        bounds
    }
    let estimates = bounds(jobs.iter().map(|job| job.0.job.estimate()));
    let mut classes = Vec::from_iter(
        bounds(jobs.iter().map(|job| job.0.cores())).into_iter().flat_map(|cores| {
            estimates.iter().map(move |&estimate| ClassWait { cores, estimate, wait: Span::ZERO })
        }),
    );
    let class_of =
        |ran: &Ran<'_>| classes.iter().position(|own| own.takes(ran.cores(), ran.job.estimate()));
    let of_job = Vec::from_iter(jobs.iter().filter_map(|job| class_of(job.0)));
    let waits_of = |part: Range<usize>| {
        let mut sums = vec![(PRIOR_JOBS * gap_s, PRIOR_JOBS); classes.len()];
        for (&class, (_, (recorded_s, simulated_s))) in of_job[part.clone()].iter().zip(&jobs[part])
        {
            sums[class] = (sums[class].0 + recorded_s - simulated_s, sums[class].1 + 1.0);
        }
        let waits_s = Vec::from_iter(sums.iter().map(|(sum_s, count)| (sum_s / count).max(0.0)));
        let mean_s = Estimate::of(of_job.iter().map(|&class| waits_s[class])).mean;
        Vec::from_iter(waits_s.iter().map(|wait_s| wait_s * gap_s / mean_s.max(1e-9)))
    };
    let helps = |seen: Range<usize>, unseen: Range<usize>| {
        let waits_s = waits_of(seen);
        let [without, with] = [0.0, 1.0].map(|scale| {
            let held = unseen.clone().map(|job| {
                let (recorded_s, simulated_s) = jobs[job].1;
                (recorded_s, simulated_s + scale * waits_s[of_job[job]])
            });
            Figures::of(held).rank_correlation.unwrap_or(0.0)
        });
        with > without + 0.01
    };
    let (earlier, later) = (0..jobs.len() / 2, jobs.len() / 2..jobs.len());
    if !helps(earlier.clone(), later.clone()) || !helps(later, earlier) {
        return vec![ClassWait { cores: None, estimate: None, wait: Span::from_secs_f64(gap_s) }];
    }
    let waits_s = waits_of(0..jobs.len());
    classes
        .iter_mut()
        .zip(&waits_s)
        .for_each(|(class, wait_s)| class.wait = Span::from_secs_f64(*wait_s));
    classes
}

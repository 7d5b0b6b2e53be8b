//! What a comparison found, in sentences.

use crate::output::{self, Cell, plural};
use crate::ranking::row::Row;
use crate::ranking::standings::Standings;
use crate::ranking::{periods, verdict};
use crate::runs::grid::design::Entry;
use crate::scenario::measure::Measure;

impl Standings {
    /// The winner, its figure, and how that stands to the baseline.
    pub(crate) fn conclusion(&self) -> String {
        let Some(best) = self.ranking().first() else {
            return "No combination finished.".into();
        };
        if best.drops_jobs {
            let first = if self.is_one_machine { "The machine as given" } else { "Going alone" };
            return format!("{first} ranks first: every combination leaves more jobs undone.");
        }
        if best.mean(self.measure).is_nan() {
            return "No combination reports that metric.".into();
        }
        let (name, title) = (best.name(), self.measure.title());
        let value = spell(self.measure, best.mean(self.measure));
        let extreme = if self.measure.more_is_better() { "highest" } else { "lowest" };
        let ties = self.ranking()[1..].iter().take_while(|row| row.rank == best.rank).count();
        let claim = match (self.ranking().len(), ties) {
            (1, _) => format!("Under {name} the {title} is {value}"),
            (_, 0) if self.is_undercut(best) => {
                format!("{name} ranks first, with a {title} of {value}")
            }
            (_, 0) => format!("{name} has the {extreme} {title}, {value}"),
            (_, 1) => {
                let other = self.ranking()[1].name();
                format!("{name} ties for first with {other}; its {title} is {value}")
            }
            _ => format!("{name} ties for first with {ties} others; its {title} is {value}"),
        };
        match self.against_baseline(best) {
            Some(clause) => format!("{claim}: {clause}."),
            None => format!("{claim}."),
        }
    }

    /// What else a reader should know about the winner and the ranking.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let Some(best) = self.ranking().first() else { return Vec::new() };
        let pooling = self
            .share_of_pooling(best)
            .filter(|&share| share > 0.0 && !best.drops_jobs)
            .map(|share| {
                format!(
                    "{} wins {:.0}% of the cut in mean wait that pooling all cores gives.",
                    best.name(),
                    100.0 * share
                )
            });
        let under_terms = self.share_of_omniscient(best).filter(|&share| share > 0.0 && !best.drops_jobs).map(|share| {
            format!("Under these terms, it wins {:.0}% of the cut that seeing every queue at no cost gives.", 100.0 * share)
        });
        let sites = (best.sites.len() > 1).then(|| verdict::tally(&best.sites));
        let undone = best.mean(Measure::Undone);
        let undone = (undone > 0.0)
            .then(|| format!("Jobs that it leaves undone: {}.", spell(Measure::Undone, undone)));
        let demoted = match self.ranking().iter().filter(|row| row.demoted).count() {
            0 => None,
            1 => Some("1 combination ranks lower because it leaves more jobs undone.".into()),
            count => Some(format!(
                "{count} combinations rank lower because they leave more jobs undone."
            )),
        };
        let recorded = self.recorded_wait.map(|wait| {
            format!("The mean wait recorded in the log is {}.", output::duration(wait))
        });
        [
            ties(self.tied_jobs()),
            over_periods(self, best),
            pooling,
            under_terms,
            sites,
            extra_jobs(best),
            undone,
            demoted,
            recorded,
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Whether a row that completes fewer jobs has a better figure.
    fn is_undercut(&self, best: &Row) -> bool {
        self.ranking().iter().any(|row| row.badness(self.measure) < best.badness(self.measure))
    }

    fn against_baseline(&self, best: &Row) -> Option<String> {
        let baseline = self.baseline().filter(|baseline| baseline.entry != best.entry)?;
        let value = spell(self.measure, baseline.mean(self.measure));
        let other = match baseline.entry {
            Entry::ALONE if self.is_one_machine => format!("on the machine as given ({value})"),
            Entry::ALONE => format!("with each site alone ({value})"),
            _ if baseline.rank().is_none() => format!("with all cores pooled ({value})"),
            _ => format!("under {} ({value})", baseline.name()),
        };
        let difference = self.difference(best)?;
        let way = if difference.mean < 0.0 { "less" } else { "more" };
        Some(match self.relative_difference(best).map(|share| 100.0 * share.mean.abs()) {
            _ if (difference.low(), difference.high()) == (0.0, 0.0) => {
                format!("the same as {other}")
            }
            _ if difference.contains(0.0) => format!("no clear difference from that {other}"),
            Some(percent) if percent >= 100.0 * TENFOLD => {
                format!("{} as much as {other}", signed(percent / 100.0))
            }
            Some(99.9..100.0) => format!("over 99.9% {way} than {other}"),
            Some(percent @ (1.0..99.0 | 100.0..)) => {
                format!("{}% {way} than {other}", Cell::fixed(percent, 0))
            }
            Some(percent @ 0.05..) => format!("{}% {way} than {other}", Cell::fixed(percent, 1)),
            _ => format!("{way} than {other}"),
        })
    }
}

/// What a reader must know of a result on a log that has so many tied jobs.
pub(crate) fn ties(tied_jobs: u64) -> Option<String> {
    (tied_jobs > 0).then(|| {
        format!(
            "These figures are not exact: the order of the log's rows breaks {} between submissions. \
             `compare --shake 1s` gives their intervals.",
            plural(tied_jobs as usize, "tie")
        )
    })
}

fn over_periods(standings: &Standings, best: &Row) -> Option<String> {
    let over = best.over_periods.as_ref()?;
    let mut text = format!("It ranks first in {} of {}", over.won, plural(over.counted, "period"));
    let baseline = standings.baseline().filter(|baseline| baseline.entry != best.entry);
    if let Some(baseline) = baseline {
        text += &format!(", and beats {} in {}", standings.label(baseline), over.better);
    }
    if let Some(change) = baseline.and(over.change) {
        let title = periods::measure_for(standings.measure).title();
        text += &format!(". Period by period its {title} changes by {}", span(change.range));
    }
    Some(text + ".")
}

fn extra_jobs(best: &Row) -> Option<String> {
    let wait = output::duration(best.extra.wait_s?);
    let count = spell(Measure::Undone, best.extra.completed);
    Some(format!("Jobs that it runs and their home cannot: {count}, with a mean wait of {wait}."))
}

/// From this change on, a factor is easier to read than a percentage.
pub(super) const TENFOLD: f64 = 9.0;

/// A change as a percentage with its sign, or as a factor: `-89.6%`, `68×`.
pub(crate) fn signed(change: f64) -> String {
    let sign = if change > 0.0 { "+" } else { "" };
    match change {
        999.0.. => "over 1,000×".into(),
        TENFOLD.. => format!("{}×", Cell::fixed(1.0 + change, 0)),
        _ => format!("{sign}{}%", Cell::fixed(100.0 * change, 1)),
    }
}

/// `-99.0% to -81.2%`.
pub(crate) fn span([low, high]: [f64; 2]) -> String {
    format!("{} to {}", signed(low), signed(high))
}

pub(crate) fn spell(measure: Measure, value: f64) -> String {
    match value {
        _ if measure.is_in_seconds() => output::duration(value),
        _ if measure == Measure::Utilization => Cell::percent(value).to_string(),
        _ if measure == Measure::Undone && value.fract() != 0.0 => {
            Cell::fixed(value, 1).to_string()
        }
        _ if value.fract() == 0.0 || value >= 100.0 => Cell::fixed(value, 0).to_string(),
        _ => Cell::fixed(value, 2).to_string(),
    }
}

//! Picking one option among several.

use super::judging::{ENOUGH, Verdict, Weighed, Yardstick};
use super::replays::Replays;
use super::sample::Periods;
use super::weighing::doubt;
use crate::Error;
use crate::stats::jackknife_margin;

/// Scores that are further apart than this are no tie, however much the periods disagree.
pub(super) const WIDEST_TIE: f64 = 0.15;

/// Once the held-out periods have refuted so many picks, one more that they pass would be luck.
const MOST_REFUTED: usize = 3;

/// What was picked, by its place among the options.
pub(super) struct Pick {
    pub(super) choice: usize,
    /// The better options that are as good, but dearer or less simple.
    pub(super) ties: Vec<usize>,
}

/// Picks from the `rivals` on the choosing periods, and keeps the pick if all else confirms it. None if no option
/// is clearly better than today.
pub(super) fn choose(
    options: &mut [Weighed],
    mut rivals: Vec<usize>,
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Result<Option<Pick>, Error> {
    rivals.retain(|&index| {
        let own = &options[index];
        own.option.obstacles.is_empty() && yardstick.is_promising(&own.tested, &own.bill)
    });
    let mut refuted = 0;
    while refuted < MOST_REFUTED
        && let Some(best) = least_score(options, &rivals, yardstick)
    {
        let mut ties = rivals.clone();
        ties.retain(|&index| are_tied(&options[index], &options[best], yardstick));
        ties.sort_by(|&a, &b| {
            let [a, b] = [a, b].map(|index| {
                let own = &options[index];
                let money = (own.bill.share, own.bill.share.and(own.bill.yearly_cost));
                (money, own.option.kind.effort(), own.option.steps, score(own, yardstick))
            });
            a.partial_cmp(&b).unwrap_or(std::cmp::Ordering::Equal)
        });
        let choice = ties.remove(0);
        if options[choice].verdict == Verdict::Better {
            doubt(&mut options[choice], replays, yardstick)?;
        }
        match options[choice].verdict {
            Verdict::Better => {
                ties.retain(|&index| options[index].verdict == Verdict::Better);
                return Ok(Some(Pick { choice, ties }));
            }
            Verdict::Fragile => {}
            _ => refuted += 1,
        }
        rivals.retain(|&index| index != choice);
    }
    Ok(None)
}

fn score(weighed: &Weighed, yardstick: &Yardstick) -> f64 {
    yardstick.score(&weighed.tested, &weighed.bill, |period| Periods::Choosing.has(period))
}

/// The best of the `rivals` on the choosing periods, whether or not it is better than today.
pub(super) fn least_score(
    options: &[Weighed],
    rivals: &[usize],
    yardstick: &Yardstick,
) -> Option<usize> {
    let scored = rivals.iter().map(|&index| {
        let own = &options[index];
        let is_out = own.tested.drops_jobs() || !own.option.obstacles.is_empty();
        (is_out, score(own, yardstick), index)
    });
    scored.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|best| best.2)
}

/// Whether the best one's lead is too small to matter, or does not hold over the choosing periods. A wide lead over
/// all periods refutes a tie.
fn are_tied(own: &Weighed, best: &Weighed, yardstick: &Yardstick) -> bool {
    let seeds = own.tested.runs.len().min(best.tested.runs.len());
    let samples = [own, best].map(|each| (each.tested.first(seeds), each.bill));
    let lead = |left_out: Option<usize>| {
        let wanted = |period| Periods::Choosing.has(period) && Some(period) != left_out;
        let [own, best] =
            samples.each_ref().map(|(sample, bill)| yardstick.score(sample, bill, wanted));
        own - best
    };
    let periods = own.tested.by_period(own.tested.all_sites()).into_iter().enumerate();
    let periods =
        periods.filter(|&(period, pair)| Periods::Choosing.has(period) && pair.today_s > 0.0);
    let periods = Vec::from_iter(periods.map(|(period, _)| period));
    let margin = jackknife_margin(periods.len(), |index| lead(Some(periods[index])));
    let [own, best] =
        samples.each_ref().map(|(sample, bill)| yardstick.score(sample, bill, |_| true));
    lead(None) <= margin.unwrap_or(WIDEST_TIE).clamp(ENOUGH, WIDEST_TIE) && own - best <= WIDEST_TIE
}

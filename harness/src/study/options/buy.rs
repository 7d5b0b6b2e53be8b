//! Buying cores: as options along a curve, and as the measure of what sharing is worth.

use gridweave_core::Node;

use super::curves::{Aim, Buyer, Curves, Lot, Point, Purchase};
use super::{Candidate, Kind, at};
use crate::Error;
use crate::output::{count, in_a_row, plural};
use crate::scenario::Scenario;
use crate::study::replays::Replays;
use crate::study::sample::{Periods, Sample};

/// The search gives up when a site has bought this many times what it has.
pub(crate) const MOST_TIMES: u32 = 32;

/// The shares of each kind that every site tries, and that it tries of its two best kinds.
const FIRST_SHARE: f64 = 0.25;
const LADDER: [f64; 4] = [0.0625, 0.125, 0.5, 1.0];

/// The curve goes on while this share of the wait is left.
const LEFT: f64 = 0.1;

/// How often the search for equivalent cores narrows each site's count to a third.
const MOST_ROUNDS: usize = 6;

/// What more cores do at each site.
pub(in crate::study) struct Market<'s>(Curves<'s>);

impl<'s> Market<'s> {
    /// `today` is the sample of today itself.
    pub(in crate::study) fn survey(today: &Sample, replays: &Replays<'s>) -> Result<Self, Error> {
        let mut market = Self(Curves::new(replays.today, today));
        let (aim, curves) = (market.aim(), &mut market.0);
        let kinds = curves.buyers.iter().map(|buyer| buyer.kinds.len()).max().unwrap_or(0);
        curves.probe(
            &Vec::from_iter(0..kinds),
            |_, buyer, kind| buyer.lot(kind, FIRST_SHARE),
            replays,
        )?;
        let rounds = Vec::from_iter((0..2).flat_map(|rank| LADDER.map(|share| (rank, share))));
        let ranked = Vec::from_iter(curves.buyers.iter().map(|buyer| kinds_by_worth(buyer, aim)));
        curves.probe(
            &rounds,
            |place, buyer, (rank, share)| buyer.lot(*ranked[place].get(rank)?, share),
            replays,
        )?;
        let still_gains = |buyer: &Buyer<'_>, kind| {
            let mut own = Vec::from_iter(buyer.points.iter().filter(|own| own.lot.kind == kind));
            own.sort_by_key(|own| std::cmp::Reverse(own.lot.count));
            let waits_s = Vec::from_iter(own.into_iter().take(2).map(|own| aim.wait_s(own)));
            matches!(waits_s[..], [last, before] if last > LEFT * aim.wait_s(&buyer.points[0]) && last < (1.0 - LEFT) * before)
        };
        for times in doublings() {
            let wanted = |_, buyer: &Buyer<'_>, ()| {
                let kind = most_helpful(buyer, aim).lot.kind;
                buyer.lot(kind, times).filter(|_| still_gains(buyer, kind))
            };
            if !curves.probe(&[()], wanted, replays)? {
                break;
            }
        }
        Ok(market)
    }

    /// The worlds that a survey begins with, whatever they turn out to show.
    pub(in crate::study) fn first_probes(
        today: &'s Scenario,
        sample: &Sample,
    ) -> Result<Vec<Scenario>, Error> {
        let curves = Curves::new(today, sample);
        let kinds = curves.buyers.iter().map(|buyer| buyer.kinds.len()).max().unwrap_or(0);
        let ladder = LADDER.map(|share| (0, share)).into_iter().filter(|_| kinds == 1);
        let rounds = Vec::from_iter((0..kinds).map(|kind| (kind, FIRST_SHARE)).chain(ladder));
        let probes =
            curves.new_worlds(&rounds, |_, buyer, (kind, share)| buyer.lot(kind, share))?;
        Ok(probes.into_iter().map(|(scenario, _)| scenario).collect())
    }

    fn aim(&self) -> Aim {
        let prices = self.0.today.spec().costs.as_ref();
        let ratio = prices.and_then(|own| Some(own.gpu_year? / own.core_year?));
        Aim {
            periods: Periods::Choosing,
            gpu_in_cores: ratio.filter(|own| own.is_finite()).unwrap_or(0.0),
        }
    }

    /// Every point of one buyer's curves. Among several, the best purchases for a doubling budget.
    pub(in crate::study) fn options(&self) -> Result<Vec<Candidate>, Error> {
        let (curves, aim) = (&self.0, self.aim());
        let cost =
            |purchase: &Purchase| curves.points(purchase).map(|own| aim.cost(own)).sum::<f64>();
        let mut purchases = match &curves.buyers[..] {
            [only] => Vec::from_iter((1..only.points.len()).map(|place| vec![place])),
            _ => {
                let most = cost(&curves.within(f64::INFINITY, aim));
                (0..7).map(|halvings| curves.within(most / f64::from(1 << halvings), aim)).collect()
            }
        };
        purchases.retain(|purchase| cost(purchase) > 0.0);
        purchases.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        purchases.dedup();
        purchases.iter().map(|purchase| self.option(purchase)).collect()
    }

    fn option(&self, purchase: &Purchase) -> Result<Candidate, Error> {
        let curves = &self.0;
        let lots = Vec::from_iter(curves.points(purchase).map(|own| own.lot));
        let mut parts = Vec::from_iter(curves.buyers.iter().zip(curves.points(purchase)));
        parts.retain(|(_, point)| point.lot.count > 0);
        parts.sort_by_key(|(_, point)| std::cmp::Reverse(point.cores));
        let cores = parts.iter().map(|(_, point)| point.cores).sum::<u64>();
        let names = Vec::from_iter(parts.iter().map(|(buyer, _)| buyer.name));
        let (what, curve) = match parts[..] {
            [(buyer, point)] if curves.buyers.len() == 1 => {
                (goods(buyer, point), kind_name(buyer, point.lot))
            }
            [(buyer, point)] => (goods(buyer, point), "cores where they help most".into()),
            _ => (plural(cores as usize, "core"), "cores where they help most".into()),
        };
        let action = format!("Add {what}{}", at(&names, curves.today));
        let mut option =
            Candidate::new(Kind::Buy, format!("buy {what}"), action, curves.enlarged(&lots)?)?;
        option.curve = Some(curve);
        if let [(buyer, point)] = parts[..] {
            option.details.extend(buyer.models(point.lot).first().map(|_| {
                let gpus = (point.gpus > 0)
                    .then(|| format!(" and {}", plural(point.gpus as usize, "GPU")));
                format!("That is {}{}.", plural(cores as usize, "core"), gpus.unwrap_or_default())
            }));
        } else {
            let mut each = Vec::from_iter(
                parts
                    .iter()
                    .take(6)
                    .map(|(buyer, point)| format!("{} at {}", goods(buyer, point), buyer.name)),
            );
            each.extend(
                parts.get(6).map(|_| format!("the rest at {} more", count(parts.len() as u64 - 6))),
            );
            option.details.push(format!("They go where they help most: {}.", in_a_row(&each)));
        }
        Ok(option)
    }

    /// Few cores for each site with which going alone waits no longer than `target_s`. None if limits, holds or
    /// outages keep the waits above that.
    pub(in crate::study) fn equivalent(
        mut self,
        target_s: f64,
        replays: &Replays<'_>,
    ) -> Result<Option<Vec<u32>>, Error> {
        let (aim, curves) = (Aim { periods: Periods::All, gpu_in_cores: 0.0 }, &mut self.0);
        for times in doublings() {
            if curves.reaching(target_s, aim).is_none() {
                // Where no one kind is enough, their mix may be.
                curves.probe(
                    &[()],
                    |_, buyer, ()| buyer.lot(buyer.kinds.len() - 1, times),
                    replays,
                )?;
            }
        }
        for round in 0..MOST_ROUNDS {
            let Some(purchase) = curves.reaching(target_s, aim) else { return Ok(None) };
            let narrower = |place: usize, buyer: &Buyer<'_>, third: usize| {
                let lots = || buyer.points[1..].iter().map(|own| own.lot);
                let Lot { kind, count } = match purchase[place] {
                    // A site that buys nothing may do well with less than it has tried.
                    0 => lots().min_by_key(|lot| lot.count).filter(|_| round == 0)?,
                    point => buyer.points[point].lot,
                };
                let below = lots().filter(|lot| lot.kind == kind && lot.count < count);
                let gap = count - below.map(|lot| lot.count).max().unwrap_or(0);
                (gap > count / 50).then_some(Lot { kind, count: count - (gap * third).div_ceil(3) })
            };
            if !curves.probe(&[1, 2], narrower, replays)? {
                break;
            }
        }
        Ok(curves.reaching(target_s, aim).map(|purchase| {
            let mut extra = vec![0; curves.today.site_count()];
            for (buyer, point) in curves.buyers.iter().zip(curves.points(&purchase)) {
                extra[buyer.ids.clone()].fill((point.cores / buyer.ids.len() as u64) as u32);
            }
            extra
        }))
    }
}

fn doublings() -> impl Iterator<Item = f64> {
    (1..=MOST_TIMES.ilog2()).map(|power| f64::from(1 << power))
}

/// The kinds that help, from the one that saves the most for its cost. The first kind stands in if none does.
fn kinds_by_worth(buyer: &Buyer<'_>, aim: Aim) -> Vec<usize> {
    let today_s = aim.wait_s(&buyer.points[0]);
    let mut points = Vec::from_iter(
        buyer.points.iter().filter(|own| aim.wait_s(own) < (1.0 - LEFT / 2.0) * today_s),
    );
    let worth = |point: &Point| (today_s - aim.wait_s(point)) / aim.cost(point);
    points.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    if points.is_empty() { vec![0] } else { points.iter().map(|own| own.lot.kind).collect() }
}

fn most_helpful<'b>(buyer: &'b Buyer<'_>, aim: Aim) -> &'b Point {
    buyer.points.iter().fold(&buyer.points[0], |best, own| {
        if aim.wait_s(own) < aim.wait_s(best) { own } else { best }
    })
}

/// The model of a lot's nodes, unless it has cores or the site's mix.
fn model<'s>(buyer: &Buyer<'s>, lot: Lot) -> Option<&'s Node> {
    let is_mix = buyer.kinds.len() > 1 && lot.kind == buyer.kinds.len() - 1;
    buyer.kinds[lot.kind].first().filter(|_| !is_mix).map(|&place| &buyer.site.nodes()[place])
}

fn kind_name(buyer: &Buyer<'_>, lot: Lot) -> String {
    match model(buyer, lot) {
        Some(node) if buyer.kinds.len() > 1 => format!("nodes like {}", node.name),
        Some(node) if node.cores.0 > 1 => format!("nodes of {} cores", node.cores),
        _ if buyer.kinds.len() == 1 => "cores".into(),
        _ => "nodes in today's mix".into(),
    }
}

/// As in "16 cores" or "2 nodes like gpu01".
fn goods(buyer: &Buyer<'_>, point: &Point) -> String {
    let number = point.lot.count * buyer.ids.len();
    let name = kind_name(buyer, point.lot);
    let (noun, rest) = name.split_at(name.find(' ').unwrap_or(name.len()));
    plural(number, noun.trim_end_matches('s')) + rest
}

//! How each site's wait falls with more cores, and where a number of them helps most.
//!
//! Sites that go alone do not touch each other, so one run with every site enlarged gives a point of each curve.

use std::ops::Range;

use gridweave_core::{Node, Site};

use super::nodes;
use crate::Error;
use crate::input::OneOrMore;
use crate::scenario::Scenario;
use crate::scenario::spec::site_ranges;
use crate::study::replays::Replays;
use crate::study::sample::{Periods, Sample};

/// A step that saves less than this share of a site's wait is noise.
const LEAST_GAIN: f64 = 0.01;

/// A site, or a group that has nodes and so grows as one.
pub(super) struct Buyer<'s> {
    table: usize,
    pub(super) name: &'s str,
    pub(super) ids: Range<usize>,
    pub(super) site: &'s Site,
    /// The places of the nodes of each kind, and last their mix. A site that has only cores has one empty kind.
    pub(super) kinds: Vec<Vec<usize>>,
    /// The first is today.
    pub(super) points: Vec<Point>,
}

/// So many cores, or so many nodes of one kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Lot {
    pub(super) kind: usize,
    pub(super) count: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub(super) lot: Lot,
    pub(super) cores: u64,
    pub(super) gpus: u64,
    /// The buyer's part of the mean wait of all jobs: in all periods, and in the choosing ones.
    waits_s: [f64; 2],
}

/// For each buyer, the place of a point.
pub(super) type Purchase = Vec<usize>;

pub(super) struct Curves<'s> {
    pub(super) today: &'s Scenario,
    pub(super) buyers: Vec<Buyer<'s>>,
}

/// What a purchase is picked by.
#[derive(Debug, Clone, Copy)]
pub(super) struct Aim {
    pub(super) periods: Periods,
    /// How many cores cost as much as a GPU.
    pub(super) gpu_in_cores: f64,
}

impl Aim {
    pub(super) fn wait_s(self, point: &Point) -> f64 {
        point.waits_s[usize::from(self.periods == Periods::Choosing)]
    }

    pub(super) fn cost(self, point: &Point) -> f64 {
        point.cores as f64 + self.gpu_in_cores * point.gpus as f64
    }
}

impl<'s> Buyer<'s> {
    /// That share of what it has of a kind, rounded up.
    pub(super) fn lot(&self, kind: usize, share: f64) -> Option<Lot> {
        let had = match self.kinds.get(kind)?.len() {
            0 => self.site.cores.0 as usize,
            nodes => nodes,
        };
        Some(Lot { kind, count: (share * had as f64).ceil() as usize })
    }

    pub(super) fn models(&self, lot: Lot) -> Vec<&'s Node> {
        match &self.kinds[lot.kind][..] {
            [] => Vec::new(),
            places => nodes::like(self.site, places, lot.count),
        }
    }

    fn point(&self, lot: Lot, sample: &Sample) -> Point {
        let total = |of: fn(&Node) -> u32| {
            self.ids.len() as u64
                * self.models(lot).into_iter().map(|node| u64::from(of(node))).sum::<u64>()
        };
        Point {
            lot,
            cores: if self.site.nodes().is_empty() {
                lot.count as u64
            } else {
                total(|node| node.cores.0)
            },
            gpus: total(|node| node.gpus),
            waits_s: [Periods::All, Periods::Choosing]
                .map(|own| sample.over(self.ids.clone(), own).own_s),
        }
    }

    /// From today on, the points that save the most for each further core, each with what it saves for one.
    fn best_steps(&self, aim: Aim) -> Vec<(f64, usize)> {
        let (mut steps, mut from) = (Vec::new(), &self.points[0]);
        let least_s = LEAST_GAIN * aim.wait_s(from);
        loop {
            let further = self.points.iter().enumerate().filter(|(_, to)| {
                aim.cost(to) > aim.cost(from) && aim.wait_s(from) - aim.wait_s(to) > least_s
            });
            let slopes = further.map(|(place, to)| {
                ((aim.wait_s(from) - aim.wait_s(to)) / (aim.cost(to) - aim.cost(from)), place)
            });
            let Some(step) = slopes.max_by(|a, b| a.0.total_cmp(&b.0)) else { return steps };
            from = &self.points[step.1];
            steps.push(step);
        }
    }
}

impl<'s> Curves<'s> {
    /// The buyers are the sites that own their machines and have jobs that wait.
    pub(super) fn new(today: &'s Scenario, sample: &Sample) -> Self {
        let mut buyers = Vec::new();
        for (table, (own, _, ids)) in site_ranges(&today.spec().site).enumerate() {
            let first = &today.sites()[ids.start];
            let mut kinds = nodes::kinds(first);
            if kinds.len() != 1 {
                kinds.push((0..first.nodes().len()).collect());
            }
            let each = if first.nodes().is_empty() { 1 } else { ids.len() };
            for id in ids.step_by(each).filter(|_| first.elastic.is_none()) {
                let (site, kinds) = (&today.sites()[id], kinds.clone());
                let name = if each == 1 { &*site.name } else { &*own.name };
                let mut buyer =
                    Buyer { table, name, ids: id..id + each, site, kinds, points: Vec::new() };
                buyer.points.push(buyer.point(Lot::default(), sample));
                buyers.extend((buyer.points[0].waits_s[0] > 0.0).then_some(buyer));
            }
        }
        Self { today, buyers }
    }

    /// Today with a lot for each buyer.
    pub(super) fn enlarged(&self, lots: &[Lot]) -> Result<Scenario, Error> {
        let ranges = Vec::from_iter(site_ranges(&self.today.spec().site).map(|(.., ids)| ids));
        let mut sizes = Vec::from_iter(self.today.sites().iter().map(|site| site.cores.0));
        self.today.patched(|spec| {
            let mut resized = std::collections::BTreeSet::new();
            for (buyer, &lot) in self.buyers.iter().zip(lots).filter(|(_, lot)| lot.count > 0) {
                if buyer.site.nodes().is_empty() {
                    sizes[buyer.ids.start] += lot.count as u32;
                    resized.insert(buyer.table);
                } else {
                    nodes::add(&mut spec.site[buyer.table], buyer.site, &buyer.models(lot));
                }
            }
            for table in resized {
                spec.site[table].cores = OneOrMore::shortest(sizes[ranges[table].clone()].into());
                spec.site[table].comments.remove("cores");
            }
        })
    }

    /// Makes a run for each of the `rounds`, in which every buyer has the lot that `wanted` gives it. Returns
    /// whether any point is new.
    pub(super) fn probe<R: Copy>(
        &mut self,
        rounds: &[R],
        wanted: impl Fn(usize, &Buyer<'_>, R) -> Option<Lot>,
        replays: &Replays<'_>,
    ) -> Result<bool, Error> {
        let probes = self.new_worlds(rounds, wanted)?;
        let questions =
            probes.iter().map(|(scenario, _)| replays.ask_alone("more cores", scenario));
        let samples = replays.samples("trying more cores", &Vec::from_iter(questions))?;
        let mut is_new = false;
        for ((_, lots), sample) in probes.iter().zip(samples) {
            for (buyer, &lot) in self.buyers.iter_mut().zip(lots).filter(|(_, lot)| lot.count > 0) {
                if let Some(sample) =
                    sample.as_ref().filter(|_| buyer.points.iter().all(|own| own.lot != lot))
                {
                    buyer.points.push(buyer.point(lot, sample));
                    is_new = true;
                }
            }
        }
        Ok(is_new)
    }

    /// The worlds of those runs that have a lot which no buyer has tried, each with its lots.
    pub(super) fn new_worlds<R: Copy>(
        &self,
        rounds: &[R],
        wanted: impl Fn(usize, &Buyer<'_>, R) -> Option<Lot>,
    ) -> Result<Vec<(Scenario, Vec<Lot>)>, Error> {
        let mut probes = Vec::new();
        for &round in rounds {
            let lots = Vec::from_iter(self.buyers.iter().enumerate().map(|(place, buyer)| {
                let is_new =
                    |lot: &Lot| lot.count > 0 && buyer.points.iter().all(|own| own.lot != *lot);
                wanted(place, buyer, round).filter(is_new).unwrap_or_default()
            }));
            if lots.iter().any(|lot| lot.count > 0) && self.is_within_limits(&lots) {
                probes.push((self.enlarged(&lots)?, lots));
            }
        }
        Ok(probes)
    }

    fn is_within_limits(&self, lots: &[Lot]) -> bool {
        let mut cores: u64 = self.today.sites().iter().map(|site| u64::from(site.cores.0)).sum();
        for (buyer, lot) in self.buyers.iter().zip(lots) {
            let (nodes, members) = (buyer.site.nodes(), buyer.ids.len());
            if !nodes.is_empty()
                && (nodes.len() + lot.count) * members > gridweave_core::Cluster::MAX_NODES
            {
                return false;
            }
            let widest = nodes.iter().map(|node| node.cores.0).max().unwrap_or(1);
            cores += (lot.count * members) as u64 * u64::from(widest);
        }
        cores <= Site::MAX_CORES.0.into()
    }

    pub(super) fn points<'a>(&'a self, purchase: &'a Purchase) -> impl Iterator<Item = &'a Point> {
        self.buyers.iter().zip(purchase).map(|(buyer, &place)| &buyer.points[place])
    }

    /// Every buyer's best steps, from the one that saves the most for each core: the buyer, and the point.
    fn steps(&self, aim: Aim) -> Vec<(usize, usize)> {
        let each = self.buyers.iter().enumerate().flat_map(|(place, buyer)| {
            buyer.best_steps(aim).into_iter().map(move |(slope, point)| (slope, place, point))
        });
        let mut steps = Vec::from_iter(each);
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        steps.into_iter().map(|(_, buyer, point)| (buyer, point)).collect()
    }

    /// The best purchase that costs at most so many cores.
    pub(super) fn within(&self, mut budget: f64, aim: Aim) -> Purchase {
        let mut purchase = vec![0; self.buyers.len()];
        for (buyer, point) in self.steps(aim) {
            let [from, to] =
                [purchase[buyer], point].map(|own| aim.cost(&self.buyers[buyer].points[own]));
            if to - from <= budget {
                (purchase[buyer], budget) = (point, budget - (to - from));
            }
        }
        purchase
    }

    /// A cheap purchase with which the mean wait is at most `target_s`, if the known points have any.
    pub(super) fn reaching(&self, target_s: f64, aim: Aim) -> Option<Purchase> {
        let mut purchase = vec![0; self.buyers.len()];
        let mut slack_s = target_s - self.points(&purchase).map(|own| aim.wait_s(own)).sum::<f64>();
        let shortest = self.buyers.iter().enumerate().filter_map(|(place, buyer)| {
            let waits = buyer.points.iter().map(|own| aim.wait_s(own)).enumerate();
            Some((place, waits.min_by(|a, b| a.1.total_cmp(&b.1))?.0))
        });
        let mut take = |buyer: usize, point: usize, slack_s: &mut f64| {
            let [from, to] =
                [purchase[buyer], point].map(|own| aim.wait_s(&self.buyers[buyer].points[own]));
            (purchase[buyer], *slack_s) = (point, *slack_s + from - to);
            to
        };
        let (mut taken, rounding_s) = (Vec::new(), 1e-9 * (1.0 + target_s));
        for (buyer, point) in self.steps(aim).into_iter().chain(shortest) {
            if slack_s < -rounding_s {
                taken.push((buyer, take(buyer, point, &mut slack_s)));
            }
        }
        // The last step may be larger than it need be, and may have made others needless.
        let mut seen = std::collections::BTreeSet::new();
        for (buyer, wait_s) in taken.into_iter().rev().filter(|own| seen.insert(own.0)) {
            let points = self.buyers[buyer].points.iter().enumerate();
            let enough = points.filter(|(_, own)| aim.wait_s(own) <= wait_s + slack_s + rounding_s);
            let (point, _) = enough.min_by(|a, b| aim.cost(a.1).total_cmp(&aim.cost(b.1)))?;
            take(buyer, point, &mut slack_s);
        }
        (slack_s >= -rounding_s).then_some(purchase)
    }
}

//! What an option takes beyond today: cores, GPUs, rented hours, energy and money.

use gridweave_core::{Site, SiteMetrics};
use serde::Serialize;

use super::sample::{Sample, pairing};
use crate::runs::run::Run;
use crate::scenario::Scenario;
use crate::scenario::spec::site_ranges;

const YEAR_H: f64 = 365.25 * 24.0;

/// Yearly figures are for a year of work like the log's.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct Bill {
    /// None if a price is missing.
    pub(crate) yearly_cost: Option<f64>,
    pub(crate) cost_per_hour_saved: Option<f64>,
    /// In all, at the sites whose power is known.
    pub(crate) yearly_kwh: Option<f64>,
    /// Those that are bought, and the mean of those that are rented.
    pub(crate) extra_cores: f64,
    pub(crate) extra_gpus: i64,
    pub(crate) yearly_rented_core_h: f64,
    /// What it adds to today's machines, as a share of what they cost or else of their cores. None if it is free.
    #[serde(skip)]
    pub(crate) share: Option<f64>,
}

/// What some sites own and use in a year.
#[derive(Default)]
struct Holdings {
    cores: f64,
    gpus: f64,
    rented_core_h: f64,
    rent: f64,
    kwh: Option<f64>,
}

impl Holdings {
    /// The jobs of the `runs` were submitted over `span_h`.
    fn new(scenario: &Scenario, runs: &[Run], span_h: f64) -> Self {
        let (mut all, yearly) = (Self::default(), YEAR_H / span_h / runs.len() as f64);
        for (site, own) in scenario.sites().iter().zip(&runs[0].results.metrics.sites) {
            if site.elastic.is_none() {
                (all.cores, all.gpus) = (all.cores + f64::from(own.cores), all.gpus + gpus(site));
            }
        }
        for metrics in runs.iter().map(|run| &run.results.metrics) {
            for (site, own) in scenario.sites().iter().zip(&metrics.sites) {
                all.rented_core_h += yearly * own.rented_core_h.unwrap_or(0.0);
                all.rent += yearly * own.bill.unwrap_or(0.0);
                // A machine idles for the whole year, however soon a replay ends.
                let idling = idle_kw(site, own) * (span_h - metrics.makespan_s / 3600.0);
                if let Some(kwh) = own.energy_kwh {
                    *all.kwh.get_or_insert(0.0) += yearly * (kwh + idling);
                }
            }
        }
        all
    }
}

fn gpus(site: &Site) -> f64 {
    site.nodes().iter().map(|node| f64::from(node.gpus)).sum()
}

fn idle_kw(site: &Site, own: &SiteMetrics) -> f64 {
    let power = site.power.filter(|_| site.elastic.is_none()).unwrap_or_default();
    (power.idle * f64::from(own.cores) + power.gpu_idle * gpus(site)) / 1000.0
}

impl Bill {
    /// `sample` is of `option`. Its jobs were submitted over `span_s`, and `stated` is what its author says
    /// that it costs.
    pub(super) fn new(
        [today, option]: [&Scenario; 2],
        sample: &Sample,
        span_s: f64,
        stated: Option<f64>,
    ) -> Self {
        let span_h = span_s / 3600.0;
        let before = Holdings::new(today, &sample.today, span_h);
        let after = Holdings::new(option, &sample.runs, span_h);
        let (cores, gpus) = (after.cores - before.cores, after.gpus - before.gpus);
        let rented = after.rented_core_h - before.rented_core_h;
        let prices = today.spec().costs.clone().unwrap_or_default();
        let priced = |amount: f64, price: Option<f64>| match amount {
            0.0 => Some(0.0),
            _ => price.map(|price| amount * price),
        };
        let has_rates = site_ranges(&option.spec().site)
            .all(|(table, ..)| table.elastic.is_none() || table.price.is_some());
        let energy = after.kwh.zip(before.kwh).zip(prices.kwh);
        let parts = [
            priced(cores, prices.core_year),
            priced(gpus, prices.gpu_year),
            (has_rates || rented == 0.0).then_some(after.rent - before.rent),
            Some(energy.map_or(0.0, |((after, before), price)| (after - before) * price)),
        ];
        let worked_out: Option<f64> = parts.into_iter().sum();
        let yearly_cost =
            stated.or(worked_out.filter(|_| today.spec().costs.is_some() || rented != 0.0));

        let extra_cores = cores + rented / YEAR_H;
        let owning = priced(before.cores, prices.core_year)
            .map(|cores| cores + priced(before.gpus, prices.gpu_year).unwrap_or(0.0));
        let share = match yearly_cost.zip(owning.filter(|&owning| owning > 0.0)) {
            Some((cost, owning)) => cost / owning,
            None => extra_cores / before.cores.max(1.0),
        };
        let is_paid = stated.map_or(cores > 0.0 || gpus > 0.0 || rented > 0.0, |cost| cost > 0.0);
        let saved_h = sample.mean(|run| {
            let own = pairing(run);
            (own.today_s - own.own_s) * own.jobs as f64 / span_s * YEAR_H
        });
        Self {
            yearly_cost,
            cost_per_hour_saved: yearly_cost.filter(|_| saved_h > 0.0).map(|cost| cost / saved_h),
            yearly_kwh: after.kwh,
            extra_cores,
            extra_gpus: gpus as i64,
            yearly_rented_core_h: rented,
            share: is_paid.then_some(share.max(0.0)),
        }
    }
}

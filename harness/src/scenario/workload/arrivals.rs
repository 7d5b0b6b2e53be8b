//! When and where bursts of jobs begin.

use std::f64::consts::TAU;

use gridweave_core::{Site, SiteId};

use super::draw::Draw;
use crate::scenario::spec::Generator;

const PEAK_HOUR: f64 = 14.0;

/// One Poisson process for each home site, whose rate follows the site's local time.
///
/// They are drawn as a single process at the sum of their highest rates, which is then thinned. So
/// arrivals come in order of time, and their cost hardly depends on the number of sites.
#[derive(Debug, Clone)]
pub(super) struct Arrivals {
    homes: Vec<SiteId>,
    /// For each home, the mean jobs a second at it and at those before it.
    cumulative_rates: Vec<f64>,
    burst: f64,
    daily_swing: f64,
    weekend: f64,
}

impl Arrivals {
    /// `homes` must not be empty.
    pub(super) fn new(generator: &Generator, homes: Vec<SiteId>, sites: &[Site]) -> Self {
        let mut total = 0.0;
        let cumulative_rates = homes.iter().map(|home| {
            total += job_rate(generator, &sites[home.index()]);
            total
        });
        let Generator { burst, daily_swing, weekend, .. } = *generator;
        Self { cumulative_rates: cumulative_rates.collect(), homes, burst, daily_swing, weekend }
    }

    /// The mean jobs a second at all homes.
    pub(super) fn job_rate(&self) -> f64 {
        self.cumulative_rates[self.homes.len() - 1]
    }

    /// The first burst after `now`, in seconds, and its home.
    pub(super) fn next(
        &self,
        mut now: f64,
        load_factor: f64,
        sites: &[Site],
        draw: &mut Draw,
    ) -> (f64, SiteId) {
        let peak_over_mean = (1.0 + self.daily_swing) * 7.0 / (5.0 + 2.0 * self.weekend);
        let peak_rate = self.job_rate() * load_factor / self.burst * peak_over_mean;
        loop {
            now += draw.exponential() / peak_rate;
            let point = draw.uniform() * self.job_rate();
            let index = self.cumulative_rates.partition_point(|&rate| rate < point);
            let home = self.homes[index];
            if draw.chance(self.share_of_peak(now / 3600.0 + sites[home.index()].utc_offset)) {
                return (now, home);
            }
        }
    }

    /// `hour` is local, and counted from a Monday's midnight.
    fn share_of_peak(&self, hour: f64) -> f64 {
        let daily = 1.0 + self.daily_swing * libm::cos(TAU * (hour - PEAK_HOUR) / 24.0);
        let weekly = if hour.rem_euclid(168.0) >= 120.0 { self.weekend } else { 1.0 };
        weekly * daily / (1.0 + self.daily_swing)
    }
}

/// The jobs a second that give `site` the generator's load.
fn job_rate(generator: &Generator, site: &Site) -> f64 {
    let available = match site.availability.len() {
        0 => 1.0,
        hours => site.availability.iter().sum::<f64>() / hours as f64,
    };
    let capacity = f64::from(site.cores.0) * site.speed * available;
    let widths = generator.cores.iter().map(|&width| f64::from(width.min(site.cores.0)));
    let mean_width = widths.sum::<f64>() / generator.cores.len() as f64;
    generator.load * capacity / (mean_width * generator.runtime.as_secs_f64())
}

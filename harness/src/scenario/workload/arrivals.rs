//! When and where bursts of jobs begin.

use std::f64::consts::TAU;

use gridweave_core::{Site, SiteId};

use super::draw::Draw;
use crate::scenario::spec::{DrawnFor, Generator};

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

/// What a home's jobs are drawn for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Size {
    pub(super) cores: u32,
    pub(super) nodes: u32,
    pub(super) speed: f64,
}

impl Size {
    /// `place` gives the site's place among the generator's homes.
    pub(super) fn of(generator: &Generator, site: &Site, place: impl FnOnce() -> usize) -> Self {
        let Some(DrawnFor { cores, nodes, speed, .. }) = &generator.drawn_for else {
            return Self {
                cores: site.cores.0,
                nodes: site.nodes().len() as u32,
                speed: site.speed,
            };
        };
        let place = place();
        Self {
            cores: cores.cycled(place).get(),
            nodes: *nodes.cycled(place),
            speed: *speed.cycled(place),
        }
    }
}

impl Arrivals {
    /// `homes` must not be empty.
    pub(super) fn new(generator: &Generator, homes: Vec<SiteId>, sites: &[Site]) -> Self {
        let mut total = 0.0;
        let cumulative_rates = homes.iter().enumerate().map(|(index, home)| {
            let site = &sites[home.index()];
            total += job_rate(generator, site, Size::of(generator, site, || index));
            total
        });
        let Generator { burst, daily_swing, weekend, .. } = *generator;
        Self { cumulative_rates: cumulative_rates.collect(), homes, burst, daily_swing, weekend }
    }

    /// In order of id.
    pub(super) fn homes(&self) -> &[SiteId] {
        &self.homes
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
fn job_rate(generator: &Generator, site: &Site, size: Size) -> f64 {
    let available = match site.availability.len() {
        0 => 1.0,
        hours => site.availability.iter().sum::<f64>() / hours as f64,
    };
    let capacity = f64::from(size.cores) * size.speed * available;
    let widths = generator.cores.iter().map(|&width| f64::from(width.min(size.cores)));
    let mean_width = widths.sum::<f64>() / generator.cores.len() as f64;
    generator.load * capacity / (mean_width * generator.runtime.as_secs_f64())
}

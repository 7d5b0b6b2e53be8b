//! Terms of sharing for a blueprint, from a stream of their own.

use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::blueprint::Blueprint;
use crate::model::{Bytes, Choice, Cores, JobSpec, Request, Role, Site, SiteId, Span, Time};

const STREAM: u64 = 0x7465_726d_7321;

/// The lock that may be given seats.
const LICENSE: &str = "license";

const SCHEDULERS: [&str; 4] = ["local", "random", "least-wait", "work-stealing"];

impl Blueprint {
    /// Leaves a third of the worlds as they are. Each of the others has some kinds of term.
    pub(super) fn with_terms(mut self) -> Self {
        let last = self.jobs.iter().map(|job| job.submit + job.runtime).max().unwrap_or(Time::ZERO);
        let rng = Xoshiro256PlusPlus::seed_from_u64(self.seed ^ STREAM);
        let mut dice = Dice { rng, horizon: last - Time::ZERO };
        if dice.one_in(3) {
            return self;
        }
        for (odds, change) in SITE_TERMS {
            if dice.one_in(odds) {
                self.sites.iter_mut().for_each(|site| change(&mut dice, site));
            }
        }
        if dice.one_in(4) {
            for job in &mut self.jobs {
                request(job).movable = dice.pick(&[None, Some(true), Some(false)]);
            }
        }
        if dice.one_in(3) {
            self.add_data(&mut dice);
        }
        if dice.one_in(2) && self.policies.get(Role::Mutex).info().supports_seats {
            self.add_seats(&mut dice);
        }
        for job in &mut self.jobs {
            job.request.take_if(|request| **request == Request::default());
        }
        self
    }

    fn add_data(&mut self, dice: &mut Dice) {
        let bandwidth = Bytes(1 << 20);
        self.network.bandwidth = Some(bandwidth);
        if self.sites.len() > 1 && dice.one_in(2) {
            self.network.set_bandwidth(SiteId::new(0), SiteId::new(1), Bytes(bandwidth.0 / 4));
        }
        for job in &mut self.jobs {
            let seconds = job.runtime.as_secs_f64() * dice.pick(&[0.0, 0.01, 0.3, 2.0]);
            request(job).data = Bytes((seconds * bandwidth.0 as f64) as u64);
        }
    }

    fn add_seats(&mut self, dice: &mut Dice) {
        self.licenses.insert(LICENSE.into(), dice.pick(&[2, 2, 3, 5]));
        for job in &mut self.jobs {
            if let Some(seats) = dice.pick(&[None, None, Some(1), Some(1), Some(2), Some(3)]) {
                request(job).licenses.insert(LICENSE.into(), seats);
            }
        }
    }
}

fn request<'j>(job: &'j mut JobSpec<'_>) -> &'j mut Request {
    Arc::make_mut(job.request.get_or_insert_default())
}

/// One in how many worlds has a kind of term, and how each site then draws it.
type SiteTerm = (u32, fn(&mut Dice, &mut Site));

const SITE_TERMS: [SiteTerm; 7] = [
    (3, |dice, site| site.sharing.movable = dice.pick(&[0.0, 0.33, 0.8, 1.0])),
    (6, |dice, site| {
        site.sharing.pinned_users.extend(dice.one_in(2).then(|| "u1".to_owned()));
        site.sharing.pinned_above_cores = dice.pick(&[None, Some(Cores(2))]);
    }),
    (2, |dice, site| site.sharing.remote_slowdown = dice.pick(&[1.0, 1.1, 3.0])),
    (2, |dice, site| site.sharing.lend_at_most = dice.pick(&[0.0, 0.25, 0.5, 0.75, 1.0])),
    (2, |dice, site| {
        let share = dice.pick(&[None, Some(0.0), Some(0.02), Some(0.2)]);
        site.sharing.reclaim_after = share.map(|share| dice.horizon.mul_f64(share));
    }),
    (4, |dice, site| match dice.pick(&[0, 1, 2, 3, 4, 4]) {
        0 => site.member = false,
        1 => site.joins = Some(dice.time()),
        2 => site.leaves = Some(dice.time()),
        3 => {
            let joins = dice.time();
            (site.joins, site.leaves) = (Some(joins), Some(joins + (dice.time() - Time::ZERO)));
        }
        _ => {}
    }),
    (5, |dice, site| {
        site.set_own_policy(
            Role::Scheduler,
            dice.one_in(3).then(|| Choice::new(dice.pick(&SCHEDULERS))),
        )
    }),
];

struct Dice {
    rng: Xoshiro256PlusPlus,
    /// When the last job would end, if none waited.
    horizon: Span,
}

impl Dice {
    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.random_ratio(1, odds)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("there is a choice")
    }

    /// After zero.
    fn time(&mut self) -> Time {
        Time::from_micros(self.rng.random_range(1..=self.horizon.as_micros() + 1))
    }
}

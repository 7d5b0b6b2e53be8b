//! The most that one user was let run.

use gridweave_core::Limits;

use crate::output::duration;
use crate::study::recorded::{Ceiling, History, Ran, Usage};

/// The level that no user's running jobs or cores passed, if users waited there.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct UserLimits {
    jobs: Option<Ceiling>,
    cores: Option<Ceiling>,
    /// Whether some job is wider than the limit on cores.
    spares_one: bool,
}

impl UserLimits {
    /// None, each by itself, and both. Jobs take whole nodes of `step` cores.
    pub(super) fn candidates(history: &History<'_>, step: u32) -> Vec<Self> {
        let ceiling = |amount: &dyn Fn(&Ran<'_>) -> u64| {
            let claim = |ran: &Ran<'_>| ran.job.user().map(|user| (user.index(), amount(ran)));
            let usages = history.usages(|index| claim(&history.jobs[index]));
            Some(Ceiling::of(usages.iter().flat_map(Usage::pieces)))
                .filter(|own| own.pressed_s > 0.0)
        };
        let (jobs, cores) = (ceiling(&|_| 1), ceiling(&|ran| ran.cores_in_nodes_of(step)));
        let widest = history.jobs.iter().map(|ran| ran.cores_in_nodes_of(step)).max();
        let spares_one = cores.is_some_and(|most| widest > Some(most.level.into()));
        let pairs = [(None, None), (jobs, None), (None, cores), (jobs, cores)];
        pairs.into_iter().map(|(jobs, cores)| Self { jobs, cores, spares_one }).collect()
    }

    pub(super) fn count(self) -> usize {
        self.jobs.iter().chain(&self.cores).count()
    }

    pub(super) fn limits(self) -> Limits {
        let mut limits = Limits::default();
        [limits.jobs, limits.cores] = [self.jobs, self.cores].map(|own| Some(own?.level));
        limits.spares_one = self.spares_one && self.cores.is_some();
        limits
    }

    pub(super) fn evidence(self) -> String {
        let each = [(self.jobs, "running jobs"), (self.cores, "cores")].into_iter().filter_map(
            |(own, unit)| {
                let Ceiling { level, peak, pressed_s, .. } = own?;
                let often = if peak > level { "seldom" } else { "never" };
                Some(format!(
                    "users {often} passed {level} {unit}, and waited there for {}",
                    duration(pressed_s)
                ))
            },
        );
        Vec::from_iter(each).join("; ")
    }
}

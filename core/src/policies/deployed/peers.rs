//! The other sites, in the fixed order in which a site's configuration would list them.

use crate::{Context, Job, Placement, Scheduling, SiteId, Span, Time};

/// The context of any scheduler.
pub(super) type Cx<'a, M, T> = Context<'a, Scheduling, M, T>;

/// Every other site, beginning with the one after this.
pub(super) fn in_order<M, T>(cx: &Cx<M, T>) -> impl ExactSizeIterator<Item = SiteId> + use<M, T> {
    let (here, count) = (cx.here().index(), cx.roster().count());
    (1..count).map(move |step| SiteId::new((here + step) % count))
}

/// Keeps a job that fits here. Any other goes to the first site that takes it, as its user would
/// have submitted it there.
pub(super) fn here_or_first_that_fits<M, T>(cx: &Cx<M, T>, job: Job) -> Placement {
    if job.fits(cx.site()) {
        return Placement::Here;
    }
    let is_open =
        |site: &SiteId| cx.roster().fits(job, *site) && !cx.refused_by(job.id()).contains(site);
    in_order(cx).find(is_open).map_or(Placement::Here, Placement::Offer)
}

/// A timer that is due at the next whole multiple of its period, and is set only when there is work.
#[derive(Clone, Default)]
pub(super) struct Cycle {
    is_set: bool,
}

impl Cycle {
    pub(super) fn set<M, T>(&mut self, cx: &mut Cx<M, T>, period: Span, timer: T) {
        if !std::mem::replace(&mut self.is_set, true) {
            let period = period.max(Span::from_secs(1)).as_micros();
            let next = Time::from_micros((cx.now().as_micros() / period + 1) * period);
            cx.set_timer(next - cx.now(), timer);
        }
    }

    pub(super) fn has_rung(&mut self) {
        self.is_set = false;
    }
}

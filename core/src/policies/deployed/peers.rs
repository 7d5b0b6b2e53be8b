//! The other sites, in the fixed order in which a site's configuration would list them.

use crate::{Context, Job, Placement, Scheduling, SiteId, Span, Time};

/// The context of any scheduler.
pub(super) type Cx<'a, M, T> = Context<'a, Scheduling, M, T>;

/// Every other site, beginning with the one after this.
pub(super) fn in_order<M, T>(cx: &Cx<M, T>) -> impl ExactSizeIterator<Item = SiteId> + use<M, T> {
    let (here, count) = (cx.here().index(), cx.roster().count());
    (1..count).map(move |step| SiteId::new((here + step) % count))
}

/// Whether a job may run at another site. No deployed system moves a part of a heterogeneous job, or a job
/// that has a reservation at home.
pub(super) fn may_leave(job: Job) -> bool {
    job.is_movable() && job.request().heterogeneous.is_none() && job.request().reservation.is_none()
}

/// A number that the tasks of one array share.
pub(super) fn array_of<M, T>(cx: &Cx<M, T>, job: Job) -> Option<u64> {
    job.request().array.or_else(|| Some(cx.gate(job)?.throttle?.0))
}

/// Whether a job asks for no more than one node, and one node of a site has its cores.
pub(super) fn fits_one_node<M, T>(cx: &Cx<M, T>, job: Job, site: SiteId) -> bool {
    job.request().nodes.is_none_or(|nodes| nodes == 1)
        && job.cores() <= cx.roster().largest_node(site)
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

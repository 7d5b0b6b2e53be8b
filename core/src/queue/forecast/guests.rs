//! What a guest meets at a site, besides its load.

use super::load::Load;
use super::status::{GuestTerms, Status};
use crate::model::{Cores, SiteId, Span, Time};

/// The guests in a queue that has a cap on their cores. Only those that run fill it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lent {
    cap: Cores,
    /// Its microseconds are those from the clock's zero to the guests' expected ends.
    running: Load,
    pub(crate) queued: Load,
}

impl Lent {
    pub(crate) fn new(cap: Cores) -> Self {
        Self { cap, running: Load::default(), queued: Load::default() }
    }

    /// The cores that further guests may take.
    #[inline]
    pub(crate) fn room(&self) -> Cores {
        self.cap - Cores(self.running.units as u32)
    }

    pub(crate) fn start(&mut self, cores: Cores, end: Time) {
        assert!(cores <= self.room(), "guests passed the cap");
        self.running.add(Load::of(cores.0, end.as_micros()));
    }

    pub(crate) fn stop(&mut self, cores: Cores, end: Time) {
        self.running.remove(Load::of(cores.0, end.as_micros()));
    }

    /// How long until there is room for `cores`, if the guests' cores come free at an even pace.
    pub(crate) fn wait_for(&self, cores: Cores, now: Time) -> Span {
        let (lacking, busy) = (cores - self.room(), self.cap - self.room());
        let seconds = Status::even_pace_s(self.running.left_at(now).seconds(), busy, lacking);
        // Guests that have outlived their estimates still hold their cores.
        Span::from_secs_f64(seconds.max((lacking > Cores(0)).into()))
    }

    /// Narrows a site's status to the cores that guests may have. They wait for whichever takes longer:
    /// all cores over all the work, or the cores under the cap over the guests' work.
    pub(super) fn narrow(&self, site: Status) -> Status {
        let (cap, busy) = (self.cap.min(site.cores), site.cores - site.free);
        let share = |part: Cores, all: Cores| f64::from(part.0) / f64::from(all.0.max(1));
        // Of the site's busy cores, guests need only those that come free first.
        let needed = share(cap - site.free, busy);
        let lent_work = self.running.left_at(site.as_of).seconds();
        Status {
            cores: cap.max(Cores(1)),
            free: site.free.min(self.room()),
            running_work: lent_work.max(site.running_work * needed * needed),
            queued_work: self.queued.seconds().max(site.queued_work * share(cap, site.cores)),
            ..site
        }
    }
}

/// The guests that are not yet in a site's queue, since their input is on the way.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Inbound {
    /// The site, in a world that has terms of sharing.
    pub(crate) host: Option<SiteId>,
    pub(crate) guests: Load,
    /// The transfers on the busiest link into the site.
    pub(crate) transfers: u32,
}

impl Inbound {
    /// Counts them in a status: as running, as far as there are free cores, and else as queued.
    #[inline]
    pub(crate) fn count_in(&self, mut status: Status) -> Status {
        status.terms = GuestTerms::new(self.host, self.transfers);
        if self.guests.jobs > 0 {
            let cores = Cores(u32::try_from(self.guests.units).unwrap_or(u32::MAX));
            let (seated, work) = (cores.min(status.free), self.guests.seconds());
            let seated_work = work * f64::from(seated.0) / f64::from(cores.0);
            status.free -= seated;
            status.spare -= seated;
            status.running_work += seated_work;
            status.queued_cores += cores - seated;
            status.queued_work += work - seated_work;
        }
        status
    }
}

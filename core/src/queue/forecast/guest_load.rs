//! The part of a site's load that only other sites' jobs meet.

use std::num::NonZeroU32;

use crate::model::{Cores, Job, SiteId, Span};

/// It is kept small, since every status carries it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct GuestLoad {
    /// The site's index plus 2, or 1 in a world with no terms. An absent status is stored as zero.
    site: NonZeroU32,
    /// The cores under the cap that no guest has asked for; negative if guests wait for room.
    room: i32,
    /// The cores of the guests that are not yet in the queue.
    coming: Cores,
    /// The seconds until one more core under the cap comes free; infinite with no guest.
    pace_s: f32,
    /// The transfers on the busiest link into the site.
    transfers: u32,
}

impl GuestLoad {
    /// That of a site in a world with no terms.
    pub(crate) const NONE: Self = Self {
        site: NonZeroU32::MIN,
        room: i32::MAX,
        coming: Cores(0),
        pace_s: f32::INFINITY,
        transfers: 0,
    };

    /// `stay` is how long guests hold a core on average.
    pub(crate) fn new(
        site: SiteId,
        cap: Option<Cores>,
        (admitted, coming): (u64, u64),
        stay: Option<Span>,
        transfers: u32,
    ) -> Self {
        let narrow = |cores: u64| i32::try_from(cores).unwrap_or(i32::MAX);
        let pace = cap.zip(stay).map(|(cap, stay)| stay.as_secs_f64() / f64::from(cap.0.max(1)));
        Self {
            site: NonZeroU32::MIN.saturating_add(site.index() as u32 + 1),
            room: cap.map_or(i32::MAX, |cap| narrow(cap.0.into()) - narrow(admitted + coming)),
            coming: Cores(narrow(coming) as u32),
            pace_s: pace.map_or(f32::INFINITY, |pace| pace as f32),
            transfers,
        }
    }

    /// The site, if the terms of sharing apply to `job` there.
    #[inline]
    pub(crate) fn host_of(&self, job: Job<'_>) -> Option<SiteId> {
        let index = self.site.get().checked_sub(2)?;
        Some(SiteId::new(index as usize)).filter(|&site| site != job.home())
    }

    pub(crate) fn coming(&self) -> Cores {
        self.coming
    }

    /// How long a guest is expected to wait for room under the cap.
    pub(crate) fn wait_for_room(&self, job: Job<'_>) -> Span {
        match i64::from(job.cores().0) - i64::from(self.room) {
            _ if !job.is_movable() => Span::LIMIT,
            ..=0 => Span::ZERO,
            lacking => {
                let seconds = lacking as f64 * f64::from(self.pace_s);
                Span::from_secs_f64(seconds.clamp(1.0, Span::LIMIT.as_secs_f64()))
            }
        }
    }

    /// How long a job's input is expected to take, were it to share the busiest link all the way.
    #[inline]
    pub(crate) fn transfer_time(&self, job: Job<'_>) -> Span {
        self.host_of(job).map_or(Span::ZERO, |site| {
            (job.transfer_time(site) * (u64::from(self.transfers) + 1)).min(Span::LIMIT)
        })
    }

    /// Counts one more guest, which is expected to run that long.
    pub(crate) fn add(&mut self, job: Job<'_>, runtime: Span) {
        if self.pace_s.is_infinite() {
            self.pace_s = (runtime.as_secs_f64() / f64::from(self.room.max(1))) as f32;
        }
        self.room = self.room.saturating_sub_unsigned(job.cores().0);
        self.transfers += u32::from(!self.transfer_time(job).is_zero());
    }

    /// The same site with no guests, and all its `cores` to lend.
    pub(crate) fn idle(self, cores: Cores) -> Self {
        Self { site: self.site, room: cores.0 as i32, ..Self::NONE }
    }
}

//! The policy that gates whom a site deals with.

use std::any::Any;
use std::cell::Cell;

use crate::model::Report;
use crate::model::{Attempt, Job, Plays, SiteId, Time, roles};
use crate::placing::{Candidate, Reply};

/// Gates to whom a site offers jobs and whose jobs it admits, and learns from how they end.
///
/// Any number of filters stack on any scheduler, and each of them must agree. Each site has its own
/// instance, which sends no messages. Every method has a default.
///
/// ```
/// use gridweave_core::{Attempt, Ending, Filter, Job, SiteId, Time};
///
/// /// Never offers a job to a site that has failed one.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct Grudge {
///     #[serde(skip)]
///     failed: Vec<SiteId>,
/// }
///
/// impl Filter for Grudge {
///     fn offers_to(&self, _: Job, host: SiteId, _: Time) -> bool {
///         !self.failed.contains(&host)
///     }
///
///     fn on_outcome(&mut self, _: Job, attempt: &Attempt, _: Time) {
///         self.failed.extend((attempt.ending == Ending::Failed).then_some(attempt.site));
///     }
/// }
///
/// gridweave_core::register!(filter, "grudge", Grudge);
/// ```
#[allow(unused_variables)]
pub trait Filter: 'static {
    /// Whether this site may send `job`, or a copy of it, to `host`. If not, the host is struck from
    /// Discovery's answers, and an offer to it is [withheld](crate::Verdict::Withheld).
    fn offers_to(&self, job: Job<'_>, host: SiteId, now: Time) -> bool {
        true
    }

    /// Whether this site takes jobs whose home is `home`. If not, it answers that it is
    /// [not lending](crate::Verdict::NotLending).
    fn admits(&self, home: SiteId, now: Time) -> bool {
        true
    }

    /// A status or a bill has told this site another's list price of a core-hour.
    fn on_price(&mut self, site: SiteId, price: f64) {}

    /// A site answered, or failed to answer, an offer that this site made.
    fn on_reply(&mut self, job: Job<'_>, reply: &Reply, now: Time) {}

    /// A job, of this site or another, has started here.
    fn on_started(&mut self, job: Job<'_>, now: Time) {}

    /// A job, of this site or another, has stopped running here.
    fn on_hosted(&mut self, job: Job<'_>, attempt: &Attempt, now: Time) {}

    /// News of how a job of this site ended, here or elsewhere, has come home.
    fn on_outcome(&mut self, job: Job<'_>, attempt: &Attempt, now: Time) {}

    /// The run is over: adds this site's part of the filter's own metrics.
    fn report(&self, report: &mut Report) {}
}

impl<P: Filter> Plays<roles::filter> for P {
    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        Box::new(Vec::from_iter(instances.into_iter().map(|own| Box::new(own) as Box<dyn Filter>)))
    }
}

/// The filters of a run: each one's instances, one for each site.
#[derive(Default)]
pub(crate) struct Filters {
    stack: Vec<Vec<Box<dyn Filter>>>,
    /// The place of the one whose code runs, to blame for a panic.
    active: Cell<Option<usize>>,
}

impl Filters {
    pub(crate) fn add(&mut self, instances: Vec<Box<dyn Filter>>) {
        self.stack.push(instances);
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }

    pub(crate) fn active(&self) -> Option<usize> {
        self.active.get()
    }

    /// Whether all of a site's filters agree.
    #[inline]
    pub(super) fn agree(&self, site: SiteId, ask: impl Fn(&dyn Filter) -> bool) -> bool {
        self.stack.iter().enumerate().all(|(place, instances)| {
            self.active.set(Some(place));
            let agrees = ask(&*instances[site.index()]);
            self.active.set(None);
            agrees
        })
    }

    /// Whether a site's filters let it send `job` to `host`.
    #[inline]
    pub(crate) fn let_offer(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool {
        site == host || self.agree(site, |filter| filter.offers_to(job, host, now))
    }

    #[inline]
    pub(crate) fn tell(&mut self, site: SiteId, tell: impl Fn(&mut dyn Filter)) {
        for (place, instances) in self.stack.iter_mut().enumerate() {
            self.active.set(Some(place));
            tell(&mut *instances[site.index()]);
            self.active.set(None);
        }
    }

    /// Tells a site's filters the prices in the statuses that have reached it.
    pub(crate) fn tell_prices(&mut self, site: SiteId, candidates: &[Candidate]) {
        self.tell(site, |filter| {
            for Candidate { site, status, .. } in candidates {
                status.inspect(|status| filter.on_price(*site, status.price));
            }
        });
    }

    pub(crate) fn report(&self, report: &mut Report) {
        for (place, instances) in self.stack.iter().enumerate() {
            self.active.set(Some(place));
            instances.iter().for_each(|filter| filter.report(report));
            self.active.set(None);
        }
    }
}

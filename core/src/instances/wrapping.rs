//! A scheduler that leaves some of its decisions to another.

use std::any::Any;

use super::layer::{Layer, LinkInterest, Notice, Question, SchedulerLayer};
use crate::api::Report;
use crate::api::call::Call;
use crate::model::{JobId, SiteId};
use crate::placing::Placement;

/// Both hear every piece of news, the inner one first. The outer one is asked first for a decision.
pub(crate) struct Wrapping {
    pub(crate) outer: Box<dyn SchedulerLayer>,
    pub(crate) inner: Box<dyn SchedulerLayer>,
    /// That of the outer one.
    pub(crate) tag: u8,
}

impl Layer for Wrapping {
    fn notify(&mut self, mut call: Call<'_>, notice: Notice<'_>) {
        if notice.tag() != Some(self.tag) {
            self.inner.notify(call.again(), notice);
        }
        if notice.tag().is_none_or(|tag| tag == self.tag) {
            self.outer.notify(call, notice);
        }
    }

    fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
        self.inner.report(report, is_used);
        self.outer.report(report, is_used);
    }

    fn link_interest(&self, is_up: bool) -> LinkInterest {
        self.outer.link_interest(is_up).with(self.inner.link_interest(is_up))
    }

    fn adopt(&mut self, site: SiteId, other: &mut dyn Any) {
        let other = other.downcast_mut::<Self>().expect("a factory builds one type");
        self.outer.adopt(site, &mut *other.outer);
        self.inner.adopt(site, &mut *other.inner);
    }
}

impl SchedulerLayer for Wrapping {
    fn decide(
        &mut self,
        call: Call<'_>,
        job: JobId,
        question: Question<'_>,
        delegate: &mut dyn FnMut(Call<'_>) -> Placement,
    ) -> Placement {
        let mut was_asked = false;
        let placement = self.outer.decide(call, job, question, &mut |call| {
            was_asked = true;
            self.inner.decide(call, job, question, delegate)
        });
        if !was_asked {
            self.inner.drop_terms(job);
        }
        placement
    }

    fn admit(
        &mut self,
        call: Call<'_>,
        job: JobId,
        from: SiteId,
        delegate: &mut dyn FnMut(Call<'_>) -> bool,
    ) -> bool {
        self.outer.admit(call, job, from, &mut |call| self.inner.admit(call, job, from, delegate))
    }

    fn drop_terms(&mut self, job: JobId) {
        self.inner.drop_terms(job);
        self.outer.drop_terms(job);
    }
}

//! A scheduler that leaves some of its decisions to another.

use std::any::Any;

use super::layers::{News, Question, SchedulerLayer, Signal};
use crate::api::Report;
use crate::api::env::Env;
use crate::api::heed::Heed;
use crate::model::{Job, JobId, SiteId};
use crate::state::{Candidate, Placement, Reply};

/// Both hear every piece of news, the inner one first. The outer one is asked first for a decision.
pub(super) struct Wrapping {
    outer: Box<dyn SchedulerLayer>,
    inner: Box<dyn SchedulerLayer>,
    /// That of the outer one.
    tag: u8,
}

impl Wrapping {
    pub(super) fn new(
        mut outer: Box<dyn SchedulerLayer>,
        inner: Box<dyn SchedulerLayer>,
        tag: u8,
    ) -> Self {
        outer.set_tag(tag);
        Self { outer, inner, tag }
    }

    fn both(&mut self, mut call: impl FnMut(&mut dyn SchedulerLayer)) {
        call(&mut *self.inner);
        call(&mut *self.outer);
    }
}

impl SchedulerLayer for Wrapping {
    fn signal(&mut self, mut env: Env<'_>, signal: Signal) {
        match signal.tag() {
            Some(tag) if tag == self.tag => self.outer.signal(env, signal),
            Some(_) => self.inner.signal(env, signal),
            None => self.both(|layer| layer.signal(env.again(), signal)),
        }
    }

    fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
        self.inner.report(report, is_used);
        self.outer.report(report, is_used);
    }

    fn heed(&self, is_up: bool) -> Heed {
        self.outer.heed(is_up).with(self.inner.heed(is_up))
    }

    fn adopt(&mut self, site: SiteId, other: &mut dyn Any) {
        let other = other.downcast_mut::<Self>().expect("a factory builds one type");
        self.outer.adopt(site, &mut *other.outer);
        self.inner.adopt(site, &mut *other.inner);
    }

    fn decide(&mut self, mut env: Env<'_>, job: Job<'_>, question: Question<'_>) -> Placement {
        self.outer.take_delegation();
        let placement = self.outer.decide(env.again(), job, question);
        if self.outer.take_delegation() {
            return self.inner.decide(env, job, question);
        }
        self.inner.drop_terms(job.id());
        placement
    }

    fn admit(&mut self, mut env: Env<'_>, job: Job<'_>, from: SiteId) -> bool {
        self.outer.take_delegation();
        let admits = self.outer.admit(env.again(), job, from);
        if self.outer.take_delegation() { self.inner.admit(env, job, from) } else { admits }
    }

    fn drop_terms(&mut self, job: JobId) {
        self.both(|layer| layer.drop_terms(job));
    }

    fn on_accepted(&mut self, mut env: Env<'_>, job: Job<'_>, reply: &Reply) {
        self.both(|layer| layer.on_accepted(env.again(), job, reply));
    }

    fn on_started(&mut self, mut env: Env<'_>, job: Job<'_>) {
        self.both(|layer| layer.on_started(env.again(), job));
    }

    fn on_news(&mut self, mut env: Env<'_>, job: Job<'_>, news: News<'_>) {
        self.both(|layer| layer.on_news(env.again(), job, news));
    }

    fn on_change(&mut self, mut env: Env<'_>) {
        self.both(|layer| layer.on_change(env.again()));
    }

    fn on_peers(&mut self, mut env: Env<'_>, peers: &[Candidate]) {
        self.both(|layer| layer.on_peers(env.again(), peers));
    }
}

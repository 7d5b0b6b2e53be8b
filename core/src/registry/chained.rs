//! Discovery policies that are asked in turn.

use std::any::Any;

use super::layers::{DiscoveryLayer, News, Signal};
use crate::api::Report;
use crate::api::env::{Env, tag_of};
use crate::api::heed::Heed;
use crate::model::{Job, SiteId, Time};
use crate::state::{Directory, Query, Reply};

/// All hear every piece of news, and a query names the one that it is for. A site deals with a peer if
/// any of them would.
pub(super) struct Chained(Vec<Box<dyn DiscoveryLayer>>);

impl Chained {
    pub(super) fn new(mut links: Vec<Box<dyn DiscoveryLayer>>) -> Self {
        (0..).zip(&mut links).for_each(|(tag, link)| link.set_tag(tag));
        Self(links)
    }
}

impl DiscoveryLayer for Chained {
    fn signal(&mut self, mut env: Env<'_>, signal: Signal) {
        match signal.tag() {
            Some(tag) => self.0[usize::from(tag)].signal(env, signal),
            None => self.0.iter_mut().for_each(|link| link.signal(env.again(), signal)),
        }
    }

    fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
        self.0.iter().for_each(|link| link.report(report, is_used));
    }

    fn heed(&self, is_up: bool) -> Heed {
        self.0.iter().map(|link| link.heed(is_up)).fold(Heed::NoLink, Heed::with)
    }

    fn adopt(&mut self, _: SiteId, _: &mut dyn Any) {
        unreachable!("instances are exchanged before they are chained")
    }

    fn discover(&mut self, env: Env<'_>, query: Query) {
        self.0[usize::from(query.link)].discover(env, query);
    }

    fn lends_to(&self, site: SiteId, home: SiteId) -> bool {
        self.0.iter().any(|link| link.lends_to(site, home))
    }

    fn borrows_from(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool {
        self.0.iter().any(|link| link.borrows_from(site, job, host, now))
    }

    fn on_directory(&mut self, env: Env<'_>, slot: u32, directory: &Directory) {
        self.0[usize::from(tag_of(slot))].on_directory(env, slot, directory);
    }

    fn on_reply(&mut self, mut env: Env<'_>, job: Job<'_>, reply: &Reply) {
        self.0.iter_mut().for_each(|link| link.on_reply(env.again(), job, reply));
    }

    fn on_news(&mut self, mut env: Env<'_>, job: Job<'_>, news: News<'_>) {
        self.0.iter_mut().for_each(|link| link.on_news(env.again(), job, news));
    }

    fn on_change(&mut self, mut env: Env<'_>) {
        self.0.iter_mut().for_each(|link| link.on_change(env.again()));
    }
}

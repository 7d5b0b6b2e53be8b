//! Sites that run different schedulers.

use std::any::Any;

use super::layers::{News, Question, SchedulerLayer, Signal};
use crate::api::Report;
use crate::api::env::Env;
use crate::api::heed::Heed;
use crate::model::{Job, JobId, SiteId};
use crate::state::{Candidate, Placement, Reply};

/// One layer for each name of a scheduler. Each has an instance for every site, and only those of its
/// own sites are called. Sites that differ just in parameters are in one layer, and so share mail.
pub(super) struct Mixed {
    pub(super) layers: Vec<Box<dyn SchedulerLayer>>,
    /// The index of each site's layer.
    pub(super) camps: Vec<usize>,
}

impl Mixed {
    fn at(&mut self, site: SiteId) -> &mut dyn SchedulerLayer {
        &mut *self.layers[self.camps[site.index()]]
    }
}

impl SchedulerLayer for Mixed {
    fn signal(&mut self, env: Env<'_>, signal: Signal) {
        // To a scheduler, the link to a site that runs another is never up.
        if !matches!(signal, Signal::Link { peer, is_up: true } if env.state.links.are_strangers(env.site, peer))
        {
            self.at(env.site).signal(env, signal);
        }
    }

    fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
        for (camp, layer) in self.layers.iter().enumerate() {
            layer.report(report, &|site| is_used(site) && self.camps[site] == camp);
        }
    }

    fn heed(&self, is_up: bool) -> Heed {
        self.layers.iter().map(|layer| layer.heed(is_up)).fold(Heed::NoLink, Heed::with)
    }

    fn adopt(&mut self, site: SiteId, other: &mut dyn Any) {
        self.at(site).adopt(site, other);
    }

    fn decide(&mut self, env: Env<'_>, job: Job<'_>, question: Question<'_>) -> Placement {
        self.at(env.site).decide(env, job, question)
    }

    fn admit(&mut self, env: Env<'_>, job: Job<'_>, from: SiteId) -> bool {
        if env.state.links.are_strangers(env.site, from) {
            self.drop_terms(job.id());
        }
        self.at(env.site).admit(env, job, from)
    }

    fn drop_terms(&mut self, job: JobId) {
        self.layers.iter_mut().for_each(|layer| layer.drop_terms(job));
    }

    fn on_accepted(&mut self, env: Env<'_>, job: Job<'_>, reply: &Reply) {
        self.at(env.site).on_accepted(env, job, reply);
    }

    fn on_started(&mut self, env: Env<'_>, job: Job<'_>) {
        self.at(env.site).on_started(env, job);
    }

    fn on_news(&mut self, env: Env<'_>, job: Job<'_>, news: News<'_>) {
        if let News::Outcome(_) = news {
            self.drop_terms(job.id());
        }
        self.at(env.site).on_news(env, job, news);
    }

    fn on_change(&mut self, env: Env<'_>) {
        self.at(env.site).on_change(env);
    }

    fn on_peers(&mut self, env: Env<'_>, peers: &[Candidate]) {
        self.at(env.site).on_peers(env, peers);
    }
}

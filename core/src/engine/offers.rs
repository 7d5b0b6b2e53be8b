//! The hand-over of a job from one site to another.
//!
//! The job moves at the instant when the host accepts, and the reply only tells of it. An offer that
//! gets no answer is known not to have been accepted, so no job runs twice.

use super::agenda::EventKind;
use super::jobs::Stage;
use super::layers::Question;
use super::run::Engine;
use super::{Kernel, Lending};
use crate::{Job, JobId, Reply, Role, SiteId, Span, Verdict};

impl Kernel {
    pub(super) fn offer(&mut self, job: JobId, host: SiteId) {
        assert!(host.index() < self.sites.len(), "offered a job to {host:?}, which is no site");
        let live = &mut self.jobs[job];
        live.enter(Stage::Offered);
        let from = live.at;
        self.tell(job, from, |world| format!("offered to {}", world.site(host).name));
        if !self.links.seems_up(from, host) {
            return self.go_unanswered(job, from, host, Span::ZERO);
        }
        match self.transmit(Role::Scheduler, from, host) {
            Some(arrival) => self.agenda.add_soon(arrival, host, EventKind::Offer { job, from }),
            None => self.go_unanswered(job, from, host, self.answer_timeout),
        }
    }

    fn go_unanswered(&mut self, job: JobId, from: SiteId, host: SiteId, wait: Span) {
        let reply = Reply { site: host, verdict: Verdict::Unreachable, status: None };
        let slot = self.replies.insert(reply) as u32;
        self.agenda.add(self.now + wait, from, EventKind::Reply { job, slot });
    }

    fn reply(&mut self, job: JobId, host: SiteId, verdict: Verdict) -> EventKind {
        let status = Some(self.advertised_status(host));
        let slot = self.replies.insert(Reply { site: host, verdict, status }) as u32;
        EventKind::Reply { job, slot }
    }

    fn accept(&mut self, job: JobId, from: SiteId, host: SiteId) {
        self.sites[from.index()].waiting -= 1;
        self.sites[host.index()].waiting += 1;
        self.jobs[job].at = host;
        self.tell(job, host, |_| "accepted".into());
        self.enqueue(job);
        let reply = self.reply(job, host, Verdict::Accepted);
        self.send_reliably(host, from, reply);
    }

    fn refuse(&mut self, job: JobId, from: SiteId, host: SiteId, verdict: Verdict) {
        match self.transmit(Role::Scheduler, host, from) {
            Some(arrival) => {
                let reply = self.reply(job, host, verdict);
                self.agenda.add_soon(arrival, from, reply);
            }
            None => self.go_unanswered(job, from, host, self.answer_timeout),
        }
    }
}

impl<'a> Engine<'a> {
    pub(super) fn receive_offer(&mut self, job: Job<'a>, from: SiteId, host: SiteId) {
        if self.kernel.is_down(host) {
            return self.kernel.go_unanswered(job.id(), from, host, self.kernel.answer_timeout);
        }
        let verdict = if !job.fits(self.world.site(host)) {
            Verdict::Unfit
        } else if !self.lends(host, job.home()) {
            Verdict::NotLending
        } else if !self.scheduler(host, |layer, env| layer.admit(env, job, from)) {
            Verdict::Declined
        } else {
            return self.kernel.accept(job.id(), from, host);
        };
        self.kernel.refuse(job.id(), from, host, verdict);
    }

    fn lends(&mut self, host: SiteId, home: SiteId) -> bool {
        self.active = Some(Role::Discovery);
        let lends = self.layers.discovery.allows(self.world, host, home);
        self.active = None;
        lends
    }

    pub(super) fn receive_reply(&mut self, job: Job<'a>, site: SiteId, slot: u32) {
        let reply = self.kernel.replies.remove(slot as usize);
        self.watchdog.calls[Role::Scheduler as usize] += 1;
        self.discovery(site, |layer, env| layer.on_reply(env, job, &reply));
        let reason = match reply.verdict {
            Verdict::Accepted => {
                return self.scheduler(site, |layer, env| layer.on_accepted(env, job, &reply));
            }
            Verdict::Declined => "declined it",
            Verdict::NotLending => "does not lend to its home",
            Verdict::Unfit => "lacks the cores or the tags",
            Verdict::Unreachable => "could not be reached",
        };
        let kernel = &mut self.kernel;
        kernel.tell(job.id(), site, |world| {
            format!("refused: {} {reason}", world.site(reply.site).name)
        });
        let search = &mut kernel.jobs[job.id()].search;
        search.refused_by.push(reply.site);
        search.was_hindered = true;
        search.can_widen = kernel.uses_discovery;
        self.decide(job, site, Question::Refusal(&reply));
    }
}

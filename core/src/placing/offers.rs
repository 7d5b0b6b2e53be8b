//! The hand-over of a job from one site to another.
//!
//! The job moves at the instant when the host accepts, and the reply only tells of it. An offer that
//! gets no answer is known not to have been accepted, so no job runs twice.

use slab::Slab;

use crate::agenda::Event;
use crate::federation::Federation;
use crate::hosting::Hosts;
use crate::model::{Job, JobId, SiteId, Span};
use crate::queue::Status;

/// A site's answer to the offer of a job.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The site that the job was offered to.
    pub site: SiteId,
    /// What it said.
    pub verdict: Verdict,
    /// Its load just after it decided, as it advertises it. None if it was not reached.
    pub status: Option<Status>,
}

impl Reply {
    /// Whether the site took `job` and yet claims to have no job at all. Its loads cannot be believed.
    pub fn hides(&self, job: Job<'_>) -> bool {
        let is_idle = |status: Status| status.free == status.cores && status.queued_jobs == 0;
        // A guest that waits for its input is in no queue yet.
        self.verdict == Verdict::Accepted
            && self.status.is_some_and(is_idle)
            && job.transfer_time(self.site).is_zero()
    }
}

/// Whether a site took a job, and if not, why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The job is in its queue, or running.
    Accepted,
    /// Its scheduler said no.
    Declined,
    /// It is a free rider, or its discovery policy or a filter does not lend to the job's home.
    NotLending,
    /// It lacks the cores or the tags, or the terms of sharing keep the job from it.
    Unfit,
    /// No answer came.
    Unreachable,
    /// A filter of the job's own site forbade the offer, so it was never sent.
    Withheld,
}

/// The replies that are on their way.
#[derive(Debug, Default)]
pub(crate) struct Offers(Slab<Reply>);

impl Offers {
    pub(super) fn send(&mut self, fed: &mut Federation, job: JobId, host: SiteId) {
        let is_site = host.index() < fed.world.sites().len();
        assert!(is_site, "offered a job to {host:?}, which is no site");
        let from = fed.jobs[job].site();
        fed.jobs.offer(job);
        fed.tell(job, from, |world| format!("offered to {}", world.site(host).name));
        if !fed.links.seems_up(from, host) {
            return self.answer_after(fed, Span::ZERO, job, host, Verdict::Unreachable);
        }
        match fed.links.send_about((job, "offer"), [from, host], fed.now()) {
            Some(arrival) => fed.agenda.add_soon(arrival, host, Event::Offer { job }),
            None => self.time_out(fed, job, host),
        }
    }

    /// The job's own site knows the host's verdict, so the offer costs no message.
    pub(super) fn answer_at_once(
        &mut self,
        fed: &mut Federation,
        job: JobId,
        host: SiteId,
        verdict: Verdict,
    ) {
        fed.jobs.offer(job);
        self.answer_after(fed, Span::ZERO, job, host, verdict);
    }

    pub(crate) fn time_out(&mut self, fed: &mut Federation, job: JobId, host: SiteId) {
        self.answer_after(fed, fed.links.answer_timeout(), job, host, Verdict::Unreachable);
    }

    fn answer_after(
        &mut self,
        fed: &mut Federation,
        wait: Span,
        job: JobId,
        host: SiteId,
        verdict: Verdict,
    ) {
        let event = self.keep(job, Reply { site: host, verdict, status: None });
        fed.agenda.add(fed.now() + wait, fed.jobs[job].site(), event);
    }

    /// The host answers an offer, and takes the job if it accepts.
    pub(crate) fn answer(
        &mut self,
        fed: &mut Federation,
        hosts: &mut Hosts,
        job: JobId,
        host: SiteId,
        verdict: Verdict,
    ) {
        let from = fed.jobs[job].site();
        let mut reply = |fed: &mut Federation, hosts: &mut Hosts| {
            self.keep(
                job,
                Reply { site: host, verdict, status: Some(hosts.advertised_status(fed, host)) },
            )
        };
        if verdict == Verdict::Accepted {
            fed.jobs.hand_over(job, host);
            fed.tell(job, host, |_| "accepted".into());
            hosts.enqueue(fed, job);
            let event = reply(fed, hosts);
            return fed.links.send_reliably(
                (job, "acceptance"),
                [host, from],
                event,
                &mut fed.agenda,
            );
        }
        match fed.links.send_about(
            (job, format_args!("refusal ({verdict:?})")),
            [host, from],
            fed.now(),
        ) {
            Some(arrival) => {
                let event = reply(fed, hosts);
                fed.agenda.add_soon(arrival, from, event);
            }
            None => self.time_out(fed, job, host),
        }
    }

    fn keep(&mut self, job: JobId, reply: Reply) -> Event {
        Event::Reply { job, slot: self.0.insert(reply) as u32 }
    }

    pub(crate) fn take_reply(&mut self, slot: u32) -> Reply {
        self.0.remove(slot as usize)
    }

    /// Notes that a job's offer came to nothing.
    pub(crate) fn note_refusal(&self, fed: &mut Federation, job: JobId, reply: &Reply) {
        let reason = match reply.verdict {
            Verdict::Accepted => return,
            Verdict::Declined => "declined it",
            Verdict::NotLending => "does not lend to its home",
            Verdict::Unfit if fed.world.has_terms() => "lacks the cores, or the terms forbid it",
            Verdict::Unfit => "lacks the cores or the tags",
            Verdict::Unreachable => "could not be reached",
            Verdict::Withheld => "is ruled out by a filter",
        };
        fed.tell(job, fed.jobs[job].site(), |world| {
            format!("refused: {} {reason}", world.site(reply.site).name)
        });
        fed.jobs[job].add_refusal(reply.site);
    }
}

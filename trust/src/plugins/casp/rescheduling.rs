//! The rescheduling phase: INFORM offers waiting jobs to sites that could start them sooner.

use std::rc::Rc;

use gridweave_core::{Candidate, Job, JobId, SiteId, Span, Status, Time};
use rand::RngExt;

use super::choice::{self, Forecast, Offer};
use super::message::{Context, Message, Timer};
use super::site::{Casp, Rescheduling};
use crate::Trust;

/// The most jobs that one INFORM describes: the oldest in the queue that may move.
const JOBS_PER_INFORM: usize = 32;

/// How far into the queue they are looked for.
const DEPTH: usize = 512;

/// INFORMs are no closer than this part of the time that the queue has stood still.
const BACKOFF: u64 = 8;

/// After a job has moved, the next INFORM comes this many times sooner.
const HASTE: u64 = 10;

impl Casp {
    pub(super) fn on_queued(&mut self, cx: &mut Context<'_>) {
        self.rescheduling.last_movement = Some(cx.now());
        self.inform_within(cx, self.parameters.inform_every);
    }

    pub(super) fn on_moved(&mut self, cx: &mut Context<'_>) {
        self.counts.rescheduled += 1;
        self.rescheduling.last_movement = Some(cx.now());
        self.inform_within(cx, self.parameters.inform_every / HASTE);
    }

    /// A job that was refused is back in the queue, which is no reason to try sooner.
    pub(super) fn on_returned(&mut self, cx: &mut Context<'_>) {
        if self.rescheduling.due.is_none() {
            self.inform_within(cx, self.parameters.inform_every);
        }
    }

    fn inform_within(&mut self, cx: &mut Context<'_>, delay: Span) {
        let due = cx.now() + delay;
        if self.parameters.reschedule && self.rescheduling.due.is_none_or(|set| due < set) {
            self.rescheduling.due = Some(due);
            cx.set_timer(delay, Timer::Inform(due));
        }
    }

    /// The timer stops with the queue, so an idle site sets none.
    pub(super) fn on_inform_due(&mut self, cx: &mut Context<'_>, due: Time) {
        if self.rescheduling.due.take_if(|set| *set == due).is_none() || cx.queue().next().is_none()
        {
            return;
        }
        let still = self.rescheduling.last_movement.map_or(Span::ZERO, |then| cx.now() - then);
        self.inform_within(cx, self.parameters.inform_every.max(still / BACKOFF));
        cx.find_peers();
    }

    pub(super) fn inform(&mut self, cx: &mut Context<'_>, peers: &[Candidate]) {
        let jobs: Rc<[_]> = waiting_jobs(cx).into();
        if jobs.is_empty() {
            return;
        }
        let (roster, informed) = (cx.roster(), &mut self.rescheduling.informed);
        informed.clear();
        informed.extend(peers.iter().filter(|peer| !self.liars.contains(&peer.site)));
        let mut count = 0;
        while count < informed.len().min(self.parameters.fanout as usize) {
            let drawn = cx.rng().random_range(count as u32..informed.len() as u32) as usize;
            let peer = informed[drawn].site;
            if jobs.iter().any(|&(job, _)| roster.fits(cx.job(job), peer)) {
                cx.send_entries(peer, Message::Inform(Rc::clone(&jobs)), jobs.len());
                informed.swap(count, drawn);
                count += 1;
            } else {
                informed.swap_remove(drawn);
            }
        }
        informed.truncate(count);
        self.counts.informs += count as u64;
    }

    pub(super) fn on_inform(&self, cx: &mut Context<'_>, from: SiteId, jobs: &[(JobId, Forecast)]) {
        let status = cx.advertised_status();
        let would_gain = |&(job, there): &(JobId, Forecast)| {
            let job = cx.job(job);
            job.fits(cx.site())
                && Forecast::new(&status, job, cx.now()).beats(there)
                && (job.home() == cx.here() || cx.lends_to(job.home()))
        };
        if jobs.iter().any(would_gain) {
            cx.send(from, Message::Accept(status));
        }
    }

    /// The first ACCEPT waits for the others, so that the choice is not by latency.
    pub(super) fn on_accept(&mut self, cx: &mut Context<'_>, site: SiteId, status: Status) {
        let Rescheduling { informed, accepts, .. } = &mut self.rescheduling;
        let Some(peer) = informed.iter().find(|peer| peer.site == site) else { return };
        if accepts.is_empty() {
            let latencies = informed.iter().map(|peer| cx.roster().latency(cx.here(), peer.site));
            let slowest = latencies.max().unwrap_or(Span::ZERO);
            cx.set_timer(slowest * 2, Timer::Reassign);
        }
        accepts.retain(|earlier| earlier.site != site);
        accepts.push(Offer { site, trust: Trust::saturating(peer.weight), status });
    }

    pub(super) fn reassign(&mut self, cx: &mut Context<'_>) {
        let accepts = std::mem::take(&mut self.rescheduling.accepts);
        let (now, roster) = (cx.now(), cx.roster());
        let mut ahead = cx.status().without_queue();
        let mut offers = Vec::new();
        for job in head_of_queue(cx) {
            offers.clear();
            offers.extend(accepts.iter().filter(|offer| roster.fits(job, offer.site)));
            offers.iter_mut().for_each(|offer| self.promises.deduct(offer));
            let here = Forecast::new(&ahead, job, now);
            match choice::best(&offers, job, now, |there| there.beats(here)) {
                Some((index, there)) => {
                    let longest_wait = if there.wait.is_zero() { Span::ZERO } else { here.wait };
                    let placement = self.assign(cx, job, offers[index], longest_wait);
                    cx.place(job.id(), placement);
                }
                None => ahead.add(job, now),
            }
        }
    }
}

/// The jobs that an INFORM describes, and the pinned ones that stand before them.
fn head_of_queue<'a>(cx: &mut Context<'a>) -> Vec<Job<'a>> {
    let mut places = JOBS_PER_INFORM;
    let head = cx.queue().take(DEPTH).take_while(|job| {
        let has_place = places > 0;
        places -= usize::from(has_place && job.is_movable());
        has_place
    });
    head.collect()
}

/// The oldest jobs in this site's queue that may move, each with how it is expected to fare if it stays.
fn waiting_jobs(cx: &mut Context<'_>) -> Vec<(JobId, Forecast)> {
    let (now, mut ahead) = (cx.now(), cx.status().without_queue());
    let forecasts = head_of_queue(cx).into_iter().filter_map(|job| {
        let forecast = Forecast::new(&ahead, job, now);
        ahead.add(job, now);
        job.is_movable().then_some((job.id(), forecast))
    });
    forecasts.collect()
}

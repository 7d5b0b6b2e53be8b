//! The job submission phase: REQUEST, ACCEPT and ASSIGN (sections 2.5 and 3.4.1).

use gridweave_core::{Candidate, Job, Placement, Reply, Span, Time, Verdict};

use super::choice::{self, Forecast, Offer};
use super::message::Context;
use super::site::{Casp, Submission};
use crate::Trust;

/// After widening a search in vain, a site widens no other for this long unless a job's fate
/// hangs on it. In a full grid every search would otherwise be a wide one.
const WIDENING_PAUSE: Span = Span::from_mins(10);

impl Submission {
    pub(super) fn new(now: Time) -> Self {
        Self { asked_at: now, has_sent_requests: false, has_widened: false, offers: Vec::new() }
    }

    /// A site that lost its free cores to another job may still have the best queue.
    pub(super) fn note_refusal(&mut self, reply: &Reply) {
        self.offers.retain_mut(|offer| match reply.status {
            _ if offer.site != reply.site => true,
            Some(status) if reply.verdict == Verdict::Declined => {
                offer.status = status;
                true
            }
            _ => false,
        });
    }
}

impl Casp {
    /// Takes in what Discovery found, sending REQUESTs first if it did not.
    pub(super) fn gather(
        &mut self,
        cx: &mut Context<'_>,
        job: Job<'_>,
        candidates: &[Candidate],
    ) -> Placement {
        let now = cx.now();
        let mut submission =
            self.submissions.remove(&job.id()).unwrap_or_else(|| Submission::new(now));
        let is_fresh = |c: &Candidate| c.status.is_some_and(|s| s.as_of >= submission.asked_at);
        if !submission.has_sent_requests && !candidates.iter().all(is_fresh) {
            let mut asked = most_promising(candidates, job, now, self.parameters.fanout as usize);
            for candidate in asked.iter_mut().filter(|candidate| !is_fresh(candidate)) {
                candidate.status = None;
                self.counts.requests += 1;
            }
            submission.has_sent_requests = true;
            self.submissions.insert(job.id(), submission);
            return cx.probe(job.id(), &asked);
        }
        submission.offers.retain(|offer| candidates.iter().all(|new| new.site != offer.site));
        for &Candidate { site, weight, status, .. } in candidates {
            let Some(status) = status else { continue };
            self.counts.accepts += u64::from(status.starts_now(job, now));
            submission.offers.push(Offer { site, trust: Trust::saturating(weight), status });
        }
        self.decide(cx, job, submission)
    }

    /// Assigns the job by the offers in hand, or looks for more.
    pub(super) fn decide(
        &mut self,
        cx: &mut Context<'_>,
        job: Job<'_>,
        mut submission: Submission,
    ) -> Placement {
        let (now, strict) = (cx.now(), self.parameters.strict);
        let at_home = match self.parameters.run_at_home && job.fits(cx.site()) {
            true => Forecast::new(&cx.status(), job, now),
            false => Forecast::NOWHERE,
        };
        if at_home.wait.is_zero() {
            return Placement::Here;
        }
        if job.fits(cx.site()) {
            submission.offers.retain(|offer| !self.liars.contains(&offer.site));
        }
        for offer in &mut submission.offers {
            self.promises.deduct(offer);
        }
        let best = choice::best(&submission.offers, job, now, |there| match strict {
            true => there.wait.is_zero(),
            false => there.beats(at_home) || !job.fits(cx.site()),
        });

        if best.is_some_and(|(_, there)| there.wait.is_zero()) {
            if submission.has_widened {
                self.next_widening = now;
            }
        } else if cx.can_widen(job.id()) {
            let is_at_stake = strict || best.is_none() && !job.fits(cx.site());
            if is_at_stake || submission.has_widened || now >= self.next_widening {
                self.next_widening = now + WIDENING_PAUSE;
                let offers = submission.offers;
                let wider = Submission { has_widened: true, offers, ..Submission::new(now) };
                self.submissions.insert(job.id(), wider);
                return Placement::Discover;
            }
        }

        let Some((index, there)) = best else {
            return if strict { Placement::Reject } else { Placement::Here };
        };
        let winner = submission.offers[index];
        self.submissions.insert(job.id(), submission);
        let longest_wait = if there.wait.is_zero() { Span::ZERO } else { at_home.wait };
        self.assign(cx, job, winner, longest_wait)
    }
}

/// Up to `limit` candidates, by what was last heard of their load and by their weight.
fn most_promising(
    candidates: &[Candidate],
    job: Job<'_>,
    now: Time,
    limit: usize,
) -> Vec<Candidate> {
    // Sites that see one directory must not all ask the same few, so each job starts elsewhere.
    let (before, after) = candidates.split_at(job.id().index() % candidates.len().max(1));
    let mut best: Vec<((Span, f64), &Candidate)> = Vec::new();
    for candidate in after.iter().chain(before) {
        let wait = candidate.status.map_or(Span::ZERO, |status| status.expected_wait(job, now));
        let key = (wait, -candidate.weight);
        if best.len() == limit {
            if best.last().is_some_and(|(worst, _)| *worst <= key) {
                continue;
            }
            best.pop();
        }
        best.insert(best.partition_point(|(other, _)| *other <= key), (key, candidate));
    }
    best.into_iter().map(|(_, candidate)| *candidate).collect()
}

//! Asking other sites for their load.

use slab::Slab;

use super::query::Candidate;
use super::searches::Searches;
use crate::agenda::Event;
use crate::federation::Federation;
use crate::hosting::Hosts;
use crate::model::{JobId, SiteId, Time};
use crate::queue::Status;

/// The rounds of probes that are under way.
#[derive(Debug, Default)]
pub(crate) struct Probes(Slab<Round>);

/// All the probes of a round are answered at the instant when the last arrives.
#[derive(Debug)]
struct Round {
    job: JobId,
    ticket: u32,
    candidates: Vec<Candidate>,
    /// The asker waits at least until then.
    until: Time,
}

impl Probes {
    /// Probes the candidates that have no status. `reached` is an empty list.
    pub(super) fn send(
        &mut self,
        fed: &mut Federation,
        job: JobId,
        candidates: &[Candidate],
        mut reached: Vec<Candidate>,
    ) {
        let (site, ticket, now) = (fed.jobs[job].site(), fed.jobs.hold(job), fed.now());
        let (mut arrival, mut until) = (now, now);
        for &candidate in candidates {
            if candidate.status.is_none() {
                let Some(time) = fed.links.send_about((job, "probe"), [site, candidate.site], now)
                else {
                    until = now + fed.links.answer_timeout();
                    fed.jobs[job].search().was_hindered = true;
                    continue;
                };
                arrival = arrival.max(time);
            }
            reached.push(candidate);
        }
        let slot = self.0.insert(Round { job, ticket, candidates: reached, until }) as u32;
        fed.agenda.add_soon(arrival, site, Event::ProbesArrive { slot });
    }

    pub(crate) fn answer(&mut self, fed: &mut Federation, hosts: &Hosts, asker: SiteId, slot: u32) {
        let (round, now) = (&mut self.0[slot as usize], fed.now());
        let mut until = round.until.max(now);
        for Candidate { site, status, .. } in
            round.candidates.iter_mut().filter(|c| c.status.is_none())
        {
            let is_up = !fed.sites.is_down(*site);
            let arrival = is_up
                .then(|| fed.links.send_about((round.job, "status"), [*site, asker], now))
                .flatten();
            *status = arrival.map(|_| status_for(fed, hosts, *site, round.job));
            until = until.max(arrival.unwrap_or(now + fed.links.answer_timeout()));
        }
        if fed.links.are_all_up() {
            fed.agenda.add_soon(until, asker, Event::ProbesReturn { slot });
        } else {
            fed.agenda.add(until, asker, Event::ProbesReturn { slot });
        }
    }

    pub(crate) fn finish(&mut self, fed: &mut Federation, searches: &mut Searches, slot: u32) {
        let Round { job, ticket, mut candidates, .. } = self.0.remove(slot as usize);
        if !fed.jobs.is_current(job, ticket) {
            return searches.recycle(candidates);
        }
        let asked = candidates.len();
        candidates.retain(|candidate| candidate.status.is_some());
        fed.jobs[job].search().was_hindered |= candidates.len() < asked;
        searches.present(fed, job, "probes found", candidates);
    }
}

/// A site's answer about a job. Its usual status serves, if that speaks for the job.
fn status_for(fed: &mut Federation, hosts: &Hosts, site: SiteId, id: JobId) -> Status {
    let (job, host) = (fed.world.job(id), fed.world.site(site));
    if host.cluster.is_some() && job.fits(host) && !fed.sites.queue(site).treats_as_any_guest(job) {
        hosts.status_for(fed, site, id)
    } else {
        hosts.advertised_status(fed, site)
    }
}

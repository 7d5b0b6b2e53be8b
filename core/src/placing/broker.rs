//! Carrying out a scheduler's decision.

use super::offers::{Offers, Verdict};
use super::placement::Placement;
use super::probes::Probes;
use super::query::Candidate;
use super::searches::Searches;
use crate::federation::Federation;
use crate::guests::{Note, Says};
use crate::hosting::{Hosts, PARTED};
use crate::jobs::Stage;
use crate::model::{JobId, SiteId, Span};

/// The most offers, searches and probes in a row for one job.
const MOVE_LIMIT: u16 = 64;

/// How often a job that does not fit is put off, for a minute and then twice as long each time.
const RETRY_LIMIT: u8 = 12;

/// The three ways to look for a site, and the choice among them.
#[derive(Debug)]
pub(crate) struct Broker {
    pub(crate) searches: Searches,
    pub(crate) probes: Probes,
    pub(crate) offers: Offers,
}

impl Broker {
    pub(crate) fn new(searches: Searches) -> Self {
        Self { searches, probes: Probes::default(), offers: Offers::default() }
    }

    /// Carries out a placement of a job that is in hand. An offer that the site's filters do not `allow`
    /// is refused at once, but a queued job then stays as it is, and this gives false.
    #[inline]
    pub(crate) fn place(
        &mut self,
        fed: &mut Federation,
        hosts: &mut Hosts,
        job: JobId,
        placement: Placement,
        allow: impl FnOnce(SiteId) -> bool,
    ) -> bool {
        let (site, is_queued) = (fed.jobs[job].site(), fed.jobs[job].stage() == Stage::Queued);
        let is_withheld = matches!(placement, Placement::Offer(host) if !allow(host));
        let placement =
            if placement == Placement::Offer(site) { Placement::Here } else { placement };
        if is_queued && (is_withheld || placement == Placement::Here) {
            return !is_withheld;
        }
        self.withdraw(fed, hosts, job);
        match placement {
            Placement::Here => self.keep(fed, hosts, job),
            Placement::Offer(_) | Placement::Discover if !may_move(fed, job) => {
                self.keep(fed, hosts, job)
            }
            Placement::Offer(host) if is_withheld => {
                self.offers.answer_at_once(fed, job, host, Verdict::Withheld)
            }
            Placement::Offer(host) => self.offers.send(fed, job, host),
            Placement::Discover => self.searches.ask_for_job(fed, job),
            Placement::Later(delay) => fed.jobs.put_off(job, delay, &mut fed.agenda),
            Placement::Hold => {
                fed.jobs.hold(job);
                fed.tell(job, site, |_| "held by the scheduler".into());
            }
            Placement::Reject => fed.jobs.reject(job, "the scheduler gave it up", &mut fed.agenda),
        }
        true
    }

    pub(crate) fn probe(
        &mut self,
        fed: &mut Federation,
        hosts: &mut Hosts,
        job: JobId,
        candidates: &[Candidate],
    ) {
        self.withdraw(fed, hosts, job);
        if may_move(fed, job) {
            self.probes.send(fed, job, candidates, self.searches.new_list());
        } else {
            self.keep(fed, hosts, job);
        }
    }

    #[inline(always)]
    fn withdraw(&self, fed: &mut Federation, hosts: &mut Hosts, job: JobId) {
        if hosts.withdraw(fed, job) {
            self.searches.begin_afresh(fed, job);
        }
    }

    /// Queues a job where it is. One that does not fit there is searched for, put off or rejected.
    #[inline]
    fn keep(&mut self, fed: &mut Federation, hosts: &mut Hosts, id: JobId) {
        let (live, job) = (&fed.jobs[id], fed.world.job(id));
        let site = live.site();
        if !fed.world.are_partners(job.home(), site, fed.now()) {
            fed.send_home(id, PARTED);
        } else if live.fits_at_home() && site == job.home() || job.fits(fed.world.site(site)) {
            hosts.enqueue(fed, id);
        } else if live.can_widen() && may_move(fed, id) {
            self.searches.ask_for_job(fed, id);
        } else {
            let may_be_cut_off = self.searches.has_discovery() && !fed.links.are_all_up();
            let live = &mut fed.jobs[id];
            match (live.search().was_hindered || may_be_cut_off).then(|| live.count_retry()) {
                Some(retries @ ..RETRY_LIMIT) => {
                    fed.jobs.put_off(id, Span::from_mins(1 << retries), &mut fed.agenda)
                }
                _ => fed.jobs.reject(
                    id,
                    "it does not fit here, and no site that it fits took it",
                    &mut fed.agenda,
                ),
            }
        }
    }

    /// Has a job that is in its home's hands wait there, if it fits, and as a copy at each of `sites`.
    pub(crate) fn replicate(
        &mut self,
        fed: &mut Federation,
        hosts: &mut Hosts,
        id: JobId,
        sites: impl Iterator<Item = SiteId>,
    ) {
        if !hosts.copies().0.has_round(id) {
            let job = fed.world.job(id);
            if !job.fits(fed.world.site(job.home())) {
                fed.jobs.hold(id);
            } else if fed.jobs[id].stage() != Stage::Queued {
                hosts.enqueue(fed, id);
            }
        }
        if hosts.copies().0.replicate(fed, id, sites) {
            self.keep(fed, hosts, id);
        }
    }

    /// A message about a copy reaches `site`. If it asks the site to queue one, that has been admitted.
    pub(crate) fn receive_note(
        &mut self,
        fed: &mut Federation,
        hosts: &mut Hosts,
        site: SiteId,
        note: Note,
    ) {
        let ((copies, admission), job) = (hosts.copies(), note.job);
        match note.says {
            Says::Queue => copies.accept(fed, admission, site, note),
            Says::Refused if copies.strike_off(fed, note) => self.keep(fed, hosts, job),
            Says::Ready if copies.choose(fed, site, note) => {
                self.withdraw(fed, hosts, job);
                fed.tell(job, site, |world| {
                    format!("its start is granted to {}", world.site(note.from).name)
                });
                hosts.copies().0.answer(fed, site, note, Says::Granted);
                self.offers.answer_at_once(fed, job, note.from, Verdict::Accepted);
            }
            Says::Refused | Says::Ready => {}
            Says::Granted => {
                if !hosts.take_over(fed, site, job) {
                    self.keep(fed, hosts, job);
                }
            }
            Says::Revoked => copies.discard(fed, admission, site, job),
        }
    }
}

/// Counts one more move of the job, unless it has made too many.
fn may_move(fed: &mut Federation, job: JobId) -> bool {
    let search = fed.jobs[job].search();
    search.moves = search.moves.saturating_add(1);
    search.moves <= MOVE_LIMIT
}

//! Queries to Discovery, and their answers.

use crate::model::{JobId, SiteId, Span, Time, World};
use crate::state::jobs::Stage;
use crate::state::steps::Step;
use crate::state::{Candidate, Query, State, story};

pub(crate) fn search(state: &mut State, job: JobId) {
    let live = &mut state.jobs[job];
    let (site, ticket, round) = (live.at, live.enter(Stage::Searching), live.search.round.into());
    live.search.round = live.search.round.saturating_add(1);
    state.steps.push_back(Step::Ask(Query {
        job: Some(job),
        site,
        ticket,
        round,
        wants_busy: false,
        link: 0,
    }));
}

#[inline]
pub(crate) fn answer(
    state: &mut State,
    world: &World,
    site: SiteId,
    query: Query,
    candidates: impl IntoIterator<Item = Candidate>,
    can_widen: bool,
) {
    assert!(query.site == site, "answered the query of another site");
    if !state.searches.is_open(query, &state.jobs) {
        return;
    }
    let mut list = state.searches.new_list();
    let job = query.job.map(|job| world.job(job));
    let refusers = query.job.map_or(&[][..], |job| state.jobs.refusers(job));
    let mut was_hindered = false;
    let home = job.map_or(site, |job| job.home());
    candidates.into_iter().for_each(|candidate| {
        let peer = candidate.site;
        let Some(host) = world.sites().get(peer.index()) else {
            panic!("proposed {peer:?}, which is no site of the world");
        };
        let may_host =
            job.is_none_or(|job| job.fits(host)) && world.are_partners(home, peer, state.now);
        if peer != site && may_host && !refusers.contains(&peer) {
            if state.links.seems_up(site, peer) {
                list.push(candidate)
            } else {
                was_hindered = true
            }
        }
    });
    close(state, query, list, can_widen, was_hindered);
}

fn close(
    state: &mut State,
    query: Query,
    list: Vec<Candidate>,
    can_widen: bool,
    was_hindered: bool,
) {
    if list.is_empty() && query.link + 1 < state.searches.links {
        state.searches.recycle(list);
        return pass_on(state, query, was_hindered);
    }
    let Query { job, site, .. } = query;
    let Some(job) = job else {
        state.searches.close_query_for_peers(site);
        return state.steps.push_back(Step::Peers { site, list: state.searches.keep_list(list) });
    };
    let search = &mut state.jobs[job].search;
    search.can_widen = can_widen;
    search.was_hindered |= was_hindered;
    present(state, job, "discovery found", list);
}

/// Asks the next discovery policy of the chain.
#[cold]
fn pass_on(state: &mut State, query: Query, was_hindered: bool) {
    let ticket = match query.job {
        Some(job) => {
            state.tell(job, query.site, |_| {
                "discovery found no site, so the next policy is asked".into()
            });
            state.jobs[job].search.was_hindered |= was_hindered;
            state.jobs[job].enter(Stage::Searching)
        }
        None => state.searches.renew_query_for_peers(query.site),
    };
    state.steps.push_back(Step::Ask(Query { ticket, link: query.link + 1, ..query }));
}

/// Has the job's scheduler choose among `list`.
pub(crate) fn present(state: &mut State, job: JobId, source: &str, list: Vec<Candidate>) {
    let live = &mut state.jobs[job];
    let (site, ticket, now) = (live.at, live.enter(Stage::Held), state.now);
    state.tell(job, site, |world| format!("{source} {}", describe(world, job, now, &list)));
    state.steps.push_back(Step::Choose { job, ticket, list: state.searches.keep_list(list) });
}

pub(crate) fn give_up(state: &mut State, site: SiteId, job: Option<JobId>, ticket: u32, link: u8) {
    let query = Query { job, site, ticket, round: 0, wants_busy: false, link };
    if state.searches.is_open(query, &state.jobs) {
        job.inspect(|&job| state.tell(job, site, |_| "discovery did not answer in time".into()));
        let list = state.searches.new_list();
        close(state, query, list, false, true);
    }
}

fn describe(world: &World, job: JobId, now: Time, candidates: &[Candidate]) -> String {
    if candidates.is_empty() {
        return "no site".into();
    }
    story::list(candidates.iter().map(|candidate| {
        let name = &world.site(candidate.site).name;
        let Some(status) = candidate.status else { return name.clone() };
        let wait = status.expected_wait(world.job(job), now).as_secs_f64();
        format!("{name} (expected wait {})", Span::from_secs(wait as u64))
    }))
}

//! The search beyond a site's buddies.

use gridweave_core::{Candidate, Query, SiteId};
use rand::RngExt;

use super::builder::Cx;

/// Each round looks at this many times as many sites as the last.
const GROWTH: usize = 8;

/// A prime above any number of sites, so that steps of this length visit each site once. Sites that
/// are listed together tend to be alike, and these steps do not stay among them.
const STRIDE: usize = 2_654_435_761;

/// Answers a repeated query with the buddies and then other sites that fit the job, from a random
/// start.
pub(super) fn answer(cx: &mut Cx<'_>, query: Query, buddies: &[SiteId]) {
    let (roster, here) = (cx.roster(), cx.here());
    let job = query.job().map(|job| cx.job(job));
    let (count, wanted) = (roster.count(), GROWTH.saturating_pow(query.round()));
    let start = cx.rng().random_range(0..count as u32) as usize;
    let steps = std::iter::successors(Some(start), |at| Some((at + STRIDE % count) % count));
    let mut others = steps.take(count).map(SiteId::new).filter(|&site| {
        site != here && !buddies.contains(&site) && job.is_none_or(|job| roster.fits(job, site))
    });
    let sites = buddies.iter().copied().chain(others.by_ref().take(wanted));
    let candidates: Vec<_> = sites.map(Candidate::new).collect();
    if others.next().is_some() {
        cx.answer_partly(query, candidates);
    } else {
        cx.answer(query, candidates);
    }
}

//! The responder's side of a search (sections 2.4 and 3.4.4).

use gridweave_core::{Job, SiteId};

use super::message::{Context, Message, Reach, Request, Response};
use super::sample::scattered;
use super::search::patience;
use super::site::CriticalFriends;

impl CriticalFriends {
    pub(super) fn on_request(&mut self, cx: &mut Context<'_>, from: SiteId, request: Request) {
        let Request { initiator, search, depth, .. } = request;
        let mut response = Response { search, depth, relayed: 0, status: None, reference: None };
        let lifetime = patience(cx.roster().latency(initiator, cx.here()));
        if self.seen.insert((initiator, search), cx.now(), lifetime) {
            let job = cx.job(request.job);
            if job.fits(cx.site()) && !cx.site().free_rider {
                response.status = Some(cx.advertised_status());
                response.reference = request.reference.map(|opinion| (from, opinion));
            }
            if !response.status.is_some_and(|status| status.starts_now(job, cx.now())) {
                response.relayed = self.relay(cx, from, request, job);
            }
        }
        cx.send(initiator, Message::Response(response));
    }

    /// Passes the request on as far as its reach allows, and gives to how many sites.
    fn relay(&mut self, cx: &mut Context<'_>, from: SiteId, request: Request, job: Job<'_>) -> u32 {
        let (community, service, now) = (&self.community, job.service(), cx.now());
        let depth = request.depth + 1;
        let fanout = self.parameters.relay_fanout as usize;
        let limit = match request.reach {
            Reach::Friends if depth == 1 && community.relays_for(request.initiator, now) => fanout,
            Reach::Widened { hops } if depth < hops => fanout,
            Reach::Everyone { hops } if depth < hops => usize::MAX,
            _ => return 0,
        };
        let others = scattered(community.neighbors(), cx.rng())
            .filter(|&site| site != from && site != request.initiator && cx.is_reachable(site))
            .filter(|&site| match request.reach {
                Reach::Friends => community.relays_to(site, service, now),
                Reach::Widened { .. } => !community.shuns(site, service, now),
                Reach::Everyone { .. } => true,
            });
        self.chosen.clear();
        self.chosen.extend(others.take(limit));
        for &site in &self.chosen {
            let reference = community.opinion(site, service, now);
            cx.send(site, Message::Request(Request { depth, reference, ..request }));
        }
        self.requests += self.chosen.len() as u64;
        self.relays += self.chosen.len() as u64;
        self.chosen.len() as u32
    }
}

//! What sites that run `critical-friends` send each other.

use std::rc::Rc;

use gridweave_core::{Discovering, JobId, ServiceId, SiteId, Status};

use crate::Opinion;

pub(super) type Context<'a> = gridweave_core::Context<'a, Discovering, Message, ()>;

/// Jobs that name no service are one service of their own.
pub(super) type Service = Option<ServiceId>;

pub(super) enum Message {
    /// REQUEST, from the initiator or relayed.
    Request(Request),
    /// To the initiator, from every site that a REQUEST reaches.
    Response(Response),
    /// Sites that the receiver is to know from now on, by the growth rule.
    Introduce(Vec<SiteId>),
    /// Asks what the receiver thinks of sites that have answered a search.
    Consult { search: u64, service: Service, strangers: Rc<[SiteId]> },
    /// The answer to that, on those that it has dealt with.
    Opinions { search: u64, service: Service, opinions: Vec<(SiteId, Opinion)> },
}

#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) initiator: SiteId,
    /// The initiator's number for the search.
    pub(super) search: u64,
    pub(super) job: JobId,
    pub(super) reach: Reach,
    /// How many times it has been relayed.
    pub(super) depth: u8,
    /// What the site that relayed it thinks of the receiver.
    pub(super) reference: Option<Opinion>,
}

/// How far a request travels past sites that cannot start its job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// The paper's: it is relayed once, to critical friends, as the dispatch rule allows.
    Friends,
    /// Ours: it is relayed to any neighbors, up to so many hops from the initiator.
    Widened { hops: u8 },
    /// The same with no limit on the fanout, for a job that may otherwise find no site at all.
    Everyone { hops: u8 },
}

pub(super) struct Response {
    pub(super) search: u64,
    pub(super) depth: u8,
    /// How many sites the responder relayed the request to, each of which will respond.
    pub(super) relayed: u32,
    /// The responder's load, if it would take the job. An ACCEPT is one that can start it now.
    pub(super) status: Option<Status>,
    /// The site that relayed the request, and what it thinks of the responder.
    pub(super) reference: Option<(SiteId, Opinion)>,
}

//! What the sites say to each other, and their timers.

use super::demand::Demand;
use crate::{Context, JobId, Scheduling, Span, Status, Time};

pub(super) type Cx<'a> = Context<'a, Scheduling, Message, Timer>;

pub(super) enum Message {
    Request(Demand),
    /// The host's load, and the job of the request that it can start.
    Invitation(Status, JobId),
    /// Ends the answer to an invitation, with the demand that remains. It rides on the last offer, if
    /// there is one.
    Answer(Option<Demand>),
}

pub(super) enum Timer {
    /// That pause between two requests has passed.
    Ask(Span),
    /// A job has yielded its place for long enough.
    Return(JobId),
    /// The site's credit was expected to run out at that time.
    Guard(Time),
}

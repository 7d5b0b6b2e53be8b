//! What the sites say to each other, and their timers.

use std::rc::Rc;

use gridweave_core::{JobId, Scheduling, Span, Status, Time};

use super::choice::Forecast;

pub(super) type Context<'a> = gridweave_core::Context<'a, Scheduling, Message, Timer>;

pub(super) enum Message {
    /// The terms of an ASSIGN: the job is to be refused if it would wait longer.
    Assign { longest_wait: Span },
    /// Waiting jobs, each with how it is expected to fare where it is.
    Inform(Rc<[(JobId, Forecast)]>),
    /// The load of a site at which one of them would fare better.
    Accept(Status),
}

pub(super) enum Timer {
    /// The INFORM that was set for that time.
    Inform(Time),
    /// The ACCEPTs that answer an INFORM are in.
    Reassign,
}

//! The messages and the changes of links within a window of time.

use std::fmt::Display;

use crate::model::{JobId, Role, SiteId, Time};

/// A trace ends after this many events, which take 100 MB.
const MOST_EVENTS: usize = 1_000_000;

/// One entry of a [trace](crate::Options::trace).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TraceEvent {
    /// When the message was sent, or the links changed.
    pub at: Time,
    /// Which of the two it is.
    pub kind: TraceKind,
    /// The job that it concerns, if the engine knows.
    pub job: Option<JobId>,
    /// What it is, in a few words.
    pub text: String,
}

/// What a trace holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceKind {
    /// A message between two sites, or between a site and the directory.
    #[non_exhaustive]
    Message {
        /// The role under which it counts.
        role: Role,
        /// Its sender; none for the directory.
        from: Option<SiteId>,
        /// Its receiver; none for the directory.
        to: Option<SiteId>,
        /// None if its link was broken.
        arrival: Option<Time>,
    },
    /// The links between this site and those outside its outage broke or healed, or were heard to.
    Links(SiteId),
}

#[derive(Debug)]
pub(crate) struct Trace {
    window: Option<(Time, Time)>,
    events: Vec<TraceEvent>,
    /// Whether the last event is the message that was sent last.
    can_describe: bool,
}

impl Trace {
    pub(crate) fn new(window: Option<(Time, Time)>) -> Self {
        Self { window, events: Vec::new(), can_describe: false }
    }

    #[inline]
    pub(crate) fn send(
        &mut self,
        at: Time,
        role: Role,
        [from, to]: [Option<SiteId>; 2],
        arrival: Option<Time>,
    ) {
        if self.window.is_some() {
            let kind = TraceKind::Message { role, from, to, arrival };
            self.can_describe = from != to && self.add(at, kind, "message");
        }
    }

    /// Says what the message that was sent last is.
    #[inline]
    pub(crate) fn describe(&mut self, job: Option<JobId>, text: impl Display) {
        if self.can_describe
            && let Some(last) = self.events.last_mut()
        {
            (last.job, last.text) = (job, text.to_string());
        }
    }

    pub(crate) fn change_links(&mut self, at: Time, sites: &[SiteId], text: &str) {
        self.can_describe = false;
        sites.iter().for_each(|&site| _ = self.add(at, TraceKind::Links(site), text));
    }

    #[cold]
    fn add(&mut self, at: Time, kind: TraceKind, text: &str) -> bool {
        let is_within = self.window.is_some_and(|(from, until)| (from..until).contains(&at));
        let is_kept = is_within && self.events.len() < MOST_EVENTS;
        if is_kept {
            self.events.push(TraceEvent { at, kind, job: None, text: text.into() });
        }
        is_kept
    }

    /// A warning if events were left out.
    pub(crate) fn overflow(&self) -> Option<String> {
        let last = self.events.get(MOST_EVENTS - 1)?;
        Some(format!("the trace stops at {}, with 1,000,000 events", last.at))
    }

    pub(crate) fn take_events(&mut self) -> Vec<TraceEvent> {
        self.events.sort_by_key(|event| event.at);
        std::mem::take(&mut self.events)
    }
}

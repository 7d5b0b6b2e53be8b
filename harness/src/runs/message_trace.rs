//! A run's messages and changes of links, as a table and in a form that Perfetto opens.

use std::collections::BTreeSet;

use gridweave_core::{JobId, Role, SiteId, TraceEvent, TraceKind, World};
use serde_json::{Value, json};

use crate::output::{Cell, Table, row};

/// A trace, with what it takes to name its sites and jobs.
pub(crate) struct MessageTrace<'a> {
    pub(crate) world: &'a World,
    pub(crate) events: &'a [TraceEvent],
    pub(crate) job_names: &'a dyn Fn(JobId) -> String,
}

impl MessageTrace<'_> {
    fn name(&self, site: Option<SiteId>) -> &str {
        site.map_or("the directory", |site| &self.world.site(site).name)
    }

    /// A message that was lost has no arrival.
    pub(crate) fn table(&self) -> Table {
        let mut table = Table::new(["time_s", "arrival_s", "role", "from", "to", "job", "what"]);
        for TraceEvent { at, kind, job, text, .. } in self.events {
            let (at, job) = (Cell::fixed(at.as_secs_f64(), 3), job.map(self.job_names));
            table.push(match *kind {
                TraceKind::Message { role, from, to, arrival, .. } => {
                    let text = if arrival.is_some() {
                        text.clone()
                    } else {
                        format!("{text}, over a broken link")
                    };
                    let arrival = arrival.map(|time| Cell::fixed(time.as_secs_f64(), 3));
                    row![at, arrival, role.name(), self.name(from), self.name(to), job, text]
                }
                TraceKind::Links(site) => {
                    row![at, Cell::empty(), "link", self.name(Some(site)), Cell::empty(), job, text]
                }
                _ => continue,
            });
        }
        table
    }

    /// In the Trace Event Format: a process for each site, a thread for each role, and a flow from each
    /// message's sending to its arrival.
    pub(crate) fn perfetto(&self) -> Value {
        const LINKS: usize = Role::MESSAGING.len();
        let (mut events, mut tracks) = (Vec::new(), BTreeSet::new());
        let mut add = |(site, thread): (Option<SiteId>, usize), mut event: Value| {
            let (pid, tid) = track(site, thread);
            (event["pid"], event["tid"]) = (pid.into(), tid.into());
            tracks.insert((site, thread));
            events.push(event);
        };
        for (id, TraceEvent { at, kind, job, text, .. }) in self.events.iter().enumerate() {
            match *kind {
                TraceKind::Message { role, from, to, arrival, .. } => {
                    let args = json!({ "from": self.name(from), "to": self.name(to), "job": job.map(self.job_names), "lost": arrival.is_none() });
                    for (site, time, phase) in [(from, Some(*at), "s"), (to, arrival, "f")] {
                        let Some(ts) = time.map(|time| time.as_micros()) else { continue };
                        let place = (site, role as usize);
                        add(
                            place,
                            json!({ "name": text, "cat": role, "ph": "X", "ts": ts, "dur": 1, "args": args }),
                        );
                        if arrival.is_some() {
                            add(
                                place,
                                json!({ "name": text, "cat": role, "ph": phase, "bp": "e", "id": id, "ts": ts }),
                            );
                        }
                    }
                }
                TraceKind::Links(site) => add(
                    (Some(site), LINKS),
                    json!({ "name": text, "cat": "link", "ph": "i", "s": "t", "ts": at.as_micros() }),
                ),
                _ => {}
            }
        }
        for (site, thread) in tracks {
            let (pid, tid) = track(site, thread);
            let role = Role::MESSAGING.get(thread).map_or("links", |role| role.name());
            for (key, name) in [("process_name", self.name(site)), ("thread_name", role)] {
                events.push(json!({ "name": key, "ph": "M", "pid": pid, "tid": tid, "args": { "name": name } }));
            }
        }
        json!({ "traceEvents": events, "displayTimeUnit": "ms" })
    }
}

/// The ids of a process and of a thread. No two threads have one id.
fn track(site: Option<SiteId>, thread: usize) -> (usize, usize) {
    let process = 10 * site.map_or(1, |site| site.index() + 2);
    (process, process + 1 + thread)
}

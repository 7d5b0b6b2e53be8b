//! The bytes from which a scenario's fingerprint is made.
//!
//! Stored results hold fingerprints, so these bytes never change. Each function takes its value
//! apart with no `..`, so a new field does not compile until it is encoded here. A new field writes
//! nothing while it has its default.

use std::io::Write;

use serde::Serialize;

use super::defaults::is_default;
use super::fault::{Fault, FaultKind};
use super::gate::{Gate, Milestone};
use super::ids::SiteId;
use super::job::JobSpec;
use super::network::Network;
use super::request::Request;
use super::site::{Discipline, Site};
use super::time::{Span, Time};

/// A part of a world that has one fixed encoding.
pub trait Encode {
    /// Appends the value's bytes.
    fn encode(&self, out: &mut Vec<u8>);
}

macro_rules! put {
    ($out:expr, $($text:tt)*) => {
        write!($out, $($text)*).expect("memory takes every write")
    };
}

/// Writes a field that format 1 did not have, unless it has its default.
fn later<T: Default + PartialEq + Serialize>(out: &mut Vec<u8>, name: &str, value: &T) {
    if !is_default(value) {
        put!(out, " {name}: ");
        serde_json::to_writer(out, value).expect("memory takes every write");
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (index, item) in self.iter().enumerate() {
            out.extend(if index == 0 { "" } else { ", " }.bytes());
            item.encode(out);
        }
        out.push(b']');
    }
}

impl Encode for SiteId {
    fn encode(&self, out: &mut Vec<u8>) {
        put!(out, "SiteId({})", self.index());
    }
}

impl Encode for Span {
    fn encode(&self, out: &mut Vec<u8>) {
        put!(out, "{self}");
    }
}

impl Encode for Site {
    fn encode(&self, out: &mut Vec<u8>) {
        let Self {
            name,
            cores,
            speed,
            price,
            organization,
            tags,
            attributes,
            utc_offset,
            availability,
            queue,
            free_rider,
            cluster,
            priority,
            sharing,
            member,
            joins,
            leaves,
            scheduler,
            derived: _,
        } = self;
        let queue = match queue {
            Discipline::Fcfs => "Fcfs",
            Discipline::Easy => "Easy",
            Discipline::Conservative => "Conservative",
            Discipline::Slurm => "Slurm",
        };
        put!(
            out,
            "Site {{ name: {name:?}, cores: Cores({cores}), speed: {speed:?}, price: {price:?}, \
             organization: {organization:?}, tags: {tags:?}, attributes: {attributes:?}, \
             utc_offset: {utc_offset:?}, availability: {availability:?}, queue: {queue}, \
             free_rider: {free_rider} }}"
        );
        later(out, "cluster", cluster);
        later(out, "priority", priority);
        later(out, "sharing", sharing);
        later(out, "no member", &!member);
        later(out, "joins", &joins.map(Time::as_micros));
        later(out, "leaves", &leaves.map(Time::as_micros));
        later(out, "scheduler", scheduler);
    }
}

impl Encode for Network {
    fn encode(&self, out: &mut Vec<u8>) {
        let Self { latency, jitter, detection, bandwidth, links, bandwidths } = self;
        put!(out, "Network {{ latency: {latency}, jitter: {jitter}, detection: {detection}, ");
        let links = links.iter().map(|((a, b), latency)| {
            format!("(SiteId({}), SiteId({})): {latency}", a.index(), b.index())
        });
        put!(out, "links: {{{}}} }}", links.collect::<Vec<_>>().join(", "));
        later(out, "bandwidth", bandwidth);
        later(out, "bandwidths", &Vec::from_iter(bandwidths));
    }
}

impl Encode for Fault {
    fn encode(&self, out: &mut Vec<u8>) {
        let Self { at, duration, kind } = self;
        put!(out, "Fault {{ at: {at}, duration: {duration}, kind: ");
        match kind {
            FaultKind::Crash(site) => put!(out, "Crash(SiteId({}))", site.index()),
            FaultKind::Partition(sites) => {
                put!(out, "Partition(");
                sites.encode(out);
                put!(out, ")");
            }
            FaultKind::Dishonest { site, overstates, failure_rate } => put!(
                out,
                "Dishonest {{ site: SiteId({}), overstates: {overstates}, \
                 failure_rate: {failure_rate:?} }}",
                site.index()
            ),
        }
        put!(out, " }}");
    }
}

impl Encode for JobSpec<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        let Self {
            home,
            submit,
            runtime,
            cores,
            estimate,
            deadline,
            user,
            service,
            tags,
            locks,
            request,
            gate,
        } = self;
        let numbers = [
            home.index() as u64,
            cores.0.into(),
            submit.as_micros(),
            runtime.as_micros(),
            estimate.as_micros(),
            deadline.unwrap_or(Time::NEVER).as_micros(),
        ];
        out.extend(numbers.map(u64::to_le_bytes).as_flattened());
        put!(out, "({user:?}, {service:?}, {tags:?}, {locks:?})");
        // Logs of format 1 held the rest of a request too, and only some worlds can see it.
        if let Some(Request { movable, data, .. }) = request.as_deref() {
            later(out, "movable", movable);
            later(out, "data", data);
        }
        if let Some(Gate { after, not_before, throttle }) = gate.as_deref() {
            for (other, milestone) in after {
                let milestone = match milestone {
                    Milestone::Start => "start",
                    Milestone::End => "end",
                    Milestone::Success => "success",
                };
                put!(out, " after {milestone}: {other}");
            }
            later(out, "not_before", &not_before.map(Time::as_micros));
            later(out, "throttle", throttle);
        }
    }
}

/// A job's own encoding leaves out most of its request. Add this wherever a site or a policy can see it.
impl Encode for Request {
    fn encode(&self, out: &mut Vec<u8>) {
        later(out, "request", self);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(value: &(impl Encode + ?Sized)) -> String {
        let mut out = Vec::new();
        value.encode(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_bytes_are_those_of_format_1() {
        let (a, b) = (SiteId::new(0), SiteId::new(1));
        assert_eq!(
            text(&Site::new("a", 4)),
            "Site { name: \"a\", cores: Cores(4), speed: 1.0, price: 1.0, organization: \"\", \
             tags: {}, attributes: {}, utc_offset: 0.0, availability: [], queue: Easy, \
             free_rider: false }"
        );
        let mut network = Network::default();
        network.set_link(b, a, Span::from_secs(61));
        assert_eq!(
            text(&network),
            "Network { latency: 20ms, jitter: 0s, detection: 5s, \
             links: {(SiteId(0), SiteId(1)): 1m 1s} }"
        );
        let (at, hour) = (Time::from_secs(5), Span::from_hours(1));
        assert_eq!(
            text(&[Fault::crash(b, at, hour), Fault::partition([a, b], at, hour)][..]),
            "[Fault { at: 5 s, duration: 1h, kind: Crash(SiteId(1)) }, \
             Fault { at: 5 s, duration: 1h, kind: Partition([SiteId(0), SiteId(1)]) }]"
        );
    }
}

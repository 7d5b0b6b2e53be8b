//! What a peer saves, and how each format of it is read.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::message::{Party, Ticket};
use super::request::{Admission, Answer, Request};
use crate::error::require;
use crate::{Error, Nodes};

/// How many requests an arbiter may vote for at a time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Voting {
    /// Any number that share no resource.
    #[default]
    PerResource,
    /// One, as in Jiang's paper. Requests that share an arbiter take turns, whatever they ask for.
    Single,
}

/// What an arbiter remembers of one request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) process: usize,
    pub(super) round: u64,
    /// What the claimant was last told.
    pub(super) answer: Answer,
}

/// All that a peer must remember across a restart. Store it in any serde format.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct State {
    format: u32,
    pub(super) node: usize,
    pub(super) voting: Voting,
    /// The latest ticket seen.
    pub(super) clock: u64,
    pub(super) requests: BTreeMap<Ticket, Request>,
    /// By the node that made them.
    pub(super) claims: BTreeMap<usize, BTreeMap<Ticket, Claim>>,
    /// Every arbiter that has had a request from this node, and so may have missed a release.
    pub(super) asked: Nodes,
    pub(super) unreachable: Nodes,
    pub(super) extras: Extras,
}

/// What format 2 adds to format 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Extras {
    /// Of the local coterie. None only until a state of format 1 is restored.
    pub(super) fingerprint: Option<u64>,
    /// The members that are yet to answer the roll call, if there is one.
    pub(super) absent: Option<Nodes>,
    /// The highest fencing token seen.
    pub(super) fence: u64,
    pub(super) admissions: BTreeMap<Ticket, Admission>,
    /// Of the claims that are seated here, by the node that made them.
    pub(super) parties: BTreeMap<usize, BTreeMap<Ticket, Party>>,
}

const FORMAT: u32 = 2;

impl State {
    pub(super) fn new(node: usize, voting: Voting, fingerprint: u64) -> Self {
        Self {
            format: FORMAT,
            node,
            voting,
            clock: 0,
            requests: BTreeMap::new(),
            claims: BTreeMap::new(),
            asked: Nodes::new(),
            unreachable: Nodes::new(),
            extras: Extras { fingerprint: Some(fingerprint), ..Extras::default() },
        }
    }

    pub(super) fn check_format(&self) -> Result<(), Error> {
        require(self.format == FORMAT, || {
            format!("the state has format {}, and this version reads 1 and {FORMAT}", self.format)
        })
    }
}

/// The fields as a format with names has them.
#[derive(Deserialize)]
#[serde(remote = "State")]
struct Named {
    format: u32,
    node: usize,
    voting: Voting,
    clock: u64,
    requests: BTreeMap<Ticket, Request>,
    claims: BTreeMap<usize, BTreeMap<Ticket, Claim>>,
    asked: Nodes,
    unreachable: Nodes,
    #[serde(default)]
    extras: Extras,
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const FIELDS: &[&str] = &[
            "format",
            "node",
            "voting",
            "clock",
            "requests",
            "claims",
            "asked",
            "unreachable",
            "extras",
        ];
        let state = deserializer.deserialize_struct("State", FIELDS, AnyFormat)?;
        Ok(Self { format: if state.format == 1 { FORMAT } else { state.format }, ..state })
    }
}

/// A derived reader would not do: in a format without names, such as postcard, it would look for
/// `extras` past the end of a state of format 1.
struct AnyFormat;

impl<'de> Visitor<'de> for AnyFormat {
    type Value = State;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the state of a peer")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<State, A::Error> {
        Named::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<State, A::Error> {
        let format = next(&mut fields)?;
        Ok(State {
            format,
            node: next(&mut fields)?,
            voting: next(&mut fields)?,
            clock: next(&mut fields)?,
            requests: next(&mut fields)?,
            claims: next(&mut fields)?,
            asked: next(&mut fields)?,
            unreachable: next(&mut fields)?,
            extras: if format == 1 { Extras::default() } else { next(&mut fields)? },
        })
    }
}

fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(fields: &mut A) -> Result<T, A::Error> {
    fields.next_element()?.ok_or_else(|| de::Error::custom("the state of a peer is cut short"))
}

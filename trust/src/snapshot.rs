//! The metadata snapshot: a book's records, to store or to send.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::peer::{Peer, Record};
use crate::{Error, Settings, Timestamp, TrustBook};

/// All the records of a [`TrustBook`], in a form for any serde format.
///
/// It holds what section 2.1.2 needs to compute scores, and none of the owner's [`Settings`].
/// Deserializing checks the format version and the range of every number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot<N, S = (), O = ()> {
    format: Format,
    peers: Vec<Entry<N, S, O>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry<N, S, O> {
    node: N,
    organization: Option<O>,
    records: Vec<Record<N, S>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
struct Format(u32);

const FORMAT: Format = Format(1);

impl TryFrom<u32> for Format {
    type Error = Error;

    fn try_from(format: u32) -> Result<Self, Error> {
        if format == FORMAT.0 { Ok(FORMAT) } else { Err(Error::Format(format)) }
    }
}

impl<N: Ord + Clone, S: Ord + Clone, O: Ord + Clone> TrustBook<N, S, O> {
    /// A copy of every record.
    pub fn snapshot(&self) -> Snapshot<N, S, O> {
        let entries = self.peers.iter().map(|(node, peer)| Entry {
            node: node.clone(),
            organization: peer.organization.clone(),
            records: peer.records.clone(),
        });
        Snapshot { format: FORMAT, peers: entries.collect() }
    }

    /// The book that a snapshot was taken of, if `settings` are the same.
    ///
    /// # Errors
    /// If the snapshot lists a node twice, or a service twice for one node.
    pub fn restore(settings: Settings<S, O>, snapshot: Snapshot<N, S, O>) -> Result<Self, Error> {
        let mut peers = BTreeMap::new();
        for (index, Entry { node, organization, records }) in snapshot.peers.into_iter().enumerate()
        {
            let services: BTreeSet<&S> = records.iter().map(|record| &record.service).collect();
            if services.len() < records.len()
                || peers.insert(node, Peer { organization, records }).is_some()
            {
                return Err(Error::Repeated(index + 1));
            }
        }
        Ok(Self { settings, peers })
    }

    /// [Hears](Self::hear) each opinion in `neighbor`'s snapshot of a node that this book knows.
    ///
    /// It meets nobody new: that is for a [`Growth`](crate::Growth) rule to decide.
    pub fn consult(&mut self, neighbor: &N, snapshot: &Snapshot<N, S, O>, now: Timestamp) {
        for entry in &snapshot.peers {
            if !self.knows(&entry.node) {
                continue;
            }
            for record in &entry.records {
                if let Some(opinion) = record.opinion() {
                    let service = record.service.clone();
                    self.hear(neighbor.clone(), entry.node.clone(), service, opinion, now);
                }
            }
        }
    }
}

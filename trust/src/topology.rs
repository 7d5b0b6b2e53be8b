//! How the community grows (section 2.3) and how requests cross it (sections 2.4 and 3.4.4).

use serde::{Deserialize, Serialize};

use crate::{Timestamp, TrustBook};

/// Whom two nodes come to know when one has run a job for the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Growth {
    /// Nobody: there is no community.
    None,
    /// Each other.
    Restrict,
    /// Each other, and each other's critical friends.
    Optimized,
    /// Each other, and everyone that the other knows.
    Massive,
}

/// For whom a node relays a request that it cannot meet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Dispatch {
    /// For nobody.
    None,
    /// For its critical friends.
    Restrict,
    /// For anybody.
    Tolerant,
}

impl<N: Ord, S: Ord, O: Ord> TrustBook<N, S, O> {
    /// The nodes that this one introduces to `partner` after a job between them has succeeded.
    pub fn introductions(&self, growth: Growth, partner: &N, now: Timestamp) -> Vec<&N> {
        let others = |node: &&N| *node != partner;
        match growth {
            Growth::None | Growth::Restrict => Vec::new(),
            Growth::Optimized => self.friends(now).filter(others).collect(),
            Growth::Massive => self.neighborhood().filter(others).collect(),
        }
    }

    /// The nodes to which this one relays `initiator`'s request for `service`.
    ///
    /// They are its critical friends for that service, or for any service under
    /// [`Growth::Massive`]. The initiator is never among them.
    pub fn relays(
        &self,
        growth: Growth,
        dispatch: Dispatch,
        initiator: &N,
        service: &S,
        now: Timestamp,
    ) -> Vec<&N> {
        if !self.relays_for(dispatch, initiator, now) {
            return Vec::new();
        }
        let others = self.neighborhood().filter(|node| *node != initiator);
        others.filter(|node| self.relays_to(growth, node, service, now)).collect()
    }

    pub(crate) fn relays_for(&self, dispatch: Dispatch, initiator: &N, now: Timestamp) -> bool {
        match dispatch {
            Dispatch::None => false,
            Dispatch::Restrict => self.is_friend(initiator, now),
            Dispatch::Tolerant => true,
        }
    }

    pub(crate) fn relays_to(&self, growth: Growth, node: &N, service: &S, now: Timestamp) -> bool {
        match growth {
            Growth::None => false,
            Growth::Restrict | Growth::Optimized => self.is_friend_for(node, service, now),
            Growth::Massive => self.is_friend(node, now),
        }
    }
}

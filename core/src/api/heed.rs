//! Which links a policy needs to hear of.

use crate::model::SiteId;

/// An outage concerns every pair of sites across it. The engine leaves out the calls about which all
/// policies are known to do nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Heed {
    NoLink,
    /// The links that have this site at one end.
    LinksOf(SiteId),
    EveryLink,
}

impl Heed {
    /// What covers both.
    pub(crate) fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::NoLink, heed) | (heed, Self::NoLink) => heed,
            _ if self == other => self,
            _ => Self::EveryLink,
        }
    }
}

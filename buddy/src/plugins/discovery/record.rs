//! What a site puts in the directory.

use std::sync::Arc;

use gridweave_core::SiteId;

/// A site's description and its buddies, as a view of the numbers that it published.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Record<'a> {
    /// Sites with the same tags have the same kind.
    pub(super) kind: u32,
    pub(super) attributes: &'a [f64],
    /// A day or a week, in UTC.
    pub(super) availability: &'a [f64],
    buddies: &'a [f64],
}

impl<'a> Record<'a> {
    pub(super) fn new(kind: u32, attributes: &'a [f64], availability: &'a [f64]) -> Self {
        Self { kind, attributes, availability, buddies: &[] }
    }

    pub(super) fn encode(self, buddies: &[SiteId]) -> Arc<[f64]> {
        let head = [f64::from(self.kind), buddies.len() as f64];
        let buddies = buddies.iter().map(|buddy| buddy.index() as f64);
        let body = self.attributes.iter().chain(self.availability).copied();
        head.into_iter().chain(buddies).chain(body).collect()
    }

    /// Reads what [`encode`](Self::encode) wrote, given how many attributes every site has.
    pub(super) fn decode(numbers: &'a [f64], attributes: usize) -> Option<Self> {
        let (&[kind, buddies], rest) = numbers.split_first_chunk()?;
        let (buddies, rest) = rest.split_at_checked(buddies as usize)?;
        let (attributes, availability) = rest.split_at_checked(attributes)?;
        Some(Self { kind: kind as u32, attributes, availability, buddies })
    }

    pub(super) fn buddies(self) -> impl Iterator<Item = SiteId> {
        self.buddies.iter().map(|&buddy| SiteId::new(buddy as u32 as usize))
    }
}

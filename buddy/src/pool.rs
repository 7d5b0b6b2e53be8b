//! The resources of a grid, and buddy building among them.

use std::collections::BTreeMap;
use std::ops::Index;

use crate::score::{Extent, Ranked, keep_best, spec_difference};
use crate::{Error, Resource, Score};

/// A resource's place in its [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub(crate) usize);

impl ResourceId {
    /// Its position, from 0, in the order in which the pool was given its resources.
    pub fn index(self) -> usize {
        self.0
    }
}

/// Resources that may stand in for each other: what the paper's Grid Information System lists.
///
/// Methods that take a [`ResourceId`] panic if it is from a larger pool, as indexing does.
#[derive(Clone, Debug)]
pub struct Pool {
    resources: Vec<Resource>,
    by_name: BTreeMap<String, ResourceId>,
    kinds: Vec<Kind>,
    kind_of: Vec<usize>,
}

/// The resources of one kind.
#[derive(Clone, Debug)]
struct Kind {
    members: Vec<ResourceId>,
    extents: Vec<Extent>,
}

impl Pool {
    /// Gathers resources. Differences in an attribute are measured as a share of its range among
    /// the resources of a kind, so that the attribute with the largest unit does not decide alone.
    ///
    /// # Errors
    ///
    /// If two resources have one name, or two of one kind have attribute lists of unequal length.
    pub fn new(resources: impl IntoIterator<Item = Resource>) -> Result<Self, Error> {
        let resources: Vec<Resource> = resources.into_iter().collect();
        let mut by_name = BTreeMap::new();
        let mut kinds: Vec<Kind> = Vec::new();
        let mut kind_of = Vec::with_capacity(resources.len());
        let mut kind_names = BTreeMap::new();
        for (index, resource) in resources.iter().enumerate() {
            if by_name.insert(resource.name().to_owned(), ResourceId(index)).is_some() {
                return Err(Error::DuplicateName(resource.name().to_owned()));
            }
            let attributes = resource.attributes();
            let place = *kind_names.entry(resource.kind()).or_insert_with(|| {
                let extents = attributes.iter().copied().map(Extent::of).collect();
                kinds.push(Kind { members: Vec::new(), extents });
                kinds.len() - 1
            });
            let kind = &mut kinds[place];
            if attributes.len() != kind.extents.len() {
                return Err(Error::AttributeCount {
                    resource: resource.name().to_owned(),
                    found: attributes.len(),
                    other: resources[kind.members[0].0].name().to_owned(),
                    expected: kind.extents.len(),
                });
            }
            kind.extents.iter_mut().zip(attributes).for_each(|(all, &value)| all.include(value));
            kind.members.push(ResourceId(index));
            kind_of.push(place);
        }
        Ok(Self { resources, by_name, kinds, kind_of })
    }

    /// Measures differences in each attribute's own unit, as the paper prints its formula. The
    /// weights must then make up for the units.
    #[must_use]
    pub fn with_raw_attributes(mut self) -> Self {
        self.kinds.iter_mut().for_each(|kind| kind.extents.fill(Extent::UNIT));
        self
    }

    /// Every resource, in the order given.
    pub fn resources(&self) -> &[Resource] {
        &self.resources
    }

    /// The id of every resource, in the order given.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ResourceId> + use<> {
        (0..self.resources.len()).map(ResourceId)
    }

    /// The resource with this name.
    pub fn find(&self, name: &str) -> Option<ResourceId> {
        self.by_name.get(name).copied()
    }

    /// The terms of Figure 2 for `host` as a buddy of `owner`, or `None` if it cannot be one.
    pub fn score(&self, owner: ResourceId, host: ResourceId) -> Option<Score> {
        (owner != host && self[owner].accepts(&self[host])).then(|| self.terms(owner, host))
    }

    /// Figure 2 for one resource: its best `count` buddies by [`Score::ratio`], or as many as meet
    /// its requirements. Ties go to the resource that was given first.
    pub fn best_buddies(&self, owner: ResourceId, count: usize) -> Vec<ResourceId> {
        let rank = |host| Ranked { host, merit: self.terms(owner, host).ratio() };
        let mut ranked: Vec<_> = self.eligible(owner).map(rank).collect();
        keep_best(&mut ranked, count);
        ranked.iter().map(|ranked| ranked.host).collect()
    }

    /// The resources that can be buddies of `owner`, in the order given.
    pub(crate) fn eligible(&self, owner: ResourceId) -> impl Iterator<Item = ResourceId> {
        let members = self.kinds[self.kind_of[owner.0]].members.iter().copied();
        members.filter(move |&host| host != owner && self[owner].is_met_by(&self[host]))
    }

    fn terms(&self, owner: ResourceId, host: ResourceId) -> Score {
        let extents = &self.kinds[self.kind_of[owner.0]].extents;
        let (owner, host) = (&self[owner], &self[host]);
        let spec_difference =
            spec_difference(owner.attributes(), host.attributes(), extents, owner.weights());
        Score { spec_difference, availability_gain: owner.availability_gain(host) }
    }
}

impl Index<ResourceId> for Pool {
    type Output = Resource;

    fn index(&self, id: ResourceId) -> &Resource {
        &self.resources[id.0]
    }
}

//! `[[site]]` tables, and finding sites by name.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gridweave_core::{Cores, Discipline, Site, SiteId, World};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::file::{Invalid, is_default};
use super::name::Name;
use crate::input::{KeyPath, OneOrMore, did_you_mean, quoted};

/// A site, or a group of like sites. Where a group is given a list, its sites take the values in turn.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SiteTable {
    /// The name of the site or the group.
    pub(super) name: Name,
    /// Makes this a group of so many sites, called NAME-1, NAME-2 and so on.
    pub(super) count: Option<usize>,
    /// Its cores. If absent, they are chosen from the site's jobs.
    pub(super) cores: Option<OneOrMore<u32>>,
    /// A job's runtime here is its runtime divided by this; 1 by default.
    speed: Option<OneOrMore<f64>>,
    /// The list price of a core-hour; 1 by default.
    price: Option<OneOrMore<f64>>,
    /// The virtual organization that it belongs to.
    organization: Option<OneOrMore<Name>>,
    /// Hours that local time is ahead of UTC.
    utc_offset: Option<OneOrMore<f64>>,
    /// How its queue is served; as the scenario says by default.
    queue: Option<OneOrMore<Discipline>>,
    /// What it offers. A job runs only where all its tags are.
    #[serde(default, skip_serializing_if = "is_default")]
    tags: BTreeSet<String>,
    /// The share of its speed that it gives in each local hour: 24 values, or 168 from Monday.
    #[serde(default, skip_serializing_if = "is_default")]
    availability: Vec<f64>,
    /// Whether it refuses every job but its own.
    #[serde(default, skip_serializing_if = "is_default")]
    free_rider: bool,
    /// Numbers that describe it to policies, such as its memory.
    #[serde(default, skip_serializing_if = "is_default")]
    attributes: BTreeMap<String, f64>,
}

impl From<&Site> for SiteTable {
    fn from(site: &Site) -> Self {
        fn unless<T: PartialEq>(value: T, usual: T) -> Option<OneOrMore<T>> {
            (value != usual).then(|| OneOrMore::one(value))
        }
        let usual = Site::new("", 1);
        Self {
            name: site.name.as_str().into(),
            count: None,
            cores: Some(OneOrMore::one(site.cores.0)),
            speed: unless(site.speed, usual.speed),
            price: unless(site.price, usual.price),
            organization: unless(site.organization.as_str().into(), "".into()),
            utc_offset: unless(site.utc_offset, usual.utc_offset),
            queue: unless(site.queue, usual.queue),
            tags: site.tags.clone(),
            availability: site.availability.clone(),
            free_rider: site.free_rider,
            attributes: site.attributes.clone(),
        }
    }
}

impl SiteTable {
    pub(super) fn new(name: &str, cores: u32) -> Self {
        Self::from(&Site::new(name, cores))
    }

    /// The group's site at `index`. It has one core if the table gives no size.
    fn member(&self, index: usize, queue: Discipline) -> Site {
        fn pick<T: Copy>(values: Option<&OneOrMore<T>>, index: usize, usual: T) -> T {
            values.map_or(usual, |values| *values.cycled(index))
        }
        let name = match self.count {
            Some(_) => format!("{}-{}", &*self.name, index + 1),
            None => self.name.to_string(),
        };
        let mut site = Site::new(name, pick(self.cores.as_ref(), index, 1));
        site.speed = pick(self.speed.as_ref(), index, site.speed);
        site.price = pick(self.price.as_ref(), index, site.price);
        site.utc_offset = pick(self.utc_offset.as_ref(), index, site.utc_offset);
        site.queue = pick(self.queue.as_ref(), index, queue);
        if let Some(organizations) = &self.organization {
            site.organization = organizations.cycled(index).to_string();
        }
        site.tags.clone_from(&self.tags);
        site.availability.clone_from(&self.availability);
        site.attributes.clone_from(&self.attributes);
        site.free_rider = self.free_rider;
        site
    }

    /// The first key with more values than the table has sites.
    fn overlong_list(&self) -> Option<&'static str> {
        fn length<T>(values: Option<&OneOrMore<T>>) -> usize {
            values.map_or(0, |values| values.all().len())
        }
        let lengths = [
            ("cores", length(self.cores.as_ref())),
            ("speed", length(self.speed.as_ref())),
            ("price", length(self.price.as_ref())),
            ("organization", length(self.organization.as_ref())),
            ("utc_offset", length(self.utc_offset.as_ref())),
            ("queue", length(self.queue.as_ref())),
        ];
        let overlong = lengths.into_iter().find(|&(_, length)| length > self.count.unwrap_or(1));
        overlong.map(|(key, _)| key)
    }
}

/// The sites of a scenario, in order of id.
#[derive(Debug, Default)]
pub(super) struct Roster {
    sites: Vec<Site>,
    /// The sites that each name of a site or a group stands for.
    by_name: FxHashMap<String, Range<usize>>,
    /// The sites that still need a size, each with the table that declares it if one does.
    sizeless: Vec<(SiteId, KeyPath)>,
}

impl Roster {
    /// Expands and checks the tables. `queue` is for the sites that name none.
    pub(super) fn declare(tables: &[SiteTable], queue: Discipline) -> Result<Self, Invalid> {
        let mut roster = Self::default();
        let mut total = Cores(0);
        for (index, table) in tables.iter().enumerate() {
            let path = KeyPath::root().key("site").index(index);
            let (first, count) = (roster.sites.len(), table.count.unwrap_or(1));
            if count == 0 || count > World::MAX_SITES - first {
                let cause = "must be at least 1, and a scenario has at most 1,000,000 sites";
                return Err(Invalid::at(path.key("count"), cause));
            }
            if let Some(key) = table.overlong_list() {
                let cause = "has more values than the table has sites: raise `count`";
                return Err(Invalid::at(path.key(key), cause));
            }
            if table.count.is_some() {
                roster.claim(&table.name, first..first + count, &path)?;
            }
            for member in 0..count {
                let site = table.member(member, queue);
                site.validate().map_err(|error| Invalid::at(path.key(error.key), error.problem))?;
                total += site.cores;
                if total > Site::MAX_CORES {
                    let cause = format!("takes all sites above {} cores", Site::MAX_CORES);
                    return Err(Invalid::at(path.key("cores"), cause));
                }
                roster.claim(&site.name, first + member..first + member + 1, &path)?;
                if table.cores.is_none() {
                    roster.sizeless.push((SiteId::new(first + member), path.clone()));
                }
                roster.sites.push(site);
            }
        }
        Ok(roster)
    }

    fn claim(&mut self, name: &str, sites: Range<usize>, path: &KeyPath) -> Result<(), Invalid> {
        match self.by_name.insert(name.to_owned(), sites) {
            None => Ok(()),
            Some(_) => {
                Err(Invalid::at(path.key("name"), format!("{} is used twice", quoted(name))))
            }
        }
    }

    /// The site of that name, which is added without a size if there is none.
    pub(super) fn find_or_add(&mut self, name: &str, queue: Discipline) -> SiteId {
        self.find(name).unwrap_or_else(|| {
            let id = SiteId::new(self.sites.len());
            self.by_name.insert(name.to_owned(), id.index()..id.index() + 1);
            self.sizeless.push((id, KeyPath::root()));
            self.sites.push(Site::new(name, 1));
            self.sites[id.index()].queue = queue;
            id
        })
    }

    pub(super) fn sites(&self) -> &[Site] {
        &self.sites
    }

    pub(super) fn sites_mut(&mut self) -> &mut [Site] {
        &mut self.sites
    }

    pub(super) fn into_sites(self) -> Vec<Site> {
        self.sites
    }

    /// Hands over the sites that still need a size.
    pub(super) fn take_sizeless(&mut self) -> Vec<(SiteId, KeyPath)> {
        std::mem::take(&mut self.sizeless)
    }

    /// The one site that `name` stands for.
    pub(super) fn find(&self, name: &str) -> Option<SiteId> {
        let sites = self.by_name.get(name).filter(|sites| sites.len() == 1)?;
        Some(SiteId::new(sites.start))
    }

    /// As [`find`](Self::find), for a name that stands at `path`.
    pub(super) fn one(&self, name: &str, path: &KeyPath) -> Result<SiteId, Invalid> {
        match self.all([name], path)?[..] {
            [only] => Ok(only),
            _ => {
                let first = quoted(&format!("{name}-1"));
                let cause = format!("{} is a group: name one site, such as {first}", quoted(name));
                Err(Invalid::at(path.clone(), cause))
            }
        }
    }

    /// The sites that names of sites and groups stand for, in order of id and each once.
    pub(super) fn all<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
        path: &KeyPath,
    ) -> Result<Vec<SiteId>, Invalid> {
        let mut found = Vec::new();
        for name in names.into_iter().collect::<BTreeSet<_>>() {
            let Some(sites) = self.by_name.get(name) else {
                let cause = format!("unknown site {}: {}", quoted(name), self.suggestions(name));
                return Err(Invalid::at(path.clone(), cause));
            };
            found.extend(sites.clone().map(SiteId::new));
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    /// What to say after an unknown name.
    pub(super) fn suggestions(&self, name: &str) -> String {
        let mut names: Vec<_> = self.by_name.iter().collect();
        names.sort_by_key(|&(name, sites)| (sites.len() == 1, sites.start, name));
        did_you_mean(name, names.into_iter().map(|(name, _)| name))
    }
}

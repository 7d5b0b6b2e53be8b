//! The sites of a scenario, and finding them by name.

use std::collections::BTreeSet;
use std::ops::Range;

use gridweave_core::{Cores, Discipline, Site, SiteId, World};
use rustc_hash::FxHashMap;

use crate::input::{KeyPath, did_you_mean, quoted};
use crate::scenario::spec::{Invalid, SiteTable, site_ranges};

/// The sites of a scenario, in order of id.
#[derive(Debug, Default)]
pub(super) struct Roster {
    pub(super) sites: Vec<Site>,
    /// The sites that each name of a site or a group stands for.
    by_name: FxHashMap<String, Range<usize>>,
    /// The sites that still need a size, each with the table that declares it if one does.
    pub(super) sizeless: Vec<(SiteId, KeyPath)>,
    /// That of the sites that name none.
    queue: Discipline,
}

impl Roster {
    /// Expands and checks the tables. `queue` is for the sites that name none.
    pub(super) fn declare(tables: &[SiteTable], queue: Discipline) -> Result<Self, Invalid> {
        let mut roster = Self { queue, ..Self::default() };
        let mut total = Cores(0);
        for (table, path, ids) in site_ranges(tables) {
            if ids.is_empty() || ids.end > World::MAX_SITES {
                let cause = "must be at least 1, and a scenario has at most 1,000,000 sites";
                return Err(Invalid::at(path.key("count"), cause));
            }
            if let Some(key) = table.overlong_list() {
                let cause = "has more values than the table has sites: raise `count`";
                return Err(Invalid::at(path.key(key), cause));
            }
            if table.count.is_some() {
                roster.claim(&table.name, ids.clone(), &path)?;
            }
            for (member, id) in ids.enumerate() {
                let site = table.site(member, queue);
                site.validate().map_err(|error| Invalid::at(path.key(error.key), error.problem))?;
                total += site.cores;
                if total > Site::MAX_CORES {
                    let cause = format!("takes all sites above {} cores", Site::MAX_CORES);
                    return Err(Invalid::at(path.key("cores"), cause));
                }
                roster.claim(&site.name, id..id + 1, &path)?;
                if !table.has_size() {
                    roster.sizeless.push((SiteId::new(id), path.clone()));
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
    pub(super) fn find_or_add(&mut self, name: &str) -> SiteId {
        self.find(name).unwrap_or_else(|| {
            let id = SiteId::new(self.sites.len());
            self.by_name.insert(name.to_owned(), id.index()..id.index() + 1);
            self.sizeless.push((id, KeyPath::root()));
            self.sites.push(Site::new(name, 1));
            self.sites[id.index()].queue = self.queue;
            id
        })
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

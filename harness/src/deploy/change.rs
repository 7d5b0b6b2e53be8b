//! What an option changes at each site, whatever the batch system.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use gridweave_core::{Cluster, Node, Policy, Role, Site, World};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Error;
use crate::scenario::Scenario;
use crate::scenario::spec::SiteTable;
use crate::slurm_conf::Export;

/// The keys of a site that no configuration holds, and those that are its terms.
const NO_SETTINGS: &str = "name price power organization attributes utc_offset sharing guest_priority \
    guest_qos member joins leaves free_rider scheduler";

/// Today's scenario beside an option's.
pub(super) struct Difference<'a> {
    option: &'a Scenario,
    before: World,
    after: World,
    /// The option's, if it begins to share or shares on other terms.
    pub(super) scheduler: Option<Policy>,
    members: Vec<Member>,
}

/// What other sites need to know of one.
pub(super) struct Member {
    /// Of lower-case letters, digits and `_`, and unique among the sites.
    pub(super) label: String,
    /// Its `ClusterName`, or else the site's name.
    pub(super) cluster: String,
    pub(super) users: BTreeSet<String>,
    /// Those that its jobs name.
    pub(super) queues: BTreeSet<String>,
}

/// One site of the option.
pub(super) struct SiteChange<'a> {
    pub(super) index: usize,
    /// None if the option adds it.
    pub(super) today: Option<&'a Site>,
    pub(super) site: &'a Site,
    pub(super) member: &'a Member,
    pub(super) export: Option<&'a Export>,
    /// Today's queue order and the option's, if they differ.
    pub(super) orders: Option<[Policy; 2]>,
    /// The keys of its table that differ.
    pub(super) keys: BTreeSet<String>,
    pub(super) difference: &'a Difference<'a>,
}

impl<'a> Difference<'a> {
    pub(super) fn new(today: &Scenario, option: &'a Scenario) -> Result<Self, Error> {
        let (before, after) = (today.world(today.seed())?, option.world(option.seed())?);
        let scheduler =
            |own: &Scenario| Ok::<_, Error>(own.own_policies()?.get(Role::Scheduler).clone());
        let (old, new) = (scheduler(today)?, scheduler(option)?);
        let terms = |world: &World| {
            let own =
                |site: &Site| (site.sharing.clone(), cluster_of(site).guest_priority, site.member);
            Vec::from_iter(world.sites().iter().map(own))
        };
        let is_new = old.choice() != new.choice() || terms(&before) != terms(&after);
        let shares = is_new && new.name() != "local" && after.sites().len() > 1;
        let members = members(option, &after);
        Ok(Self { option, scheduler: shares.then_some(new), before, after, members })
    }

    pub(super) fn sites(&'a self) -> impl Iterator<Item = Result<SiteChange<'a>, Error>> {
        let earlier =
            BTreeMap::from_iter(self.before.sites().iter().map(|site| (&site.name, site)));
        self.after.sites().iter().enumerate().map(move |(index, site)| {
            let today = earlier.get(&site.name).copied();
            let [old, new] = [today.unwrap_or(site), site].map(|own| self.order(own));
            let mut keys = match today {
                Some(today) if today != site => {
                    differing_keys(&SiteTable::of(today, None), &SiteTable::of(site, None))
                }
                _ => BTreeSet::new(),
            };
            keys.retain(|key| !NO_SETTINGS.split_whitespace().any(|other| other == key));
            Ok(SiteChange {
                index,
                today,
                site,
                member: &self.members[index],
                export: self.option.export(index).filter(|_| today.is_some()),
                orders: Some([old?, new?]).filter(|[old, new]| old.choice() != new.choice()),
                keys,
                difference: self,
            })
        })
    }

    /// Today's sites that the option lacks.
    pub(super) fn removed_sites(&self) -> impl Iterator<Item = &Site> {
        let kept = BTreeSet::from_iter(self.after.sites().iter().map(|site| &site.name));
        self.before.sites().iter().filter(move |site| !kept.contains(&site.name))
    }

    fn order(&self, site: &Site) -> Result<Policy, Error> {
        let usual = gridweave_core::Choice::new("submit-order");
        let choice = site.own_policy(Role::Priority).unwrap_or(&usual);
        Ok(self.option.catalog().chosen(Role::Priority, choice)?)
    }
}

impl<'a> SiteChange<'a> {
    pub(super) fn shares(&self) -> bool {
        self.difference.scheduler.is_some() && self.site.member
    }

    /// Whether it takes guests.
    pub(super) fn hosts(&self) -> bool {
        self.shares() && !self.site.free_rider && self.site.lendable_cores().0 > 0
    }

    pub(super) fn is_empty(&self) -> bool {
        self.today.is_some() && self.keys.is_empty() && !self.shares()
    }

    /// The other sites that share, each with its index.
    pub(super) fn peers(&self) -> impl Iterator<Item = (usize, &'a Site, &'a Member)> + Clone {
        let Difference { after, members, .. } = self.difference;
        let all = after.sites().iter().zip(members).enumerate();
        let all = all.map(|(index, (site, member))| (index, site, member));
        all.filter(|(index, site, _)| self.shares() && site.member && *index != self.index)
    }

    /// Today's cluster and the option's. A new site is taken to have had the option's.
    pub(super) fn clusters(&self) -> [&'a Cluster; 2] {
        [self.today.unwrap_or(self.site), self.site].map(cluster_of)
    }

    /// How many more cores it has.
    pub(super) fn extra_cores(&self) -> u32 {
        self.site.cores.0.saturating_sub(self.today.map_or(0, |today| today.cores.0))
    }

    /// The nodes that it gains.
    pub(super) fn new_nodes(&self) -> impl Iterator<Item = &'a Node> {
        let known = self.today.into_iter().flat_map(Site::nodes).map(|node| &node.name);
        let known = BTreeSet::from_iter(known);
        self.site.nodes().iter().filter(move |node| !known.contains(&node.name))
    }

    /// Whether it has all of today's hardware as it was.
    pub(super) fn keeps_its_hardware(&self) -> bool {
        let nodes = BTreeMap::from_iter(self.site.nodes().iter().map(|node| (&node.name, node)));
        self.today.is_none_or(|today| {
            today.cores <= self.site.cores
                && today.nodes().iter().all(|node| nodes.get(&node.name) == Some(&node))
        })
    }

    /// An obstacle for each key that differs and is not among `settable`.
    pub(super) fn other_keys(&self, settable: &str) -> impl Iterator<Item = String> {
        let is_settable = move |key: &&String| settable.split(' ').any(|own| own == *key);
        self.keys.iter().filter(move |key| !is_settable(key)).map(|key| format!("another `{key}`"))
    }
}

/// A site with only cores has the default cluster.
pub(super) fn cluster_of(site: &Site) -> &Cluster {
    static PLAIN: LazyLock<Cluster> = LazyLock::new(Cluster::default);
    site.cluster.as_deref().unwrap_or(&PLAIN)
}

/// The keys of a table as a scenario would have them.
pub(super) fn keys_of(table: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(table) {
        Ok(Value::Object(keys)) => keys,
        _ => Map::new(),
    }
}

pub(super) fn differing_keys<T: Serialize>(old: &T, new: &T) -> BTreeSet<String> {
    let (old, new) = (keys_of(old), keys_of(new));
    old.keys().chain(new.keys()).filter(|&key| old.get(key) != new.get(key)).cloned().collect()
}

/// A name that is safe in any syntax.
pub(super) fn label(name: &str) -> String {
    const LONGEST: usize = 40;
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut label = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    label.truncate(LONGEST);
    match label.trim_end_matches('_') {
        "" => "site".into(),
        label => label.to_ascii_lowercase(),
    }
}

fn members(scenario: &Scenario, world: &World) -> Vec<Member> {
    let mut taken = BTreeSet::new();
    let member = |(index, site): (usize, &Site)| {
        let mut label = label(&site.name);
        while !taken.insert(label.clone()) {
            label = format!("{label}_{}", index + 1);
        }
        let exported = scenario.export(index).and_then(|export| export.setting("ClusterName"));
        let cluster = exported.unwrap_or(&site.name).to_owned();
        Member { label, cluster, users: BTreeSet::new(), queues: BTreeSet::new() }
    };
    let mut members = Vec::from_iter(world.sites().iter().enumerate().map(member));
    let add = |names: &mut BTreeSet<String>, name: &str| {
        if !names.contains(name) {
            names.insert(name.to_owned());
        }
    };
    for job in world.jobs() {
        let Member { users, queues, .. } = &mut members[job.home().index()];
        job.user().into_iter().for_each(|user| add(users, world.user_name(user)));
        job.request().partitions.iter().for_each(|queue| add(queues, queue));
    }
    members
}

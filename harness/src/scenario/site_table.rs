//! `[[site]]` tables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gridweave_core::{
    Association, Discipline, GuestPriority, Limits, Partition, Passes, Preemption, Qos, Site, Span,
    Time,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cluster::{Dates, NodeGroup, NodeNames, OutageTable, Patch, ReservationTable};
use super::file::is_default;
use super::holds::Hold;
use super::name::Name;
use super::policy_table;
use super::sharing::SharingTable;
use crate::input::{OneOrMore, Word, word};

/// A site, or a group of like sites. Where a group is given a list, its sites take the values in turn.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SiteTable {
    /// The name of the site or the group.
    pub(super) name: Name,
    /// Makes this a group of so many sites, called NAME-1, NAME-2 and so on.
    pub(super) count: Option<usize>,
    /// A folder with Slurm's own files, relative to the scenario file. The other keys override them.
    pub(super) cluster: Option<PathBuf>,
    /// Its cores, as one pool. With no cores and no nodes, they are chosen from the site's jobs.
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
    /// The order of its queue; as the scenario says by default.
    pub(super) priority: Option<Value>,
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
    /// Its own terms of sharing, in place of the same keys of `[sharing]`.
    pub(super) sharing: Option<SharingTable>,
    /// False for a site that neither lends nor borrows.
    pub(super) member: Option<bool>,
    /// When it begins to lend and borrow: a date, or so long after time 0.
    #[serde(default, deserialize_with = "word")]
    #[schemars(with = "Option<Word>")]
    pub(super) joins: Option<String>,
    /// When it ceases to.
    #[serde(default, deserialize_with = "word")]
    #[schemars(with = "Option<Word>")]
    pub(super) leaves: Option<String>,
    /// The scheduler that it runs, whichever the others do.
    pub(super) scheduler: Option<Value>,
    /// The intervals and depths of the queue `slurm`.
    #[schemars(with = "Option<Passes>")]
    pub(super) passes: Option<Patch<Passes>>,
    /// Limits for each user, over all accounts and qualities of service.
    pub(super) per_user: Option<Limits>,
    /// Which jobs may preempt others; none by default.
    pub(super) preemption: Option<Preemption>,
    /// Where other sites' jobs stand in its queue; as equals by default.
    pub(super) guest_priority: Option<GuestPriority>,
    /// The QOS of other sites' jobs.
    pub(super) guest_qos: Option<String>,
    /// Its nodes, in groups that are alike.
    pub(super) nodes: Option<Vec<NodeGroup>>,
    /// Its partitions. With none, every job may use every node.
    pub(super) partition: Option<Vec<Partition>>,
    /// Its qualities of service.
    pub(super) qos: Option<Vec<Qos>>,
    /// Its accounts, and the users in them.
    pub(super) association: Option<Vec<Association>>,
    /// The times for which nodes or cores are set aside.
    pub(super) reservation: Option<Vec<ReservationTable>>,
    /// The times at which nodes or cores are down.
    pub(super) outage: Option<Vec<OutageTable>>,
    /// A wait of its logged jobs that no shortage of cores explains.
    pub(super) hold: Option<Hold>,
}

impl SiteTable {
    /// The table that gives this site, but for its licenses. With `dates`, its calendar has dates.
    pub(super) fn of(site: &Site, dates: Option<&Dates>) -> Self {
        fn if_set<T: Default + PartialEq>(value: T) -> Option<T> {
            (!is_default(&value)).then_some(value)
        }
        fn if_any<T>(values: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
            Some(Vec::from_iter(values)).filter(|values| !values.is_empty())
        }
        fn unless<T: PartialEq>(value: T, usual: T) -> Option<OneOrMore<T>> {
            (value != usual).then(|| OneOrMore::one(value))
        }
        let (usual, cluster) = (Site::new("", 1), site.cluster.clone().unwrap_or_default());
        let mut passes = cluster.passes;
        if dates.is_some() {
            passes.unix_zero = Span::ZERO;
        }
        let partitions = cluster.partitions.iter().cloned().map(|mut partition| {
            partition.nodes = NodeNames::folded(&partition.nodes);
            partition
        });
        Self {
            name: site.name.as_str().into(),
            count: None,
            cluster: None,
            hold: None,
            cores: cluster.nodes.is_empty().then(|| OneOrMore::one(site.cores.0)),
            speed: unless(site.speed, usual.speed),
            price: unless(site.price, usual.price),
            organization: unless(site.organization.as_str().into(), "".into()),
            utc_offset: unless(site.utc_offset, usual.utc_offset),
            queue: unless(site.queue, usual.queue),
            priority: site
                .priority
                .as_ref()
                .map(|own| policy_table::written(gridweave_core::Role::Priority, own)),
            tags: site.tags.clone(),
            availability: site.availability.clone(),
            free_rider: site.free_rider,
            attributes: site.attributes.clone(),
            sharing: SharingTable::of(&site.sharing),
            member: (!site.member).then_some(false),
            joins: site.joins.map(|time| Dates::show(dates, time - Time::ZERO)),
            leaves: site.leaves.map(|time| Dates::show(dates, time - Time::ZERO)),
            scheduler: site.scheduler.as_ref().map(|choice| json!(choice)),
            passes: Patch::of(&passes),
            per_user: if_set(cluster.per_user),
            preemption: if_set(cluster.preemption),
            guest_priority: if_set(cluster.guest_priority),
            guest_qos: cluster.guest_qos.clone(),
            nodes: if_any(NodeGroup::all(&cluster.nodes)),
            partition: if_any(partitions),
            qos: if_any(cluster.qos.clone()),
            association: if_any(cluster.associations.clone()),
            reservation: if_any(
                cluster.reservations.iter().map(|r| ReservationTable::new(r, dates)),
            ),
            outage: if_any(cluster.outages.iter().map(|outage| OutageTable::new(outage, dates))),
        }
    }

    pub(super) fn new(name: &str, cores: u32) -> Self {
        Self::of(&Site::new(name, cores), None)
    }

    pub(super) fn has_size(&self) -> bool {
        self.cores.is_some() || self.nodes.is_some() || self.cluster.is_some()
    }

    /// The group's site at `index`. It has one core if the table gives no size.
    pub(super) fn member(&self, index: usize, queue: Discipline) -> Site {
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
        let queue = if self.cluster.is_some() { Discipline::Slurm } else { queue };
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
    pub(super) fn overlong_list(&self) -> Option<&'static str> {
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

//! `[[site]]` and `[[license]]` tables.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use gridweave_core::{
    Association, Checkpoint, Discipline, Elastic, GuestPriority, Limits, Partition, Passes, Power,
    Preemption, Qos, Role, Site, Span, Time,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::calendar::{OutageTable, ReservationTable};
use super::dates::{Dates, clamped};
use super::invalid::Invalid;
use super::nodes::{NodeGroup, NodeNames};
use super::partial::Partial;
use super::roles;
use super::sharing::SharingTable;
use super::unexplained::{ClassWait, End, Hold};
use super::values::{Name, PolicyKey, is_default};
use crate::input::{KeyPath, OneOrMore, Word, word};

/// A site, or a group of like sites. Where a group is given a list, its sites take the values in turn.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SiteTable {
    /// The name of the site or the group.
    pub(crate) name: Name,
    /// Makes this a group of so many sites, called NAME-1, NAME-2 and so on.
    pub(crate) count: Option<usize>,
    /// A folder with Slurm's own files, relative to the scenario file. The other keys override them.
    pub(crate) cluster: Option<PathBuf>,
    /// The folder of the cluster on which its logged jobs ran; `cluster` by default. They are excused from
    /// the rules that they break there, but from none that other keys add or tighten.
    pub(crate) recorded_cluster: Option<PathBuf>,
    /// Its cores, as one pool. With no cores and no nodes, they are chosen from the site's jobs.
    pub(crate) cores: Option<OneOrMore<u32>>,
    /// A job's runtime here is its runtime divided by this; 1 by default.
    pub(crate) speed: Option<OneOrMore<f64>>,
    /// The list price of a core-hour; 1 by default.
    pub(crate) price: Option<OneOrMore<f64>>,
    /// The virtual organization that it belongs to.
    pub(crate) organization: Option<OneOrMore<Name>>,
    /// Hours that local time is ahead of UTC.
    pub(crate) utc_offset: Option<OneOrMore<f64>>,
    /// How its queue is served; as the scenario says by default.
    pub(crate) queue: Option<OneOrMore<Discipline>>,
    /// A key for each role that is a key of sites.
    #[serde(flatten, skip_deserializing)]
    #[schemars(skip)]
    pub(crate) policies: BTreeMap<Role, PolicyKey>,
    /// What it offers. A job runs only where all its tags are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tags: BTreeSet<String>,
    /// The share of its speed that it gives in each local hour: 24 values, or 168 from Monday.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) availability: Vec<f64>,
    /// Whether it refuses every job but its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) free_rider: bool,
    /// Numbers that describe it to policies, such as its memory.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) attributes: BTreeMap<String, f64>,
    /// How its jobs save their progress. With none, a job that is stopped loses all of it.
    pub(crate) checkpoint: Option<Checkpoint>,
    /// Its nodes start on demand, and are paid for at its `price` while they are up. By default they are always up.
    pub(crate) elastic: Option<Elastic>,
    /// The watts of one core and of one GPU. With none, its energy is not metered.
    pub(crate) power: Option<Power>,
    /// Its own terms of sharing, in place of the same keys of `[sharing]`.
    pub(crate) sharing: Option<SharingTable>,
    /// False for a site that neither lends nor borrows. In a group it may be a list.
    pub(crate) member: Option<OneOrMore<bool>>,
    /// When it begins to lend and borrow: a date, or so long after time 0.
    #[serde(default, deserialize_with = "word")]
    #[schemars(with = "Option<Word>")]
    pub(crate) joins: Option<String>,
    /// When it ceases to.
    #[serde(default, deserialize_with = "word")]
    #[schemars(with = "Option<Word>")]
    pub(crate) leaves: Option<String>,
    /// The intervals and depths of the queue `slurm`.
    #[schemars(with = "Option<Passes>")]
    pub(crate) passes: Option<Partial<Passes>>,
    /// Limits for each user, over all accounts and qualities of service.
    pub(crate) per_user: Option<Limits>,
    /// Which jobs may preempt others; none by default.
    pub(crate) preemption: Option<Preemption>,
    /// A job cannot be requeued or cancelled for another until it has run for this long.
    pub(crate) preempt_exempt_time: Option<Span>,
    /// Whether the newest jobs are preempted first.
    pub(crate) preempt_youngest_first: Option<bool>,
    /// Whether a job's billing is the greatest of its weighted resources, and not their sum.
    pub(crate) bills_greatest: Option<bool>,
    /// Where other sites' jobs stand in its queue; as equals by default.
    pub(crate) guest_priority: Option<GuestPriority>,
    /// The QOS of other sites' jobs.
    pub(crate) guest_qos: Option<String>,
    /// Its nodes, in groups that are alike.
    pub(crate) nodes: Option<Vec<NodeGroup>>,
    /// Its partitions. With none, every job may use every node.
    pub(crate) partition: Option<Vec<Partition>>,
    /// Its qualities of service.
    pub(crate) qos: Option<Vec<Qos>>,
    /// Its accounts, and the users in them.
    pub(crate) association: Option<Vec<Association>>,
    /// The times for which nodes or cores are set aside.
    pub(crate) reservation: Option<Vec<ReservationTable>>,
    /// The times at which nodes or cores are down.
    pub(crate) outage: Option<Vec<OutageTable>>,
    /// Whether its logged jobs wait for the dependencies and begin times that their log records, even if it
    /// has only cores.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) dependencies: bool,
    /// A wait of its logged jobs that no shortage of cores explains.
    pub(crate) hold: Option<Hold>,
    /// The wait of its logged jobs that none of its rules explains, by class of job.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) unexplained: Vec<ClassWait>,
    /// What that wait is taken to be; a hold by default.
    pub(crate) unexplained_as: Option<End>,
    /// If it is queueing, its logged jobs take this many times as long, wherever they run.
    pub(crate) unexplained_stretch: Option<f64>,
    /// What the writer puts beside some of these keys.
    #[serde(skip)]
    pub(crate) comments: BTreeMap<String, String>,
}

/// A license with several seats.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LicenseTable {
    /// What jobs call it.
    pub(crate) name: Name,
    /// How many seats running jobs may hold together.
    pub(crate) seats: u32,
    /// The site that has it, or a group whose sites each have so many seats. By default all sites share it.
    pub(crate) site: Option<Name>,
}

impl LicenseTable {
    /// The tables of a site's own licenses.
    pub(crate) fn all(site: &Site) -> impl Iterator<Item = Self> {
        let licenses = site.cluster.iter().flat_map(|cluster| &cluster.licenses);
        licenses.map(|(name, &seats)| Self {
            name: name.as_str().into(),
            seats,
            site: Some(site.name.as_str().into()),
        })
    }
}

/// Each table with its path and the ids of its sites.
pub(crate) fn site_ranges(
    tables: &[SiteTable],
) -> impl Iterator<Item = (&SiteTable, KeyPath, Range<usize>)> {
    tables.iter().enumerate().scan(0_usize, |end, (index, table)| {
        let first = std::mem::replace(end, end.saturating_add(table.count.unwrap_or(1)));
        Some((table, KeyPath::root().key("site").index(index), first..*end))
    })
}

impl SiteTable {
    /// The table that gives this site, but for its licenses. With `dates`, its calendar has dates.
    pub(crate) fn of(site: &Site, dates: Option<&Dates>) -> Self {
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
        let own = |role| Some((role, PolicyKey::Table(site.own_policy(role)?.clone())));
        let partitions = cluster.partitions.iter().cloned().map(|mut partition| {
            partition.nodes = NodeNames::folded(&partition.nodes);
            partition
        });
        Self {
            name: site.name.as_str().into(),
            cores: cluster.nodes.is_empty().then(|| OneOrMore::one(site.cores.0)),
            speed: unless(site.speed, usual.speed),
            price: unless(site.price, usual.price),
            organization: unless(site.organization.as_str().into(), "".into()),
            utc_offset: unless(site.utc_offset, usual.utc_offset),
            queue: unless(site.queue, usual.queue),
            policies: roles::of_sites().filter_map(own).collect(),
            tags: site.tags.clone(),
            availability: site.availability.clone(),
            free_rider: site.free_rider,
            checkpoint: site.checkpoint,
            elastic: site.elastic,
            power: site.power,
            attributes: site.attributes.clone(),
            sharing: SharingTable::of(&site.sharing),
            member: unless(site.member, true),
            joins: site.joins.map(|time| Dates::show(dates, time - Time::ZERO)),
            leaves: site.leaves.map(|time| Dates::show(dates, time - Time::ZERO)),
            passes: if_set(passes).map(|passes| Partial::between(&Passes::default(), &passes)),
            per_user: if_set(cluster.per_user.clone()),
            preempt_exempt_time: if_set(cluster.preempt_exempt_time),
            preempt_youngest_first: if_set(cluster.preempt_youngest_first),
            bills_greatest: if_set(cluster.bills_greatest),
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
            ..Self::default()
        }
    }

    /// A site whose size is still to be chosen.
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Makes a change, and has the writer put `reason` beside each key that it sets. Returns those keys.
    pub(crate) fn change_because(
        &mut self,
        reason: &str,
        change: impl FnOnce(&mut Self),
    ) -> Map<String, Value> {
        let before = self.clone();
        change(self);
        let changed = Partial::between(&before, self).keys;
        self.comments.extend(changed.keys().map(|key| (key.clone(), reason.to_owned())));
        changed
    }

    pub(crate) fn has_unexplained(&self) -> bool {
        !self.unexplained.is_empty() || self.unexplained_stretch.is_some()
    }

    /// Whether it has waiting that stands for no rule.
    pub(crate) fn has_delays(&self) -> bool {
        self.hold.is_some() || self.has_unexplained()
    }

    pub(crate) fn clear_delays(&mut self) {
        (self.hold, self.unexplained) = (None, Vec::new());
        (self.unexplained_as, self.unexplained_stretch) = (None, None);
    }

    pub(crate) fn has_size(&self) -> bool {
        self.cores.is_some() || self.nodes.is_some() || self.cluster.is_some()
    }

    /// The group's site at `index`. It has one core if the table gives no size.
    pub(crate) fn site(&self, index: usize, queue: Discipline) -> Site {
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
        (site.free_rider, site.elastic, site.power) = (self.free_rider, self.elastic, self.power);
        site.member = pick(self.member.as_ref(), index, true);
        site
    }

    /// When those of its sites that are members join and leave. The table stands at `path`.
    pub(crate) fn membership(
        &self,
        dates: Option<&Dates>,
        path: &KeyPath,
    ) -> Result<(Option<Time>, Option<Time>), Invalid> {
        let read = |text: &Option<String>, key| {
            let time = text.as_deref().map(|text| Dates::since_zero(text, dates));
            time.transpose().map_err(|cause| Invalid::at(path.key(key), cause))
        };
        let (joins, leaves) = (read(&self.joins, "joins")?, read(&self.leaves, "leaves")?);
        if joins.zip(leaves).is_some_and(|(joins, leaves)| leaves <= joins) {
            return Err(Invalid::at(path.key("leaves"), "must be later than `joins`"));
        }
        let has_no_member = self.member.as_ref().is_some_and(|own| !own.all().contains(&true));
        if has_no_member && joins.or(leaves).is_some() {
            let cause = "cannot be false at a site that `joins` or `leaves`";
            return Err(Invalid::at(path.key("member"), cause));
        }
        // A date before time 0 has passed when the run begins.
        let [joins, leaves] = [joins, leaves].map(|time| Some(Time::ZERO + clamped(time?)));
        Ok((joins.filter(|&joins| Some(joins) != leaves), leaves))
    }

    /// The first key with more values than the table has sites.
    pub(crate) fn overlong_list(&self) -> Option<&'static str> {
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
            ("member", length(self.member.as_ref())),
        ];
        let overlong = lengths.into_iter().find(|&(_, length)| length > self.count.unwrap_or(1));
        overlong.map(|(key, _)| key)
    }
}

//! The table `[sharing]`, and a site's own terms and dates of membership.

use std::collections::BTreeSet;
use std::sync::Arc;

use gridweave_core::{Cores, GuestPriority, Site, Span, Terms, Time};
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::cluster::{Dates, since_zero};
use super::dating::SiteDates;
use super::file::{File, Invalid, is_default};
use super::site_table::SiteTable;
use crate::input::{KeyPath, OneOrMore, Word};

/// The terms on which sites share. The engine enforces them under every scheduler.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SharingTable {
    /// The share of a site's jobs that may leave home, drawn from the seed; 1 by default. A job's own
    /// `movable` wins over this and the next five keys.
    movable: Option<f64>,
    /// Only the jobs of these users may leave.
    movable_users: Option<Names>,
    /// Only the jobs of these partitions may leave.
    movable_partitions: Option<Names>,
    /// The jobs of these users stay.
    pinned_users: Option<Names>,
    /// The jobs of these partitions stay.
    pinned_partitions: Option<Names>,
    /// The jobs with more cores than this stay.
    pinned_above_cores: Option<u32>,
    /// A site's jobs run this many times as long away from home; 1 by default.
    remote_slowdown: Option<f64>,
    /// The share of a site's cores that guests may hold at once; 1 by default.
    lend_at_most: Option<f64>,
    /// An owner's job that guests have kept waiting this long evicts them; false, for never, by default.
    reclaim_after: Option<Patience>,
    /// Where guests stand in a site's queue; as equals by default.
    guest_priority: Option<GuestPriority>,
    /// The QOS of guests, at the sites that have qualities of service.
    guest_qos: Option<String>,
}

/// One name or several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
struct Names(
    #[serde(deserialize_with = "crate::input::words")]
    #[schemars(with = "OneOrMore<Word>")]
    Vec<String>,
);

impl Names {
    fn of(names: &BTreeSet<String>) -> Self {
        Self(names.iter().cloned().collect())
    }

    fn to_set(&self) -> BTreeSet<String> {
        self.0.iter().map(|name| name.trim().to_owned()).collect()
    }
}

/// A duration, or false for never.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
enum Patience {
    After(Span),
    Never(bool),
}

impl<'de> Deserialize<'de> for Patience {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Bool(false) => Ok(Self::Never(false)),
            span => Span::deserialize(span).map(Self::After).map_err(D::Error::custom),
        }
    }
}

impl SharingTable {
    /// The table that gives these terms, unless they are the default.
    pub(super) fn of(terms: &Terms) -> Option<Self> {
        let unless_one = |value: f64| Some(value).filter(|&value| value != 1.0);
        let if_any = |names: &BTreeSet<String>| (!names.is_empty()).then(|| Names::of(names));
        (!is_default(terms)).then(|| Self {
            movable: unless_one(terms.movable),
            movable_users: terms.movable_users.as_ref().map(Names::of),
            movable_partitions: terms.movable_partitions.as_ref().map(Names::of),
            pinned_users: if_any(&terms.pinned_users),
            pinned_partitions: if_any(&terms.pinned_partitions),
            pinned_above_cores: terms.pinned_above_cores.map(|cores| cores.0),
            remote_slowdown: unless_one(terms.remote_slowdown),
            lend_at_most: unless_one(terms.lend_at_most),
            reclaim_after: terms.reclaim_after.map(Patience::After),
            ..Self::default()
        })
    }

    /// `base` with the keys that this table, which stands at `path`, sets.
    fn over(&self, base: &Terms, path: &KeyPath) -> Result<Terms, Invalid> {
        let set = |names: &Option<Names>| names.as_ref().map(Names::to_set);
        let mut site = Site::new("any", 1);
        site.sharing.clone_from(base);
        let terms = &mut site.sharing;
        terms.movable = self.movable.unwrap_or(base.movable);
        terms.movable_users = set(&self.movable_users).or(terms.movable_users.take());
        terms.movable_partitions =
            set(&self.movable_partitions).or(terms.movable_partitions.take());
        terms.pinned_users = set(&self.pinned_users).unwrap_or_else(|| base.pinned_users.clone());
        terms.pinned_partitions =
            set(&self.pinned_partitions).unwrap_or_else(|| base.pinned_partitions.clone());
        terms.pinned_above_cores = self.pinned_above_cores.map(Cores).or(base.pinned_above_cores);
        terms.remote_slowdown = self.remote_slowdown.unwrap_or(base.remote_slowdown);
        terms.lend_at_most = self.lend_at_most.unwrap_or(base.lend_at_most);
        terms.reclaim_after = match self.reclaim_after {
            Some(Patience::After(span)) => Some(span),
            Some(Patience::Never(_)) => None,
            None => base.reclaim_after,
        };
        site.validate().map_err(|error| Invalid::at(path.key(error.key), error.problem))?;
        Ok(site.sharing)
    }

    /// Gives a site's guests the priority and the QOS that this table, which stands at `path`, sets.
    fn rank_guests(&self, site: &mut Site, path: &KeyPath) -> Result<(), Invalid> {
        let priority =
            self.guest_priority.filter(|rank| site.cluster.is_some() || !is_default(rank));
        if priority.is_none() && self.guest_qos.is_none() {
            return Ok(());
        }
        let cluster = Arc::make_mut(site.cluster.get_or_insert_default());
        cluster.guest_priority = priority.unwrap_or(cluster.guest_priority);
        cluster.guest_qos = self.guest_qos.clone().or(cluster.guest_qos.take());
        site.validate().map_err(|error| Invalid::at(path.key(error.key), error))
    }
}

/// Gives the sites, which have their clusters, their terms and their dates.
pub(super) fn agree(file: &File, dates: &SiteDates, sites: &mut [Site]) -> Result<(), Invalid> {
    let (common, path) = (&file.sharing, KeyPath::root().key("sharing"));
    let terms = common.over(&Terms::default(), &path)?;
    let has_qos =
        |site: &Site| site.cluster.as_ref().is_some_and(|cluster| !cluster.qos.is_empty());
    if common.guest_qos.is_some() && !sites.iter().any(has_qos) {
        return Err(Invalid::at(path.key("guest_qos"), "no site has qualities of service"));
    }
    let tables = file.site.iter().enumerate();
    let mut tables =
        tables.flat_map(|table| std::iter::repeat_n(table, table.1.count.unwrap_or(1)));
    for (id, site) in sites.iter_mut().enumerate() {
        let table = tables.next();
        let own = table.and_then(|(_, table)| table.sharing.as_ref());
        let usual = SharingTable {
            guest_priority: common.guest_priority.filter(|_| {
                table
                    .and_then(|(_, table)| table.guest_priority)
                    .or(own.and_then(|own| own.guest_priority))
                    .is_none()
            }),
            guest_qos: common.guest_qos.clone().filter(|_| {
                let has_own = table.is_some_and(|(_, table)| table.guest_qos.is_some());
                has_qos(site) && !has_own && own.is_none_or(|own| own.guest_qos.is_none())
            }),
            ..SharingTable::default()
        };
        usual.rank_guests(site, &path)?;
        site.sharing.clone_from(&terms);
        let Some((index, table)) = table else { continue };
        let path = KeyPath::root().key("site").index(index);
        if let Some(own) = own {
            site.sharing = own.over(&terms, &path.key("sharing"))?;
            own.rank_guests(site, &path.key("sharing"))?;
        }
        enroll(site, table, dates.of(Some(id)), &path)?;
    }
    Ok(())
}

/// Sets when a site is a member.
fn enroll(
    site: &mut Site,
    table: &SiteTable,
    dates: Option<&Dates>,
    path: &KeyPath,
) -> Result<(), Invalid> {
    let read = |text: &Option<String>, key| {
        let time = text.as_deref().map(|text| since_zero(text, dates));
        time.transpose().map_err(|cause| Invalid::at(path.key(key), cause))
    };
    let (joins, leaves) = (read(&table.joins, "joins")?, read(&table.leaves, "leaves")?);
    site.member = table.member.unwrap_or(true);
    if joins.zip(leaves).is_some_and(|(joins, leaves)| leaves <= joins) {
        return Err(Invalid::at(path.key("leaves"), "must be later than `joins`"));
    }
    if !site.member && joins.or(leaves).is_some() {
        return Err(Invalid::at(
            path.key("member"),
            "cannot be false at a site that `joins` or `leaves`",
        ));
    }
    // A date before time 0 has passed when the run begins.
    let [joins, leaves] = [joins, leaves].map(|time| {
        time.map(|time| {
            Time::from_micros(time.as_micros().clamp(0, Span::LIMIT.as_micros().into()) as u64)
        })
    });
    (site.joins, site.leaves) = (joins.filter(|&joins| Some(joins) != leaves), leaves);
    Ok(())
}

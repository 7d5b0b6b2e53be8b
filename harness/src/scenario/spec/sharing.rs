//! The table `[sharing]`, and a site's own terms.

use std::collections::BTreeSet;

use gridweave_core::{Cores, GuestPriority, Site, Span, Terms};
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::invalid::Invalid;
use super::values::is_default;
use crate::input::{KeyPath, OneOrMore, Word};

/// The terms on which sites share. The engine enforces them under every scheduler.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SharingTable {
    /// The share of a site's jobs that may leave home, drawn from the seed; 1 by default. A job's own
    /// `movable` wins over this and the next five keys.
    pub(crate) movable: Option<f64>,
    /// Only the jobs of these users may leave.
    pub(crate) movable_users: Option<Names>,
    /// Only the jobs of these partitions may leave. A job that names none is of the one that its home gives it.
    pub(crate) movable_partitions: Option<Names>,
    /// The jobs of these users stay.
    pub(crate) pinned_users: Option<Names>,
    /// The jobs of these partitions stay.
    pub(crate) pinned_partitions: Option<Names>,
    /// The jobs with more cores than this stay.
    pub(crate) pinned_above_cores: Option<u32>,
    /// A site's jobs run this many times as long away from home; 1 by default.
    pub(crate) remote_slowdown: Option<f64>,
    /// The share of a site's cores, of its GPUs and of its memory that running guests may hold; 1 by default.
    pub(crate) lend_at_most: Option<f64>,
    /// An owner's job that guests have kept waiting this long evicts them; false, for never, by default.
    pub(crate) reclaim_after: Option<Patience>,
    /// Where guests stand in a site's queue; as equals by default.
    pub(crate) guest_priority: Option<GuestPriority>,
    /// The QOS of guests, at the sites that have a QOS of that name.
    pub(crate) guest_qos: Option<String>,
}

/// One name or several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Names(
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
pub(crate) enum Patience {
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
    pub(crate) fn of(terms: &Terms) -> Option<Self> {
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
    pub(crate) fn over(&self, base: &Terms, path: &KeyPath) -> Result<Terms, Invalid> {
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
}

//! A compute site.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bytes::Bytes;
use super::checkpoint::Checkpoint;
use super::choice::Choice;
use super::elastic::{Elastic, Power};
use super::error::WorldError;
use super::ids::{Cores, SiteId, UserId};
use super::layout::Layout;
use super::role::Role;
use super::terms::Terms;
use super::time::{Span, Time};
use crate::model::cluster::{Cluster, Limits, Node};

const HOUR: Span = Span::from_hours(1);
const HOURS_PER_WEEK: usize = 168;

/// When a queued job may pass those that stand before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Discipline {
    /// First come, first served: no job passes another.
    Fcfs,
    /// A job may pass others if, by the estimates, it does not delay the first.
    #[default]
    Easy,
    /// A job may pass others if, by the estimates, it delays none of them.
    Conservative,
    /// Slurm's main pass and its backfill pass, as [`Passes`](crate::Passes) sets them.
    Slurm,
}

impl fmt::Display for Discipline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Fcfs => "fcfs",
            Self::Easy => "easy",
            Self::Conservative => "conservative",
            Self::Slurm => "slurm",
        })
    }
}

/// What never changes about a site. Start from [`Site::new`] and set the fields that differ.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
// What every job reads comes first, and stays side by side in memory.
#[repr(C)]
pub struct Site {
    /// Unique in its world.
    pub name: String,
    /// From 1 to [`Site::MAX_CORES`]. If its cluster has nodes, a world sets this to their sum.
    pub cores: Cores,
    /// How its queue is served.
    pub queue: Discipline,
    /// A job's runtime here is its runtime divided by this. From 0.001 to 1,000,000; 1 by default.
    pub speed: f64,
    /// The list price of a core-hour; 1 by default.
    pub price: f64,
    /// The share of its speed that the site gives in each local hour, from 0 to 1: 24 values for a
    /// day, 168 for a week that starts on Monday, or none for full speed at all times.
    pub availability: Vec<f64>,
    pub(crate) derived: Derived,
    /// What the site offers, such as its operating system. A job runs only where all its tags are.
    pub tags: BTreeSet<String>,
    /// The virtual organization that the site belongs to; empty by default.
    pub organization: String,
    /// Numbers that describe the site, such as its memory. Only policies read them.
    pub attributes: BTreeMap<String, f64>,
    /// Hours that local time is ahead of UTC, from -24 to 24.
    pub utc_offset: f64,
    /// Whether the site refuses every job but its own, whatever its policies say.
    pub free_rider: bool,
    /// Its nodes, partitions, limits and calendar. With none, it has only cores.
    pub cluster: Option<Arc<Cluster>>,
    policies: BTreeMap<Role, Choice>,
    /// With none, a job that is stopped here loses what it has done here.
    pub checkpoint: Option<Checkpoint>,
    /// With none, its nodes are always up.
    pub elastic: Option<Elastic>,
    /// With none, its energy is not metered.
    pub power: Option<Power>,
    /// Which of its jobs may leave, and what it grants guests.
    pub sharing: Terms,
    /// False for a site that neither lends nor borrows. It runs its own jobs as `local` does.
    pub member: bool,
    /// Until then it neither lends nor borrows.
    pub joins: Option<Time>,
    /// From then on it neither lends nor borrows. Jobs that wait away from home go back, and those
    /// that run are left to end.
    pub leaves: Option<Time>,
}

/// What a world works out from a site's other fields when it is built.
#[derive(Clone, Default)]
pub(crate) struct Derived {
    pub(crate) layout: Option<Arc<Layout>>,
    /// None in a world that has no terms of sharing.
    pub(super) host: Option<Host>,
}

#[derive(Clone, Copy)]
pub(super) struct Host {
    pub(super) id: SiteId,
    /// The most cores that guests may hold, unless that is all.
    pub(super) cap: Option<Cores>,
}

impl PartialEq for Derived {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Derived {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Site {
    /// The most cores that a site, or a whole world, may have.
    pub const MAX_CORES: Cores = Cores(2_000_000_000);

    /// A site with that many cores and defaults for the rest.
    pub fn new(name: impl Into<String>, cores: impl Into<Cores>) -> Self {
        Self {
            name: name.into(),
            cores: cores.into(),
            speed: 1.0,
            price: 1.0,
            organization: String::new(),
            tags: BTreeSet::new(),
            attributes: BTreeMap::new(),
            utc_offset: 0.0,
            availability: Vec::new(),
            queue: Discipline::default(),
            free_rider: false,
            cluster: None,
            policies: BTreeMap::new(),
            checkpoint: None,
            elastic: None,
            power: None,
            sharing: Terms::default(),
            member: true,
            joins: None,
            leaves: None,
            derived: Derived::default(),
        }
    }

    /// The policy that it names for a role that is [a key of sites](crate::RoleInfo::is_key_of_sites): the
    /// order of its queue, say, or a [`Scheduler`](crate::Scheduler) in place of the run's own. Different
    /// schedulers take each other's offers, but not each other's messages.
    pub fn own_policy(&self, role: Role) -> Option<&Choice> {
        self.policies.get(&role)
    }

    /// Names its policy for such a role. Any other role is left to the run.
    pub fn set_own_policy(&mut self, role: Role, policy: Option<Choice>) {
        match policy.filter(|_| role.info().is_key_of_sites) {
            Some(policy) => self.policies.insert(role, policy),
            None => self.policies.remove(&role),
        };
    }

    /// The policies that it names.
    pub(crate) fn own_policies(&self) -> &BTreeMap<Role, Choice> {
        &self.policies
    }

    /// Whether it lends and borrows at `time`.
    #[inline]
    pub fn is_member_at(&self, time: Time) -> bool {
        self.member
            && self.joins.is_none_or(|joins| joins <= time)
            && self.leaves.is_none_or(|leaves| time < leaves)
    }

    /// The most cores that guests may hold at once: its terms' share, rounded down.
    pub fn lendable_cores(&self) -> Cores {
        Cores(self.lendable(self.cores.0.into()) as u32)
    }

    fn lendable(&self, all: u64) -> u64 {
        // 0.29 times 100 is a little less than 29.
        if self.member {
            (self.sharing.lend_at_most * all as f64 * (1.0 + 1e-12)) as u64
        } else {
            0
        }
    }

    /// The most that guests may hold at once: that share of the cores, of the GPUs and of the memory that its
    /// nodes count. It has no limits if the site lends all.
    pub fn guest_limits(&self) -> Limits {
        if self.lendable_cores() >= self.cores {
            return Limits::default();
        }
        let gpus: u64 = self.nodes().iter().map(|node| u64::from(node.gpus)).sum();
        let memory = self
            .nodes()
            .iter()
            .filter_map(|node| node.memory)
            .map(|all| all.0)
            .reduce(u64::saturating_add);
        Limits {
            cores: Some(self.lendable_cores().0),
            gpus: (gpus > 0).then(|| u32::try_from(self.lendable(gpus)).unwrap_or(u32::MAX)),
            memory: memory.map(|all| Bytes(self.lendable(all))),
            ..Limits::default()
        }
    }

    #[inline]
    pub(crate) fn cap(&self) -> Option<Cores> {
        self.derived.host?.cap
    }

    pub(super) fn has_dates(&self) -> bool {
        self.joins.is_some() || self.leaves.is_some()
    }

    /// The share of its speed that the site gives at `time`.
    #[inline]
    pub fn availability_at(&self, time: Time) -> f64 {
        if self.availability.is_empty() {
            return 1.0;
        }
        let hour = self.local_clock(time).as_micros() / HOUR.as_micros();
        self.availability[hour as usize % self.availability.len()]
    }

    /// How long the site takes, from `start`, over work that lasts `work` at speed 1.
    #[inline]
    pub fn time_to_run(&self, work: Span, start: Time) -> Span {
        let at_full_speed = work.mul_f64(1.0 / self.speed);
        if self.availability.is_empty() || at_full_speed.is_zero() {
            at_full_speed
        } else {
            self.stretch_by_availability(at_full_speed, start)
        }
    }

    fn stretch_by_availability(&self, work: Span, start: Time) -> Span {
        let hours_per_cycle: f64 = self.availability.iter().sum();
        let hours = work.as_secs_f64() / HOUR.as_secs_f64();
        // Whole cycles are skipped, but not the last, which may end in hours with nothing to give.
        let cycles = ((hours / hours_per_cycle).ceil() - 1.0).max(0.0);
        let mut left = work.as_secs_f64() - cycles * hours_per_cycle * HOUR.as_secs_f64();
        let mut taken = Span::ZERO;
        for _ in 0..=self.availability.len() {
            let into_hour = self.local_clock(start + taken).as_micros() % HOUR.as_micros();
            let rest_of_hour = HOUR - Span::from_micros(into_hour);
            let share = self.availability_at(start + taken);
            if share > 0.0 && left <= share * rest_of_hour.as_secs_f64() + 1e-7 {
                taken += Span::from_secs_f64(left / share);
                break;
            }
            left -= share * rest_of_hour.as_secs_f64();
            taken += rest_of_hour;
        }
        taken + HOUR * self.availability.len() as u64 * cycles as u64
    }

    /// Local time since a Monday's midnight. A week is added so that it is never negative.
    fn local_clock(&self, time: Time) -> Span {
        (time - Time::ZERO) + HOUR.mul_f64(HOURS_PER_WEEK as f64 + self.utc_offset)
    }

    /// Checks every field against its range.
    pub fn validate(&self) -> Result<(), WorldError> {
        let fail = |key, problem: String| {
            Err(WorldError::new(format_args!("site {:?}", self.name), key, problem))
        };
        let within = |key, value: f64, low: f64, high: f64| {
            if (low..=high).contains(&value) {
                Ok(())
            } else {
                fail(key, format!("must be from {low} to {high}, not {value:?}"))
            }
        };
        if self.name.is_empty() {
            return fail("name", "must not be empty".into());
        }
        if !(Cores(1)..=Self::MAX_CORES).contains(&self.cores) {
            let limit = Self::MAX_CORES;
            return fail("cores", format!("must be from 1 to {limit}, not {}", self.cores));
        }
        within("speed", self.speed, 1e-3, 1e6)?;
        within("price", self.price, 0.0, 1e12)?;
        within("utc_offset", self.utc_offset, -24.0, 24.0)?;
        if let Some((name, value)) = self.attributes.iter().find(|(_, value)| !value.is_finite()) {
            return fail("attributes", format!("must be finite, but {name:?} is {value}"));
        }
        let hours = self.availability.len();
        if ![0, 24, HOURS_PER_WEEK].contains(&hours) {
            return fail("availability", format!("must have 24 or 168 values, not {hours}"));
        }
        for &share in &self.availability {
            within("availability", share, 0.0, 1.0)?;
        }
        if hours > 0 && self.availability.iter().all(|&share| share < 1e-3) {
            return fail("availability", "must be at least 0.001 in some hour".into());
        }
        if let Some(problem) = self.power.and_then(|power| power.fault()) {
            return fail("power", problem);
        }
        if let Some((key, problem)) = self.sharing.fault() {
            return fail(key, problem);
        }
        if self.joins.zip(self.leaves).is_some_and(|(joins, leaves)| leaves <= joins) {
            return fail("leaves", "must be later than `joins`".into());
        }
        if !self.member && self.has_dates() {
            return fail("member", "cannot be false at a site that `joins` or `leaves`".into());
        }
        self.cluster
            .as_ref()
            .map_or(Ok(()), |cluster| cluster.check())
            .or_else(|(key, problem)| fail(key, problem))
    }

    /// Its nodes; none if it has only cores.
    pub fn nodes(&self) -> &[Node] {
        self.cluster.as_ref().map_or(&[], |cluster| &cluster.nodes)
    }

    /// Fills in what a world works out, for a site that is valid.
    pub(super) fn derive(&mut self, id: SiteId, user_id: impl Fn(&str) -> Option<UserId>) {
        if let Some(used) = self.cluster.as_deref().and_then(Cluster::without_unused_nodes) {
            self.cluster = Some(Arc::new(used));
        }
        let layout = |cluster| {
            Arc::new(
                Layout::new(cluster, (id, self.cores, &self.tags), &user_id)
                    .with_cap(self.guest_limits()),
            )
        };
        self.derived = Derived { layout: self.cluster.clone().map(layout), host: None };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives nothing from 08:00 to 18:00, and half its speed otherwise.
    fn office(utc_offset: f64) -> Site {
        let mut site = Site::new("office", 1);
        site.availability = (0..24).map(|h| if (8..18).contains(&h) { 0.0 } else { 0.5 }).collect();
        site.utc_offset = utc_offset;
        site
    }

    #[test]
    fn work_pauses_while_a_site_is_unavailable() {
        let seven = Time::ZERO + HOUR * 7;
        // Half an hour's work is done by 08:00, and the other half from 18:00 to 19:00.
        assert_eq!(office(0.0).time_to_run(HOUR, seven), HOUR * 12);
        assert_eq!(office(-3.0).time_to_run(HOUR, seven), HOUR * 2);
    }

    #[test]
    fn long_work_takes_whole_days() {
        // A day gives 7 hours of work.
        assert_eq!(office(0.0).time_to_run(HOUR * 70, Time::ZERO), HOUR * 240);
        assert_eq!(office(0.0).time_to_run(HOUR * 74, Time::ZERO), HOUR * 248);
    }
}

//! Slurm's multifactor priority.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fair_tree::FairTree;
use crate::{
    Aging, Association, ParameterError, QueuePolicy, QueuedJob, Refresh, Site, Span, Time, Weights,
};

/// Slurm's multifactor priority: a weighted sum of factors, each from 0 to 1, less the job's `nice`. The
/// greatest goes first.
///
/// Priorities are whole numbers, set when a job comes and again every `calc_period`. Usage is what jobs are
/// billed for what they hold, and each site begins with none.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-may-starve" = true))]
struct Parameters {
    /// The weight of the time since the job became eligible, over `max_age`.
    #[schemars(range(min = 0, max = 4294967295u32))]
    age: f64,
    /// The weight of its user's rank in Fair Tree, over the number of users.
    #[schemars(range(min = 0, max = 4294967295u32))]
    fair_share: f64,
    /// The weight of the mean of its shares of the nodes and of the cores.
    #[schemars(range(min = 0, max = 4294967295u32))]
    size: f64,
    /// The weight of its partition's priority, over the greatest.
    #[schemars(range(min = 0, max = 4294967295u32))]
    partition: f64,
    /// The weight of its QOS's priority, over the greatest.
    #[schemars(range(min = 0, max = 4294967295u32))]
    qos: f64,
    /// The weight of its association's priority, over the greatest.
    #[schemars(range(min = 0, max = 4294967295u32))]
    association: f64,
    /// The weights of its shares of each resource of its partition.
    resources: Weights,
    /// The age at which that factor reaches 1.
    max_age: Span,
    /// The time in which past usage halves; it never does if this is 0.
    half_life: Span,
    /// The time between two updates of usage and priorities; at least a second.
    calc_period: Span,
    /// Whether the size factor is the greater the smaller the job is.
    favor_small: bool,
    /// Whether the size factor is its share of the cores over the minutes of its time limit.
    size_relative_to_time: bool,
    /// Whether age counts from submission, whatever holds the job.
    accrue_always: bool,
    /// If not, the fair-share factor is Slurm's classic one: 2 to the minus usage over shares.
    fair_tree: bool,
    /// What the classic factor divides that exponent by.
    #[schemars(range(min = 1))]
    dampening: f64,
    /// Whether a partition's priority is divided by the greatest.
    normalize_partition: bool,
    /// Whether a QOS's priority is.
    normalize_qos: bool,
    /// Whether an association's priority is.
    normalize_association: bool,
    /// Whether a job's resources are divided by its partition's.
    normalize_resources: bool,
}

impl Default for Parameters {
    fn default() -> Self {
        let week = Span::from_hours(7 * 24);
        Self {
            age: 1000.0,
            fair_share: 10_000.0,
            size: 0.0,
            partition: 1000.0,
            qos: 1000.0,
            max_age: week,
            half_life: week,
            calc_period: Span::from_mins(5),
            favor_small: false,
            association: 0.0,
            resources: Weights::default(),
            size_relative_to_time: false,
            accrue_always: false,
            fair_tree: true,
            dampening: 1.0,
            normalize_partition: true,
            normalize_qos: true,
            normalize_association: true,
            normalize_resources: true,
        }
    }
}

register!(priority, "multifactor", Parameters, build = build);

fn build(parameters: &Parameters, site: &Site) -> Result<Multifactor, ParameterError> {
    let cluster = site.cluster.clone().unwrap_or_default();
    if !parameters.resources.are_valid() {
        return Err(ParameterError::new("resources", "must have weights from 0 to 1e12"));
    }
    let per_unit = |weight: f64, is_normal: bool, most: Option<u32>| {
        weight / f64::from(most.filter(|_| is_normal).unwrap_or(1).max(1))
    };
    let priorities = association_priorities(&cluster.associations);
    let most = priorities.iter().copied().max();
    let per_priority = per_unit(parameters.association, parameters.normalize_association, most);
    Ok(Multifactor {
        period: parameters.calc_period.max(Span::from_secs(1)),
        per_partition_priority: per_unit(
            parameters.partition,
            parameters.normalize_partition,
            cluster.partitions.iter().map(|p| p.priority).max(),
        ),
        per_qos_priority: per_unit(
            parameters.qos,
            parameters.normalize_qos,
            cluster.qos.iter().map(|qos| qos.priority).max(),
        ),
        of_associations: priorities.into_iter().map(|own| per_priority * f64::from(own)).collect(),
        weighs_resources: parameters.resources != Weights::default(),
        cores: site.cores.0.into(),
        nodes: cluster.nodes.len() as f64,
        tree: FairTree::new(&cluster.associations, parameters.half_life),
        next_update: Time::ZERO,
        weights: parameters.clone(),
    })
}

/// Each association's priority: its own, or else the nearest above it.
fn association_priorities(all: &[Association]) -> Vec<u32> {
    let accounts: FxHashMap<_, _> =
        all.iter().filter(|own| own.user.is_none()).map(|own| (&own.account, own)).collect();
    let above = |own: &&Association| {
        accounts.get(if own.user.is_some() { &own.account } else { own.parent.as_ref()? }).copied()
    };
    all.iter()
        .map(|own| {
            std::iter::successors(Some(own), above).find_map(|own| own.priority).unwrap_or(0)
        })
        .collect()
}

struct Multifactor {
    weights: Parameters,
    period: Span,
    per_partition_priority: f64,
    per_qos_priority: f64,
    /// What each association adds to a priority.
    of_associations: Vec<f64>,
    weighs_resources: bool,
    cores: f64,
    nodes: f64,
    tree: FairTree,
    next_update: Time,
}

impl Multifactor {
    #[inline]
    fn update(&mut self, now: Time) {
        if now >= self.next_update {
            let last =
                Time::from_micros(now.as_micros() - now.as_micros() % self.period.as_micros());
            self.tree.advance(last, self.period);
            self.next_update = last + self.period;
        }
    }

    fn size(&self, job: QueuedJob) -> f64 {
        let (cores, nodes) = (f64::from(job.cores().0) / self.cores, f64::from(job.nodes()));
        let size = match (self.weights.favor_small, self.nodes) {
            (favors_small, all) if self.weights.size_relative_to_time => {
                let share = if all > 0.0 { cores.max(nodes / all) } else { cores };
                let size = share / (job.estimate().as_secs_f64() / 60.0).max(1.0);
                if favors_small { 1.0 - size } else { size }
            }
            (false, 0.0) => cores,
            (true, 0.0) => 1.0 - cores,
            (false, all) => (cores + nodes / all) / 2.0,
            (true, all) => (1.0 - cores + (all - nodes) / all) / 2.0,
        };
        size.clamp(0.0, 1.0)
    }

    fn of_resources(&self, job: QueuedJob) -> f64 {
        let weights = &self.weights.resources;
        let term = |((weight, own), (_, all)): ((f64, f64), (f64, f64))| match self
            .weights
            .normalize_resources
        {
            true if all > 0.0 => weight * own / all,
            true => 0.0,
            false => weight * own,
        };
        weights.terms(job.resources()).zip(weights.terms(job.capacity())).map(term).sum()
    }

    #[inline]
    fn fair_share(&mut self, job: QueuedJob, now: Time) -> f64 {
        self.update(now);
        match self.weights.fair_tree {
            true => self.tree.factor(job),
            false => self.tree.classic_factor(job, self.weights.dampening),
        }
    }

    #[inline(always)]
    fn priority(&mut self, job: QueuedJob, now: Time) -> Aging {
        let Parameters { age, size, fair_share, max_age, .. } = self.weights;
        let terms = [
            if size > 0.0 { size * self.size(job) } else { 0.0 },
            self.per_partition_priority * f64::from(job.partition().map_or(0, |p| p.priority)),
            self.per_qos_priority * f64::from(job.qos().map_or(0, |qos| qos.priority)),
            job.association().map_or(0.0, |own| self.of_associations[own]),
            if self.weighs_resources { self.of_resources(job) } else { 0.0 },
            if fair_share > 0.0 { fair_share * self.fair_share(job, now) } else { 0.0 },
            -f64::from(job.request().nice),
        ];
        Aging::new(age, max_age, terms)
    }

    fn charge(&mut self, job: QueuedJob, sign: f64, now: Time) {
        if self.weights.fair_share > 0.0 {
            self.update(now);
            let factor = job.qos().map_or(1.0, |qos| qos.usage_factor);
            self.tree.charge(job, sign * factor * job.billing(), now);
        }
    }
}

impl QueuePolicy for Multifactor {
    fn rank(&mut self, job: QueuedJob, now: Time) -> f64 {
        let age = if self.weights.accrue_always { now - job.submit() } else { job.age(now) };
        self.priority(job, now).rank(age)
    }

    fn aging(&mut self, job: QueuedJob, now: Time) -> Option<Aging> {
        Some(self.priority(job, now))
    }

    fn refresh(&self) -> Refresh {
        Refresh::Every(self.period)
    }

    fn on_started(&mut self, job: QueuedJob, now: Time) {
        self.charge(job, 1.0, now);
    }

    fn on_suspended(&mut self, job: QueuedJob, now: Time) {
        self.charge(job, -1.0, now);
    }

    fn on_resumed(&mut self, job: QueuedJob, now: Time) {
        self.charge(job, 1.0, now);
    }

    fn on_ended(&mut self, job: QueuedJob, _: Time, now: Time) {
        self.charge(job, -1.0, now);
    }
}

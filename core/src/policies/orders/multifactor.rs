//! Slurm's multifactor priority.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fair_tree::FairTree;
use crate::{ParameterError, QueuePolicy, QueuedJob, Refresh, Site, Span, Time};

/// Slurm's multifactor priority: a weighted sum of five factors, each from 0 to 1. The greatest goes first.
///
/// Priorities are whole numbers, set when a job comes and again every `calc_period`. Usage is counted in
/// core-seconds, and each site begins with none.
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
    /// The age at which that factor reaches 1.
    max_age: Span,
    /// The time in which past usage halves; it never does if this is 0.
    half_life: Span,
    /// The time between two updates of usage and priorities; at least a second.
    calc_period: Span,
    /// Whether the size factor is the greater the smaller the job is.
    favor_small: bool,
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
        }
    }
}

register!(priority, "multifactor", Parameters, build = build);

fn build(parameters: &Parameters, site: &Site) -> Result<Multifactor, ParameterError> {
    let cluster = site.cluster.clone().unwrap_or_default();
    let per_unit = |weight: f64, most: Option<u32>| weight / f64::from(most.unwrap_or(1).max(1));
    Ok(Multifactor {
        period: parameters.calc_period.max(Span::from_secs(1)),
        per_partition_priority: per_unit(
            parameters.partition,
            cluster.partitions.iter().map(|p| p.priority).max(),
        ),
        per_qos_priority: per_unit(
            parameters.qos,
            cluster.qos.iter().map(|qos| qos.priority).max(),
        ),
        cores: site.cores.0.into(),
        nodes: cluster.nodes.len() as f64,
        tree: FairTree::new(&cluster.associations, parameters.half_life),
        next_update: Time::ZERO,
        weights: parameters.clone(),
    })
}

struct Multifactor {
    weights: Parameters,
    period: Span,
    per_partition_priority: f64,
    per_qos_priority: f64,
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
            (false, 0.0) => cores,
            (true, 0.0) => 1.0 - cores,
            (false, all) => (cores + nodes / all) / 2.0,
            (true, all) => (1.0 - cores + (all - nodes) / all) / 2.0,
        };
        size.clamp(0.0, 1.0)
    }

    fn charge(&mut self, job: QueuedJob, sign: f64, now: Time) {
        if self.weights.fair_share > 0.0 {
            self.update(now);
            let factor = job.qos().map_or(1.0, |qos| qos.usage_factor);
            self.tree.charge(job, sign * factor * f64::from(job.cores().0), now);
        }
    }
}

impl QueuePolicy for Multifactor {
    fn rank(&mut self, job: QueuedJob, now: Time) -> f64 {
        let Parameters { age, size, fair_share, max_age, .. } = self.weights;
        let waited = (now - job.eligible()).as_micros() as f64;
        let mut priority = age * (waited / max_age.as_micros() as f64).min(1.0)
            + size * self.size(job)
            + self.per_partition_priority * f64::from(job.partition().map_or(0, |p| p.priority))
            + self.per_qos_priority * f64::from(job.qos().map_or(0, |qos| qos.priority));
        if fair_share > 0.0 {
            self.update(now);
            priority += fair_share * self.tree.factor(job);
        }
        -f64::from(priority as u32)
    }

    fn refresh(&self) -> Refresh {
        Refresh::Every(self.period)
    }

    fn on_started(&mut self, job: QueuedJob, now: Time) {
        self.charge(job, 1.0, now);
    }

    fn on_ended(&mut self, job: QueuedJob, _: Time, now: Time) {
        self.charge(job, -1.0, now);
    }
}

//! The rules of one site, and the keys that give them.

use std::sync::Arc;

use gridweave_core::{Choice, Discipline, Role};
use serde_json::{Map, Value};

use super::limits::UserLimits;
use super::machine::Machine;
use super::standstills::Standstill;
use crate::input::OneOrMore;
use crate::output::{count, plural};
use crate::scenario::Scenario;
use crate::scenario::spec::{PolicyKey, SiteTable};

/// Which jobs may pass others.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Backfill {
    discipline: Discipline,
    is_shortest_first: bool,
    is_predicted: bool,
}

impl Backfill {
    /// Every discipline, and EASY's two variants.
    pub(super) fn all() -> Vec<Self> {
        use Discipline::{Conservative, Easy, Fcfs, Slurm};
        let plain = [Easy, Fcfs, Conservative, Slurm]
            .map(|discipline| Self { discipline, ..Self::default() });
        let variants = [false, true].map(|is_predicted| Self {
            is_shortest_first: true,
            is_predicted,
            ..Self::default()
        });
        plain.into_iter().chain(variants).collect()
    }
}

/// Every built-in order, some with other parameters too. None is the order of submission.
///
/// A recorded job ran in one piece, so no order may preempt: the work that it lost would pass for waiting. Without
/// preemption, `least-attained-service` is the order of submission.
pub(super) fn orders() -> Vec<Option<Choice>> {
    let with = |name, parameters: &[(&str, Value)]| {
        let mut order = Choice::new(name);
        order
            .parameters
            .extend(parameters.iter().map(|(key, value)| ((*key).into(), value.clone())));
        order
    };
    let plain = ["shortest-first", "smallest-area", "wfp", "multifactor", "last-two"];
    let by_size = [("fair_share", 0.into()), ("size", 10_000.into()), ("favor_small", true.into())];
    let others = [
        with("multifactor", &[("age", 10_000.into()), ("fair_share", 2000.into())]),
        with("multifactor", &by_size[..2]),
        with("multifactor", &by_size),
        with("last-two", &[("shortest_first", true.into())]),
    ];
    [None].into_iter().chain(plain.map(Choice::new).into_iter().chain(others).map(Some)).collect()
}

/// The default leaves a site as it was given.
#[derive(Debug, Clone, Default)]
pub(super) struct Model {
    pub(super) machine: Machine,
    pub(super) limits: UserLimits,
    pub(super) standstills: Vec<Standstill>,
    /// Whether the log records what its jobs waited for, which the site would otherwise ignore.
    pub(super) has_dependencies: bool,
    pub(super) order: Option<Choice>,
    pub(super) backfill: Backfill,
    /// What the replays showed of the order, and of backfilling.
    pub(super) evidence: [String; 2],
}

/// A site's table, and the keys of it that were fitted.
#[derive(Clone)]
pub(super) struct Fit {
    pub(super) table: SiteTable,
    pub(super) keys: Map<String, Value>,
}

impl Fit {
    pub(super) fn set(&mut self, evidence: &str, change: impl FnOnce(&mut SiteTable)) {
        self.keys.extend(self.table.change_because(evidence, change));
    }
}

impl Model {
    /// How many rules it has that must each earn their place. Standstills have evidence enough.
    pub(super) fn rules(&self) -> usize {
        let Self { machine, limits, order, backfill, .. } = self;
        let queue = usize::from(order.is_some()) + usize::from(*backfill != Backfill::default());
        machine.rules + machine.eras.len() + limits.count() + queue
    }

    /// The site at that index of `given`, with these rules.
    pub(super) fn write(&self, given: &Scenario, index: usize) -> Fit {
        let Self { machine, limits, standstills, has_dependencies, order, backfill, evidence } =
            self;
        let mut site = given.sites()[index].clone();
        let cluster = Arc::make_mut(site.cluster.get_or_insert_default());
        if !machine.nodes.is_empty() {
            (cluster.nodes, cluster.partitions) =
                (machine.nodes.clone(), machine.partitions.clone());
        }
        let down = Vec::from_iter(standstills.iter().filter_map(|own| own.outage()));
        let (outages, announced) = (down.len(), standstills.len() - down.len());
        cluster.outages.extend(machine.eras.iter().map(|(_, outage)| outage.clone()).chain(down));
        cluster.reservations.extend(standstills.iter().filter_map(|own| own.reservation()));
        let SiteTable { nodes, partition, outage, reservation, .. } = given.table_of(index, &site);

        let mut fit = Fit { table: given.spec().site[index].clone(), keys: Map::new() };
        if !machine.nodes.is_empty() {
            fit.set(&machine.evidence[0], |table| (table.cores, table.nodes) = (None, nodes));
            fit.set(&machine.evidence[1], |table| table.partition = partition);
        } else if let Some(cores) = machine.cores {
            fit.set(&machine.evidence[0], |table| table.cores = Some(OneOrMore::one(cores)));
        }
        fit.set("the log records dependencies or begin times", |table| {
            table.dependencies |= has_dependencies
        });
        if limits.count() > 0 {
            fit.set(&limits.evidence(), |table| table.per_user = Some(limits.limits()));
        }
        let eras = machine.eras.iter().map(|(era, _)| {
            format!(
                "for a long time use stopped at {} cores while jobs waited",
                count(era.ceiling.level.into())
            )
        });
        let idle = |times| {
            format!("{} in which nothing started though jobs had room", plural(times, "time"))
        };
        let causes = Vec::from_iter(eras.chain((outages > 0).then(|| idle(outages))));
        if !causes.is_empty() {
            fit.set(&causes.join("; "), |table| table.outage = outage);
        }
        if announced > 0 {
            let cause = format!("{}, and into which no estimate ran", idle(announced));
            fit.set(&cause, |table| table.reservation = reservation);
        }
        let order = order.clone().map(|own| match own.parameters.is_empty() {
            true => PolicyKey::Name(own.name),
            false => PolicyKey::Table(own),
        });
        fit.set(&evidence[0], |table| {
            table.policies.extend(order.map(|own| (Role::Priority, own)))
        });
        fit.set(&evidence[1], |table| {
            if backfill.discipline != Discipline::default() {
                table.queue = Some(OneOrMore::one(backfill.discipline));
            }
            let named = [
                backfill.is_shortest_first.then_some((Role::BackfillOrder, "shortest-first")),
                backfill.is_predicted.then_some((Role::Predictor, "user-history")),
            ];
            table.policies.extend(
                named
                    .into_iter()
                    .flatten()
                    .map(|(role, name)| (role, PolicyKey::Name(name.into()))),
            );
        });
        fit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_order_is_tried_unless_it_preempts() {
        let (tried, catalog) = (orders(), gridweave_core::catalog().unwrap());
        for info in catalog.of(Role::Priority).filter(|info| info.name != "submit-order") {
            let is_tried = tried.iter().flatten().any(|own| own.name == info.name);
            assert_eq!(is_tried, info.name != "least-attained-service", "{}", info.name);
        }
    }
}

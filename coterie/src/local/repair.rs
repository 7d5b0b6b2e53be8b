//! Making a local coterie nondominated.
//!
//! One could add a witness as a quorum, minimize and repeat, but there may be exponentially many.
//! This adds them all at once. Call a set *allowed* if it meets every quorum of the process and of
//! its rivals. Two allowed sets can be disjoint only if each one's complement is allowed too. So
//! take every allowed set whose complement is not allowed, and of a set and its complement that are
//! both allowed, the one that holds a majority. These all meet. An allowed set that is left out has
//! a quorum in its complement, so it is no witness. Repairing a rival later only removes witnesses,
//! so one pass over the processes is enough.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::LocalCoterie;
use crate::circuit::{Builder, Circuit};
use crate::diagram::Table;
use crate::{Coterie, Error};

/// The most wires in a repaired coterie. Every pick of a quorum walks them.
const MAX_WIRES: usize = 50_000;
/// The most wires and decision diagram steps for all processes together: about half a second.
const MAX_WORK: usize = 5_000_000;
/// The decision diagram steps in which one repaired coterie may be simplified.
const MAX_SIMPLIFYING: usize = 100_000;

impl LocalCoterie {
    /// A nondominated local coterie that equals or dominates this one.
    ///
    /// One process may get a quorum that a rival could have had instead, but none loses any.
    /// A process is left as it is if its coterie would grow past 50,000 terms,
    /// or after 5 million steps in all: see [`skipped_repairs`](Self::skipped_repairs).
    #[must_use]
    pub fn repaired(mut self) -> Self {
        self.fingerprint.take();
        let mut work = 0;
        for index in self.repair_order() {
            if work < MAX_WORK
                && let Some(coterie) = self.repair(index, &mut work)
            {
                self.groups[index].coterie = coterie;
                self.groups[index].is_settled = true;
            }
        }
        let is_skipped = |&process: &usize| {
            self.group_of[process].is_some_and(|group| !self.groups[group].is_settled)
        };
        self.skipped = (0..self.graph.processes()).filter(is_skipped).collect();
        self
    }

    /// The processes that [`repaired`](Self::repaired) left as they were because of their size.
    /// Their coteries are safe to use, but may be dominated.
    pub fn skipped_repairs(&self) -> &[usize] {
        &self.skipped
    }

    /// The unsettled groups, in rounds within which no two are rivals.
    ///
    /// A repaired coterie takes in nodes of those of its rivals. In plain order that would pile up along
    /// a chain of rivals. This way it goes no further than there are rounds.
    fn repair_order(&self) -> Vec<usize> {
        let mut rounds_taken: BTreeMap<usize, FixedBitSet> = BTreeMap::new();
        let mut order = Vec::new();
        for (index, group) in self.groups.iter().enumerate().filter(|(_, g)| !g.is_settled) {
            let resources = self.graph.resources_of(group.first_process);
            let mut taken = FixedBitSet::new();
            resources.iter().filter_map(|r| rounds_taken.get(r)).for_each(|r| taken.union_with(r));
            let round = taken.zeroes().next().unwrap_or(taken.len());
            resources
                .iter()
                .for_each(|&r| rounds_taken.entry(r).or_default().grow_and_insert(round));
            order.push((round, index));
        }
        order.sort_unstable();
        order.into_iter().map(|(_, index)| index).collect()
    }

    fn repair(&self, group: usize, work: &mut usize) -> Option<Coterie> {
        let old = &self.groups[group].coterie;
        let rivals: Vec<_> = self.rivals(group).iter().map(|&r| &self.groups[r].coterie).collect();
        *work += rivals.iter().map(|rival| rival.circuit.wires() + 1).sum::<usize>();
        if *work > MAX_WORK {
            return None;
        }
        let completed = complete(&old.circuit, &old.transversals(rivals));
        let mut table = Table::with_budget(MAX_SIMPLIFYING);
        let simplified = simplify(&mut table, &old.circuit, &completed);
        *work += table.steps() + completed.wires();
        let circuit = match simplified {
            Ok(None) => return Some(old.clone()),
            Ok(Some(simple)) if simple.wires() < completed.wires().max(256) => simple,
            _ => completed,
        };
        (circuit.wires() <= MAX_WIRES).then(|| Coterie::new(circuit))
    }
}

fn complete(old: &Circuit, allowed: &Circuit) -> Circuit {
    Builder::build(|builder| {
        // The old quorums are among the new ones anyway. Naming them keeps picks as small as before.
        let kept = builder.import(old);
        let voters = builder.nodes(&old.nodes().collect::<Vec<_>>());
        let wins = vec![builder.import(&allowed.dual()), builder.majority(&voters)];
        let conditions = vec![builder.import(allowed), builder.any(wins)];
        let added = builder.all(conditions);
        builder.any(vec![kept, added])
    })
}

/// `new` in a form that no longer refers to the rivals' coteries, or `None` if it equals `old`.
fn simplify(table: &mut Table, old: &Circuit, new: &Circuit) -> Result<Option<Circuit>, Error> {
    let (old, new) = (table.compile(old)?, table.compile(new)?);
    Ok((old != new).then(|| table.extract(new).to_circuit()))
}

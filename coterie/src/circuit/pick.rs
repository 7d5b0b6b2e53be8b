//! Choosing a quorum among the live nodes, without listing any.

use rustc_hash::FxHashMap;

use super::{Circuit, Gate, GateId};
use crate::Nodes;

impl Circuit {
    /// A minimal accepted subset of `live`: a small one, with early nodes in preference to late.
    pub(crate) fn pick(&self, live: impl IntoIterator<Item = usize>) -> Option<Nodes> {
        let mut ranks = FxHashMap::default();
        for (rank, node) in live.into_iter().enumerate() {
            ranks.entry(node).or_insert(rank);
        }
        let mut chosen = self.cheap_set(&ranks)?;
        chosen.sort_unstable_by_key(|&(_, node)| std::cmp::Reverse(ranks[&node]));
        // Votes that share nodes chose independently, so some of the chosen may be spare.
        let mut tally = Tally::new(self);
        chosen.iter().for_each(|&(gate, _)| tally.set(gate, true));
        chosen.retain(|&(gate, _)| {
            tally.set(gate, false);
            let is_needed = !tally.is_on(self.gates.len() - 1);
            if is_needed {
                tally.set(gate, true);
            }
            is_needed
        });
        Some(chosen.into_iter().map(|(_, node)| node).collect())
    }

    /// An accepted set, as gates and their nodes. Each vote takes the inputs that cost least a vote.
    fn cheap_set(&self, ranks: &FxHashMap<usize, usize>) -> Option<Vec<(GateId, usize)>> {
        // So small that all ranks together weigh less than one more node.
        let step = 1.0 / ((ranks.len() + 1) * (ranks.len() + 1)) as f64;
        let mut costs: Vec<Option<f64>> = Vec::with_capacity(self.gates.len());
        for gate in &self.gates {
            costs.push(match gate {
                Gate::Node(node) => ranks.get(node).map(|&rank| 1.0 + rank as f64 * step),
                Gate::Vote { need, inputs } => cheap_inputs(*need, inputs, &costs)
                    .map(|taken| taken.iter().map(|offer| offer.cost).sum()),
            });
        }
        let output = self.gates.len() - 1;
        costs[output]?;
        let mut used = vec![false; self.gates.len()];
        used[output] = true;
        let mut chosen = Vec::new();
        for (id, gate) in self.gates.iter().enumerate().rev() {
            match gate {
                _ if !used[id] => {}
                Gate::Node(node) => chosen.push((id, *node)),
                Gate::Vote { need, inputs } => {
                    for offer in cheap_inputs(*need, inputs, &costs)? {
                        used[offer.input] = true;
                    }
                }
            }
        }
        Some(chosen)
    }
}

struct Offer {
    input: GateId,
    votes: u64,
    cost: f64,
}

fn cheap_inputs(need: u64, inputs: &[(GateId, u64)], costs: &[Option<f64>]) -> Option<Vec<Offer>> {
    let offer = |&(input, votes): &(GateId, u64)| Some(Offer { input, votes, cost: costs[input]? });
    let mut offers: Vec<Offer> = inputs.iter().filter_map(offer).collect();
    let price = |offer: &Offer| offer.cost / offer.votes as f64;
    offers.sort_by(|a, b| price(a).total_cmp(&price(b)));
    let mut votes = 0;
    let last = offers.iter().position(|offer| {
        votes += offer.votes;
        votes >= need
    })?;
    offers.truncate(last + 1);
    Some(offers)
}

/// The votes that each gate has, kept up to date as single nodes come and go.
struct Tally<'a> {
    gates: &'a [Gate],
    votes: Vec<u64>,
    /// Every wire as (input, the gate that it feeds, votes), in order of input.
    wires: Vec<(GateId, GateId, u64)>,
    flipped: Vec<GateId>,
}

impl<'a> Tally<'a> {
    fn new(circuit: &'a Circuit) -> Self {
        let gates = &circuit.gates[..];
        let mut wires = Vec::new();
        for (id, gate) in gates.iter().enumerate() {
            wires.extend(gate.inputs().iter().map(|&(input, votes)| (input, id, votes)));
        }
        wires.sort_unstable();
        Self { gates, votes: vec![0; gates.len()], wires, flipped: Vec::new() }
    }

    fn is_on(&self, gate: GateId) -> bool {
        match self.gates[gate] {
            Gate::Node(_) => self.votes[gate] > 0,
            Gate::Vote { need, .. } => self.votes[gate] >= need,
        }
    }

    /// Flips a node's gate. The circuit is monotone, so whatever else flips does so the same way.
    fn set(&mut self, node_gate: GateId, on: bool) {
        self.votes[node_gate] = u64::from(on);
        self.flipped.push(node_gate);
        while let Some(gate) = self.flipped.pop() {
            let first = self.wires.partition_point(|wire| wire.0 < gate);
            for &(_, fed, votes) in self.wires[first..].iter().take_while(|wire| wire.0 == gate) {
                let was_on = self.is_on(fed);
                self.votes[fed] =
                    if on { self.votes[fed] + votes } else { self.votes[fed] - votes };
                if self.is_on(fed) != was_on {
                    self.flipped.push(fed);
                }
            }
        }
    }
}

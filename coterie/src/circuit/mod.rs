//! Quorum systems held by structure: weighted votes among nodes and among other votes.
//!
//! A circuit says whether a set of nodes holds a quorum. The quorums are the minimal sets that it
//! accepts, so Min never has to be computed.

mod pick;

use rustc_hash::FxHashMap;

use crate::Nodes;

/// The position of a gate in its circuit.
pub(crate) type GateId = usize;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    /// On when the node is in the set.
    Node(usize),
    /// On when the inputs that are on have `need` votes. All of them together have enough.
    Vote { need: u64, inputs: Vec<(GateId, u64)> },
}

impl Gate {
    pub(crate) fn inputs(&self) -> &[(GateId, u64)] {
        match self {
            Self::Node(_) => &[],
            Self::Vote { inputs, .. } => inputs,
        }
    }

    fn renumbered(&self, new_ids: &[GateId]) -> Self {
        match self {
            Self::Node(node) => Self::Node(*node),
            Self::Vote { need, inputs } => Self::Vote {
                need: *need,
                inputs: inputs.iter().map(|&(input, votes)| (new_ids[input], votes)).collect(),
            },
        }
    }
}

/// Gates that follow their inputs. The last one is the output.
///
/// Each node has one gate, and their order is the variable order of the decision diagram.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Circuit {
    gates: Vec<Gate>,
}

impl Circuit {
    pub(crate) fn gates(&self) -> &[Gate] {
        &self.gates
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = usize> {
        self.gates.iter().filter_map(|gate| match gate {
            Gate::Node(node) => Some(*node),
            Gate::Vote { .. } => None,
        })
    }

    /// The number of connections between gates, which is the cost of one evaluation.
    pub(crate) fn wires(&self) -> usize {
        self.gates.iter().map(|gate| gate.inputs().len()).sum()
    }

    /// Whether no gate is used twice, so that the inputs of each vote fail independently.
    pub(crate) fn is_tree(&self) -> bool {
        self.wires() + 1 == self.gates.len()
    }

    pub(crate) fn accepts(&self, nodes: &Nodes) -> bool {
        let mut on: Vec<bool> = Vec::with_capacity(self.gates.len());
        for gate in &self.gates {
            on.push(match gate {
                Gate::Node(node) => nodes.contains(node),
                Gate::Vote { need, inputs } => {
                    let cast = inputs.iter().filter(|&&(input, _)| on[input]);
                    cast.map(|&(_, votes)| votes).sum::<u64>() >= *need
                }
            });
        }
        on[self.gates.len() - 1]
    }

    /// The circuit that accepts the sets which meet every quorum of this one.
    pub(crate) fn dual(&self) -> Self {
        let mut dual = self.clone();
        for gate in &mut dual.gates {
            if let Gate::Vote { need, inputs } = gate {
                *need = inputs.iter().map(|&(_, votes)| votes).sum::<u64>() - *need + 1;
            }
        }
        dual
    }

    /// The circuit that accepts what all of `parts` accept. There must be at least one.
    pub(crate) fn all<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Builder::build(|builder| {
            let parts: Vec<_> = parts.into_iter().map(|part| builder.import(part)).collect();
            builder.all(parts)
        })
    }
}

/// Collects gates, and keeps one copy of those that are equal.
#[derive(Default)]
pub(crate) struct Builder {
    gates: Vec<Gate>,
    ids: FxHashMap<Gate, GateId>,
}

impl Builder {
    /// The circuit whose output is the gate that `describe` gives, without the gates it does not use.
    pub(crate) fn build(describe: impl FnOnce(&mut Self) -> GateId) -> Circuit {
        let mut builder = Self::default();
        let output = describe(&mut builder);
        let mut used = vec![false; output + 1];
        used[output] = true;
        for id in (0..=output).rev() {
            if used[id] {
                builder.gates[id].inputs().iter().for_each(|&(input, _)| used[input] = true);
            }
        }
        let mut new_ids = vec![0; output + 1];
        let mut gates = Vec::new();
        for id in (0..=output).filter(|&id| used[id]) {
            new_ids[id] = gates.len();
            gates.push(builder.gates[id].renumbered(&new_ids));
        }
        Circuit { gates }
    }

    fn add(&mut self, gate: Gate) -> GateId {
        *self.ids.entry(gate).or_insert_with_key(|gate| {
            self.gates.push(gate.clone());
            self.gates.len() - 1
        })
    }

    pub(crate) fn node(&mut self, node: usize) -> GateId {
        self.add(Gate::Node(node))
    }

    pub(crate) fn nodes(&mut self, nodes: &[usize]) -> Vec<GateId> {
        nodes.iter().map(|&node| self.node(node)).collect()
    }

    /// `need` must be from 1 to the sum of the votes.
    pub(crate) fn vote(&mut self, need: u64, mut inputs: Vec<(GateId, u64)>) -> GateId {
        inputs.retain(|&(_, votes)| votes > 0);
        match inputs[..] {
            [(only, _)] => only,
            _ => self.add(Gate::Vote { need, inputs }),
        }
    }

    pub(crate) fn all(&mut self, inputs: Vec<GateId>) -> GateId {
        let inputs = one_vote_each(inputs);
        self.vote(inputs.len() as u64, inputs)
    }

    pub(crate) fn any(&mut self, inputs: Vec<GateId>) -> GateId {
        self.vote(1, one_vote_each(inputs))
    }

    /// More than half of the inputs. Of an even number the first has two votes, so none can tie.
    pub(crate) fn majority(&mut self, inputs: &[GateId]) -> GateId {
        if inputs.len() <= 2 {
            return inputs[0];
        }
        let mut inputs: Vec<_> = inputs.iter().map(|&input| (input, 1)).collect();
        inputs[0].1 += u64::from(inputs.len().is_multiple_of(2));
        self.vote(inputs.len() as u64 / 2 + 1, inputs)
    }

    /// The hub and one of the rim, or the whole rim: the step of trees and of cohorts alike.
    pub(crate) fn wheel(&mut self, hub: GateId, rim: &[GateId]) -> GateId {
        let spokes = rim.len() as u64;
        let rim = rim.iter().map(|&input| (input, 1));
        self.vote(spokes, [(hub, spokes - 1)].into_iter().chain(rim).collect())
    }

    pub(crate) fn import(&mut self, circuit: &Circuit) -> GateId {
        self.import_with(circuit, Self::node)
    }

    /// Copies a circuit, with what `replace` gives in the place of each node.
    pub(crate) fn import_with(
        &mut self,
        circuit: &Circuit,
        mut replace: impl FnMut(&mut Self, usize) -> GateId,
    ) -> GateId {
        let mut new_ids = Vec::with_capacity(circuit.gates.len());
        for gate in &circuit.gates {
            new_ids.push(match gate {
                Gate::Node(node) => replace(self, *node),
                Gate::Vote { .. } => self.add(gate.renumbered(&new_ids)),
            });
        }
        new_ids[circuit.gates.len() - 1]
    }
}

fn one_vote_each(mut inputs: Vec<GateId>) -> Vec<(GateId, u64)> {
    inputs.sort_unstable();
    inputs.dedup();
    inputs.into_iter().map(|input| (input, 1)).collect()
}

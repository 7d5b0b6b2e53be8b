//! Building binary decision diagrams within a budget.
//!
//! This is not a BDD crate because it needs three things together: a weighted vote built in time
//! proportional to its diagram, minimal sets, and a deterministic limit on the work.

use rustc_hash::FxHashMap;

use super::vertex::{FALSE, TRUE, Vertex, VertexId};
use crate::Error;
use crate::circuit::{Circuit, Gate};
use crate::error::within;

/// The work allowed for one question: under a second, and about 100 MB.
const MAX_STEPS: usize = 1_500_000;
/// Operations recurse once per node, and must fit the 2 MB stack of a spawned thread.
const MAX_NODES: usize = 4096;

/// Reduced, ordered diagrams that share their vertices: equal functions have equal ids.
pub(crate) struct Table {
    pub(super) vertices: Vec<Vertex>,
    ids: FxHashMap<Vertex, VertexId>,
    /// The node that each level tests.
    pub(super) nodes: Vec<usize>,
    levels: FxHashMap<usize, u32>,
    choices: FxHashMap<[VertexId; 3], VertexId>,
    minimal_sets: FxHashMap<VertexId, VertexId>,
    rejected_sets: FxHashMap<[VertexId; 2], VertexId>,
    steps: usize,
    max_steps: usize,
}

impl Table {
    pub(crate) fn new() -> Self {
        Self::with_budget(MAX_STEPS)
    }

    pub(crate) fn with_budget(max_steps: usize) -> Self {
        Self {
            vertices: Vertex::TERMINALS.to_vec(),
            ids: FxHashMap::default(),
            nodes: Vec::new(),
            levels: FxHashMap::default(),
            choices: FxHashMap::default(),
            minimal_sets: FxHashMap::default(),
            rejected_sets: FxHashMap::default(),
            steps: 0,
            max_steps,
        }
    }

    pub(crate) fn steps(&self) -> usize {
        self.steps
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps += steps;
        within(self.steps, self.max_steps, "decision diagram steps")
    }

    /// The function that is true of the sets that the circuit accepts.
    pub(crate) fn compile(&mut self, circuit: &Circuit) -> Result<VertexId, Error> {
        for node in circuit.nodes() {
            self.levels.entry(node).or_insert_with(|| {
                self.nodes.push(node);
                self.nodes.len() as u32 - 1
            });
        }
        within(self.nodes.len(), MAX_NODES, "nodes in a decision diagram")?;
        let mut functions = Vec::with_capacity(circuit.gates().len());
        for gate in circuit.gates() {
            let function = match gate {
                Gate::Node(node) => self.vertex(self.levels[node], FALSE, TRUE),
                Gate::Vote { need, inputs } => {
                    let inputs = inputs.iter().map(|&(input, votes)| (functions[input], votes));
                    self.vote(*need, inputs.collect())?
                }
            };
            functions.push(function);
        }
        Ok(functions[functions.len() - 1])
    }

    fn vote(&mut self, need: u64, mut inputs: Vec<(VertexId, u64)>) -> Result<VertexId, Error> {
        inputs.sort_by_key(|&(input, _)| self.at(input).level);
        // For each input, the votes that may still be missing there while the outcome is open.
        let mut open = Vec::with_capacity(inputs.len());
        let mut missing = vec![need];
        let mut uncast: u64 = inputs.iter().map(|&(_, votes)| votes).sum();
        for &(_, votes) in &inputs {
            self.spend(missing.len())?;
            uncast -= votes;
            let cast = missing.iter().map(|short| short.saturating_sub(votes));
            let mut next: Vec<u64> = cast.chain(missing.iter().copied()).collect();
            next.retain(|short| (1..=uncast).contains(short));
            next.sort();
            next.dedup();
            open.push(std::mem::replace(&mut missing, next));
        }
        let mut later: Vec<(u64, VertexId)> = Vec::new();
        for (&(input, votes), missing) in inputs.iter().zip(open).rev() {
            let rest = |short: u64| match later.binary_search_by_key(&short, |entry| entry.0) {
                Ok(found) => later[found].1,
                Err(_) if short == 0 => TRUE,
                Err(_) => FALSE,
            };
            let mut here = Vec::with_capacity(missing.len());
            for short in missing {
                here.push((
                    short,
                    self.choose(input, rest(short.saturating_sub(votes)), rest(short))?,
                ));
            }
            later = here;
        }
        Ok(later[0].1)
    }

    /// True where `function` is and `excluded` is not.
    pub(crate) fn except(
        &mut self,
        function: VertexId,
        excluded: VertexId,
    ) -> Result<VertexId, Error> {
        if function == excluded { Ok(FALSE) } else { self.choose(excluded, FALSE, function) }
    }

    /// If-then-else.
    fn choose(&mut self, test: VertexId, yes: VertexId, no: VertexId) -> Result<VertexId, Error> {
        if test == TRUE || yes == no {
            return Ok(yes);
        } else if test == FALSE {
            return Ok(no);
        } else if (yes, no) == (TRUE, FALSE) {
            return Ok(test);
        }
        let (top, below) = (self.at(test), self.at(yes).level.min(self.at(no).level));
        if (top.low, top.high) == (FALSE, TRUE) && top.level < below {
            return Ok(self.vertex(top.level, no, yes));
        }
        if let Some(&known) = self.choices.get(&[test, yes, no]) {
            return Ok(known);
        }
        self.spend(1)?;
        let level = top.level.min(below);
        let [a, b, c] = [test, yes, no].map(|function| self.branches(function, level));
        let (low, high) = (self.choose(a.0, b.0, c.0)?, self.choose(a.1, b.1, c.1)?);
        let result = self.vertex(level, low, high);
        self.choices.insert([test, yes, no], result);
        Ok(result)
    }

    /// The minimal sets of a monotone function, as a zero-suppressed diagram: each path to `TRUE`
    /// is one set, made of the nodes at which it takes the high branch.
    pub(crate) fn minimal_sets(&mut self, function: VertexId) -> Result<VertexId, Error> {
        if function <= TRUE {
            return Ok(function);
        } else if let Some(&known) = self.minimal_sets.get(&function) {
            return Ok(known);
        }
        self.spend(1)?;
        let Vertex { level, low, high } = self.at(function);
        let (without_node, with_node) = (self.minimal_sets(low)?, self.minimal_sets(high)?);
        let needing_node = self.rejected_by(with_node, low)?;
        let result = self.family(level, without_node, needing_node);
        self.minimal_sets.insert(function, result);
        Ok(result)
    }

    /// The sets of a zero-suppressed diagram of which the function is false.
    fn rejected_by(&mut self, sets: VertexId, function: VertexId) -> Result<VertexId, Error> {
        if sets == FALSE || function == TRUE {
            return Ok(FALSE);
        } else if function == FALSE || sets == TRUE {
            return Ok(sets);
        } else if let Some(&known) = self.rejected_sets.get(&[sets, function]) {
            return Ok(known);
        }
        self.spend(1)?;
        let Vertex { level, low, high } = self.at(sets);
        let result = if self.at(function).level < level {
            self.rejected_by(sets, self.at(function).low)?
        } else {
            let (absent, present) = self.branches(function, level);
            let (low, high) = (self.rejected_by(low, absent)?, self.rejected_by(high, present)?);
            self.family(level, low, high)
        };
        self.rejected_sets.insert([sets, function], result);
        Ok(result)
    }

    fn at(&self, id: VertexId) -> Vertex {
        self.vertices[id as usize]
    }

    /// The function without and with the node of `level`, which must not be below its top.
    fn branches(&self, function: VertexId, level: u32) -> (VertexId, VertexId) {
        let top = self.at(function);
        if top.level == level { (top.low, top.high) } else { (function, function) }
    }

    fn vertex(&mut self, level: u32, low: VertexId, high: VertexId) -> VertexId {
        if low == high { low } else { self.intern(Vertex { level, low, high }) }
    }

    fn family(&mut self, level: u32, low: VertexId, high: VertexId) -> VertexId {
        if high == FALSE { low } else { self.intern(Vertex { level, low, high }) }
    }

    fn intern(&mut self, vertex: Vertex) -> VertexId {
        *self.ids.entry(vertex).or_insert_with(|| {
            self.vertices.push(vertex);
            self.vertices.len() as VertexId - 1
        })
    }
}

//! Decision diagrams, which answer exact questions about all the subsets of the nodes at once.

mod table;
mod vertex;

pub(crate) use table::Table;
pub(crate) use vertex::FALSE;
use vertex::{TRUE, Vertex, VertexId};

use crate::circuit::{Builder, Circuit};
use crate::{Error, Nodes};

/// One finished diagram. Each vertex comes after those that it leads to.
pub(crate) struct Diagram {
    vertices: Vec<Vertex>,
    root: VertexId,
    nodes: Vec<usize>,
}

impl Diagram {
    /// The sets that the circuit accepts.
    pub(crate) fn of(circuit: &Circuit) -> Result<Self, Error> {
        let mut table = Table::new();
        let function = table.compile(circuit)?;
        Ok(table.extract(function))
    }

    /// The minimal sets that the circuit accepts, one for each path to `TRUE`.
    pub(crate) fn of_minimal_sets(circuit: &Circuit) -> Result<Self, Error> {
        let mut table = Table::new();
        let function = table.compile(circuit)?;
        let sets = table.minimal_sets(function)?;
        Ok(table.extract(sets))
    }

    /// A minimal set that `accepting` accepts and `rejecting` does not, if there is one.
    pub(crate) fn gap(accepting: &Circuit, rejecting: &Circuit) -> Result<Option<Nodes>, Error> {
        let mut table = Table::new();
        let (accepted, excluded) = (table.compile(accepting)?, table.compile(rejecting)?);
        let gap = table.except(accepted, excluded)?;
        Ok((gap != FALSE).then(|| table.extract(gap).cheapest(|_| 1.0).1))
    }

    /// The nodes, by level.
    pub(crate) fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    /// The root's value, given those of `FALSE` and `TRUE` and a rule on (level, low, high).
    pub(crate) fn fold<T: Copy>(&self, ends: [T; 2], rule: impl FnMut(usize, T, T) -> T) -> T {
        self.values(ends, rule)[self.root as usize]
    }

    fn values<T: Copy>(&self, ends: [T; 2], mut rule: impl FnMut(usize, T, T) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.vertices.len());
        values.extend(ends);
        for &Vertex { level, low, high } in &self.vertices[2..] {
            values.push(rule(level as usize, values[low as usize], values[high as usize]));
        }
        values
    }

    /// The accepted set of least cost, given a cost of zero or more for each level.
    ///
    /// A tie leaves the node out, so the set is minimal even where costs are zero.
    pub(crate) fn cheapest(&self, cost: impl Fn(usize) -> f64) -> (f64, Nodes) {
        let costs =
            self.values([f64::INFINITY, 0.0], |level, low, high| low.min(high + cost(level)));
        let mut set = Nodes::new();
        let mut id = self.root;
        while id > TRUE {
            let Vertex { level, low, high } = self.vertices[id as usize];
            if costs[low as usize] == costs[id as usize] {
                id = low;
            } else {
                set.insert(self.nodes[level as usize]);
                id = high;
            }
        }
        (costs[self.root as usize], set)
    }

    /// For each path to `TRUE`, the nodes at which it takes the high branch.
    pub(crate) fn paths(&self) -> Vec<Nodes> {
        let mut found = Vec::new();
        let mut path = Vec::new();
        let mut forks = vec![(self.root, 0)];
        while let Some((mut id, length)) = forks.pop() {
            path.truncate(length);
            while id > TRUE {
                let Vertex { level, low, high } = self.vertices[id as usize];
                forks.push((low, path.len()));
                path.push(self.nodes[level as usize]);
                id = high;
            }
            if id == TRUE {
                found.push(path.iter().copied().collect());
            }
        }
        found
    }

    /// The same function as a circuit. It must be monotone and not constant.
    pub(crate) fn to_circuit(&self) -> Circuit {
        Builder::build(|builder| {
            let tests = builder.nodes(&self.nodes);
            // Being monotone, it never goes high to `FALSE` or low to `TRUE`: `None` is the other end.
            let output = self.fold([None, None], |level, low, high| {
                let with_node = builder.all([tests[level]].into_iter().chain(high).collect());
                Some(builder.any([with_node].into_iter().chain(low).collect()))
            });
            output.expect("a coterie's function is not constant")
        })
    }
}

impl Table {
    /// A copy of the vertices that `root` leads to.
    pub(crate) fn extract(&self, root: VertexId) -> Diagram {
        let count = (root as usize + 1).max(2);
        let mut used = vec![false; count];
        used[root as usize] = true;
        for id in (2..count).rev() {
            if used[id] {
                used[self.vertices[id].low as usize] = true;
                used[self.vertices[id].high as usize] = true;
            }
        }
        let mut vertices = Vertex::TERMINALS.to_vec();
        let mut new_ids = vec![FALSE; count];
        new_ids[TRUE as usize] = TRUE;
        for id in (2..count).filter(|&id| used[id]) {
            let Vertex { level, low, high } = self.vertices[id];
            new_ids[id] = vertices.len() as VertexId;
            vertices.push(Vertex {
                level,
                low: new_ids[low as usize],
                high: new_ids[high as usize],
            });
        }
        Diagram { vertices, root: new_ids[root as usize], nodes: self.nodes.clone() }
    }
}

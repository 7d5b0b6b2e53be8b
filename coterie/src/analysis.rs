//! How well a coterie bears failures, and how large its quorums are.

use std::ops::RangeInclusive;

use crate::circuit::{Circuit, Gate};
use crate::diagram::Diagram;
use crate::error::require;
use crate::{Coterie, Error};

/// The most multiplications for counting votes directly: enough for a majority of 30,000.
const MAX_COUNTING: u64 = 500_000_000;
/// The most partial sums of one vote that are kept in memory.
const MAX_NEED: u64 = 1_000_000;

impl Coterie {
    /// The exact chance that some quorum is up, if each node is up independently with the chance
    /// that `up` gives for it.
    pub fn availability(&self, mut up: impl FnMut(usize) -> f64) -> Result<f64, Error> {
        let mut chances = Vec::new();
        for node in self.circuit.nodes() {
            let chance = up(node);
            require((0.0..=1.0).contains(&chance), || {
                format!("the chance that node {node} is up must be from 0 to 1, not {chance}")
            })?;
            chances.push(chance);
        }
        let availability = if can_count_votes(&self.circuit) {
            count_votes(&self.circuit, &chances)
        } else {
            Diagram::of(&self.circuit)?
                .fold([0.0, 1.0], |level, low, high| low + chances[level] * (high - low))
        };
        Ok(availability.clamp(0.0, 1.0))
    }

    /// The most nodes that may fail, whichever they are, and still leave a quorum.
    pub fn resilience(&self) -> Result<usize, Error> {
        let diagram = Diagram::of(&self.circuit)?;
        let fatal = diagram.fold([0, usize::MAX], |_, low, high| high.min(low.saturating_add(1)));
        Ok(fatal - 1)
    }

    /// The sizes of the smallest and the largest quorum.
    pub fn quorum_sizes(&self) -> Result<RangeInclusive<usize>, Error> {
        let quorums = Diagram::of_minimal_sets(&self.circuit)?;
        let smallest = quorums.fold([usize::MAX, 0], |_, low, high| low.min(high + 1));
        let largest = quorums.fold([0, 0], |_, low, high| low.max(high + 1));
        Ok(smallest..=largest)
    }
}

fn can_count_votes(circuit: &Circuit) -> bool {
    let work = circuit.gates().iter().map(|gate| match gate {
        Gate::Node(_) => 0,
        Gate::Vote { need, inputs } if *need <= MAX_NEED => need * inputs.len() as u64,
        Gate::Vote { .. } => u64::MAX,
    });
    circuit.is_tree() && work.fold(0, u64::saturating_add) <= MAX_COUNTING
}

/// The availability of a circuit that uses no gate twice, given the chances of its nodes in order.
fn count_votes(circuit: &Circuit, node_chances: &[f64]) -> f64 {
    let mut node_chances = node_chances.iter();
    let mut chances: Vec<f64> = Vec::with_capacity(circuit.gates().len());
    for gate in circuit.gates() {
        let Gate::Vote { need, inputs } = gate else {
            chances.extend(node_chances.next());
            continue;
        };
        // The chance of still getting enough, for each number of votes that is missing.
        let mut enough = vec![0.0; *need as usize + 1];
        enough[0] = 1.0;
        for &(input, votes) in inputs {
            for short in (1..enough.len()).rev() {
                let with_input = enough[short.saturating_sub(votes as usize)];
                enough[short] += chances[input] * (with_input - enough[short]);
            }
        }
        chances.push(enough[*need as usize]);
    }
    chances[chances.len() - 1]
}

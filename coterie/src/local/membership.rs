//! Who takes part in a local coterie, and a number by which peers can tell that they have the same.

use super::LocalCoterie;
use crate::Nodes;
use crate::circuit::{Circuit, Gate};

impl LocalCoterie {
    /// Every node that uses a resource or may be asked for a vote.
    pub(crate) fn members(&self) -> Nodes {
        let arbiters = self.groups.iter().flat_map(|group| group.coterie.circuit.nodes());
        self.graph.users().values().flatten().copied().chain(arbiters).collect()
    }

    /// A hash of each process's resources, seats and quorums.
    ///
    /// Peers save it and send it to each other, so it must not depend on the platform or the version.
    /// It has 53 bits, which any JSON reader keeps.
    pub(crate) fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| {
            let coteries: Vec<u64> =
                self.groups.iter().map(|group| hash_of(&group.coterie.circuit)).collect();
            let process = |(process, group): (usize, &Option<usize>)| {
                let resources = self.graph.resources_of(process).iter();
                let seats = resources.flat_map(|&r| [r as u64, self.graph.seats(r) as u64]);
                seats.fold(group.map_or(0, |group| coteries[group]), mix)
            };
            self.group_of.iter().enumerate().map(process).fold(0, mix) >> 11
        })
    }
}

/// The inputs of a vote are summed, so the order in which nodes were listed does not count.
fn hash_of(circuit: &Circuit) -> u64 {
    let mut hashes: Vec<u64> = Vec::with_capacity(circuit.gates().len());
    for gate in circuit.gates() {
        hashes.push(match gate {
            Gate::Node(node) => mix(0, *node as u64),
            Gate::Vote { need, inputs } => {
                let inputs = inputs.iter().map(|&(input, votes)| mix(hashes[input], votes));
                mix(inputs.fold(0, u64::wrapping_add), *need)
            }
        });
    }
    hashes[hashes.len() - 1]
}

/// The finalizer of SplitMix64, over both words.
fn mix(hash: u64, word: u64) -> u64 {
    let z = (hash.rotate_left(29) ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

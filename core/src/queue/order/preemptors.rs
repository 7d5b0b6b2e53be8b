//! Which qualities of service stand before which, for their right to preempt.

use crate::model::{Cluster, Preemption};

/// A waiting job stands behind the last of those that may preempt it. All other jobs keep their order.
#[derive(Debug)]
pub(super) struct Preemptors {
    /// For each QOS, those that may preempt it.
    of: Vec<Vec<usize>>,
    /// For each QOS, the length of the longest chain of preemptors above it.
    depths: Vec<usize>,
    shallowest_first: Vec<usize>,
}

impl Preemptors {
    /// None unless some QOS preempts another.
    pub(super) fn new(cluster: &Cluster) -> Option<Self> {
        let all = &cluster.qos;
        if cluster.preemption != Preemption::Qos || all.iter().all(|qos| qos.preempts.is_empty()) {
            return None;
        }
        let preemptors = |victim: usize| {
            (0..all.len()).filter(move |&own| all[own].preempts.contains(&all[victim].name))
        };
        let of: Vec<Vec<usize>> =
            (0..all.len()).map(|victim| preemptors(victim).collect()).collect();
        let mut depths = vec![0; all.len()];
        // A cluster has no cycle of preemption, so this comes to rest.
        loop {
            let deeper: Vec<usize> = of
                .iter()
                .map(|above| above.iter().map(|&own| depths[own] + 1).max().unwrap_or(0))
                .collect();
            if std::mem::replace(&mut depths, deeper) == depths {
                break;
            }
        }
        let mut shallowest_first: Vec<usize> = (0..all.len()).collect();
        shallowest_first.sort_by_key(|&qos| depths[qos]);
        Some(Self { of, depths, shallowest_first })
    }

    /// A key to sort by for each job, from the QOS of each in their usual order.
    pub(super) fn keys(&self, jobs: &[Option<usize>]) -> Vec<(usize, usize)> {
        let mut lasts = vec![None; self.of.len()];
        for (place, qos) in jobs.iter().enumerate() {
            qos.inspect(|&qos| lasts[qos] = Some(place));
        }
        let mut barriers = vec![None; self.of.len()];
        for &qos in &self.shallowest_first {
            barriers[qos] = self.of[qos].iter().filter_map(|&above| lasts[above]).max();
            lasts[qos] =
                lasts[qos].map(|last| barriers[qos].map_or(last, |barrier| last.max(barrier)));
        }
        let key = |(place, qos): (usize, &Option<usize>)| {
            let behind = qos.and_then(|qos| Some((barriers[qos]?, self.depths[qos])));
            behind.filter(|&(barrier, _)| place < barrier).unwrap_or((place, 0))
        };
        jobs.iter().enumerate().map(key).collect()
    }
}

//! Whether one job can run on what another was given.

use super::job::Job;
use super::request::Memory;
use super::site::Site;

impl Job<'_> {
    /// Whether what it is given at a site can be split among several jobs by their cores alone.
    pub(crate) fn is_divisible_at(self, site: &Site) -> bool {
        let request = self.request();
        site.cluster.is_none()
            || request.gpus == 0
                && !request.exclusive
                && request.licenses.is_empty()
                && request.nodes.is_none_or(|nodes| nodes == 1)
                && matches!(request.memory, None | Some(Memory::PerCore(_)))
    }

    /// Whether, but for its cores, it needs no more at a site than `other` of the same home does.
    pub(crate) fn fits_inside(self, other: Job<'_>, site: &Site) -> bool {
        let (own, given) = (self.request(), other.request());
        let has_memory = match (own.memory, given.memory) {
            (Some(Memory::PerJob(own)), Some(Memory::PerJob(given)))
            | (Some(Memory::PerNode(own)), Some(Memory::PerNode(given)))
            | (Some(Memory::PerCore(own)), Some(Memory::PerCore(given))) => own <= given,
            (own, given) => own == given,
        };
        self.home() == other.home()
            && (site.cluster.is_none()
                || has_memory
                    && own.gpus <= given.gpus
                    && (own.nodes, own.exclusive) == (given.nodes, given.exclusive)
                    && (&own.gpu_types, &own.features) == (&given.gpu_types, &given.features)
                    && (&own.licenses, self.tags()) == (&given.licenses, other.tags()))
    }
}

//! Whether one job can run on what another was given.

use super::accounting::Scope;
use super::cluster::{Measure, Resource};
use super::defaults::is_default;
use super::job::Job;
use super::request::Memory;
use super::route::Route;
use super::site::Site;
use super::time::Span;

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
                && self.route_under_rules(site).is_none_or(|route| {
                    route.bounds.iter().all(|bound| bound.measure != Measure::Held(Resource::Jobs))
                })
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
                    && (&own.licenses, self.tags()) == (&given.licenses, other.tags())
                    && self.counts_as(other, site))
    }

    /// Whether it would be in the same partition as `other`, and count against the same limits.
    fn counts_as(self, other: Job<'_>, site: &Site) -> bool {
        let (Some(own), Some(given)) =
            (self.route_under_rules(site), other.route_under_rules(site))
        else {
            return true;
        };
        let scopes = |route: &Route| Vec::from_iter(route.bounds.iter().map(|bound| bound.scope));
        let is_shared = |scope: &Scope| {
            matches!(scope, Scope::Job | Scope::Qos(_) | Scope::Association(_) | Scope::Guests)
        };
        let is_same_member =
            (self.user(), &self.request().account) == (other.user(), &other.request().account);
        own.partition == given.partition
            && scopes(&own) == scopes(&given)
            && (is_same_member || scopes(&own).iter().all(is_shared))
    }

    /// The longest that a site lets it, or a pilot that is modelled on it, hold its cores.
    pub(crate) fn time_limit_at(self, site: &Site) -> Span {
        self.route_under_rules(site).map_or(Span::LIMIT, |route| route.time_limit)
    }

    /// Its route, at a site that has partitions or limits.
    fn route_under_rules(self, site: &Site) -> Option<Route> {
        let layout = site.derived.layout.as_deref()?;
        let own = &layout.cluster;
        let has_none = own.partitions.is_empty()
            && own.qos.is_empty()
            && own.associations.is_empty()
            && is_default(&own.per_user);
        if has_none { None } else { layout.first_route(self) }
    }
}

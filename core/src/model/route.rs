//! The ways in which a job could run at a cluster, were it empty.

use std::mem::discriminant;

use super::accounting::{Bound, Membership, Scope};
use super::bytes::Bytes;
use super::ids::Cores;
use super::job::Job;
use super::layout::{Fit, Layout};
use super::placement::Placement;
use super::request::Memory;
use super::shape::Ask;
use super::time::Span;
use super::waiver::{Waiver, Waivers};
use crate::model::cluster::{Measure, Partition, Resource, Resources};

/// One partition that could run a job, and on what terms.
#[derive(Debug, Clone)]
pub(crate) struct Route {
    pub(crate) partition: Option<usize>,
    pub(crate) placement: Placement,
    /// What it counts as before its nodes are known.
    pub(crate) resources: Resources,
    pub(crate) bounds: Vec<Bound>,
    /// The longest estimate that it takes.
    pub(crate) time_limit: Span,
    /// Whether it takes a job that is too long for every route.
    pub(crate) takes_overlong: bool,
}

/// The routes that take a job with that estimate, as indexes of these limits and `takes_overlong`.
pub(crate) fn taking(
    estimate: Span,
    routes: impl Iterator<Item = (Span, bool)> + Clone,
) -> impl Iterator<Item = usize> {
    let is_overlong = routes.clone().all(|(limit, _)| limit < estimate);
    let takes =
        move |(limit, takes_overlong)| if is_overlong { takes_overlong } else { estimate <= limit };
    routes.enumerate().filter_map(move |(index, route)| takes(route).then_some(index))
}

impl Layout {
    #[inline]
    pub(crate) fn fits(&self, job: Job<'_>) -> bool {
        self.fit(job).longest >= Some(job.estimate())
    }

    #[inline]
    pub(super) fn fit(&self, job: Job<'_>) -> Fit {
        self.fit_or(job, || {
            let routes = self.routes(job);
            let longest =
                |own: &Route| if own.takes_overlong { Span::FOR_EVER } else { own.time_limit };
            let on_nodes = routes.iter().filter(|_| self.has_nodes());
            let most =
                on_nodes.map(|own| self.most_cores(&own.placement)).fold(job.cores(), Cores::max);
            Fit {
                longest: routes.iter().map(longest).max(),
                most_cores: if self.has_nodes() { most.min(self.cores) } else { most },
            }
        })
    }

    fn fits_unexcused(&self, job: Job<'_>) -> bool {
        let membership = self.membership(job);
        self.routes_with(job, &membership, Waivers::NONE)
            .any(|route| job.estimate() <= route.time_limit)
    }

    /// The route in which a job that fits stands, or the first of those.
    pub(crate) fn first_route(&self, job: Job<'_>) -> Option<Route> {
        let mut routes = self.routes(job);
        let first =
            taking(job.estimate(), routes.iter().map(|own| (own.time_limit, own.takes_overlong)))
                .next()?;
        Some(routes.swap_remove(first))
    }

    fn has_run(&self, job: Job<'_>) -> bool {
        job.needs.has_run && !self.is_guest(job)
    }

    /// Whether a job queues in each of its [routes](Self::routes), and not just in the first that takes it.
    pub(crate) fn chose_partitions(&self, job: Job<'_>) -> bool {
        let named = &job.request().partitions;
        self.cluster.partitions.iter().any(|partition| named.contains(&partition.name))
    }

    /// The ways in which a job could run here, whatever its estimate: in the partitions that it chose,
    /// or else in any, the default first. One that has run gets the waivers that it needs.
    pub(crate) fn routes(&self, job: Job<'_>) -> Vec<Route> {
        let membership = self.membership(job);
        let mut routes: Vec<_> = self.routes_with(job, &membership, Waivers::NONE).collect();
        if !self.has_run(job) {
            return routes;
        }
        let recorded = self.recorded.as_deref().unwrap_or(self);
        let (waivers, longest) = recorded.least_waivers(job);
        if routes.is_empty() {
            routes = self.routes_with(job, &membership, waivers).collect();
        }
        routes.iter_mut().for_each(|route| route.takes_overlong = route.time_limit >= longest);
        routes
    }

    /// The rules that a job which has run breaks here, and from which it is excused.
    pub(super) fn waivers(&self, job: Job<'_>) -> Vec<Waiver> {
        if !self.has_run(job) || self.fits_unexcused(job) || !self.fits(job) {
            return Vec::new();
        }
        let (membership, recorded) =
            (self.membership(job), self.recorded.as_deref().unwrap_or(self));
        let mut all = Vec::new();
        if self.routes_with(job, &membership, Waivers::NONE).next().is_none() {
            all.extend(recorded.least_waivers(job).0.iter());
        }

        let is_overlong = self.routes(job).iter().all(|route| route.time_limit < job.estimate());
        all.extend(is_overlong.then_some(Waiver::TimeLimit));
        all
    }

    /// Waivers that give a job a route and of which none is needless, and the longest time limit that it
    /// then has.
    fn least_waivers(&self, job: Job<'_>) -> (Waivers, Span) {
        let membership = self.membership(job);
        let longest = |waivers| {
            self.routes_with(job, &membership, waivers).map(|route| route.time_limit).max()
        };
        if let Some(limit) = longest(Waivers::NONE) {
            return (Waivers::NONE, limit);
        }
        let waivers = Waiver::ALL.into_iter().fold(Waivers::ALL, |waivers, waiver| {
            Some(waivers.without(waiver))
                .filter(|&fewer| longest(fewer).is_some())
                .unwrap_or(waivers)
        });
        (waivers, longest(waivers).unwrap_or(Span::LIMIT))
    }

    fn routes_with<'a>(
        &'a self,
        job: Job<'a>,
        membership: &'a Membership,
        waivers: Waivers,
    ) -> impl Iterator<Item = Route> + 'a {
        let (all, chose) = (&self.cluster.partitions, self.chose_partitions(job));
        let by_default =
            |is_default| (0..all.len()).filter(move |&index| all[index].default == is_default);
        let is_open = move |partition: &Partition| {
            (!chose || job.request().partitions.contains(&partition.name))
                && (waivers.has(Waiver::Access)
                    || (chose && !self.is_guest(job) || !partition.restricted)
                        && membership.is_admitted(
                            &self.cluster,
                            partition,
                            job,
                            self.is_guest(job),
                        ))
        };
        let partitions =
            by_default(true).chain(by_default(false)).filter(move |&index| is_open(&all[index]));
        let seats = |name: &String| self.seats_of(name).unwrap_or(0);
        let has_licenses = waivers.has(Waiver::Licenses)
            || job.needs.site_licenses.iter().all(|(name, count)| *count <= seats(name));
        let partitions = partitions.map(Some).chain(all.is_empty().then_some(None));
        partitions
            .filter(move |_| has_licenses)
            .filter_map(move |index| self.route(job, membership, index, waivers))
    }

    fn route(
        &self,
        job: Job<'_>,
        membership: &Membership,
        index: Option<usize>,
        waivers: Waivers,
    ) -> Option<Route> {
        let partition = index.map(|index| &self.cluster.partitions[index]);
        let mut bounds = membership.bounds(&self.cluster, partition);
        let is_lifted = membership.own_qos(&self.cluster).is_some_and(|qos| qos.lifts_max_nodes);
        let [max_nodes, max_cores] = self.partition_size(partition, waivers);
        let max_nodes = max_nodes.filter(|_| !is_lifted);
        let mut placement = self.placement(job, index, (max_nodes, max_cores), waivers)?;
        let mut resources = self.billed(self.least_resources(job, &placement), partition);
        if self.is_guest(job) && self.guest_limits.cores.is_some() {
            let bound =
                |(measure, most)| Bound { scope: Scope::Guests, measure, most, spares_one: false };
            bounds.extend(self.guest_limits.each().map(bound));
            resources.memory = self.most_memory(&placement);
        }
        let mut time_limit = membership.time_limit(&self.cluster, partition);
        for bound in &mut bounds {
            match &bound.measure {
                Measure::Held(resource) if resource.amount(&resources) > bound.most => {
                    if waivers.has(Waiver::Limit) && self.was_no_higher(job, bound) {
                        bound.spares_one = true;
                        bound.most = if bound.most == 0 { Bound::LIFTED } else { bound.most };
                    } else if !bound.spares_one {
                        return None;
                    }
                }
                Measure::Minutes(resource) if !bound.spares_one && bound.most != Bound::LIFTED => {
                    let minutes = bound.most as f64 / resource.amount(&resources) as f64;
                    time_limit = time_limit.min(Span::from_secs_f64(minutes.min(1e9) * 60.0));
                }
                _ => {}
            }
        }
        // A job whose cores may be anywhere must not be spread past a limit on nodes.
        let on_nodes = bounds
            .iter()
            .filter(|own| own.measure == Measure::Held(Resource::Nodes) && !own.spares_one);
        let most = on_nodes.map(|own| own.most).min().filter(|&most| most < resources.cores);
        if let Some(most) = most.filter(|_| placement.shape.nodes == 0 && self.has_nodes()) {
            let most = max_nodes.unwrap_or(u32::MAX).min(most as u32);
            let narrow = self.placement(job, index, (Some(most), max_cores), waivers);
            placement = narrow.or(waivers.has(Waiver::Limit).then_some(placement))?;
        }
        Some(Route {
            partition: index,
            placement,
            resources,
            bounds,
            time_limit,
            takes_overlong: false,
        })
    }

    /// A partition's `max_nodes` and `max_cores_per_node`. A waiver lifts those that no what-if has lowered.
    fn partition_size(&self, partition: Option<&Partition>, waivers: Waivers) -> [Option<u32>; 2] {
        let Some(own) = partition else { return [None; 2] };
        let recorded = &self.recorded.as_deref().unwrap_or(self).cluster.partitions;
        let sizes: [fn(&Partition) -> Option<u32>; 2] =
            [|own| own.max_nodes, |own| own.max_cores_per_node];
        sizes.map(|size| {
            let was = || size(recorded.iter().find(|other| other.name == own.name)?);
            size(own).filter(|&most| {
                !waivers.has(Waiver::PartitionSize) || was().is_none_or(|was| most < was)
            })
        })
    }

    /// Whether the recorded cluster has such a limit for the job too, and one that is no higher.
    fn was_no_higher(&self, job: Job<'_>, bound: &Bound) -> bool {
        let Some(recorded) = &self.recorded else { return true };
        let (cluster, membership) = (&recorded.cluster, recorded.membership(job));
        let partitions = cluster.partitions.iter().map(Some).chain([None]);
        partitions.flat_map(|partition| membership.bounds(cluster, partition)).any(|was| {
            discriminant(&was.scope) == discriminant(&bound.scope)
                && was.measure == bound.measure
                && was.most <= bound.most
        })
    }

    /// The most cores that a job can come to hold. One that takes whole nodes may get the largest, and as many as the least useful
    /// would take.
    fn most_cores(&self, Placement { shape, kinds, .. }: &Placement) -> Cores {
        if !shape.is_exclusive {
            // Its part of each node is rounded up to whole physical cores.
            let steps = kinds.iter().map(|&kind| self.sample(kind).core_step());
            let most = |step: u32| match shape.nodes {
                _ if step == 1 => shape.cores,
                0 if shape.memory.is_none() && !shape.is_irregular() => {
                    shape.cores.saturating_add(step - 1)
                }
                0 => shape.cores.saturating_mul(step),
                nodes if shape.is_uneven => {
                    shape.cores.saturating_add(nodes.saturating_mul(step - 1))
                }
                nodes => shape.least_cores().next_multiple_of(step).saturating_mul(nodes),
            };
            return Cores(steps.map(most).max().unwrap_or(shape.cores));
        }
        let nodes = kinds.iter().map(|&kind| self.kinds[kind].all);
        let nodes = nodes.map(|all| (all.cores, shape.gain(all, all))).filter(|node| node.1 > 0);
        let largest = nodes.clone().map(|(cores, _)| cores).max().unwrap_or(0);
        let least_gain = nodes.clone().map(|(_, gain)| gain).min().unwrap_or(1);
        let by_count = shape.need().div_ceil(least_gain).saturating_mul(largest);
        // If every core counts, all but the last node hold less than it needs.
        let is_by_cores = shape.nodes == 0 && nodes.clone().all(|(cores, gain)| cores == gain);
        Cores(if is_by_cores {
            by_count.min(shape.cores.saturating_add(largest) - 1)
        } else {
            by_count
        })
    }

    /// The most memory that a job can come to hold. One that names no number of nodes may get one for each core.
    fn most_memory(&self, Placement { shape, kinds, .. }: &Placement) -> Bytes {
        let suitable = kinds.iter().map(|&kind| self.kinds[kind].nodes.len() as u32).sum::<u32>();
        let nodes = match shape.nodes {
            0 => shape.max_nodes.unwrap_or(shape.cores).min(suitable).max(1),
            nodes => nodes,
        };
        let largest =
            kinds.iter().filter_map(|&kind| self.sample(kind).memory).max().unwrap_or_default();
        Bytes(match shape.memory {
            Some(Memory::All) => largest.0.saturating_mul(nodes.into()),
            _ => shape.memory_over(nodes.into()),
        })
    }

    /// The least that a job can come to hold.
    fn least_resources(&self, job: Job<'_>, placement: &Placement) -> Resources {
        let (shape, kinds) = (&placement.shape, placement.kinds.iter().copied());
        let Ask { cores, nodes, gpus, .. } = **shape;
        let (mut cores, mut nodes) = (u64::from(cores), u64::from(nodes.max(1)));
        let sizes = kinds.clone().map(|kind| u64::from(self.kinds[kind].all.cores));
        nodes = nodes.max(sizes.clone().max().map_or(0, |largest| cores.div_ceil(largest)));
        if let Some(smallest) = sizes.min().filter(|_| shape.is_exclusive) {
            cores = cores.max(nodes * smallest);
        }
        let step = kinds.map(|kind| self.sample(kind).core_step()).min().unwrap_or(1);
        let is_typed = shape.typed_gpus.iter().any(|&count| count > 0);
        let typed = job.request().gpu_types.iter().filter(|_| is_typed);
        Resources {
            cores: cores.next_multiple_of(step.into()),
            nodes,
            gpus: gpus.into(),
            gpu_types: typed
                .map(|(name, &count)| (name.to_ascii_lowercase(), count.into()))
                .collect(),
            memory: Bytes(shape.memory_over(nodes)),
            licenses: self.seats(job),
            billing: 0.0,
        }
    }
}

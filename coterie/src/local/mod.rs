//! One coterie for each process, such that rivals for a resource always share an arbiter.

pub(crate) mod constructions;
mod membership;
mod repair;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::diagram::Diagram;
use crate::domination::Cover;
use crate::error::require;
use crate::{Coterie, Error, Nodes, ResourceGraph};

/// A coterie for each process of a graph, such that the quorums of two processes that share a
/// resource always meet (Jiang, Definition 2). A process with no resources has no coterie.
#[derive(Debug, Clone)]
pub struct LocalCoterie {
    graph: ResourceGraph,
    groups: Vec<Group>,
    group_of: Vec<Option<usize>>,
    /// For each resource, the groups that use it.
    groups_using: BTreeMap<usize, Vec<usize>>,
    skipped: Vec<usize>,
    /// Kept, since every peer of a simulation asks for it.
    fingerprint: OnceLock<u64>,
}

/// Processes with the same resources and the same coterie. They are tested and repaired as one.
#[derive(Debug, Clone)]
struct Group {
    first_process: usize,
    coterie: Coterie,
    /// Proven to have no witness. That stays true, since a rival's repair only removes witnesses.
    is_settled: bool,
}

/// Why a local coterie is dominated: a set that one process could safely have as a new quorum.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Witness {
    /// The process.
    pub process: usize,
    /// It holds none of the process's quorums, and meets all of them and all of its rivals'.
    pub nodes: Nodes,
}

impl LocalCoterie {
    /// Checks a coterie for each process. Only a process with no resources may have `None`.
    ///
    /// The error names two rivals, and a quorum of each that do not meet.
    pub fn new(
        graph: &ResourceGraph,
        coteries: impl IntoIterator<Item = impl Into<Option<Coterie>>>,
    ) -> Result<Self, Error> {
        let coteries: Vec<Option<Coterie>> = coteries.into_iter().map(Into::into).collect();
        require(coteries.len() == graph.processes(), || {
            format!("{} processes need as many coteries, not {}", graph.processes(), coteries.len())
        })?;
        let kind = |process: usize| coteries[process].as_ref().map(|coterie| &coterie.circuit);
        let local = Self::grouped(graph, kind, |process| {
            let missing = || format!("process {process} uses resources, so it needs a coterie");
            coteries[process].clone().ok_or_else(|| Error::Invalid(missing()))
        })?;
        for (index, group) in local.groups.iter().enumerate() {
            for rival in local.rivals(index).range(index..).map(|&rival| &local.groups[rival]) {
                if let Some(quorums) = group.coterie.disjoint_quorums(&rival.coterie)? {
                    let processes = [group.first_process, rival.first_process];
                    return Err(Error::RivalsDisjoint { processes, quorums });
                }
            }
        }
        Ok(local)
    }

    /// Makes one coterie for all the processes that have the same resources and the same kind.
    fn grouped<Kind: Eq + std::hash::Hash>(
        graph: &ResourceGraph,
        kind: impl Fn(usize) -> Kind,
        coterie: impl Fn(usize) -> Result<Coterie, Error>,
    ) -> Result<Self, Error> {
        let mut groups = Vec::new();
        let mut group_of = vec![None; graph.processes()];
        let mut groups_using: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let mut known = FxHashMap::default();
        for (process, group) in group_of.iter_mut().enumerate() {
            let resources = graph.resources_of(process);
            if resources.is_empty() {
                continue;
            }
            let index = *known.entry((resources, kind(process))).or_insert(groups.len());
            if index == groups.len() {
                let coterie = coterie(process)?;
                groups.push(Group { first_process: process, coterie, is_settled: false });
                resources.iter().for_each(|&r| groups_using.entry(r).or_default().push(index));
            }
            *group = Some(index);
        }
        let (skipped, fingerprint) = (Vec::new(), OnceLock::new());
        Ok(Self { graph: graph.clone(), groups, group_of, groups_using, skipped, fingerprint })
    }

    /// The graph that it was made for.
    pub fn graph(&self) -> &ResourceGraph {
        &self.graph
    }

    /// The coterie of a process, or `None` if it uses no resource.
    pub fn coterie(&self, process: usize) -> Option<&Coterie> {
        self.group_of.get(process)?.map(|group| &self.groups[group].coterie)
    }

    /// Each coterie once, with the processes that have it for the same resources.
    pub fn distinct_coteries(&self) -> impl Iterator<Item = (&Coterie, Vec<usize>)> {
        let mut processes = vec![Vec::new(); self.groups.len()];
        for (process, group) in self.group_of.iter().enumerate() {
            group.iter().for_each(|&group| processes[group].push(process));
        }
        self.groups.iter().map(|group| &group.coterie).zip(processes)
    }

    /// Whether the two differ, and each coterie of `self` equals or dominates that of `other`
    /// (Definition 5). They must be for the same graph.
    pub fn dominates(&self, other: &Self) -> Result<bool, Error> {
        require(self.graph == other.graph, || "the local coteries have different graphs".into())?;
        let pairs = self.group_of.iter().flatten().zip(other.group_of.iter().flatten());
        let mut is_better = false;
        for (&ours, &theirs) in pairs.collect::<BTreeSet<_>>() {
            match self.groups[ours].coterie.covers(&other.groups[theirs].coterie)? {
                Cover::No => return Ok(false),
                Cover::Exactly => {}
                Cover::Strictly => is_better = true,
            }
        }
        Ok(is_better)
    }

    /// What shows this local coterie to be dominated, or `None` if it is nondominated.
    ///
    /// The test is exact. Processes that their construction or a repair has proven to have no
    /// witness are not searched, so those may be of any size.
    pub fn witness(&self) -> Result<Option<Witness>, Error> {
        for (index, group) in self.groups.iter().enumerate().filter(|(_, g)| !g.is_settled) {
            let rivals = self.rivals(index).into_iter().map(|rival| &self.groups[rival].coterie);
            let allowed = group.coterie.transversals(rivals);
            if let Some(nodes) = Diagram::gap(&allowed, &group.coterie.circuit)? {
                return Ok(Some(Witness { process: group.first_process, nodes }));
            }
        }
        Ok(None)
    }

    /// The other groups that share a resource with this one.
    fn rivals(&self, group: usize) -> BTreeSet<usize> {
        let resources = self.graph.resources_of(self.groups[group].first_process);
        let users = resources.iter().flat_map(|resource| &self.groups_using[resource]);
        users.copied().filter(|&other| other != group).collect()
    }
}

//! The machines that a site's recorded schedule leaves possible.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gridweave_core::{Bytes, Cluster, Node, Outage, Partition, Site};

use super::eras::{self, Era};
use super::pools::{MOST_PARTITIONS, Partitions, Pool, cores_per_node, total};
use crate::output::{count, percent};
use crate::study::recorded::{Ceiling, History, Ran};

/// Use that stood at its ceiling for less of the time shows nothing of the size.
const PRESSED: f64 = 0.01;

#[derive(Debug, Clone, Default)]
pub(super) struct Machine {
    /// Its size as one pool. With neither this nor nodes, it is as its site was given.
    pub(super) cores: Option<u32>,
    pub(super) nodes: Vec<Node>,
    pub(super) partitions: Vec<Partition>,
    /// What the log shows of its size, and of its partitions.
    pub(super) evidence: [String; 2],
    /// The times for which it was smaller, the best attested first.
    pub(super) eras: Vec<(Era, Outage)>,
    /// The size of its nodes, if jobs take them whole.
    pub(super) step: Option<NonZeroU32>,
    /// How many rules it adds to the site, besides its eras.
    pub(super) rules: usize,
}

/// What a site's own table leaves open.
#[derive(Clone, Copy)]
pub(super) struct Freedom {
    pub(super) may_get_nodes: bool,
    /// Whether its size is only a guess from its jobs, so that its partitions together may be larger.
    pub(super) is_guessed: bool,
}

/// How the nodes are cut where jobs share them. Only jobs that say how many nodes they had tell these apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cut {
    /// As large as they can be, so that they act as one pool.
    Loose,
    /// No larger than the most that a job had of one node.
    Tight,
    /// Likewise in their memory.
    TightInMemory,
}

impl Machine {
    /// The site as it was given, unless its log shows it to be larger.
    pub(super) fn given(site: &Site, history: &History<'_>) -> Self {
        let cores = history.larger_size(site.cores.0).filter(|_| site.nodes().is_empty());
        let evidence = format!("the log shows so many in use at once, and not {}", site.cores);
        Self { cores, evidence: [evidence, String::new()], ..Self::default() }
    }

    /// The given machine comes first. Each that has eras is followed by itself without them.
    pub(super) fn candidates(site: &Site, history: &History<'_>, freedom: Freedom) -> Vec<Self> {
        let (given, usage) = (Self::given(site, history), history.cores_in_use());
        let (declared, ceiling) =
            (given.cores.unwrap_or(site.cores.0), Ceiling::of(usage.pieces()));
        let mut all = vec![given];
        let mut sizes = [ceiling.level, ceiling.peak.min(declared)]
            .map(|own| own.max(history.widest()))
            .to_vec();
        sizes.dedup();
        sizes.retain(|&cores| cores != declared && site.nodes().is_empty());
        all.extend(sizes.into_iter().map(|cores| Self {
            cores: Some(cores),
            evidence: [format!("in place of {}: {}", site.cores, pressing(ceiling)), String::new()],
            rules: 1,
            ..Self::default()
        }));
        for machine in &mut all {
            let found = eras::find(&usage, machine.cores.unwrap_or(declared), history);
            // One that lasts through the log is a size, which only a site with its own nodes cannot be given.
            let lasting =
                found.into_iter().filter(|era| !era.is_whole() || !site.nodes().is_empty());
            machine.eras = lasting
                .filter_map(|era| Some((era, era.outage(commonest(site.nodes()))?)))
                .collect();
        }
        if freedom.may_get_nodes {
            let most = (f64::from(declared) * if freedom.is_guessed { 1.5 } else { 1.04 }) as u64;
            for partitions in Partitions::all(history) {
                all.extend(with_nodes(&partitions, declared, most));
            }
        }
        let has_outages = site.cluster.as_ref().is_some_and(|own| !own.outages.is_empty());
        let both = |machine: Self| {
            let plain = Self { eras: Vec::new(), ..machine.clone() };
            [plain]
                .into_iter()
                .chain(Some(machine).filter(|own| !own.eras.is_empty() && !has_outages))
        };
        all.into_iter().flat_map(both).collect()
    }

    fn of(partitions: &Partitions<'_>, pools: &[Pool], declared: u32, cut: Cut) -> Self {
        let is_pressed = |pool: &&Pool| pool.ceiling.pressure() >= PRESSED;
        // Cores that nothing was seen to use belong to the pools that never ran short.
        let idle = total(pools)
            - pools.iter().filter(is_pressed).map(|own| u64::from(own.ceiling.level)).sum::<u64>();
        let spare = u64::from(declared).saturating_sub(total(pools));
        let (mut machine, mut sizes) = (Self::default(), Vec::new());
        let unnamed = partitions.names.iter().position(Option::is_none);
        for pool in pools {
            let share =
                if is_pressed(&pool) { 0 } else { spare * u64::from(pool.ceiling.level) / idle };
            let cores = pool.ceiling.level + share as u32 / pool.step * pool.step;
            let first = machine.nodes.len();
            machine.add_nodes(partitions, pool, (cores, declared), cut);
            let (nodes, mut names) = (&machine.nodes[first..], Vec::new());
            for &member in &pool.members {
                let mut partition = Partition::default();
                partition.name =
                    partitions.names[member].clone().unwrap_or_else(|| "(none)".into());
                (partition.default, partition.exclusive) =
                    (member == unnamed.unwrap_or(0), pool.step > 1);
                // A partition may have only some of the nodes that it shares.
                let own = (pool.members.len() > 1 && member < MOST_PARTITIONS)
                    .then(|| partitions.pool(vec![member], pool.step));
                let most = own
                    .filter(|own| own.ceiling.pressure() >= 10.0 * PRESSED)
                    .map(|own| own.ceiling.level);
                let count =
                    most.map_or(nodes.len(), |most| most.div_ceil(nodes[0].cores.0) as usize);
                partition.nodes = nodes.iter().take(count).map(|node| node.name.clone()).collect();
                machine.rules += usize::from(count < nodes.len());
                names.push(partition.name.clone());
                machine.partitions.push(partition);
            }
            let usage = partitions.usage(&pool.members, |ran| ran.cores_in_nodes_of(pool.step));
            let found = eras::find(&usage, cores, partitions.history)
                .into_iter()
                .filter(|era| !era.is_whole());
            machine.eras.extend(found.filter_map(|era| Some((era, era.outage(nodes)?))));
            let whole = if pool.step > 1 {
                format!("in whole nodes of {}, ", pool.step)
            } else {
                String::new()
            };
            let which = if pools.len() > 1 {
                format!("in {}, ", names.join(" and "))
            } else {
                String::new()
            };
            sizes.push(format!("{which}{whole}{}", pressing(pool.ceiling)));
        }
        machine.step = pools
            .iter()
            .filter(|pool| pool.step > 1)
            .map(|pool| pool.step)
            .max()
            .and_then(NonZeroU32::new);
        machine.rules += 1
            + usize::from(machine.step.is_some() && pools.len() > 1)
            + usize::from(cut == Cut::TightInMemory);
        machine.eras.sort_by(|a, b| b.0.weight().total_cmp(&a.0.weight()));
        let cut = match machine.step {
            None if !partitions.history.jobs.iter().any(|ran| cores_per_node(ran).is_some()) => {
                "the log does not show the size of a node, but only these sums"
            }
            _ => "like nodes that hold every job, and as many as the log shows in use",
        };
        machine.evidence = [cut.into(), sizes.join("; ")];
        if partitions.names.len() == 1 && machine.step.is_none() {
            machine.partitions.clear();
            machine.evidence[0] += &format!(": {}", machine.evidence[1]);
        }
        machine
    }

    /// Adds so many cores, as nodes that have all that any job of the pool had of one node.
    fn add_nodes(
        &mut self,
        partitions: &Partitions<'_>,
        pool: &Pool,
        (cores, declared): (u32, u32),
        cut: Cut,
    ) {
        let jobs = partitions.jobs(&pool.members);
        let spread = jobs.clone().filter_map(|ran| ran.job.request().nodes).max().unwrap_or(1);
        let size = match (pool.step, jobs.clone().filter_map(cores_per_node).max()) {
            (2.., _) => pool.step,
            // Small enough that `extra_cores` is shared out evenly.
            (_, None) => (declared / 64).next_power_of_two().min(cores),
            (_, Some(most)) if cut == Cut::Loose => most.max(cores / spread),
            (_, Some(most)) => most,
        };
        let count = (cores / size).max(spread);
        let per_node = |amount: fn(&Ran<'_>) -> u64| {
            let nodes =
                |ran: &Ran<'_>| ran.job.request().nodes.unwrap_or(ran.cores().div_ceil(size));
            let widest = jobs.clone().map(|ran| amount(ran).div_ceil(nodes(ran).into())).max();
            let peak =
                partitions.usage(&pool.members, amount).pieces().map(|piece| piece.level).max();
            widest.unwrap_or(0).max(peak.unwrap_or(0).div_ceil(count.into()))
        };
        let mut node = Node::new("", size);
        let mut types = BTreeMap::<String, u32>::new();
        for request in jobs.clone().map(|ran| ran.job.request()) {
            node.tags.extend(request.features.iter().flatten().cloned());
            for (name, gpus) in &request.gpu_types {
                let most = types.entry(name.to_ascii_lowercase()).or_default();
                *most = gpus.div_ceil(request.nodes.unwrap_or(1)).max(*most);
            }
        }
        let typed = types.values().copied().map(u64::from).sum();
        if let Ok(gpus) = u16::try_from(per_node(|ran| ran.job.request().gpus.into()).max(typed)) {
            if let (1, Some(only)) = (types.len(), types.values_mut().next()) {
                *only = gpus.into();
            }
            (node.gpus, node.gpu_types) = (gpus.into(), types);
        }
        if cut == Cut::TightInMemory {
            let mebibytes = per_node(|ran| {
                ran.job
                    .request()
                    .total_memory(ran.job.cores())
                    .map_or(0, |own| own.0.div_ceil(1 << 20))
            });
            node.memory = (1..1 << 40).contains(&mebibytes).then_some(Bytes(mebibytes << 20));
        }
        let rest = Some(cores.saturating_sub(count.saturating_mul(size))).filter(|&rest| rest > 0);
        for cores in std::iter::repeat_n(size, count as usize).chain(rest).take(Cluster::MAX_NODES)
        {
            (node.name, node.cores) = (format!("n{}", self.nodes.len() + 1), cores.into());
            self.nodes.push(node.clone());
        }
    }
}

/// The machines with nodes, of at most `most` cores, that one division into partitions suggests.
fn with_nodes(partitions: &Partitions<'_>, declared: u32, most: u64) -> Vec<Machine> {
    let jobs = || partitions.history.jobs.iter();
    let mut sizes = jobs().filter_map(cores_per_node);
    let first = sizes.next();
    let (mut cuts, mut all) = (vec![Cut::Loose], Vec::new());
    // Where every job fills its nodes, they are as good as a pool.
    if sizes.any(|size| Some(size) != first) {
        cuts.push(Cut::Tight);
        cuts.extend(
            jobs().any(|ran| ran.job.request().memory.is_some()).then_some(Cut::TightInMemory),
        );
    }
    for pools in partitions.groupings(most) {
        let shared = cuts.iter().map(|&cut| (cut, Machine::of(partitions, &pools, declared, cut)));
        // One pool with no rule of its own is the plain machine again.
        let differs = |(cut, own): &(Cut, Machine)| {
            pools.len() > 1 || own.rules > 1 || *cut != Cut::Loose && partitions.names.len() == 1
        };
        all.extend(shared.filter(differs).map(|(_, machine)| machine));
        if pools.len() > 1 || partitions.names.len() == 1 {
            let whole = partitions.on_whole_nodes(&pools, declared, most);
            all.extend(
                whole.iter().map(|pools| Machine::of(partitions, pools, declared, Cut::Tight)),
            );
        }
    }
    let cores = |own: &Machine| own.nodes.iter().map(|node| u64::from(node.cores.0)).sum::<u64>();
    all.retain(|own| {
        cores(own) <= most.min(Site::MAX_CORES.0.into())
            && own.nodes.len() < Cluster::MAX_NODES / 10
    });
    all
}

/// The longest run of nodes that are alike.
fn commonest(nodes: &[Node]) -> &[Node] {
    let runs = nodes.chunk_by(|a, b| (a.cores, a.memory, a.gpus) == (b.cores, b.memory, b.gpus));
    runs.max_by_key(|run| run.len()).unwrap_or_default()
}

fn pressing(ceiling: Ceiling) -> String {
    let level = count(ceiling.level.into());
    match ceiling.pressure() {
        ..PRESSED => format!("use reached {level} cores"),
        share => format!(
            "use stood at {level} cores for {} of the time while jobs waited",
            percent(share)
        ),
    }
}

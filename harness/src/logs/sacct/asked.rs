//! What a Slurm job asked for besides cores and time, from whichever columns show it.

use gridweave_core::{Cores, Memory, Milestone, Request, Span};
use rustc_hash::FxHashMap;

use super::submit_line::SubmitLine;
use crate::logs::collector::Collector;
use crate::logs::extras::{Extras, ExtrasId, licenses, memory, name};
use crate::logs::ties::Ties;

/// As the text forms print it. Each is empty if the log does not have it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Asked<'a> {
    pub(super) account: &'a str,
    pub(super) qos: &'a str,
    pub(super) reservation: &'a str,
    pub(super) constraints: &'a str,
    pub(super) requested: &'a str,
    pub(super) allocated: &'a str,
    pub(super) memory: &'a str,
    pub(super) gres: &'a str,
    pub(super) licenses: &'a str,
    pub(super) name: &'a str,
    pub(super) line: SubmitLine<'a>,
    pub(super) nodes: Option<u64>,
    pub(super) cpus: Option<u64>,
    pub(super) throttle: Option<u32>,
    pub(super) eligible: Option<Span>,
}

/// The value of `key` in a list of TRES such as `cpu=4,mem=8G`.
fn tres<'a>(list: &'a str, key: &str) -> Option<&'a str> {
    list.split(',').find_map(|item| item.strip_prefix(key)?.strip_prefix('='))
}

impl Asked<'_> {
    /// For a job that ran on `cores` in `partition`.
    pub(super) fn extras(&self, partition: &str, cores: u64, jobs: &mut Collector<'_>) -> ExtrasId {
        let line = &self.line;
        // The energy that a job used would make each list of its own kind.
        let (allocated, energy) =
            self.allocated.split_once("energy=").unwrap_or((self.allocated, ""));
        let cells = [
            partition,
            self.account,
            self.qos,
            self.reservation,
            self.constraints,
            self.requested,
            allocated,
            energy.split_once(',').unwrap_or_default().1,
            self.memory,
            self.gres,
            self.licenses,
            line.partitions,
            line.node_memory,
            line.core_memory,
            line.constraint,
            line.gres,
            line.node_gpus,
            line.gpus,
            line.licenses,
            line.reservation,
        ];
        let counts =
            [cores, self.nodes.unwrap_or(0), self.cpus.unwrap_or(0), line.is_exclusive.into()];
        let locks = &jobs.options.locks;
        jobs.extras.intern(&cells, &counts, || {
            let mut extras = Extras::of(self.request(partition, cores));
            let held = locks
                .iter()
                .map(|lock| lock.trim())
                .filter(|lock| extras.licenses().any(|license| is_called(license, lock)));
            extras.locks = held.map(String::from).collect();
            extras
        })
    }

    fn request(&self, partition: &str, cores: u64) -> Request {
        let either = |own, other| if str::is_empty(own) { other } else { own };
        let counted = |list, key| tres(list, key)?.parse::<u64>().ok();
        let nodes =
            self.nodes.or(counted(self.allocated, "node")).or(counted(self.requested, "node"));
        let nodes = nodes.filter(|nodes| (1..=cores).contains(nodes));
        let cpus =
            self.cpus.or(counted(self.requested, "cpu")).filter(|cpus| (1..cores).contains(cpus));
        let mut request = Request::default();
        request.nodes = nodes.map(|nodes| nodes as u32);
        request.cores = cpus.map(|cpus| Cores(cpus as u32));
        // Whole cores of two threads add at most one CPU a node. More than that is whole nodes.
        request.exclusive =
            self.line.is_exclusive || cpus.is_some_and(|cpus| cores > cpus + nodes.unwrap_or(1));
        request.memory = self.memory();
        (request.gpu_type, request.gpus) = self.gpus(nodes.unwrap_or(1) as u32).unwrap_or_default();
        request.features = features(either(self.constraints, self.line.constraint));
        // Accounting keeps only the partition in which the job ran.
        let is_choice = self.line.partitions.split(',').any(|choice| choice == partition);
        let partitions =
            if is_choice { self.line.partitions } else { either(partition, self.line.partitions) };
        request.partitions = partitions.split(',').filter_map(name).collect();
        request.account = name(self.account);
        request.qos = name(self.qos);
        request.reservation = name(either(self.reservation, self.line.reservation));
        let counted = self.allocated.split(',').chain(self.requested.split(','));
        let lists = [self.line.licenses, self.licenses]
            .into_iter()
            .chain(counted.filter_map(|item| item.strip_prefix("license/")));
        request.licenses = lists
            .flat_map(licenses)
            .map(|(name, seats)| (name.into(), seats.unwrap_or(1)))
            .collect();
        request
    }

    /// Slurm before 21.08 ends `ReqMem` with `c` or `n`. Later ones give the whole job's.
    fn memory(&self) -> Option<Memory> {
        let size = |text| memory(text, "M");
        let typed = size(self.line.core_memory)
            .map(Memory::PerCore)
            .or(size(self.line.node_memory).map(Memory::PerNode));
        typed.or_else(|| match self.memory.split_at_checked(self.memory.len().saturating_sub(1)) {
            // Where memory is not scheduled, Slurm fills in that of a node as the request.
            _ if tres(self.allocated, "cpu").is_some()
                && !self.allocated.ends_with('+')
                && tres(self.allocated, "mem").is_none() =>
            {
                None
            }
            Some((each, "c")) => size(each).map(Memory::PerCore),
            Some((each, "n")) => size(each).map(Memory::PerNode),
            _ => [tres(self.requested, "mem"), Some(self.memory), tres(self.allocated, "mem")]
                .into_iter()
                .flatten()
                .find_map(size)
                .map(Memory::PerJob),
        })
    }

    /// The type and the number of its GPUs. The type that it was given says only where it ran.
    fn gpus(&self, nodes: u32) -> Option<(Option<String>, u32)> {
        let in_tres = |list: &str| {
            let all =
                list.split(',').filter_map(|item| item.strip_prefix("gres/gpu")?.split_once('='));
            let all = all.filter(|(kind, _)| kind.is_empty() || kind.starts_with(':'));
            let (kind, count) =
                all.max_by_key(|&(kind, count)| (count.parse::<u32>().ok(), kind.len()))?;
            Some((name(kind.trim_start_matches(':')), count.parse().ok()?))
        };
        let typed = |text: &str| match text.rsplit_once([':', '=']).unwrap_or(("", text)) {
            (kind, count) if count.starts_with(|c: char| c.is_ascii_digit()) => {
                Some((name(kind), count.parse().ok()?))
            }
            _ => Some((name(text), 1_u32)),
        };
        let in_gres = [self.gres, self.line.gres].into_iter().flat_map(|list| list.split(','));
        let in_gres = in_gres.filter_map(|item| {
            item.trim_start_matches("gres/").trim_start_matches("gres:").strip_prefix("gpu")
        });
        let mut each = in_gres.filter_map(|rest| {
            if rest.is_empty() { Some("1") } else { rest.strip_prefix([':', '=']) }
        });
        let each = each.next().or(Some(self.line.node_gpus).filter(|text| !text.is_empty()));
        let by_node = each.and_then(typed).map(|(kind, count)| (kind, count.saturating_mul(nodes)));
        let by_option =
            by_node.or_else(|| typed(Some(self.line.gpus).filter(|text| !text.is_empty())?));
        match (in_tres(self.requested), by_option) {
            (Some((kind, count)), by_option) => {
                Some((kind.or(by_option.and_then(|(kind, _)| kind)), count))
            }
            (None, by_option) => by_option.or_else(|| Some((None, in_tres(self.allocated)?.1))),
        }
    }
}

/// `x86&(a|b)` as lists of which a node must have one tag each. A count, as in `a*2`, or a mix of
/// nodes, as in `[a&b]`, holds for only some nodes, and so is left out.
fn features(constraint: &str) -> Vec<Vec<String>> {
    let is_mix = constraint.split_once('[').is_some_and(|(_, inside)| {
        inside.split(']').next().is_some_and(|inside| inside.contains('&'))
    });
    let terms = constraint.split(['&', ',']).filter(|term| !is_mix && !term.contains('*'));
    let is_open = |term: &&str| term.matches('(').count() != term.matches(')').count();
    // `(a&b)|c` has no such form.
    if constraint.contains('|') && terms.clone().any(|term| is_open(&term)) {
        return Vec::new();
    }
    let tags =
        |term: &str| Vec::from_iter(term.split(['|', '(', ')', '[', ']', ' ']).filter_map(name));
    terms.map(tags).filter(|tags| !tags.is_empty()).collect()
}

/// A remote license, `name@server`, also goes by its name alone.
pub(crate) fn is_called(license: &str, name: &str) -> bool {
    license.eq_ignore_ascii_case(name)
        || license.split_once('@').is_some_and(|(local, _)| local.eq_ignore_ascii_case(name))
}

/// Finds what jobs wait for.
#[derive(Debug, Default)]
pub(super) struct Waits {
    /// The id of the last job of each user and name that ran as a `singleton`.
    singletons: FxHashMap<(String, String), String>,
    /// A number for each array, by its cluster and id.
    arrays: FxHashMap<(String, String), u64>,
}

impl Waits {
    pub(super) fn ties(
        &mut self,
        asked: &Asked<'_>,
        [cluster, id, user]: [&str; 3],
    ) -> Option<Box<Ties>> {
        let line = &asked.line;
        let may_be_throttled = asked.throttle.is_some() || !line.array.is_empty();
        if line.dependency.is_empty() && !may_be_throttled && asked.eligible.is_none() {
            return None;
        }
        let task = id.split_once('_');
        let throttle = task.zip(asked.throttle.or(line.throttle())).map(|((array, _), limit)| {
            let next = self.arrays.len() as u64;
            (*self.arrays.entry((cluster.into(), array.into())).or_insert(next), limit)
        });
        let (mut named, is_all) = line.dependencies(task.map(|(_, task)| task));
        if line.dependency.split(',').any(|item| item == "singleton") {
            let name = if asked.name.is_empty() { line.name } else { asked.name };
            let last = self.singletons.insert((user.into(), name.into()), id.into());
            named.extend(last.map(|last| (last, Milestone::End)));
        }
        // `Eligible` rests on how the real jobs ran, so it serves only where the cause is unknown.
        let is_explained = is_all && (!named.is_empty() || throttle.is_some());
        let is_held = asked.eligible.is_some() && !is_explained;
        Ties { eligible: asked.eligible, is_held, named, throttle, ..Ties::default() }.if_any()
    }
}

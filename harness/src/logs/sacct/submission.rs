//! What a Slurm job asked for besides cores and time, from whichever columns show it.

use gridweave_core::{Cores, Memory, Request, Span};

use super::submit_line::SubmitLine;
use crate::logs::collector::Collector;
use crate::logs::requirements::{Requirements, RequirementsId, licenses, memory, name};

/// As the text forms print it. Each is empty if the log does not have it.
#[derive(Debug, Clone, Copy, Default, Hash)]
pub(in crate::logs) struct Submission<'a> {
    pub(in crate::logs) account: &'a str,
    pub(in crate::logs) qos: &'a str,
    pub(in crate::logs) reservation: &'a str,
    pub(in crate::logs) constraints: &'a str,
    pub(in crate::logs) requested: &'a str,
    pub(in crate::logs) allocated: &'a str,
    pub(in crate::logs) memory: &'a str,
    pub(in crate::logs) gres: &'a str,
    pub(in crate::logs) licenses: &'a str,
    pub(in crate::logs) name: &'a str,
    pub(in crate::logs) line: SubmitLine<'a>,
    pub(in crate::logs) nodes: Option<u64>,
    pub(in crate::logs) cpus: Option<u64>,
    pub(in crate::logs) throttle: Option<u32>,
    pub(in crate::logs) eligible: Option<Span>,
}

/// The value of `key` in a list of TRES such as `cpu=4,mem=8G`.
fn tres<'a>(list: &'a str, key: &str) -> Option<&'a str> {
    list.split(',').find_map(|item| item.strip_prefix(key)?.strip_prefix('='))
}

impl Submission<'_> {
    /// For a job that ran on `cores` in `partition`.
    pub(super) fn requirements(
        &self,
        partition: &str,
        cores: u64,
        jobs: &mut Collector,
    ) -> RequirementsId {
        // The energy that a job used would make each list of its own kind.
        let (allocated, energy) =
            self.allocated.split_once("energy=").unwrap_or((self.allocated, ""));
        let line = SubmitLine { dependency: "", begin: "", array: "", name: "", ..self.line };
        let alike = Self { allocated, line, name: "", throttle: None, eligible: None, ..*self };
        let key = (alike, energy.split_once(',').unwrap_or_default().1, partition, cores);
        let locks = &jobs.options.locks;
        jobs.requirements.intern(key, || {
            let mut requirements = Requirements::of(self.request(partition, cores));
            let held = locks
                .iter()
                .map(|lock| lock.trim())
                .filter(|lock| requirements.licenses().any(|license| is_called(license, lock)));
            requirements.locks = held.map(String::from).collect();
            requirements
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
        let (kind, gpus) = self.gpus(nodes.unwrap_or(1) as u32).unwrap_or_default();
        request.gpu_types.extend(kind.filter(|_| gpus > 0).map(|kind| (kind, gpus)));
        request.gpus = gpus;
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

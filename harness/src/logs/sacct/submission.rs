//! What a Slurm job asked for besides cores and time, from whichever columns show it.

use std::collections::BTreeMap;
use std::time::Duration;

use gridweave_core::{Bytes, Cores, Memory, Request, Span};

use super::gpus::Gpus;
use super::submit_line::SubmitLine;
use crate::input::{hostlist, parse_clock};
use crate::logs::clock::span;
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
    /// Whether its time limit is `UNLIMITED`, or its partition's.
    pub(in crate::logs) has_no_limit: bool,
    pub(in crate::logs) throttle: Option<u32>,
    pub(in crate::logs) eligible: Option<Span>,
}

/// The value of `key` in a list of TRES such as `cpu=4,mem=8G`.
fn tres<'a>(list: &'a str, key: &str) -> Option<&'a str> {
    list.split(',').find_map(|item| item.strip_prefix(key)?.strip_prefix('='))
}

/// How many names the lists of nodes of a log's distinct requests may have together.
const MAX_NODE_NAMES: usize = 5_000_000;

/// Makes the requests of a log's jobs.
#[derive(Debug, Default)]
pub(super) struct Requests {
    node_names: usize,
}

/// What the request of a job rests on besides its [`Submission`].
#[derive(Clone, Copy, Hash)]
pub(super) struct Setting<'a> {
    pub(super) partition: &'a str,
    /// Those that it was given.
    pub(super) cores: u64,
    pub(super) array: Option<u64>,
    pub(super) heterogeneous: Option<u64>,
    pub(super) was_preempted: bool,
}

impl Requests {
    pub(super) fn of(
        &mut self,
        asked: &Submission<'_>,
        setting: Setting<'_>,
        jobs: &mut Collector,
    ) -> RequirementsId {
        // The energy that a job used would make each list of its own kind.
        let (allocated, energy) =
            asked.allocated.split_once("energy=").unwrap_or((asked.allocated, ""));
        let line = SubmitLine { dependency: "", begin: "", array: "", name: "", ..asked.line };
        let alike =
            Submission { allocated, line, name: "", throttle: None, eligible: None, ..*asked };
        let key = (alike, energy.split_once(',').unwrap_or_default().1, setting);
        let locks = &jobs.options.locks;
        let id = jobs.requirements.intern(key, || {
            let mut request = asked.request(setting);
            request.named_nodes = self.nodes(line.named_nodes);
            request.excluded_nodes = self.nodes(line.excluded_nodes);
            let mut requirements = Requirements::of(request);
            let held = locks
                .iter()
                .map(|lock| lock.trim())
                .filter(|lock| requirements.licenses().any(|license| is_called(license, lock)));
            requirements.locks = held.map(String::from).collect();
            requirements.was_preempted = setting.was_preempted;
            requirements
        });
        if self.node_names > MAX_NODE_NAMES {
            jobs.remark("`--nodelist` and `--exclude` are left out beyond the limit of 5,000,000 names in all");
        }
        id
    }

    /// The names in a list of nodes. One with a slash is a file, which is not at hand.
    fn nodes(&mut self, list: &str) -> Vec<String> {
        if list.is_empty() || list.contains('/') || self.node_names > MAX_NODE_NAMES {
            return Vec::new();
        }
        let names = hostlist::expand(list).unwrap_or_default();
        self.node_names += names.len();
        names
    }
}

impl Submission<'_> {
    fn request(&self, setting: Setting<'_>) -> Request {
        let (line, Setting { partition, cores, .. }) = (&self.line, setting);
        let either = |own, other| if str::is_empty(own) { other } else { own };
        let counted = |list, key| tres(list, key)?.parse::<u64>().ok();
        let nodes =
            self.nodes.or(counted(self.allocated, "node")).or(counted(self.requested, "node"));
        let nodes = nodes.filter(|nodes| (1..=cores).contains(nodes));
        let cpus =
            self.cpus.or(counted(self.requested, "cpu")).filter(|cpus| (1..cores).contains(cpus));
        let mut request = Request::default();
        request.nodes = nodes.and_then(|nodes| nodes.try_into().ok());
        // A job that got more nodes than it asked for, or that gave only totals, had what was free.
        let is_total = !(line.tasks.is_empty() && line.gpus.is_empty());
        let is_by_node = [line.node_tasks, line.node_gpus, line.gres, self.gres]
            .iter()
            .any(|text| !text.is_empty());
        let is_widened = counted(self.requested, "node").is_some_and(|asked| Some(asked) < nodes);
        request.uneven = nodes > Some(1) && (is_total || is_widened) && !is_by_node;
        request.exclusive = matches!(line.exclusive, "node" | "topo");
        request.exclusive_user = line.exclusive == "user";
        request.oversubscribe = line.oversubscribes;
        // Threads and whole sockets add CPUs too, so any other job holds all that it was given.
        request.cores = cpus.filter(|_| request.exclusive).map(|cpus| Cores(cpus as u32));
        request.memory = self.memory(nodes.unwrap_or(1), cores);
        let has_whole_nodes = request.exclusive || cpus.is_some_and(|cpus| cores > 2 * cpus);
        let gpus =
            self.gpus(request.nodes.unwrap_or(1), cpus.unwrap_or(cores) as u32, has_whole_nodes);
        (request.gpus, request.gpu_types) = (gpus.all, gpus.types);
        request.features = features(either(self.constraints, line.constraint));
        // Accounting keeps only the partition in which the job ran.
        let is_choice = line.partitions.split(',').any(|choice| choice == partition);
        let partitions =
            if is_choice { line.partitions } else { either(partition, line.partitions) };
        request.partitions = partitions.split(',').filter_map(name).collect();
        request.account = name(self.account);
        request.qos = name(self.qos);
        request.reservation = name(either(self.reservation, line.reservation));
        request.licenses = self.licenses();
        request.nice = line.nice.parse().unwrap_or(0);
        request.no_time_limit = self.has_no_limit;
        let minutes =
            line.min_time.parse().ok().map(|minutes: u32| Duration::from_mins(minutes.into()));
        request.min_time = minutes
            .or(parse_clock(line.min_time))
            .and_then(|time| span(time).ok())
            .filter(|time| !time.is_zero());
        request.no_requeue = line.no_requeue;
        // It has been sent to the cluster that its user chose.
        request.movable = line.names_clusters.then_some(false);
        (request.array, request.heterogeneous) = (setting.array, setting.heterogeneous);
        request
    }

    /// TRES have their names in lower case, and the other columns as the cluster spells them.
    fn licenses(&self) -> BTreeMap<String, u32> {
        let counted = self.allocated.split(',').chain(self.requested.split(','));
        let lists = [self.line.licenses, self.licenses]
            .into_iter()
            .chain(counted.filter_map(|item| item.strip_prefix("license/")));
        let mut found = BTreeMap::new();
        for (name, seats) in lists.flat_map(licenses) {
            found.entry(name.to_lowercase()).or_insert((name.to_owned(), 1)).1 = seats.unwrap_or(1);
        }
        found.into_values().collect()
    }

    /// What it asked for, in that form if that comes to what it was given.
    fn memory(&self, nodes: u64, cores: u64) -> Option<Memory> {
        let given = tres(self.allocated, "mem").filter(|text| !text.ends_with('+')).and_then(size);
        // Where memory is not scheduled, Slurm fills in that of a node as the request.
        let is_unscheduled = given.is_none()
            && tres(self.allocated, "cpu").is_some()
            && !self.allocated.ends_with('+');
        let by_node = |text: &str| match text.trim_end_matches(char::is_alphabetic) {
            "0" => Some(Memory::All),
            _ => size(text).map(Memory::PerNode),
        };
        let typed =
            size(self.line.core_memory).map(Memory::PerCore).or(by_node(self.line.node_memory));
        // Slurm before 21.08 ends `ReqMem` with `c` or `n`. Later ones give the whole job's.
        let asked = typed.or_else(|| {
            match self.memory.split_at_checked(self.memory.len().saturating_sub(1)) {
                _ if is_unscheduled => None,
                Some((each, "c")) => size(each).map(Memory::PerCore),
                Some((each, "n")) => per_cpu_by_its_mark(each).or_else(|| by_node(each)),
                _ => tres(self.requested, "mem")
                    .and_then(size)
                    .or(size(self.memory))
                    .map(Memory::PerJob),
            }
        });
        let whole = match asked {
            Some(Memory::PerCore(each)) => each.0.saturating_mul(cores),
            Some(Memory::PerNode(each)) => each.0.saturating_mul(nodes),
            Some(Memory::All) => return asked,
            _ => 0,
        };
        given.filter(|given| given.0.abs_diff(whole) > given.0 / 100).map(Memory::PerJob).or(asked)
    }

    /// The types that it was given say only where it ran, and so do the further GPUs of whole nodes.
    fn gpus(&self, nodes: u32, cpus: u32, has_whole_nodes: bool) -> Gpus {
        let (tracked, given) = (Gpus::in_tres(self.requested), Gpus::in_tres(self.allocated).all);
        let typed = Gpus::in_options(&self.line, self.gres, nodes, cpus);
        let is_known = tracked.all > 0
            || typed.all > 0
            || tres(self.allocated, "gres/gpu").is_some() && !self.requested.is_empty();
        let mut gpus = match tracked.all {
            0 => typed,
            all if tracked.types.is_empty() && typed.all <= all => Gpus { all, ..typed },
            _ => tracked,
        };
        if !(has_whole_nodes && is_known) {
            gpus.all = gpus.all.max(given);
        }
        gpus
    }
}

/// Slurm marks memory for each CPU by the top bit of its megabytes. After an upgrade that widened
/// them from 32 bits, old records show that bit as part of an amount for each node.
fn per_cpu_by_its_mark(text: &str) -> Option<Memory> {
    let megabytes: u64 = text.strip_suffix('M')?.parse().ok()?;
    let each = [1 << 63, 1 << 31].into_iter().find_map(|mark| megabytes.checked_sub(mark))?;
    (1..1 << 30).contains(&each).then_some(Memory::PerCore(Bytes(each << 20)))
}

/// Memory in megabytes, or with a unit. `sacct --units` rounds it to two decimals, so it is the least
/// that rounds to this, with which the job fits wherever it did. A small `2.50G` is meant as it is.
fn size(text: &str) -> Option<Bytes> {
    const MEGABYTE: u64 = 1 << 20;
    let size = memory(text, "M")?;
    let unit = text.trim_start_matches(|c: char| !c.is_alphabetic());
    match text.strip_suffix(unit)?.split_once('.') {
        Some((whole, decimals)) if decimals.len() == 2 && (decimals != "50" || whole.len() > 1) => {
            let least = size.0.saturating_sub(memory(&format!("1{unit}"), "M")?.0 / 200);
            Some(Bytes(least.next_multiple_of(MEGABYTE)))
        }
        _ => Some(size),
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

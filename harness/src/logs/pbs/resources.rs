//! What a PBS job asked for and was given.

use gridweave_core::{Memory, Request};

use super::record::Attributes;
use crate::input::Fault;
use crate::logs::fields::digits;
use crate::logs::requirements::{Requirements, RequirementsId, RequirementsTable, memory, name};

const GPU_NAMES: [&str; 4] = ["ngpus", "gpus", "ngpu", "gpu"];

/// Alike nodes or chunks of a request: `4:ppn=20:haswell` or `2:ncpus=8:mem=4gb`.
#[derive(Clone, Copy)]
struct Chunk<'a>(&'a str);

impl<'a> Chunk<'a> {
    /// The parts of `nodes=` or `select=`. A `#` starts what holds for them all.
    fn all(request: Option<&'a str>) -> impl Iterator<Item = Self> {
        request
            .into_iter()
            .flat_map(|text| text.split('#').next().unwrap_or(text).split('+'))
            .map(Self)
    }

    /// A chunk that starts with a host's name or a resource is one.
    fn copies(self) -> u64 {
        self.0.split(':').next().and_then(digits).unwrap_or(1)
    }

    fn value(self, key: &str) -> Option<&'a str> {
        self.0.split(':').find_map(|item| item.strip_prefix(key)?.strip_prefix('='))
    }

    /// What its nodes must have. The modes of a GPU are written in the same way.
    fn properties(self) -> impl Iterator<Item = &'a str> {
        let is_mode = |item: &str| {
            item.starts_with("exclusive") || matches!(item, "default" | "shared" | "reseterr")
        };
        self.0.split(':').skip(1).filter(move |item| !item.contains('=') && !is_mode(item))
    }

    /// How many of `key` all its copies have, where one has `usual` if it does not say.
    fn total(self, key: &str, usual: u64) -> u64 {
        self.copies().saturating_mul(self.value(key).and_then(digits).unwrap_or(usual))
    }
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

/// The job's cores. Each source may leave some out, so the largest counts: Torque writes `ncpus=1`
/// beside `nodes=1:ppn=4`, and gives `ncpus=8` a single slot.
pub(super) fn cores(job: &Attributes<'_>) -> Result<u64, Fault> {
    let chunks = |key, cores| sum(Chunk::all(job.text(key)).map(|chunk| chunk.total(cores, 1)));
    let count = |key| job.count(key).map(Option::unwrap_or_default);
    let sources = [
        job.text("exec_host").map_or(0, slots),
        chunks("Resource_List.select", "ncpus"),
        chunks("Resource_List.nodes", "ppn"),
        count("Resource_List.procs")?,
        count("Resource_List.ncpus")?,
        count("Resource_List.mppwidth")?,
    ];
    Ok(sources.into_iter().max().unwrap_or(0))
}

/// The job's GPUs. Sites name them in many ways, and the source that has the most counts.
fn gpus(job: &Attributes<'_>) -> u64 {
    let in_chunks = |text: &str| {
        sum(Chunk::all(Some(text))
            .map(|chunk| GPU_NAMES.map(|name| chunk.total(name, 0)).into_iter().max().unwrap_or(0)))
    };
    let sources = job.pairs().filter(|(key, value)| key.contains("gpu") || value.contains("gpu"));
    let count = |(key, value): (&str, &str)| match key.strip_prefix("Resource_List.").unwrap_or(key)
    {
        "select" | "nodes" | "nodect" => in_chunks(value),
        "exec_vnode" => in_chunks(&value.replace('(', "vnode-").replace(')', "")),
        // Torque lists each, as in `n1-gpu/0+n1-gpu/1`.
        "exec_gpus" => slots(value),
        name if name != key && GPU_NAMES.contains(&name) => digits(value).unwrap_or(0),
        _ => 0,
    };
    sources.map(count).max().unwrap_or(0)
}

/// What the job asked for besides cores and time.
pub(super) fn requirements(job: &Attributes<'_>, table: &mut RequirementsTable) -> RequirementsId {
    let names @ [queue, account, project, group] =
        ["queue", "account", "project", "group"].map(|key| job.text(key).unwrap_or_default());
    let resource = |key| job.resource(key).unwrap_or_default();
    let layout @ [nodes, select, place, access] =
        ["nodes", "select", "place", "naccesspolicy"].map(resource);
    let asked @ [mem, pmem, feature, qos] = ["mem", "pmem", "feature", "qos"].map(resource);
    let gpus = gpus(job);
    table.intern((names, layout, asked, gpus), || {
        let chunks = |text| Chunk::all(Some(text).filter(|text: &&str| !text.is_empty()));
        let is_placed = |word| place.split(':').any(|item| item == word);
        let mut request = Request::default();
        // Several chunks may share a node, unless they are scattered.
        let count = match sum(chunks(select).map(Chunk::copies)) {
            0 => sum(chunks(nodes).map(Chunk::copies)),
            _ if is_placed("pack") => 1,
            count if count == 1 || is_placed("scatter") || is_placed("vscatter") => count,
            _ => 0,
        };
        request.nodes = count.try_into().ok().filter(|&count| count > 0);
        let in_chunks = chunks(select).filter_map(|chunk| {
            Some(memory(chunk.value("mem")?, "B")?.0.saturating_mul(chunk.copies()))
        });
        let whole = memory(mem, "B").or_else(|| memory(&sum(in_chunks).to_string(), "B"));
        request.memory = whole.map(Memory::PerJob).or(memory(pmem, "B").map(Memory::PerCore));
        request.gpus = gpus.try_into().unwrap_or(u32::MAX);
        request.exclusive = is_placed("excl")
            || is_placed("exclhost")
            || nodes.contains("#excl")
            || access.eq_ignore_ascii_case("singlejob");
        // A request holds for all its nodes, so only what each chunk asks for is kept.
        let first = chunks(nodes).take(1).flat_map(Chunk::properties);
        let common = first.filter(|property| {
            chunks(nodes).all(|chunk| chunk.properties().any(|own| own == *property))
        });
        let features =
            common.chain(feature.split([':', ','])).filter(|feature| !feature.is_empty());
        request.features = features.map(|any| any.split('|').map(String::from).collect()).collect();
        request.partitions.extend(name(queue));
        let project = Some(project).filter(|&project| project != "_pbs_project_default");
        request.account = name(account).or(project.and_then(name)).or(name(group));
        request.qos = name(qos);
        Requirements::of(request)
    })
}

/// The cores in `a/0+a/1`, `a/0-3,8` or `a/0*16`.
fn slots(hosts: &str) -> u64 {
    let on_host = |host: &str| match host.split_once('*') {
        Some((_, count)) => digits(count).unwrap_or(1),
        None => sum(host.rsplit('/').next().unwrap_or(host).split(',').map(|range| {
            let ends =
                range.split_once('-').and_then(|(first, last)| digits(first).zip(digits(last)));
            ends.map_or(1, |(first, last)| last.saturating_sub(first) + 1)
        })),
    };
    sum(hosts.split('+').map(on_host))
}

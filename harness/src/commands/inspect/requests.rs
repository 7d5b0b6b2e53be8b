//! What a log's jobs asked for besides cores and time.

use std::collections::BTreeMap;

use gridweave_core::SiteId;
use serde::Serialize;

use crate::logs::Log;
use crate::output::count;

/// How many names of one kind the text shows.
const SHOWN: usize = 8;

/// How many jobs asked for each thing.
#[derive(Debug, Default, PartialEq, Serialize)]
pub(super) struct Requests {
    nodes: u64,
    whole_nodes: u64,
    memory: u64,
    gpus: u64,
    features: u64,
    licenses: u64,
    reservation: u64,
    other_jobs: u64,
    gpu_seconds: f64,
    partitions: BTreeMap<String, u64>,
    accounts: BTreeMap<String, u64>,
    qos: BTreeMap<String, u64>,
}

impl Requests {
    /// Nothing if no job asked for anything.
    pub(super) fn of(log: &Log) -> Option<Self> {
        fn tally<'a>(
            jobs: &mut BTreeMap<String, u64>,
            names: impl IntoIterator<Item = &'a String>,
        ) {
            for name in names {
                match jobs.get_mut(name) {
                    Some(count) => *count += 1,
                    None => _ = jobs.insert(name.clone(), 1),
                }
            }
        }
        let mut all = Self::default();
        for job in log.jobs().map(|job| job.spec(SiteId::new(0))) {
            all.other_jobs += u64::from(job.gate.is_some_and(|gate| !gate.after.is_empty()));
            let Some(request) = job.request else { continue };
            all.nodes += u64::from(request.nodes.is_some());
            all.whole_nodes += u64::from(request.exclusive);
            all.memory += u64::from(request.memory.is_some());
            all.gpus += u64::from(request.gpus > 0);
            all.features += u64::from(!request.features.is_empty());
            all.licenses += u64::from(!request.licenses.is_empty());
            all.reservation += u64::from(request.reservation.is_some());
            all.gpu_seconds += f64::from(request.gpus) * job.runtime.as_secs_f64();
            tally(&mut all.partitions, &request.partitions);
            tally(&mut all.accounts, &request.account);
            tally(&mut all.qos, &request.qos);
        }
        (all != Self::default()).then_some(all)
    }

    /// A heading and a line for each kind of request that the log has.
    pub(super) fn facts(&self) -> impl Iterator<Item = (&'static str, String)> {
        let asked = [
            ("a number of nodes", self.nodes),
            ("whole nodes", self.whole_nodes),
            ("memory", self.memory),
            ("GPUs", self.gpus),
            ("features", self.features),
            ("licenses", self.licenses),
            ("a reservation", self.reservation),
            ("other jobs first", self.other_jobs),
        ];
        let facts = [
            ("Asked for", counted(asked.into_iter().filter(|&(_, jobs)| jobs > 0).collect())),
            ("Partitions", commonest(&self.partitions)),
            ("Accounts", commonest(&self.accounts)),
            ("QOS", commonest(&self.qos)),
        ];
        facts.into_iter().filter(|(_, fact)| !fact.is_empty())
    }
}

fn commonest(jobs: &BTreeMap<String, u64>) -> String {
    let mut names: Vec<_> = jobs.iter().map(|(name, &jobs)| (name.as_str(), jobs)).collect();
    names.sort_by_key(|&(_, jobs)| std::cmp::Reverse(jobs));
    counted(names)
}

/// Such as `memory (160 jobs), GPUs (31)`.
fn counted(things: Vec<(&str, u64)>) -> String {
    let each = things.iter().take(SHOWN).enumerate().map(|(index, &(thing, jobs))| {
        let unit = match (index, jobs) {
            (0, 1) => " job",
            (0, _) => " jobs",
            _ => "",
        };
        format!("{thing} ({}{unit})", count(jobs))
    });
    let more = (things.len() > SHOWN).then(|| format!("and {} more", things.len() - SHOWN));
    Vec::from_iter(each.chain(more)).join(", ")
}
